package labfile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// LatticeFiles name the two tables of a lattice, and say what their columns leave open.
type LatticeFiles struct {
	Bonds    string // with the columns from and to, and coupling or coupling_nm
	Cavities string // may be empty; see [ReadLattice]

	Scale lattice.Scale
	Kappa float64 // of a bond, where no column gives it
	Gamma float64 // of a cavity, likewise
}

// Graph is a lattice with the places of its cavities.
type Graph struct {
	Lattice lattice.Lattice
	Numbers []int           // by which the tables name each cavity
	Points  []lattice.Point // nil where the files give none

	Rows, Cols int   // of a pump pattern
	Pixels     []int // of each cavity, counted row by row from 0
}

// ReadLattice reads a table of bonds, and one of cavities. Each of the cavities' columns may be left out:
//
//	cavity                    its number in the bonds; otherwise the rows count from 0
//	detuning, wavelength_nm   one of the two; otherwise 0
//	loss, q                   one of the two
//	efficiency                otherwise 1
//	x, y                      where it is drawn
//	row, col                  the pixel that pumps it, from 0; otherwise a pattern is one row, in the cavities' order
//
// Without that table, the cavities are those that the bonds name, in ascending order.
// A column of uncertainties, such as detuning_error, is passed over.
func ReadLattice(ctx context.Context, files LatticeFiles) (Graph, error) {
	bonds, err := readTypedTable(ctx, files.Bonds, []string{"from", "to", "coupling", "coupling_nm", "coupling_error"})
	if err != nil {
		return Graph{}, err
	}
	if bonds.Values["from"] == nil || bonds.Values["to"] == nil {
		return Graph{}, fmt.Errorf("%s: the bonds need the columns from and to, with the numbers of their cavities", files.Bonds)
	}
	if err := cmp.Or(bonds.checkEither("coupling", "coupling_nm"), bonds.checkWhole("from", "to")); err != nil {
		return Graph{}, inFile(files.Bonds, err)
	}
	numbers := slices.Compact(slices.Sorted(slices.Values(slices.Concat(bonds.Values["from"], bonds.Values["to"]))))
	cavities := typedTable{Values: map[string][]float64{"cavity": numbers}, Lines: make([]int, len(numbers))}
	if files.Cavities != "" {
		cavities, err = readCavities(ctx, files.Cavities)
		if err != nil {
			return Graph{}, err
		}
	}
	g, err := cavities.places()
	if err != nil {
		return Graph{}, inFile(cmp.Or(files.Cavities, files.Bonds), err)
	}
	joined, err := bonds.bondsBetween(cavities.Values["cavity"], files)
	if err != nil {
		return Graph{}, inFile(files.Bonds, err)
	}
	g.Lattice = lattice.New(cavities.cavities(files), joined)
	return g, inFile(files.Bonds, g.Lattice.Check())
}

func readCavities(ctx context.Context, path string) (typedTable, error) {
	const leastQ = 10
	c, err := readTypedTable(ctx, path, []string{
		"cavity", "detuning", "wavelength_nm", "loss", "q", "efficiency", "x", "y", "row", "col", "detuning_error", "loss_error", "efficiency_error",
	})
	if err != nil {
		return c, err
	}
	if c.Values["cavity"] == nil {
		for row := range c.Lines {
			c.Values["cavity"] = append(c.Values["cavity"], float64(row))
		}
	}
	return c, inFile(path, cmp.Or(
		c.checkEither("detuning", "wavelength_nm"), c.checkEither("loss", "q"), c.checkBoth("x", "y"), c.checkBoth("row", "col"),
		c.checkWhole("cavity", "row", "col"),
		c.checkAbove("wavelength_nm", 100), c.checkAbove("loss", 0), c.checkAbove("q", leastQ), c.checkAbove("efficiency", 0),
	))
}

func (c typedTable) checkEither(first, second string) error {
	if c.Values[first] != nil && c.Values[second] != nil {
		return fmt.Errorf("the columns %s and %s say the same thing; keep one", first, second)
	}
	return nil
}

func (c typedTable) checkBoth(first, second string) error {
	if (c.Values[first] == nil) != (c.Values[second] == nil) {
		return fmt.Errorf("the columns %s and %s go together; give both or neither", first, second)
	}
	return nil
}

func (c typedTable) checkWhole(names ...string) error {
	const most = 1e6
	for _, name := range names {
		for row, value := range c.Values[name] {
			if value != math.Trunc(value) || value < 0 || value > most {
				return fmt.Errorf("line %d: %s is %g; write a whole number from 0 to %.0f", c.Lines[row], name, value, most)
			}
		}
	}
	return nil
}

