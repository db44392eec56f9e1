// Package figure draws figures for print, on gonum/plot.
//
// A [Figure] is a plain description: blocks of panels, each with axes and layers of
// data. [Figure.Render] lays it out at a journal's column width, with the panels
// aligned and every label inside the page, and returns it as PDF, SVG and PNG, with
// the data that it plots as CSV. The same figure and style give the same bytes.
// Values that are not finite are left out of the picture, and stay in the CSV.
package figure

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"
)

// Journals' column widths, in mm.
const (
	SingleColumn = 86
	DoubleColumn = 178
)

// Figure is blocks of panels, one under another.
type Figure struct {
	Blocks  []Block
	Caption string // goes into the files' metadata
	Note    string // is printed in a corner, such as "Simulated data"
	Key     string // names what made the figure, and goes into every file
}

// Block is a grid of panels that fills the figure's width, row by row.
type Block struct {
	Columns int // 0 for one row; fewer are used where the panels would be too narrow
	Panels  []Panel
}

// Panel is one pair of axes.
type Panel struct {
	Part   string // panels of one part share a letter, and are chosen together
	Title  string
	X, Y   Axis
	Aspect float64 // width over height; 0 for 4:3
	Exact  bool    // the aspect must hold, as in a picture of a chip
	Layers []Layer // drawn in order
}

// Style is how a figure is printed. The zero value suits a single column.
type Style struct {
	Width    float64  // mm
	Height   float64  // mm; 0 for what the panels need
	Serif    bool     // Liberation Serif, with the metrics of Times, for Liberation Sans, with those of Arial
	FontSize float64  // pt; 0 for 8
	DPI      int      // of the PNG; 0 for 300
	Parts    []string // those to draw, by name or letter; empty for all
}

// Files are a figure in each format.
type Files struct{ PDF, SVG, PNG, CSV []byte }

// Limits that keep a figure within a few gigabytes while it is made.
const (
	maxPixels = 100e6 // of the PNG
	maxCells  = 8e6   // of all maps, each a row of the CSV
)

// Render draws the figure.
func (f Figure) Render(style Style) (Files, error) {
	blocks, err := choose(f.Blocks, style.Parts)
	if err != nil {
		return Files{}, err
	}
	f.Blocks = blocks
	cells := 0
	for _, m := range mapsOf(blocks) {
		cells += len(m.Values)
	}
	if cells > maxCells {
		return Files{}, fmt.Errorf("the maps have %d cells, and may have %.0f million: draw fewer of them", cells, maxCells/1e6)
	}
	typeface := newTypeface(style.Serif, vg.Points(cmp.Or(style.FontSize, 8)))
	page, err := layOut(f, typeface, vg.Length(cmp.Or(style.Width, SingleColumn))*vg.Millimeter, vg.Length(style.Height)*vg.Millimeter)
	if err != nil {
		return Files{}, err
	}
	dpi := cmp.Or(style.DPI, 300)
	if pixels := page.width.Dots(float64(dpi)) * page.height.Dots(float64(dpi)); pixels > maxPixels {
		return Files{}, fmt.Errorf("the PNG would have %.0f million pixels, and may have %.0f: lower dpi, width or height", pixels/1e6, maxPixels/1e6)
	}
	var files Files
	var errs [4]error
	files.PDF, errs[0] = page.pdf()
	files.SVG, errs[1] = page.svg()
	files.PNG, errs[2] = page.png(dpi)
	files.CSV, errs[3] = page.csv()
	return files, errors.Join(errs[:]...)
}

// partsOf lists the parts in reading order.
func partsOf(blocks []Block) []string {
	var parts []string
	for _, block := range blocks {
		for _, panel := range block.Panels {
			if !slices.Contains(parts, panel.Part) {
				parts = append(parts, panel.Part)
			}
		}
	}
	return parts
}

func letter(part int) string {
	if part >= 26 {
		return letter(part/26-1) + letter(part%26)
	}
	return string(rune('a' + part))
}

// choose keeps the wanted parts, and drops the blocks that have no panel.
func choose(blocks []Block, wanted []string) ([]Block, error) {
	parts := partsOf(blocks)
	if len(parts) == 0 {
		return nil, errors.New("the figure has no panels")
	}
	keep := map[string]bool{}
	for _, name := range wanted {
		for i, part := range parts {
			if name == letter(i) && !slices.Contains(parts, name) {
				name = part
			}
		}
		if !slices.Contains(parts, name) {
			return nil, fmt.Errorf("the figure has no panel %q: choose from %q, or their letters", name, parts)
		}
		keep[name] = true
	}
	var chosen []Block
	for _, block := range blocks {
		block.Panels = slices.DeleteFunc(slices.Clone(block.Panels), func(p Panel) bool { return len(keep) > 0 && !keep[p.Part] })
		if len(block.Panels) > 0 {
			chosen = append(chosen, block)
		}
	}
	return chosen, nil
}
