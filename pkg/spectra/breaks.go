package spectra

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// Break is a sudden and lasting change in a run that its patterns and conditions do not explain.
type Break struct {
	Shot int // how many shots came before it

	// Moved says that the modes answer to other pixels. Otherwise the amount of light has changed.
	Moved    bool
	Likeness float64 // where Moved, the cosine between the pixels that favour them before and after
	Light    float64 // otherwise, that after it over that before
}

func (b *Break) Error() string {
	change := fmt.Sprintf("the laser gives roughly %.2g times the light, as when the exposure or the pump's power is changed", b.Light)
	if b.Moved {
		change = fmt.Sprintf("the modes answer to other pixels (the two sets have a cosine of %.2f), as when the sample has moved under the pump", b.Likeness)
	}
	return fmt.Sprintf("from about shot %d on, %s. No model holds for both parts", b.Shot+1, change)
}

// leastBreak is the ratio by which the light must change in a break.
const leastBreak = 1.25

// FindBreak returns the clearest break in the run that was analysed, or nil. It needs patterns, or a sweep with its conditions.
func (a *Analysis) FindBreak(run Run) *Break {
	switch {
	case run.isSeries():
		return a.findSweepBreak(run)
	case len(run.Patterns) == 0:
		return nil
	}
	// A move changes the light too.
	return cmp.Or(a.findMove(run), a.findLightBreak(run))
}

// findLightBreak returns the clearest change in the light that like patterns give, or nil.
//
// A break is sought in the root of the lines' total power, which evens out its scatter, and in the mean
// count, whose luminescence follows the pattern more closely. Around the largest step, each is fitted as
//
//	y = a + b·fill + c·fill² + d·time + step·(after the break),
//
// so that bleaching, which is gradual, is no break. Its size is always that of the lines' power.
func (a *Analysis) findLightBreak(run Run) *Break {
	// These are in standard errors.
	const (
		leastAlone   = 6 // of the plain difference, which is the largest of many
		leastFitted  = 3 // of the step in the fit
		leastInLines = 2 // likewise, where it was found in the mean count
	)
	n := len(a.Shots)
	roots, counts, fills := make([]float64, n), make([]float64, n), make([]float64, n)
	inStretches(n, func(from, to int) {
		for i := from; i < to; i++ {
			roots[i] = math.Sqrt(max(a.Shots[i].Total, 0))
			counts[i] = meanCount(run.Spectra[i])
			fills[i] = run.Patterns[i].Mean()
		}
	})
	var clearest *Break
	best := float64(leastFitted)
	for _, y := range [][]float64{roots, counts} {
		residuals := lessTrend(y, fills)
		for reach := 50; 2*reach <= n; reach += reach / 4 {
			middle := largestStep(residuals, reach)
			from, to := middle-reach, middle+reach
			liesBeyond := from == 0 || to == n // a shorter window will place it
			if liesBeyond {
				continue
			}
			difference := partsDiffer(residuals[from:to], reach)
			if difference < leastAlone {
				continue
			}
			_, significance := fitStep(y[from:to], fills[from:to])
			rootRatio, inLines := fitStep(roots[from:to], fills[from:to])
			ratio := rootRatio * rootRatio
			isLarge := inLines > leastInLines && max(ratio, 1/ratio) > leastBreak
			if !(isLarge && significance > best) || !run.pumpedAlike(from, middle, to) {
				continue
			}
			if difference >= leastAlone*patternsDiffer(run.Patterns[from:to], reach) {
				clearest, best = &Break{Shot: from + bestSplit(residuals[from:to]), Light: ratio}, significance
			}
		}
	}
	return clearest
}

func meanCount(spectrum []float32) float64 {
	sum := 0.0
	for _, count := range spectrum {
		sum += float64(count)
	}
	return sum / float64(len(spectrum))
}

// lessTrend takes from y the straight line in x that fits it best.
func lessTrend(y, x []float64) []float64 {
	residuals := slices.Clone(y)
	if _, slope := stat.LinearRegression(x, y, nil, false); floats.Max(x) > floats.Min(x) {
		floats.AddScaled(residuals, -slope, x)
	}
	return residuals
}

// largestStep is the place at which the sums over reach values on either side differ most.
func largestStep(y []float64, reach int) (place int) {
	sums := floats.CumSum(make([]float64, len(y)+1), append([]float64{0}, y...))
	largest := -1.0
	for i := reach; i+reach <= len(y); i++ {
		if step := math.Abs(sums[i+reach] - 2*sums[i] + sums[i-reach]); step > largest {
			place, largest = i, step
		}
	}
	return place
}

// bestSplit is the place at which two means fit y best.
func bestSplit(y []float64) (place int) {
	mean, sum, best := stat.Mean(y, nil), 0.0, -1.0
	for i := 1; i < len(y); i++ {
		sum += y[i-1] - mean
		if explained := sum * sum / float64(i*(len(y)-i)); explained > best {
			place, best = i, explained
		}
	}
	return place
}

