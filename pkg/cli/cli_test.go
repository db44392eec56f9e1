package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/internal/testkinds"
	"github.com/laseflow/laseflow/internal/vector"
	"github.com/laseflow/laseflow/pkg/cli"
)

// TestMain lets the test binary stand in for the command, with the test kinds added.
func TestMain(m *testing.M) {
	if os.Getenv("LASEFLOW_TEST_MAIN") == "shipped" {
		cli.Main()
	}
	if os.Getenv("LASEFLOW_TEST_MAIN") != "" {
		cli.Main(testkinds.All()...)
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shell is a user at a prompt in an empty folder.
type shell struct {
	*testing.T
	dir     string
	program []string
	env     []string
}

func newShell(t *testing.T) *shell {
	return &shell{T: t, dir: t.TempDir(), program: []string{must(os.Executable())}}
}

func (s *shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s *shell) write(name, text string) {
	s.Helper()
	_ = os.MkdirAll(filepath.Dir(s.path(name)), 0o777)
	_ = os.Remove(s.path(name))
	if err := os.WriteFile(s.path(name), []byte(text), 0o666); err != nil {
		s.Fatal(err)
	}
}

func (s *shell) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return string(text)
}

// await waits until a step with the label has begun.
func (s *shell) await(label string) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains("\n"+s.read("ran"), "\n"+label+"\n"); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("step %s never began", label)
		}
	}
}

type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (s *shell) start(line string) *process {
	s.Helper()
	p := &process{Cmd: exec.CommandContext(s.Context(), s.program[0], append(s.program[1:], strings.Fields(line)...)...)}
	p.Dir, p.Stdout, p.Stderr = s.dir, &p.stdout, &p.stderr
	p.Env = append(append(p.Environ(), "LASEFLOW_TEST_MAIN=1", "LASEFLOW_CACHE=", "TESTKINDS_DIR="+s.dir), s.env...)
	if err := p.Start(); err != nil {
		s.Fatal(err)
	}
	return p
}

// finish waits for a process, and checks its exit status and that it printed each text.
func (s *shell) finish(p *process, status int, texts ...string) *process {
	s.Helper()
	_ = p.Wait()
	printed := p.stdout.String() + p.stderr.String()
	if p.ProcessState.ExitCode() != status {
		s.Fatalf("%v: exit status %d, want %d\n%s", p.Args[1:], p.ProcessState.ExitCode(), status, printed)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			s.Errorf("%v did not print %q:\n%s", p.Args[1:], text, printed)
		}
	}
	return p
}

func (s *shell) do(line string, status int, texts ...string) *process {
	s.Helper()
	return s.finish(s.start(line), status, texts...)
}

// step is an entry of run --json.
type step struct {
	Name, Use, Status, Key, Digest, File string
	Seconds                              float64
	Metrics                              map[string]float64
	Pinned                               bool
}

func (p *process) steps() []step {
	var report struct{ Steps []step }
	if err := json.Unmarshal(p.stdout.Bytes(), &report); err != nil {
		panic(fmt.Sprint(err, p.stdout.String()))
	}
	return report.Steps
}

// run does a run that succeeds, and checks which steps ran.
func (s *shell) run(arguments, ran string, texts ...string) []step {
	s.Helper()
	steps := s.do("run --json "+arguments, 0, texts...).steps()
	var got []string
	for _, step := range steps {
		if step.Status != "cached" {
			got = append(got, step.Name)
		}
	}
	if got := strings.Join(got, " "); got != ran && ran != "*" {
		s.Fatalf("run %s: %q ran, want %q", arguments, got, ran)
	}
	return steps
}

func digests(steps []step) (all string) {
	for _, step := range steps {
		all += step.Name + " " + step.Digest + "\n"
	}
	return all
}

const paper = `steps:
  data:   {use: read, with: {file: data/in.txt}}
  model:  {use: negate, in: {of: data}}
  figure: {use: print, in: {of: model}}
`

func newPaper(t *testing.T) *shell {
	t.Parallel()
	s := newShell(t)
	s.write("paper.yaml", paper)
	s.write("data/in.txt", "3")
	return s
}

