package nanolaser

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/chip"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// firingParams are the parameters of every kind that fires at a chip.
type firingParams struct {
	// What to set on the device, such as {exposure: 2}.
	Settings inputs.Settings
	// Another take asks the device for fresh shots of the same patterns.
	Take int `default:"1" min:"1" max:"1000000"`
}

func (p firingParams) Check() error {
	_, err := p.Settings.Fixed()
	return err
}

// testParams are those of an evaluation, which runs on computed chips or else on a device.
type testParams struct {
	trialParams
	firingParams
}

func (p testParams) Check() error { return cmp.Or(p.trialParams.Check(), p.firingParams.Check()) }

// checkDevice refuses parameters that would have no effect with this device, or without one.
func (p testParams) checkDevice(device steps.Device) error {
	switch {
	case device == nil && len(p.Settings) > 0:
		return errors.New("settings are those of a device: give the step the input `device`")
	case device != nil && p.trial(0).Chip != (lattice.Spread{}):
		return errors.New("a device has flaws of its own: leave out detuning, coupling_disorder and loss_disorder, or the input `device`")
	}
	return nil
}

// warnOfShortfall compares a device's accuracy with that of the model's lattice under the same pumps.
func warnOfShortfall(ctx task.Context, measured, predicted float64) {
	const tolerated = 0.05 // well beyond what a calibrated chip loses
	if measured < predicted-tolerated {
		ctx.Warn("the device gets %.0f%% right, and the model's lattice %.0f%%: see that the spectra cover the chip's lines, and train on a fresh calibration of this chip",
			100*measured, 100*predicted)
	}
}

// rounds prepares to fire patterns of the lattice's shape.
func (p firingParams) rounds(device steps.Device, l steps.Lattice) *inputs.Rounds {
	return &inputs.Rounds{Device: device, Rows: l.Rows, Cols: l.Cols, Take: p.Take, Settings: p.Settings.Highest()}
}

// fire shows a device each pump, which has a value for every cavity at any scale, and reads the line that lases.
func (p firingParams) fire(ctx task.Context, device steps.Device, l steps.Lattice, pumps [][]float64) (steps.Fired, error) {
	shots, err := p.rounds(device, l).Fire(ctx, greyPatterns(l, pumps))
	if err != nil {
		return steps.Fired{}, err
	}
	fired := steps.Fired{Axis: shots.Axis, Spectra: shots.Spectra, Simulated: shots.Simulated}
	lines, dark := chip.ReadLasing(spectraOf(shots)), 0
	for i, line := range lines {
		fired.Lasing = append(fired.Lasing, scaleOf(l).FrequencyOf(line.Wavelength))
		if math.IsNaN(line.Wavelength) && slices.Max(pumps[i]) > 0 {
			dark++
		}
	}
	if dark > 0 {
		ctx.Warn("%d of the %d spectra show no line, and count as shots in which nothing lased: raise the device's pump or its exposure in `settings`", dark, len(pumps))
	}
	// A passive cavity's line is 2γ wide, and one near threshold only as wide as the spectrometer makes it.
	if width, passive := chip.TypicalWidth(lines), 2*solvable(l).Gamma()*l.Unit; width > passive/2 {
		ctx.Warn("the tallest lines are %.2g nm wide, and a passive cavity's is %.2g nm, so they may not be the modes that lase: pump the chip nearer to its threshold", width, passive)
	}
	return fired, nil
}

// greyPatterns places each pump on the modulator, with its brightest cavity at a level of 1.
func greyPatterns(l steps.Lattice, pumps [][]float64) []pattern.Pump {
	patterns := make([]pattern.Pump, len(pumps))
	for i, pump := range pumps {
		levels := make(pattern.Grey, l.Rows*l.Cols)
		if peak := slices.Max(pump); peak > 0 {
			for j, pixel := range l.Pixels {
				levels[pixel] = float32(pump[j] / peak)
			}
		}
		patterns[i] = levels.Pump()
	}
	return patterns
}

// cavityLevels is the level that a pattern gives each cavity.
func cavityLevels(l steps.Lattice, p pattern.Pump) []float64 {
	levels, pump := p.Over(l.Rows*l.Cols).Levels(), make([]float64, l.Cavities())
	for j, pixel := range l.Pixels {
		pump[j] = float64(levels[pixel])
	}
	return pump
}

// spectraOf gives shots' spectra in ascending order of wavelength.
func spectraOf(shots steps.Shots) chip.Spectra {
	s := chip.Spectra{Axis: shots.Axis, Counts: shots.Spectra.Rows(), Saturation: shots.Saturation}
	if s.Axis[0] > s.Axis[len(s.Axis)-1] {
		s.Axis = reversed(s.Axis)
		for i := range s.Counts {
			s.Counts[i] = reversed(s.Counts[i])
		}
	}
	return s
}

func reversed[T any](values []T) []T {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}

// pixelWidth is the mean step of an axis.
func pixelWidth(axis []float64) float64 {
	return math.Abs(axis[len(axis)-1]-axis[0]) / float64(len(axis)-1)
}
