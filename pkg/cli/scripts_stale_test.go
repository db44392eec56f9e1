package cli_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/laseflow/laseflow/internal/testenv"
)

func newScripts(t *testing.T) *shell {
	t.Parallel()
	s := newShell(t)
	s.env = []string{"LASEFLOW_PYTHON=" + testenv.Interpreter()}
	return s
}

// python runs a few lines in the shell's folder.
func (s *shell) python(lines string, arguments ...string) {
	s.Helper()
	testenv.Python(s, append([]string{"-c", "import os, sys\nos.chdir(sys.argv.pop(1))\n" + lines, s.dir}, arguments...)...)
}

// goesStale checks that status names an edit to the step fit, and that a run then gives the right value.
func (s *shell) goesStale(why string, value float64) {
	s.Helper()
	s.do("status w.yaml fit", 0, "would run", why)
	if got := s.run("w.yaml fit", "fit")[0].Metrics["value"]; got != value {
		s.Errorf("after %q the value is %v, want %v", why, got, value)
	}
	s.run("w.yaml fit", "")
}

const fitStep = "steps:\n  fit: {use: python, with: {script: code/fit.py}}\n"

func TestAScriptRunsAgainForAllThatItUsed(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", fitStep)
	const script = `
import colorsys, glob, os, pathlib, laseflow, helper
from optics import lens
try:
    from local import offset
except ImportError:
    offset = 0
value = helper.a + lens.b + offset + float(open("gain.txt").read()) + float(os.environ.get("LAB_GAIN", 0))
value += len(glob.glob("*.csv")) + len(os.listdir("days")) + len(list(pathlib.Path("deep").rglob("*.spe")))
value += os.path.exists("flag") + getattr(colorsys, "mine", 0) + (os.path.getmtime("when") < 1e9)
open("written.txt", "w").write("of no account")
laseflow.step().metric("value", value)
`
	for name, text := range map[string]string{
		"code/fit.py": script, "code/helper.py": "a = 1", "code/optics/__init__.py": "", "code/optics/lens.py": "b = 1",
		"gain.txt": "1", "days/monday": "", "deep/a/1.spe": "", "when": "",
	} {
		s.write(name, text)
	}
	s.goesStale("not run before", 5)

	// Python would trust this bytecode after an edit that keeps the source's size and time.
	s.python("import py_compile; py_compile.compile('code/helper.py')")
	modified := must(os.Stat(s.path("code/helper.py"))).ModTime()
	s.write("code/helper.py", "a = 2")
	_ = os.Chtimes(s.path("code/helper.py"), modified, modified)
	s.goesStale("code/helper.py changed", 6)

	value := 6.0
	for _, edit := range []struct{ file, text, why string }{
		{"code/fit.py", strings.Replace(script, "value = ", "value = 1 + ", 1), "script: code/fit.py changed"},
		{"code/optics/lens.py", "b = 2", "code/optics/lens.py changed"},
		{"gain.txt", "2", "gain.txt changed"},
		{"new.csv", "", "other files match *.csv"},
		{"days/tuesday", "", "other files match days/*"},
		{"deep/b/c/2.spe", "", "other files match deep/**/*.spe"},
		{"flag", "", "flag has appeared"},
		{"code/local.py", "offset = 1", "module local has appeared"},
		{"code/colorsys.py", "mine = 1", "code/colorsys.py"},
	} {
		s.write(edit.file, edit.text)
		value++
		s.goesStale(edit.why, value)
	}
	_ = os.Chtimes(s.path("when"), time.Unix(1, 0), time.Unix(1, 0))
	s.goesStale("when changed", value+1)
	s.env = append(s.env, "LAB_GAIN=1")
	s.goesStale("the environment variable LAB_GAIN changed", value+2)

	t.Log("nothing else runs it")
	s.env = append(s.env, "UNREAD=1", "OMP_NUM_THREADS=3")
	for name, text := range map[string]string{"gain.txt": "2", "notes.txt": "", "code/unused.py": "", "new.csv": "1", "deep/a/notes": "", "written.txt": ""} {
		s.write(name, text)
	}
	s.run("w.yaml", "")
	s.write("code/helper.py", "import other\na = 3")
	s.write("code/other.py", "")
	s.run("w.yaml", "fit")
	s.write("code/helper.py", "a = 2")
	s.run("w.yaml", "")
	moved := s.dir + "-moved"
	if err := os.Rename(s.dir, moved); err != nil {
		t.Fatal(err)
	}
	s.dir = moved
	s.run("w.yaml", "")
}

