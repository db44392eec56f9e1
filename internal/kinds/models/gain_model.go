package models

import (
	"fmt"
	"math"
	"strings"

	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

func storedGainModel(model *gain.Model, data steps.Modes, shots []gain.Shot) steps.GainModel {
	m, n, rows, cols := len(model.Modes), len(shots), model.Rows, model.Cols
	g := steps.GainModel{
		Profiles:    steps.Profiles{Wavelengths: data.Wavelengths, Profiles: h5.NewArray[float64](m, rows, cols), Similarity: h5.NewArray[float64](m, m), Origin: data.Origin},
		Uncertainty: h5.NewArray[float64](m, rows, cols), Competition: h5.NewArray[float64](m, m),
		Limit: model.Limits, Jitter: model.Jitter, Age: model.Age, Regularisation: model.Regularisation,
		Scatter: model.Scatter, SpontaneousEmission: model.Spontaneous,
		PumpSaturation: model.Saturation, PumpSaturationUncertainty: model.SaturationUncertainty,
		Shots: steps.FittedShots{Patterns: h5.NewArray[uint8](n, rows, cols), Intensities: h5.NewArray[float32](n, m), Saturated: h5.NewArray[uint8](n, m)},
	}
	for k, mode := range model.Modes {
		copy(g.Profiles.Profiles.Row(k), mode.Gain)
		copy(g.Uncertainty.Row(k), mode.Uncertainty)
		copy(g.Competition.Row(k), mode.Competition)
		g.Loss, g.Thresholds, g.Bleaching = append(g.Loss, mode.Loss), append(g.Thresholds, mode.Threshold()), append(g.Bleaching, mode.Bleaching)
		g.Noise, g.Margin = append(g.Noise, mode.Noise), append(g.Margin, mode.Margin)
	}
	g.Similarity.Data = statistic.Cosines(g.Profiles.Profiles.Rows())
	for i, shot := range shots {
		copy(g.Shots.Patterns.Row(i), shot.Pattern)
		copy(g.Shots.Intensities.Row(i), shot.Heights)
		copy(g.Shots.Saturated.Row(i), shot.Clipped)
		g.Shots.Age = append(g.Shots.Age, shot.Age)
	}
	return g
}

func gainModelOf(g steps.GainModel) *gain.Model {
	scope := gainScope(g)
	model := &gain.Model{
		Setup: gainSetup(scope.Rows, scope.Cols, g.Limit, g.Origin), Age: g.Age,
		Jitter: g.Jitter, Scatter: g.Scatter, Spontaneous: g.SpontaneousEmission,
		Regularisation: g.Regularisation, Saturation: g.PumpSaturation, SaturationUncertainty: g.PumpSaturationUncertainty,
	}
	for k, profile := range g.Profiles.Profiles.Rows() {
		model.Modes = append(model.Modes, gain.Mode{
			Gain: profile, Uncertainty: g.Uncertainty.Row(k), Loss: g.Loss[k], Competition: g.Competition.Row(k),
			Bleaching: g.Bleaching[k], Noise: g.Noise[k], Margin: g.Margin[k],
		})
	}
	return model
}

func gainSetup(rows, cols int, limits []float64, origin steps.Origin) gain.Setup {
	return gain.Setup{Rows: rows, Cols: cols, Limits: limits, DarkNoise: origin.DarkNoise, LitNoise: origin.LitNoise}
}

func gainShotsOf(f steps.FittedShots) []gain.Shot {
	shots := make([]gain.Shot, len(f.Age))
	for i, age := range f.Age {
		shots[i] = gain.Shot{Pattern: f.Patterns.Row(i), Heights: f.Intensities.Row(i), Clipped: f.Saturated.Row(i), Age: age}
	}
	return shots
}

// gainSearch designs patterns with a gain model.
type gainSearch struct{ steps.GainModel }

func gainDesigner(model steps.GainModel) steps.Designer { return gainSearch{model} }

// Scope says what the model can design for.
func (g gainSearch) Scope() steps.DesignScope { return gainScope(g.GainModel) }

func gainScope(g steps.GainModel) steps.DesignScope {
	return steps.DesignScope{Wavelengths: g.Wavelengths, Rows: g.Uncertainty.Shape[1], Cols: g.Uncertainty.Shape[2], Origin: g.Origin}
}

// Design searches the model for the pattern with the highest SMSR for each target.
func (g gainSearch) Design(ctx task.Context, targets h5.Array[uint8]) (steps.Design, error) {
	found, err := gainModelOf(g.GainModel).At(g.Origin.Shots).Design(ctx, targets.Rows())
	if err != nil {
		return steps.Design{}, err
	}
	return forecastDesign(ctx, g.Scope(), targets, found)
}

// forecastDesign stores patterns with what a gain model expects of them, and names the targets that it finds unreachable.
func forecastDesign(ctx task.Context, scope steps.DesignScope, targets h5.Array[uint8], found []gain.Design) (steps.Design, error) {
	const named = 5
	d := steps.Design{Wavelengths: scope.Wavelengths, Targets: targets, Patterns: h5.NewArray[uint8](len(found), scope.Rows, scope.Cols), Origin: scope.Origin}
	d.Reachable = make([]uint8, len(found))
	table := [][]string{{"target_wavelengths_nm", "predicted_smsr_db", "reachable", "obstacle_nm"}}
	var unreachable []string
	for t, design := range found {
		copy(d.Patterns.Row(t), design.Pattern)
		target := d.TargetWavelengths(t)
		obstacle, why := describeObstacle(design.Obstacle, scope.Wavelengths, targets.Row(t))
		d.PredictedSMSR = append(d.PredictedSMSR, design.SMSR)
		d.Obstacle = append(d.Obstacle, obstacle)
		if design.SMSR >= gain.Goal {
			d.Reachable[t] = 1
		} else {
			unreachable = append(unreachable, fmt.Sprintf("%s nm (%.1f dB; %s)", strings.Join(target, " + "), design.SMSR, why))
		}
		table = append(table, []string{strings.Join(target, " "), fmt.Sprintf("%.2f", design.SMSR), fmt.Sprint(d.Reachable[t]), fmt.Sprintf("%.3f", obstacle)})
	}
	if n := len(unreachable); n > 0 {
		if n > named {
			unreachable = append(unreachable[:named], "and more in this step's table")
		}
		ctx.Warn("the model expects under %d dB for %d of the %d targets: %s", gain.Goal, n, len(found), strings.Join(unreachable, ", "))
	}
	file, err := spreadsheet.CSV(table)
	d.Outputs = []task.Output{{Suffix: ".csv", Data: file}}
	return d, err
}

// describeObstacle gives an obstacle's wavelength, which is NaN for a line that is no mode, and says what is wrong.
func describeObstacle(obstacle int, wavelengths []float64, target []uint8) (wavelength float64, why string) {
	switch {
	case obstacle == gain.Unlisted:
		return math.NaN(), "a line outside the mode table is in the way"
	case target[obstacle] != 0:
		why = "is too weak"
	default:
		why = "is in the way"
	}
	return wavelengths[obstacle], fmt.Sprintf("%.3f nm %s", wavelengths[obstacle], why)
}