func TestRunReportsAsTheContractSays(t *testing.T) {
	s := newPaper(t)
	steps := s.run("paper.yaml", "data model figure", "model: running negate", "figure: warning: -3 is negative")
	if m := steps[1]; m.Name != "model" || m.Use != "negate" || m.Status != "ran" || m.Seconds <= 0 || len(m.Key) != 64 || len(m.Digest) != 64 || m.Metrics["value"] != -3 {
		t.Errorf("got %+v", m)
	}
	testenv.Python(t, "-c", `
import json, sys, h5py
f = h5py.File(sys.argv[1], "r")
assert f["value"][()] == -3 and f["value"].attrs["units"] == "nm"
assert (f.attrs["kind"], f.attrs["key"], f.attrs["digest"]) == ("negate", sys.argv[2], sys.argv[3])
assert json.loads(f.attrs["parameters"])["seed"] == "1"
assert json.loads(f.attrs["provenance"])["recipe"]["inputs"]["of"][0]["digest"] == sys.argv[4]
`, steps[1].File, steps[1].Key, steps[1].Digest, steps[0].Digest)
	s.do("run paper", 0, "model   negate  cached", "value -3", "warning: -3 is negative")
	if s.read("results/paper/figure.txt") != "-3" || !strings.Contains(s.read("results/paper/metrics.json"), `"value": -3`) {
		t.Error("the output folder lacks the figure or the metrics")
	}
}

func TestExitStatuses(t *testing.T) {
	s := newPaper(t)
	s.write("sub/w.yml", paper)
	s.write("paper.zip", "PK\x03\x04")
	for line, text := range map[string]string{
		"gc paper":                        `"paper" is one argument too many`,
		"export paper model":              "it needs 3 arguments, and has 2",
		"run paper model.seed=2":          "goes after --set",
		"run sub":                         "name a workflow in it: sub/w.yml",
		"run paper.zip":                   "laseflow unpack",
		"run zeromode.yaml":               `did you mean "zeromode"?`,
		"init --from microrings":          `did you mean "microring"?`,
		"run":                             "Usage: laseflow run",
		"rnu paper.yaml":                  "Did you mean",
		"run paper.yaml --job 1":          "unknown flag",
		"run paper.yaml --jobs -1":        "jobs must be",
		"run paper.yaml --backend tpu":    "tpu",
		"run zeromod":                     `did you mean "zeromode"?`,
		"run paper.yaml modle":            `did you mean "model"?`,
		"run paper.yaml --set model.x=1":  `unknown parameter "x"`,
		"status paper --set data.file=no": "there is no file no",
		"steps negat":                     `did you mean "negate"?`,
	} {
		s.do(line, 2, text)
	}
	steps := s.do("run paper.yaml --json --set model.fault=error", 1, "model: failed: told to fail").steps()
	if got := steps[0].Status + steps[1].Status + steps[2].Status; got != "ranfailedskipped" {
		t.Errorf("got %s", got)
	}
}

func TestStatusAndGraphRunAndWriteNothing(t *testing.T) {
	s := newPaper(t)
	s.do("status paper.yaml", 0, "would run  data: not run before", "waits      model: waits on data")
	s.do("graph paper.yaml", 0, "○   data    read    to run")
	if entries := must(os.ReadDir(s.dir)); len(entries) != 2 {
		t.Errorf("they left %v", entries)
	}
	s.run("paper.yaml model", "data model")
	s.do("status paper.yaml --set model.seed=2", 0, "cached     data\n", "model: seed 1 → 2")
	s.do("status paper.yaml --json", 0, `"status": "would-run"`)
	s.do("graph paper.yaml --format dot", 0, `"data" -> "model"`, `"model" [label="model\nnegate\ncached", style=filled]`)
}

func TestGraphDrawsBranchesThatMeet(t *testing.T) {
	s := newPaper(t)
	s.write("w.yaml", "steps: {a: {use: number}, b: {use: number, sweep: {seed: [1, 2]}}, c: {use: negate, in: {of: a}}, d: {use: add, in: {terms: [a, b, c]}}}")
	s.do("graph w.yaml", 0, "○       a  number  to run\n│ ○     b  number  0 of 2 cached\n├─│─○   c  negate  to run\n○─┴─╯   d  add     to run\n")
}

