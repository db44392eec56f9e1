package nanolaser

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/chip"
	"github.com/laseflow/laseflow/pkg/emission"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// The names by which a chip's instrument offers its settings and its reading.
const (
	fractionSetting = "fraction" // of each pattern's threshold, to which the pump is raised
	exposureSetting = "exposure"
	gainReading     = "gain" // that a level of 1 stood for
)

type chipInputs struct {
	Lattice steps.AnyLattice `optional:""`
}

type chipParams struct {
	Seed               int     `default:"1"`                      // chooses the chip's flaws, and the noise of its shots
	Detuning           float64 `default:"0.3" min:"0" max:"1e30"` // the standard deviation of the cavities' frequencies, in the lattice's unit
	CouplingDisorder   float64 `default:"0.1" min:"0" max:"2"`    // that of the logarithm of the couplings
	LossDisorder       float64 `default:"0.1" min:"0" max:"2"`    // that of the logarithm of the losses
	EfficiencyDisorder float64 `default:"0.1" min:"0" max:"2"`    // that of the logarithm of the pump efficiencies

	Levels    int     `default:"256" min:"2" max:"65536"` // the modulator's even grey levels
	PumpNoise float64 `default:"0.02" min:"0" max:"1"`    // the relative standard deviation of each cavity's pump, from shot to shot
	ReadsGain bool    `default:"true"`                    // the shots have the reading `gain`

	Points     int     `default:"512" min:"16" max:"65536"`            // in a spectrum, which spans the design's band
	Resolution float64 `default:"0.25" min:"0" max:"100"`              // the spectrometer's full width at half maximum, over the loss
	Brightness float64 `default:"25" above:"0" max:"1e9"`              // the counts for a spectral density of one over the loss, at an exposure of 1
	ReadNoise  float64 `default:"4" min:"0" max:"10000" unit:"counts"` // in counts
}

func makeChip(_ task.Context, in chipInputs, p chipParams) (steps.NanolaserChip, error) {
	design, err := inputLattice(in.Lattice)
	if err != nil {
		return steps.NanolaserChip{}, err
	}
	perfect, scale := solvable(design), scaleOf(design)
	spread := lattice.Spread{Detuning: p.Detuning, Coupling: p.CouplingDisorder, Loss: p.LossDisorder, Efficiency: p.EfficiencyDisorder}
	made := perfect.Chip(spread, rand.New(rand.NewPCG(uint64(p.Seed), chipStream)))
	low, high := chip.Band(perfect)
	return steps.NanolaserChip{
		Lattice: withRates(design, made, scale), Seed: p.Seed, Levels: p.Levels,
		PumpNoise: p.PumpNoise, ReadsGain: p.ReadsGain, GainNoise: 0.005,
		Axis:       floats.Span(make([]float64, p.Points), scale.WavelengthOf(high+p.Detuning), scale.WavelengthOf(low-p.Detuning)),
		Resolution: p.Resolution * perfect.Gamma() * scale.Unit,
		Brightness: p.Brightness, Bias: 600, ReadNoise: p.ReadNoise, Saturation: 65535, Simulated: true,
	}, made.Check()
}

// The streams of random numbers, which keep a chip's flaws apart from a lattice's disorder of the same seed.
const (
	latticeStream = iota
	chipStream
)

// simulatedChip fires a stored chip.
type simulatedChip struct{ steps.NanolaserChip }

func chipDevice(c steps.NanolaserChip) steps.Device { return simulatedChip{c} }

// chipSettings gives each setting's range, and its value where a request leaves it out.
func chipSettings() (ranges map[string]steps.Range, values map[string]float64) {
	ranges = map[string]steps.Range{
		fractionSetting: {Min: 0.1, Max: 0.995, Unit: "of threshold"},
		exposureSetting: {Min: 0.01, Max: 100, Unit: "relative"},
	}
	return ranges, map[string]float64{fractionSetting: 0.99, exposureSetting: 1}
}

