// Package figure draws figures for print, on gonum/plot.
//
// A [Figure] is a plain description: blocks of panels, each with axes and layers of
// data. [Figure.Render] lays it out at a journal's column width, with the panels
// aligned and every label inside the page, and returns it as PDF, SVG and PNG, with
// the data that it plots as CSV. The same figure and style give the same bytes.
// [Edits] change ranges, scales, labels and colours without touching the description.
// A value beyond the y axis becomes an arrow at the edge, and the caption counts those.
// NaN is left out of the picture, and stays in the CSV.
//
// Of gonum/plot it uses the canvases, glyphs and fonts, and not plot.Plot. A Plot sizes
// its own margins, so its data area is whatever its labels leave. A figure for print needs
// the reverse: data areas that line up across grids of different columns, pictures of an
// exact aspect, colour bars that panels share, legends outside the data, and a height that
// follows from the width. Ticks must also be chosen for the room that their labels have,
// which a plot.Ticker is not told. So the layout and the axes are this package's own.
package figure

import (
	"cmp"
	"errors"
	"fmt"
	"image/png"
	"math"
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
	Caption string // of the whole; the captions of the panels that are drawn follow it, and all go into the files' metadata
	Note    string // is printed in a corner and ends the caption, such as "Simulated data"
	Key     string // names what made the figure, and goes into every file
}

// Block is a grid of panels that fills the figure's width, row by row.
type Block struct {
	Columns int // 0 for one row; fewer are used where the panels would be too narrow
	Panels  []Panel
}

// Panel is one pair of axes.
type Panel struct {
	Part    string // panels of one part share a letter, and are chosen together
	Title   string
	Caption string // whole sentences, which the figure's caption gives after the part's letter
	X, Y    Axis
	Aspect  float64 // width over height; 0 for 4:3
	Exact   bool    // the aspect must hold, as in a picture of a chip
	Layers  []Layer // drawn in order
}

// Style is how a figure is printed. The zero value suits a single column.
type Style struct {
	Width    float64  // mm
	Height   float64  // mm; 0 for what the panels need, up to a journal's page
	Serif    bool     // Liberation Serif, with the metrics of Times, for Liberation Sans, with those of Arial
	FontSize float64  // pt; 0 for 8
	DPI      int      // of the PNG; 0 for 300
	Parts    []string // those to draw, by name or letter; empty for all

	// FallbackFont is a TrueType or OpenType file for the characters that Liberation lacks. DejaVu Sans comes after it.
	FallbackFont []byte
	Edits
}

// Files are a figure in each format.
type Files struct {
	PDF, SVG, PNG, CSV []byte
	Caption            string   // the figure's and its panels', and what it must add about data that is off the scale
	Warnings           []string // of text that is cut short, and of data that has no place on its axes
}

// Limits that keep a figure within a few gigabytes while it is made.
const (
	maxPixels = 100e6 // of the PNG
	maxCells  = 8e6   // of all maps, each a row of the CSV
)

// Render draws the figure. It refuses text that it cannot draw.
func (f Figure) Render(style Style) (Files, error) {
	page, dpi, err := f.prepare(style)
	if err != nil {
		return Files{}, err
	}
	files := Files{Caption: page.Caption}
	var errs [4]error
	files.PDF, errs[0] = page.pdf()
	files.SVG, errs[1] = page.svg()
	files.PNG, errs[2] = page.png(page.raster(dpi), dpi, png.DefaultCompression)
	files.CSV, errs[3] = page.csv()
	files.Warnings = page.warnings()
	return files, cmp.Or(page.regular.fault(), errors.Join(errs[:]...))
}

// Preview draws the figure as a PNG of 256 colours alone, in a fraction of the time that [Figure.Render] takes.
func (f Figure) Preview(style Style) ([]byte, error) {
	page, dpi, err := f.prepare(style)
	if err != nil {
		return nil, err
	}
	file, err := page.png(inFewColours(page.raster(dpi)), dpi, png.BestSpeed)
	return file, cmp.Or(page.regular.fault(), err)
}

// Narrow draws the figure as an SVG of a single column, for a phone. Its panels take as many rows as they need.
func (f Figure) Narrow(style Style) ([]byte, error) {
	style.Width, style.Height, style.FontSize = SingleColumn, 0, usualFontSize
	f.Blocks = slices.Clone(f.Blocks)
	for i, block := range f.Blocks {
		if slices.ContainsFunc(block.Panels, func(p Panel) bool { return !p.X.Hidden }) { // only pictures stay side by side
			f.Blocks[i].Columns = 1
		}
	}
	page, err := layOutWithin(f, style, vg.Length(math.Inf(1)))
	if err != nil {
		return nil, err
	}
	return page.svg()
}

// prepare lays the figure out, and settles the PNG's resolution.
func (f Figure) prepare(style Style) (p *page, dpi int, err error) {
	p, err = layOut(f, style)
	if err != nil {
		return nil, 0, err
	}
	dpi = cmp.Or(style.DPI, 300)
	if pixels := p.width.Dots(float64(dpi)) * p.height.Dots(float64(dpi)); pixels > maxPixels {
		return nil, 0, fmt.Errorf("the PNG would have %.0f million pixels, and may have %.0f: lower dpi, width or height", pixels/1e6, maxPixels/1e6)
	}
	return p, dpi, nil
}
