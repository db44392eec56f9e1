package scoring

import (
	"math"
	"reflect"
	"testing"

	"github.com/laseflow/laseflow/pkg/laser"
)

func TestOnlyLiveModesThatStandAloneCanBeFound(t *testing.T) {
	truth := []float64{620, 621, 621.05, 622, 623, 624}
	powers := [][]float64{{1, 1, 1, 0, 1, 1}} // the mode at 622 nm never lases
	// The second mode is a blend, the third is off by over half a line width, and the last two are not there.
	table := []float64{620.02, 621.02, 623.07, 624, 624.01, 630}
	want := Matching{TrueWavelengths: truth, Match: []int{0, -1, -1, -1, -1, 3}, Live: 5, Resolvable: 3, Found: 2, Invented: 2}
	if got := Match(table, truth, 0.1, powers); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLabelsAtTheThresholdAreNotJudged(t *testing.T) {
	// The shots are clearly on, faint, within the jitter of the threshold, clearly off, and clearly on.
	powers := [][]float64{{100}, {1}, {0}, {0}, {100}}
	pushed := [][]float64{{110}, {9}, {2}, {0}, {110}}
	labels := [][]uint8{{1}, {0}, {1}, {0}, {0}}
	agreement, clearShare := Matching{Match: []int{0}, Found: 1}.agreement(labels, powers, pushed)
	if agreement != 2.0/3 || clearShare != 0.6 {
		t.Errorf("%g of the clear labels are right and %g are clear, want 2/3 and 0.6", agreement, clearShare)
	}
}

func TestASupermodeSharesRingsAcrossOrders(t *testing.T) {
	fsr := laser.FreeSpectralRange(625, 10)
	chip := Chip{
		Bench:      &laser.Bench{Modes: laser.Modes{Wavelengths: []float64{625, 625 + fsr, 625.2, 625 + fsr}}},
		RingShares: [][]float64{{1, 0}, {1, 0}, {1, 0}, {0, 1}}, Diameter: 10,
	}
	for other, want := range map[int]bool{1: true, 2: false, 3: false} {
		if got := chip.sameSupermode(0, other); got != want {
			t.Errorf("modes 0 and %d: got %v", other, got)
		}
	}
}

func TestTwinsMustStandOutFromStrangers(t *testing.T) {
	if share := shareStandingOut([]float64{0.9, 0.3}, []float64{0.4, 0.1, 0.2}); share != 0.5 {
		t.Errorf("got %g, want 0.5", share)
	}
	if share := shareStandingOut(nil, []float64{0.4}); !math.IsNaN(share) {
		t.Errorf("no twins give %g", share)
	}
}
