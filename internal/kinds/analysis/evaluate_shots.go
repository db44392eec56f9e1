package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type evaluateShotsInputs struct {
	Design steps.Designed
	Shots  steps.Shots // in any order, and with any number of repeats, of which the median counts
}

// greyTolerance is how far a grey level may lie from the design's, after it has been through an image file.
const greyTolerance = 0.01

func evaluateShots(ctx task.Context, in evaluateShotsInputs, _ task.None) (steps.Control, error) {
	if err := inputs.NeedPatterns(in.Shots.Pumps); err != nil {
		return steps.Control{}, err
	}
	design := in.Design.AsDesign()
	if have, want := in.Shots.Shape()[1:], design.Shape()[1:]; !slices.Equal(have, want) {
		return steps.Control{}, fmt.Errorf("the shots' patterns have %d rows and %d cols, but the design's have %d and %d: import them with the design's rows and cols", have[0], have[1], want[0], want[1])
	}
	fired := inputs.Pumps(in.Shots.Pumps)
	tries := make([][]int, design.Count())
	for t, pump := range inputs.Pumps(design.Pumps) {
		for i, shown := range fired {
			if pump.Within(shown, greyTolerance) {
				tries[t] = append(tries[t], i)
			}
		}
		if tries[t] == nil {
			return steps.Control{}, fmt.Errorf("no shot has pattern %d of the design, for %s nm: fire them all, and import them with the layout that they were exported with",
				t+1, strings.Join(design.TargetWavelengths(t), " + "))
		}
	}
	if repeats := readings.KnownLaser(design.Wavelengths, design.Origin).Repeats(); slices.ContainsFunc(tries, func(shots []int) bool { return len(shots) < repeats }) {
		ctx.Warn("the lines are so narrow that a cosmic ray can pass for a side mode and lower an SMSR: fire each pattern %d times", repeats)
	}
	return readControl(ctx, design, in.Shots, tries)
}
