package spectra

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
)

// rayWidth is the most samples that a cosmic ray covers, at half its height.
const rayWidth = 3.5

// A scanner holds one frame at a time, and finds its peaks as maxima of curvature: the sum over a box
// a little narrower than a line, twice, less the sums over the boxes on either side. A background
// that is straight on that scale gives zero, and the wings of a line less than zero.
type scanner struct {
	*detector
	box     int       // samples
	wideBox int       // as wide as a line
	level   []float64 // the light on the detector, which sets the noise
	y       []float64 // the same without luminescence
	sums    []float64 // of y before each sample

	curvature []float64 // entry i covers three boxes from sample i
	places    []int
	rays      []int
	peaks     []line
}

func (d *detector) newScanner() *scanner {
	n := len(d.axis)
	s := &scanner{detector: d, box: min(max(int(math.Round(0.6*d.span())), 1), n/4), level: make([]float64, n), sums: make([]float64, n+1)}
	s.curvature = make([]float64, n+1-3*s.box)
	s.wideBox = max(int(math.Round(d.span())), 1)
	s.y = s.level
	if d.luminescence != nil {
		s.y = make([]float64, n)
	}
	return s
}

// findPeaks fills in every frame's peaks and rays.
func (d *detector) findPeaks(ctx context.Context, frames []frame) error {
	parts := slices.Collect(slices.Chunk(frames, stretchLength))
	return parallel.With(ctx, len(parts), d.newScanner, func(s *scanner, p int) (err error) {
		for i := range parts[p] {
			f := &parts[p][i]
			s.peaks = s.scan(f, s.peaks)
			f.peaks, err = spill.Clone(ctx, s.peaks)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// scan fills in a frame's peaks and rays. It returns the peaks, for which it reuses memory, which may be nil.
func (s *scanner) scan(f *frame, memory []line) []line {
	f.rays = nil
	// A ray may hide a peak beside it, so look again once it is gone.
	for range 3 {
		s.hold(*f)
		s.rays = s.rays[:0]
		memory = s.appendPeaks(memory[:0])
		memory = s.appendFlatTops(memory)
		memory = s.appendEnds(memory)
		if len(s.rays) == 0 {
			break
		}
		f.rays = slices.Compact(slices.Sorted(slices.Values(append(f.rays, s.rays...))))
	}
	slices.SortFunc(memory, byCentre)
	f.peaks = slices.Clip(memory)
	return memory
}

// hold loads a frame, and draws a straight line across each of its rays.
func (s *scanner) hold(f frame) {
	s.load(s.level, f.counts)
	s.coverMasked()
	for rays := f.rays; len(rays) > 0; {
		count := 1
		for count < len(rays) && rays[count] == rays[0]+count {
			count++
		}
		before, after := rays[0]-1, rays[0]+count
		if before < 0 {
			before = min(after, len(s.level)-1)
		}
		if after == len(s.level) {
			after = before
		}
		rise := (s.level[after] - s.level[before]) / float64(count+1)
		for j, i := range rays[:count] {
			s.level[i] = s.level[before] + rise*float64(j+1)
		}
		rays = rays[count:]
	}
	if s.luminescence != nil {
		s.removeLuminescence(s.y, s.level)
	}
	accumulate(s.sums[1:], s.y)
}

// coverMasked lets the nearest live samples stand for the masked ones, which would make an edge.
func (s *scanner) coverMasked() {
	low, high, n := s.masked[0], s.masked[1], len(s.level)
	if s.reversed {
		low, high = high, low
	}
	for i := range low {
		s.level[i] = s.level[low]
	}
	for i := range high {
		s.level[n-1-i] = s.level[n-1-high]
	}
}

// mean is that of the samples from one up to another, as far as the frame has them.
func (s *scanner) mean(from, to int) float64 {
	from = min(max(from, 0), len(s.y)-1)
	to = max(min(to, len(s.y)), from+1)
	return (s.sums[to] - s.sums[from]) / float64(to-from)
}

// appendPeaks finds the peaks that are not clipped.
func (s *scanner) appendPeaks(peaks []line) []line {
	k, y, curvature := s.box, s.y, s.curvature
	thirdDifference(curvature, s.sums, k)
	scale := significance * math.Sqrt(float64(6*k))
	lag, around := max(k/3, 1), max(k/2, 1)
	s.places = appendFrom(s.places[:0], curvature[:len(curvature)-around], scale*math.Sqrt(s.noise.floor))
	for _, i := range s.places {
		c := curvature[i]
		if i < around || c <= curvature[i-1] || c < curvature[i+1] {
			continue
		}
		if around > 1 && floats.MaxIdx(curvature[i-around:i+around+1]) != around {
			continue
		}
		top := i + k + floats.MaxIdx(y[i+k:i+2*k])
		lit := s.level[i:min(i+3*k, len(y))]
		light := (lit[0] + s.level[top] + lit[len(lit)-1]) / 3
		if c < scale*s.noise.sigma(light) || floats.Max(lit) >= s.ceiling || s.noteRay(top) {
			continue
		}
		sample := float64(i) + float64(3*k-1)/2 + float64(lag)*vertex(curvature[i-lag], c, curvature[i+lag])
		peaks = append(peaks, s.describe(top, sample, c/float64(k)))
	}
	return peaks
}

// describe makes a first guess at the line around a sample. A line that stands alone is measured at half its
// height. One that does not has only its curvature, which is greatest at the given place, and about its height there.
func (s *scanner) describe(top int, place, curvature float64) line {
	k := s.box
	base := min(s.mean(top-5*k, top-4*k), s.mean(top-3*k, top-2*k), s.mean(top+2*k+1, top+3*k+1), s.mean(top+4*k+1, top+5*k+1))
	height := s.y[top] - base
	wiggle := 4 * s.noise.sigma(s.level[top])
	from, fallsLeft := fall(s.y, top, -1, base+height/2, wiggle)
	to, fallsRight := fall(s.y, top, 1, base+height/2, wiggle)
	if fallsLeft && fallsRight && height > 0 {
		left, right := s.wavelength(from), s.wavelength(to)
		width := min(max(right-left, 0.7*s.width), 4*s.width)
		return line{area: height * width, centre: (left + right) / 2, width: width, track: stray}
	}
	height = max(min(height, 2*curvature), curvature/2)
	return line{area: height * s.width, centre: s.wavelength(place), width: s.width, track: stray}
}

// fall follows y from top in one direction, and returns the fractional sample at which it falls to a level.
// It fails at the end of y, and where y first rises again by more than a wiggle.
func fall(y []float64, top, direction int, level, wiggle float64) (sample float64, found bool) {
	lowest := y[top]
	for i := top + direction; i >= 0 && i < len(y) && y[i] <= lowest+wiggle; i += direction {
		if y[i] <= level {
			return float64(i) - float64(direction)*(level-y[i])/(y[i-direction]-y[i]), true
		}
		lowest = min(lowest, y[i])
	}
	return 0, false
}

// noteRay reports whether y at top stands on a cosmic ray or a hot pixel, and then notes its samples.
// Those are under half as wide as a line, or lack the foot that any line has.
func (s *scanner) noteRay(top int) bool {
	y, reach := s.y, min(2*s.box+1, 4)
	base := floats.Min(y[max(top-reach, 0):min(top+reach+1, len(y))])
	height, sigma := y[top]-base, s.noise.sigma(s.level[top]-y[top]+base)
	if height < 8*sigma {
		return false
	}
	from, to := crossings(y, top, base+height/2)
	span := s.width / s.step(top)
	if top < 2 || top >= len(y)-2 {
		// Most of a line may lie beyond the axis, so only a drop to nothing shows a ray here.
		inner := min(max(top, 2), len(y)-3)
		if y[inner]-base > height/50+3*sigma {
			return false
		}
	} else if to-from >= min(span/2, rayWidth) {
		// The third highest sample of a line lies within one and a half of its top.
		least := 0.5 * math.Exp2(-8/square(0.8*span))
		isCut := s.level[max(top-reach, 0)] <= s.bottom
		if to-from > 2.25 || isCut || foot(y, top)+3*sigma > least*height {
			return false
		}
	}
	for i := max(top-2, 0); i < min(top+3, len(y)); i++ {
		inside := float64(i) >= from && float64(i) <= to
		if inside || span < 3 && y[i]-base > height/4 && max(i-top, top-i) == 1 {
			s.rays = append(s.rays, i)
		}
	}
	return true
}

// foot is the height of a narrow peak's third highest sample over the lowest ones near it.
func foot(y []float64, top int) float64 {
	var memory [7]float64
	around := memory[:copy(memory[:], y[max(top-3, 0):min(top+4, len(y))])]
	slices.Sort(around)
	return around[len(around)-3] - (around[0]+around[1])/2
}

// appendFlatTops finds the clipped peaks, each midway between its flanks.
func (s *scanner) appendFlatTops(peaks []line) []line {
	if math.IsInf(s.ceiling, 1) {
		return peaks
	}
	s.places = appendFrom(s.places[:0], s.level, s.ceiling)
	done := -1
	for _, top := range s.places {
		if top <= done || s.noteRay(top) {
			continue
		}
		from, to := crossings(s.level, top, s.ceiling-0.2*math.Abs(s.ceiling)-s.noise.sigma(s.ceiling))
		left, right := s.wavelength(from), s.wavelength(to)
		// A Gaussian's squared breadth grows by its squared width each time the level is halved.
		lower, upper := crossings(s.level, top, 0.4*s.ceiling)
		breadth := right - left
		width := math.Sqrt(max(square(s.wavelength(upper)-s.wavelength(lower))-square(breadth), 0))
		width = min(max(width, s.width), 3*s.width)
		excess := min(max(0.8*math.Exp2(square(breadth/width)), 1), 10)
		peaks = append(peaks, line{area: excess * s.y[top] * width, centre: (left + right) / 2, width: width, track: stray, clipped: true})
		done = int(to)
	}
	return peaks
}

// appendEnds finds a line at either end of the axis, where curvature cannot be measured. Such a line
// falls steeply towards the middle, and then levels out or meets another.
func (s *scanner) appendEnds(peaks []line) []line {
	n, k := len(s.y), s.box
	if n < 10*k {
		return peaks
	}
	for _, end := range [...]struct{ from, inward int }{{0, 1}, {n - 2*k, -1}} {
		top := end.from + floats.MaxIdx(s.y[end.from:][:2*k])
		near, far := top+3*k*end.inward, top+6*k*end.inward
		base := s.mean(near-k/2, near-k/2+k)
		height := s.y[top] - base
		slope := base - s.mean(far-k/2, far-k/2+k)
		isTop := s.y[top] >= s.y[top+end.inward]
		if !isTop || height < 6*s.noise.sigma(s.level[top]) || height < 4*slope {
			continue
		}
		seen := slices.ContainsFunc(peaks, func(p line) bool { return math.Abs(p.centre-s.axis[top]) < p.width })
		if !seen && !s.noteRay(top) {
			peaks = append(peaks, line{area: height * s.width, centre: s.axis[top], width: s.width, track: stray})
		}
	}
	return peaks
}

// faintLine looks for a line that is expected at a wavelength, and is too faint to have made a peak.
// It returns a rough height, or 0.
func (s *scanner) faintLine(nm float64) float64 {
	const hint = 3 // standard deviations
	k := s.wideBox
	from := s.nearest(nm) - k - (k-1)/2
	if from < 0 || from+3*k > len(s.y) {
		return 0
	}
	curvature := s.sums[from] - s.sums[from+3*k] + 3*(s.sums[from+2*k]-s.sums[from+k])
	if curvature <= 0 || curvature*curvature < hint*hint*float64(6*k)*s.noise.variance(s.level[from+k]) {
		return 0
	}
	return curvature / (1.4 * float64(k))
}

// vertex returns the place of the maximum of the parabola through three values at −1, 0 and 1.
func vertex(left, middle, right float64) float64 {
	bend := 2*middle - left - right
	if bend <= 0 {
		return 0
	}
	return min(max((right-left)/(2*bend), -1), 1)
}

// crossings returns the fractional samples on either side of top at which y falls
// to a level, or the ends of y.
func crossings(y []float64, top int, level float64) (from, to float64) {
	from, found := fall(y, top, -1, level, math.Inf(1))
	if !found {
		from = 0
	}
	to, found = fall(y, top, 1, level, math.Inf(1))
	if !found {
		to = float64(len(y) - 1)
	}
	return from, to
}
