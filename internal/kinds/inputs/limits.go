// Package inputs checks and looks into the kinds' inputs, where kinds of several subjects do so alike.
// Of the science packages it imports only pattern.
package inputs

// MaxValues bounds the patterns or the spectra that a step holds in memory: 4 GB of spectra.
const MaxValues = 1 << 30

// MaxLargeValues bounds those that it holds in a [LargeArray]: 1.7 million patterns of 100×100.
const MaxLargeValues = 1 << 34
