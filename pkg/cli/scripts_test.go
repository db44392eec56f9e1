package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

const smallMicrorings = `steps:
  device:   {use: microring-array, with: {rings: 4, modes: 8, chips: 1, rows: 11, cols: 13, points: 512, line_width: 0.1}}
  patterns: {use: perlin-patterns, with: {count: 300, rows: 11, cols: 13}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
`

func TestAScriptInTheMicroringWorkflowRunsNothingAfterItForTheSameNumbers(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", smallMicrorings+`
  dark:  {use: python, in: {shots: shots}, with: {script: dark.py, params: {dark: 3}, gives: shots}}
  modes: {use: preprocess, in: {shots: dark}}`)
	s.write("dark.py", `
import laseflow
step = laseflow.step()
shots = step.inputs["shots"]
step.save(shots, spectra=shots["spectra"] - step.params["dark"])
step.metric("peak", shots["spectra"].max(), label="Tallest\npeak", unit="counts", meaning="Over all shots.")`)
	first := s.run("w.yaml", "*")
	if page := s.read("results/w/report.html"); !strings.Contains(page, "Tallest peak<small>Over all shots.") || !strings.Contains(page, "<small>counts") {
		t.Error("the report lacks what the script said of its metric")
	}
	s.python(`
import h5py
raw, dark = (h5py.File(name) for name in sys.argv[1:])
assert (dark["spectra"][()] == raw["spectra"][()] - 3).all() and (dark["patterns"][()] == raw["patterns"][()]).all()
assert dark["spectra"].attrs["units"] == "counts" and dark.attrs["simulated"] == "true"`, first[2].File, first[3].File)

	s.write("dark.py", s.read("dark.py")+`
shots["spectra"][:] = 0
print("a new line in the log")
open(step.file("notes.txt"), "w").write("and a new file")`)
	s.run("w.yaml", "dark")
	if s.read("results/w/dark.log") != "a new line in the log\n" || s.read("results/w/dark/notes.txt") != "and a new file" {
		t.Error("the output folder lacks the log or the file")
	}
	s.do("verify", 0, "0 damaged")
	s.do("gc", 0, "removed 1 file")
	s.run("w.yaml", "")
	if notes := must(os.ReadDir(s.path(".laseflow/consulted"))); len(notes) != 1 {
		t.Errorf("gc left the notes %v", notes)
	}
	s.run("w.yaml --set dark.params.dark=4", "dark modes")
}

func TestOwnPeakHeightsAndPatternsGoWhereverOursDo(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", smallMicrorings+`
  modes:   {use: python, in: {shots: shots, device: device}, with: {script: heights.py, gives: modes}}
  model:   {use: fit-gain-model, in: {data: modes}}
  design:  {use: python, in: {model: model}, with: {script: design.py, gives: design}}
  control: {use: evaluate-control, in: {design: design, device: device}}`)
	s.write("heights.py", `
import laseflow, numpy as np
step = laseflow.step()
shots, lines = step.inputs["shots"], step.inputs["device"]["wavelengths"]
spectra = shots["spectra"] - np.median(shots["spectra"], axis=1, keepdims=True)
heights = np.stack([spectra[:, abs(shots["axis"] - line) < 0.1].max(axis=1) for line in lines], axis=1)
step.save(shots, wavelengths=lines, intensities=np.where(heights > 500, heights, 0))`)
	s.write("design.py", `
import laseflow, numpy as np
step = laseflow.step()
model = step.inputs["model"]
profiles = model["profiles"]
step.save(wavelengths=model["wavelengths"], targets=np.eye(len(profiles)), patterns=profiles > 0.1 * profiles.max(axis=(1, 2), keepdims=True))`)
	steps := s.run("w.yaml", "*")
	if modes, control := steps[3].Metrics["modes"], steps[6].Metrics["smsr_best_db"]; modes != 8 || control < 10 {
		t.Errorf("%v modes, and a best SMSR of %v dB", modes, control)
	}
}

func TestAScriptDropsShotsWithAllThatBelongsToThem(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", smallMicrorings+`
  even:  {use: python, in: {data: shots}, with: {script: even.py, gives: shots}}
  modes: {use: preprocess, in: {shots: even}}
  fewer: {use: python, in: {data: modes}, with: {script: even.py, gives: modes}}`)
	s.write("even.py", `
import laseflow, numpy as np
step = laseflow.step()
data = step.inputs["data"]
if "spectra" in data:
    data["spectra"] -= 1
step.save(data.take(np.arange(len(data["conditions"]["power"])) % 2 == 0))`)
	steps := s.run("w.yaml", "*")
	s.python(`
import h5py
raw, even, modes, fewer = (h5py.File(name) for name in sys.argv[1:])
assert (even["spectra"][()] == raw["spectra"][::2] - 1).all() and (fewer["patterns"][()] == raw["patterns"][::4]).all()
assert (even["reference_shots"][()] == raw["reference_shots"][()] // 2).all() and (fewer["age"][()] == modes["age"][::2]).all()`,
		steps[2].File, steps[3].File, steps[4].File, steps[5].File)
}

