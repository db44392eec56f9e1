package models

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

type gainInputs struct {
	Data steps.Modes `readonly:""`
	SN   steps.SN    `optional:"" name:"sn"`
}

type gainParams struct {
	// Stop after so many passes over the modes, for a quick first look at a large laser. At 0 the fit is complete, and checks itself.
	Passes int `default:"0" min:"0" max:"100"`
	// Use about so many of the shots, drawn at random from each role. The model keeps only those. At 0 it uses all.
	Shots int `default:"0" min:"0" max:"1000000000" unit:"shots"`
}

// unused is the role of a shot that a fit leaves out.
const unused = math.MaxUint8

// roles gives each shot's role in the fit. The draw knows nothing of the shots, and keeps the same share of each role.
func (p gainParams) roles(given []uint8) []uint8 {
	if p.Shots == 0 || p.Shots >= len(given) {
		return given
	}
	share := float64(p.Shots) / float64(len(given))
	roles := slices.Clone(given)
	met, kept := map[uint8]float64{}, map[uint8]float64{}
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(len(given)) {
		role := given[i]
		met[role]++
		if kept[role] < share*met[role] {
			kept[role]++
		} else {
			roles[i] = unused
		}
	}
	return roles
}

func (p gainParams) fit(ctx task.Context, setup gain.Setup, training, validation []gain.Shot) (*gain.Model, gain.Validation, error) {
	if p.Passes > 0 {
		return gain.QuickFit(ctx, setup, training, validation, p.Passes)
	}
	return gain.Fit(ctx, setup, training, validation)
}

func fitGainModel(ctx task.Context, in gainInputs, p gainParams) (steps.GainModel, error) {
	data := in.Data
	withSN := len(in.SN.Layers) > 0
	if err := inputs.NeedPatterns(data.Pumps); err != nil {
		return steps.GainModel{}, err
	}
	if withSN {
		if err := checkOwnData(in.SN.Network, data); err != nil {
			return steps.GainModel{}, fmt.Errorf("sn: %w", err)
		}
	}
	s := surveyOf(data)
	roles := p.roles(data.Role)
	training := s.withRole(roles, steps.RoleTraining)
	validating := s.withRole(roles, steps.RoleValidation)
	test := s.withRole(roles, steps.RoleTest)
	if len(test) == 0 {
		return steps.GainModel{}, errors.New("data has no test shots: raise test_fraction in its preprocess step")
	}
	model, validation, err := p.fit(ctx, s.setup, training, validating)
	if err != nil {
		return steps.GainModel{}, err
	}
	result := steps.GainModel{
		Profiles: steps.Profiles{Wavelengths: data.Wavelengths, Origin: data.Origin},
		Usual:    steps.UsualConditions{Power: s.usual.Power, Exposure: s.usual.Exposure, PulseEnergy: s.usual.Energy, MeterBehind: s.usual.MeterBehind},
	}
	result.Origin.Settings = s.settings(data)
	if err := storeGainModel(ctx, &result, model, slices.Concat(training, validating)); err != nil {
		return steps.GainModel{}, err
	}
	result.Regularisations, result.ValidationErrors = validation.Regularisations, validation.Errors
	result.ValidationError = validation.Error
	result.ErrorAtHalf = validation.ErrorAtHalf
	result.MoreShotsGain = validation.MoreShotsGain
	result.Stability = validation.Stability

	heights, err := model.Predict(ctx, test)
	if err != nil {
		return steps.GainModel{}, err
	}
	result.HeightError = model.MisfitOf(heights, test)
	result.LeastHeightError, err = model.LeastMisfit(ctx, test)
	if err != nil {
		return steps.GainModel{}, err
	}
	var labels [][]uint8
	for i, role := range roles {
		if role == steps.RoleTest {
			labels = append(labels, data.Labels.Row(i))
		}
	}
	score := nets.Compare(labelsOf(heights, data.Limit), labels)
	result.Accuracy = score.Accuracy()
	result.MacroF1 = score.MacroF1()
	result.SNAccuracy = math.NaN()
	result.SNMacroF1 = math.NaN()
	if withSN {
		predicted, err := weightsOf(in.SN.Network).Predict(ctx, ctx.Backend(), pumpsOf(test))
		if err != nil {
			return steps.GainModel{}, err
		}
		sn := nets.Compare(predicted, labels)
		result.SNAccuracy, result.SNMacroF1 = sn.Accuracy(), sn.MacroF1()
	}
	if p.Passes > 0 {
		ctx.Warn("this is a quick fit, which may miss detail and has not checked its uncertainties: leave out `passes` for a model to quote or to design from")
	} else {
		advise(ctx, result)
	}
	return result, nil
}

func pumpsOf(shots []gain.Shot) []pattern.Pump {
	pumps := make([]pattern.Pump, len(shots))
	for i, shot := range shots {
		pumps[i] = shot.Pattern
	}
	return pumps
}

func labelsOf[T float32 | float64](heights [][]T, limits []float64) [][]uint8 {
	labels := h5.NewArray[uint8](len(heights), len(limits))
	for i, row := range heights {
		for m, height := range row {
			if float64(height) >= limits[m] {
				labels.Row(i)[m] = 1
			}
		}
	}
	return labels.Rows()
}

// advise says whether to trust the model, and whether to take more shots.
func advise(ctx task.Context, g steps.GainModel) {
	const (
		worthwhile = 0.1 // of MoreShotsGain
		poor       = 0.3 // of the heights, beyond their scatter
		unstable   = 0.9 // of Stability
	)
	var unsure []string
	for m, stability := range g.Stability {
		if stability < unstable {
			unsure = append(unsure, fmt.Sprintf("%.3f", g.Wavelengths[m]))
		}
	}
	if len(unsure) > 0 {
		ctx.Warn("the profiles at %s nm are uncertain: fits to half of the shots and to simulated ones agree with them to a cosine under %g. More shots or a stronger pump would show more of those modes", strings.Join(unsure, ", "), unstable)
	}
	switch {
	case g.MoreShotsGain >= worthwhile:
		ctx.Warn("more shots would help: the error in the heights fell from %.1f%% with half of them to %.1f%% with all, and twice as many should cut it by a further %.0f%%",
			100*g.ErrorAtHalf, 100*g.ValidationError, 100*g.MoreShotsGain)
	case gain.ExcessMisfit(g.HeightError, g.LeastHeightError) >= poor:
		ctx.Warn("the model misses the test shots' heights by %.0f%%, where their scatter from shot to shot explains %.0f%%, and did about as well with half of the shots. Either they are far too few, or the laser does not follow its form: compare with an SN, and check patterns with refine-patterns",
			100*g.HeightError, 100*g.LeastHeightError)
	}
	if g.SNAccuracy > g.Accuracy {
		ctx.Warn("the SN predicts the test shots' labels better than the gain model, %.1f%% against %.1f%%, so a TNN may design better patterns", 100*g.SNAccuracy, 100*g.Accuracy)
	}
}
