package labfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/h5"
)

// cleanSpectra are the values in testdata: 5 frames of 12 points.
func cleanSpectra() (axis []float64, frames [][]float32) {
	frames = h5.NewArray[float32](5, 12).Rows()
	for p := range 12 {
		axis = append(axis, 627.25+0.25*float64(p))
		for f := range frames {
			frames[f][p] = float32(1000 + (37*f+11*p*p+5*f*p)%97*31)
		}
	}
	return axis, frames
}

// cleanPatterns are those in testdata.
func cleanPatterns() h5.Array[uint8] {
	patterns := h5.NewArray[uint8](5, 3, 4)
	for i := range patterns.Data {
		if shot, row, col := i/12, i/4%3, i%4; (shot+row*(col+2)+col*col)%3 == 0 {
			patterns.Data[i] = 1
		}
	}
	return patterns
}

// lines joins what line gives for 0 to n-1.
func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func join[T any](values []T, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", separator)
}

// byColumn is the clean spectra as a table with the axis on the left.
func byColumn(separator string) string {
	axis, frames := cleanSpectra()
	return lines(len(axis), func(p int) string {
		line := strconv.FormatFloat(axis[p], 'f', -1, 64)
		for _, frame := range frames {
			line += separator + fmt.Sprint(frame[p])
		}
		return line
	})
}

func write[Content string | []byte](t testing.TB, folder, name string, content Content) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func source(paths ...string) Source { return Source{Files: paths} }

// wantClean checks that src gives the first n clean frames.
func wantClean(t *testing.T, src Source, axis []float64, n int) {
	t.Helper()
	wantAxis, want := cleanSpectra()
	got, err := ReadSpectra(t.Context(), src, axis)
	if err != nil {
		t.Fatal(err)
	}
	if !floats.EqualApprox(got.Axis, wantAxis, 1e-12) || !slices.Equal(got.Counts.Shape, []int{n, 12}) || !slices.Equal(got.Counts.Data, slices.Concat(want[:n]...)) {
		t.Errorf("got %v over %v, want %v", got.Counts, got.Axis, want[:n])
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got the error %v, want one with %q", err, phrase)
		}
	}
}
