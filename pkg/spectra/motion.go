package spectra

import (
	"context"
	"hash/maphash"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/parallel"
)

// moving yields the peaks of a frame that are not stray light.
func (d *detector) moving(f frame) iter.Seq[line] {
	return func(yield func(line) bool) {
		for _, p := range f.peaks {
			isFixed := slices.ContainsFunc(d.fixed, func(nm float64) bool { return math.Abs(p.centre-nm) < d.width/2 })
			if !isFixed && !yield(p) {
				return
			}
		}
	}
}

// measureAreas sets the usual area of a line, and that of a strong one.
func (d *detector) measureAreas(l *Lines, shots []frame) {
	var areas []float64
	for _, f := range spreadOver(shots, 512) {
		for _, p := range f.peaks {
			if p.clipped { // its height is only a guess
				p.area = min(p.area, 1.5*d.ceiling*min(p.width, 1.3*d.width))
			}
			areas = append(areas, p.area)
		}
	}
	if len(areas) > 0 {
		l.AreaScale = weightedQuantile(areas, 0.75)
		l.Usual.Area = stat.Mean(areas, nil)
	}
}

// weightedQuantile sorts positive values, and returns the one up to which they make a share of their sum.
func weightedQuantile(values []float64, share float64) float64 {
	slices.Sort(values)
	return stat.Quantile(share, stat.Empirical, values, values)
}

// stimulate sets each frame's stimuli, from its peaks and the conditions of its shot.
func (l *Lines) stimulate(frames []frame, conditions [][]float64) {
	count := commonResponses + len(conditions)
	memory := make([]float64, 0, count*len(frames))
	for i, f := range frames {
		first := len(memory)
		memory = append(memory, f.fill, totalArea(f.peaks)/l.AreaScale)
		if !f.reference {
			for _, values := range conditions {
				memory = append(memory, values[f.number])
			}
		}
		frames[i].stimuli = memory[first:]
	}
}

func (l *Lines) setPumpShifts(frames []frame) {
	for i, f := range frames {
		frames[i].pumpShift = l.pumpShift(f.stimuli)
	}
}

// interleaved keeps the conditions that change from shot to shot. What a slow one does cannot be told from drift.
func interleaved(conditions [][]float64) (kept [][]float64) {
	for _, values := range conditions {
		steps := floats.Distance(values[1:], values[:len(values)-1], 2)
		if steps*steps > 0.1*float64(len(values))*stat.Variance(values, nil) && steps > 0 {
			kept = append(kept, values)
		}
	}
	return kept
}

// isStepped reports whether a condition was held at a few values in turn, as a pump is that is changed between blocks of shots.
func isStepped(conditions [][]float64) bool {
	return slices.ContainsFunc(conditions, func(values []float64) bool {
		blocks := len(slices.Compact(slices.Clone(values)))
		return blocks > 1 && blocks <= len(values)/10
	})
}

// blocksOf numbers the stretches of shots over which the settings were held. A reading, which changes with nearly every shot, ends none.
func blocksOf(conditions [][]float64, shots int) []int {
	held := slices.DeleteFunc(slices.Clone(conditions), func(values []float64) bool {
		return 2*len(slices.Compact(slices.Clone(values))) > shots
	})
	blocks := make([]int, shots)
	for shot := 1; shot < shots; shot++ {
		blocks[shot] = blocks[shot-1]
		if slices.ContainsFunc(held, func(values []float64) bool { return values[shot] != values[shot-1] }) {
			blocks[shot]++
		}
	}
	return blocks
}

// withoutRepeats keeps the first shot of each pattern, at each of its conditions. A repeat shows its lines in the very same
// places, which would make them seem to keep to their tracks far more closely than other patterns will.
func withoutRepeats(shots []frame) []frame {
	seed, kept := maphash.MakeSeed(), make([]frame, 0, len(shots))
	seen := make(map[uint64][]int, len(shots)) // places in kept, by the hash of the pattern
	for _, f := range shots {
		hash := f.pattern.Hash(seed)
		isRepeat := slices.ContainsFunc(seen[hash], func(place int) bool {
			other := kept[place]
			return f.block == other.block && slices.Equal(f.stimuli[commonResponses:], other.stimuli[commonResponses:])
		})
		if isRepeat {
			continue
		}
		if f.pattern.Len() > 0 {
			seen[hash] = append(seen[hash], len(kept))
		}
		kept = append(kept, f)
	}
	return kept
}

// centreResponses sets the mean of each stimulus, and returns how large the coefficients of a line's centre
// may be expected to be: the two of its own trend, and then the responses.
func (l *Lines) centreResponses(shots []frame, width float64) (spreads []float64) {
	spreads = []float64{3 * width, 3 * width}
	l.Responses = make([]Response, len(shots[0].stimuli))
	values := make([]float64, len(shots))
	for r := range l.Responses {
		for i, f := range shots {
			values[i] = f.stimuli[r]
		}
		mean, deviation := stat.PopMeanStdDev(values, nil)
		l.Responses[r].Mean = mean
		switch r {
		case toFill:
			spreads = append(spreads, 10*width)
		case toLight:
			spreads = append(spreads, 0.2*width)
		default:
			spreads = append(spreads, 3*width/deviation)
		}
	}
	return spreads
}