func TestStepsAndTheSchemaComeFromTheDeclaration(t *testing.T) {
	s := newPaper(t)
	s.do("steps", 0, "Sweeps\n  pick-best", "Your own\n  add", "A sum, perhaps modulo something.")
	s.do("steps number", 0, "the number", "(number; at least -1000000000 and at most 1000000000; default 0.001)")
	s.do("init new", 0)
	s.write("new/workflow.yaml", s.read("new/workflow.yaml")+"# mine\n")
	s.do("init new", 1, "already there")
	s.do("status new/workflow.yaml", 0, "not run before")
	if !strings.HasSuffix(s.read("new/workflow.yaml"), "# mine\n") {
		t.Error("init overwrote the workflow")
	}
	s.write("wrong.yaml", "steps: {a: {use: number, with: {padding: -1, vale: 1, fault: eror}}, b: {use: numbr}}")
	shipped := must(filepath.Glob(must(filepath.Abs("../../workflows/*.yaml"))))
	testenv.Python(t, append([]string{"-c", `
import json, re, sys, jsonschema, yaml
schema = json.load(open(sys.argv[1]))
jsonschema.Draft7Validator.check_schema(schema)
yaml.SafeLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[\d.]+e-?\d+$"), list("0123456789."))  # as in YAML 1.2
errors = [list(jsonschema.Draft7Validator(schema).iter_errors(yaml.safe_load(open(p)))) for p in sys.argv[2:]]
assert len(errors[0]) == 4 and not any(errors[1:]), errors
`, s.path("new/laseflow.schema.json"), s.path("wrong.yaml"), s.path("paper.yaml")}, shipped...)...)
}

func TestShowGoesBackToTheRawInputs(t *testing.T) {
	s := newPaper(t)
	s.do("show paper.yaml figure", 1, "run it first")
	file := s.run("paper.yaml", "*")[2].File
	const sumOf3 = "data/in.txt sha256:4e07408562bedb8b60ce05c1decfe3ad16b72230967de01f640b7e4729b49fce"
	s.do("show paper.yaml model", 0, "value    float64  []   nm  -3", sumOf3)
	s.do("show "+file, 0, "model (negate)", sumOf3)
	s.do("show paper.yaml model --json", 0, `"kind": "read"`)
	s.write("w.yaml", "steps: {a: {use: number, sweep: {label: [x, y]}}, sum: {use: add, in: {terms: a}}}")
	s.run("w.yaml", "*")
	s.do("show w.yaml sum", 0, "a[label=x], digest", "a[label=y], digest") // though their digests are one
}

func TestExportedFilesHoldTheValues(t *testing.T) {
	s := newPaper(t)
	s.write("w.yaml", "steps: {p: {use: perlin-patterns, with: {count: 3, rows: 4, cols: 5}}, n: {use: number}, t: {use: print, in: {of: n}, with: {prefix: '=κ+'}}}")
	s.run("w.yaml", "*")
	for _, line := range []string{"p p.h5", "p p.npy -d patterns", "p p.csv -d patterns", "t t.npz", "t t.csv -d text", "n n.h5 -d value"} {
		s.do("export w.yaml "+line, 0)
	}
	s.do("export w.yaml n n.npy", 2, "choose from padding [0], value []")
	s.do("export w.yaml n n.csv -d valeu", 2, `did you mean "value"?`)
	s.do("export w.yaml n n.xlsx", 2, "ends in .h5")
	s.do("export w.yaml n nowhere/n.h5", 1, "nowhere/n.h5: no such file")
	testenv.Python(t, "-c", `
import os, sys, h5py, numpy as np
os.chdir(sys.argv[1])
patterns = h5py.File("p.h5")["patterns"][()]
assert patterns.shape == (3, 4, 5) and patterns.any() and np.array_equal(np.load("p.npy"), patterns)
assert np.array_equal(np.loadtxt("p.csv", delimiter=",", skiprows=1), patterns.reshape(3, 20))
assert np.load("t.npz")["text"] == "=κ+0.001" and open("t.csv", encoding="utf-8").read() == "text\n'=κ+0.001\n"
assert list(h5py.File("n.h5")) == ["value"]
`, s.dir)
}

func TestAnExportReplacesNothingButAnEarlierOne(t *testing.T) {
	s := newPaper(t)
	s.run("paper.yaml", "*")
	s.do("export paper figure data/in.txt", 2, "data/in.txt is already there")
	s.do("export paper figure data", 2)
	s.write("out.txt", "") // as mktemp leaves it
	s.do("export paper figure out.txt", 0)
	first := s.read("out.txt")
	s.write("data/in.txt", s.read("data/in.txt")+"0")
	s.run("paper.yaml", "*")
	s.do("gc", 0)
	s.do("export paper figure out.txt", 0)
	if first != "-3" || s.read("out.txt") != "-30" {
		t.Errorf("exported %q and then %q, want -3 and -30", first, s.read("out.txt"))
	}
	_ = os.RemoveAll(s.path(".laseflow"))
	s.run("paper.yaml", "*")
	s.do("export paper figure out.txt", 0) // the same bytes
	s.write("out.txt", "retouched")
	s.do("export paper figure out.txt", 2, "already there")
}

