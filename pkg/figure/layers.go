package figure

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Layer is something drawn in a panel.
type Layer interface {
	// data returns what the layer plots, for the axes' ranges and the CSV.
	data() series
	draw(f *frame)
}

func is[L Layer](layer Layer) bool {
	_, ok := layer.(L)
	return ok
}

func holds[L Layer](p Panel) bool { return slices.ContainsFunc(p.Layers, is[L]) }

// series is the numbers behind a layer.
type series struct {
	name    string
	x, y    []float64
	z       []float64 // a third quantity, if any
	zLabel  string
	dropped int                         // points beyond the x axis
	spread  bool                        // z is the half length of error bars
	reach   [2][]float64                // further values that the x and y axes must hold
	swatch  func(f *frame, at vg.Point) // draws its entry in the legend; nil for none
	unnamed bool                        // the name is for the CSV only
	guide   bool                        // it only guides the eye, and stays out of the CSV
}

// within drops the points that lie beyond the ends of the x axis.
func (s series) within(x Axis) series {
	if len(s.x) != len(s.y) || !slices.ContainsFunc(s.x, x.excludes) {
		return s
	}
	keep := func(values []float64) (kept []float64) {
		for i, v := range values {
			if !x.excludes(s.x[i]) {
				kept = append(kept, v)
			}
		}
		return kept
	}
	all := len(s.x)
	s.x, s.y, s.z = keep(s.x), keep(s.y), keep(s.z)
	s.dropped = all - len(s.x)
	return s
}

const (
	hairline  = vg.Length(0.5)
	thickLine = vg.Length(0.9)
)

// Line joins points. It breaks where a value is not finite, and a point that is left alone becomes a dot.
type Line struct {
	Name   string
	Quiet  bool // keeps the name out of the legend
	X, Y   []float64
	Colour color.Color
	Dashed bool
	Thin   bool
	Dotted bool // marks each point
}

func (l Line) style() draw.LineStyle {
	style := draw.LineStyle{Color: orBlack(l.Colour), Width: thickLine}
	if l.Thin {
		style.Width = hairline
	}
	if l.Dashed {
		style.Dashes = []vg.Length{3, 1.5}
	}
	return style
}

func (l Line) data() series {
	return series{name: l.Name, unnamed: l.Quiet, x: l.X, y: l.Y, swatch: func(f *frame, at vg.Point) {
		f.StrokeLine2(l.style(), at.X-f.em*0.65, at.Y, at.X+f.em*0.65, at.Y)
	}}
}

func (l Line) draw(f *frame) {
	runs := [][]vg.Point{nil}
	for i, x := range l.X {
		if last := len(runs) - 1; f.x.shows(x) && f.y.shows(l.Y[i]) {
			runs[last] = append(runs[last], f.at(x, l.Y[i]))
		} else {
			runs = append(runs, nil)
		}
	}
	for _, run := range f.ClipLinesXY(runs...) {
		f.StrokeLines(l.style(), envelope(run))
	}
	for _, run := range runs {
		if len(run) == 1 && f.Contains(run[0]) {
			f.DrawGlyphNoClip(draw.GlyphStyle{Color: orBlack(l.Colour), Radius: l.style().Width, Shape: draw.CircleGlyph{}}, run[0])
		}
	}
	if l.Dotted {
		Points{X: l.X, Y: l.Y, Colour: l.Colour, Size: 0.85}.draw(f)
	}
}

// envelope keeps the first, lowest, highest and last of the points that are too close along x to be told
// apart in print. So a line looks the same, and its size in a file is bounded by its width.
func envelope(line []vg.Point) (kept []vg.Point) {
	const near = hairline / 4
	for first, next := 0, 0; first < len(line); first = next {
		low, high := first, first
		for next++; next < len(line) && max(line[next].X-line[first].X, line[first].X-line[next].X) < near; next++ {
			if line[next].Y < line[low].Y {
				low = next
			} else if line[next].Y > line[high].Y {
				high = next
			}
		}
		for _, i := range slices.Compact([]int{first, min(low, high), max(low, high), next - 1}) {
			kept = append(kept, line[i])
		}
	}
	return kept
}

// Marker is the shape of a point.
type Marker int

// The markers. Numbers beyond these start again.
const (
	Dot Marker = iota
	Square
	Triangle
	Ring
	Box
	Pointer // stands above its point, and points down at it
	markers
)

// Points are markers, perhaps with error bars and labels.
type Points struct {
	Name       string
	Quiet      bool // keeps the name out of the legend
	X, Y       []float64
	Error      []float64 // half the length of each error bar
	ErrorLabel string    // what the error is, for the CSV
	Labels     []string  // above the points; one is left out where there is no free room
	Colour     color.Color
	Marker     Marker
	Size       float64 // 0 for 1
	Joined     bool    // by a line
}

func (p Points) data() series {
	return series{name: p.Name, unnamed: p.Quiet, x: p.X, y: p.Y, z: p.Error, zLabel: p.ErrorLabel, spread: true, swatch: p.mark}
}

func (p Points) radius(f *frame) vg.Length { return f.em / 5 * vg.Length(cmp.Or(p.Size, 1)) }

func (p Points) mark(f *frame, at vg.Point) {
	r := p.radius(f)
	if p.Marker%markers == Pointer {
		f.FillPolygon(orBlack(p.Colour), []vg.Point{{X: at.X, Y: at.Y - r}, {X: at.X + r, Y: at.Y + r}, {X: at.X - r, Y: at.Y + r}})
		return
	}
	shapes := [...]draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}}
	if p.Marker%markers == Triangle {
		r *= 1.3
	}
	f.DrawGlyphNoClip(draw.GlyphStyle{Color: orBlack(p.Colour), Radius: r, Shape: shapes[p.Marker%markers]}, at)
}

