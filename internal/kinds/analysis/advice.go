package analysis

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/threshold"
)

// exposureName is that of the setting to which the height of the lines is proportional.
const exposureName = "exposure"

// advice is what a sweep of a patterned pump says of a full run.
type advice struct {
	against   string
	outlooks  []threshold.Outlook
	suitable  threshold.Outlook
	exposure  float64 // to which the peaks refer; 1 where the shots do not say
	allowed   *steps.Range
	isUniform bool    // the sweep had no other pattern
	isStated  bool    // the shots say what their exposure was
	headroom  float64 // counts, from the dark level to saturation; 0 where unknown
}

// adviceOf returns nil where the sweep says nothing of a full run.
func adviceOf(data steps.Modes, against string, sweep threshold.Sweep) (*advice, error) {
	pumps := inputs.Pumps(data.Pumps)
	isOne := !slices.ContainsFunc(pumps, func(p pattern.Pump) bool { return !p.Equal(pumps[0]) })
	if len(pumps) == 0 || isOne && pumps[0].Mean() < 1 || against == exposureName || data.Widths.Len() == 0 {
		return nil, nil
	}
	a := &advice{against: against, isUniform: isOne, exposure: 1, headroom: data.Origin.Saturation}
	if len(data.Origin.Reference) > 0 && a.headroom > 0 {
		a.headroom -= float64(slices.Min(data.Origin.Reference))
	}
	peaks := tallestLines(data)
	if exposures := data.Conditions[exposureName]; len(exposures) > 0 && slices.Min(exposures) > 0 {
		a.exposure, a.isStated = slices.Max(exposures), true
		for i := range peaks {
			peaks[i] *= a.exposure / exposures[i]
		}
	}
	if allowed, known := data.Origin.Ranges[exposureName]; known {
		a.allowed = &allowed
	}
	var err error
	a.outlooks, err = threshold.Trial{Sweep: sweep, Peaks: peaks, Uniform: isOne}.Outlooks()
	suitable, lases := threshold.Suitable(a.outlooks)
	if !lases {
		return nil, err
	}
	a.suitable = suitable
	return a, nil
}

// tallestLines gives the height of each shot's tallest line, from its power and its width.
func tallestLines(data steps.Modes) []float64 {
	peaks := make([]float64, data.Intensities.Len())
	for i := range peaks {
		for m, power := range data.Intensities.Row(i) {
			if width := float64(data.Widths.Row(i)[m]); width > 0 {
				peaks[i] = max(peaks[i], float64(power)*data.Origin.LineWidth/width)
			}
		}
	}
	return peaks
}

