package laser

import "math"

// Line is one mode's light in one shot, before the spectrometer broadens it.
type Line struct {
	Power  float64 // counts: its area, as the height of a line that only the spectrometer broadens
	Shift  float64 // nm, by which the pump has moved it from the mode's wavelength; drift comes on top
	Width  float64 // nm, the full width at half maximum of its Lorentzian
	Tail   float64 // nm, the mean length of its chirp's exponential tail; negative towards the blue
	Drive  float64 // the mode's pump over its threshold, less one, before the others compete
	Lasing bool    // the mode is above threshold, and not merely visible
}

// fullWidth is a Gaussian's full width at half maximum over its standard deviation.
var fullWidth = math.Sqrt(8 * math.Ln2)

// A shape is a line as the spectrometer shows it, with unit area.
//
// The spectrometer's Gaussian and the line's Lorentzian make a Voigt profile. Within about 1%, that is a
// sum of a Gaussian and a Lorentzian of one width (Thompson, Cox and Hastings, 1987). The tail is convolved
// exactly with the Gaussian. It only shifts the Lorentzian, since a line is wide when it is weak and chirped when it is strong.
type shape struct {
	width   float64 // nm, at half maximum, without the tail
	lorentz float64 // the Lorentzian's share of the area
	tail    float64 // nm
}

func (s Spectrometer) shapeOf(line Line) shape {
	g, l := s.LineWidth, line.Width
	fifthPower := g*g*g*g*g + 2.69269*g*g*g*g*l + 2.42843*g*g*g*l*l + 4.47163*g*g*l*l*l + 0.07842*g*l*l*l*l + l*l*l*l*l
	width := math.Pow(fifthPower, 0.2)
	r := l / width
	return shape{width: width, lorentz: 1.36603*r - 0.47719*r*r + 0.11116*r*r*r, tail: line.Tail}
}

// at is the light per nm at a distance x in nm from where the line starts.
func (s shape) at(x float64) float64 {
	half, fromMean := s.width/2, x-s.tail
	lorentzian := half / math.Pi / (half*half + fromMean*fromMean)
	return s.lorentz*lorentzian + (1-s.lorentz)*s.tailedGaussian(x)
}

// tailedGaussian is a Gaussian convolved with an exponential of mean τ:
//
//	exp(σ²/2τ² − x/τ)·erfc((σ/τ − x/σ)/√2) / 2τ
func (s shape) tailedGaussian(x float64) float64 {
	const sigmas, tails = 6, 16 // beyond these, less than 10⁻⁶ of the height is left
	sigma, tau := s.width/fullWidth, math.Abs(s.tail)
	if s.tail < 0 {
		x = -x
	}
	switch {
	case x < -sigmas*sigma || x > sigmas*sigma+tails*tau:
		return 0
	case tau < sigma/20: // the formula would overflow, and such a tail is only a shift
		z := (x - tau) / sigma
		return math.Exp(-z*z/2) / (sigma * math.Sqrt(2*math.Pi))
	}
	return math.Exp(sigma*sigma/(2*tau*tau)-x/tau) * math.Erfc((sigma/tau-x/sigma)/math.Sqrt2) / (2 * tau)
}

// Centre is how far a line, as the spectrometer shows it, stands from its mode's wavelength, in nm.
// It is midway between the two points at half the line's height.
func (s Spectrometer) Centre(line Line) float64 {
	if line.Tail == 0 {
		return line.Shift
	}
	shape := s.shapeOf(line)
	reach := 2 * (shape.width + math.Abs(shape.tail))
	// The top lies between the line's start and its mean.
	slope := func(x float64) float64 { return shape.at(x+shape.width/1000) - shape.at(x-shape.width/1000) }
	top := bisect(min(0, shape.tail), max(0, shape.tail), slope)
	half := shape.at(top) / 2
	overHalf := func(x float64) float64 { return shape.at(x) - half }
	return line.Shift + (bisect(top, top-reach, overHalf)+bisect(top, top+reach, overHalf))/2
}

// bisect finds where f changes its sign, between a point where it is positive and one where it is not.
func bisect(positive, negative float64, f func(float64) float64) float64 {
	for range 20 {
		if middle := (positive + negative) / 2; f(middle) > 0 {
			positive = middle
		} else {
			negative = middle
		}
	}
	return (positive + negative) / 2
}
