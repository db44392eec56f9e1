package pairing

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

const rows, cols = 20, 24

// A laser is made up. Each mode lases once enough of its own patch of pixels is lit.
type laser struct {
	modes     int
	threshold float64 // the lit share of a patch
	scatter   float64 // of each power, as a share
	random    *rand.Rand
	patches   [][]int
}

func newLaser(seed uint64, modes int, threshold, scatter float64) *laser {
	l := &laser{modes: modes, threshold: threshold, scatter: scatter, random: rand.New(rand.NewPCG(seed, 1))}
	for range modes {
		top, left := l.random.IntN(rows-7), l.random.IntN(cols-7)
		var patch []int
		for _, k := range l.random.Perm(49)[:16] {
			patch = append(patch, (top+k/7)*cols+left+k%7)
		}
		l.patches = append(l.patches, patch)
	}
	return l
}

// fire returns the modes' powers under a pump of some strength. They compete for its gain.
func (l *laser) fire(pattern []uint8, strength float64) []float32 {
	excess, all := make([]float64, l.modes), 0.0
	for m, patch := range l.patches {
		lit := 0.0
		for _, pixel := range patch {
			lit += float64(pattern[pixel]) / float64(len(patch))
		}
		excess[m] = max(strength*lit*(1+0.02*l.random.NormFloat64())-l.threshold, 0)
		all += excess[m]
	}
	powers := make([]float32, l.modes)
	for m := range powers {
		powers[m] = float32(1e4 * excess[m] / (1 + 2*all) * math.Exp(l.scatter*l.random.NormFloat64()))
	}
	return powers
}

func (l *laser) fireAll(patterns []pattern.Binary) [][]float32 {
	powers := make([][]float32, len(patterns))
	for i, pattern := range patterns {
		powers[i] = l.fire(pattern, 1)
	}
	return powers
}

func perlin(t testing.TB, seed uint64, count int, scales ...float64) []pattern.Binary {
	t.Helper()
	pixels, err := pattern.Perlin{Rows: rows, Cols: cols, Scales: scales, Seed: int(seed)}.Patterns(t.Context(), count)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(slices.Chunk(pattern.Binary(pixels), rows*cols))
}

