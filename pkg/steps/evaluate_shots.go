package steps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/flow/task"
)

func init() {
	ship(task.Define("evaluate-shots", "Do what evaluate-control does, on shots of a design's patterns that you fired and imported.", evaluateShots))
}

type evaluateShotsInputs struct {
	Design Designed
	Shots  Shots // in any order, and with any number of repeats, of which the median counts
}

func evaluateShots(ctx task.Context, in evaluateShotsInputs, _ task.None) (Control, error) {
	if err := needPatterns(in.Shots.Patterns); err != nil {
		return Control{}, err
	}
	design := in.Design.design()
	if have, want := in.Shots.Patterns.Shape[1:], design.Patterns.Shape[1:]; !slices.Equal(have, want) {
		return Control{}, fmt.Errorf("the shots' patterns have %d rows and %d cols, but the design's have %d and %d: import them with the design's rows and cols", have[0], have[1], want[0], want[1])
	}
	fired := map[string][]int{}
	for i, pattern := range in.Shots.Patterns.Rows() {
		fired[string(pattern)] = append(fired[string(pattern)], i)
	}
	tries := make([][]int, design.Patterns.Len())
	for t, pattern := range design.Patterns.Rows() {
		if tries[t] = fired[string(pattern)]; tries[t] == nil {
			return Control{}, fmt.Errorf("no shot has pattern %d of the design, for %s nm: fire them all, and import them with the layout that they were exported with",
				t+1, strings.Join(design.targetWavelengths(t), " + "))
		}
	}
	if repeats := knownLaser(design.Wavelengths, design.Origin).Repeats(); slices.ContainsFunc(tries, func(shots []int) bool { return len(shots) < repeats }) {
		ctx.Warn("the lines are so narrow that a cosmic ray can pass for a side mode and lower an SMSR: fire each pattern %d times", repeats)
	}
	return readControl(ctx, design, in.Shots, tries)
}
