package zeromode

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// Examples are flattened images, each with its right answer.
type Examples struct {
	Images [][]float64
	Labels []bool
}

func (e Examples) check(c Classifier) error {
	if len(e.Labels) != len(e.Images) {
		return fmt.Errorf("there are %d images and %d labels: each image needs one label", len(e.Images), len(e.Labels))
	}
	return c.check(e.Images)
}

// Pick returns the examples at the given positions.
func (e Examples) Pick(positions []int) Examples {
	picked := Examples{make([][]float64, len(positions)), make([]bool, len(positions))}
	for i, at := range positions {
		picked.Images[i], picked.Labels[i] = e.Images[at], e.Labels[at]
	}
	return picked
}

// varied returns the examples with each image warped, and then jittered.
func (e Examples) varied(warp Warp, jitter float64, rng *rand.Rand) Examples {
	varied := Examples{make([][]float64, len(e.Images)), e.Labels}
	for i, image := range e.Images {
		varied.Images[i] = make([]float64, len(image))
		warp.apply(varied.Images[i], image, rng)
		addNoise(varied.Images[i], jitter, rng)
	}
	return varied
}

// HoldOut sets aside a share of the examples, with both answers in proportion. Copies of an image stay together.
func (e Examples) HoldOut(share float64, seed int) (kept, held Examples, err error) {
	answers := make([]int, len(e.Labels))
	for i, yes := range e.Labels {
		if yes {
			answers[i] = 1
		}
	}
	copies := FindCopies(e.Images, func(int) bool { return true })
	keep, hold, err := copies.Split(answers, func(answers []int) (kept, held []int, err error) {
		var byAnswer [2][]int
		for _, i := range stream(seed, holdOutStream, 0).Perm(len(answers)) {
			byAnswer[answers[i]] = append(byAnswer[answers[i]], i)
		}
		return stratify(byAnswer[1], byAnswer[0], share)
	})
	return e.Pick(keep), e.Pick(hold), err
}

// Question asks whether an image is of the positive class or of a negative one.
type Question struct {
	Positive  int
	Negatives []int
	Balance   bool // draw the negative images down to the number of positive ones, each class in proportion
}

// Concerns reports whether the question has an answer for a class.
func (q Question) Concerns(class int) bool {
	return class == q.Positive || slices.Contains(q.Negatives, class)
}

// Split returns the ascending positions in classes of a training set and a test
// set for the question. Both have each class in proportion.
func (q Question) Split(classes []int, testShare float64, seed int) (training, test []int, err error) {
	yes, no, err := q.draw(classes, seed)
	if err != nil {
		return nil, nil, err
	}
	return stratify(yes, no, testShare)
}

// Choose returns the ascending positions in classes of all the images that [Question.Split] would use.
func (q Question) Choose(classes []int, seed int) ([]int, error) {
	yes, no, err := q.draw(classes, seed)
	return slices.Sorted(slices.Values(slices.Concat(yes, no))), err
}

// draw lists the positions of the images with each answer, in a random order.
func (q Question) draw(classes []int, seed int) (yes, no []int, err error) {
	members := shuffledByClass(classes, seed)
	for _, class := range append([]int{q.Positive}, q.Negatives...) {
		if len(members[class]) == 0 {
			return nil, nil, fmt.Errorf("no image is of class %d: the classes are %v", class, slices.Sorted(maps.Keys(members)))
		}
	}
	if slices.Contains(q.Negatives, q.Positive) {
		return nil, nil, fmt.Errorf("class %d is both positive and negative: choose two classes", q.Positive)
	}
	// Order the negatives by how far through its class each is, so that any leading run is in proportion.
	through := make([]float64, len(classes))
	for _, class := range q.Negatives {
		for rank, i := range members[class] {
			through[i] = (float64(rank) + 0.5) / float64(len(members[class]))
		}
		no = append(no, members[class]...)
	}
	slices.SortStableFunc(no, func(i, j int) int { return cmp.Compare(through[i], through[j]) })
	yes = members[q.Positive]
	if q.Balance {
		no = no[:min(len(no), len(yes))]
	}
	return yes, no, nil
}

// shuffledByClass lists the positions of each class in a random order.
func shuffledByClass(classes []int, seed int) map[int][]int {
	members := map[int][]int{}
	for _, i := range stream(seed, splitStream, 0).Perm(len(classes)) {
		members[classes[i]] = append(members[classes[i]], i)
	}
	return members
}

// stratify holds out the leading share of both lists. Each side gets some of each.
func stratify(yes, no []int, share float64) (kept, held []int, err error) {
	if len(yes) < 2 || len(no) < 2 {
		return nil, nil, fmt.Errorf("%d positive and %d negative images are too few to split: it takes 2 of each", len(yes), len(no))
	}
	count := func(of int) int { return int(math.Round(share * float64(of))) }
	heldYes := min(max(count(len(yes)), 1), len(yes)-1)
	heldNo := min(max(count(len(yes)+len(no))-heldYes, 1), len(no)-1)
	kept, held = slices.Concat(yes[heldYes:], no[heldNo:]), slices.Concat(yes[:heldYes], no[:heldNo])
	slices.Sort(kept)
	slices.Sort(held)
	return kept, held, nil
}

// Each use of a seed has its own streams of random numbers, one an item.
const (
	splitStream = iota
	holdOutStream
	startStream
	orderStream
	jitterStream
	noiseStream // of training
	trialStream
	shotStream
	memberStream
	detuningStream
)

func stream(seed, use, item int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(seed), uint64(use)<<48|uint64(item)))
}