// appendCauses appends what a line's centre follows, in the order of centreResponses.
func (l *Lines) appendCauses(causes []float64, area float64, stimuli []float64) []float64 {
	x := l.x(area)
	causes = append(causes, x, x/(1+x))
	for r, value := range stimuli {
		causes = append(causes, value-l.Responses[r].Mean)
	}
	return causes
}

// setMotion takes the coefficients of the causes.
func (l *Lines) setMotion(coefficients []float64) {
	l.Usual.Centre.Linear, l.Usual.Centre.Saturating = coefficients[0], coefficients[1]
	for r := range l.Responses {
		l.Responses[r].Slope = coefficients[2+r]
	}
}

// A pair is two peaks of shots that are close in time. They may be one mode's, and then the
// distance between them comes of the difference in their causes, and not of drift.
type pair struct {
	distance float64 // nm
	causes   []float64
}

// guessMotion finds how lines move with the pump, before it is known which peaks are one mode's: it is the
// motion that brings the most pairs together. Lines that stand still are together under none, and so keep none.
func (d *detector) guessMotion(ctx context.Context, lines *Lines, shots []frame, spreads []float64) error {
	pairs := d.pairs(lines, shots)
	starts := []float64{0.25, 1, 3} // widths
	motions := make([][]float64, len(starts))
	err := parallel.For(ctx, len(starts), func(s int) (err error) {
		motions[s], err = d.gather(pairs, spreads, starts[s])
		return err
	})
	if err != nil {
		return err
	}
	var best []float64
	var most float64
	for _, coefficients := range motions {
		together := 0.0
		for _, p := range pairs {
			together += closeness(p.miss(coefficients) / (0.2 * d.width))
		}
		if best == nil || together > 1.05*most {
			best, most = coefficients, together
		}
	}
	lines.setMotion(best)
	var misses []float64
	for _, p := range pairs {
		if miss := math.Abs(p.miss(best)); miss < 0.8*d.width {
			misses = append(misses, miss)
		}
	}
	lines.Usual.Centre.Scatter = max(madScale*quantile(misses, 0.5)/math.Sqrt2, 0.08*d.width)
	return nil
}

// gather finds the motion that draws pairs together from so many widths apart.
func (d *detector) gather(pairs []pair, spreads []float64, start float64) (coefficients []float64, err error) {
	coefficients = make([]float64, len(spreads))
	for scale := start; scale > 0.2; scale *= 0.75 {
		for range 2 {
			coefficients, err = attract(pairs, coefficients, spreads, scale*d.width)
			if err != nil {
				return nil, err
			}
		}
	}
	return coefficients, nil
}

func (p pair) miss(coefficients []float64) float64 {
	return p.distance - floats.Dot(p.causes, coefficients)
}

// closeness is Tukey's biweight, which is about a Gaussian of z, and 0 from 2.5 on.
func closeness(z float64) float64 {
	u := max(1-z*z/6.25, 0)
	return u * u
}

// attract takes one step of a robust regression, in which the pairs within a few scales of each other count.
func attract(pairs []pair, coefficients, spreads []float64, scale float64) ([]float64, error) {
	const redundancy = 10 // each peak is in many pairs
	fit := newRegression(spreads)
	for _, p := range pairs {
		if weight := closeness(p.miss(coefficients) / scale); weight > 0 {
			fit.add(p.causes, p.distance, weight/(redundancy*scale*scale))
		}
	}
	return fit.solve()
}

// pairs pairs each peak of some stretches with those near it in the next few shots that have any.
func (d *detector) pairs(lines *Lines, shots []frame) (pairs []pair) {
	const enough, partners, reach = 4000, 3, 6 // pairs in all, and for a peak; widths
	picked := stretches(shots, 32)
	var memory, other []float64
	for s, stretch := range picked {
		for i, f := range stretch {
			if len(pairs) >= enough*(s+1)/len(picked) {
				break
			}
			for p := range d.moving(f) {
				found := 0
				for _, later := range stretch[i+1:] {
					from, _ := slices.BinarySearchFunc(later.peaks, line{centre: p.centre - reach*d.width}, byCentre)
					for _, q := range later.peaks[from:] {
						if q.centre > p.centre+reach*d.width {
							break
						}
						first := len(memory)
						memory = lines.appendCauses(memory, p.area, f.stimuli)
						other = lines.appendCauses(other[:0], q.area, later.stimuli)
						floats.Sub(memory[first:], other)
						pairs = append(pairs, pair{p.centre - q.centre, memory[first:]})
						found++
					}
					if found >= partners {
						break
					}
				}
			}
		}
	}
	return pairs
}
