package models

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

type designInputs struct{ Model steps.Designer }

type designParams struct {
	// `singles`, `pairs`, `all` for both, or a list in which each target is a list of
	// wavelengths in nm: `[[624.9], [624.9, 627.78]]`. A wavelength stands for the
	// nearest mode, which must lie within a line width of it.
	Targets targetChoice `default:"all"`
}

// targetChoice names a group of targets, or lists their wavelengths as JSON. It is
// text so that it reads as written in a swept step's name.
type targetChoice string

const (
	singleTargets targetChoice = "singles"
	pairTargets   targetChoice = "pairs"
	allTargets    targetChoice = "all"
)

func (c targetChoice) isGroup() bool {
	return c == singleTargets || c == pairTargets || c == allTargets
}

// UnmarshalYAML takes a flat list of wavelengths, or a lone one, as one target.
func (c *targetChoice) UnmarshalYAML(decode func(any) error) error {
	var (
		lone  float64
		flat  []float64
		lists [][]float64
	)
	switch {
	case decode((*string)(c)) == nil && c.isGroup():
		return nil
	case decode(&lone) == nil:
		lists = [][]float64{{lone}}
	case decode(&flat) == nil:
		lists = [][]float64{flat}
	case decode(&lists) != nil:
		lists = nil
	}
	text, err := json.Marshal(lists)
	if err != nil || len(lists) == 0 || slices.ContainsFunc(lists, func(target []float64) bool { return len(target) == 0 }) {
		return errors.New("give singles, pairs, all, or a list of wavelengths for each target, such as [[624.9], [624.9, 627.78]]")
	}
	*c = targetChoice(text)
	return nil
}

func designPatterns(ctx task.Context, in designInputs, p designParams) (steps.Design, error) {
	scope := in.Model.Scope()
	sets, err := p.Targets.modeSets(scope)
	if err != nil {
		return steps.Design{}, err
	}
	if width := max(scope.Rows*scope.Cols, len(scope.Wavelengths)); len(sets)*width > inputs.MaxValues {
		return steps.Design{}, fmt.Errorf("%d targets need more than %d values: ask for singles, or list the targets", len(sets), inputs.MaxValues)
	}
	targets := h5.NewArray[uint8](len(sets), len(scope.Wavelengths))
	for t, modes := range sets {
		for _, m := range modes {
			targets.Row(t)[m] = 1
		}
	}
	return in.Model.Design(ctx, targets)
}

// modeSets lists the modes of each target.
func (c targetChoice) modeSets(scope steps.DesignScope) ([][]int, error) {
	if c.isGroup() {
		return c.group(len(scope.Wavelengths))
	}
	var lists [][]float64
	if err := json.Unmarshal([]byte(c), &lists); err != nil {
		return nil, err
	}
	var sets [][]int
	for _, wavelengths := range lists {
		modes, err := inputs.ModesAt(scope.Wavelengths, scope.Origin, wavelengths)
		if err != nil {
			return nil, fmt.Errorf("target %v: %w", wavelengths, err)
		}
		sets = append(sets, modes)
	}
	return sets, nil
}

// group has the singles before the pairs.
func (c targetChoice) group(modes int) ([][]int, error) {
	var singles, pairs [][]int
	for m := range modes {
		singles = append(singles, []int{m})
		for n := m + 1; n < modes && c != singleTargets; n++ {
			pairs = append(pairs, []int{m, n})
		}
	}
	if c != pairTargets {
		return append(singles, pairs...), nil
	}
	if len(pairs) == 0 {
		return nil, errors.New("the laser has only one mode, and so no pairs: set targets to singles")
	}
	return pairs, nil
}
