// Package kindtest gives the tests of kinds their devices, patterns and scorers.
package kindtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// SmallMicrorings is a device of 4×4 rings under 11×13 pixels.
func SmallMicrorings(t *testing.T) steps.MicroringArray {
	t.Helper()
	device, err := simulator.MicroringArray(tasktest.Context(t), task.None{}, simulator.MicroringParams{
		Seed: 1, Rings: 4, Diameter: 10, Spread: 0.12, RingWidth: 2, Coupling: 0.4, BandStart: 622, BandEnd: 634, Modes: 8, Chips: 1,
		Rows: 11, Cols: 13, PixelWidth: 4, PixelHeight: 4.7, Pump: 1, Jitter: 0.02, Drift: -0.03, Bleaching: 0.003,
		Points: 512, LineWidth: 0.1, Exposure: 0.6, Background: 300, ReadNoise: 6, CosmicRays: 0.02,
	})
	if err != nil {
		t.Fatal(err)
	}
	return device
}

// Patterns are Perlin patterns of one scale.
func Patterns(t *testing.T, count, rows, cols int) h5.Array[uint8] {
	t.Helper()
	return Perlin(t, count, pattern.Perlin{Rows: rows, Cols: cols, Scales: []float64{3}})
}

// Perlin gives the first patterns of a family.
func Perlin(t *testing.T, count int, family pattern.Perlin) h5.Array[uint8] {
	t.Helper()
	pixels, err := family.Patterns(t.Context(), count)
	if err != nil {
		t.Fatal(err)
	}
	return h5.Array[uint8]{Shape: []int{count, family.Rows, family.Cols}, Data: pixels}
}

// Shoot ends the test if the device fails.
func Shoot(t *testing.T, ctx task.Context, device steps.Device, request steps.ShotRequest) steps.Shots {
	t.Helper()
	shots, err := device.Shoot(ctx, request)
	if err != nil {
		t.Fatal(err)
	}
	return shots
}

// ScoreOnRig has one of the rigs' scorers judge some results.
func ScoreOnRig(t *testing.T, scorer []string, results ...any) (scores []map[string]float64) {
	t.Helper()
	for i, result := range results {
		datasets, err := hdf5.Marshal(result)
		if err != nil {
			t.Fatal(err)
		}
		file, err := os.Create(filepath.Join(t.TempDir(), fmt.Sprint(i, ".h5")))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(hdf5.Write(file, hdf5.Contents{Datasets: datasets}), file.Close()); err != nil {
			t.Fatal(err)
		}
		scorer = append(scorer, file.Name())
	}
	for line := range strings.Lines(string(testenv.Python(t, scorer...))) {
		var score map[string]float64
		if err := json.Unmarshal([]byte(line[strings.LastIndex(line, "{"):]), &score); err != nil {
			t.Fatal(err)
		}
		scores = append(scores, score)
	}
	return scores
}

// PaperMicrorings is the default device.
func PaperMicrorings(t *testing.T, seed int) steps.MicroringArray {
	t.Helper()
	device, err := simulator.MicroringArray(tasktest.Context(t), task.None{}, simulator.MicroringParams{
		Seed: seed, Rings: 10, Diameter: 10, Spread: 0.12, RingWidth: 2, Coupling: 0.4, BandStart: 622, BandEnd: 634, Modes: 31, Chips: 24,
		Rows: 26, Cols: 30, PixelWidth: 4, PixelHeight: 4.7, Pump: 1, Jitter: 0.02, Drift: -0.03, Bleaching: 0.003,
		Points: 1024, LineWidth: 0.05, Exposure: 0.6, Background: 300, ReadNoise: 6, CosmicRays: 0.02,
	})
	if err != nil {
		t.Fatal(err)
	}
	return device
}
