package gain

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/laseflow/laseflow/internal/statistic"
)

// posterior returns the terms that may be off 0, in order, with their quadratic and their covariance.
func (r *regression) posterior() (working []int, q quadratic, covariance *mat.SymDense) {
	r.keepFirmEvidence()
	const apart = 0.01 // the overlap below which a mode is no rival
	own := r.sketches[r.mode]
	// Terms at 0 are let in where there is reason to expect more: they may sit there only for want of evidence.
	for term, value := range r.terms[:r.bleachingTerm()+1] {
		var expected bool
		switch rival := term - r.pixels; {
		case term < r.pixels:
			expected = own.around[term] > 2*r.pixelError()
		case term == r.bleachingTerm():
			expected = true
		default:
			expected = rival != r.mode && r.overlap[r.mode][rival] > apart
		}
		if value > 0 || expected {
			working = append(working, term)
		}
	}
	q = r.expand(working)
	return working, q, q.covariance()
}

// assess finds each pixel's uncertainty from the posterior's curvature.
func (r *regression) assess() {
	working, _, covariance := r.posterior()
	pixels, _ := slices.BinarySearch(working, r.pixels)

	// An anchor holds its term in place, but is no knowledge of it.
	const saturationSpread = 0.3
	variances, fromAnchors := make([]float64, pixels), make([]float64, pixels)
	for k := range variances {
		variances[k] = covariance.At(k, k)
	}
	for at, term := range working[pixels : len(working)-1] {
		n := term - r.pixels
		astray := r.anchors[n] * saturationSpread * r.overlap[r.mode][n]
		for k := range fromAnchors {
			fromAnchors[k] += square(astray * covariance.At(k, pixels+at))
		}
	}

	// A pixel at 0 is taken to be as entangled with the others as the free pixels are.
	free := floats.Sum(variances)
	entangled := max(square(r.pixelError()), free/float64(max(pixels, 1)))
	r.uncertainty = make([]float64, r.pixels)
	for j := range r.uncertainty {
		r.uncertainty[j] = 1 / math.Sqrt(1/entangled+r.priorPrecision[j])
	}
	// The jitter's own mean and trend over these shots pass for gain, and so does light from neighbouring lines.
	const crosstalk = 0.002
	common := math.Hypot(2*r.jitter/math.Sqrt(float64(len(r.shots))), crosstalk)
	common = math.Hypot(common, r.stretchError())
	for k, pixel := range working[:pixels] {
		r.uncertainty[pixel] = math.Sqrt(variances[k] + fromAnchors[k] + square(common*r.terms[pixel]))
	}
	r.widenNeededPixels()
	r.margin = math.Sqrt(square(r.noise)/2 + free/4 + square(r.jitter*r.loss) + square(r.powerResponse*r.ReadJitter*r.loss))
}

// widenNeededPixels sees to the pixels that are pumped whenever the mode lases. The fit gives them the least gain
// that explains its dark shots, and they may as well hold all that its profile lacks of the usual mode's total.
func (r *regression) widenNeededPixels() {
	var needed []int
	for j, around := range r.sketches[r.mode].around {
		lasesWithout := func(p peak) bool { return r.levelAt(int(p.shot), j) < 0.5 && r.lases(int(p.shot)) }
		if around > 0 && !slices.ContainsFunc(r.ofMode[r.mode], lasesWithout) {
			needed = append(needed, j)
		}
	}
	for _, j := range needed {
		r.uncertainty[j] = max(r.uncertainty[j], (r.usualTotal-floats.Sum(r.gain()))/float64(len(needed)))
	}
}

// keepFirmEvidence leaves only what is really known, for a question about how far the fit could be off.
func (r *regression) keepFirmEvidence() {
	r.evaluate()
	r.differentiate()
	// A dark shot only bounds the gain. The fit rests against a few such bounds, but the truth need not.
	for i := range r.weight {
		if !r.seen(i) {
			r.weight[i], r.pull[i] = 0, 0
		}
	}
	r.totalWeight = floats.Sum(r.weight)
	r.sumRivals()
	// The prior was drawn around the fit, and so is too sure of it. Its floor is widened to the
	// gain that the lasso could have missed, and its spread to twice the profile's own roughness.
	own := r.sketches[r.mode]
	roughness := floats.Distance(own.gain, own.around, 2) / (floats.Norm(own.around, 2) + own.standardError)
	r.setPrior(significance*significance, max(2*roughness, 0.5))
}

