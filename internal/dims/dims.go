// Package dims counts the values of an array, for the packages that store one.
package dims

// Size is the number of values in an array of some shape.
func Size(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}
