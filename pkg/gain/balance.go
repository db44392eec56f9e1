package gain

import (
	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/laser"
)

// A balance finds the steady state of a model's modes. Each goroutine needs its own.
type balance struct {
	model   *Model
	solvers []*laser.Competition // of ever weaker competition, each made when it is first needed
}

func (m *Model) newBalance() *balance { return &balance{model: m} }

// lasing gives each mode's height under sharp thresholds. A fitted matrix may have no steady state under some
// drive, as where two modes were never seen together. Competition is then weakened until there is one.
func (b *balance) lasing(drive []float64) []float64 {
	heights := make([]float64, len(drive))
	for k, strength := range []float64{1, 0.8, 0.5, 0} {
		if k == len(b.solvers) {
			b.solvers = append(b.solvers, laser.NewCompetition(b.model.weakenedCompetition(strength)))
		}
		if b.solvers[k].Solve(heights, drive) == nil {
			break
		}
	}
	return heights
}

// weakenedCompetition is the matrix of competition, with all but its diagonal scaled by a strength.
func (m *Model) weakenedCompetition(strength float64) [][]float64 {
	t := matrix[float64](len(m.Modes), len(m.Modes))
	for n, mode := range m.Modes {
		floats.ScaleTo(t[n], strength, mode.Competition)
		t[n][n] = 1
	}
	return t
}

// netGains gives each mode's net gain in the steady state under some gains.
// The competition is that of sharp thresholds, since a faint line takes next to nothing from the rest.
func (b *balance) netGains(gains []float64) []float64 {
	net := make([]float64, len(gains))
	for m, mode := range b.model.Modes {
		net[m] = gains[m] - mode.Loss
	}
	lasing := b.lasing(net)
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