func (c typedTable) checkAbove(name string, limit float64) error {
	for row, value := range c.Values[name] {
		if value <= limit {
			return fmt.Errorf("line %d: %s is %g; it must be above %g", c.Lines[row], name, value, limit)
		}
	}
	return nil
}

// valueOr is a row's value in a column that may be missing.
func (c typedTable) valueOr(name string, row int, otherwise float64) float64 {
	if column := c.Values[name]; column != nil {
		return column[row]
	}
	return otherwise
}

func (c typedTable) cavities(files LatticeFiles) []lattice.Cavity {
	cavities := make([]lattice.Cavity, len(c.Lines))
	for j := range cavities {
		cavities[j] = lattice.Cavity{Detuning: c.valueOr("detuning", j, 0), Loss: c.valueOr("loss", j, files.Gamma), Efficiency: c.valueOr("efficiency", j, 1)}
		if wavelengths := c.Values["wavelength_nm"]; wavelengths != nil {
			cavities[j].Detuning = files.Scale.FrequencyOf(wavelengths[j])
		}
		if q := c.Values["q"]; q != nil {
			cavities[j].Loss = files.Scale.LossOf(q[j])
		}
	}
	return cavities
}

// places gives each cavity its pixel and its point, and refuses two with one number or one pixel.
func (c typedTable) places() (Graph, error) {
	const maxPixels = 1 << 16
	if len(c.Lines) > lattice.MaxCavities {
		return Graph{}, fmt.Errorf("there are %d cavities, and the limit is %d", len(c.Lines), lattice.MaxCavities)
	}
	g := Graph{Rows: 1, Cols: len(c.Lines)}
	if c.Values["row"] != nil {
		g.Rows, g.Cols = int(slices.Max(c.Values["row"]))+1, int(slices.Max(c.Values["col"]))+1
	}
	if g.Rows*g.Cols > maxPixels {
		return g, fmt.Errorf("row and col make a pattern of %d×%d pixels, and the limit is %d in all; count superpixels, and not mirrors", g.Rows, g.Cols, maxPixels)
	}
	for j, number := range c.Values["cavity"] {
		row, col := c.valueOr("row", j, 0), c.valueOr("col", j, float64(j))
		pixel := int(row)*g.Cols + int(col)
		if first := slices.Index(c.Values["cavity"], number); first < j {
			return g, fmt.Errorf("lines %d and %d both describe cavity %g; list each once", c.Lines[first], c.Lines[j], number)
		}
		if first := slices.Index(g.Pixels, pixel); first >= 0 {
			return g, fmt.Errorf("lines %d and %d have the same row and col; give each cavity a pixel of its own", c.Lines[first], c.Lines[j])
		}
		g.Numbers = append(g.Numbers, int(number))
		g.Pixels = append(g.Pixels, pixel)
		if c.Values["x"] != nil || c.Values["row"] != nil {
			g.Points = append(g.Points, lattice.Point{X: c.valueOr("x", j, col), Y: c.valueOr("y", j, row)})
		}
	}
	return g, nil
}

// bondsBetween turns the cavities' numbers into their places in the given list.
func (c typedTable) bondsBetween(numbers []float64, files LatticeFiles) ([]lattice.Bond, error) {
	placeOf, lineOf := map[float64]int{}, map[[2]float64]int{}
	for j, number := range numbers {
		placeOf[number] = j
	}
	bonds := make([]lattice.Bond, len(c.Lines))
	for b, line := range c.Lines {
		from, to := c.Values["from"][b], c.Values["to"][b]
		pair := [2]float64{min(from, to), max(from, to)}
		for _, number := range pair {
			if _, listed := placeOf[number]; !listed {
				return nil, fmt.Errorf("line %d: %s has no cavity %g; its rows count from 0, unless a column named cavity numbers them", line, files.Cavities, number)
			}
		}
		if from == to {
			return nil, fmt.Errorf("line %d joins cavity %g to itself; give that cavity a detuning instead", line, from)
		}
		if earlier, repeated := lineOf[pair]; repeated {
			return nil, fmt.Errorf("lines %d and %d both join cavities %g and %g; list each pair once", earlier, line, from, to)
		}
		lineOf[pair] = line
		bonds[b] = lattice.Bond{From: placeOf[from], To: placeOf[to], Kappa: c.valueOr("coupling", b, files.Kappa)}
		if inNanometres := c.Values["coupling_nm"]; inNanometres != nil {
			bonds[b].Kappa = inNanometres[b] / files.Scale.Unit
		}
	}
	return bonds, nil
}
