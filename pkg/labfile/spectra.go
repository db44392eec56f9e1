package labfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/pkg/h5"
)

// Spectra are frames over one axis. The rows of a sensor are summed.
type Spectra struct {
	Counts h5.Array[float32] // [frames, points]
	Axis   []float64         // in nm, ascending

	Conditions map[string][]float64 // a value for each frame: those that the source names, and those of a result of laseflow

	FromDecibels bool // the files hold levels, which were converted

	asWritten []float64 // the axis, in the order of the files' points
	given     bool      // it replaces the files' own
	watts     float64   // of the first unit of power that a file states, to which the others are converted
	exposure  exposure
	files     []companions // in the order in which they were read
}

// ReadSpectra reads every frame of the source. An axis, which may be nil, replaces
// the files' own; where they have none, it lists the points in their order.
func ReadSpectra(ctx context.Context, src Source, axis []float64) (Spectra, error) {
	return readSpectra(ctx, src, Spectra{asWritten: axis, given: axis != nil}, spectraRole, "spectra_part")
}

// ReadReferences reads more frames over the axis of s. Conditions are passed over, and may be missing.
func (s Spectra) ReadReferences(ctx context.Context, src Source) (Spectra, error) {
	return readSpectra(ctx, src, s, referencesRole, "references_part")
}

func readSpectra(ctx context.Context, src Source, s Spectra, want role, setting string) (Spectra, error) {
	paths, err := src.ordered()
	if err != nil {
		return s, err
	}
	known, given := s.asWritten, s.given
	conditions := conditionSeries{warn: src.warn}
	scales := map[scale]string{} // the first file of each
	warned := false
	s.files = nil
	plan := func(f *file) (spectraPlan, error) { return f.planSpectra(ctx, src, known, given, want, setting) }
	data, err := concatenate(ctx, src, paths, plan, func(plan spectraPlan) (share[float32], error) {
		p := plan.part
		if err := s.agree(p); err != nil {
			return share[float32]{}, err
		}
		s.watts = cmp.Or(s.watts, p.watts)
		p = p.inUnitOf(s.watts)
		p, err := s.exposure.match(p, plan.companions.path, src.Exposures)
		if err != nil {
			return share[float32]{}, err
		}
		conditions.add(plan)
		s.files = append(s.files, plan.companions)
		if scales[p.scale] == "" {
			scales[p.scale] = plan.companions.path
		}
		if p.axis != nil {
			return p.spectraShare(ctx, descends(p.axis)), nil
		}
		if !s.given && descends(s.asWritten) && !warned {
			warned = true
			src.warn("some frames come without wavelengths, so their points are taken to descend as those of the first spectra do")
		}
		return p.spectraShare(ctx, descends(s.asWritten)), nil
	})
	if err != nil {
		return s, err
	}
	if want == referencesRole && !s.FromDecibels && scales[decibels] == "" { // they are as linear as the spectra were
		scales = map[scale]string{linear: paths[0]}
	}
	if err := src.checkScale(data, scales); err != nil {
		return s, err
	}
	s.FromDecibels = scales[decibels] != ""
	s.Conditions = conditions.complete()
	s.Counts = h5.Array[float32]{Shape: []int{len(data) / len(s.Axis), len(s.Axis)}, Data: data}
	return s, nil
}

// A spectraPlan is the part of one file that holds its spectra, with its axis in nm, and what the file holds besides.
type spectraPlan struct {
	part       part
	companions companions
	conditions map[string][]float64
	remarks    []string // on conditions that were left out
}

func (s Source) hints() hints { return hints{frames: s.Frames, unit: s.AxisUnit} }

// planSpectra finds a file's spectra. Known is the axis that other files have, if any, and given says that it replaces the file's own.
func (f *file) planSpectra(ctx context.Context, src Source, known []float64, given bool, want role, setting string) (plan spectraPlan, err error) {
	src.Part, err = f.openSheet(src.Part, want, setting)
	if err != nil {
		return plan, err
	}
	conditions, err := f.setConditionsAside(src.Conditions)
	if want == referencesRole {
		conditions = nil
	} else if err != nil {
		return plan, err
	}
	h := src.hints()
	if given { // the user's unit is then that of the given axis
		h = hints{frames: src.Frames, points: len(known)}
	}
	p, err := f.spectraPart(ctx, src, h, want, setting)
	if err != nil {
		return plan, err
	}
	if p.unitFault != nil {
		return plan, p.unitFault
	}
	p.scale = src.scaleOf(p)
	p, err = p.oriented(ctx, known, h)
	if err != nil {
		return plan, err
	}
	if p.axisFault != nil {
		return plan, p.axisFault
	}
	p.axis, err = p.wavelengths(known, h)
	if err != nil {
		return plan, err
	}
	plan.part = p
	plan.companions, err = f.readCompanions(ctx, p)
	if err != nil {
		return plan, err
	}
	plan.conditions, plan.remarks, err = f.readConditions(ctx, conditions, p)
	return plan, err
}

