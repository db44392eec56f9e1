package spectra

import "math"

// A Trend is how one trait of a line follows the line's own power. With x its area over [Lines.AreaScale],
//
//	mean = Base + Linear·x + Saturating·x/(1 + x)
//
// and the standard deviation about that is Scatter + ScatterGrowth·x.
type Trend struct {
	Base, Linear, Saturating float64
	Scatter, ScatterGrowth   float64
}

// farthestTrend is the x beyond which a trend is not extrapolated.
const farthestTrend = 4

// change is the part of the mean that follows the power.
func (t Trend) change(x float64) float64 { return x * (t.Linear + t.Saturating/(1+x)) }

func (t Trend) mean(x float64) float64 { return t.Base + t.change(x) }

func (t Trend) slope(x float64) float64 { return t.Linear + t.Saturating/((1+x)*(1+x)) }

// scatter also holds half of what the trend adds beyond a strong line, where few sightings bear it out.
func (t Trend) scatter(x float64) float64 {
	scatter := t.Scatter + t.ScatterGrowth*x
	if x > 1 {
		scatter += math.Abs(t.slope(x)) * (x - 1) / 2
	}
	return scatter
}

// A Track is the identity of a line: where it stands and what it looks like, at any power.
type Track struct {
	Centre Trend // nm, before any shift that all lines share
	Width  Trend // the natural logarithm of the width in nm
	Skew   Trend

	Rate float64 // the share of the shots in which it is seen
	Area float64 // counts·nm, its mean in those
	// Wavelength is where its line stands in those, on average and without the drift, in nm.
	Wavelength float64

	named   float64 // the wavelength by which the caller asked for it, or 0
	dropped bool    // it is fitted, so that its light is not credited to a neighbour, but is no mode
	fixed   bool    // it is stray light, which does not shift
}

// Lines is how a laser's lines look and move.
type Lines struct {
	Shape     Shape
	Tracks    []Track
	Usual     Track   // stands for a line that has no track; its Centre has a Base of 0
	AreaScale float64 // counts·nm, the area of a strong line

	// The pump shifts all lines alike, mostly by heating. The shift follows the lit share of the
	// pattern, the sum of the lines' areas over AreaScale, and any conditions, in that order.
	Responses []Response
}

// The responses that every laser has.
const (
	toFill = iota
	toLight
	commonResponses
)

// A Response is a shift of all lines that is Slope·(value − Mean) nm.
type Response struct {
	Mean, Slope float64
	SlopeError  float64 // a standard deviation
}

// pumpShift is the sum of the responses to a frame's stimuli.
func (l *Lines) pumpShift(stimuli []float64) (nm float64) {
	for i, value := range stimuli {
		nm += l.Responses[i].Slope * (value - l.Responses[i].Mean)
	}
	return nm
}

// untracked describes lines of which only the rough width is known.
func untracked(width float64, shape Shape) Lines {
	return Lines{Shape: shape, AreaScale: math.MaxFloat32, Responses: make([]Response, commonResponses), Usual: Track{
		Centre: Trend{Scatter: 0.15 * width}, Width: Trend{Base: math.Log(width), Scatter: 0.2}, Skew: Trend{Scatter: 0.08},
		Rate: 1, Area: 1,
	}}
}

// x is the argument of the trends for a line of some area.
func (l *Lines) x(area float64) float64 { return min(area/l.AreaScale, farthestTrend) }

// atRest is where a line would stand with no power and no shift.
func (l *Lines) atRest(seen line, f frame) float64 {
	return seen.centre - f.shift() - l.Usual.Centre.change(l.x(seen.area))
}

// trackAt returns a track like the usual one, whose line has the given wavelength.
func (l *Lines) trackAt(nm float64) Track {
	t := l.Usual
	t.Centre.Base, t.Wavelength = nm-t.Centre.change(l.x(t.Area)), nm
	return t
}

// tails is the number of degrees of freedom of Student's distribution, by which a trait departs from its trend.
const tails = 8

// oddsAgainst is 1 + z²/tails for a departure of z standard deviations. Those of several traits multiply.
func oddsAgainst(z float64) float64 { return 1 + z*z/tails }

// surprise turns odds into twice the negative log likelihood, less that of no departure.
func surprise(odds float64) float64 { return (tails + 1) * math.Log(odds) }
