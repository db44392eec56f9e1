package threshold

import (
	"cmp"
	"math"
	"slices"
)

// The prior of the relative scatter ρ weighs as much as one point that is 3% off.
const (
	priorPoints  = 1
	priorScatter = 0.03
)

// A kinkFit is the posterior of a curve.
type kinkFit struct {
	threshold, slope normal
	best             curve   // the likeliest
	scatter          float64 // about that, as a share of the highest power
	floor            float64 // its noise floor
	evidence         float64 // the logarithm of the points' probability density
	outliers         []Point
}

type normal struct{ mean, deviation float64 }

// A problem is the points of a fit, and the curves to try on them.
type problem struct {
	points   []Point
	expected []float64 // the power of each, from which its scatter follows
	// Whether each has light enough to scatter. The others bound the curve, but say nothing of the noise.
	lit      []bool
	top      float64 // the highest expected power
	from, to float64 // the range of thresholds
	dark     span    // where the spontaneous light was measured
	kinks    []option[kink]
	bends    []option[bend]
}

// fitKink fits points, which lase from a given pump up, and from which the spontaneous light of a
// dark span has been subtracted. It fails where their light does not rise.
func fitKink(points []Point, lasing float64, dark span) (fit kinkFit, ok bool) {
	last := len(points) - 1
	reach := points[last].Pump - lasing
	p := problem{
		points: points, expected: runningMedian(points, 1),
		from: points[0].Pump, to: points[last-1].Pump, dark: dark,
		kinks: kinks(reach), bends: bends(reach),
	}
	p.top = slices.Max(p.expected)
	if !(p.top > 0) {
		return kinkFit{}, false
	}
	for i, point := range points {
		p.lit = append(p.lit, point.Pump >= lasing || p.expected[i] > 0.02*p.top)
	}

	p, fit, outliers := p.withoutOutliers()
	if fit.best.slope == 0 {
		return kinkFit{}, false
	}

	// The last pass weighs points by the fitted curve, and spends its grid where the threshold can be.
	for i, point := range p.points {
		p.expected[i] = fit.best.at(point.Pump)
	}
	p.from = max(p.from, fit.threshold.mean-6*fit.threshold.deviation)
	p.to = min(p.to, fit.threshold.mean+6*fit.threshold.deviation)
	fit = p.solve()
	fit.outliers = outliers
	return fit, fit.best.slope > 0
}

func (p problem) litCount() int {
	count := 0
	for _, lit := range p.lit {
		if lit {
			count++
		}
	}
	return count
}

// withoutOutliers leaves out the worst points one by one, and stops where that is likeliest, given
// how rare outliers are. It looks past a removal that does not pay, since outliers mask each other.
func (p problem) withoutOutliers() (kept problem, keptFit kinkFit, outliers []Point) {
	const outlierShare = 0.03
	fit := p.solve()
	kept, keptFit = p, fit
	var removed []Point
	best, penalty := fit.evidence, 0.0
	for range p.litCount() / 3 {
		i, rest, restFit := p.worstPoint(fit)
		if i < 0 {
			break
		}
		// An outlier may lie anywhere from no light to twice what is expected.
		penalty -= math.Log(outlierShare / (2 * max(p.expected[i], p.points[i].Power, 0.1*p.top)))
		removed = append(removed, p.points[i])
		p, fit = rest, restFit
		if fit.evidence-penalty > best {
			best = fit.evidence - penalty
			kept, keptFit, outliers = p, fit, removed
		}
	}
	return kept, keptFit, outliers
}

// worstPoint returns the point without which the others fit best, or −1 if none stands out from a fit.
func (p problem) worstPoint(fit kinkFit) (worst int, rest problem, restFit kinkFit) {
	misfit := func(i int) float64 {
		return math.Abs(p.points[i].Power-fit.best.at(p.points[i].Pump)) / math.Hypot(p.expected[i], fit.floor)
	}
	var suspects []int
	for i, lit := range p.lit {
		if lit {
			suspects = append(suspects, i)
		}
	}
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(misfit(b), misfit(a)) })
	ordinary := max(2*misfit(suspects[len(suspects)/2]), 3*priorScatter)

	const tried = 2
	worst = -1
	for _, i := range suspects[:min(tried, len(suspects))] {
		if misfit(i) <= ordinary {
			break
		}
		others := p.without(i)
		othersFit := others.solve()
		if worst < 0 || othersFit.scatter < restFit.scatter {
			worst, rest, restFit = i, others, othersFit
		}
	}
	return worst, rest, restFit
}

func (p problem) without(i int) problem {
	p.points = slices.Delete(slices.Clone(p.points), i, i+1)
	p.expected = slices.Delete(slices.Clone(p.expected), i, i+1)
	p.lit = slices.Delete(slices.Clone(p.lit), i, i+1)
	return p
}

// A weighting is the points' weights under one noise floor.
type weighting struct {
	floor   float64
	weights []float64 // 1/(expected² + floor²)
	squares float64   // Σ weight·power²
	logNorm float64   // the part of the log likelihood that is the same for every curve
}

