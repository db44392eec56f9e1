package nanolaser

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/chip"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type calibrateInputs struct {
	Device  steps.Device
	Lattice steps.AnyLattice `optional:""`
}

type calibrateParams struct {
	// The most shots to fire, with the trials of the settings and the references.
	Shots int `default:"500" min:"16" max:"10000"`
	firingParams
	Seed int `default:"1"` // chooses the patterns
}

// A round of shots lies between two references. The trials are the probes that choose the settings.
const (
	roundReferences = 2
	firstTrial      = 1
	exposureTrial   = 6
	mostOverhead    = firstTrial + exposureTrial + 3*roundReferences
)

func calibrateLattice(ctx task.Context, in calibrateInputs, p calibrateParams) (steps.Calibration, error) {
	design, err := inputLattice(in.Lattice)
	if err != nil {
		return steps.Calibration{}, err
	}
	if err := chip.CheckDesign(solvable(design), p.Shots-mostOverhead); err != nil {
		return steps.Calibration{}, fmt.Errorf("with %d of the shots set aside for references and trials: %w", mostOverhead, err)
	}
	prober := prober{rounds: p.rounds(in.Device, design), design: design, left: chip.Probes(design.Cavities(), p.Shots, p.Seed)}
	if err := prober.chooseSettings(ctx); err != nil {
		return steps.Calibration{}, err
	}
	shots, err := prober.fire(ctx, len(prober.left)-roundReferences)
	if err != nil {
		return steps.Calibration{}, err
	}
	probes := probeShots(ctx, design, shots)
	found, misfits, err := fitChip(ctx, design, probes)
	if err != nil {
		return steps.Calibration{}, err
	}
	for _, warning := range found.Warnings {
		ctx.Warn("%s", warning)
	}
	c := storedCalibration(design, probes, found)
	c.Shots = p.Shots
	c.Settings = prober.rounds.Settings
	c.Misfits = misfits
	c.Simulated = shots.Simulated
	c.Outputs, err = calibrationTables(c)
	return c, err
}

// fitChip also returns the misfit after each step.
func fitChip(ctx task.Context, design steps.Lattice, probes chip.Shots) (chip.Calibration, []float64, error) {
	fit, err := chip.NewFit(ctx, ctx.Backend(), solvable(design), scaleOf(design), probes)
	if err != nil {
		return chip.Calibration{}, nil, err
	}
	defer fit.Close()
	if err := optimise(ctx, fit, &fit.State); err != nil {
		return chip.Calibration{}, nil, err
	}
	found, err := fit.Calibration(ctx)
	return found, fit.State.Misfits, err
}

func storedCalibration(design steps.Lattice, probes chip.Shots, found chip.Calibration) steps.Calibration {
	made := withRates(design, found.Lattice, found.Scale)
	rootCount := math.Sqrt(float64(design.Cavities()))
	return steps.Calibration{
		Lattice: made,

		DetuningErrors: found.DetuningErrors, LossErrors: found.LossErrors,
		EfficiencyErrors: found.EfficiencyErrors, CouplingErrors: found.CouplingErrors,

		DetuningScatter:     floats.Distance(made.Detunings, design.Detunings, 2) / rootCount,
		DetuningUncertainty: floats.Norm(found.DetuningErrors, 2) / rootCount,

		Misfit: found.Misfit, UsedGain: probes.Gains != nil, PumpNoise: found.Flicker.Own, Resolution: found.Resolution,

		Probes: probes.Pumps, Axis: found.Wavelengths, Measured: found.Measured, Fitted: found.Fitted, Noise: found.Noise,
	}
}

// prober fires a budget of probes in rounds. Each reference takes the place of a probe.
type prober struct {
	rounds *inputs.Rounds
	design steps.Lattice
	left   [][]float64
}

func (p *prober) fire(ctx task.Context, count int) (steps.Shots, error) {
	probes := p.left[:count]
	p.left = p.left[count+roundReferences:]
	return p.rounds.Fire(ctx, greyPatterns(p.design, probes))
}

// chooseSettings adds to the user's settings, where the device has them: a fraction of a half, at which
// spectra are smooth and show every mode, and an exposure that suits their light.
func (p *prober) chooseSettings(ctx task.Context) error {
	settings := p.rounds.Settings
	_, hasFraction := settings[fractionSetting]
	_, hasExposure := settings[exposureSetting]
	if hasFraction && hasExposure {
		return nil
	}
	trial, err := p.fire(ctx, firstTrial)
	if err != nil {
		return err
	}
	if allowed, offered := trial.Ranges[fractionSetting]; offered && !hasFraction && allowed.Max <= 1 {
		settings[fractionSetting] = within(allowed, 0.5)
	}
	allowed, offered := trial.Ranges[exposureSetting]
	if !offered || hasExposure {
		return nil
	}
	trial, err = p.fire(ctx, exposureTrial)
	if err != nil {
		return err
	}
	exposure := trial.Conditions[exposureSetting][0] * chip.ExposureFactor(spectraOf(trial))
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(exposure, 'g', 2, 64), 64)
	settings[exposureSetting] = within(allowed, rounded)
	return err
}

func within(allowed steps.Range, value float64) float64 {
	return min(max(value, allowed.Min), allowed.Max)
}

// probeShots gives the fit the pumps as they were shown, and the gain readings if every shot has one.
func probeShots(ctx task.Context, design steps.Lattice, shots steps.Shots) chip.Shots {
	probes := chip.Shots{Spectra: spectraOf(shots), Gains: shots.Conditions[gainReading]}
	for _, pump := range inputs.Pumps(shots.Pumps) {
		probes.Pumps = append(probes.Pumps, cavityLevels(design, pump))
	}
	if slices.ContainsFunc(probes.Gains, func(gain float64) bool { return !(gain > 0) }) {
		ctx.Warn("the reading %s is missing or not positive in some shots, so the fit does without it", gainReading)
		probes.Gains = nil
	}
	if fractions := shots.Conditions[fractionSetting]; len(fractions) > 0 && fractions[0] > 0 && fractions[0] < 1 {
		probes.Fraction = fractions[0]
	}
	return probes
}
