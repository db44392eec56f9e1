// Package labfile reads the files that laboratories have, and writes patterns
// for a digital micromirror device.
//
// It knows Princeton Instruments SPE 2 and 3, Andor SIF, text tables as spectrometers and
// spreadsheets write them, Excel workbooks, NumPy's NPY and NPZ, MATLAB v5 and v7.3, HDF5, IDX, and
// PNG, BMP, TIFF and JPEG images. A file is known by its content, and holds named
// parts: regions of a sensor, variables, datasets, sheets or columns. An axis is converted to nm.
//
// A text is read in three stages: its dialect tells cells and numbers apart, a survey finds
// its rows and its header, and the first layout that fits says which cells are the spectra.
//
// [Inspect] says what a file holds, [ReadShots] reads a measurement, [ReadSpectra] and
// [ReadPatterns] read its halves, [ReadImages] loads images with their classes, and
// [Mirrors] places a pattern on a DMD.
//
// Values stream from the file to their place in the result, a box at a time and on
// every core, so a large file is never held twice. A size in a header is checked against the file before
// anything is allocated for it. Where a file can be read in two ways, the error
// names the setting that chooses, as a workflow spells it.
package labfile
