package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/holdout"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

// PreprocessInputs are the inputs of preprocess.
type PreprocessInputs struct {
	Shots steps.Shots `readonly:""`
}

// PreprocessParams are the parameters of preprocess.
type PreprocessParams struct {
	// Which shots are held out: random ones, or the latest. A random split keeps
	// repeats of one pattern together.
	Split              string  `default:"random" oneof:"random time"`
	TestFraction       float64 `default:"0.15" above:"0" below:"1"` // The share of the shots that is kept for testing.
	ValidationFraction float64 `default:"0.1" above:"0" below:"1"`  // The share of the other shots on which training decides when to stop.
	Seed               int     `default:"1"`                        // Draws the random split.

	// What to do where the run changes suddenly and for good, as after a change of exposure or a move of the sample.
	Breaks string `default:"stop" oneof:"stop join"`

	// The whole mode table, in nm as under `wavelengths` in the result, in place of the modes found.
	Wavelengths []float64 `above:"0" unit:"nm"`
	// A file that lists the whole mode table in nm, such as an edited export of wavelengths.
	Table task.Path
	Add   []float64 `above:"0" unit:"nm"` // Modes to add to the table, in nm.
	Drop  []float64 `above:"0" unit:"nm"` // Modes to leave out of the table, in nm.
}

// Check applies the rules that the tags cannot state.
func (p PreprocessParams) Check() error {
	if len(p.Wavelengths) > 0 && p.Table.Written != "" {
		return errors.New("wavelengths and table both give the whole mode table: keep one")
	}
	return nil
}

func (p PreprocessParams) edits(ctx task.Context) (e spectra.Edits, err error) {
	e = spectra.Edits{Only: p.Wavelengths, Add: p.Add, Drop: p.Drop}
	table, err := p.Table.One("table")
	if table != "" {
		e.Only, err = labfile.ReadWavelengths(ctx, table)
	}
	return e, err
}

// Preprocess is the kind preprocess.
func Preprocess(ctx task.Context, in PreprocessInputs, p PreprocessParams) (steps.Modes, error) {
	run := readings.RunOf(in.Shots)
	dropped := run.Dropped()
	if len(dropped) > 0 {
		ctx.Warn("%s. Those shots are left out", run.DescribeDropped(dropped))
		run = run.Without(dropped)
	}
	roles, err := p.roles(run.Patterns, len(run.Spectra))
	if err != nil {
		return steps.Modes{}, err
	}
	edits, err := p.edits(ctx)
	if err != nil {
		return steps.Modes{}, err
	}
	a, err := spectra.Analyse(ctx, run, edits)
	if err != nil {
		return steps.Modes{}, err
	}
	found := a.FindBreak(run)
	if err := checkOrder(ctx, a, run.Patterns, inputs.SetConditions(in.Shots.Conditions, in.Shots.Ranges), found); err != nil {
		return steps.Modes{}, err
	}
	if err := checkBreak(ctx, found, p.Breaks == "join"); err != nil {
		return steps.Modes{}, err
	}
	modes, err := storedModes(ctx, a, run)
	if err != nil {
		return steps.Modes{}, err
	}
	modes.Role = roles
	if err := describeShots(ctx, &modes, in.Shots, dropped); err != nil {
		return steps.Modes{}, err
	}
	modes.Health = diagnose(ctx, a, run)
	modes.Outputs, err = tracksPreview(ctx, in.Shots, modes)
	return modes, err
}

