package figure

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// offScale is a value that the y axis does not reach.
type offScale struct {
	x, y   float64
	colour color.Color
}

// offScale lists the points and bars that lie beyond the y axis, and the middle of each line that does so
// altogether. Any other line is seen to leave the frame. A picture is cropped, and has none.
func (f *frame) offScale() []offScale {
	if f.isPicture() {
		return nil
	}
	var all []offScale
	for _, layer := range f.panel.Layers {
		switch l := layer.(type) {
		case Points:
			found, _ := f.beyondY(l.X, l.Y, l.Colour)
			all = append(all, found...)
		case Bars:
			found, _ := f.beyondY(l.X, l.Y, l.Colour)
			all = append(all, slices.DeleteFunc(found, func(bar offScale) bool { return bar.y == 0 })...)
		case Line:
			found, within := f.beyondY(l.X, l.Y, l.Colour)
			if l.Dotted {
				all = append(all, found...)
			} else if within == 0 && len(found) > 0 {
				all = append(all, found[len(found)/2])
			}
		}
	}
	return all
}

func (f *frame) isPicture() bool { return f.panel.Exact || holds[Map](f.panel) }

// beyondY parts the values within the x axis into those beyond the y axis, and a count of the others.
func (f *frame) beyondY(xs, ys []float64, colour color.Color) (beyond []offScale, within int) {
	for i, x := range xs {
		switch {
		case !f.x.shows(x) || f.x.excludes(x) || math.IsNaN(ys[i]):
		case f.y.excludes(ys[i]):
			beyond = append(beyond, offScale{x, ys[i], colour})
		default:
			within++
		}
	}
	return beyond, within
}

// markOffScale draws an arrow for each such value, with its tip on the edge that the value lies beyond.
func (f *frame) markOffScale() {
	for _, value := range f.offScale() {
		tip := f.at(value.x, f.y.clamp(value.y))
		inwards := f.em / 3
		if tip.Y > f.Center().Y {
			inwards = -inwards
		}
		left, right := tip.Add(vg.Point{X: -f.em / 4, Y: inwards}), tip.Add(vg.Point{X: f.em / 4, Y: inwards})
		tail := tip.Add(vg.Point{Y: 2.4 * inwards})
		f.StrokeLines(draw.LineStyle{Color: orBlack(value.colour), Width: thickLine}, []vg.Point{left, tip, right}, []vg.Point{tip, tail})
	}
}

// pointsBeyondX counts the markers that the x axis leaves out.
func (f *frame) pointsBeyondX() int {
	count := 0
	for i, layer := range f.panel.Layers {
		if points, ok := layer.(Points); ok && !points.Quiet && !f.isPicture() {
			count += f.series[i].dropped
		}
	}
	return count
}

// offScaleCaption is what the caption must add, so that it does not promise data which the axes hide.
func (p *page) offScaleCaption() string {
	marked, leftOut := 0, 0
	for _, f := range p.frames {
		marked += len(f.offScale())
		leftOut += f.pointsBeyondX()
	}
	text := ""
	if marked > 0 {
		text += fmt.Sprintf(" Arrows at the edge mark what is off the scale (%d in all).", marked)
	}
	if leftOut > 0 {
		text += fmt.Sprintf(" Points beyond the ends of the x axis are left out (%d in all).", leftOut)
	}
	return text
}
