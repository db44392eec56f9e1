package kernel

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o777)); err != nil {
		t.Fatal(err)
	}
}

func TestTheUnpackedSourceIsWholeAndHoldsNothingOlder(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), "of an older release")
	write(t, filepath.Join(dir, "pkg", "gone", "gone.go"), "of an older release")
	if err := unpack(dir); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "pkg", "gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an older package is left: %v", err)
	}
	list := exec.Command("go", "list", "-deps", "./...") // fails on a missing import or embedded file
	list.Dir = dir
	if output, err := list.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := Jupyter("."); err == nil || !strings.Contains(err.Error(), "install one") {
		t.Errorf("without Jupyter: %v", err)
	}
	if _, err := (Setup{Under: t.TempDir(), Log: io.Discard}).Install(t.Context()); err == nil || !strings.Contains(err.Error(), "install Go") {
		t.Errorf("without Go: %v", err)
	}
}

func TestJupyterStaysOnLoopbackWithItsToken(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "jupyter-notebook"), "")
	write(t, filepath.Join(dir, "jupyter-lab"), "")
	t.Setenv("PATH", dir)
	words, err := Jupyter("work")
	if err != nil || filepath.Base(words[0]) != "jupyter-lab" || !slices.Contains(words, "--ip=127.0.0.1") || strings.Contains(strings.Join(words[1:], " "), "token") {
		t.Errorf("%q, %v", words, err)
	}
}

func TestExamplesOverwriteNothing(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "1-tour.ipynb"), "edited")
	err := CopyExamples(dir)
	tour, _ := os.ReadFile(filepath.Join(dir, "1-tour.ipynb"))
	if copied, _ := os.ReadDir(dir); err != nil || len(copied) < 4 || string(tour) != "edited" {
		t.Errorf("%v, %v, %.20s", err, copied, tour)
	}
}
