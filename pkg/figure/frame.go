package figure

import (
	"image"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// frame is a panel on a page. Its rectangle is the data's; all else stands in margins around that.
type frame struct {
	draw.Canvas
	typeface
	panel      Panel
	series     []series // of each layer
	x, y       Axis     // with their ranges settled
	letter     string   // of its part
	lettered   bool     // it shows the letter
	bar        *colouring
	colourings map[*Scale]colouring
	cell       vg.Point // the room that it has for its data, which an exact panel may not fill
	reserved   margins
	letterAt   vg.Point
	taken      []vg.Rectangle // by annotations
}

// margins are the room that a frame needs around its data.
type margins struct{ left, right, bottom, top vg.Length }

// Distances, in ems.
const (
	tickLength   = 0.35
	tickGap      = 0.6 // from the axis to its numbers
	lineHeight   = 1.25
	barGap       = 0.6
	barWidth     = 0.8
	swatchRoom   = 1.7
	uprightLabel = 7 // the least height for an axis and its label
)

func newFrame(panel Panel, t typeface) *frame {
	f := &frame{typeface: t, panel: panel}
	x, y := noExtent(), noExtent()
	for _, layer := range panel.Layers {
		s := layer.data()
		f.series = append(f.series, s)
		x.add(s.x...)
		x.add(s.reach[0]...)
		y.add(s.y...)
		y.add(s.reach[1]...)
	}
	if m, ok := mapOf(panel); ok {
		m = m.placed()
		panel.X.Min, panel.X.Max, panel.Y.Min, panel.Y.Max = m.Left, m.Right, m.Bottom, m.Top
	}
	f.x, f.y = panel.X.spanning(x), panel.Y.spanning(y)
	if holds[Bars](panel) && panel.Y.Min == panel.Y.Max && y.low == 0 && !f.y.Log {
		f.y.Min = 0
	}
	return f
}

func holds[L Layer](p Panel) bool {
	return slices.ContainsFunc(p.Layers, func(layer Layer) bool { _, ok := layer.(L); return ok })
}

// at is where a point of the data lies on the page.
func (f *frame) at(x, y float64) vg.Point {
	return vg.Point{X: f.X(f.x.share(x)), Y: f.Y(f.y.share(y))}
}

func (f *frame) number(text string) label {
	return label{text: text, face: f.small()}.within(10 * f.em)
}

func (f *frame) xTicks() []Tick {
	return f.x.ticks(f.Size().X, func(text string) vg.Length { return f.number(text).width() + 0.8*f.em })
}

func (f *frame) uprightTicks(a Axis, height vg.Length) []Tick {
	return a.ticks(height, func(string) vg.Length { return 1.7 * f.em })
}

// uprightRoom is the width of an upright axis's ticks and numbers, and of those with its label.
func (f *frame) uprightRoom(a Axis, height vg.Length) (numbers, all vg.Length) {
	if a.Hidden {
		return 0, 0
	}
	for _, tick := range f.uprightTicks(a, height) {
		numbers = max(numbers, tickGap*f.em+f.number(tick.Label).width())
	}
	if a.Label == "" {
		return numbers, numbers
	}
	return numbers, numbers + 1.4*f.em
}

func (c colouring) axis() Axis {
	a := Axis{Label: c.Label, Min: c.low, Max: c.high}
	for i, name := range c.Levels {
		a.Ticks = append(a.Ticks, Tick{Value: float64(i), Label: name})
	}
	return a
}

// title is no line, or one, or two where it is too long and has a comma to break at.
func (f *frame) title() []label {
	room, texts := (f.cell.X+f.Size().X)/2, []string{f.panel.Title}
	if f.panel.Title == "" {
		return nil
	} else if (label{text: f.panel.Title, face: f.regular}).width() > room {
		texts = strings.SplitN(f.panel.Title, ", ", 2)
	}
	var lines []label
	for _, text := range texts {
		lines = append(lines, label{text: text, face: f.regular}.within(room))
	}
	return lines
}

// legendEntry is a series and its place in the legend, which stands above the data and so hides none.
type legendEntry struct {
	series
	text label
	x    vg.Length
	line int
}

func (f *frame) legend() (entries []legendEntry, lines int) {
	x := f.Size().X
	for _, s := range f.series {
		if s.name == "" || s.unnamed || s.swatch == nil {
			continue
		}
		text := label{text: s.name, face: f.small()}.within(f.Size().X - swatchRoom*f.em)
		width := swatchRoom*f.em + text.width()
		if x+width > f.Size().X {
			x, lines = 0, lines+1
		}
		entries = append(entries, legendEntry{s, text, x, lines - 1})
		x += width + 0.8*f.em
	}
	return entries, lines
}

// reserve widens the frame's margins to what it needs at its present size, and reports whether they grew.
func (f *frame) reserve() bool {
	m := margins{hairline, hairline, hairline, hairline}
	if !f.y.Hidden {
		_, m.left = f.uprightRoom(f.y, f.Size().Y)
		m.top, m.bottom = f.em/2, f.em/2
	}
	if f.lettered {
		m.left = max(m.left, label{text: f.letter, face: f.bold}.width()+f.em/2)
	}
	if f.bar != nil {
		_, room := f.uprightRoom(f.bar.axis(), f.barBox().Size().Y)
		m.right = (barGap+barWidth)*f.em + room
		m.top, m.bottom = f.em/2, f.em/2
	}
	for _, tick := range f.xTicks() {
		x, half := f.Size().X*vg.Length(f.x.share(tick.Value)), f.number(tick.Label).width()/2
		m.left, m.right = max(m.left, half-x), max(m.right, x+half-f.Size().X)
	}
	switch {
	case !f.x.Hidden:
		m.bottom = (tickGap + 2.1) * f.em
	case holds[ScaleBar](f.panel):
		m.bottom = lineHeight * f.em
	}
	_, lines := f.legend()
	if lines += len(f.title()); f.lettered {
		lines = max(lines, 1)
	}
	if lines > 0 {
		m.top = (0.15 + vg.Length(lines)*lineHeight) * f.em
	}
	old := f.reserved
	f.reserved = margins{max(old.left, m.left), max(old.right, m.right), max(old.bottom, m.bottom), max(old.top, m.top)}
	return f.reserved != old
}

func (f *frame) draw(c vg.Canvas) {
	f.Canvas.Canvas, f.taken = c, nil
	for _, layer := range f.panel.Layers {
		layer.draw(f)
	}
	f.outline(f.Rectangle)
	for _, tick := range f.xTicks() {
		x := f.X(f.x.share(tick.Value))
		f.StrokeLine2(axisStyle(), x, f.Min.Y, x, f.Min.Y-f.tickLength(tick))
		f.number(tick.Label).draw(c, vg.Point{X: x, Y: f.Min.Y - tickGap*f.em}, middle, end)
	}
	if !f.x.Hidden {
		name := label{text: f.x.Label, face: f.regular}.within(f.cell.X + f.em/2)
		name.draw(c, vg.Point{X: f.Center().X, Y: f.Min.Y - (tickGap+1.8)*f.em}, middle, start)
	}
	f.drawUpright(f.y, f.Rectangle, -1)
	if f.bar != nil {
		f.drawBar()
	}

	entries, lines := f.legend()
	baseline := func(line int) vg.Length { return f.Max.Y + (0.45+vg.Length(lines-1-line)*lineHeight)*f.em }
	for _, e := range entries {
		e.swatch(f, vg.Point{X: f.Min.X + e.x + 0.65*f.em, Y: baseline(e.line) + e.text.height()/2})
		e.text.draw(c, vg.Point{X: f.Min.X + e.x + swatchRoom*f.em, Y: baseline(e.line)}, start, start)
	}
	for i, line := range f.title() {
		line.draw(c, vg.Point{X: f.Min.X, Y: f.letterAt.Y - vg.Length(i)*lineHeight*f.em}, start, start)
	}
	if f.lettered {
		label{text: f.letter, face: f.bold}.draw(c, f.letterAt, start, start)
	}
}

func axisStyle() draw.LineStyle { return draw.LineStyle{Color: Black, Width: hairline} }

func (f *frame) outline(box vg.Rectangle) {
	f.SetLineStyle(axisStyle())
	f.Stroke(box.Path())
}

func (f *frame) tickLength(t Tick) vg.Length {
	if t.minor() {
		return tickLength * f.em / 2
	}
	return tickLength * f.em
}

// drawUpright draws an axis on the left of a box (side −1) or on its right (+1).
func (f *frame) drawUpright(a Axis, box vg.Rectangle, side vg.Length) {
	if a.Hidden {
		return
	}
	x, height := box.Min.X+(1+side)/2*box.Size().X, box.Size().Y
	for _, tick := range f.uprightTicks(a, height) {
		y := box.Min.Y + height*vg.Length(a.share(tick.Value))
		f.StrokeLine2(axisStyle(), x, y, x+side*f.tickLength(tick), y)
		f.number(tick.Label).draw(f, vg.Point{X: x + side*tickGap*f.em, Y: y}, (1-side)/2, middle)
	}
	numbers, _ := f.uprightRoom(a, height)
	name := label{text: a.Label, face: f.regular, upright: true}.within(height + f.em/2)
	name.draw(f, vg.Point{X: x + side*(numbers+0.85*f.em), Y: box.Min.Y + height/2}, middle, middle)
}

// barBox is as tall as the data, and taller beside a flat picture.
func (f *frame) barBox() vg.Rectangle {
	left, height := f.Max.X+barGap*f.em, max(f.Size().Y, min(f.cell.Y, uprightLabel*f.em))
	return vg.Rectangle{Min: vg.Point{X: left, Y: f.Max.Y - height}, Max: vg.Point{X: left + barWidth*f.em, Y: f.Max.Y}}
}

func (f *frame) drawBar() {
	box := f.barBox()
	strip := image.NewPaletted(image.Rect(0, 0, 1, len(f.bar.colours)), f.bar.colours)
	for i := range strip.Pix {
		strip.Pix[i] = uint8(len(strip.Pix) - 1 - i)
	}
	f.DrawImage(box, strip)
	f.outline(box)
	f.drawUpright(f.bar.axis(), box, +1)
}

// annotate writes a label above a point, inside the frame. It goes up a line or two to clear other labels, or is left out.
func (f *frame) annotate(l label, at vg.Point) {
	half := l.width()/2 + f.em/8
	at.X = max(f.Min.X+half, min(f.Max.X-half, at.X))
	for range 3 {
		box := vg.Rectangle{Min: vg.Point{X: at.X - half, Y: at.Y}, Max: vg.Point{X: at.X + half, Y: at.Y + l.height() + f.em/6}}
		if i := slices.IndexFunc(f.taken, func(other vg.Rectangle) bool { return overlap(box, other) }); i >= 0 {
			at.Y = f.taken[i].Max.Y
			continue
		}
		if box.Max.Y <= f.Max.Y {
			f.taken = append(f.taken, box)
			l.draw(f, at, middle, start)
		}
		return
	}
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}
