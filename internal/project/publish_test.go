package project_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/store"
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
	f.run("figure.fault=error")
	if f.read("out/figure.txt") != "3" {
		t.Error("a step that failed lost its last output")
	}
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

func TestMetricsKeepTheirOrderAndAreNullWhereJSONHasNoNumber(t *testing.T) {
	metrics := publish.Metrics{{Name: "z", Value: 0.1}, {Name: `"a"`, Value: store.Float(math.NaN())}, {Name: "b", Value: store.Float(math.Inf(1))}}
	if got := string(must(json.Marshal(metrics))); got != `{"z":0.1,"\"a\"":null,"b":null}` {
		t.Error(got)
	}
}