func TestTheOutputFolderFollowsTheWorkflowAndLosesNothingOfTheUsers(t *testing.T) {
	s := newPaper(t)
	s.run("paper.yaml", "*")
	s.run("paper.yaml --set figure.prefix=x", "figure")
	if s.read("results/paper/figure.txt") != "-3" || s.read("results/paper@figure.prefix=x/figure.txt") != "x-3" {
		t.Error("an experiment has no folder of its own")
	}
	s.write("results/paper/figure.txt", "retouched")
	s.write("results/paper/notes.txt", "mine")
	s.write("results/paper/report.html", "annotated")
	s.run("paper.yaml data", "", "is kept as figure.kept-", "is kept as report.kept-")
	kept := must(filepath.Glob(s.path("results/paper/figure.kept-*.txt")))
	if s.read("results/paper/figure.txt") != "-3" || len(kept) != 1 || string(must(os.ReadFile(kept[0]))) != "retouched" {
		t.Errorf("an edited output was not both restored and kept: %v", kept)
	}
	s.write("paper.yaml", strings.Replace(paper, "figure:", "renamed:", 1))
	s.run("paper.yaml", "")
	if s.read("results/paper/figure.txt") != "" || s.read("results/paper/renamed.txt") != "-3" || s.read("results/paper/notes.txt") != "mine" {
		t.Error("a renamed step's output did not move, or the user's file did")
	}
}

func TestDoctorChecksTheInstallation(t *testing.T) {
	s := newPaper(t)
	s.env = []string{"HOME=" + s.dir, "JUPYTER_DATA_DIR=", "XDG_DATA_HOME="}
	s.run("paper.yaml", "*")
	s.do("doctor", 0, "HDF5     version ", ".laseflow, 3 results", "not set up yet")
	s.do("doctor --cache paper.yaml", 1, "FAILED  cache")
	s.env = append(s.env, "CC=false")
	s.do("doctor", 0, "absent  C ")
	s.do("--version", 0, "laseflow 0.")
}

func TestDoctorShowsTheVectorWidth(t *testing.T) {
	if vector.Bits() == 0 {
		t.Skip("this processor or build has no vectors")
	}
	s := newShell(t)
	s.env = []string{"GODEBUG=simd=+128"}
	s.do("doctor", 0, "128-bit vectors")
	s.env = []string{"GODEBUG=simd=0"}
	s.do("doctor", 0, "slow    SIMD     vectors are emulated")
}

func TestAnInstalledProgramFindsTheGoBesideIt(t *testing.T) {
	s := newShell(t) // not parallel: a file that another test's fork holds open for writing cannot be run
	s.write("bin/laseflow", string(must(os.ReadFile(s.program[0]))))
	s.write("lib/laseflow/go/bin/go", "")
	s.program, s.env = []string{s.path("bin/laseflow")}, []string{"PATH=" + s.dir}
	_ = os.Chmod(s.program[0], 0o777)
	s.do("doctor", 0, "no go command")
	_ = os.Chmod(s.path("lib/laseflow/go/bin/go"), 0o777)
	s.do("doctor", 0, "lib/laseflow/go/bin/go\n")
}

func TestTheShellCompletesWhatACommandTakes(t *testing.T) {
	s := newPaper(t)
	for typed, want := range map[string]string{
		"run p":                   "paper.yaml",
		"run paper.yaml m":        "model",
		"run paper --set m":       "model.",
		"run paper --set model.s": "model.seed=",
		"run paper --executor s":  "slurm",
		"steps tr":                "train-sn",
		"init --from m":           "microring",
	} {
		s.do("__complete "+typed, 0, want+"\n")
	}
}

func TestAWorkflowNamedFromOutsideSaysThatItsCacheIsNotUsed(t *testing.T) {
	s := newPaper(t)
	s.do("init sub", 0)
	s.do("status sub/workflow.yaml", 0, "not sub/.laseflow")
	s.dir = s.path("sub")
	if said := s.do("status workflow.yaml", 0).stderr.String(); said != "" {
		t.Errorf("in its own folder it says %q", said)
	}
}

func TestTheStepReferenceIsCurrent(t *testing.T) {
	s := newPaper(t)
	s.env = []string{"LASEFLOW_TEST_MAIN=shipped"}
	if s.do("steps --markdown", 0).stdout.String() != string(must(os.ReadFile("../../docs/steps.md"))) {
		t.Error("docs/steps.md is out of date; run make docs")
	}
}
