package zeromode

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestTheClassWithTheWidestNarrowestWinIsChosen(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		contests []Contest
		gaps     []float64
		class    int
		outright bool
	}{
		{AgainstRest(3), []float64{-1, 0.1, -inf}, 1, true},
		{AgainstRest(3), []float64{0.1, -1, 0.2}, 2, false},
		{AgainstRest(3), []float64{-0.3, -0.1, -0.2}, 1, false},
		{AgainstRest(3), []float64{-inf, -inf, -inf}, 0, false},
		{AgainstOne(2), []float64{0}, 0, true},            // a tie means no
		{AgainstOne(3), []float64{0.1, 9, -0.1}, 1, true}, // 1 against 0, 2 against 0, 2 against 1
		{AgainstOne(3), []float64{3, -1, 2}, 2, false},    // each beats one other
	} {
		if class, outright := (Committee{Contests: c.contests}).Decide(c.gaps); class != c.class || outright != c.outright {
			t.Errorf("%v with gaps %v: class %d, outright %t", c.contests, c.gaps, class, outright)
		}
	}
}

func TestEveryClassGivesItsShareToTheTestSet(t *testing.T) {
	sizes := map[int]int{-4: 41, 0: 2, 7: 10, 9: 103}
	var classes []int
	for class := -4; class < 10; class++ {
		classes = append(classes, slices.Repeat([]int{class}, sizes[class])...)
	}
	training, test, err := SplitClasses(classes, 0.25, 1)
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(training, test)))); err != nil || len(all) != len(classes) || len(test) != 39 || len(training) != 117 {
		t.Fatalf("%d training and %d test images, %d in all; error %v", len(training), len(test), len(all), err)
	}
	held := map[int]int{}
	for _, i := range test {
		held[classes[i]]++
	}
	for class, size := range sizes {
		if held[class] == 0 || math.Abs(float64(held[class])-0.25*float64(size)) > 1 {
			t.Errorf("class %d gives %d of %d", class, held[class], size)
		}
	}
	if _, other, _ := SplitClasses(classes, 0.25, 2); slices.Equal(other, test) {
		t.Error("another seed gives the same test set")
	}
	for want, classes := range map[string][]int{"at least 2": {3, 3, 3}, "image 2 is the only one": {0, 0, 1}} {
		if _, _, err := SplitClasses(classes, 0.25, 1); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnEpochHasEveryPositiveAndFreshNegatives(t *testing.T) {
	examples, recipe := blobs(40, 1), quickRecipe()
	clear(examples.Labels[8:]) // leaves 0, 2, 4 and 6
	recipe.Negatives = 2
	trainer := newTrainer(t, square(2), examples, Examples{}, recipe)
	first, second := slices.Sorted(slices.Values(trainer.order(0))), slices.Sorted(slices.Values(trainer.order(1)))
	positives := slices.DeleteFunc(slices.Clone(first), func(i int) bool { return !examples.Labels[i] })
	if len(slices.Compact(first)) != 12 || len(positives) != 4 || slices.Equal(first, second) {
		t.Errorf("the first epochs have %v and %v", first, second)
	}
}

func TestATrainedCommitteeNamesUnseenImages(t *testing.T) {
	course := Course{Lattice: square(3), Delta: 0.01, Contests: AgainstRest(2), Images: blobs(40, 1).Images, Classes: slices.Repeat([]int{0, 1}, 20), Recipe: quickRecipe()}
	trainer, err := NewCommitteeTrainer("", course)
	for err == nil && !trainer.Done() {
		err = trainer.Step(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	committee := trainer.Committee()
	gaps, err := committee.GapsIn(t.Context(), Trial{}, blobs(10, 2).Images)
	if err != nil || len(gaps) != 10 {
		t.Fatal(gaps, err)
	}
	for i := range gaps {
		if class, outright := committee.Decide(gaps[i]); class != i%2 || !outright {
			t.Errorf("image %d is named %d, from the gaps %g", i, class, gaps[i])
		}
	}
}
