package gain

import (
	"cmp"
	"context"
	"math"
	"slices"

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
		if err := o.fromNothing(ctx); err != nil {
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
// A small gain must be that of the usual mode, but a large one in a single mode shows detail that the grid has lost.
func (o outline) gainsBy(ctx context.Context, finer outline) (bool, error) {
	const usualRatio, singleRatio = 0.9, 0.5 // of the error on the finer grid to that on this one
	start, err := finer.grid.onNodes(o.grid.onPixels(o.model()))
	if err != nil {
		return false, err
	}
	if err := finer.moveTo(ctx, start); err != nil {
		return false, err
	}
	poor := o.poorlyFitted()
	usual := o.oftenLasing()
	tried := slices.Compact(slices.Sorted(slices.Values(slices.Concat(poor, usual))))
	before, err := o.try(ctx, tried)
	if err != nil {
		return false, err
	}
	after, err := finer.try(ctx, tried)
	if err != nil {
		return false, err
	}
	var ratios []float64
	for _, m := range usual {
		ratios = append(ratios, after[m]/before[m])
	}
	hasDetail := func(m int) bool { return after[m] < singleRatio*before[m] }
	return statistic.Median(ratios) < usualRatio || slices.ContainsFunc(poor, hasDetail), nil
}

// triedModes is the most modes of each sort on which a finer grid is tried.
const triedModes = 8

// poorlyFitted lists a few modes that have twice the usual noise in spite of ample shots. Detail that the grid cannot follow
// passes for noise. So does a want of shots, but that falls as 1/√shots, and such modes come last.
func (o outline) poorlyFitted() (modes []int) {
	var noises []float64
	for _, r := range o.modes {
		noises = append(noises, r.relativeNoise())
	}
	usual := statistic.Median(slices.Clone(noises))
	for m, noise := range noises {
		if noise > 2*usual && o.lasings[m] >= ampleLasings {
			modes = append(modes, m)
		}
	}
	suspicion := func(m int) float64 { return noises[m] * math.Sqrt(o.lasings[m]) }
	slices.SortStableFunc(modes, func(m, n int) int { return cmp.Compare(suspicion(n), suspicion(m)) })
	return modes[:min(len(modes), triedModes)]
}

// oftenLasing lists a few of the half of the modes that lase most.
func (o outline) oftenLasing() (modes []int) {
	often := slices.SortedStableFunc(slices.Values(o.modes), func(a, b *regression) int { return cmp.Compare(o.lasings[b.mode], o.lasings[a.mode]) })
	for _, k := range statistic.SpreadOut((len(often)+1)/2, triedModes) {
		modes = append(modes, often[k].mode)
	}
	return modes
}

// try improves some modes alone, and gives, by mode, the mean error of its net gain in the validation shots that show it.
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
	errors := make([]float64, len(o.modes))
	err := held.eachOf(ctx, of(held), func(r *regression) {
		r.evaluate()
		sum, count := r.Limits[r.mode], 1.0 // so that a mode which no shot shows has the same error on any grid
		for i, net := range r.net {
			if r.seen(i) || net > r.observed[i] {
				sum += math.Abs(net - r.observed[i])
				count++
			}
		}
		errors[r.mode] = sum / count
	})
	return errors, err
}
