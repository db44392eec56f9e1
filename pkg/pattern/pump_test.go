package pattern_test

import (
	"errors"
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func fromLevels(t *testing.T, levels ...float32) pattern.Pump {
	t.Helper()
	pump, err := pattern.FromLevels(levels)
	if err != nil {
		t.Fatal(err)
	}
	return pump
}

func TestAPumpReadsAlikeInBothForms(t *testing.T) {
	for _, test := range []struct {
		pump pattern.Pump
		sums []float64 // after it was added to ones
		mean float64
	}{
		{pattern.Binary{1, 0, 1, 1}.Pump(), []float64{2, 1, 2, 2}, 0.75},
		{fromLevels(t, 1, 0, 0.25, 0.75), []float64{2, 1, 1.25, 1.75}, 0.5},
		{pattern.Pump{}, nil, 0},
	} {
		sums := slices.Repeat([]float64{1}, test.pump.Len())
		test.pump.AddTo(sums)
		if !slices.Equal(sums, test.sums) || test.pump.Mean() != test.mean {
			t.Errorf("%v gives the sums %v and the mean %g", test.pump, sums, test.pump.Mean())
		}
	}
}

func TestOnlyPumpsOfTheSameLevelsAreEqual(t *testing.T) {
	negativeZero := float32(math.Copysign(0, -1))
	pairs := [][2]pattern.Pump{
		{pattern.Binary{1, 0}.Pump(), fromLevels(t, 1, 0)},
		{pattern.Uniform(2).Pump(), fromLevels(t, 1, 1)},
		{fromLevels(t, 0.5, 0), fromLevels(t, 0.5, negativeZero)},
		{fromLevels(t, 0, 0.5), fromLevels(t, 0, 0.5)},
	}
	seed := maphash.MakeSeed()
	for i := range pairs {
		for j := range pairs {
			a, b := pairs[i][0], pairs[j][1]
			if a.Equal(b) != (i == j) || (a.Hash(seed) == b.Hash(seed)) != (i == j) {
				t.Errorf("%v and %v: equal is %v", a, b, a.Equal(b))
			}
		}
	}
}

func TestAGreyPumpDoesNotPassForABinaryOne(t *testing.T) {
	pumps := []pattern.Pump{fromLevels(t, 1, 0), fromLevels(t, 1, 0.5)}
	if got, err := pattern.Binaries(pumps[:1]); err != nil || !slices.Equal(got[0], pattern.Binary{1, 0}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := pattern.Binaries(pumps); !errors.Is(err, pattern.ErrGrey) || !strings.Contains(err.Error(), "pattern 2") {
		t.Errorf("got %v", err)
	}
}

func TestLevelsLieFromZeroToOne(t *testing.T) {
	for _, level := range []float32{-0.1, 255, float32(math.NaN())} {
		if _, err := pattern.FromLevels([]float32{0, level}); err == nil {
			t.Errorf("the level %g is accepted", level)
		}
	}
}
