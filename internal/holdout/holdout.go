// Package holdout chooses the shots that a model may not learn from.
package holdout

import (
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// Split says how shots are held out.
type Split struct {
	// Latest holds out the last shots. Otherwise they are random ones, and the repeats of a
	// pattern stay together, so that no model is tested on a pattern that it learnt from.
	Latest          bool
	TestShare       float64 // of all the shots
	ValidationShare float64 // of those that are not test shots
	Seed            int
}

// Held lists the shots that are held out. All others are for training.
type Held struct{ Validation, Test []int }

// HoldOut takes at least one shot for each purpose. It fails if that leaves none for training.
func (s Split) HoldOut(patterns []pattern.Pump) (Held, error) {
	groups, distinct := s.groups(patterns)
	var held Held
	left := len(patterns)
	held.Test, groups = takeShare(groups, s.TestShare, left)
	left -= len(held.Test)
	held.Validation, groups = takeShare(groups, s.ValidationShare, left)
	if len(groups) == 0 {
		return Held{}, fmt.Errorf("%d shots of %d different patterns leave none for training", len(patterns), distinct)
	}
	return held, nil
}

// groups gathers the shots that share a purpose, in the order in which they are held out. It also counts the different patterns.
func (s Split) groups(patterns []pattern.Pump) (groups [][]int, distinct int) {
	seed := maphash.MakeSeed()
	groupOf := map[uint64]int{}
	for shot := len(patterns) - 1; shot >= 0; shot-- {
		hash := patterns[shot].Hash(seed)
		if group, seen := groupOf[hash]; seen && !s.Latest {
			groups[group] = append(groups[group], shot)
			continue
		}
		groupOf[hash] = len(groups)
		groups = append(groups, []int{shot})
	}
	if !s.Latest {
		random := rand.New(rand.NewPCG(uint64(s.Seed), 0))
		random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	}
	return groups, len(groupOf)
}

// takeShare takes whole groups from the front until it has a share of so many shots.
func takeShare(groups [][]int, share float64, shots int) (taken []int, rest [][]int) {
	wanted := max(int(math.Round(share*float64(shots))), 1)
	for len(taken) < wanted && len(groups) > 0 {
		taken = append(taken, groups[0]...)
		groups = groups[1:]
	}
	return taken, groups
}
