package laser

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/laseflow/laseflow/internal/parallel"
)

// bleachingShots is the number of shots over which ageing slows by a factor e,
// as the dots that bleach easily are used up.
const bleachingShots = 20000

// Bench is a laser on an optical table, with its pump and its spectrometer.
type Bench struct {
	Modes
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
	Pattern  []uint8
	Age      int       // the shots that the sample has taken
	Noise    uint64    // frames that differ in this, or in their take, have independent noise
	Spectrum []float32 // receives the counts, one a point
}

// Uniform is the pattern that pumps every pixel.
func (m *Modes) Uniform() []uint8 { return slices.Repeat([]uint8{1}, len(m.Overlap[0])) }

// Expose sets Brightness so that the strongest mode under uniform pump has the
// given share of the spectrometer's range. Above 1, it saturates.
func (b *Bench) Expose(share float64) error {
	intensities := make([]float64, len(b.Wavelengths))
	if err := NewSolver(b.Modes).Solve(intensities, b.Uniform(), 1); err != nil {
		return err
	}
	strongest := slices.Max(intensities)
	if strongest == 0 {
		return errors.New("no mode lases under uniform pump: raise the pump")
	}
	b.Brightness = share * b.Spectrometer.Saturation / strongest
	return nil
}

// Shift is how far every mode has drifted after the given number of shots, in nm.
func (b *Bench) Shift(age int) float64 { return b.Drift * wear(age) }

// wear is the age in thousands of shots, each counted for the harm that it did.
func wear(age int) float64 { return -bleachingShots / 1000 * math.Expm1(-float64(age)/bleachingShots) }

// Heights gives the counts of each mode's peak under each pattern, free of noise,
// jitter and saturation, on a sample that had taken age shots before the first.
func (b *Bench) Heights(ctx context.Context, patterns [][]uint8, age int) ([][]float64, error) {
	heights := make([][]float64, len(patterns))
	err := parallel.With(ctx, len(patterns), func() *Solver { return NewSolver(b.Modes) }, func(s *Solver, i int) error {
		heights[i] = make([]float64, len(b.Wavelengths))
		return b.lase(s, heights[i], patterns[i], age+i, 1)
	})
	return heights, err
}

func (b *Bench) lase(s *Solver, heights []float64, pattern []uint8, age int, power float64) error {
	err := s.Solve(heights, pattern, power*math.Exp(-b.Bleaching*wear(age)))
	for m := range heights {
		heights[m] *= b.Brightness
	}
	return err
}

// Record fills in each frame's spectrum. Another take has other noise.
func (b *Bench) Record(ctx context.Context, frames []Frame, take int) error {
	if err := b.Spectrometer.Check(); err != nil {
		return err
	}
	glow := b.luminescence()
	stream := rand.NewPCG(uint64(b.Seed), uint64(take)).Uint64()
	type scratch struct {
		solver  *Solver
		heights []float64
		noise   []float32
	}
	return parallel.With(ctx, len(frames), func() scratch {
		return scratch{NewSolver(b.Modes), make([]float64, len(b.Wavelengths)), make([]float32, len(glow))}
	}, func(s scratch, i int) error {
		frame := frames[i]
		source := rand.NewPCG(stream, frame.Noise)
		power := max(0, 1+b.Jitter*rand.New(source).NormFloat64())
		if err := b.lase(s.solver, s.heights, frame.Pattern, frame.Age, power); err != nil {
			return err
		}
		dose := float32(power * float64(len(s.solver.pumped)) / float64(len(frame.Pattern)))
		clear(frame.Spectrum)
		blas32.Implementation().Saxpy(len(glow), dose, glow, 1, frame.Spectrum, 1)
		shift := b.Shift(frame.Age)
		for m, height := range s.heights {
			if height > 0 {
				b.Spectrometer.addLine(frame.Spectrum, b.Wavelengths[m]+shift, height)
			}
		}
		b.Spectrometer.read(frame.Spectrum, s.noise, source)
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
