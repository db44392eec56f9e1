package laser

import (
	"math"
	"math/rand/v2"
)

// Effects are what a real laser adds to lines that stand still. The zero value has none.
//
// Below, P is the pump's power over the nominal one, f a mode's pumped share, g and a its Gain and
// Absorption, I its intensity and T the Competition.
type Effects struct {
	// CarrierShift is how far a mode moves when the nominal pump covers all of it, in nm. Carriers
	// change the index as well as the gain, by the linewidth enhancement factor, and to first order
	// a mode weighs both by its own intensity. So it moves by CarrierShift·P·f.
	CarrierShift float64
	// ThermalShift is how far every mode moves under the nominal uniform pump, in nm. Heat spreads
	// over the whole chip, so the shift is in proportion to the pump's energy.
	ThermalShift float64
	// Chirp is the mean length of the tail of a line that takes all of its mode's gain, in nm.
	// The index recovers at a steady rate while the pulse's light decays, so the tail is exponential.
	// Its length is Chirp·Tₘₘ·Iₘ/(g + a), the share of the carriers that the line's own light uses up.
	Chirp float64
	// Spontaneous is β, the spontaneous emission into a mode over its gain. A mode's light is
	// that emission, amplified for as long as its net loss allows:
	//
	//	Tₘₘ·Iₘ·(Σₙ Tₘₙ Iₙ − driveₘ) = β·P·g·f
	//
	// The bracket is the net loss over the cavity's, and the line is that share of its CavityWidth wide.
	Spontaneous float64
	// Partition is the relative standard deviation from shot to shot of the power of a mode
	// that shares its gain with no other.
	Partition float64
	// CavityWidths are the modes' full widths at half maximum where there is neither gain nor
	// absorption, in nm. Spontaneous and Reshaping need them.
	CavityWidths []float64
	// Reshaping lets the pump mix the modes, unless it is empty.
	Reshaping Fields
}

// leaveLinesAlone reports whether the steady lines are as without any effect, which saves work in every shot.
func (e *Effects) leaveLinesAlone() bool {
	stand := e.CarrierShift == 0 && e.ThermalShift == 0
	keepShape := e.Chirp == 0 && e.Spontaneous == 0
	return stand && keepShape && len(e.Reshaping.Amplitudes) == 0
}

// A state is the modes as one shot's pump leaves them. Its slices have an entry a mode.
type state struct {
	shift       []float64 // nm, from the mode's own wavelength
	drive       []float64
	gain        []float64   // P·g·f, to which spontaneous emission is in proportion
	span        []float64   // g + a, the drive between no pump and the nominal one
	cavityWidth []float64   // nm
	competition [][]float64 // T
}

// addSpontaneous turns the intensities without spontaneous emission into those with it.
//
// It solves each mode's quadratic in turn, with the others held. T is positive definite but for the
// scale of its columns, so that is coordinate descent on a convex function, and converges.
func (s *state) addSpontaneous(intensities []float64, beta float64) error {
	const tolerance, sweeps = 1e-10, 10000
	for range sweeps {
		largestChange := 0.0
		for m, row := range s.competition {
			left := s.drive[m] // what the other modes leave of it
			for n, t := range row {
				if n != m {
					left -= t * intensities[n]
				}
			}
			own := positiveRoot(left, beta*s.gain[m])
			largestChange = max(largestChange, math.Abs(own-row[m]*intensities[m]))
			intensities[m] = own / row[m]
		}
		if largestChange < tolerance {
			return nil
		}
	}
	return ErrNoSteadyState
}

// positiveRoot solves x·(x − drive) = source, in the form that subtracts no close numbers.
func positiveRoot(drive, source float64) float64 {
	root := math.Sqrt(drive*drive + 4*source)
	if drive < 0 {
		return 2 * source / (root - drive)
	}
	return (drive + root) / 2
}

// partition scatters the lines' powers. Each mode builds up from noise, which gives it a log-normal
// factor u of mean 1. It also yields to the others in the measure that they saturate its gain:
//
//	Iₘ → uₘ·Iₘ · Σₙ Tₘₙ Iₙ / (Tₘₘ Iₘ + Σₙ≠ₘ Tₘₙ uₙ Iₙ)
//
// Intensities are the steady ones, and factors is scratch space.
func (s *state) partition(lines []Line, intensities, factors []float64, deviation float64, random *rand.Rand) {
	sigma := math.Sqrt(math.Log1p(deviation * deviation))
	for m := range factors {
		factors[m] = math.Exp(sigma*random.NormFloat64() - sigma*sigma/2)
	}
	for m, row := range s.competition {
		if intensities[m] == 0 {
			continue
		}
		steady := row[m] * intensities[m]
		disturbed := steady
		for n, t := range row {
			if n != m {
				steady += t * intensities[n]
				disturbed += t * intensities[n] * factors[n]
			}
		}
		lines[m].Power *= factors[m] * steady / disturbed
	}
}
