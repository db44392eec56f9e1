package gain

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// assess finds each pixel's uncertainty from the posterior's curvature.
func (r *regression) assess(w *workspace) {
	r.evaluate()
	r.differentiate()
	// A dark shot only bounds the gain. The fit rests against a few such bounds, but the truth need not.
	for i := range r.weight {
		if !r.lases(i) {
			r.weight[i] = 0
		}
	}
	// The prior was drawn around the fit, and so is too sure of it. Its floor is widened to the
	// gain that the lasso could have missed, and its spread to twice the profile's own roughness.
	own := r.sketches[r.mode]
	roughness := floats.Distance(own.gain, own.around, 2) / (floats.Norm(own.around, 2) + own.standardError)
	r.setPrior(significance*significance, max(2*roughness, 0.5))
	// Terms at 0 are let in where there is reason to expect more: they may sit there only for want of evidence.
	var working []int
	for term, value := range r.terms {
		if term != len(r.pixels)+r.mode && (term >= len(r.pixels) || value > 0 || own.around[term] > 2*r.pixelError()) {
			working = append(working, term)
		}
	}
	pixels, _ := slices.BinarySearch(working, len(r.pixels))
	covariance := r.expand(w, working).covariance()

	// An anchor holds its term in place, but is no knowledge of it.
	const saturationSpread = 0.3
	variances, doubts := make([]float64, pixels), make([]float64, pixels)
	for k := range variances {
		variances[k] = covariance.At(k, k)
	}
	for at, term := range working[pixels : len(working)-1] {
		n := term - len(r.pixels)
		astray := r.anchors[n] * saturationSpread * r.overlap[r.mode][n]
		for k := range doubts {
			doubts[k] += square(astray * covariance.At(k, pixels+at))
		}
	}

	// A pixel at 0 is taken to be as entangled with the others as the free pixels are.
	free := floats.Sum(variances)
	entangled := max(square(r.pixelError()), free/float64(max(pixels, 1)))
	r.uncertainty = make([]float64, len(r.pixels))
	for j := range r.uncertainty {
		r.uncertainty[j] = 1 / math.Sqrt(1/entangled+r.stiff[j])
	}
	// The jitter's own mean and trend over these shots pass for gain, and so does light from neighbouring lines.
	const crosstalk = 0.002
	common := math.Hypot(2*r.jitter/math.Sqrt(float64(len(r.shots))), crosstalk)
	for k, pixel := range working[:pixels] {
		r.uncertainty[pixel] = math.Sqrt(variances[k] + doubts[k] + square(common*r.terms[pixel]))
	}
	r.margin = math.Sqrt(square(r.noise)/2 + free/4 + square(r.jitter*r.loss))
}

// calibrated returns the model with its uncertainties checked by a rehearsal: the model
// stands in for the laser, and is fitted afresh to shots simulated from it. Each mode's curvature
// takes the jitter and the other modes' heights as exact, which flatters modes that overlap much.
// Where the rehearsal's errors exceed its uncertainties, the model's are widened by as much.
func (l *learner) calibrated(ctx context.Context) (*Model, error) {
	model := l.model()
	data := newTable(l.Setup, l.simulate(model))
	rehearsal, err := data.conclude(ctx, data.guess(l.regularisation), coldPasses+warmPasses)
	if err != nil {
		return nil, err
	}
	scores := make([][]float64, len(l.modes)) // of each pixel with gain, its error over its uncertainty
	for m, r := range rehearsal.modes {
		faint := slices.Max(model.Modes[m].Gain) / 20
		for j, gain := range model.Modes[m].Gain {
			if gain > faint {
				scores[m] = append(scores[m], math.Abs(r.gain()[j]-gain)/r.uncertainty[j])
			}
		}
	}
	const borrowed = 20 // pixels, which a mode takes from the rest
	usual := shortfall(slices.Concat(scores...))
	for m, own := range scores {
		share := float64(len(own)) / float64(len(own)+borrowed)
		floats.Scale(max(share*shortfall(own)+(1-share)*usual, 1), model.Modes[m].Uncertainty)
	}
	return model, nil
}

// shortfall is the factor by which 90% intervals must widen to cover 90% of some scores.
func shortfall(scores []float64) float64 {
	if len(scores) == 0 {
		return 1
	}
	return stat.Quantile(0.9, stat.Empirical, slices.Sorted(slices.Values(scores)), nil) / distuv.UnitNormal.Quantile(0.95)
}

// simulate fires the same patterns at the model, with its jitter and noise.
func (l *learner) simulate(model *Model) []Shot {
	random, b, shots := rand.New(rand.NewPCG(1, 0)), model.newBalance(), slices.Clone(l.shots)
	for i, shot := range shots {
		drives, excess := model.drives(shot.Pattern, shot.Age), model.Jitter*random.NormFloat64()
		for m, mode := range model.Modes {
			drives[m] += excess * (drives[m] + mode.Loss)
		}
		b.settle(drives)
		shots[i].Heights = make([]float32, len(drives))
		for m, height := range b.heights {
			if height > 0 {
				shots[i].Heights[m] = float32(max(height+math.Sqrt(l.modes[m].ownVariance(i))*random.NormFloat64(), 0))
			}
		}
	}
	return shots
}

// covariance is the curvature's inverse. The terms have unlike units, so it is taken at a unit diagonal.
func (q quadratic) covariance() *mat.SymDense {
	n := len(q.curvature)
	units := make([]float64, n)
	for k, row := range q.curvature {
		units[k] = 1 / math.Sqrt(row[k])
	}
	rescale := func(into *mat.SymDense, at func(k, j int) float64) {
		for k := range n {
			for j := k; j < n; j++ {
				into.SetSym(k, j, at(k, j)*units[k]*units[j])
			}
		}
	}
	unit := mat.NewSymDense(n, nil)
	rescale(unit, func(k, j int) float64 { return q.curvature[k][j] })
	var factor mat.Cholesky
	// Rounding can leave it just short of positive definite.
	for ridge := 1e-9; !factor.Factorize(unit) && ridge < float64(n); ridge *= 10 {
		for k := range n {
			unit.SetSym(k, k, 1+ridge)
		}
	}
	_ = factor.InverseTo(unit) // a poor condition shows as a large uncertainty
	rescale(unit, unit.At)
	return unit
}
