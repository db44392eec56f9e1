package spectra

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// A laser is a made-up laser and spectrometer, whose truth the tests know. Lengths
// are in samples or line widths, so that one description serves any axis.
type laser struct {
	seed       uint64
	points     int
	first, nm  float64 // the start and the length of the axis
	bend       float64 // how far the axis is from uniform
	descending bool

	span    float64 // the line width, in samples
	lorentz float64
	unequal float64 // modes' widths differ by up to this share
	count   int     // modes
	spacing float64 // line widths between the closest two
	comb    bool    // all are that far apart
	absent  float64 // the share of the modes that the reference lacks

	shots      int
	references []int
	drift      float64 // line widths over the run
	jumpAt     int     // the shot before which the lines jump
	jump       float64 // line widths
	wobble     float64 // line widths, from shot to shot
	bleaching  float64

	// In line widths, and to the red where positive.
	heating   float64 // all lines move so far from no pump to uniform pump
	carriers  float64 // a line moves so far from threshold to its full height
	chirp     float64 // its tail is then so long
	partition float64 // the relative scatter of a mode's power

	longestChirp float64 // the share of the full height from which the tail grows no more; 0 if it always does

	height    float64 // counts
	glow      float64 // the background, over height
	slope     float64 // likewise
	rays      float64 // a frame
	saturated float64 // the share of frames
	stated    bool    // the saturation level is known
	unit      float64 // of a count

	modes []trueMode
}

type trueMode struct {
	nm, width, height, threshold float64
	pixels                       [4]int
	absent                       bool
}

const testPixels = 96

// plainLaser is an easy case, from which tests depart.
func plainLaser(seed uint64) laser {
	return laser{
		seed: seed, points: 600, first: 780, nm: 12, span: 4, count: 12, spacing: 2.5,
		shots: 500, references: []int{0, 250, 500}, drift: 2, height: 5000, glow: 0.05, rays: 0.02, unit: 1,
	}
}

// randomLaser draws one of the family of lasers on which the defaults must hold.
func randomLaser(seed uint64) laser {
	r := rand.New(rand.NewPCG(seed, 1))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }
	oneOf := func(values ...float64) float64 { return values[r.IntN(len(values))] }
	l := plainLaser(seed)
	l.first, l.nm, l.bend, l.descending = between(400, 1600), between(2, 80), oneOf(0, 0.15, -0.15), r.IntN(2) == 0
	l.span, l.lorentz, l.unequal = between(1.5, 20), oneOf(0, 0, 0.4, 1), oneOf(0, 0, 0.15)
	l.points = max(400, int(l.span*between(75, 120)))
	l.count, l.spacing, l.absent = int(between(3, 20)), oneOf(1.2, 1.5, 2.5), oneOf(0, 0.3, 0.7)
	l.references = [][]int{{0, 250, 500}, {0, 500}, {0}, nil}[r.IntN(4)]
	l.drift, l.wobble, l.bleaching = oneOf(-1, 1)*between(0.2, 6), oneOf(0, 0, 0.05), oneOf(0, 0.3)
	l.height, l.glow, l.slope = between(2000, 50000), oneOf(0, 0.05, 0.3), oneOf(0, 0.2)
	l.rays, l.saturated, l.stated, l.unit = oneOf(0.02, 0.02, 0.5), oneOf(0, 1.0/3), r.IntN(2) == 0, oneOf(1, 1, 1e-7)
	return l
}

func (l *laser) width() float64 { return l.span * l.nm / float64(l.points-1) }

func (l *laser) axis() []float64 {
	axis := make([]float64, l.points)
	for i := range axis {
		x := float64(i) / float64(l.points-1)
		axis[i] = l.first + l.nm*(x+l.bend*x*(1-x))
	}
	return axis
}

// build draws the modes. The first two are the closest, and one lases seldom.
func (l *laser) build() {
	r := rand.New(rand.NewPCG(l.seed, 2))
	gap := l.spacing * l.width()
	slack := make([]float64, l.count) // what the gaps below each mode have beyond the least
	room := 0.7*l.nm - float64(l.count-1)*gap
	for m := range slack {
		if slack[m] = room * r.Float64(); l.comb {
			slack[m] = room / 2
		}
	}
	slices.Sort(slack)
	slack[min(1, l.count-1)] = slack[0]
	l.modes = make([]trueMode, l.count)
	for m := range l.modes {
		l.modes[m] = trueMode{
			nm: l.first + 0.15*l.nm + float64(m)*gap + slack[m], width: l.width() * (1 + l.unequal*(2*r.Float64()-1)),
			height: l.height * (0.3 + 0.7*r.Float64()), threshold: 0.45 + 0.25*r.Float64(),
			pixels: [4]int(r.Perm(testPixels)), absent: m > 0 && r.Float64() < l.absent,
		}
	}
	if l.count > 2 {
		l.modes[1+r.IntN(l.count-1)].threshold = 0.9
	}
}

// shift is the true drift after so many shots, in nm.
func (l *laser) shift(age int) float64 {
	widths := l.drift * math.Expm1(-float64(age)/float64(l.shots)) / math.Expm1(-1)
	if l.jump != 0 && age >= l.jumpAt {
		widths += l.jump
	}
	return widths * l.width()
}

