package draw

import (
	"slices"

	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Shot is a raw spectrum with the pump that gave it.
type Shot struct {
	Title      string
	Pump       pattern.Pump // without pixels where the shot has none
	Rows, Cols int
	Axis       []float64 // nm
	Counts     []float32
	Saturation float64 // 0 where unknown
}

// PumpScale has two levels, unless one of the pumps is grey.
func PumpScale(pumps ...pattern.Pump) *figure.Scale {
	if slices.ContainsFunc(pumps, pattern.Pump.IsGrey) {
		return &figure.Scale{Label: "Pump", Max: 1}
	}
	return &figure.Scale{Label: "Pump", Levels: []string{"off", "on"}}
}

// Panels draws the pump, if there is one, and then the spectrum. A rule marks a saturation that the spectrum comes near.
func (s Shot) Panels(scale *figure.Scale) []figure.Panel {
	spectrum := figure.Panel{
		Part: "spectra", Title: s.Title, Caption: "The raw spectrum of each.", Aspect: 2,
		X: figure.Axis{Label: "Wavelength (nm)"}, Y: figure.Axis{Label: "Intensity (counts)"},
		Layers: []figure.Layer{figure.Line{Name: "spectrum", Quiet: true, Thin: true, X: s.Axis, Y: Plotted(s.Counts)}},
	}
	if s.Saturation > 0 && float64(slices.Max(s.Counts)) > 0.8*s.Saturation {
		spectrum.Layers = append(spectrum.Layers, figure.Rule{Name: "Saturation", At: s.Saturation, Level: true, Colour: figure.Vermilion})
	}
	if s.Pump.Len() == 0 {
		return []figure.Panel{spectrum}
	}
	pump := figure.Map{Rows: s.Rows, Cols: s.Cols, Values: Plotted(s.Pump.Levels()), Scale: scale}
	return append(Captioned("The pump pattern of each.", pump.Picture("patterns", "")), spectrum)
}
