package gain

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// The coarsest grid has about firstNodes, so a laser with under twice as many pixels needs none. No grid has more than mostNodes.
const firstNodes, mostNodes = 1 << 10, 1 << 14

func coarsestGrid(pixels Setup) grid {
	return newGrid(pixels, math.Sqrt(float64(pixels.Rows*pixels.Cols)/firstNodes))
}

// An outline is a first fit to the training shots on some grid.
type outline struct {
	*learner
	grid       grid
	validation []Shot // on that grid
}

// outlineOnGrid learns from nothing on a coarse grid, and halves its spacing for as long as the validation shots gain by it.
func outlineOnGrid(ctx context.Context, setup Setup, training, validation []Shot) (outline, error) {
	g := coarsestGrid(setup)
	for {
		o, err := newOutline(ctx, g, training, validation)
		if err != nil {
			return o, err
		}
		if err := o.fromGuess(ctx, o.guess(ampleLasings), coldPasses); err != nil {
			return o, err
		}
		g = newGrid(setup, g.spacing/2)
		if o.grid.spacing == 1 || g.nodes.Rows*g.nodes.Cols > mostNodes {
			return o, nil
		}
		finer, err := newOutline(ctx, g, forTrial(training), forTrial(validation))
		if err != nil {
			return o, err
		}
		if better, err := o.gainsBy(ctx, finer); err != nil || !better {
			return o, err
		}
	}
}

// forTrial takes enough shots to try a grid on, evenly through the run.
func forTrial(shots []Shot) (taken []Shot) {
	const enough = 1 << 14
	for _, i := range statistic.SpreadOut(len(shots), enough) {
		taken = append(taken, shots[i])
	}
	return taken
}

// newOutline has yet to learn anything.
func newOutline(ctx context.Context, g grid, training, validation []Shot) (outline, error) {
	all, err := g.shots(ctx, slices.Concat(training, validation))
	if err != nil {
		return outline{}, err
	}
	return outline{newTable(g.nodes, all[:len(training)]).newLearner(), g, all[len(training):]}, nil
}

// gainsBy tries a finer grid on a few modes, and says whether they then follow the validation shots clearly better.
func (o outline) gainsBy(ctx context.Context, finer outline) (bool, error) {
	const clearly = 0.9
	start, err := finer.grid.onNodes(o.grid.onPixels(o.model()))
	if err != nil {
		return false, err
	}
	if err := finer.moveTo(ctx, start); err != nil {
		return false, err
	}
	tried := o.witnesses()
	before, err := o.try(ctx, tried)
	if err != nil {
		return false, err
	}
	after, err := finer.try(ctx, tried)
	if err != nil {
		return false, err
	}
	floats.Div(after, before)
	return statistic.Median(after) < clearly, nil
}

// witnesses are a few of the half of the modes that lase most.
func (o outline) witnesses() (modes []int) {
	const count = 8
	often := slices.SortedStableFunc(slices.Values(o.modes), func(a, b *regression) int { return cmp.Compare(o.lasings[b.mode], o.lasings[a.mode]) })
	for _, k := range statistic.SpreadOut((len(often)+1)/2, count) {
		modes = append(modes, often[k].mode)
	}
	return modes
}

// try improves some modes alone, and gives the mean error of each one's net gain in the validation shots that show it.
// The other modes' heights are taken as they were read, and the jitter from them, so a small error of a profile shows.
func (o outline) try(ctx context.Context, modes []int) ([]float64, error) {
	of := func(l *learner) (own []*regression) {
		for _, m := range modes {
			own = append(own, l.modes[m])
		}
		return own
	}
	if err := o.runAlone(ctx, of(o.learner), warmPasses); err != nil {
		return nil, err
	}
	held := newTable(o.Setup, forTrial(o.validation)).newLearner()
	if err := held.moveTo(ctx, o.model()); err != nil {
		return nil, err
	}
	errors := make([]float64, len(modes))
	err := held.eachOf(ctx, of(held), func(r *regression) {
		r.evaluate()
		sum, count := r.Limits[r.mode], 1.0 // so that a mode which no shot shows has the same error on any grid
		for i, net := range r.net {
			if r.seen(i) || net > r.observed[i] {
				sum += math.Abs(net - r.observed[i])
				count++
			}
		}
		errors[slices.Index(modes, r.mode)] = sum / count
	})
	return errors, err
}