// scriptedSweep is a case of TestExecutors.
func scriptedSweep(s *shell, on string) {
	s.env = append(s.env, "LASEFLOW_PYTHON="+testenv.Interpreter())
	s.write("w.yaml", `steps:
  fit: {use: python, with: {script: fit.py, params: {mode: "1", scale: 2.0}}, sweep: {params.order: [1, 2]}}
  all: {use: python, in: {fits: [fit]}, with: {script: all.py}}`)
	s.write("fit.py", `
import laseflow, helper
step = laseflow.step()
assert step.params["mode"] == "1" and type(step.params["scale"]) is float
step.progress(1, 1)
step.metric("value", helper.gain * step.params["order"])`)
	s.write("all.py", `
import laseflow
step = laseflow.step()
step.metric("value", sum(fit.metrics["value"] * fit.at["params.order"] for fit in step.inputs["fits"]))`)
	for gain, want := range map[string]float64{"1": 5, "10": 50} {
		s.write("helper.py", "gain = "+gain)
		if got := s.run("w.yaml"+on, "fit[params.order=1] fit[params.order=2] all")[2].Metrics["value"]; got != want {
			s.Errorf("got %v, want %v", got, want)
		}
		s.run("w.yaml"+on, "")
	}
	s.run("w.yaml fit --set fit.params.order=2", "")
}

func TestAScriptsFaultsAreNamedWithTheirPlace(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", fitStep)
	s.write("code/helper.py", "def fit():\n    return 1 / 0")
	s.write("code/fit.py", "import helper\nprint('so far')\nhelper.fit()")
	said := s.do("run w.yaml", 1, "fit: failed: code/helper.py:2: ZeroDivisionError", `File "code/fit.py", line 3`, "return 1 / 0").stderr.String()
	_, log, _ := strings.Cut(said, "its log is ")
	log, _, _ = strings.Cut(log, "\n")
	if !strings.HasPrefix(string(must(os.ReadFile(log))), "so far\n") || strings.Contains(said, "_runner") {
		t.Errorf("got %s", said)
	}
	for script, want := range map[string]string{
		"x = (":                   "code/fit.py:1: SyntaxError",
		"import no_such_package":  "name another Python in `interpreter`",
		"raise SystemExit('why')": "exit status 1\n  why",
		"import laseflow\nlaseflow.step().params['dark']":   "no 'dark' under `params`",
		"import laseflow\nlaseflow.step().save([1])":        "a dataset needs a name",
		"import laseflow\nlaseflow.step().file('../up')":    "would not lie in the step's output folder",
		"import laseflow\nlaseflow.step().metric('a b', 1)": `"a b" cannot name a metric`,
	} {
		s.write("code/fit.py", script)
		s.do("run w.yaml", 1, want)
	}
	s.do("run w.yaml --set fit.interpreter=no-such-python", 1, "the interpreter no-such-python cannot be started")
	s.do("run w.yaml --set fit.dark=1", 2, "params.dark")
	s.write("w.yaml", fitStep+"  modes: {use: preprocess, in: {shots: fit}}")
	s.do("run w.yaml", 2, "with: {gives: shots}")
}

