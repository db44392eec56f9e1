package steps

import (
	"fmt"
	"math"
	"strings"

	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/h5"
)

// GainModel gives each mode's height under a pattern p, as the laser stood at shot Age:
//
//	Gₘ = Profilesₘ·p·(1 + s)/(1 + s·fₘ)
//	Iₘ = Gₘ − Lossₘ − Σₙ Competitionₘₙ Iₙ + β·Gₘ/Iₘ   (n ≠ m, Iₘ ≥ 0)
//
// where fₘ is the share of the profile that p pumps, s is PumpSaturation, and β is SpontaneousEmission.
// It goes wherever a [Designer] or [Profiles] do. Its profiles are in counts.
type GainModel struct {
	Profiles
	Uncertainty h5.Array[float64] `unit:"counts"` // [m, rows, cols], a standard deviation of Profiles
	Loss        []float64         `unit:"counts"` // [m]
	Thresholds  []float64         // [m], the share of its gain under uniform pump at which a mode lases when alone
	Competition h5.Array[float64] // [m, m], with 1 on the diagonal
	Bleaching   []float64         // [m]; with each shot, a profile falls by the factor exp(−Bleaching)
	Noise       []float64         `unit:"counts"` // [m], the error of the heights beside jitter and scatter
	Margin      []float64         `unit:"counts"` // [m], how far off a mode may be under a new pattern
	Limit       []float64         `unit:"counts"` // [m], the least height that counts as lasing
	Jitter      float64           // the pump's relative standard deviation from shot to shot
	Age         int
	Shots       FittedShots

	Scatter             float64 `metric:"" added:""`     // each mode's own relative standard deviation from shot to shot
	SpontaneousEmission float64 `unit:"counts" added:""` // β; at 0, thresholds are sharp

	PumpSaturation            float64 `metric:""` // s; heights bend down with the pump above 0, and up below 0
	PumpSaturationUncertainty float64 // a standard deviation

	// On the test shots. The SN's are NaN where none was given.
	HeightError      float64 `metric:""`             // the mean absolute error of the heights, over their mean
	LeastHeightError float64 `metric:"" added:"NaN"` // what jitter and scatter would leave of it if the model were exact
	Accuracy         float64 `metric:""`             // of the labels
	SNAccuracy       float64 `metric:"" name:"sn_accuracy"`
	MacroF1          float64 `name:"macro_f1"`
	SNMacroF1        float64 `name:"sn_macro_f1"`

	// On the validation shots, before the model learnt from them too. Errors are as HeightError.
	Regularisation   float64
	Regularisations  []float64 // that were tried
	ValidationErrors []float64 // under each of them
	ValidationError  float64
	ErrorAtHalf      float64   // from half of the training shots
	MoreShotsGain    float64   `metric:""` // the share of the error that twice the shots should remove
	Stability        []float64 `added:""`  // [m], about the cosine between each profile and the truth, as other fits show it
}

// FittedShots are the training and validation shots, to which refine-patterns adds its own.
type FittedShots struct {
	Patterns    h5.Array[uint8]   // [n, rows, cols]
	Intensities h5.Array[float32] `unit:"counts"` // [n, m]
	Saturated   h5.Array[uint8]   // [n, m]
	Age         []int             // [n], the shots that came before each
}

func storedGainModel(model *gain.Model, data Modes, shots []gain.Shot) GainModel {
	m, n, rows, cols := len(model.Modes), len(shots), model.Rows, model.Cols
	g := GainModel{
		Profiles:    Profiles{data.Wavelengths, h5.NewArray[float64](m, rows, cols), h5.NewArray[float64](m, m), data.Origin},
		Uncertainty: h5.NewArray[float64](m, rows, cols), Competition: h5.NewArray[float64](m, m),
		Limit: model.Limits, Jitter: model.Jitter, Age: model.Age, Regularisation: model.Regularisation,
		Scatter: model.Scatter, SpontaneousEmission: model.Spontaneous,
		PumpSaturation: model.Saturation, PumpSaturationUncertainty: model.SaturationUncertainty,
		Shots: FittedShots{Patterns: h5.NewArray[uint8](n, rows, cols), Intensities: h5.NewArray[float32](n, m), Saturated: h5.NewArray[uint8](n, m)},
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

func gainModelOf(g GainModel) *gain.Model {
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

func gainSetup(rows, cols int, limits []float64, origin Origin) gain.Setup {
	return gain.Setup{Rows: rows, Cols: cols, Limits: limits, DarkNoise: origin.DarkNoise, LitNoise: origin.LitNoise}
}

func gainShotsOf(f FittedShots) []gain.Shot {
	shots := make([]gain.Shot, len(f.Age))
	for i, age := range f.Age {
		shots[i] = gain.Shot{Pattern: f.Patterns.Row(i), Heights: f.Intensities.Row(i), Clipped: f.Saturated.Row(i), Age: age}
	}
	return shots
}

// gainSearch designs patterns with a gain model.
type gainSearch struct{ GainModel }

func gainDesigner(model GainModel) Designer { return gainSearch{model} }

// Scope says what the model can design for.
func (g gainSearch) Scope() DesignScope { return gainScope(g.GainModel) }

func gainScope(g GainModel) DesignScope {
	return DesignScope{Wavelengths: g.Wavelengths, Rows: g.Uncertainty.Shape[1], Cols: g.Uncertainty.Shape[2], Origin: g.Origin}
}

// Design searches the model for the pattern with the highest SMSR for each target.
func (g gainSearch) Design(ctx task.Context, targets h5.Array[uint8]) (Design, error) {
	found, err := gainModelOf(g.GainModel).At(g.Origin.Shots).Design(ctx, targets.Rows())
	if err != nil {
		return Design{}, err
	}
	return forecastDesign(ctx, g.Scope(), targets, found)
}

// forecastDesign stores patterns with what a gain model expects of them, and names the targets that it finds unreachable.
func forecastDesign(ctx task.Context, scope DesignScope, targets h5.Array[uint8], found []gain.Design) (Design, error) {
	const named = 5
	d := Design{Wavelengths: scope.Wavelengths, Targets: targets, Patterns: h5.NewArray[uint8](len(found), scope.Rows, scope.Cols), Origin: scope.Origin}
	d.Reachable = make([]uint8, len(found))
	table := [][]string{{"target_wavelengths_nm", "predicted_smsr_db", "reachable", "obstacle_nm"}}
	var unreachable []string
	for t, design := range found {
		copy(d.Patterns.Row(t), design.Pattern)
		target := d.targetWavelengths(t)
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
