package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAProjectMovesWithItsCache(t *testing.T) {
	s := newPaper(t)
	s.run("paper.yaml", "data model figure")
	moved := newShell(t)
	if err := os.CopyFS(moved.dir, os.DirFS(s.dir)); err != nil {
		t.Fatal(err)
	}
	_ = os.RemoveAll(s.dir)
	moved.do("gc", 0, "removed 0 files")
	moved.do("status paper.yaml --set model.seed=2", 0, "seed 1 → 2")
	moved.dir = moved.path("data") // the cache is found from below
	moved.run("../paper.yaml", "")
}

func TestKillsAtRandomMomentsLeaveNothingWrong(t *testing.T) {
	const workflow = `steps:
  a: {use: number, with: {padding: 300000}, sweep: {value: {from: 1, to: 4}}}
  b: {use: negate, in: {of: a}}
  long: {use: iterate, with: {epochs: 8}}
  sum: {use: add, in: {terms: [b, long]}}
  out: {use: print, in: {of: sum}}
`
	s, clean := newPaper(t), newShell(t)
	s.env = []string{"LASEFLOW_CHECKPOINT_EVERY=1ns"}
	clean.env = s.env
	s.write("w.yaml", workflow)
	clean.write("w.yaml", workflow)
	clean.run("w.yaml --set long.epochs=1 long", "long") // warms the memos, so that the next run shows how long one takes
	began := time.Now()
	want := clean.run("w.yaml", "*")
	span := time.Since(began)
	rng := rand.New(rand.NewPCG(1, 2))
	var finished []string
	for kills := 0; kills < 200; {
		p := s.start("run w.yaml --json")
		timer := time.AfterFunc(time.Duration(rng.Float64()*float64(span)), func() { _ = p.Process.Kill() })
		_ = p.Wait()
		timer.Stop()
		now := must(filepath.Glob(s.path(".laseflow/objects/*.h5")))
		if slices.ContainsFunc(finished, func(file string) bool { return !slices.Contains(now, file) }) || strings.Contains(p.stderr.String(), "damaged") {
			t.Fatalf("after %d kills a finished step is gone or damaged:\n%s", kills, &p.stderr)
		}
		if finished = now; !p.ProcessState.Exited() {
			kills, span = kills+1, span+span/20 // keeps up with a machine that has grown busy
			continue
		}
		if got := digests(p.steps()); got != digests(want) || s.read("results/w/out.txt") != clean.read("results/w/out.txt") {
			t.Fatalf("after %d kills:\n%swant\n%s%s", kills, got, digests(want), &p.stderr)
		}
		for _, file := range finished { // start again, over whatever else the kills have left
			_ = os.Remove(file)
		}
		finished, span = nil, span*3/4
	}
	if got := digests(s.run("w.yaml", "*")); got != digests(want) {
		t.Errorf("in the end:\n%s", got)
	}
	s.do("gc", 0)
	s.do("verify", 0, "11 results checked, 0 damaged")
	if left := must(filepath.Glob(s.path(".laseflow/[ocj]*/*"))); len(left) != 11 {
		t.Errorf("gc left %v", left)
	}
	if locks := must(filepath.Glob(s.path(".laseflow/locks/*"))); len(locks) != 1 {
		t.Errorf("gc left %v, but one file holds the locks of all steps", locks)
	}
}

func TestAFullDiskFailsOnlyTheStepThatDoesNotFit(t *testing.T) {
	s := newPaper(t)
	s.write("w.yaml", "steps: {large: {use: number, with: {padding: 3000000}}, small: {use: number}}")
	roomy := s.program
	s.program = append([]string{"sh", "-c", `ulimit -f 1000 && exec "$0" "$@"`}, roomy...)
	s.do("run w.yaml", 1, "large: failed: the result cannot be stored", "small: done")
	if left := must(os.ReadDir(s.path(".laseflow/objects"))); len(left) != 1 {
		t.Errorf("it left %v", left)
	}
	s.program = roomy
	s.run("w.yaml", "large")
}

func TestManySmallStepsNeedFewOpenFiles(t *testing.T) {
	s := newPaper(t)
	s.write("w.yaml", "steps: {small: {use: number, sweep: {seed: {from: 1, to: 300}}}}")
	s.program = append([]string{"sh", "-c", `ulimit -n 64 && exec "$0" "$@"`}, s.program...)
	s.do("run w.yaml --jobs 2", 0)
}

func TestAnInterruptedStepResumesToTheSameBits(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newPaper(t)
			s.write("w.yaml", "steps: {long: {use: iterate, with: {label: epoch}}}")
			want := s.run("w.yaml --cache unbroken", "long")
			status := 1
			if signal == syscall.SIGKILL {
				s.env, status = []string{"LASEFLOW_CHECKPOINT_EVERY=1ns"}, -1
			}
			s.write("ran", "")
			s.write("hold-epoch10", "")
			p := s.start("run w.yaml")
			s.await("epoch10")
			_ = p.Process.Signal(signal)
			s.finish(p, status)
			_ = os.Remove(s.path("hold-epoch10"))
			s.write("ran", "")
			s.do("gc", 0, "removed 0 files")
			s.do("status w.yaml", 0, "resumes from its checkpoint")
			if got := s.run("w.yaml", "long", "resuming from its checkpoint"); digests(got) != digests(want) || strings.Contains(s.read("ran"), "epoch9\n") {
				t.Errorf("got %v after\n%s", got, s.read("ran"))
			}
		})
	}
}

