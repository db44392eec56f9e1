package steps

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Nanolasers describe a lattice of nanolasers and its detector. The rates share any one unit.
type Nanolasers struct {
	Rows    int // of a pump pattern
	Cols    int
	KappaX  float64 // the coupling along a row of a uniform rectangle; 0 for any other lattice
	KappaY  float64 // that along a column
	Gamma   float64 // the typical loss of a cavity
	Delta   float64 // a mode within this of zero frequency means yes
	Lattice Lattice `added:""` // every cavity and bond; where it is empty, the fields above describe a rectangle
}

// Imperfections are how a real nanolaser array and its optics depart from their design.
type Imperfections struct {
	ImageNoise       float64 // the standard deviation of each pixel, over the image's root mean square
	Levels           int     // of the modulator; 0 for a continuous one
	PumpNoise        float64 // the relative standard deviation of each cavity's pump
	Detuning         float64 // the standard deviation of a chip's cavity frequencies, in the couplings' unit
	CouplingDisorder float64 // that of the logarithm of its couplings
	LossDisorder     float64 // that of the logarithm of its losses
}

// ZeroModeModel is a trained zero-mode classifier.
type ZeroModeModel struct {
	Nanolasers
	Positive, Negative string     // the classes whose answers are yes and no
	ImageShape         []int      // the rows and columns of the images that it takes
	Black              []float64  `added:""` // [pixels], subtracted from an image first; empty for none
	Transform          *mat.Dense // [cavities, pixels]; the pump is |transform · pixels|
	InitialTransform   *mat.Dense // before training
	Cost               []float64  // [epochs], the mean over each epoch's batches
	ValidationCost     []float64  // [epochs]; empty where no images were held out
	ValidationAccuracy []float64
	Validation         Validation `added:""` // of the transform that was kept
	// Training length (epochs): how many passes over the training images were run.
	Epochs    int    `metric:""`
	TrainedOn string // the fingerprint of the training set
	Simulated bool   // always: the lattice is a numerical model
}

// Fireable makes a model a [task.Fireable].
func (ZeroModeModel) Fireable() {}

// Takes gives the size and the black level of the model's images.
func (m ZeroModeModel) Takes() (shape []int, black []float64) { return m.ImageShape, m.Black }

// AsCommittee gives a committee of this one transform.
func (m ZeroModeModel) AsCommittee() Committee {
	entries := m.Transform.RawMatrix()
	return Committee{
		Nanolasers: m.Nanolasers, ClassNames: []string{m.Negative, m.Positive}, ImageShape: m.ImageShape, Black: m.Black, Positive: []int{1}, Negative: []int{0},
		Transforms: h5.Array[float64]{Shape: []int{1, entries.Rows, entries.Cols}, Data: entries.Data},
	}
}

// ZeroModeEvaluation is a zero-mode classifier's answers on its test images.
type ZeroModeEvaluation struct {
	Nanolasers
	LabelledImages
	Imperfections
	Positive, Negative string
	Transform          *mat.Dense  // [cavities, pixels]
	Gaps               []float64   // [n], on a perfect array; the answer is yes where the gap is positive; ±Inf where all modes or none are within delta
	InitialGaps        []float64   // [n], before training
	ChipGaps           [][]float64 // [chips, n], with the imperfections
	ChipAccuracy       []float64   // [chips]
	Confusion          [][]int     // [label, answer], with 0 for no and 1 for yes, over all the chips
	Fired              Fired       `added:""`     // with a device: the test images' shots, from which the confusion and the accuracy are then read
	Simulated          bool        `added:"true"` // the answers are computed, or the device is simulated
	// Test accuracy (share): the test images that the array answers rightly, as a mean over the chips.
	Accuracy float64 `metric:"test"`
}

// ChipCount is how many chips the images were shown to.
func (e ZeroModeEvaluation) ChipCount() int { return len(e.ChipAccuracy) }

// DeviceSaysYes reports whether the line that a device gave for a test image lies within δ.
func (e ZeroModeEvaluation) DeviceSaysYes(image int) bool {
	return math.Abs(e.Fired.Lasing[image]) <= e.Delta
}

// Observed makes an evaluation a [task.Observation].
func (e ZeroModeEvaluation) Observed() bool { return !e.Simulated }

