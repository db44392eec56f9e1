package spectra

import (
	"slices"

	"github.com/laseflow/laseflow/internal/spill"
)

// sortedByContent puts frames in the order of their counts, which owes nothing to the order in which they came.
//
// The counts may lie on disk, where a sort would read them over and over. So it
// compares a copy of the first few that tell frames apart, and the rest only on a tie.
func sortedByContent(frames []frame) []frame {
	const copied = 16
	if len(frames) == 0 {
		return nil
	}
	alike := commonStart(frames)
	starts, order := make([][copied]float32, len(frames)), make([]int, len(frames))
	for i, f := range frames {
		spill.Glance()
		copy(starts[i][:], f.counts[alike:])
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		if byStart := slices.Compare(starts[a][:], starts[b][:]); byStart != 0 {
			return byStart
		}
		spill.Glance()
		return slices.Compare(frames[a].counts, frames[b].counts)
	})
	sorted := make([]frame, len(frames))
	for place, i := range order {
		sorted[place] = frames[i]
	}
	return sorted
}

// commonStart is how many samples all frames begin alike with, as where a detector's edge is masked.
func commonStart(frames []frame) int {
	common := frames[0].counts
	for _, f := range frames {
		spill.Glance()
		alike := 0
		for alike < min(len(common), len(f.counts)) && f.counts[alike] == common[alike] {
			alike++
		}
		common = common[:alike]
	}
	return len(common)
}
