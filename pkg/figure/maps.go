package figure

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Map is a grid of coloured cells, which fills its panel and sets the ranges of its axes. Row 0 is at the top.
type Map struct {
	Name       string
	Rows, Cols int
	Values     []float64 // row by row; a cell that is not finite is blanked out
	Scale      *Scale
	Numbers    bool // prints each cell's value in it
	// The cells stay out of the CSV, as those of a photograph would.
	Backdrop bool

	// A tint gives a cell a hue and keeps its darkness, so that it marks the cell without hiding it.
	// Tinted has 0 for each plain cell and k for one in Tints[k−1]. Up to 15 tints suit a grey scale.
	Tints  []Colour
	Tinted []uint8

	// The outer edges of the first and last column, and of the first and last row.
	// Left as 0, the cells' middles are at 0, 1, 2, …
	Left, Right, Top, Bottom float64

	graph *Graph // whose nodes stand in for the cells, in a map from [Graph.Map]
}

func (m Map) placed() Map {
	if m.Left == m.Right {
		m.Left, m.Right, m.Top, m.Bottom = -0.5, float64(m.Cols)-0.5, -0.5, float64(m.Rows)-0.5
	}
	return m
}

func mapOf(p Panel) (Map, bool) {
	if i := slices.IndexFunc(p.Layers, is[Map]); i >= 0 {
		return p.Layers[i].(Map), true
	}
	return Map{}, false
}

// cropped keeps the columns or rows that a range touches. It also returns their share of all.
func (m Map) cropped(d direction, low, high float64) (Map, float64, error) {
	m = m.placed()
	whole, window := m, image.Rect(0, 0, m.Cols, m.Rows)
	from, to, first, last := &m.Left, &m.Right, &window.Min.X, &window.Max.X
	if d == alongY {
		from, to, first, last = &m.Top, &m.Bottom, &window.Min.Y, &window.Max.Y
	}
	if m.graph != nil {
		share := (high - low) / (*to - *from)
		*from, *to = low, high
		return m, share, nil
	}
	const slack = 1e-9 // of a cell
	cells := float64(*last)
	size := (*to - *from) / cells
	p, q := (low-*from)/size, (high-*from)/size
	p, q = max(0, math.Floor(min(p, q)+slack)), min(cells, math.Ceil(max(p, q)-slack))
	if p >= q {
		return m, 0, fmt.Errorf("the map runs from %g to %g, and has no cell from %g to %g", *from, *to, low, high)
	}
	*from, *to, *first, *last = *from+p*size, *from+q*size, int(p), int(q)
	m.Rows, m.Cols = window.Dy(), window.Dx()
	m.Values, m.Tinted = cut(whole.Values, whole.Cols, window), cut(whole.Tinted, whole.Cols, window)
	return m, (q - p) / cells, nil
}

// cut returns a window of a grid, or nil if there is no grid.
func cut[T any](grid []T, cols int, window image.Rectangle) (kept []T) {
	for row := window.Min.Y; row < window.Max.Y && grid != nil; row++ {
		kept = append(kept, grid[row*cols:][window.Min.X:window.Max.X]...)
	}
	return kept
}

// Picture is a panel of the map without axes, in its true proportions, under further layers.
func (m Map) Picture(part, title string, over ...Layer) Panel {
	m = m.placed()
	return Panel{
		Part: part, Title: title, Exact: true, Aspect: math.Abs((m.Right - m.Left) / (m.Bottom - m.Top)),
		X:      Axis{Label: "Column", Hidden: true},
		Y:      Axis{Label: "Row", Hidden: true},
		Layers: append([]Layer{m}, over...),
	}
}

func (m Map) data() series {
	if m.Backdrop {
		return series{guide: true}
	}
	m = m.placed()
	s := series{name: m.Name, z: m.Values, zLabel: m.Scale.Label}
	if m.graph != nil {
		s.x, s.y = m.graph.X, m.graph.Y
		return s
	}
	for i := range m.Values {
		s.x = append(s.x, m.Left+(m.Right-m.Left)*(float64(i%m.Cols)+0.5)/float64(m.Cols))
		s.y = append(s.y, m.Top+(m.Bottom-m.Top)*(float64(i/m.Cols)+0.5)/float64(m.Rows))
	}
	return s
}