func (d simulatedChip) check(request steps.ShotRequest) error {
	if err := request.Check(); err != nil {
		return err
	}
	if rows, cols := request.Shape()[1], request.Shape()[2]; rows*cols > 1 && (rows != d.Rows || cols != d.Cols) {
		return fmt.Errorf("the patterns have %d rows and %d cols, but the chip takes %d and %d: give both steps the same lattice", rows, cols, d.Rows, d.Cols)
	}
	if d.Levels == 2 && request.IsGrey() {
		return fmt.Errorf("the patterns are grey, but the chip's modulator has %d levels: raise its `levels`", d.Levels)
	}
	if request.Count()*len(d.Axis) > inputs.MaxValues {
		return fmt.Errorf("%d spectra of %d points are more than %d values: use fewer patterns or points", request.Count(), len(d.Axis), inputs.MaxValues)
	}
	ranges, _ := chipSettings()
	asked := maps.Clone(request.Swept)
	if asked == nil {
		asked = map[string][]float64{}
	}
	for name, value := range request.Settings {
		asked[name] = append([]float64{value}, asked[name]...)
	}
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		allowed, known := ranges[name]
		if !known {
			return fmt.Errorf("the chip has no setting %q%s", name, phrase.Suggest(name, slices.Sorted(maps.Keys(ranges))))
		}
		if slices.Min(asked[name]) < allowed.Min || slices.Max(asked[name]) > allowed.Max {
			return fmt.Errorf("the chip's %s lies from %g to %g: bring `settings` within that", name, allowed.Min, allowed.Max)
		}
	}
	return nil
}

// Shoot simulates a run of shots. Their noise follows from the chip's seed, the take and how many shots came before.
func (d simulatedChip) Shoot(ctx task.Context, request steps.ShotRequest) (steps.Shots, error) {
	if err := d.check(request); err != nil {
		return steps.Shots{}, err
	}
	ranges, values := chipSettings()
	maps.Copy(values, request.Settings)
	shown, references := inputs.Pumps(request.Pumps), inputs.ReferenceShots(request)
	shots := steps.Shots{
		Settings: request.Settings, Ranges: ranges, Conditions: map[string][]float64{}, Axis: d.Axis,
		Spectra: h5.NewArray[float32](len(shown), len(d.Axis)), References: h5.NewArray[float32](len(references), len(d.Axis)),
		ReferenceShots: references, Saturation: d.Saturation, Simulated: true,
	}
	for name, value := range values {
		shots.Conditions[name] = slices.Repeat([]float64{value}, len(shown))
	}
	maps.Copy(shots.Conditions, request.Swept)

	var frames []chip.Frame
	for i := range shown {
		shown[i] = shown[i].Rounded(d.Levels)
		frames = append(frames, chip.Frame{
			Pump: cavityLevels(d.Lattice, shown[i]), Spectrum: shots.Spectra.Row(i),
			Fraction: shots.Conditions[fractionSetting][i], Exposure: shots.Conditions[exposureSetting][i],
		})
	}
	for i := range references {
		frames = append(frames, chip.Frame{
			Pump: cavityLevels(d.Lattice, pattern.Uniform(1).Pump()), Spectrum: shots.References.Row(i),
			Fraction: values[fractionSetting], Exposure: values[exposureSetting],
		})
	}
	shots.Pumps = inputs.StoredPumps(shown, request.Shape()[1], request.Shape()[2])
	gains, err := d.record(ctx, frames, rand.New(rand.NewPCG(uint64(d.Seed), uint64(inputs.TakeNumber(request)))).Uint64()+uint64(request.Fired))
	if d.ReadsGain {
		shots.Conditions[gainReading] = gains[:len(shown)]
	}
	return shots, err
}

// record fills the frames on every core, and returns their gain readings.
func (d simulatedChip) record(ctx task.Context, frames []chip.Frame, run uint64) ([]float64, error) {
	bench := chip.Bench{
		Lattice: solvable(d.Lattice), Scale: scaleOf(d.Lattice), PumpNoise: d.PumpNoise, GainNoise: d.GainNoise, Axis: d.Axis,
		Resolution: d.Resolution, Brightness: d.Brightness, Bias: d.Bias, ReadNoise: d.ReadNoise, Saturation: d.Saturation,
	}
	gains := make([]float64, len(frames))
	newLight := func() *emission.Spontaneous { return new(emission.Spontaneous) }
	err := parallel.With(ctx, len(frames), newLight, func(light *emission.Spontaneous, i int) (err error) {
		gains[i], err = bench.Record(ctx, frames[i], light, rand.New(rand.NewPCG(run, uint64(i))))
		return err
	})
	return gains, err
}
