package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/threshold"
)

type fitThresholdsInputs struct {
	Data steps.Modes `readonly:""`
}

type fitThresholdsParams struct {
	// The condition that was swept, such as a current. Without it, the only setting that varies.
	Against string
	draw.Params
}

func fitThresholds(ctx task.Context, in fitThresholdsInputs, p fitThresholdsParams) (steps.Thresholds, error) {
	data := in.Data
	against, err := p.condition(data)
	if err != nil {
		return steps.Thresholds{}, err
	}
	sweep := threshold.Sweep{Pump: data.Conditions[against], Powers: data.Intensities.Rows(), Lasing: data.Labels.Rows(), Clipped: data.Saturated.Rows()}
	fit, err := threshold.Fit(ctx, sweep)
	if err != nil {
		return steps.Thresholds{}, fmt.Errorf("against %s: %w", against, err)
	}
	warnOfThreshold(ctx, against, fit.Whole)
	warnOfMixing(ctx, against, data)

	result := steps.Thresholds{
		Against: against, Wavelengths: data.Wavelengths,
		Threshold: fit.Whole.Threshold, ThresholdError: fit.Whole.ThresholdError, Slope: fit.Whole.Slope, SlopeError: fit.Whole.SlopeError,
		SuggestedPump: math.NaN(), SuggestedExposure: math.NaN(), ExpectedModes: math.NaN(),
	}
	for _, mode := range fit.Modes {
		result.Thresholds = append(result.Thresholds, mode.Threshold)
		result.ThresholdErrors = append(result.ThresholdErrors, mode.ThresholdError)
		result.Slopes = append(result.Slopes, mode.Slope)
		result.SlopeErrors = append(result.SlopeErrors, mode.SlopeError)
		result.Basis = append(result.Basis, mode.Basis.String())
	}
	var advice *advice
	if !fit.Falling {
		if advice, err = adviceOf(data, against, sweep); err != nil {
			return steps.Thresholds{}, err
		}
	}
	result.Figure, err = p.Render(ctx, drawThresholds(data, against, fit, advice))
	if advice != nil {
		advice.store(&result)
		result.Outputs = append(result.Outputs, task.Output{Suffix: ".txt", Data: advice.table()})
	}
	return result, err
}

// condition returns the name of the one to fit against.
func (p fitThresholdsParams) condition(data steps.Modes) (string, error) {
	conditions := data.Conditions
	if len(conditions) == 0 {
		return "", errors.New("the shots carry no conditions, so nothing says how hard each was pumped: give acquire a list in settings, or name the swept one under conditions in import-shots")
	}
	if p.Against != "" {
		if _, known := conditions[p.Against]; !known {
			return "", fmt.Errorf("against: the shots have no condition %q; %s", p.Against, inputs.ConditionChoice(conditions))
		}
		return p.Against, nil
	}
	swept := inputs.SweptConditions(inputs.SetConditions(conditions, data.Origin.Ranges))
	switch len(swept) {
	case 0:
		return "", errors.New("no condition of the shots varies, so there is no sweep: give acquire a list in settings, or import the one that was swept")
	case 1:
		return swept[0], nil
	}
	return "", fmt.Errorf("the conditions %s all vary: name the swept one under against", strings.Join(swept, ", "))
}

// warnOfThreshold says where the whole laser's threshold is missing, or rests on little.
func warnOfThreshold(ctx task.Context, against string, whole threshold.Estimate) {
	sweep := fmt.Sprintf("%s from %.4g to %.4g", against, whole.Points[0].Pump, whole.Points[len(whole.Points)-1].Pump)
	switch whole.Basis {
	case threshold.Always:
		ctx.Warn("the laser lases over the whole sweep of %s, so that shows no threshold. Extend it until lasing stops. If its light is in proportion to the pump, it may not lase at all", sweep)
	case threshold.Never:
		ctx.Warn("the laser does not lase anywhere in the sweep of %s, so that shows no threshold. Extend it until lasing starts", sweep)
	case threshold.Erratic:
		ctx.Warn("lasing comes and goes over the sweep of %s, so that shows no threshold. Check that this is the condition that was swept", sweep)
	case threshold.Bracketed:
		ctx.Warn("the light follows no line above threshold, so there is no slope, and the threshold is only midway between the values of %s at which lasing starts. Take more values just above it", against)
	case threshold.Fitted:
		if whole.Clipped {
			ctx.Warn("too few values of %s above threshold are free of clipped peaks, so the fit uses clipped ones. Shorten the exposure", against)
		}
	}
}

// warnOfMixing says where shots at one value of the condition differ in their pattern or in another setting.
func warnOfMixing(ctx task.Context, against string, data steps.Modes) {
	patterns := inputs.Pumps(data.Pumps)
	if slices.ContainsFunc(patterns, func(p pattern.Pump) bool { return !p.Equal(patterns[0]) }) {
		ctx.Warn("the shots have different patterns, each with a threshold of its own, so these are the thresholds of a typical one. Sweep a single pattern to get its own")
	}
	pump := data.Conditions[against]
	for _, name := range inputs.SweptConditions(data.Conditions) {
		values := data.Conditions[name]
		isSetting := inputs.CountValues(values) <= len(values)/4 // a reading hardly ever repeats
		if isSetting && differsAtOnePump(pump, values) {
			ctx.Warn("shots at one value of %s differ in %s, so the fit mixes several curves. Import one value of %s at a time", against, name, name)
		}
	}
}

// differsAtOnePump reports whether two shots at the same pump differ in another condition.
func differsAtOnePump(pump, other []float64) bool {
	first := map[float64]float64{}
	for i, value := range other {
		earlier, seen := first[pump[i]]
		if seen && cmp.Compare(earlier, value) != 0 {
			return true
		}
		first[pump[i]] = value
	}
	return false
}
