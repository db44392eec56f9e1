package spectra

import (
	"errors"
	"math"
	"testing"
)

func TestARegressionThatCannotBeFactoredSaysSo(t *testing.T) {
	fit := newRegression([]float64{1, 1})
	fit.add([]float64{1, math.NaN()}, 1, 1)
	if _, err := fit.solve(); !errors.Is(err, errNoMotion) {
		t.Error(err)
	}
}
