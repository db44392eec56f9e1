// Package laser simulates a multimode laser under a patterned pump, and the
// spectrometer that watches it.
//
// [Array.Build] derives a microring array's [Modes] from its geometry. A [Solver]
// gives their steady intensities under any pump pattern, free of noise. A [Bench]
// adds what a laboratory would: pump jitter, bleaching and a CCD. Its [Effects] make
// the lines move, chirp, glow below threshold and trade their power, as a real laser's do.
//
// Lengths on the chip are in µm, but gaps and wavelengths are in nm. A pump must
// be binary, and one with grey levels is refused. Every result is the same to the
// bit at any number of threads.
package laser