// scaleOf is the user's word on a part's values, or else the file's.
func (s Source) scaleOf(p part) scale {
	switch s.Unit {
	case "db":
		return decibels
	case "linear":
		return linear
	}
	return max(p.scale, scaleOf(baseName(p.name)))
}

// wavelengths converts the part's axis to nm. Where the user's axis replaces it, it only tells which way the points run.
func (p part) wavelengths(known []float64, h hints) ([]float64, error) {
	if p.axis == nil {
		return nil, nil
	}
	nm, err := p.label.nanometres(p.axis, h.unit)
	if err == nil || h.points == 0 {
		return nm, err
	}
	isShift := p.label.quantity == ramanShift || slices.Min(p.axis) < 0
	isCount := p.label.quantity == pixelNumber || counts(p.axis)
	switch {
	case isCount:
		return nil, nil
	case isShift, descends(p.axis) == descends(known): // a shift rises with the wavelength
		return p.axis, nil
	}
	// In µm it would have to be reversed, and in eV not.
	return nil, fmt.Errorf("its own axis runs from %g to %g in no sure unit, and `axis` runs the other way; state the unit in its title or, if it rises with the wavelength, reverse the list in `axis`", p.axis[0], p.axis[len(p.axis)-1])
}

var errNoAxis = errors.New("the file has no wavelengths, or not the same for every frame; name a file with them in `axis`")

// agree takes the axis from the first part, and holds the others to it.
func (s *Spectra) agree(p part) error {
	if s.asWritten == nil {
		s.asWritten = p.axis
	}
	if s.asWritten == nil {
		return errNoAxis
	}
	if s.Axis == nil {
		if err := checkAxis(s.asWritten); err != nil {
			return err
		}
		s.Axis = slices.Sorted(slices.Values(s.asWritten))
	}
	n := len(s.Axis)
	if points := p.length(p.along - 1); points != n {
		return fmt.Errorf("its spectra have %d points, but the axis has %d; if the file was read the wrong way round, set `frames` to rows or columns", points, n)
	}
	if s.given || p.axis == nil {
		return nil
	}
	tolerance := halfStep(s.Axis)
	for i, wavelength := range p.axis {
		if descends(p.axis) {
			i = n - 1 - i
		}
		if math.Abs(wavelength-s.Axis[i]) > tolerance {
			return fmt.Errorf("it has the wavelength %g where the first spectra have %g; if the spectrometer was not moved, name one calibration for all in `axis`", wavelength, s.Axis[i])
		}
	}
	return nil
}

// spectraPart chooses a part, with the axis that the file has for it.
func (f *file) spectraPart(ctx context.Context, src Source, h hints, want role, setting string) (part, error) {
	name, err := f.openSheet(src.Part, want, setting)
	if err != nil {
		return part{}, err
	}
	if err := f.findSpectra(ctx, h); err != nil {
		return part{}, err
	}
	if f.table != nil && len(f.table.regions) < 2 && name == "" {
		return f.parts[0], f.parts[0].checkSize()
	}
	return f.choose(name, want, setting)
}

// findSpectra lays a text out as spectra. In other files, it gives each array its axis.
func (f *file) findSpectra(ctx context.Context, h hints) (err error) {
	if f.table == nil {
		return f.attachAxes(ctx, h)
	}
	f.parts, err = f.table.spectra(ctx, h)
	return err
}

