package labfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
)

// conditionsGroup is where a result of laseflow keeps its conditions.
const conditionsGroup = "conditions/"

// A condition is an array or a column that says how each frame was taken, such as a current.
type condition struct {
	key  string // its name in the result
	name string // its name in the file
	part part   // in a file of arrays
	cell int    // in a text

	unasked bool // it lies in conditionsGroup, and the source does not name it
}

// A candidate is something in a file that a user may name as a condition.
type candidate struct {
	condition
	short string // its name without a group or a unit: "current" of "scan/current" and of "current (mA)"
}

// setConditionsAside takes the named conditions, and those in conditionsGroup, out of the
// file's parts or columns, so that none is read as a spectrum or as an axis. It returns
// those that it found, even with an error about the others.
func (f *file) setConditionsAside(names []string) ([]condition, error) {
	candidates := f.candidates()
	var found []condition
	var faults []error
	for _, name := range names {
		c, err := f.findCondition(name, candidates)
		switch {
		case err != nil:
			faults = append(faults, err)
		case hasKey(found, c.key):
			faults = append(faults, fmt.Errorf("`conditions` names %q twice; name each once", c.key))
		default:
			found = append(found, c)
		}
	}
	if f.table != nil {
		for _, c := range found {
			f.table.conditionCells = append(f.table.conditionCells, c.cell)
		}
		return found, errors.Join(faults...)
	}
	for _, c := range candidates {
		key, inGroup := strings.CutPrefix(c.name, conditionsGroup)
		if inGroup && hdf5.CheckKey(key) == nil && !hasKey(found, key) && !hasName(found, c.name) {
			found = append(found, condition{key: key, name: c.name, part: c.part, unasked: true})
		}
	}
	f.parts = slices.DeleteFunc(f.parts, func(p part) bool { return hasName(found, p.name) })
	f.conditions = found
	return found, errors.Join(faults...)
}

func hasKey(conditions []condition, key string) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool { return c.key == key })
}

func hasName(conditions []condition, name string) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool { return c.name == name })
}

func (f *file) candidates() []candidate {
	if f.table != nil {
		return f.table.candidates()
	}
	var all []candidate
	for _, p := range slices.Concat(f.parts, f.joined) {
		all = append(all, candidate{condition{name: p.name, part: p}, withoutUnit(baseName(p.name))})
	}
	return all
}

// withoutUnit is "current" of "current (mA)", "current [mA]" and "current/mA".
func withoutUnit(name string) string {
	if i := strings.IndexAny(name, "([/"); i > 0 {
		name = name[:i]
	}
	return strings.TrimSpace(name)
}

// findCondition takes the candidate of exactly that name or else, in any case of its letters, the only one of that full or short name.
func (f *file) findCondition(name string, candidates []candidate) (condition, error) {
	var exact, alike []candidate
	for _, c := range candidates {
		switch {
		case c.name == strings.TrimPrefix(name, "/"):
			exact = append(exact, c)
		case strings.EqualFold(c.name, name), strings.EqualFold(c.short, name):
			alike = append(alike, c)
		}
	}
	matches := exact
	if len(matches) == 0 {
		matches = alike
	}
	switch {
	case len(candidates) == 0:
		return condition{}, fmt.Errorf("there is no condition %q, since no column of numbers has a name; put a line above the rows with the conditions' names and the wavelengths", name)
	case len(matches) == 0:
		return condition{}, fmt.Errorf("there is no condition %q; set `conditions` to names among %s%s", name, candidateNames(candidates), f.besides())
	case len(matches) > 1:
		return condition{}, fmt.Errorf("the condition %q could be any of %s; give its whole name, or rename the others", name, candidateNames(matches))
	}
	c := matches[0].condition
	c.key = name
	if hdf5.CheckKey(name) != nil { // it holds a path, or a unit with a slash
		c.key = matches[0].short
	}
	return c, hdf5.CheckKey(c.key)
}

func candidateNames(candidates []candidate) string {
	names := make([]string, len(candidates))
	for i, c := range candidates {
		names[i] = fmt.Sprintf("%q", c.name)
	}
	return list(names)
}

// readConditions gives each condition's value in each frame of spectra. One that nobody
// asked for is left out where it cannot be read, with the reason among the remarks.
func (f *file) readConditions(ctx context.Context, conditions []condition, spectra part) (values map[string][]float64, remarks []string, err error) {
	if len(conditions) == 0 {
		return nil, nil, nil
	}
	if f.table != nil {
		values, err = f.table.readConditions(ctx, conditions, spectra.frames())
		return values, nil, err
	}
	values = map[string][]float64{}
	for _, c := range conditions {
		byFrame, err := c.readArray(ctx, spectra.frames())
		switch {
		case err == nil:
			values[c.key] = byFrame
		case c.unasked && ctx.Err() == nil:
			remarks = append(remarks, err.Error())
		default:
			return nil, nil, err
		}
	}
	return values, remarks, nil
}

// readArray reads a list with a value for each frame, or one value for them all.
func (c condition) readArray(ctx context.Context, frames int) ([]float64, error) {
	count := product(c.part.shape()...)
	if len(c.part.spread()) > 1 || count != frames && count != 1 {
		return nil, fmt.Errorf("the condition %q has the size %s, but there are %d spectra; it needs one value for each, or one for all", c.name, sizeText(c.part.shape()), frames)
	}
	values, err := c.part.vector(ctx)
	if err != nil {
		return nil, fmt.Errorf("the condition %q: %w", c.name, err)
	}
	return slices.Repeat(values, frames/count), nil
}

// A conditionSeries joins the conditions of one file after another.
type conditionSeries struct {
	warn    func(format string, args ...any)
	values  map[string][]float64
	frames  int
	remarks []string // of the first file that had any
}

func (s *conditionSeries) add(plan spectraPlan) {
	s.frames += plan.part.frames()
	if s.remarks == nil {
		s.remarks = plan.remarks
	}
	for key, values := range plan.conditions {
		if s.values == nil {
			s.values = map[string][]float64{}
		}
		s.values[key] = append(s.values[key], values...)
	}
}

// complete returns the conditions that every frame has. The others came unasked, and are left out with a warning.
func (s *conditionSeries) complete() map[string][]float64 {
	for _, remark := range s.remarks {
		s.warn("a condition is left out: %s", remark)
	}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if len(s.values[key]) != s.frames {
			s.warn("the condition %q is left out, since only %d of the %d spectra have it", key, len(s.values[key]), s.frames)
			delete(s.values, key)
		}
	}
	return s.values
}
