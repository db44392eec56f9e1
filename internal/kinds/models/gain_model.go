package models

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// storeGainModel writes a model's terms and shots into a result, and leaves the rest of it as it is.
func storeGainModel(ctx context.Context, g *steps.GainModel, model *gain.Model, shots []gain.Shot) (err error) {
	m, n := len(model.Modes), len(shots)
	rows, cols := model.Rows, model.Cols
	g.Limit = model.Limits
	g.Age = model.Age
	g.Regularisation = model.Regularisation
	g.NodeSpacing = model.Spacing
	g.Jitter = model.Jitter
	g.ReadJitter = model.ReadJitter
	g.Scatter = model.Scatter
	g.SpontaneousEmission, g.PowerResponse = model.Spontaneous, model.PowerResponse
	g.PumpSaturation = model.Saturation
	g.PumpSaturationUncertainty = model.SaturationUncertainty
	g.ProfileUncertainty = model.ProfileUncertainty()
	g.Profiles.Profiles = h5.NewArray[float64](m, rows, cols)
	g.Uncertainty = h5.NewArray[float64](m, rows, cols)
	g.Competition = h5.NewArray[float64](m, m)
	for _, perMode := range []*[]float64{&g.Loss, &g.Thresholds, &g.Bleaching, &g.Noise, &g.Margin} {
		*perMode = make([]float64, m)
	}
	for k, mode := range model.Modes {
		copy(g.Profiles.Profiles.Row(k), mode.Gain)
		copy(g.Uncertainty.Row(k), mode.Uncertainty)
		copy(g.Competition.Row(k), mode.Competition)
		g.Loss[k] = mode.Loss
		g.Thresholds[k] = mode.Threshold()
		g.Bleaching[k] = mode.Bleaching
		g.Noise[k], g.Margin[k] = mode.Noise, mode.Margin
	}
	g.Similarity = h5.Array[float64]{Shape: []int{m, m}, Data: statistic.Cosines(g.Profiles.Profiles.Rows())}

	g.Shots = steps.FittedShots{Intensities: h5.NewArray[float32](n, m), Saturated: h5.NewArray[uint8](n, m)}
	var pumps []pattern.Pump
	for i, shot := range shots {
		pumps = append(pumps, shot.Pattern)
		copy(g.Shots.Intensities.Row(i), shot.Heights)
		copy(g.Shots.Saturated.Row(i), shot.Clipped)
		g.Shots.Age = append(g.Shots.Age, shot.Age)
		g.Shots.ExtraPower = append(g.Shots.ExtraPower, shot.ExtraPower)
	}
	g.Shots.Pumps, err = inputs.LargePumps(ctx, pumps, rows, cols)
	return err
}

// gainModelOf gives a model in the frame in which it was fitted, and where its sample now lies.
func gainModelOf(stored steps.AnyGainModel) (*gain.Model, gain.Placement) {
	g := stored.AsRegistered()
	terms := g.FirstFitted
	model := &gain.Model{
		Setup: gainSetup(g.Scope(), g.Limit, g.ReadJitter), Age: g.Age,
		Jitter: g.Jitter, Scatter: g.Scatter, Spontaneous: terms.SpontaneousEmission, PowerResponse: g.PowerResponse,
		Regularisation: g.Regularisation, Spacing: g.NodeSpacing, Saturation: g.PumpSaturation, SaturationUncertainty: g.PumpSaturationUncertainty,
	}
	for k, profile := range terms.Profiles.Rows() {
		model.Modes = append(model.Modes, gain.Mode{
			Gain: profile, Uncertainty: terms.Uncertainty.Row(k), Loss: terms.Loss[k], Competition: g.Competition.Row(k),
			Bleaching: g.Bleaching[k], Noise: terms.Noise[k], Margin: terms.Margin[k],
		})
	}
	return model, gain.Placement{Rows: g.ShiftRows, Cols: g.ShiftCols, Turn: g.Turn, ExtraPower: g.ExtraPower, ExtraLight: g.ExtraLight}
}

// presentModel is a model as the pump sees it, at the sample's latest age.
func presentModel(stored steps.AnyGainModel) *gain.Model {
	model, placement := gainModelOf(stored)
	return model.Placed(placement).At(stored.Scope().Origin.Shots)
}

func storedPlacement(p gain.Placement) steps.Placement {
	return steps.Placement{ShiftRows: p.Rows, ShiftCols: p.Cols, Turn: p.Turn, ExtraPower: p.ExtraPower, ExtraLight: p.ExtraLight}
}