// oriented settles which dimension the points run along. Known is the axis that other files have, if any.
func (p part) oriented(ctx context.Context, known []float64, h hints) (part, error) {
	frames := h.frames
	if p.axis != nil {
		known = p.axis
	}
	long := p.spread()
	switch {
	case p.along > 0 && (p.axis != nil || len(p.stored) > 2 || len(long) < 2):
		return p, nil
	case len(long) < 2:
		p.along = append(long, 0)[0] + 1
		return p, nil
	}
	first, last := long[0], long[len(long)-1]
	if len(long) == 3 && p.axis == nil && p.kept == nil { // each frame may be a pair: its wavelengths and its counts
		if split, err := p.splitAxis(ctx, known, h.unit, last, long[1], p.length(long[1]) == 2, p.length(last) == 2); err != nil || split.axis != nil {
			return split, err
		}
	}
	fits := func(d int) bool { return known == nil || p.length(d) == len(known) }
	byRow, byColumn := fits(last) && frames != Columns, fits(first) && frames != Rows
	switch {
	case !byRow && !byColumn:
		return p, fmt.Errorf("its size is %s, but a spectrum has %d points%s", sizeText(p.shape()), len(known), map[Layout]string{Rows: " and `frames` is rows", Columns: " and `frames` is columns"}[frames])
	case p.axis == nil && len(long) == 2 && p.kept == nil && (known == nil || product(p.stored...) < maxLength):
		// A large array is not read twice for an axis that is known already.
		if split, err := p.splitAxis(ctx, known, h.unit, last, first, byRow, byColumn); err != nil || split.axis != nil {
			return split, err
		}
	}
	switch {
	case byRow && byColumn && known != nil:
		return p, fmt.Errorf("its size is %s, so a spectrum may be a row or a column; set `frames` to rows or columns", sizeText(p.shape()))
	case byRow:
		p.along = last + 1
	default:
		p.along = first + 1
	}
	return p, nil
}

// splitAxis finds the wavelengths in the first row or column of an array, as stacking them with the spectra leaves them.
func (p part) splitAxis(ctx context.Context, known []float64, unit string, last, first int, byRow, byColumn bool) (part, error) {
	for _, way := range []struct {
		possible     bool
		along, other int
	}{{byRow, last, first}, {byColumn, first, last}} {
		if !way.possible || p.length(way.along) < sureLength {
			continue
		}
		edge, err := p.edge(ctx, way.along)
		if err != nil {
			return p, err
		}
		if even(edge) && likeness(edge) > 0 && (known == nil || startsAs(known, edge, unit)) {
			p.kept = make([][]int, len(p.stored))
			p.kept[way.other] = ramp(p.stored[way.other]-1, 1, 1)
			p.axis, p.along = edge, way.along+1
			break
		}
	}
	return p, nil
}

// startsAs reports whether values start where an axis in nm does, once they are converted from the user's unit or a usual one.
func startsAs(axis, values []float64, unit string) bool {
	isNear := func(nm []float64) bool { return math.Abs(nm[0]-axis[0]) < math.Abs(axis[1]-axis[0]) }
	for _, name := range []string{unit, "nm", "um", "m", "angstrom", "thz", "ev", "cm-1"} {
		if u, ok := unitNamed(name); ok && isNear(u.nanometres(values[:1])) {
			return true
		}
	}
	return false
}

// frameDimension is the one at the other end from the points; it is -1 for a lone list.
func (p part) frameDimension() int {
	switch {
	case len(p.stored) == 1:
		return -1
	case p.along == 1, p.columnMajor && p.along < len(p.stored) && p.length(0) == 1: // MATLAB's [1, points, frames] too
		return len(p.stored) - 1
	}
	return 0
}

func (p part) frames() int {
	if p.isMap {
		return product(p.shape()...) / p.length(p.along-1)
	}
	if d := p.frameDimension(); d >= 0 {
		return p.length(d)
	}
	return 1
}

// framePlaces sends frame i to i × stride, for gather. The dimensions that count no frames are summed.
func (p part) framePlaces(stride int) [][]int {
	places := make([][]int, len(p.stored))
	for d := range slices.Backward(places) {
		if p.isMap && d != p.along-1 || !p.isMap && d == p.frameDimension() {
			places[d] = ramp(p.length(d), 0, stride)
			stride *= p.length(d)
		}
	}
	return places
}

func (p part) spectraShare(ctx context.Context, descending bool) share[float32] {
	points := p.length(p.along - 1)
	accept := finite
	if p.scale == decibels {
		accept = fromDecibels
	}
	return share[float32]{frames: p.frames(), width: points, read: func(dst []float32) error {
		places := p.framePlaces(points)
		places[p.along-1] = ramp(points, 0, 1)
		if descending {
			slices.Reverse(places[p.along-1])
		}
		return gather(ctx, p, dst, places, accept)
	}}
}
