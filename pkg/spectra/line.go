package spectra

import (
	"cmp"
	"math"
)

// stray stands in place of a track for a line that belongs to none.
const stray = -1

// A line is a peak in one frame. Its two flanks may differ in width, as those of a chirped line do.
type line struct {
	area    float64 // its height times its width, in counts·nm
	centre  float64 // nm, midway between the points at half its height
	width   float64 // nm, between those points
	skew    float64 // the red flank's width less the blue one's, over their sum
	track   int     // its identity, or stray
	clipped bool    // the detector clipped it, so its area comes from its flanks
}

func (l line) height() float64 { return l.area / l.width }

// top is the wavelength at which the line is highest.
func (l line) top() float64 { return l.centre - l.skew*l.width/2 }

func byCentre(a, b line) int { return cmp.Compare(a.centre, b.centre) }

func byArea(a, b line) int { return cmp.Compare(a.area, b.area) }

func largestArea(lines []line) (largest float64) {
	for _, l := range lines {
		largest = max(largest, l.area)
	}
	return largest
}

func totalArea(lines []line) (sum float64) {
	for _, l := range lines {
		sum += l.area
	}
	return sum
}

// Shape is what the flanks of all lines have in common. At u half widths from the top, a flank is
//
//	(1 − Lorentz)·2^(−u²) + Lorentz/(1 + u²)
//
// of the line's height.
type Shape struct {
	Lorentz float64
	// Misfit is the share of a line's height by which real lines depart from that form.
	Misfit float64
}

// The Gaussian is tabulated against u², which is several times faster than an exponential.
const (
	gaussianSteps = 128 // for each unit of u²
	gaussianReach = 24  // u², from where it counts as 0
)

var gaussian = func() (table [gaussianSteps*gaussianReach + 1]float64) {
	for i := range table {
		table[i] = math.Exp2(-float64(i) / gaussianSteps)
	}
	return table
}()

// flank returns the height at u half widths from the top, and its slope against u.
func (s Shape) flank(u float64) (value, slope float64) {
	lorentzian := 1 / (1 + u*u)
	value = s.Lorentz * lorentzian
	slope = value * lorentzian
	if x := u * u * gaussianSteps; x < gaussianSteps*gaussianReach {
		i := int(x)
		g := (1 - s.Lorentz) * (gaussian[i] + (x-float64(i))*(gaussian[i+1]-gaussian[i]))
		value += g
		slope += math.Ln2 * g
	}
	return value, -2 * u * slope
}

// at returns a line's light at a wavelength.
func (s Shape) at(l line, nm float64) float64 {
	distance := nm - l.top()
	halfWidth := l.width / 2 * (1 + l.skew)
	if distance < 0 {
		halfWidth = l.width - halfWidth
	}
	value, _ := s.flank(distance / halfWidth)
	return l.height() * value
}

// reach is the distance in nm from a line's centre at which its light has fallen to a level.
func (s Shape) reach(l line, level float64) float64 {
	return l.width * max(2.5, math.Sqrt(s.Lorentz*l.height()/level)/2)
}

// integral is the light under a line of unit area.
func (s Shape) integral() float64 {
	return (1-s.Lorentz)*math.Sqrt(math.Pi/math.Ln2)/2 + s.Lorentz*math.Pi/2
}