// Committee is a zero-mode classifier for each of several yes-or-no contests between classes.
type Committee struct {
	Nanolasers
	ClassNames []string
	ImageShape []int             // the rows and columns of the images that it takes
	Black      []float64         `added:""` // [pixels], subtracted from an image first; empty for none
	Positive   []int             // [contests], the class whose answer is yes
	Negative   []int             // [contests], the class whose answer is no; −1 for all the rest
	Transforms h5.Array[float64] // [contests, cavities, pixels]; a pump is |transform · pixels|
	Cost       [][]float64       // [contests, epochs]
	Validation Validation        `added:""`
	TrainedOn  string            // the fingerprint of the training set
	Simulated  bool              // always: the lattice is a numerical model
}

// Takes gives the size and the black level of the committee's images.
func (c Committee) Takes() (shape []int, black []float64) { return c.ImageShape, c.Black }

// CommitteeEvaluation is a committee's answers on its test images.
type CommitteeEvaluation struct {
	ClassedImages
	Imperfections
	ClassNames   []string
	Gaps         [][]float64 // [n, contests], on the first chip
	Answers      []int       // [n], on the first chip
	Confusion    [][]int     // [class, answer], over all the chips
	ChipAccuracy []float64   // [chips]
	// Test accuracy (share): the test images whose class is named rightly, as a mean over the chips.
	Accuracy float64 `metric:"test"`
	// Accuracy from yes and no alone (share): the test images whose class alone won all its contests, with the gaps' sizes unread.
	YesNoAccuracy float64 `metric:"test"`
	// Accuracy of logistic regression (share): a baseline with no laser and no imperfections, on the same images.
	LogisticAccuracy  float64 `metric:"test"`
	LogisticConfusion [][]int
}

// ChipCount is how many chips the images were shown to.
func (e CommitteeEvaluation) ChipCount() int { return len(e.ChipAccuracy) }

// ImageClassifier is a [ZeroModeModel], a [Committee] or a [BandModel].
type ImageClassifier interface {
	// Takes gives the size and the black level of the model's images.
	Takes() (shape []int, black []float64)
}

// Answered is a [ZeroModeEvaluation], a [CommitteeEvaluation] or a [BandEvaluation].
type Answered interface{ ChipCount() int }

// Classification is the array's answer to each of some images.
type Classification struct {
	// Images classified (images): how many the array was shown.
	Images      int `metric:""`
	ClassNames  []string
	Contests    []string          // [contests], such as "3 against rest"
	Files       []string          // [n], where each image had its own
	Answers     []int             // [n], positions in class_names; −1 where no band lases
	Outright    []uint8           // [n]: 1 where that class alone won all its contests, or the line lies outside the guard bands
	Gaps        [][]float64       // [n, contests]; empty for bands
	Wavelengths []float64         `unit:"nm" added:""` // [n], of the lasing mode, for bands alone
	Pumps       h5.Array[float64] // [n, contests, rows, cols]: |transform · pixels|
	Outputs     []task.Output     // A table of each image's answer and gaps.
	Simulated   bool              `added:"true"` // always: the answers are computed
}

// Emission is what a detector reads from a perfect array that is pumped above threshold.
type Emission struct {
	Nanolasers
	Excess   float64
	Labels   []uint8   // [n]: 1 for yes, 0 for no
	Gaps     []float64 // [n], of the eigenvalues at threshold
	Passed   []float64 // [n], the share of the light within delta of zero frequency; over one half means yes
	Examples []EmittedLight
	// Agreement with the eigenvalues (share): the images for which a detector above threshold gives the linear model's answer.
	Agreement float64 `metric:""`
	// Accuracy of the detector (share): the test images that are answered rightly by the light which passes the filter.
	Accuracy  float64 `metric:"test"`
	Simulated bool    // always
}

// Detects reports whether most of an image's light passed the filter.
func (e *Emission) Detects(image int) bool { return e.Passed[image] > 0.5 }

// EmittedLight is the light for the first test image that got a given pair of answers.
type EmittedLight struct {
	Image                 int
	Times, Power          []float64 // Σ|a|² over the saturation intensity, from when the pump is switched on
	Frequencies, Spectrum []float64
}
