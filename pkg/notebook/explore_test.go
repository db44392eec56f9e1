package notebook

import (
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/h5"
)

var measured = New("measured",
	Step("device", "microring-array"),
	Step("patterns", "perlin-patterns").With("count", 150),
	Step("shots", "acquire").In("device", "device").In("patterns", "patterns"))

func TestAnyArrayIsDrawnInOneLine(t *testing.T) {
	matrix := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	expect(t, 0, func() {
		Lines([]float32{1, 4, 9}, Against([]int{1, 2, 3}), Title("squares"), LogY())
		Points(matrix.ColView(1).(*mat.VecDense))
		Image(matrix.Slice(0, 2, 1, 3).(*mat.Dense))
		Histogram([]uint8{1, 1, 2})
		Plot(figure.Figure{Blocks: []figure.Block{{Panels: []figure.Panel{{Layers: []figure.Layer{figure.Line{X: []float64{0, 1}, Y: []float64{0, 1}}}}}}}})
	}, "[squares] [lines] [image] [histogram] [figure]")
	expect(t, 1, func() { Lines([][]float64{{1, 2}, {3}}) }, "the rows differ in length")
	expect(t, 1, func() { Lines([]float64{1, 2}, Against([]float64{1})) }, "does not fit the 1 values of x")
	expect(t, 1, func() { Image(&mat.Dense{}) }, "needs a table of numbers")
}

func TestStylesChooseRowsAndCropAnImage(t *testing.T) {
	stack := h5.Array[uint8]{Shape: []int{60, 2, 2}, Data: make([]uint8, 240)}
	table := [][]float64{{1, 2, 3}, {4, 5, 6}}
	expect(t, 1, func() { Image(stack) }, "choose some rows")
	expect(t, 0, func() { Image(stack, Rows(2, 60)) }, "[image]")
	expect(t, 0, func() { Lines([]float64{1, 2, 3}, Against([]int{7, 8, 9}), Rows(1, 3)) }, "[lines]")
	expect(t, 0, func() { Lines(mat.NewDense(300, 1, nil)) }, "[lines]", "not series")
	expect(t, 0, func() { Lines(mat.NewDense(9, 2, nil)) }, "from Row 1, the lightest, to Row 9, the darkest")
	expect(t, 1, func() { Histogram(table, Rows(3)) }, "no row 3: they go from 1 to 2")
	expect(t, 1, func() { Image(table, Between(7, 9)) }, "has no cell from 7 to 9")
	expect(t, 1, func() { Image(table, LogY()) }, "cannot be log")
}

func TestThePlotKindDrawsAnyDatasetUnderTheTitleAsTyped(t *testing.T) {
	inEmptyFolder(t)
	w := measured.With(Step("fig", "plot").In("data", "shots").With("y", "spectra").With("x", "axis").With("rows", []int{2, 150}))
	expect(t, 0, func() { w.With(Out("out"), Set("fig.title", "Chip #7: 50% off")).Show("fig") }, "[fig]", "spectra against axis. Simulated data.")
	if text, _ := os.ReadFile("out/fig.csv"); !strings.Contains(string(text), "Chip #7: 50% off,spectra 150") {
		t.Errorf("the figure's data begins with %.200s", text)
	}
	expect(t, 1, func() { w.With(Set("fig.y", "spectrum")).Show("fig") }, `no dataset "spectrum"; did you mean "spectra"?`)
}

func TestShowingNothingIsRefusedBeforeAnythingRuns(t *testing.T) {
	inEmptyFolder(t)
	expect(t, 1, func() { measured.Show() }, "name the steps to show", "not ran")
	expect(t, 0, func() { measured.Status() }, "0 of 3 steps are cached")
}

func TestBrowsingCountsFromOne(t *testing.T) {
	inEmptyFolder(t)
	var run *Results
	expect(t, 0, func() { run = measured.Run() }, "3 ran")
	expect(t, 1, func() { run.Browse("shots", 151) }, "there is no number 151: they go from 1 to 150")
	expect(t, 0, func() { run.Browse("device") }, "Mode 1 of 31, 623.022 nm")
}

func TestALineIsAnEarlierCellsUnlessThisOneHoldsIt(t *testing.T) {
	const program = "var (\n\trun   = notebook.Run(\"a\", notebook.Jobs(1))\n)"
	for typed, want := range map[string]string{
		`var run=notebook.Run("a",notebook.Jobs(1))`: "",
		"%%\nrun.Show(\"sn\")":                       `run = notebook.Run("a", notebook.Jobs(1))`,
	} {
		if got := lineUnlessTyped(program, 2, typed); got != want {
			t.Errorf("in the cell %q: got %q, want %q", typed, got, want)
		}
	}
}