func TestProcessesThatShareACacheComputeEachStepOnce(t *testing.T) {
	s := newPaper(t)
	s.write("w.yaml", "steps: {a: {use: number, sweep: {label: [p, q, r, s]}}, long: {use: iterate, with: {label: e, epochs: 3, pause: 50}}, b: {use: add, in: {terms: [a, long]}, with: {label: sum}}}")
	var processes []*process
	for range 4 {
		processes = append(processes, s.start("run w.yaml --json"))
	}
	for _, p := range processes {
		s.finish(p, 0)
	}
	if ran := slices.Sorted(strings.FieldsSeq(s.read("ran"))); fmt.Sprint(ran) != "[e0 e1 e2 p q r s sum]" {
		t.Errorf("these ran: %v", ran)
	}
}

func TestWithoutTheLockTheFirstResultStillWins(t *testing.T) {
	s := newPaper(t)
	s.write("w.yaml", "steps: {a: {use: clock, with: {label: x}}}")
	s.write("hold-x", "")
	first := s.start("run w.yaml --json")
	s.await("x")
	s.write("ran", "")
	_ = os.RemoveAll(s.path(".laseflow/locks"))
	second := s.start("run w.yaml --json")
	s.await("x")
	_ = os.Remove(s.path("hold-x"))
	if a, b := digests(s.finish(first, 0).steps()), digests(s.finish(second, 0).steps()); a != b || a != digests(s.run("w.yaml", "")) {
		t.Errorf("they disagree:\n%s%s", a, b)
	}
}

func TestGCKeepsWhatAnyWorkflowNeeds(t *testing.T) {
	s := newPaper(t)
	s.write("other/other.yaml", "steps: {x: {use: number, with: {value: 42}}}")
	s.run("other/other.yaml", "x")
	s.run("paper.yaml", "data model figure")
	for _, seed := range []string{"2", "3", "4", "5"} {
		s.run("paper.yaml --set model.seed="+seed, "model figure")
	}
	s.write("copy.yaml", paper) // never run
	s.write("paper.yaml", strings.Replace(paper, "of: data}", "of: data}, with: {seed: 6}", 1))
	s.run("paper.yaml", "model figure")
	s.write("paper.yaml", strings.Replace(paper, "of: data}", "of: data}, with: {seed: 2}", 1)) // not run as written
	s.write("other/other.yaml", "steps: {half: edited")
	s.do("gc --dry-run", 0, "would remove model of paper", "would remove 4 files")
	s.do("gc", 0, "removed 4 files")
	s.do("gc", 0, "removed 0 files")
	s.write("other/other.yaml", "steps: {x: {use: number, with: {value: 42}}}")
	for _, needed := range []string{"other/other.yaml", "copy.yaml", "paper.yaml", "paper.yaml --set model.seed=5"} {
		s.run(needed, "")
	}
	s.run("paper.yaml --set model.seed=3", "model figure")
}

func TestGCTellsApartProjectsThatLinkToOneCache(t *testing.T) {
	first, second, scratch := newPaper(t), newShell(t), t.TempDir()
	second.write("paper.yaml", "steps: {data: {use: number}}")
	for _, s := range []*shell{first, second} {
		if err := os.Symlink(scratch, s.path(".laseflow")); err != nil {
			t.Fatal(err)
		}
		s.run("paper.yaml", "*")
	}
	first.write("copy.yaml", paper) // never run
	first.write("paper.yaml", "steps: {data: {use: number}}")
	first.run("paper.yaml", "")
	second.do("gc", 0, "removed 0 files")
	first.run("copy.yaml", "")
}

func TestVerifyFindsDamageAndWhatDoesNotReproduce(t *testing.T) {
	s := newPaper(t)
	file := must(filepath.Rel(s.dir, s.run("paper.yaml", "*")[1].File))
	s.do("verify --recompute", 0, "3 results checked, 0 damaged", "3 steps recomputed, 0 not reproduced")
	content := []byte(s.read(file))
	content[200] ^= 1
	s.write(file, string(content))
	s.do("verify", 1, "1 damaged", "its checksum is wrong")
	s.run("paper.yaml", "model")
	s.write("w.yaml", "steps: {now: {use: clock}}")
	s.do("verify w.yaml --recompute", 1, "now has no up-to-date result, so it is not checked", "run the workflow first")
	s.do("verify w.yaml know", 2, `did you mean "now"?`)
	before := s.run("w.yaml", "now")
	s.do("verify w.yaml --recompute", 1, "now: not reproduced")
	if digests(s.run("w.yaml", "")) != digests(before) {
		t.Error("verify replaced a result")
	}
}

func TestAVersion1StoreOpensWhole(t *testing.T) {
	s := newPaper(t)
	if err := os.CopyFS(s.path(".laseflow"), os.DirFS("testdata/store-1")); err != nil {
		t.Fatal(err)
	}
	s.do("verify", 0, "3 results checked, 0 damaged")
	s.do("gc", 0, "removed 0 files")
	shown := ""
	for _, file := range must(filepath.Glob(s.path(".laseflow/objects/*.h5"))) {
		shown += s.do("show "+file, 0, "data/in.txt sha256:4e0740").stdout.String()
	}
	if !strings.Contains(shown, "value    float64  []   nm  -3") {
		t.Errorf("the model's value is not among\n%s", shown)
	}
	s.do("status paper.yaml --set data.label=new", 0, `data: label "" → new`)
}

func TestANewerStoreIsRefusedAndLeftAlone(t *testing.T) {
	s := newPaper(t)
	s.write(".laseflow/format", "2\n")
	for _, line := range []string{"run paper.yaml", "status paper.yaml", "gc", "verify"} {
		s.do(line, 1, "has format 2", "upgrade laseflow")
	}
	if entries := must(os.ReadDir(s.path(".laseflow"))); len(entries) != 1 {
		t.Errorf("it now holds %v", entries)
	}
}
