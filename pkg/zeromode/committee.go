package zeromode

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Rest stands for all the other classes in a [Contest].
const Rest = -1

// Contest is one yes-or-no question among classes that are numbered from 0.
type Contest struct{ Positive, Negative int }

// AgainstRest sets each class against all the others.
func AgainstRest(classes int) []Contest {
	contests := make([]Contest, classes)
	for class := range contests {
		contests[class] = Contest{class, Rest}
	}
	return contests
}

// AgainstOne has a contest for each pair of classes.
func AgainstOne(classes int) []Contest {
	var contests []Contest
	for positive := range classes {
		for negative := range positive {
			contests = append(contests, Contest{positive, negative})
		}
	}
	return contests
}

func (c Contest) concerns(class int) bool {
	return class == c.Positive || class == c.Negative || c.Negative == Rest
}

// examples picks the images that the contest is about.
func (c Contest) examples(images [][]float64, classes []int) Examples {
	var e Examples
	for i, class := range classes {
		if c.concerns(class) {
			e.Images, e.Labels = append(e.Images, images[i]), append(e.Labels, class == c.Positive)
		}
	}
	return e
}

// Committee tells many classes apart with one array. It shows the array an image
// once for each contest, through that contest's transform.
type Committee struct {
	Contests []Contest
	Members  []Classifier // one a contest
}

// GapsIn returns the gaps [image][contest] in a set-up, which the zero Trial makes perfect.
func (c Committee) GapsIn(ctx context.Context, t Trial, images [][]float64) ([][]float64, error) {
	gaps := make([][]float64, len(images))
	for m, member := range c.Members {
		own, err := member.readIn(ctx, t, m, images, member.gap)
		if err != nil {
			return nil, err
		}
		for i, gap := range own {
			gaps[i] = append(gaps[i], gap)
		}
	}
	return gaps, nil
}

// Decide reads a class from one image's gaps, with no further weights: it is the
// class whose narrowest win is widest, and the first of those that tie. It is outright
// where that class alone won all its contests, so that the yeses and noes suffice.
func (c Committee) Decide(gaps []float64) (class int, outright bool) {
	var margins []float64
	lost := map[int]bool{}
	enter := func(class int, margin float64, won bool) {
		for len(margins) <= class {
			margins = append(margins, math.Inf(1))
		}
		if margins[class] = min(margins[class], margin); !won {
			lost[class] = true
		}
	}
	for k, contest := range c.Contests {
		enter(contest.Positive, gaps[k], gaps[k] > 0)
		if contest.Negative != Rest {
			enter(contest.Negative, -gaps[k], gaps[k] <= 0)
		}
	}
	class = floats.MaxIdx(margins)
	return class, !lost[class] && len(lost) == len(margins)-1
}

// Validate gives the share of some images that a perfect array names rightly, and their mean cost over the contests.
func (c Committee) Validate(ctx context.Context, set Classed, cost Cost) (accuracy, meanCost float64, err error) {
	gaps, err := c.GapsIn(ctx, Trial{}, set.Images)
	if err != nil {
		return 0, 0, err
	}
	right, entered := 0, 0
	for i, class := range set.Classes {
		if answer, _ := c.Decide(gaps[i]); answer == class {
			right++
		}
		for k, contest := range c.Contests {
			if contest.concerns(class) {
				meanCost += cost.of(gaps[i][k], c.Members[k].Lattice.Gamma(), class == contest.Positive)
				entered++
			}
		}
	}
	return float64(right) / float64(len(gaps)), meanCost / float64(entered), nil
}

// SplitClasses returns the ascending positions in classes of a training set and a
// test set. Each class gives its share to the test set, and some images to both.
func SplitClasses(classes []int, testShare float64, seed int) (training, test []int, err error) {
	members := shuffledByClass(classes, seed)
	if len(members) < 2 {
		return nil, nil, fmt.Errorf("the images have %d classes: it takes at least 2", len(members))
	}
	for _, class := range slices.Compact(slices.Sorted(slices.Values(classes))) {
		own := members[class]
		if len(own) < 2 {
			return nil, nil, fmt.Errorf("image %d is the only one of its class: it takes one to train on and one to test", own[0])
		}
		// Rounding the running total keeps the whole at its share too.
		seen := len(training) + len(test) + len(own)
		held := min(max(int(math.Ceil(testShare*float64(seen)))-len(test), 1), len(own)-1)
		training, test = append(training, own[held:]...), append(test, own[:held]...)
	}
	slices.Sort(training)
	slices.Sort(test)
	return training, test, nil
}
