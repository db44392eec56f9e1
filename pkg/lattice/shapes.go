package lattice

import (
	"fmt"
	"math"
	"slices"
)

// Point is where a cavity is drawn, in units of a bond's length, with y downwards.
type Point struct{ X, Y float64 }

// Points returns where the rectangle's cavities lie.
func (r Rectangle) Points() []Point {
	points := make([]Point, r.Rows*r.Cols)
	for j := range points {
		points[j] = Point{X: float64(j % r.Cols), Y: float64(j / r.Cols)}
	}
	return points
}

// Chain describes cavities in a row, whose bonds take two couplings in turn. That is the model of Su,
// Schrieffer and Heeger: a zero mode clings to each end whose bond is the weaker of the two.
type Chain struct {
	Cavities      int
	First, Second float64 // the couplings; the bond from cavity 0 to cavity 1 has the first
	Gamma         float64 // the loss of a cavity
	Closed        bool    // a further bond from the last cavity to the first makes a ring
}

// Lattice returns the chain's cavities and bonds.
func (c Chain) Lattice() Lattice {
	if err := checkGraph(c.Cavities, nil); err != nil {
		return Lattice{fault: err}
	}
	bonds := make([]Bond, c.Cavities-1)
	if c.Closed {
		if c.Cavities < 3 {
			return Lattice{fault: fmt.Errorf("%d cavities make no ring: it takes at least 3", c.Cavities)}
		}
		bonds = make([]Bond, c.Cavities)
	}
	couplings := [2]float64{c.First, c.Second}
	for j := range bonds {
		bonds[j] = Bond{From: j, To: (j + 1) % c.Cavities, Kappa: couplings[j%2]}
	}
	return uniform(c.Cavities, c.Gamma, bonds)
}

// Points returns where the chain's cavities lie. A ring runs clockwise from the top.
func (c Chain) Points() []Point {
	if !c.Closed {
		return Rectangle{Rows: 1, Cols: c.Cavities}.Points()
	}
	turn := 2 * math.Pi / float64(c.Cavities)
	radius := 0.5 / math.Sin(turn/2)
	points := make([]Point, c.Cavities)
	for j := range points {
		sin, cos := math.Sincos(turn * float64(j))
		points[j] = Point{X: radius * sin, Y: -radius * cos}
	}
	return points
}

// Honeycomb describes Rows zigzag chains of Cols cavities each, numbered row by row. A cavity
// whose row and column add up to an even number also has a bond to the one below it.
type Honeycomb struct {
	Rows, Cols int
	KappaX     float64 // the coupling along a zigzag
	KappaY     float64 // the coupling between two zigzags
	Gamma      float64 // the loss of a cavity
}

// Lattice returns the honeycomb's cavities and bonds.
func (h Honeycomb) Lattice() Lattice {
	full := Rectangle{Rows: h.Rows, Cols: h.Cols, KappaX: h.KappaX, KappaY: h.KappaY, Gamma: h.Gamma}.Lattice()
	if full.Check() != nil {
		return full
	}
	absent := func(b Bond) bool { return b.To == b.From+h.Cols && !h.bondsDownwards(b.From) }
	return uniform(full.Cavities(), h.Gamma, slices.DeleteFunc(full.Bonds(), absent))
}

func (h Honeycomb) bondsDownwards(cavity int) bool { return (cavity/h.Cols+cavity%h.Cols)%2 == 0 }

// Points returns where the honeycomb's cavities lie.
func (h Honeycomb) Points() []Point {
	points := Rectangle{Rows: h.Rows, Cols: h.Cols}.Points()
	for j, square := range points {
		points[j] = Point{X: square.X * math.Sqrt(3) / 2, Y: 1.5 * square.Y}
		if h.bondsDownwards(j) {
			points[j].Y += 0.5
		}
	}
	return points
}

// uniform joins cavities that are all alike.
func uniform(cavities int, gamma float64, bonds []Bond) Lattice {
	l := New(slices.Repeat([]Cavity{{Loss: gamma}}, cavities), bonds)
	l.design.gamma = gamma // which the mean has rounded
	return l
}
