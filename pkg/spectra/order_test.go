package spectra

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func TestFaultsOfOrderAreNamedAndPlaced(t *testing.T) {
	// Each of twelve lines lases where both of its two pixels are lit.
	r := rand.New(rand.NewPCG(1, 1))
	patterns, powers := make([][]uint8, 800), make([][]float32, 800)
	for i := range patterns {
		for range 12 {
			a, b := uint8(r.IntN(2)), uint8(r.IntN(2))
			patterns[i] = append(patterns[i], a, b)
			powers[i] = append(powers[i], float32(a*b)*(1+r.Float32()))
		}
	}
	if err := errors.Join(CheckOrder(t.Context(), pattern.Pumps(patterns), powers), CheckOrder(t.Context(), nil, powers)); err != nil {
		t.Errorf("sound shots: %v", err)
	}
	for want, given := range map[string][][]float32{
		"out of step by 10 throughout: spectrum i belongs to pattern i+10": slices.Concat(powers[10:], powers[:10]),
		"stop following the patterns from about shot 50":                   slices.Concat(powers[:503], slices.Repeat(powers[:1], 297)),
		"hardly anything lases":                                            slices.Concat(powers[:503], slices.Repeat([][]float32{make([]float32, 12)}, 297)),
		"800 patterns for 799 spectra":                                     powers[1:],
	} {
		if err := CheckOrder(t.Context(), pattern.Pumps(patterns), given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	slices.Reverse(powers)
	if err := CheckOrder(t.Context(), pattern.Pumps(patterns), powers); !errors.Is(err, ErrUnrelated) {
		t.Errorf("reversed spectra: %v", err)
	}
}
