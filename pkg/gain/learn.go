package gain

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
)

// A learner fits a regression for each mode, in passes. Between the passes it pools what the modes share.
type learner struct {
	*table
	modes      []*regression
	workspaces *sync.Pool // apart, since the runtime holds on to a pool for a while

	// These mean the same as in a Model.
	sharedTerms
	regularisation  float64
	further         []int
	saturationError float64

	// bendsSettled says that the saturation and the spontaneous emission need no further step.
	bendsSettled bool

	power        []evidence // for each shot, all that is known of its pump's relative excess
	level, trend float64    // of that excess against time

	bleaching          float64     // over the run, the median of the modes
	usualTotal         float64     // the median of the modes' total gains
	leastRelativeNoise float64     // a quarter of the median mode's noise, over its gain
	sketches           []sketch    // of each mode
	overlap            [][]float64 // as measureOverlaps has it
	textures           []evidence  // what all the modes say of each pixel's texture
}

// evidence is a Gaussian in the form in which independent ones add.
type evidence struct{ precision, pull float64 } // 1/σ² and μ/σ²

func (e *evidence) add(other evidence) {
	e.precision += other.precision
	e.pull += other.pull
}

func (t *table) newLearner() *learner {
	modes, shots := len(t.Limits), len(t.shots)
	return &learner{
		table:      t,
		modes:      make([]*regression, modes),
		workspaces: &sync.Pool{New: func() any { return newWorkspace(shots) }},
		power:      make([]evidence, shots),
		sketches:   make([]sketch, modes),
		overlap:    matrix[float64](modes, modes),
		textures:   make([]evidence, t.pixels),
	}
}

// learn improves on a model by some passes over the modes.
func (t *table) learn(ctx context.Context, start *Model, passes int) (*learner, error) {
	l := t.newLearner()
	if err := l.moveTo(ctx, start); err != nil {
		return nil, err
	}
	return l, l.run(ctx, passes)
}

// fromNothing learns under the usual regularisation, with no model to start from.
func (l *learner) fromNothing(ctx context.Context) error {
	if err := l.fromGuess(ctx, l.guess(ampleLasings), coldPasses); err != nil {
		return err
	}
	return l.revive(ctx)
}

// fromGuess is moveTo and run, for a model that is only a guess.
func (l *learner) fromGuess(ctx context.Context, guess *Model, passes int) error {
	const shaping = 5 // the passes in which the profiles take shape, and say too little of the shared terms
	if err := l.moveTo(ctx, guess); err != nil {
		return err
	}
	for range min(passes, shaping) {
		if err := l.each(ctx, (*regression).improve); err != nil {
			return err
		}
		l.pool()
	}
	return l.run(ctx, passes-shaping)
}

// moveTo sets the learner at a model, and finds what that model makes of each shot's power.
func (l *learner) moveTo(ctx context.Context, model *Model) error {
	l.sharedTerms = sharedTerms{model.Jitter, model.Scatter, model.PowerResponse, model.Spontaneous, model.Saturation}
	l.regularisation, l.further = model.Regularisation, model.further
	aged := model.At(l.age)
	err := parallel.For(ctx, len(l.modes), func(m int) error {
		l.modes[m] = l.newRegression(m, aged.Modes[m])
		return nil
	})
	if err != nil {
		return err
	}
	return l.start(ctx, l.modes)
}

// start finds what some new regressions make of each shot's power.
func (l *learner) start(ctx context.Context, modes []*regression) error {
	l.pool()
	if err := l.eachOf(ctx, modes, (*regression).begin); err != nil {
		return err
	}
	l.pool()
	return nil
}

// run makes up to so many passes. Once the shared terms and two thirds of the modes have settled, only the other modes go on.
func (l *learner) run(ctx context.Context, passes int) error {
	for pass := range passes {
		// The terms that bend the heights move in every third pass, so that the profiles can follow them.
		if (passes-pass)%3 == 0 && !l.bendsSettled {
			if err := l.measureBends(ctx); err != nil {
				return err
			}
		}
		if err := l.each(ctx, (*regression).improve); err != nil {
			return err
		}
		before := l.sharedTerms
		l.measureScatter()
		l.measurePowerResponse()
		l.pool()
		moving := unsettled(l.modes)
		if l.bendsSettled && l.near(before) && len(moving) <= len(l.modes)/3 {
			return l.runAlone(ctx, moving, passes-pass-1)
		}
	}
	return nil
}

// runAlone makes up to so many passes over some modes, each until it has settled. The rest stay as they are.
func (l *learner) runAlone(ctx context.Context, modes []*regression, passes int) error {
	for pass := 0; pass < passes && len(modes) > 0; pass++ {
		if err := l.eachOf(ctx, modes, (*regression).improve); err != nil {
			return err
		}
		l.pool()
		modes = unsettled(modes)
	}
	return nil
}

func unsettled(modes []*regression) []*regression {
	return slices.DeleteFunc(slices.Clone(modes), func(r *regression) bool { return r.settled })
}

// measureBends takes a step in the spontaneous emission and in the saturation.
func (l *learner) measureBends(ctx context.Context) error {
	before := l.sharedTerms
	if err := l.measureSpontaneous(ctx); err != nil {
		return err
	}
	if err := l.each(ctx, (*regression).weighSaturation); err != nil {
		return err
	}
	l.measureSaturation()
	// While profiles still move, the saturation may be held at 0 only because they say too little of it.
	const known = 0.05 // its standard deviation
	l.bendsSettled = l.near(before) && l.saturationError < known
	return nil
}

// sharedTerms are those of a [Model] that all its modes have in common.
type sharedTerms struct {
	jitter, scatter, powerResponse, spontaneous, saturation float64
}

// near says whether two sets of terms differ too little to move a profile.
func (s sharedTerms) near(other sharedTerms) bool {
	const relative = 0.05
	return scalar.EqualWithinRel(s.jitter, other.jitter, relative) &&
		scalar.EqualWithinAbsOrRel(s.scatter, other.scatter, 0.001, relative) &&
		scalar.EqualWithinAbs(s.powerResponse, other.powerResponse, 0.0005) &&
		scalar.EqualWithinRel(s.spontaneous, other.spontaneous, relative) &&
		scalar.EqualWithinAbs(s.saturation, other.saturation, 0.002)
}

// each works on all the modes.
func (l *learner) each(ctx context.Context, do func(*regression)) error {
	return l.eachOf(ctx, l.modes, do)
}

// eachOf works on some modes in parallel, each in a workspace.
func (l *learner) eachOf(ctx context.Context, modes []*regression, do func(*regression)) error {
	return parallel.For(ctx, len(modes), func(k int) error {
		w := l.workspaces.Get().(*workspace)
		defer l.workspaces.Put(w)
		modes[k].take(w)
		do(modes[k])
		modes[k].workspace = nil
		return nil
	})
}

// pool gathers what the modes share.
func (l *learner) pool() {
	var rates, relativeNoises, totals []float64
	for m, r := range l.modes {
		l.sketches[m] = r.sketch()
		rates = append(rates, r.terms[r.bleachingTerm()])
		relativeNoises = append(relativeNoises, r.relativeNoise())
		totals = append(totals, floats.Sum(r.gain()))
	}
	l.bleaching = statistic.Median(rates)
	l.leastRelativeNoise = statistic.Median(relativeNoises) / 4
	l.usualTotal = statistic.Median(totals)
	l.measureOverlaps()
	l.poolTexture()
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
