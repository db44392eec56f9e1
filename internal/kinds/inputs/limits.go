// Package inputs checks and looks into the kinds' inputs, where kinds of several subjects do so alike.
// Of the science packages it imports only pattern.
package inputs

// MaxValues bounds the patterns or the spectra of one step: 4 GB of spectra.
const MaxValues = 1 << 30