func TestAnArchiveStartsNoScriptUnlessItsReaderAsks(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", fitStep+`  tool: {use: command, with: {command: [sh, tool.sh]}}`)
	s.write("code/fit.py", `
import glob, laseflow, helper
open("ran", "a").write("fit\n")
open(".password").read()
laseflow.step().metric("value", helper.gain * len(glob.glob("data/*")) * float(open("data/1.txt").read()))`)
	s.write("tool.sh", "echo tool >> ran")
	for name, text := range map[string]string{"code/helper.py": "gain = 2", "data/1.txt": "3", "data/unread.txt": "", ".password": "secret"} {
		s.write(name, text)
	}
	s.run("w.yaml", "fit tool")
	s.do("pack w.yaml paper.zip", 0, ".password is hidden and is left out")
	s.do("unpack paper.zip", 0)
	s.dir = s.path("paper")
	s.env = append(s.env, "LASEFLOW_CACHE="+s.path("cache"))
	if got := s.run("w.yaml", "", "2 steps pinned")[0].Metrics["value"]; got != 12 || s.read(".password") != "" {
		t.Errorf("got %v", got)
	}
	s.write("data/2.txt", "")
	s.do("run w.yaml", 1, "fit: failed", "--allow-scripts")
	s.remove("data/2.txt")
	s.write("code/helper.py", "gain = 5")
	s.write("tool.sh", "echo edited >> ran")
	s.do("status w.yaml", 0, "code/helper.py changed", "tool.sh changed")
	s.do("run w.yaml", 1, "2 steps failed", "--allow-scripts")
	s.write("copy.yaml", s.read("w.yaml"))
	s.do("run copy.yaml", 1, "2 steps failed", "--allow-scripts")
	s.write("../mine.yaml", "include: {paper: paper/w.yaml}")
	s.do("run ../mine.yaml", 1, "2 steps failed", "--allow-scripts")
	for command, status := range map[string]int{"graph w.yaml": 0, "show w.yaml fit": 1, "verify w.yaml": 0, "gc": 0} {
		s.do(command, status)
	}
	if ran := s.read("ran"); ran != "" {
		t.Fatalf("%q ran unasked", ran)
	}
	s.write(".password", "")
	if got := s.run("w.yaml --allow-scripts", "fit tool")[0].Metrics["value"]; got != 15 {
		t.Errorf("got %v", got)
	}
	s.do("verify w.yaml --recompute", 0, "2 steps recomputed, 0 not reproduced")
}

func TestABlockInAnArchivesSubfolderStartsNoProgramUnasked(t *testing.T) {
	s := newShell(t)
	s.write("w.yaml", "include: {part: blocks/deep/part.yaml}")
	s.write("blocks/deep/part.yaml", "steps: {tool: {use: command, with: {command: [sh, -c, 'true']}}}")
	s.do("run w.yaml", 0)
	s.do("pack w.yaml paper.zip", 0)
	s.do("unpack paper.zip", 0)
	if err := os.Symlink(s.path("paper/blocks/deep"), s.path("link")); err != nil {
		t.Fatal(err)
	}
	s.do("run --cache fresh paper/blocks/deep/part.yaml", 1, "--allow-scripts")
	s.do("run --cache fresh link/part.yaml", 1, "--allow-scripts")
	s.do("run --cache own blocks/deep/part.yaml", 0)
	s.dir = s.path("paper/blocks/deep")
	s.do("run --cache fresh part.yaml", 1, "--allow-scripts")
	s.do("run --cache fresh part.yaml --allow-scripts", 0)
}

