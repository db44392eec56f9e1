package simulator

import (
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// MicroringParams are the parameters of microring-array.
type MicroringParams struct {
	Seed int `default:"1"` // Draws the chip's disorder, and the noise of its shots.

	Rings     int     `default:"10" min:"1" max:"30"`                 // Rings along each side of the square array.
	Diameter  float64 `default:"10" above:"0" max:"1000" unit:"µm"`   // The mean ring's diameter, in µm.
	Spread    float64 `default:"0.12" min:"0" max:"10" unit:"µm"`     // Diameters lie within this of the mean, and so gaps between 0 and twice this, in µm.
	RingWidth float64 `default:"2" above:"0" max:"100" unit:"µm"`     // The waveguide's width, in µm.
	Coupling  float64 `default:"0.4" min:"0" max:"1"`                 // The share of the field that crosses between rings that touch.
	BandStart float64 `default:"622" min:"100" max:"20000" unit:"nm"` // Where the gain band starts, in nm.
	BandEnd   float64 `default:"634" min:"100" max:"20000" unit:"nm"` // Where the gain band ends, in nm.
	Modes     int     `default:"31" min:"1" max:"300"`                // How many modes can reach threshold. Competition keeps a few of them dark, and a small array has fewer.
	Chips     int     `default:"24" min:"1" max:"100"`                // Copies of the array to etch. The one with the most distinct peaks is used.

	Rows           int     `default:"26" min:"1" max:"256" unit:"superpixels"` // The pump's superpixels, down.
	Cols           int     `default:"30" min:"1" max:"256" unit:"superpixels"` // The pump's superpixels, across.
	PixelWidth     float64 `default:"4" above:"0" max:"1000" unit:"µm"`        // A superpixel's width on the chip, in µm.
	PixelHeight    float64 `default:"4.7" above:"0" max:"1000" unit:"µm"`      // A superpixel's height on the chip, in µm.
	Pump           float64 `default:"1" above:"0" max:"100"`                   // The pump's power over the threshold of the first mode beyond `modes`.
	Blur           float64 `default:"0" min:"0" max:"100" unit:"µm"`           // The standard deviation of the pump's optical blur, in µm.
	PumpSaturation float64 `default:"0" min:"0" max:"100"`                     // s, where a mode's pumped share f counts as f(1 + s)/(1 + sf).
	Jitter         float64 `default:"0.02" min:"0" max:"0.5"`                  // The pump's relative standard deviation from shot to shot.
	Meter          bool    // A meter reads each pulse's energy, as the condition `pulse_energy`.
	Drift          float64 `default:"-0.03" min:"-1" max:"1" unit:"nm per 1000 shots"` // The modes' shift per thousand shots, in nm. It slows with age.
	Bleaching      float64 `default:"0.003" min:"0" max:"0.5"`                         // The share of the gain lost per thousand shots. It slows with age.

	Move []float64 `min:"-256" max:"256"`                // How far the same chip has moved under the pump, as `[rows, cols]`.
	Turn float64   `min:"-180" max:"180" unit:"degrees"` // How far it has turned about the middle of the pump, in degrees anticlockwise.

	CarrierShift   float64 `default:"0" min:"-10" max:"10" unit:"nm"` // How far carriers move a mode that the pump covers whole, in nm. Negative is to the blue, as is usual.
	ThermalShift   float64 `default:"0" min:"-10" max:"10" unit:"nm"` // How far heat moves every mode under uniform pump, in nm. Positive is to the red, as is usual.
	Chirp          float64 `default:"0" min:"-10" max:"10" unit:"nm"` // The mean length of the tail of a line that takes all of its mode's gain, in nm. Positive is to the red.
	Spontaneous    float64 `default:"0" min:"0" max:"1"`              // β, the spontaneous emission into a mode over its gain. It rounds the thresholds, and shows modes below them.
	PartitionNoise float64 `default:"0" min:"0" max:"1"`              // The relative standard deviation of a lone mode's power from shot to shot. Modes that share gain trade it.
	Reshaping      bool    // The pump mixes modes that lie closer than the contrast of gain and absorption between them.
	CavityWidth    float64 `default:"0.1" above:"0" max:"10" unit:"nm"` // The modes' mean width without gain or absorption, in nm. It matters only with `spontaneous` or `reshaping`.

	Points     int     `default:"1024" min:"16" max:"65536"`             // Points in a spectrum, which spans the gain band and a quarter of it on each side.
	LineWidth  float64 `default:"0.05" above:"0" max:"100" unit:"nm"`    // The spectrometer's resolution, as a full width at half maximum in nm.
	Exposure   float64 `default:"0.6" above:"0" max:"1000"`              // The strongest peak under uniform pump, over the CCD's 65535 counts. Above 1 it saturates.
	Background float64 `default:"300" min:"0" max:"60000" unit:"counts"` // The broad luminescence under uniform pump, in counts.
	ReadNoise  float64 `default:"6" min:"0" max:"10000" unit:"counts"`   // The CCD's read noise, in counts.
	CosmicRays float64 `default:"0.02" min:"0" max:"1"`                  // The share of frames that a cosmic ray strikes.
}

func (p MicroringParams) array() laser.Array {
	return laser.Array{
		Seed: p.Seed, Rings: p.Rings, Diameter: p.Diameter, Spread: p.Spread, RingWidth: p.RingWidth, Coupling: p.Coupling,
		BandStart: p.BandStart, BandEnd: p.BandEnd, Modes: p.Modes, Chips: p.Chips,
		Rows: p.Rows, Cols: p.Cols, PixelWidth: p.PixelWidth, PixelHeight: p.PixelHeight,
		Pump: p.Pump, Blur: p.Blur, PumpSaturation: p.PumpSaturation,
	}
}

func (p MicroringParams) spectrometer() laser.Spectrometer {
	margin := (p.BandEnd - p.BandStart) / 4
	return laser.Spectrometer{
		First: p.BandStart - margin, Last: p.BandEnd + margin, Points: p.Points, LineWidth: p.LineWidth,
		Saturation: 65535, Bias: 600, ReadNoise: p.ReadNoise, CosmicRays: p.CosmicRays,
	}
}

func (p MicroringParams) effects(chip laser.Chip) laser.Effects {
	effects := laser.Effects{
		CarrierShift: p.CarrierShift, ThermalShift: p.ThermalShift, Chirp: p.Chirp,
		Spontaneous: p.Spontaneous, Partition: p.PartitionNoise, CavityWidths: chip.CavityWidths(p.CavityWidth),
	}
	if p.Reshaping {
		effects.Reshaping = chip.Fields
	}
	return effects
}

// Check applies the rules that the tags cannot state.
func (p MicroringParams) Check() error {
	if n := len(p.Move); n != 0 && n != 2 {
		return fmt.Errorf("move has %d values: give the rows and the cols, such as [1.6, -2.3]", n)
	}
	if err := p.array().Check(); err != nil {
		return err
	}
	return p.spectrometer().Check()
}

// MicroringArray is the kind microring-array.
func MicroringArray(ctx task.Context, _ task.None, p MicroringParams) (steps.MicroringArray, error) {
	array := p.array()
	chip, err := array.Build()
	if err != nil {
		return steps.MicroringArray{}, err
	}
	if n := len(chip.Wavelengths); n < p.Modes && p.Rings > 1 {
		ctx.Warn("only %d modes lie in the gain band and under the pump, so all are kept, and `pump` counts from three times the lowest threshold", n)
	}
	side, width, height := float64(p.Rings)*array.Pitch(), float64(p.Cols)*p.PixelWidth, float64(p.Rows)*p.PixelHeight
	if min(width, height) < side-p.Diameter {
		ctx.Warn("the pump covers %.0f × %.0f µm of an array %.0f µm wide, so its outer rings stay dark: raise rows and cols, or pixel_width and pixel_height", width, height, side)
	}
	bench := &laser.Bench{
		Modes: chip.Modes, Effects: p.effects(chip), Spectrometer: p.spectrometer(), Seed: p.Seed,
		Background: p.Background, Jitter: p.Jitter, Drift: p.Drift, Bleaching: p.Bleaching,
	}
	if err := bench.Expose(p.Exposure); err != nil {
		return steps.MicroringArray{}, err
	}
	if len(p.Move) > 0 || p.Turn != 0 {
		var move [2]float64
		copy(move[:], p.Move)
		chip = array.Moved(chip, move[0], move[1], p.Turn)
		bench.Modes, bench.Effects = chip.Modes, p.effects(chip)
	}
	stored := storedMicrorings(chip, bench, p.Rows, p.Cols)
	stored.GainSpectrum, stored.Meter = gainSpectrum(array, chip), p.Meter
	return stored, nil
}

// simulator fires a stored array.
type simulator struct{ steps.MicroringArray }

// Device is the adapter that lets a stored array be fired.
func Device(array steps.MicroringArray) steps.Device { return simulator{array} }

// Shoot simulates a run of shots. A shot's noise follows from the device's seed,
// the take, and how many shots came before it.
func (d simulator) Shoot(ctx task.Context, request steps.ShotRequest) (steps.Shots, error) {
	if err := request.Check(); err != nil {
		return steps.Shots{}, err
	}
	if have, want := request.Shape()[1:], d.Profiles.Shape[1:]; !slices.Equal(have, want) && have[0]*have[1] > 1 {
		return steps.Shots{}, fmt.Errorf("the patterns have %d rows and %d cols, but the device has %d and %d: give both steps the same rows and cols", have[0], have[1], want[0], want[1])
	}
	if err := checkSettings(request); err != nil {
		return steps.Shots{}, err
	}
	count, points, references := request.Count(), d.Spectrometer.Points, inputs.ReferenceShots(request)
	if (count+len(references))*points > inputs.MaxLargeValues {
		return steps.Shots{}, fmt.Errorf("%d spectra of %d points are more than %d values: use fewer patterns or points", count+len(references), points, inputs.MaxLargeValues)
	}
	spectra, err := inputs.LargeArray[float32](ctx, count, points)
	if err != nil {
		return steps.Shots{}, err
	}
	bench := BenchOf(d.MicroringArray)
	shots := steps.Shots{
		Pumps: request.Pumps, Spectra: spectra, Axis: bench.Spectrometer.Axis(),
		References: h5.NewArray[float32](len(references), points), ReferenceShots: references,
		Saturation: d.Spectrometer.Saturation, Simulated: true,
		Settings: request.Settings, Ranges: settingRanges(), Conditions: conditionsOf(request),
	}
	if d.Meter {
		shots.Conditions[pulseEnergy] = make([]float64, count)
	}
	// One run's last reference and the next one's first come at the same age, yet each has its own noise.
	const shot, firstReference, laterReference, roles = 0, 1, 2, 3
	frames := make([]laser.Frame, 0, count+len(references))
	add := func(pump pattern.Pump, before, role int, settings laser.Settings, spectrum []float32) {
		age := request.Fired + before
		frames = append(frames, laser.Frame{Pattern: pump, Age: age, Noise: uint64(age*roles + role), Spectrum: spectrum, Settings: &settings})
	}
	for i, pump := range inputs.Pumps(request.Pumps) {
		add(pump.Over(len(d.Overlap[0])), i, shot, laser.Settings{Power: shots.Conditions[power][i], Exposure: shots.Conditions[exposure][i]}, shots.Spectra.Row(i))
		if d.Meter {
			frames[i].PulseEnergy = &shots.Conditions[pulseEnergy][i]
		}
	}
	uniform, role := bench.Uniform(), firstReference
	for i, before := range references {
		add(uniform, before, role, referenceSettings(request), shots.References.Row(i))
		role = laterReference
	}
	return shots, bench.Record(ctx, frames, inputs.TakeNumber(request))
}
