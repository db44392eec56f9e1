package gain

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
)

// A learner fits a regression for each mode, in passes. Between the passes it pools what the modes share.
type learner struct {
	*table
	modes      []*regression
	workspaces sync.Pool

	// These mean the same as in a Model.
	regularisation              float64
	further                     []int
	jitter, scatter             float64
	powerResponse               float64
	spontaneous                 float64
	saturation, saturationError float64

	power        []evidence // for each shot, all that is known of its pump's relative excess
	level, trend float64    // of that excess against time

	bleaching          float64     // over the run, the median of the modes
	usualTotal         float64     // the median of the modes' total gains
	leastRelativeNoise float64     // a quarter of the median mode's noise, over its gain
	sketches           []sketch    // of each mode
	overlap            [][]float64 // as measureOverlaps has it
}

// evidence is a Gaussian in the form in which independent ones add.
type evidence struct{ precision, pull float64 } // 1/σ² and μ/σ²

func (e *evidence) add(other evidence) {
	e.precision += other.precision
	e.pull += other.pull
}

func (t *table) newLearner(start *Model) *learner {
	modes := len(start.Modes)
	l := &learner{
		table:          t,
		workspaces:     sync.Pool{New: func() any { return new(workspace) }},
		regularisation: start.Regularisation,
		further:        start.further,
		jitter:         start.Jitter,
		scatter:        start.Scatter,
		powerResponse:  start.PowerResponse,
		spontaneous:    start.Spontaneous,
		saturation:     start.Saturation,
		power:          make([]evidence, len(t.shots)),
		sketches:       make([]sketch, modes),
		overlap:        matrix[float64](modes, modes),
	}
	for m, mode := range start.At(t.age).Modes {
		l.modes = append(l.modes, l.newRegression(m, mode))
	}
	return l
}

// learn improves on a model by some passes over the modes.
func (t *table) learn(ctx context.Context, start *Model, passes int) (*learner, error) {
	const shaping = 5 // the passes in which profiles take shape from nothing
	l := t.newLearner(start)
	l.pool()
	if err := l.each(ctx, (*regression).begin); err != nil {
		return nil, err
	}
	for pass := range passes {
		l.pool()
		shaped := pass >= shaping || passes <= warmPasses
		// The terms that bend the heights move in every third pass, so that the profiles can follow them.
		if shaped && (passes-pass)%3 == 0 {
			l.measureSpontaneous()
			if err := l.each(ctx, (*regression).weighSaturation); err != nil {
				return nil, err
			}
			l.measureSaturation()
		}
		if err := l.each(ctx, (*regression).improve); err != nil {
			return nil, err
		}
		if shaped {
			l.measureScatter()
			l.measurePowerResponse()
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
	var rates, relativeNoises, totals []float64
	for m, r := range l.modes {
		l.sketches[m] = r.sketch()
		rates = append(rates, r.terms[r.bleachingTerm()])
		relativeNoises = append(relativeNoises, r.noise/(max(r.loss, 0)+r.typical[m]))
		totals = append(totals, floats.Sum(r.gain()))
	}
	l.bleaching = statistic.Median(rates)
	l.leastRelativeNoise = statistic.Median(relativeNoises) / 4
	l.usualTotal = statistic.Median(totals)
	l.measureOverlaps()
	l.poolPower()
}

func (l *learner) model() *Model {
	model := &Model{
		Setup:                 l.Setup,
		Age:                   l.age,
		Jitter:                l.jitter,
		Scatter:               l.scatter,
		PowerResponse:         l.powerResponse,
		Spontaneous:           l.spontaneous,
		Saturation:            l.saturation,
		SaturationUncertainty: l.saturationError,
		Regularisation:        l.regularisation,
		further:               l.further,
	}
	for m, r := range l.modes {
		r.rebend()
		mode := Mode{
			Gain:        slices.Clone(r.gain()),
			Uncertainty: slices.Clone(r.uncertainty),
			Loss:        r.loss,
			Competition: slices.Clone(r.competition()),
			Bleaching:   r.terms[r.bleachingTerm()] / l.span,
			Noise:       r.noise,
			Margin:      r.margin,
		}
		mode.Competition[m] = 1
		floats.Scale(r.stretch(), mode.Gain)
		floats.Scale(r.stretch(), mode.Uncertainty)
		model.Modes = append(model.Modes, mode)
	}
	return model
}
