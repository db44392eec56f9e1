package gain

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
)

// A table holds shots by column.
type table struct {
	Setup
	shots   []Shot
	pixels  [][]uint8   // [pixels, shots]
	byPixel binary      // the same
	byShot  binary      // its transpose
	heights [][]float64 // [modes, shots]
	clipped [][]bool    // [modes, shots]
	lit     [][]int     // for each mode, the shots in which it has a height
	lasings []float64   // the shots in which each mode lases
	typical []float64   // counts, each mode's mean height when it lases
	age     int         // of the latest shot
	span    float64     // shots from the first to the latest
	times   []float64   // of each shot, from −1 at the first to 0 at the latest
}

func newTable(setup Setup, shots []Shot) *table {
	n, modes := len(shots), len(setup.Limits)
	t := &table{
		Setup: setup, shots: shots, pixels: matrix[uint8](setup.Rows*setup.Cols, n),
		heights: matrix[float64](modes, n), clipped: matrix[bool](modes, n), lit: make([][]int, modes),
	}
	first, patterns := math.MaxInt, make([][]uint8, n)
	for i, shot := range shots {
		patterns[i] = shot.Pattern
		for j, on := range shot.Pattern {
			t.pixels[j][i] = on
		}
		for m, height := range shot.Heights {
			if t.heights[m][i] = float64(height); height > 0 {
				t.lit[m] = append(t.lit[m], i)
			}
		}
		for m, clipped := range shot.Clipped {
			t.clipped[m][i] = clipped != 0
		}
		first, t.age = min(first, shot.Age), max(t.age, shot.Age)
	}
	t.byPixel, t.byShot = newBinary(t.pixels), newBinary(patterns)
	t.span = float64(t.age-first) + 1
	for _, shot := range shots {
		t.times = append(t.times, float64(shot.Age-t.age)/t.span)
	}
	for m, limit := range t.Limits {
		sum, count := limit, 1.0
		for _, height := range t.heights[m] {
			if height >= limit {
				sum, count = sum+height, count+1
			}
		}
		t.lasings, t.typical = append(t.lasings, count-1), append(t.typical, sum/count)
	}
	return t
}

// guess is a model that knows nothing but the size of each mode's peaks.
func (t *table) guess() *Model {
	model := &Model{Setup: t.Setup, Age: t.age, Jitter: 0.01, Regularisation: 1}
	for _, typical := range t.typical {
		model.Modes = append(model.Modes, Mode{Gain: make([]float64, len(t.pixels)), Competition: make([]float64, len(t.typical)), Noise: typical})
	}
	return model
}

// A learner fits a regression for each mode. They share what they find of the
// pump's power in each shot, of its saturation, of bleaching, and of how their profiles overlap.
type learner struct {
	*table
	modes           []*regression
	regularisation  float64
	jitter          float64
	saturation      float64
	saturationDoubt float64     // its standard deviation
	bleaching       float64     // over the run, the median of the modes
	usualTotal      float64     // the median of the modes' total gains
	scatter         float64     // a quarter of the median mode's noise, over its gain
	level, trend    float64     // of the excess power, against time
	sketches        []sketch    // of each mode
	overlap         [][]float64 // as measureOverlaps has it
	workspaces      sync.Pool
	power           []evidence // for each shot, all that is known of its pump's relative excess
}

// evidence is a Gaussian in the form in which independent ones add.
type evidence struct{ precision, pull float64 } // 1/σ² and μ/σ²

func (t *table) learn(ctx context.Context, start *Model, passes int) (*learner, error) {
	l := &learner{
		table: t, regularisation: start.Regularisation, jitter: start.Jitter, saturation: start.Saturation,
		sketches: make([]sketch, len(start.Modes)), power: make([]evidence, len(t.shots)),
		overlap: matrix[float64](len(start.Modes), len(start.Modes)), workspaces: sync.Pool{New: func() any { return new(workspace) }},
	}
	for m, mode := range start.At(t.age).Modes {
		l.modes = append(l.modes, l.newRegression(m, mode))
	}
	l.pool()
	if err := l.each(ctx, (*regression).begin); err != nil {
		return nil, err
	}
	for pass := range passes {
		l.pool()
		// The saturation waits until the profiles have a shape, and they have some passes to follow it.
		if (passes-pass)%3 == 0 && (pass > 4 || passes <= warmPasses) {
			if err := l.each(ctx, (*regression).weighSaturation); err != nil {
				return nil, err
			}
			l.measureSaturation()
		}
		if err := l.each(ctx, (*regression).improve); err != nil {
			return nil, err
		}
	}
	l.pool()
	return l, nil
}

