package pattern_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func ExamplePerlin() {
	pixels, _ := pattern.Perlin{Rows: 4, Cols: 16, Scales: []float64{4}, Seed: 1}.Patterns(context.Background(), 1)
	for row := range slices.Chunk(pixels, 16) {
		fmt.Printf("%d\n", row)
	}
	// Output:
	// [1 1 0 0 0 0 0 0 1 1 0 0 0 0 1 1]
	// [1 1 0 0 0 0 0 0 1 1 0 0 0 0 0 0]
	// [1 0 0 0 0 0 0 1 1 1 0 0 0 0 0 0]
	// [1 1 0 0 0 0 0 1 1 1 0 0 0 1 0 0]
}

func draw(t *testing.T, p pattern.Perlin, count int) [][]uint8 {
	t.Helper()
	pixels, err := p.Patterns(t.Context(), count)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(slices.Chunk(pixels, p.Rows*p.Cols))
}

func TestEveryPixelIsPumpedHalfOfTheTime(t *testing.T) {
	const count = 4000
	for _, p := range []pattern.Perlin{
		{Rows: 26, Cols: 30, Scales: []float64{2}},
		{Rows: 1, Cols: 7, Scales: []float64{1}},
		{Rows: 9, Cols: 1, Scales: []float64{2.5, 100}},
	} {
		pumped := make([]float64, p.Rows*p.Cols)
		for _, pixels := range draw(t, p, count) {
			for i, on := range pixels {
				pumped[i] += float64(on) / count
			}
		}
		if low, high := slices.Min(pumped), slices.Max(pumped); low < 0.46 || high > 0.54 {
			t.Errorf("%+v: pixels are pumped in %.3f to %.3f of the patterns", p, low, high)
		}
	}
}

// edges is the share of neighbours, the given stride apart, that differ.
func edges(patterns [][]uint8, cols, stride int) float64 {
	var differ, pairs float64
	for _, pixels := range patterns {
		for i := range len(pixels) - stride {
			if stride > 1 || i%cols < cols-1 {
				differ += float64(pixels[i] ^ pixels[i+stride])
				pairs++
			}
		}
	}
	return differ / pairs
}

func TestClustersGrowWithTheScaleInBothDirections(t *testing.T) {
	previous := 0.5
	for _, scale := range []float64{2, 4, 8} {
		patterns := draw(t, pattern.Perlin{Rows: 26, Cols: 30, Scales: []float64{scale}}, 200)
		across, down := edges(patterns, 30, 1), edges(patterns, 30, 30)
		if across > 0.95*previous || math.Abs(across-down) > 0.01 {
			t.Errorf("scale %g: %.3f of neighbours differ across and %.3f down, after %.3f", scale, across, down, previous)
		}
		previous = across
	}
}

func TestAPatternDependsOnItsSeedNumberAndScaleAlone(t *testing.T) {
	family := func(seed int, scales ...float64) pattern.Perlin {
		return pattern.Perlin{Rows: 12, Cols: 10, Scales: scales, Seed: seed}
	}
	mixed := draw(t, family(1, 2, 6), 20)
	if !slices.Equal(mixed[2], draw(t, family(1, 2), 3)[2]) || !slices.Equal(mixed[3], draw(t, family(1, 6), 50)[3]) {
		t.Error("patterns do not take the scales in turn, whatever their count")
	}
	if slices.Equal(mixed[0], mixed[2]) || slices.Equal(mixed[0], draw(t, family(2, 2), 1)[0]) {
		t.Error("another number or seed gave the same pattern")
	}
}

func TestImpossibleFamiliesAreRefused(t *testing.T) {
	for _, p := range []pattern.Perlin{
		{Rows: 0, Cols: 3, Scales: []float64{2}},
		{Rows: 3, Cols: 3},
		{Rows: 3, Cols: 3, Scales: []float64{2, 0.5}},
		{Rows: 3, Cols: 3, Scales: []float64{math.NaN()}},
	} {
		if _, err := p.Patterns(t.Context(), 2); err == nil {
			t.Errorf("%+v was accepted", p)
		}
	}
}
