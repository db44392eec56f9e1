package laser

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// bleachingShots is the number of shots over which ageing slows by a factor e,
// as the dots that bleach easily are used up.
const bleachingShots = 20000

// Bench is a laser on an optical table, with its pump and its spectrometer.
type Bench struct {
	Modes
	Effects      Effects
	Spectrometer Spectrometer
	Seed         int
	Brightness   float64 // counts, the height of a peak of unit intensity
	Background   float64 // counts, the dots' broad luminescence under uniform pump, at its top
	Jitter       float64 // the pump's relative standard deviation from shot to shot
	Drift        float64 // nm, of every mode, per thousand shots on a fresh sample
	Bleaching    float64 // the share of the gain lost, per thousand shots on a fresh sample
}

// Frame asks for one spectrum.
type Frame struct {
	Pattern  pattern.Pump
	Age      int       // the shots that the sample has taken
	Noise    uint64    // frames that differ in this, or in their take, have independent noise
	Spectrum []float32 // receives the counts, one a point

	// Settings is nil for the nominal power and exposure.
	Settings *Settings
	// PulseEnergy, unless nil, receives what a meter reads of the pulse before the modulator, over the nominal one.
	PulseEnergy *float64
}

// Settings are the pump's power and the camera's exposure, each over the nominal one.
type Settings struct{ Power, Exposure float64 }

// meterNoise is the relative standard deviation of a reading of the pulse's energy.
const meterNoise = 0.003

func (f Frame) settings() Settings {
	if f.Settings == nil {
		return Settings{Power: 1, Exposure: 1}
	}
	return *f.Settings
}

// Uniform is the pattern that pumps every pixel.
func (m *Modes) Uniform() pattern.Pump { return pattern.Uniform(len(m.Overlap[0])).Pump() }

// Expose sets Brightness so that the strongest mode under uniform pump has the
// given share of the spectrometer's range as its Power. Above 1, an unchirped line saturates.
func (b *Bench) Expose(share float64) error {
	e := newEmitter(b)
	if err := e.emit(b.Uniform(), 1, 0); err != nil {
		return err
	}
	if !slices.ContainsFunc(e.lines, func(line Line) bool { return line.Lasing }) {
		return errors.New("no mode lases under uniform pump: raise the pump")
	}
	b.Brightness = share * b.Spectrometer.Saturation / slices.Max(e.intensities)
	return nil
}

// Shift is how far every mode has drifted after the given number of shots, in nm.
func (b *Bench) Shift(age int) float64 { return b.Drift * wear(age) }

// wear is the age in thousands of shots, each counted for the harm that it did.
func wear(age int) float64 { return -bleachingShots / 1000 * math.Expm1(-float64(age)/bleachingShots) }

// Lines gives each mode's line under each pattern, free of noise, jitter and saturation.
// Age says how many shots the sample had taken before a pattern.
func (b *Bench) Lines(ctx context.Context, patterns []pattern.Pump, age func(shot int) int) ([][]Line, error) {
	lines := make([][]Line, len(patterns))
	err := parallel.With(ctx, len(patterns), func() *emitter { return newEmitter(b) }, func(e *emitter, i int) error {
		err := e.emit(patterns[i], 1, age(i))
		lines[i] = slices.Clone(e.lines)
		return err
	})
	return lines, err
}

// Heights gives the LasingPowers of the Lines, on a sample that had taken age shots before the first pattern.
func (b *Bench) Heights(ctx context.Context, patterns []pattern.Pump, age int) ([][]float64, error) {
	lines, err := b.Lines(ctx, patterns, func(shot int) int { return age + shot })
	return LasingPowers(lines), err
}

// LasingPowers gives the Power of each line that lases, and 0 for the others.
func LasingPowers(shots [][]Line) [][]float64 {
	powers := make([][]float64, len(shots))
	for i, lines := range shots {
		powers[i] = make([]float64, len(lines))
		for m, line := range lines {
			if line.Lasing {
				powers[i][m] = line.Power
			}
		}
	}
	return powers
}

// MeanCentres gives the wavelength at which a table quotes each mode: the mean centre of its line on a
// fresh sample, over the shots in which it lases. One that never does is quoted where its drive was greatest.
func (b *Bench) MeanCentres(shots [][]Line) []float64 {
	centres := slices.Clone(b.Wavelengths)
	for m := range centres {
		var sum, count float64
		mostDriven := Line{Drive: math.Inf(-1)}
		for _, lines := range shots {
			if lines[m].Lasing {
				sum += b.Spectrometer.Centre(lines[m])
				count++
			}
			if lines[m].Drive > mostDriven.Drive {
				mostDriven = lines[m]
			}
		}
		if count > 0 {
			centres[m] += sum / count
		} else {
			centres[m] += b.Spectrometer.Centre(mostDriven)
		}
	}
	return centres
}

// Record fills in each frame's spectrum. Another take has other noise.
func (b *Bench) Record(ctx context.Context, frames []Frame, take int) error {
	if err := b.Spectrometer.Check(); err != nil {
		return err
	}
	glow := b.luminescence()
	stream := rand.NewPCG(uint64(b.Seed), uint64(take)).Uint64()
	type scratch struct {
		*emitter
		factors []float64
		noise   []float32
	}
	return parallel.With(ctx, len(frames), func() scratch {
		return scratch{newEmitter(b), make([]float64, len(b.Wavelengths)), make([]float32, len(glow))}
	}, func(s scratch, i int) error {
		frame := frames[i]
		source := rand.NewPCG(stream, frame.Noise)
		random := rand.New(source)
		settings := frame.settings()
		power := settings.Power * max(0, 1+b.Jitter*random.NormFloat64())
		if err := s.emit(frame.Pattern, power, frame.Age); err != nil {
			return err
		}
		if b.Effects.Partition > 0 {
			s.partition(s.lines, s.intensities, s.factors, b.Effects.Partition, random)
		}
		clear(frame.Spectrum)
		blas32.Implementation().Saxpy(len(glow), float32(settings.Exposure*s.dose), glow, 1, frame.Spectrum, 1)
		drift := b.Shift(frame.Age)
		for m, line := range s.lines {
			if line.Power > 0 {
				line.Power *= settings.Exposure
				b.Spectrometer.addLine(frame.Spectrum, b.Wavelengths[m]+drift, line)
			}
		}
		b.Spectrometer.read(frame.Spectrum, s.noise, source)
		if frame.PulseEnergy != nil {
			*frame.PulseEnergy = power * (1 + meterNoise*random.NormFloat64())
		}
		return nil
	})
}

// luminescence is a Gaussian as wide as the spectrometer's range, a little to the blue of its middle.
func (b *Bench) luminescence() []float32 {
	glow := make([]float32, b.Spectrometer.Points)
	for i := range glow {
		x := float64(i)/float64(len(glow)-1) - 0.4
		glow[i] = float32(b.Background * math.Exp(-4*math.Ln2*x*x))
	}
	return glow
}