func (p Points) draw(f *frame) {
	if p.Joined {
		Line{X: p.X, Y: p.Y, Colour: p.Colour}.draw(f)
	}
	r := p.radius(f)
	for i, x := range p.X {
		if !f.x.shows(x) || !f.y.shows(p.Y[i]) || !f.Contains(f.at(x, p.Y[i])) {
			continue
		}
		at := f.at(x, p.Y[i])
		if p.Error != nil && p.Error[i] > 0 {
			style := Line{Colour: p.Colour, Thin: true}.style()
			for _, y := range []float64{p.Y[i] - p.Error[i], p.Y[i] + p.Error[i]} {
				tip := f.at(x, f.y.clamp(y))
				if f.StrokeLine2(style, at.X, at.Y, tip.X, tip.Y); !f.y.excludes(y) {
					f.StrokeLine2(style, tip.X-r, tip.Y, tip.X+r, tip.Y)
				}
			}
		}
		if p.Marker%markers == Pointer {
			at.Y = min(at.Y+2*r, f.Max.Y-r)
		}
		p.mark(f, at)
		if p.Labels != nil {
			f.annotate(label{text: p.Labels[i], face: f.small(), colour: p.Colour}, vg.Point{X: at.X, Y: at.Y + r + f.em/5})
		}
	}
}

// Bars stand on zero. They are translucent, so that two histograms can share a panel.
type Bars struct {
	Name   string
	X, Y   []float64 // the middle and the height of each
	Width  float64
	Colour Colour
}

// Histogram counts values in equal bins from low to high. Those beyond count in the outermost bins.
func Histogram(values []float64, low, high float64, bins int) Bars {
	b := Bars{X: make([]float64, bins), Y: make([]float64, bins), Width: (high - low) / float64(bins)}
	for i := range b.X {
		b.X[i] = low + (float64(i)+0.5)*b.Width
	}
	for _, v := range values {
		if bin := (v - low) / b.Width; !math.IsNaN(bin) {
			b.Y[int(max(0, min(float64(bins-1), bin)))]++
		}
	}
	return b
}

func (b Bars) data() series {
	s := series{name: b.Name, x: b.X, y: b.Y, swatch: func(f *frame, at vg.Point) { b.paint(f, swatchBox(f, at)) }}
	if len(b.X) > 0 {
		s.reach = [2][]float64{{slices.Min(b.X) - b.Width/2, slices.Max(b.X) + b.Width/2}, {0}}
	}
	return s
}

func (b Bars) paint(f *frame, box vg.Rectangle) {
	fill := color.NRGBAModel.Convert(b.Colour).(color.NRGBA)
	fill.A = 0x80
	f.SetColor(fill)
	f.Fill(box.Path())
	f.SetLineStyle(draw.LineStyle{Color: b.Colour, Width: hairline})
	f.Stroke(box.Path())
}

func (b Bars) draw(f *frame) {
	for i, x := range b.X {
		left, right, foot, top := f.x.clamp(x-b.Width/2), f.x.clamp(x+b.Width/2), f.y.clamp(0), f.y.clamp(b.Y[i])
		if finite(b.Y[i]) && left < right && foot != top {
			b.paint(f, vg.Rectangle{Min: f.at(left, foot), Max: f.at(right, top)})
		}
	}
}

func swatchBox(f *frame, at vg.Point) vg.Rectangle {
	half := vg.Point{X: f.em / 2, Y: f.em * 0.3}
	return vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}
}

// Band shades a range of x. It is drawn wide enough to see, however narrow it is.
type Band struct {
	Name     string
	From, To float64
	Colour   Colour
}

func (b Band) data() series {
	return series{name: b.Name, guide: b.Name == "", x: []float64{b.From, b.To}, swatch: func(f *frame, at vg.Point) {
		f.SetColor(b.Colour)
		f.Fill(swatchBox(f, at).Path())
	}}
}

func (b Band) draw(f *frame) {
	if f.x.excludes(b.From) && f.x.clamp(b.From) == f.x.clamp(b.To) {
		return
	}
	from, to := f.at(f.x.clamp(b.From), f.y.Min).X, f.at(f.x.clamp(b.To), f.y.Min).X
	from, to = min(from, to), max(from, to)
	widen := max(0, 2*hairline-(to-from)) / 2
	from, to = max(from-widen, f.Min.X), min(to+widen, f.Max.X)
	f.SetColor(b.Colour)
	f.Fill(vg.Rectangle{Min: vg.Point{X: from, Y: f.Min.Y}, Max: vg.Point{X: to, Y: f.Max.Y}}.Path())
}

// Rule is a dashed line across the panel, at a value of x or, if Level, of y.
type Rule struct {
	Name   string
	At     float64
	Level  bool
	Colour color.Color // nil for grey
}

func (r Rule) line() Line {
	return Line{Colour: cmp.Or(r.Colour, color.Color(Grey)), Thin: true, Dashed: true}
}

func (r Rule) data() series {
	s := series{name: r.Name, guide: r.Name == "", swatch: r.line().data().swatch, x: []float64{r.At}}
	if r.Level {
		s.x, s.y = nil, s.x
	}
	return s
}

func (r Rule) draw(f *frame) {
	l := r.line()
	if l.X, l.Y = []float64{r.At, r.At}, []float64{f.y.Min, f.y.Max}; r.Level {
		l.X, l.Y = []float64{f.x.Min, f.x.Max}, l.X
	}
	l.draw(f)
}
