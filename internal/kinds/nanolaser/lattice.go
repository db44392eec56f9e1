package nanolaser

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/steps"
)

type latticeParams struct {
	Shape string `default:"rectangle" oneof:"rectangle chain ring honeycomb"` // where no files are given
	// A table with the columns from, to, and coupling or coupling_nm. It replaces the shape.
	Bonds task.Path
	// A table with any of cavity, detuning or wavelength_nm, loss or q, efficiency, x and y, row and col. It goes with bonds.
	Cavities task.Path
	Rows     int     `default:"8" min:"1" max:"4096"` // of a rectangle, or the zigzags of a honeycomb
	Cols     int     `default:"8" min:"1" max:"4096"` // the cavities in each
	Length   int     `min:"0" max:"4096"`             // the cavities of a chain or a ring
	KappaX   float64 `default:"1"`                    // the coupling along a row; in a chain or a ring, that of the first bond and every second one
	KappaY   float64 `default:"1"`                    // the coupling between rows; in a chain or a ring, that of the other bonds
	Gamma    float64 `default:"0.2" above:"0"`        // the loss of a cavity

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
	switch {
	case p.Cavities.Written != "" && p.Bonds.Written == "":
		return errors.New("cavities goes with bonds: name the table of bonds too")
	case p.Bonds.Written != "" && (p.Shape != "rectangle" || p.Rows != 8 || p.Cols != 8 || p.Length != 0):
		return errors.New("bonds replaces shape, rows, cols and length: leave those out, and give each cavity's row and col in the table of cavities")
	case p.isChain() && (p.Rows != 8 || p.Cols != 8):
		return fmt.Errorf("a %s has no rows and cols: count its cavities with length", p.Shape)
	case p.isChain() && p.Length < 2:
		return fmt.Errorf("a %s needs a length: set it to the number of cavities, 2 or more", p.Shape)
	case !p.isChain() && p.Length != 0:
		return fmt.Errorf("a %s has no length: set rows and cols, or make the shape a chain or a ring", p.Shape)
	case p.InNM && p.Q == 0:
		return errors.New("in_nm takes the loss from q: set q, the quality factor of a cavity")
	case p.Q > 0 && p.Q < 10:
		return fmt.Errorf("a q of %g is no cavity: give the wavelength over the line's width, such as 4000", p.Q)
	}
	return p.shape().Lattice().Check()
}

func (p latticeParams) isChain() bool { return p.Shape == "chain" || p.Shape == "ring" }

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
	switch {
	case p.isChain():
		return lattice.Chain{Cavities: p.Length, First: p.KappaX, Second: p.KappaY, Gamma: p.loss(), Closed: p.Shape == "ring"}
	case p.Shape == "honeycomb":
		return lattice.Honeycomb{Rows: p.Rows, Cols: p.Cols, KappaX: p.KappaX, KappaY: p.KappaY, Gamma: p.loss()}
	}
	return lattice.Rectangle{Rows: p.Rows, Cols: p.Cols, KappaX: p.KappaX, KappaY: p.KappaY, Gamma: p.loss()}
}

// design returns the lattice before any disorder, and a result that has its places and pixels.
func (p latticeParams) design(ctx task.Context) (lattice.Lattice, steps.Lattice, error) {
	bonds, bondsErr := p.Bonds.One("bonds")
	cavities, cavitiesErr := p.Cavities.One("cavities")
	if err := cmp.Or(bondsErr, cavitiesErr); err != nil {
		return lattice.Lattice{}, steps.Lattice{}, err
	}
	if bonds == "" {
		rows, cols := p.Rows, p.Cols
		if p.isChain() {
			rows, cols = 1, p.Length
		}
		return p.shape().Lattice(), layOut(p.Shape, rows, cols, p.shape().Points()), nil
	}
	g, err := labfile.ReadLattice(ctx, labfile.LatticeFiles{Bonds: bonds, Cavities: cavities, Scale: p.scale(), Kappa: p.KappaX, Gamma: p.loss()})
	if g.Points == nil { // so they are drawn in a circle
		g.Points = lattice.Chain{Cavities: len(g.Pixels), Closed: len(g.Pixels) > 2}.Points()
	}
	layout := layOut("file", g.Rows, g.Cols, g.Points)
	layout.Pixels = g.Pixels
	layout.Numbers = g.Numbers
	return g.Lattice, layout, err
}

func describeLattice(ctx task.Context, _ task.None, p latticeParams) (steps.Lattice, error) {
	design, layout, err := p.design(ctx)
	if err != nil {
		return steps.Lattice{}, err
	}
	spread := lattice.Spread{Detuning: p.Detuning, Coupling: p.CouplingDisorder, Loss: p.LossDisorder, Efficiency: p.EfficiencyDisorder}
	array := design.Chip(spread, rand.New(rand.NewPCG(uint64(p.Seed), latticeStream)))
	if err := array.Check(); err != nil {
		return steps.Lattice{}, err
	}
	if reason := array.Asymmetry(); reason != "" {
		ctx.Warn("the lattice has no sublattice symmetry, and so no protected zero mode: %s", reason)
	}
	return withRates(layout, array, p.scale()), nil
}