func TestAScriptRunsAgainForLinksAndForWhatItsOtherPythonsUse(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", fitStep)
	s.write("code/fit.py", `
import glob, multiprocessing, os, pathlib, subprocess, sys, tempfile, laseflow
def count(pattern):
    return len(glob.glob(pattern, recursive=True))
if __name__ == "__main__":
    value = float((pathlib.Path("latest").resolve() / "gain").read_text()) + count("**/*.csv")
    with os.scandir("monday") as entries:
        value += sum(entry.stat().st_mtime < 1e9 for entry in entries)
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(os.path.abspath("linked"), folder + "/input")
        value += float(open(folder + "/input").read())
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        value += pool.apply(count, ["*.spe"])
    value += float(subprocess.check_output([sys.executable, "-c", "import os; print(+os.path.exists('flag'))"]))
    subprocess.run(["true"])
    laseflow.step().metric("value", value)`)
	for name, text := range map[string]string{"monday/gain": "1", "tuesday/gain": "2", "linked": "0"} {
		s.write(name, text)
	}
	_ = os.Symlink("monday", s.path("latest"))
	s.goesStale("not run before", 1)
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere a script that starts programs runs every time")
	}

	s.env = append(s.env, "PATH=/nowhere:"+os.Getenv("PATH"))
	s.write("monday/.DS_Store", "")
	s.run("w.yaml", "")
	s.remove("monday/.DS_Store")

	s.remove("latest")
	_ = os.Symlink("tuesday", s.path("latest"))
	_ = os.Chtimes(s.path("monday/gain"), time.Unix(1, 0), time.Unix(1, 0))
	for _, name := range []string{"results/by-hand.csv", "linked", "new.spe", "flag"} {
		s.write(name, "1")
	}
	s.do("status w.yaml", 0, "monday/gain changed", "match **/*.csv", "linked changed", "match *.spe", "flag has appeared")
	s.goesStale("the link latest changed", 7)
}

func TestAScriptRunsAgainWhenAnEditableInstallLeadsElsewhere(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", fitStep)
	s.write("code/fit.py", "import laseflow, lab\nlaseflow.step().metric('value', lab.value)")
	s.write("stable/lab.py", "value = 1")
	s.write("new/lab.py", "value = 2")
	s.python("import venv; venv.create('.venv', symlinks=True)")
	s.env = []string{"LASEFLOW_PYTHON=.venv/bin/python"}
	site, _ := filepath.Rel(s.dir, must(filepath.Glob(s.path(".venv/lib/*/site-packages")))[0])
	s.write(site+"/lab.pth", s.path("stable"))
	s.goesStale("not run before", 1)
	s.write(site+"/unrelated.pth", s.path("unrelated"))
	s.run("w.yaml", "")
	s.write(site+"/lab.pth", s.path("new"))
	s.goesStale("lab.pth changed", 2)
}

