// Package data holds the data sets that ship with laseflow.
package data

import _ "embed"

// Digits is the test part of the UCI handwritten digits as gzipped CSV: 1797
// rows, each the 64 pixels (0 to 16) of an 8×8 image and then its class.
//
// E. Alpaydin and C. Kaynak, Optical Recognition of Handwritten Digits, UCI Machine
// Learning Repository, 1998, doi 10.24432/C50P49. Licence: CC BY 4.0.
//
//go:embed digits.csv.gz
var Digits []byte
