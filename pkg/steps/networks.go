package steps

import "github.com/laseflow/laseflow/pkg/h5"

// Network is a trained perceptron with its history. A ReLU follows each layer but
// the last, which has a sigmoid. It takes its inputs as plain levels from 0 to 1.
type Network struct {
	Wavelengths    []float64 `unit:"nm"`
	Rows, Cols     int       // the size of a pattern
	Layers         []Layer   // a kernel and a bias each, from the input on
	TrainingLoss   []float64 // [epochs], with any L2 penalty
	ValidationLoss []float64 // [epochs]; empty without validation shots
	// Training length (epochs): how many passes over the training shots were run.
	Epochs int `metric:""`
	// Training that was kept (epochs): the network has the weights from the end of this pass.
	KeptEpoch int `metric:""`
	// Of the validation shots' labels, the share that the SN predicts and its cross-entropy.
	// For a TNN, the SN is shown the patterns that were designed for those labels.
	Validation Validation `added:""`
	TrainedOn  string     // the fingerprint of its data
	Origin     Origin
}

// Layer is the map x → Kernel·x + Bias.
type Layer struct {
	Kernel h5.Array[float32] // [outputs, inputs]
	Bias   []float32         // [outputs]
}

// SN is a spectral network, from the pixels of a pattern to the modes that lase.
type SN struct{ Network }

// TNN is the control network of a tandem network, from wanted modes to the pixels
// of a pattern. It goes wherever a [Designer] does.
type TNN struct {
	Network
	Levels int `added:"2"` // of the modulator that it was trained for; 0 where its answers were not rounded in training
}

// SNEvaluation says how well an SN predicts the labels of the test shots.
type SNEvaluation struct {
	// Test accuracy (share): the modes' on/off labels that the network predicts, in shots that it never saw.
	Accuracy float64 `metric:"test"`
	// Mean F1 score (dimensionless): the balance of precision and recall, averaged over the modes so that rare ones count in full.
	MacroF1 float64 `metric:"test" name:"macro_f1"`
	// Accuracy of always saying off (share): a baseline that learns nothing, and scores well because most modes are off.
	AlwaysOffAccuracy float64 `metric:"test"`
	// Accuracy of logistic regression (share): a linear baseline that learns from the same shots.
	LinearAccuracy    float64   `metric:"test"`
	LinearMacroF1     float64   `name:"linear_macro_f1"`
	Wavelengths       []float64 `unit:"nm"`
	Precision, Recall []float64 // [m]
	Lasing            []int     // [m], the test shots in which each mode lased
	TestShots         int
	Simulated         bool
}
