package gain

import (
	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/laser"
)

// A balance finds the steady state of a model's modes. Each goroutine needs its own.
type balance struct {
	model   *Model
	solvers []*laser.Competition
}

// newBalance prepares for a fitted matrix that has no steady state under some drive, as
// where two modes were never seen together. Competition is then weakened until there is one.
func (m *Model) newBalance() *balance {
	b := &balance{model: m}
	for _, strength := range []float64{1, 0.8, 0.5, 0} {
		t := make([][]float64, len(m.Modes))
		for n, mode := range m.Modes {
			t[n] = floats.ScaleTo(make([]float64, len(t)), strength, mode.Competition)
			t[n][n] = 1
		}
		b.solvers = append(b.solvers, laser.NewCompetition(t))
	}
	return b
}

// netGains gives each mode's net gain in the steady state under some gains.
// The competition is that of sharp thresholds, since a faint line takes next to nothing from the rest.
func (b *balance) netGains(gains []float64) []float64 {
	net := make([]float64, len(gains))
	for m, mode := range b.model.Modes {
		net[m] = gains[m] - mode.Loss
	}
	lasing := make([]float64, len(gains))
	for _, solver := range b.solvers {
		if solver.Solve(lasing, net) == nil {
			break
		}
	}
	for m, mode := range b.model.Modes {
		if lasing[m] > 0 {
			net[m] = lasing[m]
		} else {
			net[m] -= floats.Dot(mode.Competition, lasing)
		}
	}
	return net
}

// heights gives each mode's height in the steady state under some gains.
func (b *balance) heights(gains []float64) []float64 {
	heights := b.netGains(gains)
	for m, net := range heights {
		heights[m] = rounded(net, b.model.Spontaneous*gains[m])
	}
	return heights
}