func TestAScriptsProcessesAllGetTheDatasetsThatTheyRead(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", `steps:
  patterns: {use: perlin-patterns, with: {count: 2000}}
  sum: {use: python, in: {given: patterns}, with: {script: sum.py}}`)
	s.write("sum.py", `
import laseflow, multiprocessing, numpy, os
step = laseflow.step()
step.metric("copied", len(os.listdir(os.environ["LASEFLOW_STEP"] + "/inputs")))
def lit(_):
    return int(step.inputs["given"]["patterns"].sum())
with multiprocessing.get_context("fork").Pool(4) as pool:
    sums = pool.map(lit, range(4))
step.metric("agree", sums == [lit(0)] * 4 and lit(0) > 0)`)
	if got := s.run("w.yaml", "patterns sum")[1].Metrics; got["copied"] != 0 || got["agree"] != 1 {
		t.Errorf("got %v", got)
	}
}

func TestACommandGetsDataAndNoShell(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", `steps:
  fit:
    use: command
    with: {command: [sh, tool.sh, "$(touch hit); *"], reads: [tables], params: {label: "$(touch hit) \"", gain: 1e-3}}
  spoil: {use: command, in: {given: fit}, with: {command: [sh, -c, 'echo spoilt > "$LASEFLOW_STEP/inputs/given.h5"']}}`)
	s.write("tool.sh", `cd "$LASEFLOW_STEP"
echo 1 2 > progress
printf %s "$1" > outputs/argument
cp step.json outputs
echo '{"grid": [[1, 2], [3, null]], "names": {"of": ["a"]}}' > result.json
echo "{\"value\": $(cat "$OLDPWD/forgotten.txt")}" > metrics.json`)
	s.write("tables/a.csv", "1")
	s.write("forgotten.txt", "1")
	s.goesStale("not run before", 1)
	s.run("w.yaml", "spoil")
	s.do("verify", 0, "0 damaged")
	s.do("show w.yaml fit", 0, "[2 2]", "1 2 3 NaN", "names/of")
	s.python(`
import json
assert json.load(open("results/w/fit/step.json"))["params"] == {"label": '$(touch hit) "', "gain": 0.001}
assert open("results/w/fit/argument").read() == "$(touch hit); *" and not os.path.exists("hit")`)
	s.write("tables/a.csv", "2")
	s.goesStale("tables/a.csv changed", 1)
	s.write("tables/more/b.csv", "")
	s.goesStale("other files match tables/**", 1)
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		s.write("forgotten.txt", "2")
		s.goesStale("forgotten.txt changed", 2)
	}
	s.do("run w.yaml --set fit.reads=tablse", 1, `did you mean "tables"?`)
	s.write("tool.sh", "echo out of range >&2; exit 3")
	s.do("run w.yaml", 1, "sh: exit status 3\n  out of range")
}

func TestABlocksProgramsRunInItsFolder(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", "include: {a: a/block.yaml, b: b/block.yaml}")
	for i, block := range []string{"a", "b"} {
		s.write(block+"/block.yaml", `steps:
  fit:  {use: python, with: {script: fit.py}}
  tool: {use: command, with: {command: [sh, tool.sh], reads: [gain.txt]}}`)
		s.write(block+"/fit.py", "import laseflow\nlaseflow.step().metric('value', float(open('gain.txt').read()))")
		s.write(block+"/tool.sh", `echo "{\"value\": $(cat gain.txt)}" > "$LASEFLOW_STEP/metrics.json"`)
		s.write(block+"/gain.txt", "12"[i:i+1])
	}
	for i, step := range s.run("w.yaml", "*") {
		if want := float64(1 + i/2); step.Metrics["value"] != want {
			t.Errorf("%s has %v, want %v", step.Name, step.Metrics, want)
		}
	}
	s.write("b/gain.txt", "3")
	s.write("a/tool.sh", s.read("a/tool.sh")+" # edited")
	s.run("w.yaml", "a.tool b.fit b.tool")
	s.do("run w.yaml --set a.fit.folder=c", 1, "which is no folder")
	s.do("gc", 0)
	if left := must(os.ReadDir(s.path(".laseflow/workshops"))); len(left) > 0 {
		t.Errorf("gc left %v", left)
	}
}

func TestACommandsScalarsKeepTheirShape(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", "steps: {fit: {use: command, with: {command: ["+testenv.Interpreter()+", tool.py]}}}")
	s.write("tool.py", `
import os, h5py, numpy as np
os.chdir(os.environ["LASEFLOW_STEP"])
np.savez("result", a=1, b=[1])
h5py.File("result.h5", "w").update(c=1, d=[1])`)
	s.python("import h5py; assert [d.shape for d in h5py.File(sys.argv[1]).values()] == [(), (1,), (), (1,)]", s.run("w.yaml", "fit")[0].File)
}

func TestInitMakesThePackageImportable(t *testing.T) {
	s := newScripts(t)
	s.do("init", 0)
	s.write("laseflow/steps.py", "of an older release")
	s.do("init --python", 0)
	s.python("sys.path.insert(0, '.'); import laseflow; assert laseflow.step and laseflow.Workflow")
	s.write("other/laseflow/notes.txt", "")
	s.do("init other --python", 1, "is not laseflow's Python package")
	s.do("doctor", 0, ", numpy ")
	s.env = []string{"LASEFLOW_PYTHON=no-such-python"}
	s.do("doctor", 0, "python steps need no-such-python")
}
