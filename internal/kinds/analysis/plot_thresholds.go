package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/threshold"
)

// drawThresholds is the figure of fit-thresholds. The advice may be nil.
func drawThresholds(data steps.Modes, against string, fit threshold.Result, advice *advice) draw.Drawing {
	whole := fit.Whole
	pump := figure.Axis{Label: against}
	// Where there is a threshold, each panel of the sweep has it behind its data.
	var behind []figure.Layer
	title := "No threshold: " + whole.Basis.String()
	if !math.IsNaN(whole.Threshold) {
		behind = []figure.Layer{
			figure.Band{From: whole.Threshold - whole.ThresholdError, To: whole.Threshold + whole.ThresholdError, Colour: figure.Vermilion.Tint(0.2)},
			figure.Rule{At: whole.Threshold},
		}
		title = "Threshold " + withError(whole.Threshold, whole.ThresholdError)
	}
	panel := func(part, title, caption string, y figure.Axis, layers ...figure.Layer) figure.Panel {
		return figure.Panel{Part: part, Title: title, Caption: caption, Aspect: 1.5, X: pump, Y: y, Layers: slices.Concat(behind, layers)}
	}

	panels := []figure.Panel{
		panel("light", title, "The power of the lasing modes together.", figure.Axis{Label: "Light (counts)"}, lightLayers(whole)...),
		panel("width", "", "The width of the strongest line.", figure.Axis{Label: "Line width (nm)"}, widthPoints(data, data.Conditions[against])),
		panel("modes", "", "The power of the strongest modes.", figure.Axis{Label: "Light of a mode (counts)", Log: true}, strongestModes(data.Wavelengths, fit.Modes)...),
	}
	caption := fmt.Sprintf("How the laser starts to lase in a sweep of %s.", against)
	if len(behind) > 0 {
		panels = append(panels, thresholdsPanel(data, against, fit.Modes))
		caption += " A dashed line in a shaded band marks its threshold, with one standard deviation each way."
	}
	if advice != nil {
		panels = append(panels, advice.panels()...)
		caption += " " + advice.String()
	}
	blocks := []figure.Block{{Columns: draw.EvenColumns(len(panels), 3), Panels: panels}}
	return draw.Drawing{Width: figure.DoubleColumn, Simulated: data.Origin.Simulated, Caption: caption, Blocks: blocks}
}

// withError writes a value to the second digit of its error.
func withError(value, deviation float64) string {
	decimals := 1 - int(math.Floor(math.Log10(deviation)))
	if decimals > 6 || decimals < -4 {
		return figure.Minus(fmt.Sprintf("%.4g ± %.2g", value, deviation))
	}
	decimals = max(decimals, 0)
	return figure.Minus(fmt.Sprintf("%.*f ± %.*f", decimals, value, decimals, deviation))
}

func coordinates(points []threshold.Point) (pumps, powers []float64) {
	for _, p := range points {
		pumps = append(pumps, p.Pump)
		powers = append(powers, p.Power)
	}
	return pumps, powers
}

// dotSize makes the dots of a dense sweep smaller.
func dotSize(points int) float64 { return max(0.35, min(1, 8/math.Sqrt(float64(points)))) }

func lightLayers(whole threshold.Estimate) []figure.Layer {
	measured := figure.Points{Name: "Measured", Size: dotSize(len(whole.Points))}
	measured.X, measured.Y = coordinates(whole.Points)
	layers := []figure.Layer{measured}
	if whole.Curve != nil {
		curve := figure.Line{Name: "Fit", Colour: figure.Vermilion}
		curve.X, curve.Y = coordinates(whole.Curve)
		layers = append(layers, curve)
	}
	if whole.Outliers != nil {
		outliers := figure.Points{Name: "Far off", Colour: figure.Blue, Marker: figure.Ring, Size: 1.9}
		outliers.X, outliers.Y = coordinates(whole.Outliers)
		layers = append(layers, outliers)
	}
	return layers
}

// widthPoints gives the median width of each shot's strongest line, at each value of the pump
// at which most shots have a line.
func widthPoints(data steps.Modes, pump []float64) figure.Points {
	widths, shots := map[float64][]float64{}, map[float64]int{}
	for i := range data.Widths.Len() {
		powers := data.Intensities.Row(i)
		if len(powers) == 0 || math.IsNaN(pump[i]) {
			continue
		}
		shots[pump[i]]++
		width := float64(data.Widths.Row(i)[slices.Index(powers, slices.Max(powers))])
		if width > 0 {
			widths[pump[i]] = append(widths[pump[i]], width)
		}
	}
	maps.DeleteFunc(widths, func(pump float64, seen []float64) bool { return 2*len(seen) < shots[pump] })
	points := figure.Points{Name: "Strongest line", X: slices.Sorted(maps.Keys(widths)), Size: dotSize(len(widths))}
	for _, value := range points.X {
		points.Y = append(points.Y, statistic.Median(widths[value]))
	}
	return points
}

// strongestModes draws the power of a few modes, where they are seen.
func strongestModes(wavelengths []float64, modes []threshold.Estimate) []figure.Layer {
	const shown = 5
	peaks, order := make([]float64, len(modes)), make([]int, len(modes))
	for m, mode := range modes {
		_, powers := coordinates(mode.Points)
		peaks[m], order[m] = slices.Max(powers), m
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(peaks[b], peaks[a]) })
	var layers []figure.Layer
	for k, m := range slices.Sorted(slices.Values(order[:min(shown, len(order))])) {
		line := figure.Line{Name: draw.Nanometres(wavelengths, m), Colour: figure.Nth(k), Thin: true, Dotted: len(modes[m].Points) <= 100}
		line.X, line.Y = coordinates(modes[m].Points)
		for i, power := range line.Y {
			if power <= 0 {
				line.Y[i] = math.NaN()
			}
		}
		layers = append(layers, line)
	}
	return layers
}

func thresholdsPanel(data steps.Modes, against string, modes []threshold.Estimate) figure.Panel {
	panel := figure.Panel{Part: "thresholds", Aspect: 1.5, X: figure.Axis{Label: "Wavelength (nm)"}, Y: figure.Axis{Label: "Threshold in " + against}}
	panel.Caption = "Each mode's own threshold, with one standard deviation each way."
	for _, style := range []struct {
		basis threshold.Basis
		set   figure.Points
	}{
		{threshold.Fitted, figure.Points{Name: "Fitted", Colour: figure.Vermilion}},
		{threshold.Bracketed, figure.Points{Name: "Bracketed", Colour: figure.Grey, Marker: figure.Ring}},
	} {
		set := style.set
		set.ErrorLabel = "Standard deviation"
		for m, mode := range modes {
			if mode.Basis == style.basis {
				set.X = append(set.X, data.Wavelengths[m])
				set.Y = append(set.Y, mode.Threshold)
				set.Error = append(set.Error, mode.ThresholdError)
			}
		}
		if len(set.X) > 0 {
			panel.Layers = append(panel.Layers, set)
		}
	}
	return panel
}
