package readings

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/laseflow/laseflow/internal/align"
	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// Join makes one run of several, in the order in which they were taken. If aligned is set, each
// part's lines are laid on those of the part before, where they have clearly moved.
func Join(ctx task.Context, parts []steps.Shots, aligned bool) (steps.Shots, error) {
	if err := checkParts(parts); err != nil {
		return steps.Shots{}, err
	}
	runs := make([]align.Run, len(parts))
	for i, part := range parts {
		runs[i] = align.Run{Axis: part.Axis, Spectra: part.Spectra.Rows(), References: part.References.Rows(), Saturation: part.Saturation}
		runs[i].Typical = hasManyPatterns(part)
		if !maps.Equal(part.Settings, parts[0].Settings) {
			ctx.Warn("part %d has the settings %s, and part 1 has %s. Each shot keeps its own as conditions, and later steps fire at those of part 1",
				i+1, instrument.DescribeSettings(part.Settings), instrument.DescribeSettings(parts[0].Settings))
		}
	}
	shifts := make([]float64, len(parts))
	if aligned {
		shifts = shiftsOf(ctx, runs)
	}
	whole, err := align.Join(ctx, runs, shifts)
	if err != nil {
		return steps.Shots{}, err
	}
	pumps, err := joinPumps(ctx, parts)
	if err != nil {
		return steps.Shots{}, err
	}
	frames := func(counts []float32) h5.Array[float32] {
		return h5.Array[float32]{Shape: []int{len(counts) / len(whole.Axis), len(whole.Axis)}, Data: counts}
	}
	joined := steps.Shots{
		Axis: whole.Axis, Spectra: frames(whole.Spectra), References: frames(whole.References), Saturation: whole.Saturation,
		Settings: parts[0].Settings, Ranges: map[string]steps.Range{}, Conditions: joinConditions(ctx, parts), Pumps: pumps,
		Parts: steps.Parts{Shifts: shifts},
	}
	before := 0
	for _, part := range parts {
		joined.Parts.Starts = append(joined.Parts.Starts, before)
		for _, shots := range part.ReferenceShots {
			joined.ReferenceShots = append(joined.ReferenceShots, before+shots)
		}
		before += part.Spectra.Len()
		maps.Copy(joined.Ranges, part.Ranges)
		joined.Simulated = joined.Simulated || part.Simulated
	}
	return joined, nil
}

// checkParts refuses runs that cannot be one.
func checkParts(parts []steps.Shots) error {
	if len(parts) == 0 {
		return errors.New("there is nothing to join: list the steps, as in `in: {shots: [monday, tuesday]}`")
	}
	values, pixels, grid := 0, 0, gridOf(parts)
	for i, part := range parts {
		values += len(part.Spectra.Data)
		pixels += part.Count() * grid[0] * grid[1]
		switch {
		case part.Spectra.Len() == 0:
			return fmt.Errorf("part %d has no shots", i+1)
		case max(values, pixels) > inputs.MaxLargeValues:
			return fmt.Errorf("the first %d parts hold more than %d values: join fewer", i+1, inputs.MaxLargeValues)
		case (part.Count() == 0) != (parts[0].Count() == 0):
			return fmt.Errorf("of parts 1 and %d, only one has patterns: import the other's too, or neither's", i+1)
		case part.Count() > 0 && !slices.Equal(part.Shape()[1:], grid) && !slices.Equal(part.Shape()[1:], []int{1, 1}):
			return fmt.Errorf("the patterns of part %d have %d rows and %d cols, and others have %d and %d: join runs on one grid", i+1, part.Shape()[1], part.Shape()[2], grid[0], grid[1])
		}
		for k, earlier := range parts[:i] {
			if beginAlike(earlier, part) {
				return fmt.Errorf("parts %d and %d begin with the very same shots, which would count twice. A run whose count was raised holds the shorter one already, so leave that out", k+1, i+1)
			}
		}
	}
	return nil
}

// gridOf gives the rows and cols of the first part that has more than a uniform pump.
func gridOf(parts []steps.Shots) []int {
	for _, part := range parts {
		if part.Count() > 0 && part.Shape()[1]*part.Shape()[2] > 1 {
			return part.Shape()[1:]
		}
	}
	return []int{1, 1}
}

// beginAlike reports whether the shorter of two runs has the very spectra that the longer begins with.
func beginAlike(a, b steps.Shots) bool {
	shared := min(len(a.Spectra.Data), len(b.Spectra.Data))
	first := a.Spectra.Row(0)
	return slices.Equal(a.Spectra.Data[:shared], b.Spectra.Data[:shared]) && slices.Min(first) < slices.Max(first)
}

// hasManyPatterns reports whether a run's shots show the laser's modes at large, and not a sweep of one pattern.
func hasManyPatterns(shots steps.Shots) bool {
	pumps := inputs.Pumps(shots.Pumps)
	return slices.ContainsFunc(pumps, func(p pattern.Pump) bool { return !p.Equal(pumps[0]) })
}

// shiftsOf gives how far each run's lines lie from the first's, in nm.
func shiftsOf(ctx task.Context, runs []align.Run) []float64 {
	shifts := make([]float64, len(runs))
	for i := 1; i < len(runs); i++ {
		shift, err := align.Offset(runs[i-1], runs[i])
		if err != nil {
			ctx.Warn("part %d is not aligned to part %d: %v", i+1, i, err)
		}
		shifts[i] = shifts[i-1] + shift
		if shift != 0 {
			ctx.Warn("the lines of part %d lie %+.3g nm from those of part %d, and were moved back by that", i+1, shift, i)
		}
	}
	return shifts
}

func joinPumps(ctx context.Context, parts []steps.Shots) (steps.Pumps, error) {
	if parts[0].Count() == 0 {
		return steps.Pumps{}, nil
	}
	grid := gridOf(parts)
	var pumps []pattern.Pump
	for _, part := range parts {
		pumps = append(pumps, inputs.Pumps(part.Pumps)...)
	}
	return inputs.LargePumps(ctx, pumps, grid[0], grid[1])
}

// joinConditions warns of each part that lacks a condition.
func joinConditions(ctx task.Context, parts []steps.Shots) map[string][]float64 {
	joined := align.JoinConditions(parts, func(part steps.Shots) (map[string][]float64, int) { return part.Conditions, part.Spectra.Len() })
	for _, name := range slices.Sorted(maps.Keys(joined)) {
		for i, part := range parts {
			if _, has := part.Conditions[name]; !has {
				ctx.Warn("part %d has no condition %s, so that is NaN in its shots", i+1, name)
			}
		}
	}
	return joined
}
