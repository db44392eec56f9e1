package plots

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// chipParams belong to the figures that show the chip from above.
type chipParams struct {
	// A pump pixel's width on a measured laser, in µm, for the scale bar. At 0, lengths are in pixels.
	PixelWidth float64 `min:"0" max:"100000" unit:"µm"`
	// Its height, in µm; 0 for a square.
	PixelHeight float64 `min:"0" max:"100000" unit:"µm"`
	draw.Params
}

func (p chipParams) Check() error {
	if p.PixelHeight > 0 && p.PixelWidth == 0 {
		return errors.New("pixel_height needs pixel_width too")
	}
	return p.Params.Check()
}

// chipView draws maps on the pump's grid, with as much of the geometry as is known.
type chipView struct {
	rows, cols    int
	width, height float64 // of a pixel
	unit          string
	array         *steps.MicroringArray // nil for a laser of unknown geometry
}

// view takes the shape [n, rows, cols] of what will be drawn. The device may be nil, or a real one.
func (p chipParams) view(device steps.Device, shape []int, origin steps.Origin) (chipView, error) {
	v := chipView{rows: shape[1], cols: shape[2], width: 1, height: 1, unit: "px"}
	if p.PixelWidth > 0 {
		v.width, v.height, v.unit = p.PixelWidth, p.PixelWidth, "µm"
	}
	if p.PixelHeight > 0 {
		v.height = p.PixelHeight
	}
	truth, simulated := device.(simulatedArray)
	if !simulated {
		return v, nil
	}
	array := truth.AsMicroringArray()
	switch {
	case !origin.Simulated:
		return v, errors.New("the data was measured, so a simulated device's rings do not belong on it: leave the device input out")
	case !slices.Equal(array.Profiles.Shape[1:], shape[1:]):
		return v, fmt.Errorf("the data has %d rows and %d cols, and the device another grid: give the device that took the shots, or none", v.rows, v.cols)
	}
	v.width, v.height, v.unit, v.array = array.PixelWidth, array.PixelHeight, "µm", &array
	return v, nil
}

// picture is a map without axes.
func (v chipView) picture(part, title string, values []float64, scale *figure.Scale, over ...figure.Layer) figure.Panel {
	m := figure.Map{Rows: v.rows, Cols: v.cols, Values: values, Scale: scale, Right: v.width * float64(v.cols), Bottom: v.height * float64(v.rows)}
	panel := m.Picture(part, title, over...)
	panel.X.Label, panel.Y.Label = "x ("+v.unit+")", "y ("+v.unit+")"
	return panel
}

// withScaleBar adds a scale bar to the last of some pictures.
func (v chipView) withScaleBar(panels ...figure.Panel) []figure.Panel {
	last := &panels[len(panels)-1]
	last.Layers = append(last.Layers, figure.ScaleBar{Unit: v.unit})
	return panels
}

// rings outlines the waveguides, where they are known: by their middles, or by both edges.
func (v chipView) rings(edges bool) []figure.Layer {
	if v.array == nil {
		return nil
	}
	outline := func(name string, wider float64) figure.Layer {
		return figure.Circles{Name: name, Unit: "µm", X: v.array.X, Y: v.array.Y, Diameters: shifted(v.array.Diameters, wider), Colour: figure.Grey}
	}
	if edges {
		return []figure.Layer{outline("inner edge", -v.array.RingWidth), outline("outer edge", v.array.RingWidth)}
	}
	return []figure.Layer{outline("ring", 0)}
}

func levelsOf(pump pattern.Pump) []float64 {
	levels := make([]float64, pump.Len())
	pump.AddTo(levels)
	return levels
}

func gainScale() *figure.Scale { return &figure.Scale{Label: "Gain (norm.)", Signed: true, Max: 1} }

// unitPeak scales a profile so that its largest magnitude is 1.
func unitPeak(profile []float64) []float64 {
	peak, scaled := max(slices.Max(profile), -slices.Min(profile), math.SmallestNonzeroFloat64), slices.Clone(profile)
	for i := range scaled {
		scaled[i] /= peak
	}
	return scaled
}

func shifted(values []float64, by float64) []float64 {
	moved := slices.Clone(values)
	for i := range moved {
		moved[i] += by
	}
	return moved
}