func gainSetup(scope steps.DesignScope, limits []float64, readJitter float64) gain.Setup {
	return gain.Setup{
		Rows: scope.Rows, Cols: scope.Cols, Limits: limits,
		DarkNoise: scope.Origin.DarkNoise, LitNoise: scope.Origin.LitNoise, ReadJitter: readJitter,
	}
}

func gainShotsOf(f steps.FittedShots) []gain.Shot {
	shots := make([]gain.Shot, len(f.Age))
	for i, pump := range inputs.Pumps(f.Pumps) {
		shots[i] = gain.Shot{Pattern: pump, Heights: f.Intensities.Row(i), Clipped: f.Saturated.Row(i), Age: f.Age[i]}
	}
	for i, extra := range f.ExtraPower {
		shots[i].ExtraPower = extra
	}
	return shots
}

// gainSearch designs patterns with a gain model.
type gainSearch struct{ steps.RegisteredModel }

func gainDesigner(model steps.GainModel) steps.Designer { return gainSearch{model.AsRegistered()} }

func registeredDesigner(model steps.RegisteredModel) steps.Designer { return gainSearch{model} }

// Design searches the model for the binary pattern with the highest SMSR for each target.
func (g gainSearch) Design(ctx task.Context, targets h5.Array[uint8]) (steps.Design, error) {
	return g.designFor(ctx, targets, binaryAim())
}

func (g gainSearch) designFor(ctx task.Context, targets h5.Array[uint8], aim steps.Aim) (steps.Design, error) {
	found, err := presentModel(g).Design(ctx, gainTargets(targets, aim))
	if err != nil {
		return steps.Design{}, err
	}
	return forecastDesign(ctx, g.Scope(), targets, aim, found)
}

func gainTargets(modes h5.Array[uint8], aim steps.Aim) []gain.Target {
	var targets []gain.Target
	for t, row := range modes.Rows() {
		targets = append(targets, gain.Target{Modes: row, Ratios: aim.RatiosOf(t), Enough: aim.EnoughSMSR, Levels: aim.GreyLevels})
	}
	return targets
}

// forecastDesign stores patterns with what a gain model expects of them, and names the targets that it finds unreachable.
func forecastDesign(ctx task.Context, scope steps.DesignScope, targets h5.Array[uint8], aim steps.Aim, found []gain.Design) (steps.Design, error) {
	var pumps []pattern.Pump
	for _, design := range found {
		pumps = append(pumps, design.Pattern)
	}
	d := newDesign(scope, targets, aim, pumps)
	d.Reachable = make([]uint8, len(found))
	table := [][]string{{"target_wavelengths_nm", "predicted_smsr_db", "reachable", "obstacle_nm", "mean_pump", "predicted_ratio_error"}}
	var unreachable, unbalanced []string
	for t, design := range found {
		target := d.TargetWavelengths(t)
		obstacle, why := describeObstacle(design.Obstacle, scope.Wavelengths, targets.Row(t))
		d.PredictedSMSR = append(d.PredictedSMSR, design.SMSR)
		if aim.Ratios.Len() > 0 {
			d.PredictedRatioError = append(d.PredictedRatioError, design.RatioError)
		}
		d.Obstacle = append(d.Obstacle, obstacle)
		if design.SMSR >= gain.Goal {
			d.Reachable[t] = 1
		} else {
			unreachable = append(unreachable, fmt.Sprintf("%s nm (%.1f dB; %s)", strings.Join(target, " + "), design.SMSR, why))
		}
		if design.RatioError > gain.RatioTolerance {
			unbalanced = append(unbalanced, strings.Join(target, " + ")+" nm")
		}
		table = append(table, []string{
			strings.Join(target, " "), fmt.Sprintf("%.2f", design.SMSR), fmt.Sprint(d.Reachable[t]), fmt.Sprintf("%.3f", obstacle),
			fmt.Sprintf("%.4f", design.Pattern.Mean()), fmt.Sprintf("%.3f", design.RatioError),
		})
	}
	if n := len(unreachable); n > 0 {
		ctx.Warn("the model expects under %d dB for %d of the %d targets: %s", gain.Goal, n, len(found), firstTargets(unreachable))
	}
	if n := len(unbalanced); n > 0 {
		ctx.Warn("the model expects %d of the %d targets to miss their ratios by over %.0f%%: %s", n, len(found), 100*gain.RatioTolerance, firstTargets(unbalanced))
	}
	file, err := spreadsheet.CSV(table)
	d.Outputs = []task.Output{{Suffix: ".csv", Data: file}}
	return d, err
}

func firstTargets(targets []string) string {
	const named = 5
	if len(targets) > named {
		return strings.Join(targets[:named], ", ") + ", and more in this step's table"
	}
	return strings.Join(targets, ", ")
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