func mustCheck(t testing.TB, patterns []pattern.Binary, powers [][]float32) Finding {
	t.Helper()
	found, err := Check(t.Context(), patterns, powers)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func (f Finding) isNear(want Finding) bool {
	const tolerance = 48 // shots
	return f.Verdict == want.Verdict && f.Lag == want.Lag && max(f.From-want.From, want.From-f.From, f.To-want.To, want.To-f.To) <= tolerance
}

func TestSlipsOfAnySizeAreFoundAndPlaced(t *testing.T) {
	const shots, spare = 1200, 500
	for seed, modes := range []int{3, 8, 25} {
		all := perlin(t, uint64(seed), shots+2*spare, 3, 4, 6)
		fired := newLaser(uint64(seed), modes, 0.6, 0.15).fireAll(all)
		for _, slip := range []struct{ lag, from, to int }{
			{1, 0, shots}, {-1, 0, shots}, {10, 0, shots}, {-100, 0, shots}, {450, 0, shots},
			{1, 700, shots}, {10, 600, shots}, {100, 100, shots}, {-10, 1000, shots}, {2, 300, 800}, {-37, 0, 500},
		} {
			powers := slices.Clone(fired[spare : spare+shots])
			copy(powers[slip.from:slip.to], fired[spare+slip.from+slip.lag:])
			want := Finding{Slipped, Stretch{slip.from, slip.to}, slip.lag}
			if got := mustCheck(t, all[spare:spare+shots], powers); !got.isNear(want) {
				t.Errorf("%d modes: got %+v, want %+v", modes, got, want)
			}
		}
	}
}

func TestTheFirstOfManyLostFramesIsNamed(t *testing.T) {
	patterns := perlin(t, 1, 3000, 3, 4, 6)
	var powers [][]float32
	for i, row := range newLaser(1, 20, 0.6, 0.15).fireAll(patterns) {
		if i%150 != 149 {
			powers = append(powers, row)
		}
	}
	want := Finding{Slipped, Stretch{149, 298}, 1}
	if got := mustCheck(t, patterns[:len(powers)], powers); !got.isNear(want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAShortRunShowsASlipButIsNeverUnrelated(t *testing.T) {
	patterns := perlin(t, 1, 151, 3, 4, 6)
	powers := newLaser(1, 20, 0.6, 0.15).fireAll(patterns)
	if got := mustCheck(t, patterns[:150], powers[1:]); !got.isNear(Finding{Slipped, Stretch{0, 150}, 1}) {
		t.Errorf("a slip gives %+v", got)
	}
	slices.Reverse(powers)
	if got := mustCheck(t, patterns, powers); got.Verdict != Sound {
		t.Errorf("reversed spectra give %+v", got)
	}
}

func TestStretchesThatFollowNoPatternsAreFoundAndPlaced(t *testing.T) {
	const shots = 1000
	for seed, modes := range []int{4, 25} {
		patterns, others := perlin(t, uint64(seed), shots, 3, 4, 6), perlin(t, 99, shots, 3, 4, 6)
		l := newLaser(uint64(seed), modes, 0.6, 0.15)
		sound := l.fireAll(patterns)
		lit := slices.Repeat([]uint8{1}, rows*cols)
		frozen := l.fire(lit, 1)
		for name, fault := range map[string]struct {
			verdict Verdict
			powers  func(shot int) []float32
		}{
			"a frozen camera":    {Stalled, func(int) []float32 { return frozen }},
			"a frozen modulator": {Stalled, func(int) []float32 { return l.fire(lit, 1) }},
			"another run":        {Stalled, func(shot int) []float32 { return l.fire(others[shot], 1) }},
			"a closed shutter":   {Dark, func(shot int) []float32 { return l.fire(patterns[shot], 0) }},
		} {
			for _, s := range []Stretch{{850, shots}, {400, 550}, {0, 300}, {250, shots}} {
				powers := slices.Clone(sound)
				for i := s.From; i < s.To; i++ {
					powers[i] = fault.powers(i)
				}
				if got := mustCheck(t, patterns, powers); !got.isNear(Finding{Verdict: fault.verdict, Stretch: s}) {
					t.Errorf("%d modes, %s in %v: got %+v", modes, name, s, got)
				}
			}
		}
		if got := mustCheck(t, others, sound); got.Verdict != Unrelated {
			t.Errorf("%d modes, other patterns: got %+v", modes, got)
		}
	}
}

// soundRuns returns runs that are unusual, but in order.
func soundRuns(t testing.TB, seed uint64, l *laser) map[string]func() ([]pattern.Binary, [][]float32) {
	const shots = 900
	patterns := perlin(t, seed, shots, 3, 4, 6)
	fired := func(patternOf func(shot int) []uint8, strength func(shot int) float64) func() ([]pattern.Binary, [][]float32) {
		return func() (given []pattern.Binary, powers [][]float32) {
			for i := range shots {
				given = append(given, patternOf(i))
				powers = append(powers, l.fire(given[i], strength(i)))
			}
			return given, powers
		}
	}
	inTurn := func(i int) []uint8 { return patterns[i] }
	steady := func(int) float64 { return 1 }
	speckled := func(fill float64) []uint8 {
		pixels := make([]uint8, rows*cols)
		for p := range pixels {
			if l.random.Float64() < fill {
				pixels[p] = 1
			}
		}
		return pixels
	}
	from600 := func(later func(shot int) []uint8) func(int) []uint8 {
		return func(i int) []uint8 {
			if i < 600 {
				return patterns[i]
			}
			return later(i)
		}
	}
	searched := patterns[0]
	runs := map[string]func() ([]pattern.Binary, [][]float32){
		"plain":              fired(inTurn, steady),
		"bleaching away":     fired(inTurn, func(i int) float64 { return 1 - 0.6*float64(i)/shots }),
		"two strengths":      fired(func(i int) []uint8 { return patterns[i%450] }, func(i int) float64 { return 1 + 0.4*float64(i/450) }),
		"speckled":           fired(func(int) []uint8 { return speckled(l.threshold) }, steady),
		"a rising fill":      fired(func(i int) []uint8 { return speckled(float64(i) / shots) }, steady),
		"speckled later":     fired(from600(func(int) []uint8 { return speckled(0.5) }), steady),
		"two patterns later": fired(from600(func(i int) []uint8 { return patterns[i%2] }), steady),
		"a local search later": fired(from600(func(int) []uint8 {
			searched = slices.Clone(searched)
			searched[l.random.IntN(rows*cols)] ^= 1
			return searched
		}), steady),
	}
	for _, n := range []int{2, 5, 100} {
		runs[fmt.Sprint("each pattern ", n, " times")] = fired(func(i int) []uint8 { return patterns[i/n] }, steady)
		runs[fmt.Sprint("a cycle of ", n)] = fired(func(i int) []uint8 { return patterns[i%n] }, steady)
	}
	return runs
}

func TestSoundRunsPass(t *testing.T) {
	for seed, l := range []*laser{
		newLaser(1, 1, 0.6, 0.15), newLaser(2, 2, 0.6, 0.5), newLaser(3, 25, 0.6, 0.15),
		newLaser(4, 2, 0.85, 0.15), newLaser(5, 12, 0.85, 0.15), // rare modes
	} {
		runs := soundRuns(t, uint64(seed), l)
		for _, name := range slices.Sorted(maps.Keys(runs)) {
			patterns, powers := runs[name]()
			if got := mustCheck(t, patterns, powers); got.Verdict != Sound {
				t.Errorf("%d modes with a threshold of %g, %s: got %+v", l.modes, l.threshold, name, got)
			}
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	patterns := perlin(b, 1, 7000, 3, 4, 6)
	powers := newLaser(1, 25, 0.6, 0.15).fireAll(patterns)
	for b.Loop() {
		mustCheck(b, patterns, powers)
	}
}
