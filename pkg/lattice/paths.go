package lattice

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/laseflow/laseflow/internal/parallel"
)

// Paths follow each eigenvalue as the pump rises.
type Paths struct {
	Pumps  []float64      // over the threshold, ascending
	Modes  [][]complex128 // [pumps, paths], over γ
	Pair   []int          // the two paths that meet in an exceptional point; empty if none do
	Merged int            // the first of the pumps at which the pair are zero modes
}

// Trace turns a pump up past its threshold, which is the Scale that [Solver.Threshold] finds, and
// further until two modes merge into zero modes. It looks as far as 96 times the threshold. Where
// none merge, the paths end at 1.5 times.
func Trace(ctx context.Context, l Lattice, pump []float64, threshold float64) (Paths, error) {
	t := tracer{l, pump, threshold, map[float64][]complex128{}}
	steps := max(24, min(120, 30000/l.Cavities())) // a large lattice's spectrum takes seconds
	var short Paths
	for _, reach := range []float64{1.5, 6, 24, 96} {
		pumps := make([]float64, steps+1)
		for i := range pumps {
			pumps[i] = reach * float64(i) / float64(steps)
		}
		paths, err := t.through(ctx, pumps)
		if err != nil {
			return Paths{}, err
		}
		if len(paths.Pair) > 0 {
			return t.closeIn(ctx, paths)
		}
		if short.Pumps == nil {
			short = paths
		}
	}
	return short, nil
}

// tracer solves one lattice at many strengths of one pump, and each of those once.
type tracer struct {
	lattice   Lattice
	pump      []float64
	threshold float64
	spectra   map[float64][]complex128
}

func (t tracer) through(ctx context.Context, pumps []float64) (Paths, error) {
	found := make([][]complex128, len(pumps))
	err := parallel.With(ctx, len(pumps), func() *Solver { return new(Solver) }, func(solver *Solver, i int) error {
		found[i] = t.spectra[pumps[i]]
		if found[i] != nil {
			return nil
		}
		spectrum, err := solver.Spectrum(ctx, t.lattice, t.pump, pumps[i]*t.threshold)
		for _, mode := range spectrum.Modes {
			found[i] = append(found[i], mode/complex(t.lattice.Gamma(), 0))
		}
		return err
	})
	if err != nil {
		return Paths{}, err
	}
	for i, modes := range found {
		t.spectra[pumps[i]] = modes
	}
	return followModes(pumps, found), nil
}

// closeIn halves the step across the exceptional point again and again, for the paths are as steep
// as a square root there, and ends them a little after it.
func (t tracer) closeIn(ctx context.Context, paths Paths) (Paths, error) {
	const halvings = 10
	for range halvings {
		between := (paths.Pumps[paths.Merged-1] + paths.Pumps[paths.Merged]) / 2
		var err error
		paths, err = t.through(ctx, slices.Insert(paths.Pumps, paths.Merged, between))
		if err != nil || len(paths.Pair) == 0 {
			return paths, err
		}
	}
	end, _ := slices.BinarySearch(paths.Pumps, max(1.5, 1.4*paths.Pumps[paths.Merged]))
	end = min(end+1, len(paths.Pumps))
	paths.Pumps, paths.Modes = paths.Pumps[:end], paths.Modes[:end]
	return paths, nil
}

func isZeroMode(e complex128) bool { return math.Abs(real(e)) < 1e-9 }

// followModes joins spectra into paths, and picks the merging pair that ends with the most gain.
func followModes(pumps []float64, spectra [][]complex128) Paths {
	paths := Paths{Pumps: pumps, Modes: [][]complex128{spectra[0]}}
	for i := 1; i < len(pumps); i++ {
		expected := slices.Clone(paths.Modes[i-1])
		if i > 1 { // gains rise steadily, and by more in a step than lies between them
			stride := (pumps[i] - pumps[i-1]) / (pumps[i-1] - pumps[i-2])
			for k, before := range paths.Modes[i-2] {
				if stride < 2.5 && isZeroMode(before) == isZeroMode(expected[k]) {
					expected[k] += (expected[k] - before) * complex(stride, 0)
				} else {
					expected[k] += complex(0, imag(cmplxs.Sum(spectra[i])-cmplxs.Sum(spectra[i-1]))/float64(len(expected)))
				}
			}
		}
		paths.Modes = append(paths.Modes, nearestFirst(expected, spectra[i]))
	}
	last, best := paths.Modes[len(pumps)-1], math.Inf(-1)
	for i := 2; i < len(pumps); i++ { // without a pump, zero modes are degenerate and not merged
		before, after := paths.Modes[i-1], paths.Modes[i]
		for a := range after {
			if isZeroMode(before[a]) || !isZeroMode(after[a]) || imag(last[a]) <= best {
				continue
			}
			for b := range after {
				if b != a && isZeroMode(after[b]) && cmplx.Abs(before[b]+cmplx.Conj(before[a])) < 1e-9 {
					paths.Pair, paths.Merged, best = []int{a, b}, i, imag(last[a])
				}
			}
		}
	}
	return paths
}

// nearestFirst orders next so that each value continues the one of previous in its place.
func nearestFirst(previous, next []complex128) []complex128 {
	nearest := func(to complex128, among []complex128) int {
		best, least := 0, math.Inf(1)
		for i, e := range among {
			if d := abs2(e - to); d < least {
				best, least = i, d
			}
		}
		return best
	}
	order, distance := make([]int, len(previous)), make([]float64, len(previous))
	for k, e := range previous {
		order[k], distance[k] = k, cmplx.Abs(e-next[nearest(e, next)])
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	ordered, left := make([]complex128, len(next)), slices.Clone(next)
	for _, k := range order {
		i := nearest(previous[k], left)
		ordered[k] = left[i]
		left = slices.Delete(left, i, i+1)
	}
	return ordered
}