func (p problem) weighting(floor float64) weighting {
	w := weighting{floor: floor}
	for i, point := range p.points {
		level := floor
		if !p.lit[i] {
			level = min(floor, darkFloor*p.top)
		}
		weight := 1 / (p.expected[i]*p.expected[i] + level*level)
		w.weights = append(w.weights, weight)
		w.squares += weight * point.Power * point.Power
		if p.lit[i] {
			w.logNorm += math.Log(weight/math.Pi) / 2
		}
	}
	logGamma, _ := math.Lgamma(p.freedom() / 2)
	w.logNorm += logGamma - math.Log(w.squares)/2
	return w
}

// freedom is the degrees of freedom of the scatter, once the slope is fitted.
func (p problem) freedom() float64 { return float64(p.litCount() - 1 + priorPoints) }

// solve sums the posterior over a grid of thresholds, kinks, bends and floors. The slope and the
// scatter are integrated in closed form. With w the weights, R the weighted squared residuals
// of the best slope, ν the degrees of freedom, and a prior that has no scale of power,
//
//	likelihood ∝ Γ(ν/2) · Π√(w/π) · R^(−ν/2) / √(Σ w·power²).
func (p problem) solve() kinkFit {
	const steps = 36
	s := solver{problem: p, freedom: p.freedom(), sums: posterior{peak: math.Inf(-1)}}
	s.rounded, s.shape = make([]float64, len(p.points)), make([]float64, len(p.points))
	for _, share := range floors {
		s.weightings = append(s.weightings, p.weighting(share*p.top))
	}
	step := (p.to - p.from) / steps
	for k := range steps {
		for _, kink := range p.kinks {
			s.addCurves(p.from+(float64(k)+0.5)*step, kink)
		}
	}
	fit := s.fit
	fit.evidence = s.sums.peak + math.Log(s.sums.weight)
	offset := s.sums.offset.normal(s.sums.weight)
	fit.threshold = normal{p.from + offset.mean, math.Hypot(offset.deviation, step/math.Sqrt(12))}
	fit.slope = s.sums.slope.normal(s.sums.weight)
	return fit
}

// A solver is the state of one pass over the grid.
type solver struct {
	problem
	freedom        float64
	weightings     []weighting
	rounded, shape []float64 // at each point: the kink less its tail, and that with a bend
	sums           posterior
	fit            kinkFit
}

// addCurves adds the curves of one threshold and kink, with every bend and floor.
func (s *solver) addCurves(threshold float64, kink option[kink]) {
	tail := kink.value.over(s.dark, threshold)
	for i, point := range s.points {
		s.rounded[i] = kink.value.at(point.Pump, threshold) - tail.at(point.Pump)
	}
	for _, bend := range s.bends {
		for i, u := range s.rounded {
			s.shape[i] = bend.value.at(u)
		}
		logPrior := math.Log(kink.prior * bend.prior)
		// The slope that is given is the mean over the lower half of the fit, which the points
		// fix far better than that at threshold. It lacks what the spontaneous light took.
		half := (s.points[len(s.points)-1].Pump - threshold) / 2
		kept := (1 - tail.slope) * bend.value.at(half) / half
		for _, w := range s.weightings {
			factor, precision, residual := w.fitSlope(s.points, s.shape)
			if !(factor > 0) {
				continue
			}
			residual += priorPoints * priorScatter * priorScatter
			logWeight := logPrior + w.logNorm - s.freedom/2*math.Log(residual)
			if logWeight > s.sums.peak {
				s.fit.best = curve{threshold, factor, kink.value, bend.value, tail}
				s.fit.floor = w.floor
				s.fit.scatter = math.Sqrt(residual/s.freedom) * math.Hypot(1, w.floor/s.top)
			}
			variance := residual / max(s.freedom-2, 1) / precision
			s.sums.add(logWeight, threshold-s.from, factor*kept, variance*kept*kept)
		}
	}
}

// fitSlope returns the factor on a shape that fits the powers best, Σ w·shape², and the weighted squared residuals.
func (w weighting) fitSlope(points []Point, shape []float64) (slope, precision, residual float64) {
	var overlap float64
	for i, g := range shape {
		precision += w.weights[i] * g * g
		overlap += w.weights[i] * g * points[i].Power
	}
	slope = overlap / precision
	return slope, precision, max(w.squares-slope*overlap, 0)
}

// A posterior adds up weights, each relative to the highest so far so that none underflows.
type posterior struct {
	peak          float64 // the logarithm of that
	weight        float64
	offset, slope moments // the offset is the threshold's from the start of its range
}

// moments are the weighted sums of a value and of its square.
type moments struct{ first, second float64 }

func (m moments) scaled(factor float64) moments { return moments{factor * m.first, factor * m.second} }

func (m moments) normal(weight float64) normal {
	mean := m.first / weight
	return normal{mean, math.Sqrt(max(m.second/weight-mean*mean, 0))}
}

func (p *posterior) add(logWeight, offset, slope, slopeVariance float64) {
	const negligible = -25
	if logWeight-p.peak < negligible {
		return
	}
	if logWeight > p.peak {
		factor := math.Exp(p.peak - logWeight)
		*p = posterior{logWeight, factor * p.weight, p.offset.scaled(factor), p.slope.scaled(factor)}
	}
	weight := math.Exp(logWeight - p.peak)
	p.weight += weight
	p.offset.first += weight * offset
	p.offset.second += weight * offset * offset
	p.slope.first += weight * slope
	p.slope.second += weight * (slope*slope + slopeVariance)
}