func TestAScriptRunsAgainForItsInterpreterAndItsPackages(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", "steps:\n  fit: {use: python, with: {script: fit.py, interpreter: ./python}}\n")
	s.write("fit.py", "import laseflow, peaks\nlaseflow.step().metric('value', peaks.width)")
	wrapper := "#!/bin/sh\necho started >> starts\nexec " + testenv.Interpreter() + ` "$@"` + "\n"
	s.writeProgram("python", wrapper)
	s.write("site-packages/peaks/__init__.py", "from .shape import width")
	s.write("site-packages/peaks/shape.py", "width = 1")
	s.write("site-packages/Peak_Tools-1.0.dist-info/top_level.txt", "peaks")
	s.write("site-packages/unused.py", "")
	s.env = append(s.env, "PYTHONPATH=site-packages", "PYTHONDONTWRITEBYTECODE=1")
	s.goesStale("not run before", 1)
	s.do("show w.yaml fit", 0, "package peaks 1.0", "Python 3.")

	s.write("site-packages/unused.py", "x = 1")
	for _, command := range []string{"run w.yaml", "status w.yaml", "graph w.yaml", "verify", "gc", "pack w.yaml"} {
		s.do(command, 0)
	}
	if starts := s.read("starts"); starts != "started\n" {
		t.Errorf("an unchanged script started its interpreter again: %q", starts)
	}

	_ = os.Rename(s.path("site-packages/Peak_Tools-1.0.dist-info"), s.path("site-packages/Peak_Tools-1.1.dist-info"))
	s.goesStale("package peaks 1.0 → 1.1", 1)
	s.write("site-packages/peaks/shape.py", "width = 2")
	s.goesStale("package peaks changed", 2)
	s.write("site-packages/peaks/calibration.txt", "")
	s.goesStale("package peaks changed", 2)
	s.writeProgram("python", wrapper+"# another\n")
	s.goesStale("the interpreter ./python changed", 2)
}

func (s *shell) writeProgram(name, text string) {
	s.Helper()
	s.python("open(sys.argv[1], 'w').write(sys.argv[2]); os.chmod(sys.argv[1], 0o755)", name, text) // not from here, where a fork may hold it open
}

func TestAScriptRunsAgainForWhatIsOpenedOutsidePython(t *testing.T) {
	s := newScripts(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows what C code opens")
	}
	s.write("w.yaml", fitStep)
	s.write("code/fit.py", `
import subprocess, h5py, laseflow
with h5py.File("link.h5") as file, h5py.File("scratch.h5", "w") as scratch:
    scratch["copy"] = value = file["gain"][()]
laseflow.step().metric("value", value + float(subprocess.check_output(["cat", "offset.txt"])))`)
	s.write("offset.txt", "10")
	s.write("scratch.h5", "of an earlier run")
	s.python("import h5py; h5py.File('link.h5', 'w')['gain'] = h5py.ExternalLink('gain.h5', 'gain'); h5py.File('gain.h5', 'w')['gain'] = 1")
	s.goesStale("not run before", 11)
	s.python("import h5py; h5py.File('gain.h5', 'w')['gain'] = 2")
	s.goesStale("gain.h5 changed", 12)
	s.write("offset.txt", "20")
	s.goesStale("offset.txt changed", 22)
}

func TestNoHitRestsOnAGuessWhereOpensAreNotShown(t *testing.T) {
	s := newScripts(t)
	s.env = append(s.env, "LASEFLOW_WATCH=off")
	s.write("w.yaml", fitStep)
	s.write("gain.txt", "1")
	s.write("code/fit.py", "import laseflow\nlaseflow.step().metric('value', float(open('gain.txt').read()))")
	s.goesStale("not run before", 1)
	s.write("code/fit.py", "import subprocess, laseflow\nlaseflow.step().metric('value', float(subprocess.check_output(['cat', 'gain.txt'])))")
	s.run("w.yaml", "fit", "it runs every time, since it starts cat")
	s.run("w.yaml", "fit")
	s.write("w.yaml", strings.Replace(fitStep, "}}", ", reads: gain.txt}}", 1))
	s.goesStale("reads", 1)
	s.write("gain.txt", "2")
	s.goesStale("gain.txt changed", 2)
}

func TestScriptsOfOneTextAreToldApartByTheirPlace(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", "steps: {fit: {use: python, sweep: {script: [a/fit.py, b/fit.py]}}}")
	for i, folder := range []string{"a", "b"} {
		s.write(folder+"/fit.py", "import laseflow, helper\nlaseflow.step().metric('value', helper.value)")
		s.write(folder+"/helper.py", "value = "+"12"[i:i+1])
	}
	if got := s.run("w.yaml --jobs 1", "*"); got[0].Metrics["value"] != 1 || got[1].Metrics["value"] != 2 {
		t.Errorf("got %v", got)
	}
}