// exposureAt is the exposure that suits an outlook, to two digits, whether or not the instrument allows it.
func (a *advice) exposureAt(o threshold.Outlook) float64 {
	if a.headroom <= 0 || o.Peak <= 0 {
		return math.NaN()
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", a.exposure*o.ExposureFactor(a.headroom)), 64)
	return rounded
}

// suggestedExposure is the nearest to the suitable one that the instrument allows.
func (a *advice) suggestedExposure() float64 {
	exposure := a.exposureAt(a.suitable)
	if a.allowed == nil {
		return exposure
	}
	return min(max(exposure, a.allowed.Min), a.allowed.Max)
}

func (a *advice) store(result *steps.Thresholds) {
	result.SuggestedPump, result.SuggestedExposure, result.ExpectedModes = a.suitable.Pump, a.suggestedExposure(), a.suitable.Modes
	for _, o := range a.outlooks {
		result.Outlook.Values = append(result.Outlook.Values, o.Pump)
		result.Outlook.Modes = append(result.Outlook.Modes, o.Modes)
		result.Outlook.PeakShares = append(result.Outlook.PeakShares, a.peakShare(o))
	}
}

// peakShare is the tallest line over the detector's headroom, or NaN.
func (a *advice) peakShare(o threshold.Outlook) float64 {
	if a.headroom <= 0 {
		return math.NaN()
	}
	return o.Peak / a.headroom
}

// String is the advice in sentences.
func (a *advice) String() string {
	text := fmt.Sprintf("For a full run, take %s %.4g: about %.0f modes will lase.", a.against, a.suitable.Pump, a.suitable.Modes)
	if a.isUniform {
		text += " Random patterns may bring out more."
	}
	if a.suitable == a.outlooks[len(a.outlooks)-1] {
		text += " That is the top of the sweep, and more may lase above it."
	}
	if a.headroom <= 0 {
		return text + fmt.Sprintf(" The tallest peak will be about %.3g counts; the detector's saturation is not known.", a.suitable.Peak)
	}
	share, exposure := a.peakShare(a.suitable), a.suggestedExposure()
	verdict := "so nothing will clip"
	if share > 1 {
		verdict = "so peaks will clip"
	} else if share > 0.9 {
		verdict = "so a few peaks may clip"
	}
	text += fmt.Sprintf(" At this exposure the tallest peak will take %.0f%% of the detector's range, %s.", 100*share, verdict)
	switch {
	case !a.isStated:
		return text + fmt.Sprintf(" Take %g times this exposure.", exposure)
	case exposure > a.exposureAt(a.suitable):
		return text + fmt.Sprintf(" Even exposure %g, the shortest, is too long: dim the light that reaches the spectrometer.", exposure)
	}
	return text + fmt.Sprintf(" Take exposure %g.", exposure)
}

// table is the advice, under the outlook at up to thirty values of the pump.
func (a *advice) table() []byte {
	const mostRows = 30
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s\tmodes\ttallest peak\texposure to take\n", a.against)
	every := (len(a.outlooks) + mostRows - 1) / mostRows
	for i, o := range a.outlooks {
		switch {
		case o.Modes == 0, i%every != 0 && o != a.suitable:
		case math.IsNaN(a.exposureAt(o)):
			fmt.Fprintf(w, "%.4g\t%.0f\t%.3g counts\t\n", o.Pump, o.Modes, o.Peak)
		default:
			fmt.Fprintf(w, "%.4g\t%.0f\t%.0f%%\t%g\n", o.Pump, o.Modes, 100*a.peakShare(o), a.exposureAt(o))
		}
	}
	_ = w.Flush() // a builder cannot fail
	return []byte(text.String() + "\n" + strings.ReplaceAll(a.String(), ". ", ".\n") + "\n")
}

// panels draw the outlook against the pump.
func (a *advice) panels() []figure.Panel {
	modes := figure.Line{Name: "Modes", Quiet: true, Dotted: len(a.outlooks) <= 100}
	peaks := figure.Line{Name: "Tallest peak", Quiet: true, Dotted: modes.Dotted}
	for _, o := range a.outlooks {
		modes.X, modes.Y = append(modes.X, o.Pump), append(modes.Y, o.Modes)
		peaks.X, peaks.Y = append(peaks.X, o.Pump), append(peaks.Y, o.Peak)
	}
	suggested := figure.Rule{At: a.suitable.Pump, Colour: figure.Blue}
	peakLayers := []figure.Layer{suggested, peaks}
	if a.headroom > 0 {
		peakLayers = append(peakLayers, figure.Rule{Name: "Clips", At: a.headroom, Level: true, Colour: figure.Vermilion})
	}
	pump := figure.Axis{Label: a.against}
	return []figure.Panel{
		{
			Caption: "The modes that a run of random patterns can expect, with a blue line at the suggested value.",
			Part:    "outlook", Title: fmt.Sprintf("Take %s %.4g", a.against, a.suitable.Pump), Aspect: 1.5, X: pump, Y: figure.Axis{Label: "Modes in a full run", Whole: true}, Layers: []figure.Layer{suggested, modes},
		},
		{
			Caption: "The tallest peak that a run of random patterns can expect.",
			Part:    "peak", Aspect: 1.5, X: pump, Y: figure.Axis{Label: "Tallest peak (counts)"}, Layers: peakLayers,
		},
	}
}
