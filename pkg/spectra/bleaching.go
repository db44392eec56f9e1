package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// bleaching returns the share of its light that the laser lost over the run, with its standard error.
//
// The shots show it best, but only like patterns can be compared. The references are all alike, but they are few,
// and lose a smaller share since they are far above threshold. So where they span half of the run they bound
// the shots' answer, and replace one that is poor. In a sweep the trend is the condition's, so only they can show a loss.
func (a *Analysis) bleaching(run Run) (loss, stdErr float64) {
	const (
		apart   = 0.15 // the most by which the two answers may differ
		precise = 0.05 // a standard error
	)
	stdErr = 1
	if !a.isSweep {
		loss, stdErr = a.lossOfShots(run.Patterns)
	}
	places := run.ReferenceShots
	if n := len(places); n >= 2 && 2*(places[n-1]-places[0]) >= len(a.Shots) {
		bound, boundError := a.lossOfReferences(places)
		if stdErr > max(precise, boundError) {
			loss, stdErr = bound, boundError
		}
		loss = min(max(loss, bound-apart-boundError), bound+apart+boundError)
	}
	return loss, stdErr
}

// A fade is the slope of the light against the share of the run that has passed, over the light at some time.
type fade struct {
	rate, variance float64
	time           float64
}

// loss is the share by which that straight line falls from the start of the run to its end.
func (f fade) loss() (loss, stdErr float64) {
	start := 1 - f.rate*f.time
	if !(start > 0 && f.variance < math.Inf(1)) {
		return 0, 1
	}
	return min(-f.rate/start, 1), math.Sqrt(f.variance) / square(start)
}

func (a *Analysis) lossOfReferences(places []int) (loss, stdErr float64) {
	// The least scatter of a reference's light. Two of them show none of it, so more is assumed of the fewest.
	jitter := max(0.04, 0.12/float64(len(places)-1))
	times := make([]float64, len(places))
	for i, place := range places {
		times[i] = float64(place) / float64(len(a.Shots))
	}
	return fitFade(a.References, times, nil, jitter).loss()
}

// lossOfShots fits each family of patterns at a level of its own, and takes the weighted mean of their rates.
func (a *Analysis) lossOfShots(patterns []pattern.Pump) (loss, stdErr float64) {
	const leastScatter = 1e-3 // of the light, which keeps the weights finite
	var traits [][]float64
	if len(patterns) > 0 {
		traits = traitsOf(patterns)
	}
	times := make([]float64, len(a.Shots))
	for i := range times {
		times[i] = float64(i) / float64(len(times))
	}
	var rates, middles, weights []float64
	from := 0
	for _, to := range familyEnds(traits, 0, len(a.Shots)) {
		var own [][]float64
		for _, trait := range traits {
			own = append(own, trait[from:to])
		}
		f := fitFade(a.Shots[from:to], times[from:to], own, leastScatter)
		rates = append(rates, f.rate)
		middles = append(middles, f.time)
		weights = append(weights, 1/f.variance)
		from = to
	}
	return fade{rate: stat.Mean(rates, weights), variance: 1 / floats.Sum(weights), time: stat.Mean(middles, weights)}.loss()
}

// familyEnds divides some shots wherever a trait of their patterns changes, and returns the end of each part.
func familyEnds(traits [][]float64, from, to int) []int {
	const certain = 5 // standard errors, for the largest of many
	if to-from < 2*fewestOfAFamily {
		return []int{to}
	}
	place, best := 0, float64(certain)
	for _, trait := range traits {
		split := bestSplit(trait[from:to])
		if min(split, to-from-split) < fewestOfAFamily {
			continue
		}
		if differ := partsDiffer(trait[from:to], split); differ > best {
			place, best = from+split, differ
		}
	}
	if place == 0 {
		return []int{to}
	}
	return slices.Concat(familyEnds(traits, from, place), familyEnds(traits, place, to))
}

const fewestOfAFamily = 12 // shots

// fitFade fits the readings' total power as a sum of terms in the traits and in time. It takes each trait
// out of the light, the time and the later traits in turn, so one that is constant or repeats another does no harm.
func fitFade(readings []Reading, times []float64, traits [][]float64, leastScatter float64) fade {
	light := make([]float64, len(readings))
	for i, r := range readings {
		light[i] = r.Total
	}
	level := stat.Mean(light, nil)
	f := fade{variance: math.Inf(1), time: stat.Mean(times, nil)}
	freedom := len(light) - len(traits) - 2
	if !(level > 0) || len(traits) > 0 && freedom < len(traits) {
		return f
	}
	floats.Scale(1/level, light)
	traits = slices.Clone(traits)
	for i, trait := range traits {
		if stat.PopStdDev(trait, nil) < 1e-9 {
			continue
		}
		light, times = lessTrend(light, trait), lessTrend(times, trait)
		for later := i + 1; later < len(traits); later++ {
			traits[later] = lessTrend(traits[later], trait)
		}
	}
	n := float64(len(light))
	spread := n * stat.PopVariance(times, nil)
	if spread < 1e-12 {
		return f
	}
	_, f.rate = stat.LinearRegression(times, light, nil, false)
	squares := n * stat.PopVariance(lessTrend(light, times), nil)
	f.variance = max(squares/float64(max(freedom, 1)), square(leastScatter)) / spread
	return f
}
