package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

type registerInputs struct {
	Device steps.Device
	Model  steps.AnyGainModel
}

type registerParams struct {
	// The shots to take, with the two references.
	Shots int `default:"200" min:"20" max:"100000" unit:"shots"`
	// Another take asks for fresh shots, as after a further move.
	Take int `default:"1" min:"1" max:"1000000"`
}

func registerSample(ctx task.Context, in registerInputs, p registerParams) (steps.RegisteredModel, error) {
	result := in.Model.AsRegistered()
	model, expected := gainModelOf(result)
	fitted := gainShotsOf(result.Shots)

	// The model's own patterns suit this laser and this modulator, and their errors compare with its test shots'.
	own := fitted[:len(fitted)-result.AddedShots]
	pumps := make([]pattern.Pump, p.Shots-gain.References)
	for i := range pumps {
		pumps[i] = own[i*len(own)/len(pumps)].Pattern
	}
	loop := newClosedLoop(in.Device, result.Scope(), result.Usual, p.Take)
	r, err := loop.fire(ctx, pumps, nil)
	if err != nil {
		return steps.RegisteredModel{}, err
	}
	shots := spectra.Omit(r.shots, r.dropped)
	fix, err := model.Locate(ctx, shots, expected)
	if err != nil {
		return steps.RegisteredModel{}, err
	}
	placed := model.Placed(fix.Placement)
	misfit, err := placed.Misfit(ctx, shots)
	if err != nil {
		return steps.RegisteredModel{}, err
	}
	unmoved, err := model.Placed(expected).Misfit(ctx, shots)
	if err != nil {
		return steps.RegisteredModel{}, err
	}
	switch {
	case gain.Holds(misfit, result.HeightError):
	case gain.ExplainsMost(misfit, unmoved, result.HeightError):
		ctx.Warn("the move brings the error of the heights from %.0f%% down to %.0f%%, but it was %.0f%% before the move: refine the new designs, or take new shots and fit again",
			100*unmoved, 100*misfit, 100*result.HeightError)
	default:
		return steps.RegisteredModel{}, fmt.Errorf("no move explains the shots. At best, with %v, the model misses their heights by %.0f%%, and it missed its own test shots by %.0f%%. "+
			"The sample has changed, or has moved by more than a third of the grid: realign it and raise take, or take new shots and fit again", fix.Placement, 100*misfit, 100*result.HeightError)
	}

	for _, shot := range shots {
		fitted = append(fitted, fix.OnSample(model.Setup, shot))
	}
	if err := storeGainModel(ctx, &result.GainModel, placed, fitted); err != nil {
		return steps.RegisteredModel{}, err
	}
	result.Origin = loop.scope.Origin
	result.Placement = storedPlacement(fix.Placement)
	result.AddedShots += len(shots)
	result.UnderPump = nil
	for _, mode := range placed.Modes {
		result.UnderPump = append(result.UnderPump, mode.UnderPump())
	}
	result.FreshHeightError = misfit
	warnOfLostModes(ctx, result)
	return result, nil
}

func warnOfLostModes(ctx task.Context, r steps.RegisteredModel) {
	const most = 0.9 // of a profile
	if slices.Min(r.UnderPump) >= most {
		return
	}
	var lost []string
	for m, share := range r.UnderPump {
		if share < most {
			lost = append(lost, fmt.Sprintf("%.3f nm (%.0f%%)", r.Wavelengths[m], 100*share))
		}
	}
	ctx.Warn("the move has carried some modes partly out of the pump, and only these shares of them are left under it: %s. To have them back, move the sample back", strings.Join(lost, ", "))
}
