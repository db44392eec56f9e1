package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/testkinds"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

const paper = `steps:
  data:   {use: read, with: {file: data/in.txt}}
  table:  {use: table}
  figure: {use: print, in: {of: data}}
`

type table struct {
	Wavelength []float64 `unit:"nm"`
	Counts     [][]uint16
	Label      []string
	Shots      int
}

func makeTable(task.Context, task.None, task.None) (table, error) {
	return table{[]float64{622.5, 0.1}, [][]uint16{{1, 2}, {3, 65535}}, []string{"κ, γ", "b"}, 7}, nil
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// folder is a person's project: paper.yaml, a cache and an output folder.
type folder struct {
	*testing.T
	dir string
}

func newPaper(t *testing.T) folder {
	f := folder{t, t.TempDir()}
	f.write("paper.yaml", paper)
	f.write("data/in.txt", "3")
	return f
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

// write replaces a file, even a read-only one.
func (f folder) write(name, text string) {
	check(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	_ = os.Remove(f.path(name))
	check(os.WriteFile(f.path(name), []byte(text), 0o666))
}

// read returns "" for a file that is not there.
func (f folder) read(name string) string {
	text, _ := os.ReadFile(f.path(name))
	return string(text)
}

// damage flips a bit in the middle of the file at path.
func (f folder) damage(path string) {
	content := must(os.ReadFile(path))
	content[len(content)/2] ^= 1
	f.write(must(filepath.Rel(f.dir, path)), string(content))
}

func (f folder) options(set ...string) project.Options {
	kinds := append(testkinds.All(), task.Define("table", "A small table.", makeTable))
	return project.Options{Cache: f.path("cache"), Out: f.path("out"), Set: set, Kinds: kinds}
}

func (f folder) open(set ...string) *project.Project {
	return must(project.Open(f.path("paper.yaml"), f.options(set...)))
}

// run returns the outcomes by the names of their steps.
func (f folder) run(set ...string) map[string]flow.Outcome {
	outcomes := map[string]flow.Outcome{}
	for _, o := range must(f.open(set...).Run(f.Context())) {
		outcomes[o.Node.Name] = o
	}
	return outcomes
}
