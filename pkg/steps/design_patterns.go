package steps

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
)

func init() {
	ship(task.Define("design-patterns", "Design a binary pump pattern for each wanted set of modes.", designPatterns))
}

// Designer is a model that turns wanted modes into pump patterns.
type Designer interface {
	Scope() DesignScope
	// Design gives a binary pattern for each row of targets, [t, m] of 0 and 1.
	Design(ctx task.Context, targets h5.Array[uint8]) (Design, error)
}

// DesignScope is what a [Designer] knows of its laser.
type DesignScope struct {
	Wavelengths []float64 // nm
	Rows, Cols  int       // of a pattern
	Origin      Origin
}

type designInputs struct{ Model Designer }

type designParams struct {
	// `singles`, `pairs`, `all` for both, or a list in which each target is a list of
	// wavelengths in nm: `[[624.9], [624.9, 627.78]]`. A wavelength stands for the
	// nearest mode, which must lie within a line width of it.
	Targets targetChoice `default:"all"`
}

// targetChoice is either a named group or a list of targets.
type targetChoice struct {
	Group  string
	Listed [][]float64
}

// UnmarshalYAML takes a flat list of wavelengths, or a lone one, as one target.
func (c *targetChoice) UnmarshalYAML(decode func(any) error) error {
	var (
		group string
		lone  float64
		flat  []float64
		lists [][]float64
	)
	switch {
	case decode(&group) == nil && slices.Contains([]string{"singles", "pairs", "all"}, group):
		*c = targetChoice{Group: group}
		return nil
	case decode(&lone) == nil:
		lists = [][]float64{{lone}}
	case decode(&flat) == nil:
		lists = [][]float64{flat}
	case decode(&lists) != nil:
		lists = nil
	}
	if len(lists) == 0 || slices.ContainsFunc(lists, func(target []float64) bool { return len(target) == 0 }) {
		return errors.New("give singles, pairs, all, or a list of wavelengths for each target, such as [[624.9], [624.9, 627.78]]")
	}
	*c = targetChoice{Listed: lists}
	return nil
}

// MarshalYAML gives the choice as a user writes it.
func (c targetChoice) MarshalYAML() (any, error) {
	if c.Group != "" {
		return c.Group, nil
	}
	return c.Listed, nil
}

func designPatterns(ctx task.Context, in designInputs, p designParams) (Design, error) {
	scope := in.Model.Scope()
	sets, err := p.Targets.modeSets(scope)
	if err != nil {
		return Design{}, err
	}
	if width := max(scope.Rows*scope.Cols, len(scope.Wavelengths)); len(sets)*width > maxValues {
		return Design{}, fmt.Errorf("%d targets need more than %d values: ask for singles, or list the targets", len(sets), maxValues)
	}
	targets := h5.NewArray[uint8](len(sets), len(scope.Wavelengths))
	for t, modes := range sets {
		for _, m := range modes {
			targets.Row(t)[m] = 1
		}
	}
	return in.Model.Design(ctx, targets)
}

// modeSets lists the modes of each target. A group has its singles before its pairs.
func (c targetChoice) modeSets(scope DesignScope) ([][]int, error) {
	var sets [][]int
	count := len(scope.Wavelengths)
	if c.Group == "singles" || c.Group == "all" {
		for m := range count {
			sets = append(sets, []int{m})
		}
	}
	if c.Group == "pairs" || c.Group == "all" {
		for m := range count {
			for n := m + 1; n < count; n++ {
				sets = append(sets, []int{m, n})
			}
		}
	}
	for _, wavelengths := range c.Listed {
		modes, err := scope.modesAt(wavelengths)
		if err != nil {
			return nil, fmt.Errorf("target %v: %w", wavelengths, err)
		}
		sets = append(sets, modes)
	}
	if len(sets) == 0 {
		return nil, errors.New("the laser has only one mode, and so no pairs: set targets to singles")
	}
	return sets, nil
}

func (s DesignScope) modesAt(wavelengths []float64) ([]int, error) {
	var modes []int
	for _, wanted := range wavelengths {
		nearest := 0
		for m, wavelength := range s.Wavelengths {
			if math.Abs(wavelength-wanted) < math.Abs(s.Wavelengths[nearest]-wanted) {
				nearest = m
			}
		}
		if found := s.Wavelengths[nearest]; !(math.Abs(found-wanted) <= s.Origin.LineWidth) {
			return nil, fmt.Errorf("no mode lies within %.2g nm of %g nm; the nearest is at %.3f nm, and the modes are at %.3f", s.Origin.LineWidth, wanted, found, s.Wavelengths)
		}
		if slices.Contains(modes, nearest) {
			return nil, fmt.Errorf("two of its wavelengths stand for the mode at %.3f nm; name each mode once", s.Wavelengths[nearest])
		}
		modes = append(modes, nearest)
	}
	return modes, nil
}
