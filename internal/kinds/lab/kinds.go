// Package lab holds the kinds that meet a laboratory: patterns, instruments, taking shots, and reading and writing files.
package lab

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("acquire", "Pump a device with each pattern, and take its spectrum.", acquire),
		task.Define("export-patterns", "Write patterns as images for a DMD or another modulator.", exportPatterns).Placed(task.Light),
		task.Define("import-patterns", "Read pump patterns of your own from files, for a device to fire.", importPatterns),
		task.Define("import-shots", "Read spectra from a laboratory's files, with any patterns and conditions.", ImportShots),
		task.Define("instrument", "Describe a real pump and spectrometer. Later steps start it, under --measure.", describeInstrument).Placed(task.Attached).WithAdapter(RealDevice),
		task.Define("load-images", "Load images and their classes: your own, or else the UCI handwritten digits.", LoadImages),
		task.Define("plot-shots", "Draw shots as they were taken: each pattern beside its raw spectrum.", plotShots).Placed(task.Light),
		task.Define("join-shots", "Join the shots of several days or files into one run, on one wavelength axis.", joinShots),
		task.Define("perlin-patterns", "Make clustered random pump patterns from Perlin noise.", perlinPatterns),
	}
}
