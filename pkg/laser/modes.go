package laser

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/vector"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Modes are the modes of a laser that can reach threshold. Under pattern p, the
// pumped share of mode m is f = Overlap[m]·p. That share gives gain and the rest absorbs:
//
//	drive = Gain·f − Absorption·(1 − f) − 1
//
// The drives then set the intensities through [Competition].
type Modes struct {
	Wavelengths []float64   // nm, ascending, on a fresh sample
	Overlap     [][]float64 // [m, pixels], the share of a mode that a pixel's light reaches
	Gain        []float64   // where pumped, over the mode's cavity loss
	Absorption  []float64   // where dark, over the mode's cavity loss
	Competition [][]float64 // [m, m], T
	// PumpSaturation is s in f → f·(1 + s)/(1 + s·f). At 0, gain is linear in the pump.
	PumpSaturation float64
}

func (m *Modes) drive(mode int, f, power float64) float64 {
	f = m.saturated(f)
	return power*m.Gain[mode]*f - m.Absorption[mode]*(1-f) - 1
}

// saturated is what the pumped share f counts as.
func (m *Modes) saturated(f float64) float64 { return f * m.saturation(f) }

// saturation is the factor by which pump saturation scales the pumped share f.
func (m *Modes) saturation(f float64) float64 {
	return (1 + m.PumpSaturation) / (1 + m.PumpSaturation*f)
}

// Solver gives the intensities of a laser's modes, free of noise.
// It holds scratch space, so each goroutine needs its own.
type Solver struct {
	modes       Modes
	competition *Competition
	byPixel     []float64 // Overlap, transposed, in padded rows
	starts      []int     // where in byPixel the rows of the last pattern's pumped pixels start
	shares      []float64 // f, padded
	drive       []float64
}

// NewSolver prepares to solve for the given modes, of which there is at least one.
func NewSolver(modes Modes) *Solver {
	n, pixels := len(modes.Wavelengths), len(modes.Overlap[0])
	width := vector.Padded(n)
	byPixel := make([]float64, pixels*width)
	for m, overlap := range modes.Overlap {
		for pixel, share := range overlap {
			byPixel[pixel*width+m] = share
		}
	}
	return &Solver{modes, NewCompetition(modes.Competition), byPixel, make([]int, pixels), make([]float64, width), make([]float64, n)}
}

// Solve fills intensities, one a mode, for a pattern pumped at the given multiple of the nominal power.
func (s *Solver) Solve(intensities []float64, pump pattern.Pump, power float64) error {
	if err := s.pump(pump, power); err != nil {
		return err
	}
	return s.competition.Solve(intensities, s.drive)
}

// pump finds the modes' pumped shares and drives.
func (s *Solver) pump(pump pattern.Pump, power float64) error {
	if pump.Len() != len(s.starts) {
		return fmt.Errorf("a pattern has %d pixels, but the laser has %d", pump.Len(), len(s.starts))
	}
	if pixels, err := pump.Binary(); err == nil {
		s.sumBinary(pixels)
	} else {
		levels := levelsOf(pump)
		for m, overlap := range s.modes.Overlap {
			s.shares[m] = floats.Dot(overlap, levels)
		}
	}
	for m := range s.drive {
		s.drive[m] = s.modes.drive(m, s.shares[m], power)
	}
	return nil
}

// sumBinary finds the shares under a binary pattern, as the sum of the rows of its pumped pixels.
func (s *Solver) sumBinary(pixels pattern.Binary) {
	starts, count, width := s.starts[:len(pixels)], 0, len(s.shares)
	for pixel, on := range pixels { // without a branch, which random patterns would defeat
		starts[count] = pixel * width
		count += int(on & 1)
	}
	vector.SumRows(s.shares, s.byPixel, starts[:count])
}

func levelsOf(pump pattern.Pump) []float64 {
	levels := make([]float64, pump.Len())
	pump.AddTo(levels)
	return levels
}
