package nanolaser

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/steps"
)

// usualScale holds where nobody states one: rates are in nm, in the telecom band.
var usualScale = lattice.Scale{Wavelength: 1550, Unit: 1}

// nanolaserParams choose a detector, and the rectangle that serves where a step has no input `lattice`.
type nanolaserParams struct {
	Rows    int     `default:"8" min:"1" max:"4096"`               // rows of cavities, where there is no input `lattice`
	Cols    int     `default:"8" min:"1" max:"4096"`               // columns of cavities, likewise
	KappaX  float64 `default:"1" unit:"lattice units"`             // the coupling along a row, likewise
	KappaY  float64 `default:"1" unit:"lattice units"`             // the coupling along a column, likewise
	Gamma   float64 `default:"0.2" above:"0" unit:"lattice units"` // the loss of a cavity, likewise
	Delta   float64 `default:"0.01" min:"0" unit:"lattice units"`  // a mode within this of zero frequency means yes
	DeltaNM float64 `min:"0" max:"1000" name:"delta_nm" unit:"nm"` // delta in nm, which replaces it unless it is 0
}

func (p nanolaserParams) rectangle() lattice.Rectangle {
	return lattice.Rectangle{Rows: p.Rows, Cols: p.Cols, KappaX: p.KappaX, KappaY: p.KappaY, Gamma: p.Gamma}
}

func (p nanolaserParams) checkRectangle() error { return checkTrainable(p.rectangle().Lattice()) }

func checkTrainable(l lattice.Lattice) error {
	if l.Cavities() == 1 && l.Check() == nil {
		return errors.New("a single cavity has one mode, and gives one answer to every image: raise rows or cols")
	}
	return l.Check()
}

// nanolasers describes the given lattice, or else the parameters' rectangle, with the detector.
func (p nanolaserParams) nanolasers(given steps.AnyLattice) (steps.Nanolasers, error) {
	l := storedRectangle(p.rectangle())
	if given != nil {
		if !sameRates(l, paperLattice()) {
			return steps.Nanolasers{}, errors.New("the input `lattice` replaces rows, cols, kappa_x, kappa_y and gamma: set them in the lattice's own step")
		}
		var err error
		l, err = inputLattice(given)
		if err != nil {
			return steps.Nanolasers{}, err
		}
	}
	array := solvable(l)
	n := steps.Nanolasers{Rows: l.Rows, Cols: l.Cols, Gamma: array.Gamma(), Delta: p.Delta, Lattice: l}
	if given == nil {
		n.KappaX, n.KappaY = p.KappaX, p.KappaY
	} else if r, uniform := asRectangle(l); uniform {
		n.KappaX, n.KappaY = r.KappaX, r.KappaY
	}
	if p.DeltaNM > 0 {
		n.Delta = p.DeltaNM / l.Unit
	}
	return n, checkTrainable(array)
}

// warnOfEmptyFilter warns where no mode lies within δ, on a lattice whose pump cannot make a zero mode either.
func warnOfEmptyFilter(ctx task.Context, n steps.Nanolasers) error {
	array := solvable(n.Lattice)
	if array.Mirrored() {
		return nil
	}
	cold, err := array.ColdModes()
	if err != nil {
		return err
	}
	nearest := math.Inf(1)
	for _, frequency := range cold.Frequencies {
		nearest = min(nearest, math.Abs(frequency))
	}
	if nearest > n.Delta {
		ctx.Warn("the lattice has no protected zero mode, and its nearest mode lies %.2g from zero frequency, outside a delta of %.2g: it may never say yes, so raise delta past that", nearest, n.Delta)
	}
	return nil
}

// inputLattice is the lattice of an optional input, or else the paper's. A script may have made it, so it is checked.
func inputLattice(given steps.AnyLattice) (steps.Lattice, error) {
	if given == nil {
		return paperLattice(), nil
	}
	l := given.AsLattice()
	n := l.Cavities()
	outside := func(pixel int) bool { return pixel < 0 || pixel >= l.Rows*l.Cols }
	switch {
	case len(l.Losses) != n || len(l.Efficiencies) != n || len(l.X) != n || len(l.Y) != n || len(l.Pixels) != n:
		return l, fmt.Errorf("the lattice has %d detunings: give it as many losses, efficiencies, pixels, x and y", n)
	case len(l.From) != len(l.Couplings) || len(l.To) != len(l.Couplings):
		return l, fmt.Errorf("the lattice has %d couplings: give each a cavity in `from` and one in `to`", len(l.Couplings))
	case slices.ContainsFunc(l.Pixels, outside):
		return l, fmt.Errorf("the lattice has a pixel outside its pattern of %d×%d: count them row by row from 0", l.Rows, l.Cols)
	case !(l.Wavelength > 0 && l.Unit > 0):
		return l, errors.New("the lattice needs a positive `wavelength` and `unit`")
	}
	return l, solvable(l).Check()
}

