package laser_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/laser"
)

// The second mode is above its own threshold, but the first takes its gain until it is driven harder.
func ExampleCompetition() {
	competition := laser.NewCompetition([][]float64{{1, 0.5}, {0.5, 1}})
	intensities := make([]float64, 2)
	for _, drive := range [][]float64{{1, 0.4}, {1, 0.8}} {
		if err := competition.Solve(intensities, drive); err == nil {
			fmt.Printf("%.2f\n", intensities)
		}
	}
	// Output:
	// [1.00 0.00]
	// [0.80 0.40]
}

func TestCompetitionAgreesWithNetSALT(t *testing.T) {
	data, err := os.ReadFile(testenv.Reference(t, "samples", "netsalt", "run_simple.json"))
	if err != nil {
		t.Fatal(err)
	}
	var run struct {
		Thresholds, Intensities []float64
		Interacting             []*float64 `json:"interacting_thresholds"`
		T                       [][]float64
		D0                      float64
	}
	if err := json.Unmarshal(data, &run); err != nil {
		t.Fatal(err)
	}
	solve := func(pump float64) []float64 {
		drive, intensities := make([]float64, len(run.T)), make([]float64, len(run.T))
		for m, threshold := range run.Thresholds {
			drive[m] = pump/threshold - 1
		}
		if err := laser.NewCompetition(run.T).Solve(intensities, drive); err != nil {
			t.Fatal(err)
		}
		return intensities
	}
	if got := solve(run.D0); !floats.EqualApprox(got, run.Intensities, 1e-9) {
		t.Errorf("intensities are %v, want %v", got, run.Intensities)
	}
	for m, onset := range run.Interacting {
		if onset != nil && (solve(*onset - 1e-7)[m] != 0 || solve(*onset + 1e-7)[m] <= 0) {
			t.Errorf("mode %d does not start to lase at a pump of %g", m, *onset)
		}
	}
}

// crowded is a positive definite matrix with scaled columns, whose modes share few patches of gain.
func crowded(n int, random *rand.Rand) [][]float64 {
	patches := make([][]float64, n)
	for m := range patches {
		patches[m] = []float64{random.Float64(), random.Float64(), random.Float64(), random.Float64()}
	}
	t := make([][]float64, n)
	for m := range t {
		t[m] = make([]float64, n)
		for k := range t {
			t[m][k] = floats.Dot(patches[m], patches[k])
		}
		t[m][m] += 0.01
		for k := range t {
			t[m][k] *= 1 + float64(k%5)
		}
	}
	return t
}

func TestLasingModesAreClampedAndTheRestStayBelowThreshold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 500 {
		n := 1 + random.IntN(40)
		matrix, drive, intensities := crowded(n, random), make([]float64, n), make([]float64, n)
		for m := range drive {
			drive[m] = math.Round(4*random.NormFloat64()+2) / 4 // ties, and modes exactly at threshold
		}
		if err := laser.NewCompetition(matrix).Solve(intensities, drive); err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		for m, intensity := range intensities {
			left := drive[m] - floats.Dot(matrix[m], intensities)
			if intensity < 0 || left > 1e-9 || intensity > 0 && left < -1e-9 {
				t.Fatalf("trial %d: mode %d has intensity %g with %g of its drive left", trial, m, intensity, left)
			}
		}
	}
}

func TestGainThatNeverSaturatesHasNoSteadyState(t *testing.T) {
	for _, self := range []float64{0, -1} {
		err := laser.NewCompetition([][]float64{{self}}).Solve(make([]float64, 1), []float64{1})
		if !errors.Is(err, laser.ErrNoSteadyState) {
			t.Errorf("self-saturation %g: got %v", self, err)
		}
	}
}
