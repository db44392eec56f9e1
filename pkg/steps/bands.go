package steps

import "gonum.org/v1/gonum/mat"

// Bands name an image's class in one shot, by where a lattice lases under the pump |transform · pixels|.
// Class c, counted from 0, has the frequencies between edges[c − 1] and edges[c].
type Bands struct {
	Lattice         Lattice // with the detunings that training chose, if it did
	ClassNames      []string
	Transform       *mat.Dense // [cavities, pixels]
	Edges           []float64  // [classes − 1], ascending frequencies in the lattice's unit
	EdgeWavelengths []float64  `unit:"nm"`                  // [classes − 1], the same as wavelengths, which descend
	Margin          float64    `unit:"nm" name:"margin_nm"` // the width of the guard band that is centred on each edge
}

// BandSchedule is what training showed to the transform, so that the baselines can be shown the same.
type BandSchedule struct {
	Epochs, Batch             int
	ExactImages               int // that followed the epochs
	Rate, Decay, Jitter, Warp float64
	Seed                      int
	HeldOut                   []int // the positions of the training images that were kept for validation
}

// BandModel is a trained one-shot classifier.
type BandModel struct {
	Bands
	ImageShape     []int     // the rows and columns of the images that it takes
	Black          []float64 // [pixels], subtracted from an image first; empty for none
	ChoseDetunings bool      // so its lattice is a chip that is yet to be made
	Schedule       BandSchedule
	Cost           []float64 // the mean over each epoch, and then over as many images of the exact stage
	Validation     Validation
	TrainedOn      string // the fingerprint of the training set
	Simulated      bool   // always: the lattice is a numerical model
}

// Fireable keeps the model with the measurements, once its pumps have been fired.
func (BandModel) Fireable() {}

// AsLattice gives the lattice that the model was trained for.
func (m BandModel) AsLattice() Lattice { return m.Lattice }

// Takes gives the size and the black level of the model's images.
func (m BandModel) Takes() (shape []int, black []float64) { return m.ImageShape, m.Black }

// BandEvaluation is a one-shot classifier's answers on its test images.
type BandEvaluation struct {
	Bands
	ClassedImages
	Imperfections
	Lasing       []float64 // [n], the frequency that lased on the first chip; NaN where none did
	Answers      []int     // [n], on the first chip; −1 where nothing lased
	Confusion    [][]int   // [class, answer], over all the chips
	ChipAccuracy []float64 // [chips]
	// Test accuracy (share): the test images whose class is named rightly by the band in which the chip lases, as a mean over the chips.
	Accuracy float64 `metric:"test"`
	// Accuracy with a safe margin (share): the test images whose answer is right, and whose line also lies outside the guard bands.
	ResolvedAccuracy float64 `metric:"test"`

	Fired Fired // with a device: the test images' shots, from which all of the above is then read
	// Predicted accuracy (share): what the model's own lattice gives under the pumps that were fired; NaN without a device.
	PredictedAccuracy float64 `metric:"test"`

	// Accuracy of logistic regression (share): a baseline on the pixels, with no laser and no imperfections; NaN unless asked for.
	LogisticAccuracy float64 `metric:"test"`
	// Accuracy of a linear readout (share): a baseline in which a linear layer takes the laser's place behind the same pumps.
	ReadoutAccuracy float64 `metric:"test"`
	// Accuracy of a network of the same size (share): a baseline in which that linear layer is trained together with its own transform.
	NetworkAccuracy   float64 `metric:"test"`
	LogisticConfusion [][]int

	Simulated bool // the answers are computed, or the device is simulated
}

// ChipCount is how many chips the images were shown to.
func (e BandEvaluation) ChipCount() int { return len(e.ChipAccuracy) }

// Observed makes an evaluation a [task.Observation].
func (e BandEvaluation) Observed() bool { return !e.Simulated }
