package labfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/decibel"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Spectra are frames over one axis. The rows of a sensor are summed.
type Spectra struct {
	Counts h5.Array[float32] // [frames, points]
	Axis   []float64         // ascending

	Conditions map[string][]float64 // a value for each frame: those that the source names, and those of a result of laseflow

	FromDecibels bool // the files hold levels, which were converted

	asWritten []float64 // the axis, in the order of the files' points
	given     bool      // it replaces the files' own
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

// ReadAxis reads wavelengths: a file's calibration, or a list of numbers.
func ReadAxis(ctx context.Context, path, name string, format Format) ([]float64, error) {
	return readWavelengths(ctx, path, name, format, checkAxis)
}

// ReadWavelengths is ReadAxis for a list of any length and in any order, such as a table of modes.
func ReadWavelengths(ctx context.Context, path string) ([]float64, error) {
	return readWavelengths(ctx, path, "", Format{}, func([]float64) error { return nil })
}

func readWavelengths(ctx context.Context, path, name string, format Format, check func([]float64) error) (axis []float64, err error) {
	err = withFile(ctx, path, format, func(f *file) error {
		p, err := f.spectraPart(ctx, Source{Part: name, Format: format}, axisRole, "axis_part")
		if err != nil {
			return err
		}
		if axis = p.axis; axis == nil {
			if axis, err = p.vector(ctx); err != nil {
				return err
			}
		}
		return check(axis)
	})
	return axis, err
}

func checkAxis(axis []float64) error {
	if strictlyMonotonic(axis) {
		return nil
	}
	for i := 1; i < len(axis); i++ {
		if (axis[i]-axis[i-1])*(axis[len(axis)-1]-axis[0]) <= 0 {
			return fmt.Errorf("the wavelengths must rise or fall throughout, but points %d and %d are %g and %g; give an `axis` that does, with more digits if these are rounded", i, i+1, axis[i-1], axis[i])
		}
	}
	return errors.New("an axis needs at least two wavelengths")
}

func readSpectra(ctx context.Context, src Source, s Spectra, want role, setting string) (Spectra, error) {
	paths, err := src.ordered()
	if err != nil {
		return s, err
	}
	known, warned, converted := s.asWritten, false, false
	conditions := conditionSeries{warn: src.warn}
	plan := func(f *file) (spectraPlan, error) { return f.planSpectra(ctx, src, known, want, setting) }
	data, err := concatenate(ctx, src, paths, plan, func(plan spectraPlan) (share[float32], error) {
		p := plan.part
		if err := s.agree(p); err != nil {
			return share[float32]{}, err
		}
		conditions.add(plan)
		converted = converted || p.decibels
		axis := p.axis
		if axis == nil {
			axis = s.asWritten
			if !s.given && axis[0] > axis[1] && !warned {
				warned = true
				src.warn("some frames come without wavelengths, so their points are taken to descend as those of the first spectra do")
			}
		}
		return p.spectraShare(ctx, axis[0] > axis[len(axis)-1]), nil
	})
	if err != nil {
		return s, err
	}
	if src.Unit != "db" && src.Unit != "linear" {
		if decibel.Likely(data) {
			return s, fmt.Errorf("%s: most values lie below -10 and none above 60, so the spectra seem to be in dB or dBm; set `unit` to db to convert them, or to linear if they are not", paths[0])
		}
		if converted {
			src.warn("%s says that it is in dB or dBm, so its values were converted to linear power; `unit` settles that", filepath.Base(paths[0]))
		}
	}
	s.FromDecibels = converted
	s.Conditions = conditions.complete()
	s.Counts = h5.Array[float32]{Shape: []int{len(data) / len(s.Axis), len(s.Axis)}, Data: data}
	return s, nil
}

// A spectraPlan is the part of one file that holds its spectra, and their conditions.
type spectraPlan struct {
	part       part
	conditions map[string][]float64
	remarks    []string // on conditions that were left out
}

// planSpectra finds a file's spectra. Known is the axis that other files have, if any.
func (f *file) planSpectra(ctx context.Context, src Source, known []float64, want role, setting string) (plan spectraPlan, err error) {
	conditions, err := f.setConditionsAside(src.Conditions)
	if want == referencesRole {
		conditions = nil
	} else if err != nil {
		return plan, err
	}
	p, err := f.spectraPart(ctx, src, want, setting)
	if err != nil {
		return plan, err
	}
	p.decibels = src.Unit == "db" || src.Unit != "linear" && (p.decibels || inDecibels.MatchString(baseName(p.name)))
	plan.part, err = p.oriented(ctx, known, src.Frames)
	if err != nil {
		return plan, err
	}
	plan.conditions, plan.remarks, err = f.readConditions(ctx, conditions, plan.part)
	return plan, err
}

// agree takes the axis from the first part, and holds the others to it.
func (s *Spectra) agree(p part) error {
	if s.asWritten == nil {
		s.asWritten = p.axis
	}
	if s.asWritten == nil {
		return errors.New("the file has no wavelengths, or not the same for every frame; name a file with them in `axis`")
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
	tolerance := (s.Axis[n-1] - s.Axis[0]) / float64(n-1) / 2
	for i, wavelength := range p.axis {
		if p.axis[0] > p.axis[n-1] {
			i = n - 1 - i
		}
		if math.Abs(wavelength-s.Axis[i]) > tolerance {
			return fmt.Errorf("it has the wavelength %g where the first spectra have %g; if the spectrometer was not moved, name one calibration for all in `axis`", wavelength, s.Axis[i])
		}
	}
	return nil
}

// spectraPart chooses a part, with the wavelengths that the file has for it.
func (f *file) spectraPart(ctx context.Context, src Source, want role, setting string) (part, error) {
	if err := f.findSpectra(ctx, src.Frames); err != nil {
		return part{}, err
	}
	if f.table != nil && len(f.table.regions) < 2 && src.Part == "" {
		return f.parts[0], f.parts[0].checkSize()
	}
	return f.choose(src.Part, want, setting)
}

// findSpectra lays a text out as spectra. In other files, a list that is named as
// an axis belongs to the arrays that it fits.
func (f *file) findSpectra(ctx context.Context, frames Layout) (err error) {
	if f.table != nil {
		f.parts, err = f.table.spectra(ctx, frames)
		return err
	}
	axes := map[int][]part{} // by length
	for _, p := range f.withRole(axisRole) {
		if long := p.spread(); len(long) == 1 || len(long) == 2 && !p.columnMajor {
			n := p.length(long[len(long)-1])
			axes[n] = append(axes[n], p)
		}
	}
	for i, p := range f.parts {
		var fitting []part
		for _, n := range slices.Compact(slices.Sorted(slices.Values(p.stored))) {
			fitting = append(fitting, axes[n][:min(2, len(axes[n]))]...)
		}
		if role := partRole(p.name); len(fitting) != 1 || role == axisRole || role == patternsRole {
			continue
		}
		if f.parts[i].axis, err = fitting[0].commonRow(ctx); err != nil {
			return fmt.Errorf("%q: %w", fitting[0].name, err)
		}
	}
	return nil
}

// commonRow reads a list, or the row that an array repeats for every frame. It is nil where the rows differ.
func (p part) commonRow(ctx context.Context) ([]float64, error) {
	long := p.spread()
	along := long[len(long)-1]
	row, err := p.edge(ctx, along)
	if err != nil || len(long) == 1 {
		return row, err
	}
	mean, places := make([]float64, len(row)), make([][]int, len(p.stored))
	places[along] = ramp(len(row), 0, 1)
	err = gather(ctx, p, mean, places, finite)
	if floats.Scale(1/float64(p.length(long[0])), mean); !floats.EqualApprox(mean, row, 1e-10) {
		return nil, err
	}
	return row, err
}

// oriented settles which dimension the points run along. Known is the axis that other files have, if any.
func (p part) oriented(ctx context.Context, known []float64, frames Layout) (part, error) {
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
		if split, err := p.splitAxis(ctx, known, last, long[1], p.length(long[1]) == 2, p.length(last) == 2); err != nil || split.axis != nil {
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
		if split, err := p.splitAxis(ctx, known, last, first, byRow, byColumn); err != nil || split.axis != nil {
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
func (p part) splitAxis(ctx context.Context, known []float64, last, first int, byRow, byColumn bool) (part, error) {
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
		if even(edge) && likeness(edge) > 0 && (known == nil || math.Abs(edge[0]-known[0]) < math.Abs(known[1]-known[0])) {
			p.kept = make([][]int, len(p.stored))
			p.kept[way.other] = ramp(p.stored[way.other]-1, 1, 1)
			p.axis, p.along = edge, way.along+1
			break
		}
	}
	return p, nil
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
	if d := p.frameDimension(); d >= 0 {
		return p.length(d)
	}
	return 1
}

func (p part) spectraShare(ctx context.Context, descending bool) share[float32] {
	points, accept := p.length(p.along-1), finite
	if p.decibels {
		accept = fromDecibels
	}
	return share[float32]{frames: p.frames(), width: points, read: func(dst []float32) error {
		places := make([][]int, len(p.stored))
		if d := p.frameDimension(); d >= 0 {
			places[d] = ramp(p.frames(), 0, points)
		}
		if places[p.along-1] = ramp(points, 0, 1); descending {
			slices.Reverse(places[p.along-1])
		}
		return gather(ctx, p, dst, places, accept)
	}}
}