// rehearse lets the model stand in for the laser, and fits another afresh to shots simulated from it.
func (l *learner) rehearse(ctx context.Context, model *Model) (*Model, error) {
	simulated, err := l.simulate(ctx, model)
	if err != nil {
		return nil, err
	}
	rehearsal, err := l.pumps.table(l.Setup, simulated).learnAfresh(ctx, l.regularisation)
	if err != nil {
		return nil, err
	}
	if err := rehearsal.each(ctx, (*regression).assess); err != nil {
		return nil, err
	}
	return rehearsal.model(), nil
}

// calibrate checks a model's uncertainties against its rehearsal. Each mode's curvature takes
// the jitter and the other modes' heights as exact, which flatters modes that overlap much.
// Where the rehearsal's errors exceed its uncertainties, the model's are widened by as much. Where they
// fall short, the model's are narrowed by less, since a fitted profile is easier to find than a real one.
func calibrate(model, rehearsal *Model) {
	scores := make([][]float64, len(model.Modes)) // of each pixel with gain, its error over its uncertainty
	for m, found := range rehearsal.Modes {
		faint := model.Modes[m].faintGain()
		for j, gain := range model.Modes[m].Gain {
			if gain > faint {
				scores[m] = append(scores[m], math.Abs(found.Gain[j]-gain)/found.Uncertainty[j])
			}
		}
	}
	const borrowed = 20 // pixels, which a mode takes from the rest
	const easier = 1.6
	usual := shortfall(slices.Concat(scores...))
	for m, own := range scores {
		share := float64(len(own)) / float64(len(own)+borrowed)
		factor := share*shortfall(own) + (1-share)*usual
		factor = max(factor, min(easier*factor, 1), 1/easier)
		floats.Scale(factor, model.Modes[m].Uncertainty)
	}
}

// shortfall is the factor by which 90% intervals must widen to cover 90% of some scores.
func shortfall(scores []float64) float64 {
	if len(scores) == 0 {
		return 1
	}
	return stat.Quantile(0.9, stat.Empirical, slices.Sorted(slices.Values(scores)), nil) / distuv.UnitNormal.Quantile(0.95)
}

// simulate fires the same patterns at the model, with its jitter and noise.
func (l *learner) simulate(ctx context.Context, model *Model) ([]Shot, error) {
	shots := slices.Clone(l.shots)
	err := model.eachShot(ctx, l.shots, func(b *balance, i int, gains []float64) {
		random, fired := model.jitterShot(i, gains), l.shots[i]
		shots[i].Heights = make([]float32, len(gains))
		for m, net := range b.netGains(gains) {
			r := l.modes[m]
			if net > 0 {
				net += math.Sqrt(r.noiseVariance(float64(fired.Heights[m]))) * random.NormFloat64()
			}
			scatter := model.Scatter
			if fired.isClipped(m) {
				scatter = math.Hypot(scatter, r.clippedError)
			}
			height := rounded(net, model.Spontaneous*gains[m]) * math.Exp(scatter*random.NormFloat64())
			if height >= l.faintestOver(l.floors[i], m) {
				shots[i].Heights[m] = float32(height)
			}
		}
	})
	return shots, err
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
	// Rounding can leave it just short of positive definite. A poor condition shows as a large uncertainty.
	for ridge := 0.0; ridge < float64(10*n); ridge = max(10*ridge, 1e-9) {
		rescale(unit, func(k, j int) float64 { return q.curvature[k][j] })
		for k := range n {
			unit.SetSym(k, k, 1+ridge)
		}
		if factor, ok := lapack64.Potrf(unit.RawSymmetric()); ok {
			lapack64.Potri(factor)
			break
		}
	}
	rescale(unit, unit.At)
	return unit
}

// ProfileUncertainty is that of the median mode: the root mean square of its uncertainties over that of its profile, on the pixels with gain.
func (m *Model) ProfileUncertainty() float64 {
	var shares []float64
	for _, mode := range m.Modes {
		variance, faint := 0.0, mode.faintGain()
		for j, gain := range mode.Gain {
			if gain >= faint {
				variance += square(mode.Uncertainty[j])
			}
		}
		shares = append(shares, math.Sqrt(variance)/floats.Norm(mode.Gain, 2))
	}
	return statistic.Median(shares)
}

// faintGain is that up to which a pixel is hardly part of the profile.
func (m Mode) faintGain() float64 { return slices.Max(m.Gain) / 20 }