// lase returns the modes' heights under a pattern, or under full illumination if that is nil.
func (l *laser) lase(r *rand.Rand, pattern []uint8, age int) []float64 {
	heights := make([]float64, len(l.modes))
	for m, mode := range l.modes {
		pumped := 1.0
		if pattern != nil {
			pumped = 0.1 * (2*r.Float64() - 1)
			for _, pixel := range mode.pixels {
				pumped += float64(pattern[pixel]) / float64(len(mode.pixels))
			}
		} else if mode.absent {
			continue
		}
		heights[m] = mode.height * max(pumped-mode.threshold, 0) / (1 - mode.threshold) * (1 - l.bleaching*float64(age)/float64(l.shots))
	}
	return heights
}

// expose returns the spectrum of modes of the given heights, in counts and ascending.
func (l *laser) expose(r *rand.Rand, axis, heights []float64, dose float64, age int) []float32 {
	shift := l.shift(age) + l.wobble*l.width()*r.NormFloat64()*float64(min(age, 1))
	light := make([]float64, len(axis))
	for i := range light {
		x := float64(i) / float64(len(axis))
		light[i] = l.height * (l.glow*dose*4*x*(1-x)*(1.2-0.5*x) + l.slope*x)
	}
	for m, mode := range l.modes {
		if heights[m] == 0 {
			continue
		}
		// A chirp dies away through the pulse, in which the line is brightest at first.
		parts, height := []float64{1}, heights[m]
		if l.chirp != 0 {
			parts = []float64{0.3, 0.25, 0.18, 0.13, 0.09, 0.05}
		}
		if l.partition != 0 {
			height *= math.Exp(l.partition * r.NormFloat64())
		}
		strength := heights[m] / l.height
		if l.longestChirp != 0 {
			strength = min(strength, l.longestChirp)
		}
		for j, part := range parts {
			moved := l.heating*(dose-0.5) + strength*(l.carriers+l.chirp*float64(j)/5)
			for i := range axis {
				u := (axis[i] - mode.nm - shift - moved*l.width()) / mode.width
				light[i] += part * height * l.lorentz / (1 + 4*u*u)
				if u*u < 9 {
					light[i] += part * height * (1 - l.lorentz) * math.Exp2(-4*u*u)
				}
			}
		}
	}
	spectrum := make([]float32, len(axis))
	for i, photons := range light {
		spectrum[i] = float32(math.Round(500 + photons + math.Sqrt(25+photons)*r.NormFloat64()))
	}
	if r.Float64() < l.rays {
		at, charge := r.IntN(len(axis)-1), float32(2*l.height*r.Float64())
		spectrum[at] += charge
		spectrum[at+1] += charge * float32(r.IntN(3)) / 2
	}
	return spectrum
}

// record takes spectra of the given heights from an age on, with references.
func (l *laser) record(r *rand.Rand, heights [][]float64, references []int, age int) Run {
	return l.recordUnder(r, nil, heights, references, age)
}

// recordUnder is record with the patterns, which a laser that heats needs.
func (l *laser) recordUnder(r *rand.Rand, patterns [][]uint8, heights [][]float64, references []int, age int) Run {
	run := Run{Axis: l.axis(), ReferenceShots: references, Patterns: pattern.Pumps(patterns)}
	for i, h := range heights {
		dose := 0.2 + 0.6*r.Float64()
		if l.heating != 0 {
			dose = float64(bytes.Count(patterns[i], []byte{1})) / testPixels
		}
		run.Spectra = append(run.Spectra, l.expose(r, run.Axis, h, dose, age+i))
	}
	for _, i := range references {
		run.References = append(run.References, l.expose(r, run.Axis, l.lase(r, nil, age+i), 1, age+i))
	}
	ceiling := float32(math.Inf(1))
	if l.saturated > 0 {
		var tops []float32
		for _, s := range run.Spectra {
			tops = append(tops, slices.Max(s))
		}
		slices.Sort(tops)
		ceiling = tops[int((1-l.saturated)*float64(len(tops)))]
	}
	for _, s := range slices.Concat(run.Spectra, run.References) {
		for i := range s {
			s[i] = min(s[i], ceiling) * float32(l.unit)
		}
		if l.descending {
			slices.Reverse(s)
		}
	}
	if l.descending {
		slices.Reverse(run.Axis)
	}
	if l.stated && l.saturated > 0 {
		run.Saturation = float64(ceiling * float32(l.unit))
	}
	return run
}

// shoot builds the laser unless that is done, and fires random patterns at it.
func (l *laser) shoot() (run Run, heights [][]float64) {
	var patterns [][]uint8
	if l.modes == nil {
		l.build()
	}
	r := rand.New(rand.NewPCG(l.seed, 3))
	for i := range l.shots {
		pattern := make([]uint8, testPixels)
		for p := range pattern {
			pattern[p] = uint8(r.IntN(2))
		}
		patterns, heights = append(patterns, pattern), append(heights, l.lase(r, pattern, i))
	}
	return l.recordUnder(r, patterns, heights, l.references, 0), heights
}
