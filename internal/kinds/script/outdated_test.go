package script

import (
	"slices"
	"testing"

	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

func row[T h5.Number](values ...T) h5.Array[T] {
	return h5.Array[T]{Shape: []int{1, len(values)}, Data: values}
}

func TestSaturationFollowsCorrectedSpectra(t *testing.T) {
	given := steps.Shots{Spectra: row[float32](10, 90, 100), Saturation: 100}
	for name, c := range map[string]struct {
		spectra      []float32
		stated, want float64
	}{
		"less a dark level":      {[]float32{0, 80, 90}, 100, 90},
		"doubled":                {[]float32{20, 180, 200}, 100, 200},
		"by an uneven response":  {[]float32{10, 270, 100}, 100, 0},
		"cut short":              {[]float32{90, 100}, 100, 100},
		"with a level of theirs": {[]float32{0, 80, 90}, 70, 70},
	} {
		shots := steps.Shots{Spectra: row(c.spectra...), Saturation: c.stated}
		renewSaturation(&shots, given)
		if shots.Saturation != c.want {
			t.Errorf("%s: got %g, want %g", name, shots.Saturation, c.want)
		}
	}
}

func TestAnInputsLabelsAndLimitDoNotOutliveItsIntensities(t *testing.T) {
	given := steps.Modes{Wavelengths: []float64{600, 601}, Intensities: row[float32](5, 50), Limit: []float64{10, 10}, Labels: row[uint8](0, 1)}
	for name, c := range map[string]struct {
		intensities []float32
		limit       float64
		want        []uint8 // nil where it is refused
	}{
		"a small correction":      {[]float32{6, 49}, 10, []uint8{0, 1}},
		"rescaled":                {[]float32{0.5, 5}, 10, nil},
		"rescaled with its limit": {[]float32{0.5, 5}, 1, []uint8{0, 1}},
		"a lower limit":           {[]float32{5, 50}, 1, []uint8{1, 1}},
	} {
		m := given
		m.Intensities = row(c.intensities...)
		m.Limit = []float64{c.limit, c.limit}
		err := completeModes(tasktest.Context(t), &m, []steps.Modes{given})
		if (err != nil) != (c.want == nil) || err == nil && !slices.Equal(m.Labels.Data, c.want) {
			t.Errorf("%s: got %v and %v, want %v", name, m.Labels.Data, err, c.want)
		}
	}
}
