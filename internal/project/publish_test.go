package project_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/publish"
)

func TestTheOutputFolderHoldsTheOutputsTheMetricsAndTheReport(t *testing.T) {
	f := newPaper(t)
	f.run()
	f.write("data/in.txt", "4")
	f.run()
	var file struct {
		Steps []struct{ Metrics map[string]float64 }
	}
	check(json.Unmarshal([]byte(f.read("out/metrics.json")), &file))
	if len(file.Steps) != 1 || file.Steps[0].Metrics["value"] != 4 {
		t.Errorf("the metrics are %v", file.Steps)
	}
	check(os.Remove(f.path("out/figure.txt")))
	f.run()
	if f.read("out/figure.txt") != "4" || !strings.Contains(f.read("out/"+publish.ReportName), "figure") {
		t.Errorf("the figure is %q, or is not in the report", f.read("out/figure.txt"))
	}
}

func TestAnEditedOutputIsSetAside(t *testing.T) {
	f := newPaper(t)
	f.run()
	f.write("out/figure.txt", "mine")
	f.run()
	kept := must(filepath.Glob(f.path("out/figure.kept-*.txt")))
	if len(kept) != 1 || string(must(os.ReadFile(kept[0]))) != "mine" || f.read("out/figure.txt") != "3" {
		t.Errorf("it kept %v, and wrote %q", kept, f.read("out/figure.txt"))
	}
}

func TestAnOutputGoesOnlyWhenItIsUneditedAndNoLongerMade(t *testing.T) {
	f := newPaper(t)
	f.run()
	f.run("figure.suffix=.dat")
	if f.read("out/figure.txt") != "" || f.read("out/figure.dat") != "3" {
		t.Error("the output that is no longer made stays")
	}
	f.write("out/figure.dat", "mine")
	f.run()
	if f.read("out/figure.dat") != "mine" {
		t.Error("an edited output was removed")
	}
}

func TestWhateverIsInTheWayIsKept(t *testing.T) {
	f := newPaper(t)
	f.write("out/figure.txt", "mine")
	f.run()
	first := must(filepath.Glob(f.path("out/figure.kept-*")))[0]
	check(os.WriteFile(first, []byte("edited again"), 0o666))
	f.write("out/figure.txt", "mine")
	f.run()
	check(os.Remove(f.path("out/figure.txt")))
	check(os.Symlink("unmounted", f.path("out/figure.txt"))) // it cannot be read
	f.run()
	kept := must(filepath.Glob(f.path("out/figure.kept-*")))
	if len(kept) != 3 || string(must(os.ReadFile(first))) != "edited again" || f.read("out/figure.txt") != "3" {
		t.Errorf("it kept %v", kept)
	}
}

func TestNoOutdatedFileStandsUnderACurrentName(t *testing.T) {
	for name, run := range map[string]func(folder){
		"failed":  func(f folder) { f.run("figure.fault=error") },
		"partial": func(f folder) { must(f.open().Run(f.Context(), "data")) },
	} {
		f := newPaper(t)
		f.run()
		f.write("data/in.txt", "4")
		run(f)
		run(f)
		if f.read("out/figure.txt") != "" || f.read("out/outdated/figure.txt") != "3" {
			t.Errorf("after a %s run, the old figure is in place or lost", name)
		}
		f.run()
		if _, err := os.Stat(f.path("out/outdated")); err == nil || f.read("out/figure.txt") != "4" {
			t.Errorf("after a %s run and a whole one, the old figure stays or the new one is missing", name)
		}
		must(f.open().Run(f.Context(), "data"))
		if f.read("out/figure.txt") != "4" {
			t.Error("a partial run moved a figure that is up to date")
		}
	}
}

func TestAnOutdatedFileStaysWhereAStepReadsIt(t *testing.T) {
	f := newPaper(t)
	f.run()
	f.write("paper.yaml", paper+"  again: {use: read, with: {file: out/figure.txt}}\n")
	f.run("figure.fault=error")
	if !f.run()["again"].Done() {
		t.Error("the step lost its file")
	}
}

func TestNamesakesKeepTheirOwnOutputs(t *testing.T) {
	f := folder{t, t.TempDir()}
	t.Chdir(f.dir)
	options := f.options()
	options.Out = ""
	files := []string{"a/paper.yaml", "b/paper.yaml", "c/b/paper.yaml", "a/copy.yaml"}
	outs := map[string]string{}
	for range 2 {
		for _, file := range files {
			f.write(file, "name: paper\n"+strings.Replace(paper, "{of: data}", "{of: data}, with: {prefix: "+file+"}", 1))
			f.write(filepath.Join(filepath.Dir(file), "data/in.txt"), "3")
			p := must(project.Open(file, options))
			must(p.Run(t.Context()))
			outs[p.Out] = file
		}
	}
	if len(outs) != len(files) || outs["results/paper"] != files[0] || outs["results/paper~b"] != files[1] || outs["results/paper~copy"] != files[3] {
		t.Errorf("the folders are %v", outs)
	}
	for out, file := range outs {
		if got := f.read(out + "/figure.txt"); got != file+"3" {
			t.Errorf("%s holds %q", out, got)
		}
	}
}

func TestNamesakesInOneFolderLoseNothing(t *testing.T) {
	f := newPaper(t)
	f.run()
	f.write("copy.yaml", "name: paper\nsteps: {table: {use: table}}")
	must(must(project.Open(f.path("copy.yaml"), f.options())).Run(t.Context()))
	if f.read("out/figure.txt") != "3" || len(must(filepath.Glob(f.path("out/report*.html")))) != 2 {
		t.Error("the first workflow lost its figure or its report")
	}
}

func TestTheFilesOfALedgerWithoutAnOwnerAreKeptForGood(t *testing.T) {
	f := newPaper(t)
	entry := `{"step": "figure", "sha256": "` + store.Sum([]byte("old")) + `"}`
	f.write("out/.paper.outputs.json", `{"figure.txt": `+entry+`, "dmd/1.bmp": `+entry+`}`)
	f.write("out/figure.txt", "old")
	f.write("out/dmd/1.bmp", "old")
	f.run()
	f.run()
	if f.read("out/outdated/figure.txt") != "old" || f.read("out/outdated/dmd/1.bmp") != "old" || f.read("out/figure.txt") != "3" {
		t.Error("a file was lost, or not replaced")
	}
}

func TestMetricsKeepTheirOrderAndAreNullWhereJSONHasNoNumber(t *testing.T) {
	metrics := publish.Metrics{{Name: "z", Value: 0.1}, {Name: `"a"`, Value: store.Float(math.NaN())}, {Name: "b", Value: store.Float(math.Inf(1))}}
	if got := string(must(json.Marshal(metrics))); got != `{"z":0.1,"\"a\"":null,"b":null}` {
		t.Error(got)
	}
}
