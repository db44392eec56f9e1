package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

type predictInputs struct {
	Model    steps.Predictor
	Patterns steps.Patterned `readonly:""` // patterns, a design or profiles; or shots or their modes, which the model is then checked against
}

type predictParams struct {
	// For a gain model, the pump's power as a multiple of the one that it was fitted at. Shots have their own.
	RelativePower float64 `default:"1" above:"0" max:"100"`
}

// An observation is shots that a prediction is checked against.
type observation struct {
	shots   []gain.Shot
	labels  [][]uint8
	dropped []int
}

func predict(ctx task.Context, in predictInputs, p predictParams) (steps.Prediction, error) {
	scope, pumps := in.Model.Scope(), in.Patterns.AsPumps()
	if err := inputs.NeedPatterns(pumps); err != nil {
		return steps.Prediction{}, err
	}
	if shape := pumps.Shape(); shape[1]*shape[2] == 1 { // a uniform pump, which suits any grid
		var spread []pattern.Pump
		for _, pump := range inputs.Pumps(pumps) {
			spread = append(spread, pump.Over(scope.Rows*scope.Cols))
		}
		pumps = inputs.StoredPumps(spread, scope.Rows, scope.Cols)
	}
	if shape := pumps.Shape(); shape[1] != scope.Rows || shape[2] != scope.Cols {
		return steps.Prediction{}, fmt.Errorf("the patterns have %d rows and %d cols, but the model has %d and %d: give the patterns the model's rows and cols", shape[1], shape[2], scope.Rows, scope.Cols)
	}
	if points := len(scope.Origin.Axis); pumps.Count()*points > inputs.MaxValues {
		return steps.Prediction{}, fmt.Errorf("%d spectra of %d points are more than %d values: use fewer patterns", pumps.Count(), points, inputs.MaxValues)
	}
	nan := math.NaN()
	result := steps.Prediction{
		Wavelengths: scope.Wavelengths, Pumps: pumps, Axis: scope.Origin.Axis, Origin: scope.Origin,
		Holds: nan, Accuracy: nan, HeightError: nan, Shift: nan,
	}
	var err error
	switch model := in.Model.(type) {
	case steps.AnyGainModel:
		err = predictHeights(ctx, &result, model, in.Patterns, p.RelativePower)
	case steps.SN:
		if p.RelativePower != 1 {
			return steps.Prediction{}, errors.New("an SN knows only the power that it was trained at: leave relative_power out, or give a gain model")
		}
		err = predictLabels(ctx, &result, model, in.Patterns)
	default:
		err = errors.New("model is neither a gain model nor an SN")
	}
	if err != nil {
		return steps.Prediction{}, err
	}

	known := readings.KnownLaser(scope.Wavelengths, scope.Origin)
	result.Spectra, err = inputs.LargeArray[float32](ctx, pumps.Count(), len(result.Axis))
	if err != nil {
		return steps.Prediction{}, err
	}
	each := inputs.Pumps(pumps)
	err = parallel.For(ctx, len(each), func(i int) error {
		copy(result.Spectra.Row(i), known.Spectrum(result.Intensities.Row(i), each[i].Mean()))
		return nil
	})
	if err != nil {
		return steps.Prediction{}, err
	}
	for _, label := range result.Labels.Data {
		result.MeanModes += float64(label) / float64(pumps.Count())
	}
	return result, nil
}

func predictHeights(ctx task.Context, result *steps.Prediction, stored steps.AnyGainModel, patterns steps.Patterned, power float64) error {
	model := presentModel(stored)
	seen, err := observe(ctx, patterns, stored.Scope(), usualOf(stored.AsRegistered().Usual))
	if err != nil {
		return err
	}
	shots := seen.shots
	if shots == nil {
		for _, pump := range inputs.Pumps(result.Pumps) {
			shots = append(shots, gain.Shot{Pattern: pump, Heights: make([]float32, len(model.Modes)), Age: model.Age, ExtraPower: power - 1})
		}
	}
	heights, err := model.Predict(ctx, shots)
	if err != nil {
		return err
	}
	result.Labels = h5.Stack(labelsOf(heights, model.Limits), len(model.Modes))
	result.Intensities = h5.NewArray[float32](len(heights), len(model.Modes))
	for i, height := range slices.Concat(heights...) {
		result.Intensities.Data[i] = float32(height)
	}
	if seen.shots == nil {
		return nil
	}
	return checkHeights(ctx, result, stored, seen)
}

// checkHeights says whether a gain model's prediction holds for the shots that were seen, and warns of the reason if not.
func checkHeights(ctx task.Context, result *steps.Prediction, stored steps.AnyGainModel, seen observation) (err error) {
	model := presentModel(stored)
	tested := stored.AsRegistered().HeightError
	var measured [][]float32
	for _, shot := range seen.shots {
		measured = append(measured, shot.Heights)
	}
	// The labels come from the model's own limits, as those of its test shots did.
	seen.labels = labelsOf(measured, model.Limits)
	kept := seen.score(result)
	result.HeightError, err = model.Misfit(ctx, kept.shots)
	if err != nil {
		return err
	}
	first, placement := gainModelOf(stored)
	fix, err := first.Locate(ctx, kept.shots, placement)
	if err != nil {
		return err
	}
	switch {
	case fix.Moved:
		result.Holds, result.Shift = 0, math.Hypot(fix.Rows-placement.Rows, fix.Cols-placement.Cols)
		ctx.Warn("the model does not hold: %s", movedAdvice(fix.Placement))
	case !gain.Holds(result.HeightError, tested):
		result.Holds = 0
		ctx.Warn("the model does not hold: it misses these shots' heights by %.0f%%, and missed its own test shots by %.0f%%. %s",
			100*result.HeightError, 100*tested, explainMisfit(gainShotsOf(stored.AsRegistered().Shots), kept.shots, fix))
	}
	return nil
}

