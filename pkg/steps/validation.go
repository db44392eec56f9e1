package steps

// Validation is how a model does on examples that were held out of its training set. They are
// no test examples, so settings may be chosen by it. Its figures are NaN where none were held out.
type Validation struct {
	// Validation accuracy (share): the right answers on examples that were held out of training; NaN where none were.
	Accuracy float64 `metric:"" added:"NaN"`
	// Validation loss (dimensionless): the loss on the held-out examples, without any penalty on the weights; lower is better.
	Cost float64 `metric:"" added:"NaN"`
}