func TestWhatAScriptMakesItselfIsNoUse(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", fitStep)
	s.write("code/fit.py", `
import os, tempfile, laseflow
with tempfile.TemporaryDirectory() as folder:
    open(folder + "/part", "w").write("1")
    value = float(open(os.path.join(folder, os.listdir(folder)[0])).read())
os.makedirs("extra", exist_ok=True)
open("extra/journal", "a").write("ran\n")
if not os.path.exists("kept"):
    open("kept", "w").write("1")
value += len(os.listdir("extra")) + int(dict(os.environ).get("LAB_GAIN", 0))
laseflow.step().metric("value", value + float(open("kept").read()))`)
	s.goesStale("not run before", 3)
	s.write("kept", "2")
	s.goesStale("kept changed", 4)
	s.write("extra/of-the-user", "")
	s.goesStale("other files match extra/*", 5)
	s.env = append(s.env, "LAB_GAIN=1")
	s.goesStale("the environment", 6)
	s.env = append(s.env, "TERM_SESSION_ID=another", "TMUX_PANE=%2")
	s.run("w.yaml", "")
}

func TestADatabaseThatAScriptBeganCountsOnceItIsFilled(t *testing.T) {
	s := newScripts(t)
	s.write("w.yaml", fitStep)
	s.write("code/fit.py", `
import sqlite3, laseflow
database = sqlite3.connect("gains.db")
database.execute("create table if not exists gains (gain)")
laseflow.step().metric("value", len(database.execute("select * from gains").fetchall()))`)
	s.goesStale("not run before", 0)
	s.python("import sqlite3; sqlite3.connect('gains.db', isolation_level=None).execute('insert into gains values (1)')")
	s.goesStale("gains.db changed", 1)
}

// waitingScript has read gain.txt once "fit" stands in the file ran, and goes on when hold is removed.
const waitingScript = `
import os, subprocess, laseflow
value = float(open("gain.txt").read())
child = subprocess.Popen(["sleep", "600"], preexec_fn=os.setpgrp if os.path.isdir("/proc") else None)
open("ran", "a").write("%d\nfit\n" % child.pid)
subprocess.run(["sh", "-c", "while [ -e hold ]; do sleep 0.02; done"])
laseflow.step().metric("value", value)`

func (s *shell) startWaitingScript() *process {
	s.write("w.yaml", fitStep)
	s.write("code/fit.py", waitingScript)
	s.write("gain.txt", "1")
	s.write("hold", "")
	s.write("scratch/.keep", "")
	s.env = append(s.env, "TMPDIR="+s.path("scratch"))
	p := s.start("run w.yaml --json")
	s.await("fit")
	return p
}

func TestAFileEditedUnderAScriptIsReadAnew(t *testing.T) {
	s := newScripts(t)
	p := s.startWaitingScript()
	s.write("gain.txt", "2")
	s.remove("hold")
	if got := s.finish(p, 0, "gain.txt changed while the step ran").steps()[0].Metrics["value"]; got != 2 {
		t.Errorf("got %v", got)
	}
	s.awaitNothingLeft()
}

func TestAnInterruptOrAKillLeavesNoResultAndNoProcess(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newScripts(t)
			p := s.startWaitingScript()
			_ = p.Process.Signal(signal)
			_ = p.Wait()
			s.awaitNothingLeft()
			if stored := must(filepath.Glob(s.path(".laseflow/objects/*"))); stored != nil {
				t.Errorf("it left %v", stored)
			}
		})
	}
}

// awaitNothingLeft waits until waitingScript's first child and its scratch folder are gone.
func (s *shell) awaitNothingLeft() {
	s.Helper()
	child, _, _ := strings.Cut(s.read("ran"), "\n")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		state, _ := os.ReadFile("/proc/" + child + "/status")
		ended := syscall.Kill(must(strconv.Atoi(child)), 0) != nil || strings.Contains(string(state), "zombie")
		scratch := must(filepath.Glob(s.path("scratch/laseflow-*")))
		if ended && scratch == nil {
			return
		}
		if time.Now().After(deadline) {
			s.Fatalf("process %s has ended: %t; %v is left", child, ended, scratch)
		}
	}
}
