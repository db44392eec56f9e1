package gain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
)

// The largest problem that [Fit] takes on.
const (
	maxPixels = 1 << 16
	maxValues = 1 << 34 // shots × pixels
)

// CheckSize refuses a problem that is too large for [Fit].
func CheckSize(pixels, shots int) error {
	if pixels > maxPixels || pixels*shots > maxValues {
		return fmt.Errorf("a gain model takes up to %d pixels a pattern and %d in all, not %d patterns of %d: group mirrors into larger superpixels", maxPixels, maxValues, shots, pixels)
	}
	return nil
}

// The most passes over the modes: from nothing, and from a model of much the same shots.
const coldPasses, warmPasses = 16, 5

// Validation is what the validation shots say of a fit. An error is a [Model.Misfit].
type Validation struct {
	Regularisations []float64 // that were tried
	Errors          []float64 // under each of them

	Error         float64 // under the one chosen
	ErrorAtHalf   float64 // from half of the training shots
	MoreShotsGain float64 // the share of Error that twice as many should remove

	// Stability is about the cosine between each mode's profile and the truth. It is the higher of its cosines
	// with two other fits: to half of the training shots, and to shots simulated from the model.
	// Either alone can fail by chance on a mode that seldom lases.
	Stability []float64
}

// Fit learns a model from the training shots, chooses its grid and its regularisation on the
// validation shots, and then learns from both. The model is as old as the latest shot.
func Fit(ctx context.Context, setup Setup, training, validation []Shot) (*Model, Validation, error) {
	if err := setup.checkForFit(training, validation); err != nil {
		return nil, Validation{}, err
	}
	first, err := outlineOnGrid(ctx, setup, training, validation)
	if err != nil {
		return nil, Validation{}, err
	}
	g := first.grid
	training, validation = first.shots, first.validation
	best, v, err := first.regularise(ctx, validation)
	if err != nil {
		return nil, Validation{}, err
	}
	half, err := fitHalf(ctx, best, training)
	if err != nil {
		return nil, Validation{}, err
	}
	v.ErrorAtHalf, err = half.Misfit(ctx, validation)
	if err != nil {
		return nil, Validation{}, err
	}
	// The square of the error falls to a floor as 1/shots. That allows a factor √2 at most.
	v.MoreShotsGain = 1 - math.Sqrt(min(max(1.5-square(v.ErrorAtHalf/max(v.Error, 1e-9))/2, 0.5), 1))
	final, err := newTable(g.nodes, slices.Concat(training, validation)).learn(ctx, best, warmPasses)
	if err != nil {
		return nil, Validation{}, err
	}
	if err := final.each(ctx, (*regression).assess); err != nil {
		return nil, Validation{}, err
	}
	model := final.model()
	rehearsal, err := final.rehearse(ctx, model)
	if err != nil {
		return nil, Validation{}, err
	}
	calibrate(model, rehearsal)
	for m, mode := range model.Modes {
		fromHalf := statistic.Cosine(mode.Gain, half.Modes[m].Gain)
		fromRehearsal := statistic.Cosine(mode.Gain, rehearsal.Modes[m].Gain)
		v.Stability = append(v.Stability, max(fromHalf, fromRehearsal))
	}
	return g.onPixels(model), v, nil
}

// QuickFit is a first look at a large laser. It makes so many passes over all the shots, on the coarsest
// grid and under the usual regularisation. It checks nothing, so its [Validation] holds NaN.
func QuickFit(ctx context.Context, setup Setup, training, validation []Shot, passes int) (*Model, Validation, error) {
	if err := setup.checkForFit(training, validation); err != nil {
		return nil, Validation{}, err
	}
	o, err := newOutline(ctx, coarsestGrid(setup), slices.Concat(training, validation), nil)
	if err != nil {
		return nil, Validation{}, err
	}
	// A blank profile would not take shape in a few passes, so even a rare mode has a guess.
	if err := o.fromGuess(ctx, o.guess(1), passes); err != nil {
		return nil, Validation{}, err
	}
	if err := o.each(ctx, (*regression).assess); err != nil {
		return nil, Validation{}, err
	}
	unknown := math.NaN()
	v := Validation{Error: unknown, ErrorAtHalf: unknown, MoreShotsGain: unknown, Stability: slices.Repeat([]float64{unknown}, len(setup.Limits))}
	return o.grid.onPixels(o.model()), v, nil
}

func (s Setup) checkForFit(training, validation []Shot) error {
	if len(training) < 10 || len(validation) == 0 {
		return fmt.Errorf("%d training and %d validation shots are too few to fit a gain model: take some hundreds", len(training), len(validation))
	}
	if err := CheckSize(s.Rows*s.Cols, len(training)+len(validation)); err != nil {
		return err
	}
	if err := s.check(slices.Concat(training, validation)); err != nil {
		return err
	}
	if !slices.ContainsFunc(training, func(s Shot) bool { return !s.Pattern.Equal(training[0].Pattern) }) {
		return errors.New("every training shot has the same pattern, which says nothing of where the gain lies: fire varied patterns")
	}
	return nil
}

// regularise climbs a ladder of regularisations from the learner's own, up and then
// down, for as long as the validation shots gain by it.
func (l *learner) regularise(ctx context.Context, validation []Shot) (*Model, Validation, error) {
	const rung, rungs = 2, 3
	var (
		best *Model
		v    Validation
	)
	try := func(factor float64) (better bool, err error) {
		l.regularisation *= factor
		if err := l.run(ctx, warmPasses); err != nil {
			return false, err
		}
		model := l.model()
		misfit, err := model.Misfit(ctx, validation)
		v.Regularisations, v.Errors = append(v.Regularisations, l.regularisation), append(v.Errors, misfit)
		// A gain of under 2% is as likely to come from the further passes, or from chance.
		better = best == nil || misfit < 0.98*v.Error
		if better {
			best, v.Error = model, misfit
		}
		return better, err
	}
	start := l.regularisation
	if _, err := try(1); err != nil {
		return nil, v, err
	}
	for _, factor := range []float64{rung, 1.0 / rung} {
		for range rungs {
			if better, err := try(factor); err != nil {
				return nil, v, err
			} else if !better {
				break
			}
		}
		if best.Regularisation != start || factor < 1 {
			break
		}
		if err := l.moveTo(ctx, best); err != nil {
			return nil, v, err
		}
	}
	return best, v, nil
}

// fitHalf fits afresh to half of the shots, taken in runs so that patterns that take turns stay mixed.
func fitHalf(ctx context.Context, like *Model, training []Shot) (*Model, error) {
	const run = 5
	var half []Shot
	for i, shot := range training {
		if i/run%2 == 0 {
			half = append(half, shot)
		}
	}
	l, err := newTable(like.Setup, half).learnAfresh(ctx, like.Regularisation)
	if err != nil {
		return nil, err
	}
	return l.model(), nil
}

// learnAfresh learns from nothing. It begins under the usual regularisation, since under a
// stronger one no pixel might stand out of the noise that it begins with.
func (t *table) learnAfresh(ctx context.Context, regularisation float64) (*learner, error) {
	l := t.newLearner()
	if err := l.fromNothing(ctx); err != nil {
		return nil, err
	}
	l.regularisation = regularisation
	return l, l.run(ctx, warmPasses)
}