func (m Map) draw(f *frame) {
	if m.graph != nil {
		m.graph.draw(f, m.Values)
		return
	}
	colouring := f.colouring
	cells := image.NewPaletted(image.Rect(0, 0, m.Cols, m.Rows), append(slices.Clip(colouring.colours), colouring.blank))
	for i, v := range m.Values {
		if cells.Pix[i] = uint8(len(colouring.colours)); finite(v) {
			cells.Pix[i] = colouring.shade(v)
		}
	}
	if m.Tinted != nil {
		tint(cells, m.Tints, m.Tinted)
	}
	f.DrawImage(f.Rectangle, cells)
	if m.Numbers {
		s := m.data()
		for i, v := range m.Values {
			number := label{text: Minus(strconv.FormatFloat(v, 'g', 7, 64)), face: f.regular, colour: inkOn(cells.Palette[cells.Pix[i]])}
			number.within(f.Size().X/vg.Length(m.Cols)).draw(f, f.at(s.x[i], s.y[i]), middle, middle)
		}
	}
}

// enlarged repeats the cells of a map, so that no viewer can smooth their edges away.
func enlarged(img image.Image, width, height int) *image.Paletted {
	cells := img.(*image.Paletted)
	big := image.NewPaletted(image.Rect(0, 0, width, height), cells.Palette)
	cols, rows := cells.Rect.Dx(), cells.Rect.Dy()
	for y := range height {
		row := cells.Pix[(2*y+1)*rows/(2*height)*cols:]
		for x := range width {
			big.Pix[y*width+x] = row[(2*x+1)*cols/(2*width)]
		}
	}
	return big
}

// vectorSize is the pixels that a map has in PDF and SVG: a whole number to a cell, and about 300 an inch.
func vectorSize(box vg.Rectangle, img image.Image) (width, height int) {
	side := func(length vg.Length, cells int) int { return cells * int(math.Ceil(length.Dots(300)/float64(cells))) }
	return side(box.Size().X, img.Bounds().Dx()), side(box.Size().Y, img.Bounds().Dy())
}

// Circles are outlines, in the units of the x axis.
type Circles struct {
	Name, Unit string // for the CSV
	X, Y       []float64
	Diameters  []float64
	Colour     color.Color
	Width      float64 // of the stroke; 0 for a fine line
}

func (c Circles) data() series {
	return series{name: c.Name, x: c.X, y: c.Y, z: c.Diameters, zLabel: "Diameter (" + c.Unit + ")"}
}

func (c Circles) draw(f *frame) {
	unit := f.Size().X / vg.Length(math.Abs(f.x.Max-f.x.Min))
	style := draw.LineStyle{Color: orBlack(c.Colour), Width: max(0.3, unit*vg.Length(c.Width))}
	for i, diameter := range c.Diameters {
		radius := unit * vg.Length(diameter) / 2
		corners := 12 + 4*int(math.Sqrt(float64(radius))*1.5) // keeps within 0.05 pt of the circle
		outline := make([]vg.Point, corners+2)                // the ends overlap, and leave no notch
		for j := range outline {
			sin, cos := math.Sincos(2 * math.Pi * float64(j) / float64(corners))
			outline[j] = f.at(c.X[i], c.Y[i]).Add(vg.Point{X: radius * vg.Length(cos), Y: radius * vg.Length(sin)})
		}
		f.StrokeLines(style, f.ClipLinesXY(outline)...)
	}
}

// ScaleBar shows a round length along x, under the panel's right corner, where it hides nothing.
// A panel that shows its x axis has no need of it.
type ScaleBar struct{ Unit string }

func (ScaleBar) data() series { return series{} }

func (s ScaleBar) draw(f *frame) {
	if !f.x.Hidden {
		return
	}
	span := math.Abs(f.x.Max - f.x.Min)
	length := math.Pow10(int(math.Floor(math.Log10(span / 4))))
	for _, digit := range []float64{5, 2} {
		if digit*length <= span/4 {
			length *= digit
			break
		}
	}
	left, y := f.Max.X-f.Size().X*vg.Length(length/span), f.Min.Y-0.7*f.em
	f.StrokeLine2(draw.LineStyle{Color: Black, Width: f.em / 5}, left, y, f.Max.X, y)
	text := label{text: strconv.FormatFloat(length, 'g', 6, 64) + " " + s.Unit, face: f.small()}
	text.draw(f, vg.Point{X: left - f.em/3, Y: y}, end, middle)
}
