package spectra

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/laseflow/laseflow/internal/spill"
)

// Dropped lists the shots whose frames the detector failed to deliver, in ascending
// order. Such a frame is blank, with one value throughout, or repeats the frame before
// it exactly, as a stale buffer does. Noise rules out both, so none is listed in a run
// without noise, or with a background cut off above its noise: there a flat frame is
// merely dark, and one pattern may well give one spectrum twice.
func (r Run) Dropped() []int {
	noisy := sync.OnceValue(r.hasNoiseThroughout) // most runs never ask
	var dropped []int
	var previous []float32 // the latest frame that is not blank
	reference := 0
	for i, frame := range r.Spectra {
		spill.Glance()
		for reference < min(len(r.References), len(r.ReferenceShots)) && r.ReferenceShots[reference] <= i {
			previous = r.References[reference]
			reference++
		}
		if isBlank(frame) {
			if noisy() {
				dropped = append(dropped, i)
			}
			continue
		}
		if slices.Equal(frame, previous) && (showsNoise(frame) || noisy()) {
			dropped = append(dropped, i)
		}
		previous = frame
	}
	return dropped
}

// DescribeDropped says what is wrong with the frames that [Run.Dropped] listed, and
// where they are. The words have no full stop, so that a warning can go on from them.
func (r Run) DescribeDropped(dropped []int) string {
	var blank, repeated []int
	for _, i := range dropped {
		if isBlank(r.Spectra[i]) {
			blank = append(blank, i)
		} else {
			repeated = append(repeated, i)
		}
	}
	var findings []string
	add := func(shots []int, one, many string) {
		if len(shots) == 1 {
			findings = append(findings, fmt.Sprintf("1 frame %s (shot %d)", one, shots[0]+1))
		} else if len(shots) > 1 {
			findings = append(findings, fmt.Sprintf("%d frames %s (shots %s)", len(shots), many, describeRanges(shots)))
		}
	}
	add(blank, "is blank, without even noise", "are blank, without even noise")
	add(repeated, "repeats the one before, noise and all", "repeat the one before, noise and all")
	return strings.Join(findings, ", and ") + ", so the detector delivered no spectrum there"
}

// describeRanges words ascending shots as "3, 7 to 12, 20", counted from 1. A long list is cut short.
func describeRanges(shots []int) string {
	const most = 5
	var ranges []string
	for len(shots) > 0 && len(ranges) < most {
		length := 1
		for length < len(shots) && shots[length] == shots[0]+length {
			length++
		}
		words := fmt.Sprint(shots[0] + 1)
		if length > 1 {
			words += fmt.Sprintf(" to %d", shots[0]+length)
		}
		ranges = append(ranges, words)
		shots = shots[length:]
	}
	if len(shots) > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(ranges, ", "), len(shots))
	}
	return strings.Join(ranges, ", ")
}

func isBlank(frame []float32) bool {
	return !slices.ContainsFunc(frame, func(v float32) bool { return v != frame[0] })
}

// hasNoiseThroughout reports whether the detector has noise, and hardly a frame has lost
// it to a cut. Not every frame need show it: a bright comb can be steeper than its noise.
func (r Run) hasNoiseThroughout() bool {
	const sampled = 200
	var frames, noisy, cut int
	for i := 0; i < len(r.Spectra); i += len(r.Spectra)/sampled + 1 {
		frame := r.Spectra[i]
		if isBlank(frame) {
			continue
		}
		frames++
		if showsNoise(frame) {
			noisy++
		} else if liesOnItsFloor(frame) {
			cut++
		}
	}
	return 10*noisy > frames && 20*cut < frames
}

// liesOnItsFloor reports whether a quarter of a frame's samples share its lowest value.
func liesOnItsFloor(frame []float32) bool {
	floor, ties := slices.Min(frame), 0
	for _, v := range frame {
		if v == floor {
			ties++
		}
	}
	return 4*ties >= len(frame)
}

// showsNoise reports whether a frame often zigzags, with a peak next to a trough. Resolved
// lines never do. White noise does at 42% of the samples, and about half as often if it is
// cut at its mean. The test looks at signs alone, so it holds over any dynamic range.
func showsNoise(frame []float32) bool {
	const leastShare, leastCount = 0.02, 5
	zigzags := 0
	for i := 3; i < len(frame); i++ {
		a, b, c, d := frame[i-3], frame[i-2], frame[i-1], frame[i]
		upDownUp := a < b && b > c && c < d
		downUpDown := a > b && b < c && c > d
		if upDownUp || downUpDown {
			zigzags++
		}
	}
	return float64(zigzags) >= max(leastCount, leastShare*float64(len(frame)))
}

// Without returns the run less some shots, whose numbers ascend. It shares the spectra.
func (r Run) Without(shots []int) Run {
	r.Spectra, r.ReferenceShots = Omit(r.Spectra, shots), slices.Clone(r.ReferenceShots)
	r.Patterns, r.Conditions = Omit(r.Patterns, shots), slices.Clone(r.Conditions)
	r.Targets = Omit(r.Targets, shots)
	for c, values := range r.Conditions {
		r.Conditions[c] = Omit(values, shots)
	}
	for i, before := range r.ReferenceShots {
		gone, _ := slices.BinarySearch(shots, before)
		r.ReferenceShots[i] -= gone
	}
	return r
}

// Omit returns the rows other than those of the shots, whose numbers ascend.
func Omit[Row any](rows []Row, shots []int) []Row {
	kept := make([]Row, 0, len(rows))
	for i, row := range rows {
		if _, gone := slices.BinarySearch(shots, i); !gone {
			kept = append(kept, row)
		}
	}
	return kept
}
