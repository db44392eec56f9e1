package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

// tally is the comparison on one family of pumps.
type tally struct {
	Pumps       int     `json:"pumps"`
	Fallbacks   int     `json:"fallbacks"`
	Differences int     `json:"answers_that_differ"`
	MaxGapError float64 `json:"max_gap_error"`
}

// family draws a lattice and a pump.
type family struct {
	name string
	draw func(rng *rand.Rand) (lattice.Lattice, []float64)
}

// compare solves each pump with the default solver and with gonum alone. It fails
// if an answer differs, or a gap by over 1e-6. A pump depends only on its number.
func compare(ctx context.Context, first, pumps int) (map[string]tally, error) {
	const tolerance = 1e-6
	training, _, err := zeroAgainstRest(ctx)
	if err != nil {
		return nil, err
	}
	trained, err := train(ctx, training)
	if err != nil {
		return nil, err
	}
	all := families(trained, training)
	outcomes := make([]tally, pumps)
	err = parallel.With(ctx, pumps, func() *lattice.Solver { return new(lattice.Solver) }, func(solver *lattice.Solver, i int) error {
		l, pump := all[(first+i)%len(all)].draw(rand.New(rand.NewPCG(1, uint64(first+i))))
		got, err := solver.Threshold(ctx, l, pump)
		if err != nil {
			return err
		}
		want, err := (&lattice.Solver{Dense: true}).Threshold(ctx, l, pump)
		gotGap, wantGap := zeromode.Gap(got.Modes, delta), zeromode.Gap(want.Modes, delta)
		if got.Dense {
			outcomes[i].Fallbacks = 1
		}
		if (gotGap > 0) != (wantGap > 0) {
			outcomes[i].Differences = 1
		}
		if gotGap != wantGap {
			outcomes[i].MaxGapError = min(math.Abs(gotGap-wantGap), math.MaxFloat64)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	tallies := map[string]tally{}
	for i, o := range outcomes {
		name := all[(first+i)%len(all)].name
		t := tallies[name]
		tallies[name] = tally{t.Pumps + 1, t.Fallbacks + o.Fallbacks, t.Differences + o.Differences, max(t.MaxGapError, o.MaxGapError)}
		if o.Differences > 0 || !(o.MaxGapError <= tolerance) {
			err = fmt.Errorf("the solvers disagree on pump %d (%s): the gaps are %g apart", first+i, name, o.MaxGapError)
		}
	}
	return tallies, err
}

func families(trained zeromode.Classifier, training zeromode.Examples) []family {
	paper := lattice.Paper()
	each := func(l lattice.Lattice, value func(cavity int) float64) (lattice.Lattice, []float64) {
		pump := make([]float64, l.Cavities())
		for j := range pump {
			pump[j] = value(j)
		}
		return l, pump
	}
	digit := func(rng *rand.Rand) []float64 { return training.Images[rng.IntN(len(training.Images))] }
	start := untrained(paper, training)
	return []family{
		{"untrained", func(rng *rand.Rand) (lattice.Lattice, []float64) { return paper, start.Pump(noisy(digit(rng), rng)) }},
		{"trained", func(rng *rand.Rand) (lattice.Lattice, []float64) { return paper, trained.Pump(noisy(digit(rng), rng)) }},
		{"disordered chip", func(rng *rand.Rand) (lattice.Lattice, []float64) {
			spread := lattice.Spread{Detuning: 0.3 * float64(rng.IntN(2)) * rng.Float64(), Loss: 0.2, Coupling: 0.2}
			return paper.Chip(spread, rng), trained.Pump(digit(rng))
		}},
		{"other lattices", func(rng *rand.Rand) (lattice.Lattice, []float64) {
			l := lattice.Rectangle{Rows: 1 + rng.IntN(9), Cols: 2 + rng.IntN(8), KappaX: 1, KappaY: 2 * rng.Float64(), Gamma: math.Pow(10, 2*rng.Float64()-1.5)}.Lattice()
			return each(l, func(int) float64 { return rng.ExpFloat64() })
		}},
		{"uniform and nearly", func(rng *rand.Rand) (lattice.Lattice, []float64) {
			ripple := []float64{0, 1e-7, 1e-5, 1e-3, 0.1}[rng.IntN(5)]
			return each(paper, func(int) float64 { return 1 + ripple*rng.Float64() })
		}},
		{"sparse", func(rng *rand.Rand) (lattice.Lattice, []float64) {
			share := 0.05 + 0.45*rng.Float64()
			return each(paper, func(int) float64 { return max(0, share-rng.Float64()) })
		}},
		{"single cavity", func(rng *rand.Rand) (lattice.Lattice, []float64) {
			pump := make([]float64, paper.Cavities())
			pump[rng.IntN(len(pump))] = 1
			return square(8, 0.05+0.5*rng.Float64()), pump
		}},
		{"one sublattice", func(rng *rand.Rand) (lattice.Lattice, []float64) {
			lit, leak := paper.Sublattice(rng.IntN(2)), []float64{0, 1e-3}[rng.IntN(2)]
			return each(paper, func(j int) float64 { return rng.Float64() * max(leak, lit*paper.Sublattice(j)) })
		}},
		// With gains a and b on the sublattices, the standing waves ±ω meet where |a − b| = 2ω.
		// Threshold is at a = γ, which puts the lowest pair there for b = γ − 2ω.
		{"near an exceptional point", func(rng *rand.Rand) (lattice.Lattice, []float64) {
			omega := 2*math.Cos(math.Pi/9) - 2*math.Cos(2*math.Pi/9)
			distance := math.Pow(10, -2-8*rng.Float64())
			l := square(8, 2*omega+rng.Float64())
			return each(l, func(j int) float64 { return l.Gamma() - omega*(1-l.Sublattice(j)) + distance*rng.Float64() })
		}},
		{"random", func(rng *rand.Rand) (lattice.Lattice, []float64) {
			power := 3 * rng.Float64()
			return each(paper, func(int) float64 { return math.Pow(rng.ExpFloat64(), power) })
		}},
	}
}

func noisy(image []float64, rng *rand.Rand) []float64 {
	blurred := make([]float64, len(image))
	for j, pixel := range image {
		blurred[j] = pixel + rng.NormFloat64()
	}
	return blurred
}
