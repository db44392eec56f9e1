// Package drawtest lets a test run a kind that draws, and read what it plotted.
package drawtest

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/steps"
)

// DraftStyle is quick to draw.
func DraftStyle() draw.Params { return draw.Params{Font: "sans", FontSize: 8, DPI: 110} }

// Drawn runs a plot kind. Its PNG goes to t.ArtifactDir, where it can be kept for a look.
func Drawn[I, P any](t *testing.T, name string, kind func(task.Context, I, P) (steps.Figure, error), in I, p P) steps.Figure {
	t.Helper()
	f, err := kind(tasktest.Context(t), in, p)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), f.Outputs[2].Data, 0o666); err != nil {
		t.Fatal(err)
	}
	if marked := bytes.Contains(f.Outputs[1].Data, []byte(">Simulated data</text>")); marked != f.Simulated {
		t.Errorf("%s: simulated is %v, but its mark is %v", name, f.Simulated, marked)
	}
	// A part's letter is bold, and nothing else is.
	if lettered := bytes.Contains(f.Outputs[1].Data, []byte("font-weight:700")); lettered && !strings.Contains(f.Caption, "(a") {
		t.Errorf("%s: its caption does not cite its panels: %s", name, f.Caption)
	}
	return f
}

// PlottedColumn reads a quantity from a figure's CSV, for one series or, without a name, for all.
func PlottedColumn(t *testing.T, f steps.Figure, series, quantity string) []float64 {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(f.Outputs[3].Data)).ReadAll()
	column := slices.Index(rows[0], quantity)
	if err != nil || column < 0 {
		t.Fatalf("no column %q in %q: %v", quantity, rows[0], err)
	}
	var values []float64
	for _, row := range rows[1:] {
		if v, err := strconv.ParseFloat(row[column], 64); err == nil && (series == "" || row[2] == series) {
			values = append(values, v)
		}
	}
	return values
}
