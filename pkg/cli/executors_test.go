package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestExecutors is what a run does wherever its steps are computed. Each case is given a shell and the flag.
func TestExecutors(t *testing.T) {
	t.Parallel()
	for name, behaves := range map[string]func(s *shell, on string){
		"digests are those of a plain run":                   sameDigests,
		"shipped workflows and overrides work":               shippedAndSet,
		"pinned results feed later steps":                    pinnedInputs,
		"a failed point stops only what needs it":            failedPoint,
		"an interrupted step resumes":                        interruptedStep,
		"so does one whose log nobody reads":                 interruptedUnread,
		"a file edited under a step is read anew":            editedFile,
		"a damaged input is computed again":                  damagedInput,
		"gc beside a run takes nothing":                      collectedBeside,
		"scripts are swept, and run again for their modules": scriptedSweep,
	} {
		t.Run(name+"/local", func(t *testing.T) { behaves(newPaper(t), " --executor local") })
		t.Run(name+"/slurm", func(t *testing.T) { behaves(newCluster(t, "").shell, " --executor slurm") })
	}
}

func sameDigests(s *shell, on string) {
	s.write("w.yaml", paper+`
  seeds: {use: add, in: {terms: model}, sweep: {seed: [1, 2, 3]}, resources: {cpus: 2}}
  twin:  {use: negate, in: {of: data}}
  long:  {use: iterate}
  sum:   {use: add, in: {terms: [seeds, long, twin]}}
  table: {use: collect, in: {points: seeds}}`)
	got := s.run("w.yaml"+on, "*", "figure: warning: -3 is negative")
	if s.read("results/w/figure.txt") != "-3" {
		s.Error("the output folder lacks the figure")
	}
	if want := s.run("w.yaml --cache plain", "*"); digests(got) != digests(want) {
		s.Errorf("got\n%swant\n%s", digests(got), digests(want))
	}
	s.run("w.yaml", "")
	s.run("w.yaml --set seeds.resources.cpus=1"+on, "")
}

func shippedAndSet(s *shell, on string) {
	const small = "zeromode evaluate --set model.epochs=1"
	if got, want := s.run(small+on, "*"), s.run(small+" --cache plain", "*"); digests(got) != digests(want) {
		s.Errorf("got\n%swant\n%s", digests(got), digests(want))
	}
}

func pinnedInputs(s *shell, on string) {
	s.do("unpack "+must(filepath.Abs("testdata/archive-1.zip"))+" old", 0)
	s.run("old/paper.yaml --set figure.prefix=x --out out"+on, "figure", "2 steps pinned")
	if got := s.read("out/figure.txt"); got != "x-3" {
		s.Errorf("got %q", got)
	}
}

func failedPoint(s *shell, on string) {
	s.write("w.yaml", "steps: {a: {use: number, sweep: {fault: [error, panic, none]}}, b: {use: negate, in: {of: a}}}")
	got := ""
	for _, step := range s.do("run w.yaml --json"+on, 1, "a[fault=error]: failed: told to fail", "panic: told to panic").steps() {
		got += step.Status + " "
	}
	if got != "failed failed ran skipped skipped ran " {
		s.Errorf("got %s", got)
	}
}

const longStep = "steps: {long: {use: iterate, with: {label: epoch}}}"

// resumes checks that longStep, which was stopped at its tenth epoch, goes on from there to the right bits.
func (s *shell) resumes(on string) {
	s.Helper()
	s.remove("hold-epoch10")
	s.write("ran", "")
	s.do("gc", 0, "removed 0 files")
	got := s.run("w.yaml "+on, "long", "long: resuming from its checkpoint")
	if ran := s.read("ran"); strings.Contains(ran, "epoch9\n") || digests(got) != digests(s.run("w.yaml --cache unbroken", "long")) {
		s.Errorf("got %v after\n%s", got, ran)
	}
}

func interruptedStep(s *shell, on string) {
	s.write("w.yaml", longStep)
	s.write("hold-epoch10", "")
	p := s.start("run w.yaml" + on)
	s.await("epoch10")
	_ = p.Process.Signal(os.Interrupt)
	s.finish(p, 1, "interrupted with 1 step to go")
	s.resumes(on)
}

// interruptedUnread is Ctrl-C on `laseflow run 2>&1 | tee log`, which ends tee first.
func interruptedUnread(s *shell, on string) {
	s.write("w.yaml", longStep)
	s.write("hold-epoch10", "")
	piped := *s
	piped.program = append([]string{"bash", "-c", `exec "$@" 2> >(:)`, "bash"}, s.program...)
	p := piped.start("run w.yaml" + on)
	s.await("epoch10")
	_ = p.Process.Signal(os.Interrupt)
	_ = p.Wait()
	s.resumes(on)
}

func editedFile(s *shell, on string) {
	s.write("hold-data", "")
	p := s.start("run paper.yaml data --json --set data.label=data" + on)
	s.await("data")
	s.write("data/in.txt", "4")
	s.remove("hold-data")
	if got := s.finish(p, 0, "data/in.txt changed while the step ran").steps()[0].Metrics["value"]; got != 4 {
		s.Errorf("got %v", got)
	}
}

func damagedInput(s *shell, on string) {
	file := must(filepath.Rel(s.dir, s.run("paper.yaml data", "data")[0].File))
	s.write(file, s.read(file)[:1000])
	s.run("paper.yaml model"+on, "data model", "computing it again")
}

func collectedBeside(s *shell, on string) {
	const workflow = "steps: {a: {use: number}, b: {use: negate, in: {of: a}, with: {label: b}}, c: {use: add, in: {terms: [a, b]}}}"
	s.write("w.yaml", workflow)
	s.write("hold-b", "")
	p := s.start("run w.yaml --set a.value=7" + on)
	s.await("b")
	s.write("w.yaml", "not a workflow just now") // so only the run itself can say what it needs
	s.do("gc", 0, "removed 0 files")
	s.remove("hold-b")
	s.finish(p, 0)
	s.write("w.yaml", workflow)
	s.do("gc", 0, "removed 0 files")
	s.run("w.yaml --set a.value=7", "")
}