// partsDiffer is by how many standard errors the means of y before and from a place differ.
func partsDiffer(y []float64, split int) float64 {
	before, beforeVariance := stat.MeanVariance(y[:split], nil)
	after, afterVariance := stat.MeanVariance(y[split:], nil)
	if math.Abs(after-before) <= 1e-9*math.Abs(before) { // a constant, up to rounding
		return 0
	}
	return math.Abs(after-before) / math.Sqrt(beforeVariance/float64(split)+afterVariance/float64(len(y)-split))
}

// fitStep fits a step in the middle, and gives the ratio of y across it, and its size in standard errors.
func fitStep(y, fills []float64) (ratio, significance float64) {
	const terms, step = 5, 4
	n, usualFill := len(y), stat.Mean(fills, nil)
	design := mat.NewDense(n, terms, nil)
	for i, fill := range fills {
		time := (float64(i)+0.5)/float64(n) - 0.5
		fill -= usualFill
		design.SetRow(i, []float64{1, fill, fill * fill, time, math.Copysign(0.5, time)})
	}
	var normal, covariance mat.Dense
	normal.Mul(design.T(), design)
	for term := range terms {
		normal.Set(term, term, normal.At(term, term)+1e-6) // all patterns may have one fill
	}
	if covariance.Inverse(&normal) != nil {
		return 1, 0
	}
	var projected, weights, fitted mat.VecDense
	projected.MulVec(design.T(), mat.NewVecDense(n, y))
	weights.MulVec(&covariance, &projected)
	fitted.MulVec(design, &weights)
	scatter := floats.Distance(y, fitted.RawVector().Data, 2) / math.Sqrt(float64(n-terms))
	level, rise := stat.Mean(y, nil), weights.AtVec(step)
	const dimmest = 0.01 // of the level, which keeps the ratio finite
	ratio = max(level+rise/2, dimmest*level) / max(level-rise/2, dimmest*level)
	return ratio, math.Abs(rise) / (scatter * math.Sqrt(covariance.At(step, step)))
}

// pumpedAlike reports whether the shots before and from a split have patterns of one family, under the same conditions.
func (r Run) pumpedAlike(from, split, to int) bool {
	const alike, alikeOfMany = 4, 5 // standard errors
	patterns := r.Patterns[from:to]
	traits := traitsOf(patterns)
	for _, condition := range r.Conditions {
		traits = append(traits, condition[from:to])
	}
	if slices.ContainsFunc(traits, func(trait []float64) bool { return partsDiffer(trait, split-from) > alike }) {
		return false
	}
	before, after := meanPump(r.Patterns[from:split]), meanPump(r.Patterns[split:to])
	inverseCounts := 1/float64(split-from) + 1/float64(to-split)
	for pixel := range before {
		lit := (before[pixel] + after[pixel]) / 2
		if math.Abs(after[pixel]-before[pixel]) > alikeOfMany*math.Sqrt(lit*(1-lit)*inverseCounts) {
			return false
		}
	}
	return true
}

// patternsDiffer is [partsDiffer] for the pixels' levels, as a root mean square over the pixels. It is about 1 where
// patterns are drawn independently. Where neighbours in time are near copies, every standard error is so many times too small.
func patternsDiffer(patterns []pattern.Pump, split int) float64 {
	mean, levels := meanPump(patterns), make([]float64, patterns[0].Len())
	variance := 0.0 // summed over the pixels
	for _, pump := range patterns {
		floats.ScaleTo(levels, -1, mean)
		pump.AddTo(levels)
		variance += floats.Dot(levels, levels) / float64(len(patterns))
	}
	distance := floats.Distance(meanPump(patterns[:split]), meanPump(patterns[split:]), 2)
	const rounding = 1e-12 // all patterns may be the same
	return distance / math.Sqrt((variance+rounding)*(1/float64(split)+1/float64(len(patterns)-split)))
}

// traitsOf gives, a row each, every pattern's fill, its fill's distance from a half, how much
// neighbouring pixels differ, and the mean square of its levels, which grey pixels lower.
func traitsOf(patterns []pattern.Pump) [][]float64 {
	n := len(patterns)
	fills, extremes, grains, squares := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	inStretches(n, func(from, to int) {
		levels := make([]float64, patterns[0].Len())
		for i := from; i < to; i++ {
			fills[i] = patterns[i].Mean()
			extremes[i] = math.Abs(fills[i] - 0.5)
			grains[i], squares[i] = textureOf(patterns[i], levels)
		}
	})
	return [][]float64{fills, extremes, grains, squares}
}

// textureOf gives the summed differences between a pump's neighbouring pixels, and the mean square of its levels. Levels is scratch space.
func textureOf(pump pattern.Pump, levels []float64) (grain, meanSquare float64) {
	if pixels, err := pump.Binary(); err == nil { // the same sums, in whole numbers
		edges := 0
		for i, pixel := range pixels[1:] {
			edges += int(pixel ^ pixels[i])
		}
		return float64(edges), pump.Mean()
	}
	clear(levels)
	pump.AddTo(levels)
	return floats.Distance(levels[1:], levels[:len(levels)-1], 1), floats.Dot(levels, levels) / float64(len(levels))
}

func meanPump(patterns []pattern.Pump) []float64 {
	mean := make([]float64, patterns[0].Len())
	for _, p := range patterns {
		p.AddTo(mean)
	}
	floats.Scale(1/float64(len(patterns)), mean)
	return mean
}
