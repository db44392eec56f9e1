package threshold

import "math"

// A kink is max(pump − threshold, 0) with its corner rounded.
type kink struct {
	width float64 // over which it is rounded, in the unit of the pump; 0 for a sharp corner
	// Light dies away exponentially below threshold, as amplified spontaneous emission does.
	// Otherwise it solves the rate equations of one cavity mode, into which a share
	// β = (width / 2·threshold)² of the spontaneous emission goes.
	exponential bool
}

func (k kink) at(pump, threshold float64) float64 {
	u := pump - threshold
	switch {
	case k.width == 0:
		return max(u, 0)
	case k.exponential:
		return max(u, 0) + k.width*math.Log1p(math.Exp(-math.Abs(u)/k.width))
	}
	// Spontaneous emission grows with the pump. It is taken as constant where the condition is no pump.
	spontaneous := k.width * k.width
	if threshold > k.width {
		spontaneous *= max(pump, 0) / threshold
	}
	return (u + math.Sqrt(u*u+spontaneous)) / 2
}

// over returns the line that a kink has in common with the spontaneous light, for a slope of 1.
func (k kink) over(dark span, threshold float64) line {
	if dark.from == dark.to {
		return line{}
	}
	low, high := k.at(dark.from, threshold), k.at(dark.to, threshold)
	slope := (high - low) / (dark.to - dark.from)
	return line{low - slope*dark.from, slope}
}

// A span is a range of the pump.
type span struct{ from, to float64 }

// A bend saturates a curve where it is positive, and steepens it where it is negative. It keeps the
// slope at threshold. Its unit is the inverse of the pump's.
type bend float64

func (b bend) at(u float64) float64 {
	if u <= 0 {
		return u
	}
	if b > 0 {
		return u / (1 + float64(b)*u)
	}
	return u * (1 - float64(b)*u)
}

// A curve is the light above the spontaneous light, against the pump.
type curve struct {
	threshold, slope float64
	kink             kink
	bend             bend
	tail             line // the kink's share in the spontaneous light
}

func (c curve) at(pump float64) float64 {
	return c.slope * c.bend.at(c.kink.at(pump, c.threshold)-c.tail.at(pump))
}

// An option is one value of an unknown, with its prior probability.
type option[T any] struct {
	value T
	prior float64
}

// kinks returns the roundings that a fit allows for, given how far above threshold it reaches.
func kinks(reach float64) []option[kink] {
	options := []option[kink]{{kink{}, 0.3}}
	for _, share := range []float64{0.01, 0.025, 0.06, 0.12, 0.22, 0.4, 0.7} {
		options = append(options, option[kink]{kink{share * reach, false}, 0.05}, option[kink]{kink{share * reach / 2, true}, 0.05})
	}
	return options
}

// bends returns the bends that a fit allows for. Most curves are nearly straight.
func bends(reach float64) []option[bend] {
	options := []option[bend]{{0, 0.3}}
	for _, o := range []option[float64]{{0.08, 0.08}, {0.18, 0.07}, {0.3, 0.06}, {0.5, 0.05}, {0.8, 0.04}, {1.3, 0.03}, {2.2, 0.015}, {4, 0.005}} {
		options = append(options, option[bend]{bend(o.value / reach), o.prior}, option[bend]{bend(-o.value / reach), o.prior})
	}
	return options
}

// floors are the noise floors that a fit allows for, as shares of its highest power. All are equally likely.
var floors = [...]float64{0.004, 0.02, 0.1, 0.5}

// darkFloor is the highest floor of a point without light, which a jittering pump does not move.
const darkFloor = 0.06
