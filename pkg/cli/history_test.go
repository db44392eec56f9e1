package cli_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	sentWorkflow = `steps:
  patterns: {use: perlin-patterns, with: {count: 3, seed: 7}}
  other:    {use: perlin-patterns, with: {count: 2}}
include:
  fig: {file: block.yaml, in: {data: patterns}}
`
	sentBlock = "inputs: [data]\nsteps: {plot: {use: plot, in: {data: data}, with: {y: patterns, as: image, title: Monday}}}"
)

func (s *shell) pastRuns(workflow string) (runs []struct {
	ID          string
	Ran, Failed int
}) {
	s.Helper()
	if err := json.Unmarshal(s.do("log --json "+workflow, 0).stdout.Bytes(), &runs); err != nil {
		s.Fatal(err)
	}
	return runs
}

func TestASentFigureCanBeTracedAndMadeAgainAfterEverythingHasChanged(t *testing.T) {
	s := newShell(t)
	s.write("lab/w.yaml", sentWorkflow)
	s.write("lab/block.yaml", sentBlock)
	s.do("run lab/w.yaml --set patterns.rows=8 --out first", 0)
	for _, suffix := range []string{".pdf", ".svg", ".png", ".csv"} {
		s.write("sent"+suffix, s.read("first/fig.plot"+suffix))
		s.write("edited"+suffix, s.read("first/fig.plot"+suffix)+"\n")
	}
	s.do("export lab/w.yaml fig.plot sent.h5 --set patterns.rows=8", 0)
	s.do("export lab/w.yaml patterns sent.npz --set patterns.rows=8", 0)
	s.do("export lab/w.yaml patterns part.h5 -d patterns --set patterns.rows=8", 0)
	must(0, os.Rename(s.path(".laseflow-history"), s.path("aside")))
	s.do("show sent.pdf", 0, "Monday", "patterns (perlin-patterns)") // from the cache alone
	must(0, os.Rename(s.path("aside"), s.path(".laseflow-history")))
	edited := strings.Replace(sentWorkflow, "seed: 7", "seed: 8", 1)
	s.write("lab/w.yaml", edited)
	s.write("lab/block.yaml", strings.Replace(sentBlock, "Monday", "Tuesday", 1))
	s.do("run lab/w.yaml", 0)
	s.do("run lab/w.yaml", 0)
	s.do("gc", 0)
	if err := os.RemoveAll(s.path(".laseflow")); err != nil {
		t.Fatal(err)
	}

	runs := s.pastRuns("lab/w")
	if len(runs) != 3 || runs[0].Ran != 0 || runs[2].Ran != 3 || len(s.pastRuns("another")) != 0 {
		t.Fatalf("the runs are %+v", runs)
	}
	first, second := runs[2].ID, runs[1].ID
	if printed := s.do("log", 0, first, second, "lab/w.yaml --set patterns.rows=8").stdout.String(); strings.Contains(printed, runs[0].ID) {
		t.Errorf("an idle repeat has a line of its own:\n%s", printed)
	}
	for _, suffix := range []string{".pdf", ".svg", ".png", ".csv"} {
		printed := s.do("show sent"+suffix, 0, "step fig.plot, in run "+first, "Monday").stdout.String()
		if words := strings.Join(strings.Fields(printed), " "); !strings.Contains(words, "seed 7") || strings.Contains(words, "other") {
			t.Errorf("the inputs are wrong:\n%s", printed)
		}
		s.do("show edited"+suffix, 0, first, "edited or converted")
	}
	s.do("show sent.h5", 0, "patterns (perlin-patterns)")
	for _, file := range []string{"sent.npz", "part.h5"} {
		if printed := s.do("show "+file, 0, "step patterns, in run "+first).stdout.String(); strings.Contains(printed, "edited") {
			t.Errorf("an export passes for edited:\n%s", printed)
		}
	}
	s.do("show first/metrics.json", 0, "in run "+first)
	s.do("show first/report.html", 0, "in run "+first)
	s.do("show "+first[:5], 0, "seed: 7", "title: Monday")
	s.do("diff sent.pdf "+second, 0, "seed 7 → 8", "rows 8 → 26", "Tuesday", "input data changed")

	s.do("rerun sent.pdf", 0, "Every result is the same")
	s.do("rerun "+first+" --set patterns.seed=9", 0, "not those of run", "seed 7 → 9")
	s.do("log", 0, "(as it stood in run "+first+")")
	if s.read("results/w@"+first+"/fig.plot.pdf") != s.read("sent.pdf") || s.read("lab/w.yaml") != edited {
		t.Error("the figure is another, or the workflow was touched")
	}
}

func TestARerunTakesTheDefaultsOfItsTimeAndNamesAFileThatChanged(t *testing.T) {
	s := newShell(t)
	s.write("w.yaml", "steps: {a: {use: number, with: {value: 2}}, b: {use: read, with: {file: b.txt}}}")
	s.write("b.txt", "10")
	s.do("run w.yaml", 0)
	id := s.pastRuns("")[0].ID

	// The same record, as a release would have written it in which that value was the default.
	path := must(filepath.Glob(s.path(".laseflow-history/states/*")))[0]
	var state map[string]json.RawMessage
	if err := json.Unmarshal(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path))))))), &state); err != nil {
		t.Fatal(err)
	}
	state["text"] = must(json.Marshal([]byte("steps: {a: {use: number}, b: {use: read, with: {file: b.txt}}}")))
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write(must(json.Marshal(state))))
	must(0, writer.Close())
	s.write(must(filepath.Rel(s.dir, path)), packed.String())

	s.write("b.txt", "11")
	steps := s.do("rerun --json "+id, 0, "file: b.txt changed", "10 → 11").steps()
	if steps[0].Status != "cached" || steps[0].Metrics["value"] != 2 {
		t.Errorf("got %+v", steps[0])
	}
}

func TestWhatTheHistoryLacksIsNamedAndNoRunFailsForIt(t *testing.T) {
	s := newShell(t)
	s.write("w.yaml", "steps: {a: {use: number}}")
	s.write("photo.png", "a stranger")
	s.do("log", 0, "holds no run")
	s.do("show photo.png", 1, "no run in the history made it")
	s.do("diff abcdef12 abcdef13", 2, "neither a file nor a run")
	s.do("show w", 2, "name a step too")

	s.write(".laseflow-history", "a file in the way")
	s.do("run w.yaml", 0, "cannot be added to the history")
}

func TestARerunStartsNoProgramOfAnArchiveWhosePinsHaveMoved(t *testing.T) {
	s := newShell(t)
	s.write("w.yaml", `steps: {tool: {use: command, with: {command: [sh, -c, 'echo "{\"x\": 1}" > "$LASEFLOW_STEP/result.json"']}}}`)
	s.do("run w.yaml", 0)
	s.do("pack w.yaml a.zip", 0)
	s.do("unpack a.zip", 0)
	s.do("run a/w.yaml", 0, "pinned")
	if err := os.Rename(s.path("a/w.pinned"), s.path("moved")); err != nil {
		t.Fatal(err)
	}
	rerun := "rerun --cache fresh " + s.pastRuns("")[0].ID
	s.do(rerun, 1, "--allow-scripts")
	s.do(rerun+" --allow-scripts", 0, "Every result is the same")
}
