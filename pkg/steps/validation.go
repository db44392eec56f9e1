package steps

// Validation is how a model does on examples that were held out of its training set. They are
// no test examples, so settings may be chosen by it. Its figures are NaN where none were held out.
type Validation struct {
	Accuracy float64 `metric:"" added:"NaN"` // on the validation set
	Cost     float64 `metric:"" added:"NaN"` // the loss on the validation set, without any penalty on the weights
}
