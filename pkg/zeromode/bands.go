package zeromode

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Bands divide the frequencies among classes. Class c has those between Edges[c − 1] and Edges[c].
type Bands struct {
	Edges []float64 // ascending
	// Margin is the width of the guard band that is centred on each edge. Training keeps
	// the lasing line out of it, so that lines of two classes lie at least this far apart.
	Margin float64
}

// Unanswered stands for the class of an image under which nothing lases.
const Unanswered = -1

// Classes is the number of bands.
func (b Bands) Classes() int { return len(b.Edges) + 1 }

// Class is the band that holds a frequency. That of NaN is [Unanswered].
func (b Bands) Class(frequency float64) int {
	if math.IsNaN(frequency) {
		return Unanswered
	}
	class, _ := slices.BinarySearch(b.Edges, frequency)
	return class
}

// Answers gives the class of each frequency.
func (b Bands) Answers(frequencies []float64) []int {
	answers := make([]int, len(frequencies))
	for i, frequency := range frequencies {
		answers[i] = b.Class(frequency)
	}
	return answers
}

// Resolves reports whether a frequency lies in a class's band, and outside the guard bands.
func (b Bands) Resolves(frequency float64, class int) bool {
	return b.Class(frequency-b.Margin/2) == class && b.Class(frequency+b.Margin/2) == class
}

// ChooseBands gives each class about as many of the ascending frequencies of a lattice's modes. Each
// edge moves from its even place by up to a quarter of a band, to the middle of the widest gap there.
func ChooseBands(frequencies []float64, classes int, margin float64) (Bands, error) {
	modes := len(frequencies)
	if err := checkClasses(classes, modes); err != nil {
		return Bands{}, err
	}
	gapBelow := func(mode int) float64 { return frequencies[mode] - frequencies[mode-1] }
	slack := modes / (4 * classes)
	b := Bands{Margin: margin}
	for class := 1; class < classes; class++ {
		even := class * modes / classes
		first := even
		for mode := even - slack; mode <= even+slack; mode++ {
			if gapBelow(mode) > gapBelow(first) {
				first = mode
			}
		}
		b.Edges = append(b.Edges, frequencies[first]-gapBelow(first)/2)
	}
	for class := range classes {
		if !slices.ContainsFunc(frequencies, func(f float64) bool { return b.Resolves(f, class) }) {
			return Bands{}, fmt.Errorf("band %d of %d has no mode outside the guard bands: use a narrower margin, or a lattice whose modes lie further apart", class+1, classes)
		}
	}
	return b, nil
}

func checkClasses(classes, cavities int) error {
	if classes < 2 || classes > cavities {
		return fmt.Errorf("%d classes do not suit a lattice of %d cavities: it takes at least 2 classes, and a cavity for each", classes, cavities)
	}
	return nil
}

// BandClassifier names an image's class in one shot, by the band in which the lattice lases under the pump |M·image|.
type BandClassifier struct {
	Lattice   lattice.Lattice
	Bands     Bands
	Transform *mat.Dense // M, [cavities, pixels]
}

// optics is the classifier up to its detector.
func (c BandClassifier) optics() Classifier {
	return Classifier{Lattice: c.Lattice, Transform: c.Transform}
}

// Pump is |M·image|.
func (c BandClassifier) Pump(image []float64) []float64 { return c.optics().Pump(image) }

// PumpsIn returns each image's pump as it would reach the cavities in a trial, with the noise that [BandClassifier.Lasing] meets.
func (c BandClassifier) PumpsIn(t Trial, images [][]float64) [][]float64 {
	return c.optics().PumpsIn(t, images)
}

// Lasing returns the frequency of the first mode to lase under each image, from the exact eigenvalues.
// It is NaN under a blank pump. The zero Trial is a perfect set-up.
func (c BandClassifier) Lasing(ctx context.Context, t Trial, images [][]float64) ([]float64, error) {
	return c.optics().readIn(ctx, t, 0, images, func(modes []complex128) float64 {
		if len(modes) == 0 {
			return math.NaN()
		}
		return real(modes[0])
	})
}

// Validate returns the accuracy on a set in a perfect set-up, and the mean cost at a sharpness β·γ.
// Both come from the exact eigenvalues.
func (c BandClassifier) Validate(ctx context.Context, set Classed, sharpness float64) (accuracy, cost float64, err error) {
	if err := cmp.Or(set.check(), c.optics().check(set.Images)); err != nil {
		return 0, 0, err
	}
	shoot := func(i int) shot { return shot{chip: c.Lattice, pump: c.Pump(set.Images[i])} }
	spectra, err := readAll(ctx, len(set.Images), shoot, func(modes []complex128) []complex128 { return modes })
	if err != nil {
		return 0, 0, err
	}
	right := 0
	for i, modes := range spectra {
		cost += c.cost(modes, set.Classes[i], sharpness)
		if len(modes) > 0 && c.Bands.Class(real(modes[0])) == set.Classes[i] {
			right++
		}
	}
	return float64(right) / float64(len(spectra)), cost / float64(len(spectra)), nil
}

// cost is that of one spectrum, as [bandCost] has it. Where no mode resolves the class, the
// lowest stands in. Where nothing lases, it is the cost of a guess.
func (c BandClassifier) cost(modes []complex128, class int, sharpness float64) float64 {
	if len(modes) == 0 {
		return math.Log(float64(c.Bands.Classes()))
	}
	var all, own []float64
	for _, e := range modes {
		logit := sharpness * imag(e) / c.Lattice.Gamma()
		all = append(all, logit)
		if c.Bands.Resolves(real(e), class) {
			own = append(own, logit)
		}
	}
	if len(own) == 0 {
		own = all[len(all)-1:]
	}
	return floats.LogSumExp(all) - floats.LogSumExp(own)
}
