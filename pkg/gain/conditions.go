package gain

import (
	"cmp"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
)

// Conditions are what was set and read in one shot, each in any unit. One that is unknown is NaN.
type Conditions struct {
	Power    float64 // as it was set
	Exposure float64 // to which the heights are in proportion
	Energy   float64 // of the pulse, as a meter read it
}

// Usual are the conditions for which a model holds. One that is unknown is 0.
type Usual struct {
	Conditions
	// MeterBehind says that the meter stands behind the modulator, and so reads in proportion to the pattern's mean level.
	MeterBehind bool
}

// NewUsual takes the power and the exposure that are asked, or else the middle ones of some
// shots. It finds what the meter reads at that power, and the jitter that the readings show.
func NewUsual(power, exposure float64, shots []Shot, conditions []Conditions) (u Usual, readJitter float64) {
	var powers, exposures []float64
	for _, c := range conditions {
		powers = append(powers, c.Power)
		exposures = append(exposures, c.Exposure)
	}
	u.Power = cmp.Or(power, middle(powers))
	u.Exposure = cmp.Or(exposure, middle(exposures))

	behind := u
	behind.MeterBehind = true
	readJitter = u.calibrate(shots, conditions)
	if jitter := behind.calibrate(shots, conditions); behind.Energy > 0 && jitter < readJitter/2 {
		return behind, jitter
	}
	return u, readJitter
}

// calibrate sets the usual energy, and returns the readings' relative standard deviation about what was set.
func (u *Usual) calibrate(shots []Shot, conditions []Conditions) float64 {
	var energies []float64
	for i, c := range conditions {
		if energy := u.energy(shots[i], c) / relative(c.Power, u.Power); isPositive(energy) {
			energies = append(energies, energy)
		}
	}
	u.Energy = middle(energies)
	if u.Energy == 0 {
		return 0
	}
	for i, energy := range energies {
		energies[i] = math.Abs(energy/u.Energy - 1)
	}
	const deviationsPerMedian = 1.4826
	return deviationsPerMedian * statistic.Median(energies)
}

// energy is what the meter would have read under uniform pump.
func (u Usual) energy(shot Shot, c Conditions) float64 {
	if u.MeterBehind {
		return c.Energy / shot.Pattern.Mean()
	}
	return c.Energy
}

// Relate returns a shot with its power as a share of the usual one, by the meter or else by
// the setting, and with the heights that it would have had at the usual exposure.
func (u Usual) Relate(shot Shot, c Conditions) Shot {
	power := relative(c.Power, u.Power)
	if read := u.energy(shot, c) / u.Energy; isPositive(read) {
		power = read
	}
	shot.ExtraPower = max(power, 0) - 1
	if exposure := relative(c.Exposure, u.Exposure); exposure != 1 && exposure > 0 {
		shot.Heights = slices.Clone(shot.Heights)
		for m := range shot.Heights {
			shot.Heights[m] /= float32(exposure)
		}
	}
	return shot
}

// relative is 1 where the value or the usual one is unknown.
func relative(value, usual float64) float64 {
	if usual == 0 || math.IsNaN(value) {
		return 1
	}
	return value / usual
}

func isPositive(value float64) bool { return value > 0 && !math.IsInf(value, 1) }

// middle is the positive value that stands in the middle of those that are, or 0. Unlike a median it is always one of them.
func middle(values []float64) float64 {
	known := slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return !isPositive(value) })
	if len(known) == 0 {
		return 0
	}
	slices.Sort(known)
	return known[len(known)/2]
}
