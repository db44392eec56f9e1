// Package plots holds the kinds that draw a patterned laser: its spectra, profiles, training and control.
package plots

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("plot", "Draw any datasets of a result as lines, points, images or a histogram.", plot).Placed(task.Light),
		task.Define("plot-array", "Draw the array, its spread of diameters and gaps, its gain spectrum, and samples of the pump patterns.", plotArray).Placed(task.Light),
		task.Define("plot-single-modes", "Draw single-mode spectra with their side-mode suppression and their patterns.", plotSingleModes).Placed(task.Light),
		task.Define("plot-dual-mode", "Draw a dual-mode spectrum, with its pattern beside the sum of the two single modes' patterns.", plotDualMode).Placed(task.Light),
		task.Define("plot-profile", "Draw one mode's gain profile over the outlines of the rings.", plotProfile).Placed(task.Light),
		task.Define("plot-gallery", "Draw the gain profiles of all the modes.", plotGallery).Placed(task.Light),
		task.Define("plot-similarity", "Draw the similarity between every two gain profiles.", plotSimilarity).Placed(task.Light),
		task.Define("plot-abc", "Draw modes A and B, which share their gain, and C, which does not, in the spectrum and on the chip.", plotABC).Placed(task.Light),
		task.Define("plot-spectrum", "Draw the spectrum under uniform pump with its modes marked, and how often each mode lases.", plotSpectrum).Placed(task.Light),
		task.Define("plot-drift", "Draw the reference spectra before and after the correction for drift, and the drift itself.", plotDrift).Placed(task.Light),
		task.Define("plot-training", "Draw the training curves of the spectral and tandem networks.", plotTraining).Placed(task.Light),
		task.Define("plot-cost", "Draw the cost of a zero-mode classifier against the epoch.", plotCost).Placed(task.Light),
	}
}
