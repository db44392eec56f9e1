package labfile

import (
	"fmt"
	"math"
	"slices"
)

// axisSettings give an even axis by its start and its stop or step. A field is 0 where it is not stated.
type axisSettings struct {
	start, stop, step float64
	points            int
	label             axisLabel
	ofAxis            bool // a name said that they are those of an axis, as a bare "start" does not
}

// note takes a setting, such as "START", "wavelength_step" or LabVIEW's "X0", and passes over any other.
// The unit is what follows the value, if anything.
func (s *axisSettings) note(name string, value float64, unit string) {
	if name == "X0" {
		name = "x offset"
	}
	var kind, subject string
	for _, word := range wordsOf(name) {
		switch {
		case slices.Contains([]string{"start", "stop", "end", "step", "offset", "scale", "delta", "increment"}, word):
			kind = word
		case word == "x" || word == "axis" || quantityWords[word] != unknownQuantity:
			subject = word
		case unitWords[word] == "" && word != "cm":
			return
		}
	}
	isOfRange := kind == "start" || kind == "stop" || kind == "end" || kind == "step"
	switch {
	case kind == "":
		return
	case subject == "" && !isOfRange: // a bare offset or scale is that of the values
		return
	case subject == "x" && isOfRange: // the range of a stage
		return
	case kind == "start" || kind == "offset":
		s.start = value
		s.label = labelOf(name + " " + unit).or(s.label)
	case kind == "stop" || kind == "end":
		s.stop = value
	default:
		s.step = value
	}
	s.ofAxis = s.ofAxis || subject != ""
}

// isAxis reports whether the settings are complete, and are those of a spectrum.
func (s axisSettings) isAxis(chosenUnit string) bool {
	if s.start <= 0 || s.stop == 0 && s.step == 0 {
		return false
	}
	if !s.ofAxis && s.points == 0 && s.label == (axisLabel{}) {
		return false
	}
	_, isChosen := unitNamed(chosenUnit)
	return isChosen || s.label.isOnlySpectral() || s.label.givesLight([]float64{s.start, s.start})
}

// apply gives the axis to a part that has none, unless the user's replaces it.
// Where nothing tells which way the part lies, its points run along the last dimension if that is the custom.
func (s axisSettings) apply(p *part, h hints, lastByCustom bool) error {
	if p.axis != nil || h.points > 0 || !s.isAxis(h.unit) {
		return nil
	}
	if s.points == 0 && s.stop != 0 && s.step != 0 {
		s.points = 1 + int(math.Round(math.Abs((s.stop-s.start)/s.step)))
	}
	long := p.spread()
	if len(long) == 0 {
		return nil
	}
	first, last := long[0], long[len(long)-1]
	switch {
	case p.along > 0 && len(p.stored) > 2:
	case first == last, h.frames == Columns:
		p.along = first + 1
	case h.frames == Rows, p.length(last) == s.points && p.length(first) != s.points:
		p.along = last + 1
	case p.along > 0:
	case p.length(first) == s.points && p.length(last) != s.points:
		p.along = first + 1
	case lastByCustom:
		p.along = last + 1
	default:
		return fmt.Errorf("its size is %s, and the axis from %g on may run either way; set `frames` to rows or columns, whichever holds a spectrum each", sizeText(p.shape()), s.start)
	}
	n := p.length(p.along - 1)
	if s.points > 0 && n != s.points {
		return fmt.Errorf("the header claims %d points from %g on, and the file holds %d: it is truncated or cropped; name a file with their wavelengths in `axis`", s.points, s.start, n)
	}
	p.axis = s.values(n)
	p.label = s.label
	return nil
}

func (s axisSettings) values(n int) []float64 {
	step := s.step
	if s.stop != 0 {
		step = (s.stop - s.start) / float64(n-1)
	}
	axis := make([]float64, n)
	fill(axis, func(i int) float64 { return s.start + float64(i)*step })
	return axis
}