// storedModes holds what the analysis of a run found.
func storedModes(ctx context.Context, a *spectra.Analysis, run spectra.Run) (steps.Modes, error) {
	n, m := len(a.Shots), len(a.Wavelengths)
	labels, labelsErr := inputs.LargeArray[uint8](ctx, n, m)
	saturated, saturatedErr := inputs.LargeArray[uint8](ctx, n, m)
	intensities, intensitiesErr := inputs.LargeArray[float32](ctx, n, m)
	centres, centresErr := inputs.LargeArray[float32](ctx, n, m)
	widths, widthsErr := inputs.LargeArray[float32](ctx, n, m)
	if err := cmp.Or(labelsErr, saturatedErr, intensitiesErr, centresErr, widthsErr); err != nil {
		return steps.Modes{}, err
	}
	modes := steps.Modes{
		Wavelengths: a.Wavelengths, Limit: a.Limits, Labels: labels, Saturated: saturated, Intensities: intensities, Centres: centres, Widths: widths,
		Drift: make([]float64, n), References: h5.NewArray[float32](len(a.References), len(a.Axis)), ReferenceShots: run.ReferenceShots,
		Origin: steps.Origin{
			Axis: a.Axis, LineWidth: a.LineWidth, Drift: a.Shots[n-1].Drift, Saturation: cmp.Or(a.Saturation, run.Saturation),
			DarkNoise: a.DarkNoise, LitNoise: a.LitNoise, Lines: readings.StoredLines(a.Lines),
		},
	}
	for i, shot := range a.Shots {
		modes.Drift[i] = shot.Drift
		copy(modes.Intensities.Row(i), shot.Heights)
		copy(modes.Centres.Row(i), shot.Centres)
		copy(modes.Widths.Row(i), shot.Widths)
		for j, clipped := range shot.Clipped {
			if a.Lases(i, j) {
				modes.Labels.Data[i*m+j] = 1
			}
			if clipped {
				modes.Saturated.Data[i*m+j] = 1
			}
		}
	}
	for i, reference := range a.References {
		copy(modes.References.Row(i), run.Ascending(run.References[i]))
		modes.ReferenceDrift = append(modes.ReferenceDrift, reference.Drift)
	}
	if len(a.References) > 0 {
		modes.Origin.Reference = modes.References.Row(0)
	}
	return modes, nil
}

// describeShots takes over how the shots were taken, but for those whose frames were dropped.
func describeShots(ctx context.Context, m *steps.Modes, shots steps.Shots, dropped []int) (err error) {
	m.Origin.Shots, m.Origin.Simulated = shots.Spectra.Len(), shots.Simulated
	m.Origin.Settings, m.Origin.Ranges = shots.Settings, shots.Ranges
	m.Pumps = shots.Pumps
	if len(dropped) > 0 && shots.Count() > 0 {
		m.Pumps, err = inputs.LargePumps(ctx, spectra.Omit(inputs.Pumps(shots.Pumps), dropped), shots.Shape()[1], shots.Shape()[2])
		if err != nil {
			return err
		}
	}
	m.Conditions = map[string][]float64{}
	for name, values := range shots.Conditions {
		m.Conditions[name] = spectra.Omit(values, dropped)
	}
	ages := make([]int, shots.Spectra.Len())
	for i := range ages {
		ages[i] = i
	}
	m.Age = spectra.Omit(ages, dropped)
	return nil
}

// roles deals the shots out for training, validation and testing. Without patterns no model can learn
// from them, and none is held out. Nor is any of a threshold curve, which has one pattern or two.
func (p PreprocessParams) roles(patterns []pattern.Pump, shots int) ([]uint8, error) {
	roles := slices.Repeat([]uint8{steps.RoleTraining}, shots)
	if !hasThreeDifferent(patterns) {
		return roles, nil
	}
	split := holdout.Split{Latest: p.Split == "time", TestShare: p.TestFraction, ValidationShare: p.ValidationFraction, Seed: p.Seed}
	held, err := split.HoldOut(patterns)
	if err != nil {
		return nil, fmt.Errorf("%w: take more, or lower test_fraction and validation_fraction", err)
	}
	for _, shot := range held.Validation {
		roles[shot] = steps.RoleValidation
	}
	for _, shot := range held.Test {
		roles[shot] = steps.RoleTest
	}
	return roles, nil
}

// hasThreeDifferent reports whether there is a pattern for each role.
func hasThreeDifferent(patterns []pattern.Pump) bool {
	var different []pattern.Pump
	for _, pump := range patterns {
		if len(different) < 3 && !slices.ContainsFunc(different, pump.Equal) {
			different = append(different, pump)
		}
	}
	return len(different) == 3
}
