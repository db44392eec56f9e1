package gain

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Placement is how a sample lies, against how it lay when its model was fitted. The zero value is no change.
//
// The model stays in the sample's own frame, where its shots still hold. [Model.Placed]
// carries it into the pump's frame, and [Placement.OnSample] carries a new shot the other way.
type Placement struct {
	Rows, Cols float64 // pixels by which the sample has moved
	Turn       float64 // degrees, anticlockwise as a picture shows it, about the middle of the grid and before the move
	ExtraPower float64 // the share by which the pump seems stronger
	ExtraLight float64 // the share by which the detector collects more of the light
}

// String tells the move and the turn.
func (p Placement) String() string {
	return fmt.Sprintf("%+.1f rows, %+.1f columns and a turn of %+.1f°", p.Rows, p.Cols, p.Turn)
}

// distance is the root mean square of how far each pixel lies from its place in another placement, in pixels.
func (p Placement) distance(other Placement, s Setup) float64 {
	radius := math.Sqrt(float64(s.Rows*s.Rows+s.Cols*s.Cols) / 12)
	return math.Hypot(math.Hypot(p.Rows-other.Rows, p.Cols-other.Cols), radius*(p.Turn-other.Turn)*math.Pi/180)
}

// A link is the share of one pixel of the sample that lies under one pixel of the pump.
type link struct {
	sample, pump int
	share        float64
}

// links interpolates bilinearly.
func (p Placement) links(s Setup) []link {
	middleRow, middleCol := float64(s.Rows-1)/2, float64(s.Cols-1)/2
	sin, cos := math.Sincos(p.Turn * math.Pi / 180)
	links := make([]link, 0, 4*s.Rows*s.Cols)
	for sample := range s.Rows * s.Cols {
		y, x := float64(sample/s.Cols)-middleRow, float64(sample%s.Cols)-middleCol
		row := middleRow - sin*x + cos*y + p.Rows
		col := middleCol + cos*x + sin*y + p.Cols
		top, left := int(math.Floor(row)), int(math.Floor(col))
		for r := max(top, 0); r <= min(top+1, s.Rows-1); r++ {
			for c := max(left, 0); c <= min(left+1, s.Cols-1); c++ {
				if share := (1 - math.Abs(row-float64(r))) * (1 - math.Abs(col-float64(c))); share > 0 {
					links = append(links, link{sample, r*s.Cols + c, share})
				}
			}
		}
	}
	return links
}

// underPump carries a map of the sample into the pump's frame.
func underPump(links []link, values []float64) []float64 {
	carried := make([]float64, len(values))
	for _, l := range links {
		carried[l.pump] += l.share * values[l.sample]
	}
	return carried
}

// Carry moves a map of the sample into the pump's frame.
func (p Placement) Carry(rows, cols int, values []float64) []float64 {
	return underPump(p.links(Setup{Rows: rows, Cols: cols}), values)
}

// OnSample returns the shot that would have done the same to the sample where it first lay.
func (p Placement) OnSample(s Setup, shot Shot) Shot {
	if p == (Placement{}) {
		return shot
	}
	pump, seen := levels(shot.Pattern), make([]float64, shot.Pattern.Len())
	for _, l := range p.links(s) {
		seen[l.sample] += l.share * pump[l.pump]
	}
	shot.Pattern = pumpOf(seen)
	shot.ExtraPower = (1+shot.ExtraPower)*(1+p.ExtraPower) - 1
	shot.Heights = slices.Clone(shot.Heights)
	for m := range shot.Heights {
		shot.Heights[m] /= float32(1 + p.ExtraLight)
	}
	return shot
}

// Placed returns the model as the pump and the detector see it, once the sample has a placement.
func (m *Model) Placed(p Placement) *Model {
	if p == (Placement{}) {
		return m
	}
	light := 1 + p.ExtraLight
	gain := light * response(m.PowerResponse, p.ExtraPower)
	placed, links := *m, p.links(m.Setup)
	placed.Spontaneous *= light
	placed.Modes = slices.Clone(m.Modes)
	for n := range placed.Modes {
		mode := &placed.Modes[n]
		total := gain * mode.total()
		mode.Gain = underPump(links, mode.Gain)
		floats.Scale(gain, mode.Gain)
		if mode.Uncertainty != nil {
			mode.Uncertainty = underPump(links, mode.Uncertainty)
			floats.Scale(gain, mode.Uncertainty)
		}
		mode.Outside = max(total-floats.Sum(mode.Gain), 0)
		mode.Loss *= light
		mode.Noise *= light
		mode.Margin *= light
	}
	return &placed
}
