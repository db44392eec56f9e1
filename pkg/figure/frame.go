package figure

import (
	"image"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// frame is a panel on a page. Its rectangle is the data's; all else stands in margins around that.
type frame struct {
	draw.Canvas
	typeface
	panel     Panel
	series    []series   // of each layer
	x, y      Axis       // with their ranges settled
	name      string     // its part's letter
	letter    string     // that, if it shows it
	colouring *colouring // of its map, if any
	bar       bool       // it shows the colour bar
	barRoom   vg.Length  // the height that is free for that
	cell      vg.Point   // the room that it has for its data, which an exact panel may not fill
	reserved  margins
	letterAt  vg.Point
	taken     []vg.Rectangle // by annotations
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

// newFrame settles the axes: x to hold all the data, and y what lies within x.
func newFrame(panel Panel, t typeface) *frame {
	f := &frame{typeface: t, panel: panel}
	if m, ok := mapOf(panel); ok {
		m = m.placed()
		panel.X.Min, panel.X.Max, panel.Y.Min, panel.Y.Max = m.Left, m.Right, m.Bottom, m.Top
	}
	x, y := noExtent(), noExtent()
	for _, layer := range panel.Layers {
		s := layer.data()
		if panel.X.Min != panel.X.Max {
			s = s.within(panel.X)
		}
		f.series = append(f.series, s)
		x.add(s.x...)
		x.add(s.reach[0]...)
		y.add(s.y...)
		y.add(s.reach[1]...)
		for i := 0; s.spread && i < len(s.z); i++ {
			y.add(s.y[i]-s.z[i], s.y[i]+s.z[i])
		}
	}
	if holds[Bars](panel) && panel.Y.Log {
		y.add(y.leastPositive / 2) // so that the lowest bar has a height
	}
	f.x, f.y = panel.X.spanning(x), panel.Y.spanning(y)
	if holds[Bars](panel) && panel.Y.Min == panel.Y.Max && y.low == 0 && !f.y.Log {
		f.y.Min = 0
	}
	return f
}

// at is where a point of the data lies on the page.
func (f *frame) at(x, y float64) vg.Point {
	return vg.Point{X: f.X(f.x.share(x)), Y: f.Y(f.y.share(y))}
}

func (f *frame) number(text string) label {
	return label{text: text, face: f.small()}.within(10 * f.em)
}

// xTicks also returns the height of their labels where those stand upright, and 0 where they lie level.
func (f *frame) xTicks() (ticks []Tick, upright vg.Length) {
	ticks = f.x.ticks(f.Size().X, func(text string) vg.Length { return f.number(text).width() + 0.8*f.em })
	if !f.x.Names || !slices.ContainsFunc(ticks, Tick.minor) {
		return ticks, 0
	}
	ticks = f.uprightTicks(f.x, f.Size().X)
	for _, tick := range ticks {
		upright = max(upright, f.number(tick.Label).width())
	}
	return ticks, upright
}

// xLabelDrop is how far the baseline of the x axis's label lies under the data.
func (f *frame) xLabelDrop(upright vg.Length) vg.Length {
	return tickGap*f.em + max(1.8*f.em, upright+1.1*f.em)
}

func (f *frame) uprightTicks(a Axis, height vg.Length) []Tick {
	room := 1.7 * f.em
	if a.Names {
		room = 0.9 * f.em
	}
	return a.ticks(height, func(string) vg.Length { return room })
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

func (c *colouring) axis() Axis {
	a := Axis{Label: c.Label, Min: c.low, Max: c.high}
	for i, name := range c.Levels {
		a.Ticks = append(a.Ticks, Tick{Value: float64(i), Label: name})
	}
	return a
}

// reserve widens the frame's margins to what it needs at its present size, and reports whether they grew.
func (f *frame) reserve() bool {
	m := margins{hairline, hairline, hairline, hairline}
	if !f.y.Hidden {
		_, m.left = f.uprightRoom(f.y, f.Size().Y)
		m.top, m.bottom = f.em/2, f.em/2
	}
	if f.letter != "" {
		m.left = max(m.left, label{text: f.letter, face: f.bold}.width()+f.em/2)
	}
	if f.bar {
		_, room := f.uprightRoom(f.colouring.axis(), f.barBox().Size().Y)
		m.right = (barGap+barWidth)*f.em + room
		m.top, m.bottom = f.em/2, f.em/2
	}
	ticks, upright := f.xTicks()
	for _, tick := range ticks {
		x, half := f.Size().X*vg.Length(f.x.share(tick.Value)), f.number(tick.Label).width()/2
		if upright > 0 {
			half = f.em / 2
		}
		m.left, m.right = max(m.left, half-x), max(m.right, x+half-f.Size().X)
	}
	switch {
	case !f.x.Hidden:
		m.bottom = f.xLabelDrop(upright) + 0.3*f.em
	case holds[ScaleBar](f.panel):
		m.bottom = lineHeight * f.em
	}
	_, lines := f.legend()
	if lines += len(f.title()); f.letter != "" {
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
	f.markOffScale()
	f.outline(f.Rectangle)
	ticks, upright := f.xTicks()
	for _, tick := range ticks {
		x := f.X(f.x.share(tick.Value))
		f.StrokeLine2(axisStyle(), x, f.Min.Y, x, f.Min.Y-f.tickLength(tick))
		text, along, up := f.number(tick.Label), vg.Length(middle), vg.Length(end)
		if upright > 0 {
			text.upright, along, up = true, end, middle
		}
		text.draw(c, vg.Point{X: x, Y: f.Min.Y - tickGap*f.em}, along, up)
	}
	if !f.x.Hidden {
		name := label{text: f.x.Label, face: f.regular}.within(f.cell.X + f.em/2)
		name.draw(c, vg.Point{X: f.Center().X, Y: f.Min.Y - f.xLabelDrop(upright)}, middle, start)
	}
	f.drawUpright(f.y, f.Rectangle, -1)
	if f.bar {
		f.drawBar()
	}

	f.drawHeading()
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
	left, height := f.Max.X+barGap*f.em, max(f.Size().Y, min(f.barRoom, uprightLabel*f.em))
	return vg.Rectangle{Min: vg.Point{X: left, Y: f.Max.Y - height}, Max: vg.Point{X: left + barWidth*f.em, Y: f.Max.Y}}
}

func (f *frame) drawBar() {
	box := f.barBox()
	strip := image.NewPaletted(image.Rect(0, 0, 1, len(f.colouring.colours)), f.colouring.colours)
	for i := range strip.Pix {
		strip.Pix[i] = uint8(len(strip.Pix) - 1 - i)
	}
	f.DrawImage(box, strip)
	f.outline(box)
	f.drawUpright(f.colouring.axis(), box, +1)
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
