package lattice

import (
	"fmt"
	"math"
	"sync"
)

// Rectangle describes an array of Rows×Cols cavities with open edges, in which
// nearest neighbours are coupled. Its cavities are numbered row by row.
type Rectangle struct {
	Rows, Cols int
	KappaX     float64 // the coupling along a row
	KappaY     float64 // the coupling along a column
	Gamma      float64 // the loss of a cavity
	Disorder   Disorder
}

// Disorder is how one chip departs from its [Rectangle]. Each slice has an entry a
// cavity, which adds to the designed value, or is empty where the chip is perfect.
type Disorder struct {
	Detuning []float64
	Loss     []float64
	KappaX   []float64 // of the bond to the next cavity in the row; unused at the edge
	KappaY   []float64 // of the bond to the next cavity in the column; unused at the edge
}

// Paper returns the lattice of Tirabassi et al.
func Paper() Lattice { return Rectangle{Rows: 8, Cols: 8, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice() }

// Lattice returns the rectangle's cavities and bonds.
func (r Rectangle) Lattice() Lattice {
	if err := r.check(); err != nil {
		return Lattice{fault: err}
	}
	n := r.Rows * r.Cols
	cavities := make([]Cavity, n)
	var bonds []Bond
	var drawOf []int // a chip's couplings are drawn as Disorder lists them: KappaX, and then KappaY
	for j := range cavities {
		cavities[j] = Cavity{Detuning: entry(r.Disorder.Detuning, j), Loss: r.Gamma + entry(r.Disorder.Loss, j)}
		if (j+1)%r.Cols != 0 {
			bonds = append(bonds, Bond{j, j + 1, r.KappaX + entry(r.Disorder.KappaX, j)})
			drawOf = append(drawOf, j)
		}
		if j+r.Cols < n {
			bonds = append(bonds, Bond{j, j + r.Cols, r.KappaY + entry(r.Disorder.KappaY, j)})
			drawOf = append(drawOf, n+j)
		}
	}
	l := New(cavities, bonds)
	l.design.standingWaves = sync.OnceValue(r.standingWaves)
	l.design.couplingDraws = 2 * n
	l.design.drawOf = drawOf
	if r.Gamma > 0 { // or Disorder holds the whole of each loss
		l.design.gamma = r.Gamma
	}
	return l
}

func entry(disorder []float64, cavity int) float64 {
	if len(disorder) == 0 {
		return 0
	}
	return disorder[cavity]
}

// standingWaves returns the eigenvalues of K without disorder. Each is the sum of one of
// a row and one of a column, and a chain of m cavities has 2κ·cos(πk/(m + 1)) for k = 1 to m.
func (r Rectangle) standingWaves() []float64 {
	wave := func(k, m int) float64 { return 2 * math.Cos(math.Pi*float64(k)/float64(m+1)) }
	waves := make([]float64, r.Rows*r.Cols)
	for j := range waves {
		waves[j] = r.KappaX*wave(j%r.Cols+1, r.Cols) + r.KappaY*wave(j/r.Cols+1, r.Rows)
	}
	return waves
}

func (r Rectangle) check() error {
	if r.Rows < 1 || r.Cols < 1 || r.Rows > MaxCavities/r.Cols {
		return fmt.Errorf("a lattice of %d×%d cavities is out of range: use 1 to %d in all", r.Rows, r.Cols, MaxCavities)
	}
	if !finite(r.KappaX, r.KappaY, r.Gamma) {
		return fmt.Errorf("the couplings (%g, %g) and the loss (%g) must be finite", r.KappaX, r.KappaY, r.Gamma)
	}
	for _, values := range [][]float64{r.Disorder.Detuning, r.Disorder.Loss, r.Disorder.KappaX, r.Disorder.KappaY} {
		if len(values) == 0 {
			continue
		}
		if err := checkProfile("disorder", values, r.Rows*r.Cols); err != nil {
			return err
		}
	}
	return nil
}
