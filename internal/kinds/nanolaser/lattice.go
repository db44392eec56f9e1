package nanolaser

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/steps"
)

type latticeParams struct {
	Shape  string  `default:"rectangle" oneof:"rectangle chain ring honeycomb"`
	Rows   int     `default:"8" min:"1" max:"4096"`  // of a rectangle, or the zigzags of a honeycomb
	Cols   int     `default:"8" min:"1" max:"4096"`  // the cavities in each
	Length int     `default:"21" min:"2" max:"4096"` // the cavities of a chain or a ring
	KappaX float64 `default:"1"`                     // the coupling along a row; in a chain or a ring, that of the first bond and every second one
	KappaY float64 `default:"1"`                     // the coupling between rows; in a chain or a ring, that of the other bonds
	Gamma  float64 `default:"0.2" above:"0"`         // the loss of a cavity

	Wavelength float64 `default:"1550" min:"100" max:"100000" unit:"nm"` // of zero frequency, in nm
	// The quality factor of a cavity whose loss is gamma, which fixes the unit of the rates. At 0 that unit is 1 nm.
	Q float64 `min:"0" max:"1e9"`
	// The couplings and detunings are in nm, and q gives the loss in place of gamma.
	InNM bool `name:"in_nm"`

	Detuning           float64 `min:"0" max:"1e30"` // the standard deviation of random detunings that are added to the cavities
	CouplingDisorder   float64 `min:"0" max:"2"`    // that of the logarithm of the couplings
	LossDisorder       float64 `min:"0" max:"2"`    // that of the logarithm of the losses
	EfficiencyDisorder float64 `min:"0" max:"2"`    // that of the logarithm of the pump efficiencies
	Seed               int     `default:"1"`        // chooses that disorder
}

func (p latticeParams) Check() error {
	if p.InNM && p.Q == 0 {
		return errors.New("in_nm takes the loss from q: set q, the quality factor of a cavity")
	}
	if p.Q > 0 && p.Q < 10 {
		return fmt.Errorf("a q of %g is no cavity: give the wavelength over the line's width, such as 4000", p.Q)
	}
	return p.shape().Lattice().Check()
}

func (p latticeParams) scale() lattice.Scale {
	if p.Q == 0 || p.InNM {
		return lattice.Scale{Wavelength: p.Wavelength, Unit: 1}
	}
	return lattice.ScaleOf(p.Wavelength, p.Q, p.Gamma)
}

func (p latticeParams) loss() float64 {
	if p.InNM {
		return p.scale().LossOf(p.Q)
	}
	return p.Gamma
}

// regularShape is a lattice that a few numbers describe.
type regularShape interface {
	Lattice() lattice.Lattice
	Points() []lattice.Point
}

func (p latticeParams) shape() regularShape {
	switch p.Shape {
	case "chain", "ring":
		return lattice.Chain{Cavities: p.Length, First: p.KappaX, Second: p.KappaY, Gamma: p.loss(), Closed: p.Shape == "ring"}
	case "honeycomb":
		return lattice.Honeycomb{Rows: p.Rows, Cols: p.Cols, KappaX: p.KappaX, KappaY: p.KappaY, Gamma: p.loss()}
	}
	return lattice.Rectangle{Rows: p.Rows, Cols: p.Cols, KappaX: p.KappaX, KappaY: p.KappaY, Gamma: p.loss()}
}

func describeLattice(ctx task.Context, _ task.None, p latticeParams) (steps.Lattice, error) {
	shape := p.shape()
	layout := layOut(p.Shape, p.Rows, p.Cols, shape.Points())
	if _, isChain := shape.(lattice.Chain); isChain {
		layout.Rows, layout.Cols = 1, p.Length
	}
	spread := lattice.Spread{Detuning: p.Detuning, Coupling: p.CouplingDisorder, Loss: p.LossDisorder, Efficiency: p.EfficiencyDisorder}
	array := shape.Lattice().Chip(spread, rand.New(rand.NewPCG(uint64(p.Seed), 0)))
	if err := array.Check(); err != nil {
		return steps.Lattice{}, err
	}
	if reason := array.Asymmetry(); reason != "" {
		ctx.Warn("the lattice has no sublattice symmetry, and so no protected zero mode: %s", reason)
	}
	return withRates(layout, array, p.scale()), nil
}