func (l *learner) each(ctx context.Context, do func(*regression, *workspace)) error {
	return parallel.For(ctx, len(l.modes), func(m int) error {
		w := l.workspaces.Get().(*workspace)
		defer l.workspaces.Put(w)
		do(l.modes[m], w)
		return nil
	})
}

// pool gathers what the modes share.
func (l *learner) pool() {
	rates, scatters, totals := make([]float64, len(l.modes)), make([]float64, len(l.modes)), make([]float64, len(l.modes))
	clear(l.power)
	for m, r := range l.modes {
		l.sketches[m], rates[m], scatters[m] = r.sketch(), r.terms[r.bleachingTerm()], r.noise/(max(r.loss, 0)+r.typical[m])
		totals[m] = floats.Sum(r.gain())
		for i, e := range r.power {
			l.power[i].precision += e.precision
			l.power[i].pull += e.pull
		}
	}
	l.measureOverlaps()
	l.bleaching, l.scatter, l.usualTotal = statistic.Median(rates), statistic.Median(scatters)/4, statistic.Median(totals)

	// Jitter has no mean and no trend: those belong to the gain and to bleaching.
	excess, doubt := make([]float64, len(l.power)), make([]float64, len(l.power))
	for i, e := range l.power {
		doubt[i] = 1 / (e.precision + 1/square(l.jitter))
		excess[i] = e.pull * doubt[i]
	}
	if l.level, l.trend = stat.LinearRegression(l.times, excess, nil, false); l.span == 1 {
		l.level, l.trend = stat.Mean(excess, nil), 0
	}
	l.measureJitter(doubt)
}

// measureJitter takes the jitter's variance to be the covariance of the residuals of modes in different
// places, which nothing else makes go together. Doubt is the variance of each shot's power.
func (l *learner) measureJitter(doubt []float64) {
	var products, weight float64
	pulls, precisions := matrix[float64](len(l.modes), len(doubt)), matrix[float64](len(l.modes), len(doubt))
	for m, r := range l.modes {
		for _, i := range l.lit[m] {
			if r.lases(i) {
				pulls[m][i], precisions[m][i] = doubt[i]*r.power[i].pull, doubt[i]*r.power[i].precision
			}
		}
		for n := range m {
			apart := square(1 - l.likeness(m, n))
			products += apart * floats.Dot(pulls[m], pulls[n])
			weight += apart * floats.Dot(precisions[m], precisions[n])
		}
	}
	if weight > 0 {
		l.jitter = min(max(math.Sqrt(max(products/weight, 0)), 0.8*l.jitter, 1e-3), 2*l.jitter, 0.3)
	}
}

func (l *learner) model() *Model {
	model := &Model{Setup: l.Setup, Age: l.age, Jitter: l.jitter, Saturation: l.saturation, SaturationUncertainty: l.saturationDoubt, Regularisation: l.regularisation}
	for m, r := range l.modes {
		r.rebend()
		mode := Mode{
			Gain: slices.Clone(r.gain()), Uncertainty: slices.Clone(r.uncertainty), Loss: r.loss, Competition: slices.Clone(r.competition()),
			Bleaching: r.terms[r.bleachingTerm()] / l.span, Noise: r.noise, Margin: r.margin,
		}
		mode.Competition[m] = 1
		floats.Scale(r.stretch(), mode.Gain)
		floats.Scale(r.stretch(), mode.Uncertainty)
		model.Modes = append(model.Modes, mode)
	}
	return model
}
