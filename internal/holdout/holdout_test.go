package holdout

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func thousandPatterns(t *testing.T) []pattern.Pump {
	t.Helper()
	pumps, err := pattern.Perlin{Rows: 11, Cols: 13, Scales: []float64{3}}.Pumps(t.Context(), 1000)
	if err != nil {
		t.Fatal(err)
	}
	return pumps
}

func mustHoldOut(t *testing.T, s Split, patterns []pattern.Pump) Held {
	t.Helper()
	s.TestShare, s.ValidationShare = 0.15, 0.1
	held, err := s.HoldOut(patterns)
	if err != nil {
		t.Fatal(err)
	}
	return held
}

func TestARandomSplitFollowsFromItsSeed(t *testing.T) {
	patterns := thousandPatterns(t)
	held := mustHoldOut(t, Split{Seed: 1}, patterns)
	different := slices.Compact(slices.Sorted(slices.Values(slices.Concat(held.Test, held.Validation))))
	if len(held.Test) != 150 || len(held.Validation) != 85 || len(different) != 235 {
		t.Errorf("%d test and %d validation shots, of which %d differ", len(held.Test), len(held.Validation), len(different))
	}
	if !reflect.DeepEqual(held, mustHoldOut(t, Split{Seed: 1}, patterns)) || reflect.DeepEqual(held, mustHoldOut(t, Split{Seed: 2}, patterns)) {
		t.Error("the split does not follow from the seed")
	}
}

func TestTheRepeatsOfAPatternStayTogether(t *testing.T) {
	held := mustHoldOut(t, Split{Seed: 1}, slices.Repeat(thousandPatterns(t), 2))
	for _, shots := range [][]int{held.Test, held.Validation} {
		for _, shot := range shots {
			if !slices.Contains(shots, (shot+1000)%2000) {
				t.Fatalf("shot %d is held out without its repeat", shot)
			}
		}
	}
}

func TestASplitInTimeTestsOnTheLatestShots(t *testing.T) {
	held := mustHoldOut(t, Split{Latest: true}, thousandPatterns(t))
	if len(held.Test) != 150 || slices.Min(held.Test) != 850 || len(held.Validation) != 85 || slices.Min(held.Validation) != 765 {
		t.Errorf("held out %v", held)
	}
}

func TestTwoShotsAreNotSplitThreeWays(t *testing.T) {
	_, err := Split{TestShare: 0.15, ValidationShare: 0.1}.HoldOut(thousandPatterns(t)[:2])
	if err == nil || !strings.Contains(err.Error(), "2 shots of 2 different patterns") {
		t.Errorf("got %v", err)
	}
}
