// Package nanolaser holds the kinds that classify images with the zero modes of a nanolaser array, with their figures.
package nanolaser

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("calibrate-lattice", "Fire grey patterns at a chip, and fit its cavities and bonds to the spectra.", calibrateLattice),
		task.Define("classify-images", "Classify new images with a trained transform, committee or bands, and give their pump patterns.", classifyImages),
		task.Define("evaluate-bands", "Name each test image's class by the band in which the array lases, beside models without a laser.", evaluateBands),
		task.Define("evaluate-committee", "Name each test image's class from the array's spectra, beside logistic regression.", evaluateCommittee),
		task.Define("evaluate-transform", "Classify the test images by which mode lases first, on the model's lattice, on imperfect chips or on a device.", evaluateTransform),
		task.Define("export-pumps", "Write classified images' pump patterns as grey images for a modulator.", exportPumps).Placed(task.Light),
		task.Define("lattice", "Describe an array of nanolasers: a rectangle, a chain, a ring, a honeycomb, or cavities and bonds from files.", describeLattice).Placed(task.Light),
		task.Define("nanolaser-chip", "Simulate a lattice as it might be made, with its pump and spectrometer.", makeChip).Placed(task.Light).WithAdapter(chipDevice),
		task.Define("optimise-bands", "Train the map from image to pump, so that the wavelength that lases names the class in one shot.", optimiseBands),
		task.Define("optimise-committee", "Train binary zero-mode classifiers that together tell any number of classes apart.", optimiseCommittee),
		task.Define("optimise-transform", "Train the map from image to pump, so that a zero mode lases for one class.", optimiseTransform),
		task.Define("plot-bands", "Draw image, pump and spectrum, with each class's band marked.", plotBands).Placed(task.Light),
		task.Define("plot-classification", "Draw image, pump and eigenvalues for one yes and one no.", plotClassification).Placed(task.Light),
		task.Define("plot-lattice", "Draw a lattice's cavities and bonds, and how a calibration fits its spectra.", plotLattice).Placed(task.Light),
		task.Define("plot-lasing-mode", "Draw the lasing mode on the two sublattices, for one yes and one no.", plotLasingMode).Placed(task.Light),
		task.Define("plot-confusion", "Draw the confusion matrix of a zero-mode classifier, or of a committee beside logistic regression's.", plotConfusion).Placed(task.Light),
		task.Define("plot-emission", "Draw the array's light in time and frequency, and the detector's answers against the gaps.", plotEmission).Placed(task.Light),
		task.Define("plot-exceptional-point", "Draw the eigenvalues against the pump, through the point where two modes merge into zero modes.", plotExceptionalPoint),
		task.Define("plot-gaps", "Draw the test images' spectral gaps by class, before and after training.", plotGaps).Placed(task.Light),
		task.Define("simulate-emission", "Let the array lase in time with gain saturation, and read each test image's answer from its light.", simulateEmission),
		task.Define("split-classes", "Split the images of every class into training and test sets.", splitClasses).Placed(task.Light),
		task.Define("split-images", "Pose a yes-or-no question, and split its images into training and test sets.", splitImages).Placed(task.Light),
	}
}