// explainMisfit advises on fresh shots that a model misses, though the sample has not moved.
func explainMisfit(fitted, fresh []gain.Shot, fix gain.Fix) string {
	if 2*gain.CountUnlike(fitted, fresh) > len(fresh) {
		return "But most of these shots have a power or a lit share beyond those that it was fitted to, so the laser may not have changed: check with random patterns at the model's own settings"
	}
	return fmt.Sprintf("The sample has not moved, but the pump seems %.2f times as strong, and %.2f times the light is collected. "+
		"If those are far from 1, register-sample allows for them. Otherwise fit a new model", 1+fix.ExtraPower, 1+fix.ExtraLight)
}

func predictLabels(ctx task.Context, result *steps.Prediction, sn steps.SN, patterns steps.Patterned) error {
	network := weightsOf(sn.Network)
	probabilities, err := network.Probabilities(ctx, ctx.Backend(), inputs.Pumps(result.Pumps))
	if err != nil {
		return err
	}
	result.Intensities = h5.Stack(probabilities, len(sn.Wavelengths))
	result.Labels = h5.Stack(labelsOf(probabilities, slices.Repeat([]float64{0.5}, len(sn.Wavelengths))), len(sn.Wavelengths))
	seen, err := observe(ctx, patterns, sn.Scope(), gain.Usual{})
	if err != nil || seen.shots == nil {
		return err
	}
	kept := seen.score(result)
	profiles := slices.Collect(slices.Chunk(network.Unfold().RawMatrix().Data, sn.Rows*sn.Cols))
	fix, err := gain.Align(ctx, sn.Rows, sn.Cols, profiles, gain.RoughProfiles(pumpsOf(kept.shots), kept.labels))
	if err != nil {
		return err
	}
	const leastShots = 50 // for rough profiles that can show a move
	switch alwaysOff := nets.Compare(kept.labels, kept.labels).AlwaysOff(); {
	case fix.Moved && len(kept.shots) >= leastShots:
		result.Holds, result.Shift = 0, math.Hypot(fix.Rows, fix.Cols)
		ctx.Warn("the network does not hold: the sample has moved, by about %v. Move it back, or take new shots and train again", fix.Placement)
	case 1-result.Accuracy > (1-alwaysOff)*3/4:
		result.Holds = 0
		ctx.Warn("the network does not hold: it has %.1f%% of these shots' labels right, and saying that nothing lases has %.1f%%", 100*result.Accuracy, 100*alwaysOff)
	}
	return nil
}

// observe reads shots, or their modes, against a model's mode table. Of plain patterns it observes nothing.
func observe(ctx task.Context, patterns steps.Patterned, scope steps.DesignScope, usual gain.Usual) (observation, error) {
	var seen observation
	switch given := patterns.(type) {
	case steps.Shots:
		r, err := reread(ctx, given, nil, scope, usual)
		if err != nil {
			return seen, err
		}
		seen.shots, seen.dropped = r.shots, r.dropped
		var heights [][]float32
		for _, reading := range r.Shots {
			heights = append(heights, reading.Heights)
		}
		seen.labels = labelsOf(heights, r.Limits)
	case steps.Modes:
		places := gain.Match(scope.Wavelengths, given.Wavelengths, scope.Origin.LineWidth)
		if slices.Max(places) < 0 {
			return seen, errors.New("the modes of these shots are not the model's, at any drift: check that it is the same sample, or give the raw shots in place of their preprocess step")
		}
		for i, pump := range inputs.Pumps(given.Pumps) {
			shot := gain.Shot{Pattern: pump.Over(scope.Rows * scope.Cols), Heights: atPlaces(given.Intensities.Row(i), places), Age: scope.Origin.Shots + i}
			seen.shots = append(seen.shots, usual.Relate(shot, conditionsAt(given.Conditions, i)))
			seen.labels = append(seen.labels, atPlaces(given.Labels.Row(i), places))
		}
	}
	return seen, nil
}

// atPlaces picks some values, with a zero for the place −1.
func atPlaces[T any](values []T, places []int) []T {
	picked := make([]T, len(places))
	for k, place := range places {
		if place >= 0 {
			picked[k] = values[place]
		}
	}
	return picked
}

// score begins the check of a prediction, which holds until something is found against it. It returns the shots that were not dropped.
func (o observation) score(result *steps.Prediction) observation {
	kept := observation{shots: spectra.Omit(o.shots, o.dropped), labels: spectra.Omit(o.labels, o.dropped)}
	result.Measured = h5.NewArray[float32](result.Labels.Shape...)
	for i, shot := range o.shots {
		copy(result.Measured.Row(i), shot.Heights)
	}
	result.Accuracy = nets.Compare(spectra.Omit(result.Labels.Rows(), o.dropped), kept.labels).Accuracy()
	result.Holds, result.Shift = 1, 0
	return kept
}
