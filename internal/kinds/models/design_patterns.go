package models

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

type designInputs struct {
	Model steps.Designer `readonly:""`
}

type designParams struct {
	// `singles`, `pairs`, `all` for both, or a list in which each target is a list of
	// wavelengths in nm: `[[624.9], [624.9, 627.78]]`. A wavelength stands for the
	// nearest mode, which must lie within a line width of it.
	Targets targetChoice `default:"all"`
	// How many even levels a pixel may take: 2 for on and off, or as many as the modulator has.
	Levels int `default:"2" min:"2" max:"65536"`
	// The ratio of each target's heights, such as `[3, 1]`. They are in the order in which
	// the target lists its modes, and for `pairs` and `all` by ascending wavelength.
	Ratios []float64 `above:"0" max:"1000000"`
	// Use the least pump that gives `smsr_db`, and not the pump that gives the highest SMSR.
	LeastPump bool
	// The SMSR that is enough with `least_pump`, in dB.
	SMSR float64 `name:"smsr_db" default:"13" min:"3" max:"60" unit:"dB"`
	// `model` asks the model for the best pattern. `profile` just pumps the targets' own gain profiles, for comparison.
	Method string `default:"model" oneof:"model profile"`
}

func (p designParams) Check() error {
	if len(p.Ratios) == 1 {
		return fmt.Errorf("ratios needs a number for each mode of a target: for %[1]g:1 write [%[1]g, 1]", p.Ratios[0])
	}
	return nil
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

// An aimer is a model that can design for more than a binary pattern of the highest SMSR.
type aimer interface {
	designFor(ctx task.Context, targets h5.Array[uint8], aim steps.Aim) (steps.Design, error)
}

func binaryAim() steps.Aim { return steps.Aim{GreyLevels: 2} }

const needsHeights = "ratios and least_pump need the modes' heights, which only the search of a gain model knows: give a model from fit-gain-model, and leave method out"

func asksForHeights(aim steps.Aim) bool { return aim.Ratios.Len() > 0 || aim.EnoughSMSR > 0 }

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
	aim, err := p.aim(sets, len(scope.Wavelengths))
	if err != nil {
		return steps.Design{}, err
	}
	model := in.Model
	if p.Method == "profile" {
		profiled, ok := model.(steps.Profiled)
		if !ok {
			return steps.Design{}, errors.New("this model has no profiles to pump: give a gain model, or the profiles from unfold")
		}
		model = profileDesigner(profiled.AsProfiles())
	}
	if aimed, ok := model.(aimer); ok {
		return aimed.designFor(ctx, targets, aim)
	}
	if asksForHeights(aim) || aim.GreyLevels > 2 {
		return steps.Design{}, errors.New("this model designs only binary patterns for the highest SMSR: leave out levels, ratios and least_pump")
	}
	return model.Design(ctx, targets)
}

func (p designParams) aim(sets [][]int, modes int) (steps.Aim, error) {
	aim := steps.Aim{GreyLevels: max(p.Levels, 2)}
	if p.LeastPump {
		aim.EnoughSMSR = p.SMSR
	}
	if len(p.Ratios) == 0 {
		return aim, nil
	}
	if !slices.ContainsFunc(sets, func(set []int) bool { return len(set) > 1 }) {
		return aim, errors.New("ratios needs targets of two or more modes: set targets to pairs, or list them")
	}
	aim.Ratios = h5.NewArray[float64](len(sets), modes)
	for t, set := range sets {
		if len(set) == 1 {
			continue
		}
		if len(set) != len(p.Ratios) {
			return aim, fmt.Errorf("ratios has %d numbers, but target %d has %d modes: give one for each mode, and design targets of another size in a step of their own", len(p.Ratios), t+1, len(set))
		}
		for k, m := range set {
			aim.Ratios.Row(t)[m] = p.Ratios[k]
		}
	}
	return aim, nil
}

func newDesign(scope steps.DesignScope, targets h5.Array[uint8], aim steps.Aim, pumps []pattern.Pump) steps.Design {
	d := steps.Design{Wavelengths: scope.Wavelengths, Targets: targets, Pumps: inputs.StoredPumps(pumps, scope.Rows, scope.Cols), Aim: aim, Origin: scope.Origin}
	for _, pump := range pumps {
		d.MeanPump += pump.Mean() / float64(len(pumps))
	}
	return d
}

// profilePumper designs by pumping the targets' own profiles.
type profilePumper struct{ steps.Profiles }

func profileDesigner(profiles steps.Profiles) steps.Designer { return profilePumper{profiles} }

// Scope says what the profiles can design for.
func (p profilePumper) Scope() steps.DesignScope {
	shape := p.Profiles.Profiles.Shape
	return steps.DesignScope{Wavelengths: p.Wavelengths, Rows: shape[1], Cols: shape[2], Origin: p.Origin}
}

// Design lights the pixels that give a target much gain.
func (p profilePumper) Design(ctx task.Context, targets h5.Array[uint8]) (steps.Design, error) {
	return p.designFor(ctx, targets, binaryAim())
}

func (p profilePumper) designFor(_ task.Context, targets h5.Array[uint8], aim steps.Aim) (steps.Design, error) {
	if asksForHeights(aim) {
		return steps.Design{}, errors.New(needsHeights)
	}
	var pumps []pattern.Pump
	for _, target := range targets.Rows() {
		var profiles [][]float64
		for m, wanted := range target {
			if wanted != 0 {
				profiles = append(profiles, p.Profiles.Profiles.Row(m))
			}
		}
		pumps = append(pumps, gain.FromProfiles(profiles, aim.GreyLevels))
	}
	return newDesign(p.Scope(), targets, aim, pumps), nil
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
