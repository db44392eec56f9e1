package zeromode

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestASplitIsDisjointBalancedAndStratified(t *testing.T) {
	classes := slices.Concat(slices.Repeat([]int{7}, 48), slices.Repeat([]int{1, 2, 2}, 40), []int{9})
	question := Question{Positive: 7, Negatives: []int{1, 2}, Balance: true}
	training, test, err := question.Split(classes, 0.25, 1)
	if err != nil {
		t.Fatal(err)
	}
	census := func(positions []int) map[int]int {
		counts := map[int]int{}
		for _, i := range positions {
			counts[classes[i]]++
		}
		return counts
	}
	if !maps.Equal(census(training), map[int]int{7: 36, 1: 12, 2: 24}) || !maps.Equal(census(test), map[int]int{7: 12, 1: 4, 2: 8}) {
		t.Errorf("training %v, test %v", census(training), census(test))
	}
	if slices.ContainsFunc(test, func(i int) bool { return slices.Contains(training, i) }) {
		t.Error("a test image is also a training image")
	}
	if _, other, _ := question.Split(classes, 0.25, 2); slices.Equal(test, other) {
		t.Error("the seed has no effect")
	}
}

func TestHoldingOutLeavesBothAnswersOnBothSides(t *testing.T) {
	for _, share := range []float64{0.001, 0.5, 0.999} {
		kept, held, err := blobs(10, 1).HoldOut(share, 1)
		mixed := func(e Examples) bool { return slices.Contains(e.Labels, true) && slices.Contains(e.Labels, false) }
		if err != nil || !mixed(kept) || !mixed(held) || len(kept.Images)+len(held.Images) != 10 {
			t.Errorf("share %g: kept %v, held %v, error %v", share, kept.Labels, held.Labels, err)
		}
	}
}

func TestAnImpossibleQuestionIsRefused(t *testing.T) {
	for want, negative := range map[string]int{"the classes are [0 1]": 5, "both positive and negative": 0, "too few": 1} {
		_, _, err := Question{Positive: 0, Negatives: []int{negative}}.Split([]int{0, 0, 1}, 0.25, 1)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