func paperLattice() steps.Lattice {
	return storedRectangle(lattice.Rectangle{Rows: 8, Cols: 8, KappaX: 1, KappaY: 1, Gamma: 0.2})
}

// latticeOf is the lattice on which a classifier was trained.
func latticeOf(n steps.Nanolasers) steps.Lattice {
	if n.Lattice.Cavities() > 0 {
		return n.Lattice
	}
	return storedRectangle(lattice.Rectangle{Rows: n.Rows, Cols: n.Cols, KappaX: n.KappaX, KappaY: n.KappaY, Gamma: n.Gamma})
}

func scaleOf(l steps.Lattice) lattice.Scale {
	return lattice.Scale{Wavelength: l.Wavelength, Unit: l.Unit}
}

// solvable turns a result into the lattice that the science packages take.
func solvable(l steps.Lattice) lattice.Lattice {
	if r, uniform := asRectangle(l); uniform { // whose standing waves need no eigensolver
		return r.Lattice()
	}
	cavities := make([]lattice.Cavity, l.Cavities())
	for j := range cavities {
		cavities[j] = lattice.Cavity{Detuning: l.Detunings[j], Loss: l.Losses[j], Efficiency: l.Efficiencies[j]}
	}
	bonds := make([]lattice.Bond, len(l.Couplings))
	for b := range bonds {
		bonds[b] = lattice.Bond{From: l.From[b], To: l.To[b], Kappa: l.Couplings[b]}
	}
	return lattice.New(cavities, bonds)
}

// asRectangle reports whether a lattice is a uniform rectangle, and which.
func asRectangle(l steps.Lattice) (r lattice.Rectangle, uniform bool) {
	if l.Cavities() == 0 || l.Cavities() != l.Rows*l.Cols {
		return r, false
	}
	r = lattice.Rectangle{Rows: l.Rows, Cols: l.Cols, Gamma: l.Losses[0]}
	for b, kappa := range l.Couplings {
		if l.To[b]-l.From[b] == l.Cols {
			r.KappaY = kappa
		} else {
			r.KappaX = kappa
		}
	}
	return r, sameRates(l, storedRectangle(r))
}

func sameRates(a, b steps.Lattice) bool {
	sameCavities := slices.Equal(a.Detunings, b.Detunings) && slices.Equal(a.Losses, b.Losses) && slices.Equal(a.Efficiencies, b.Efficiencies)
	sameBonds := slices.Equal(a.From, b.From) && slices.Equal(a.To, b.To) && slices.Equal(a.Couplings, b.Couplings)
	return sameCavities && sameBonds
}

func storedRectangle(r lattice.Rectangle) steps.Lattice {
	return withRates(layOut("rectangle", r.Rows, r.Cols, r.Points()), r.Lattice(), usualScale)
}

// layOut begins a result in which cavity j has pixel j of a pattern.
func layOut(shape string, rows, cols int, points []lattice.Point) steps.Lattice {
	l := steps.Lattice{Shape: shape, Rows: rows, Cols: cols}
	for j, point := range points {
		l.X = append(l.X, point.X)
		l.Y = append(l.Y, point.Y)
		l.Pixels = append(l.Pixels, j)
	}
	return l
}

// withRates returns a result with the shape, numbers, places and pixels of layout, and the cavities and bonds of array.
func withRates(layout steps.Lattice, array lattice.Lattice, scale lattice.Scale) steps.Lattice {
	l := steps.Lattice{
		Shape: layout.Shape, Numbers: layout.Numbers, X: layout.X, Y: layout.Y, Rows: layout.Rows, Cols: layout.Cols, Pixels: layout.Pixels,
		Wavelength: scale.Wavelength, Unit: scale.Unit, TimeUnit: scale.Time(), Symmetric: array.Mirrored(),
	}
	for _, cavity := range array.CavityList() {
		l.Detunings = append(l.Detunings, cavity.Detuning)
		l.Losses = append(l.Losses, cavity.Loss)
		l.Efficiencies = append(l.Efficiencies, cavity.Efficiency)
		l.Wavelengths = append(l.Wavelengths, scale.WavelengthOf(cavity.Detuning))
		l.Q = append(l.Q, scale.QualityOf(cavity.Loss))
	}
	for _, bond := range array.Bonds() {
		l.From = append(l.From, bond.From)
		l.To = append(l.To, bond.To)
		l.Couplings = append(l.Couplings, bond.Kappa)
	}
	return l
}
