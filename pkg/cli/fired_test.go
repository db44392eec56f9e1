package cli_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

// newReleasedLab is a project with the records and the cache that release 0.1.0 left. Its
// workflow, laser.yaml, designs patterns for the two modes of toy.py, refines them and fires them.
func newReleasedLab(t *testing.T) *shell {
	s := newShell(t)
	s.env = []string{"TMPDIR=" + s.dir}
	archive := must(zip.OpenReader("testdata/fired-0.1.0.zip"))
	defer archive.Close()
	must(0, os.CopyFS(s.dir, archive))
	return s
}

// newLab is that project before any shot.
func newLab(t *testing.T) *shell {
	s := newReleasedLab(t)
	s.discard("measurements", ".laseflow")
	s.edit("python3", fmt.Sprintf("%q", testenv.Interpreter()))
	return s
}

func (s *shell) discard(names ...string) {
	for _, name := range names {
		must(0, os.RemoveAll(s.path(name)))
	}
}

func (s *shell) edit(old, replacement string) {
	const name = "laser.yaml"
	s.write(name, strings.Replace(s.read(name), old, replacement, 1))
}

// scored is what a run says of one step.
type scored struct {
	Name, Status, Digest string
	Metrics              map[string]float64
}

func (s *shell) scores(line string, texts ...string) map[string]scored {
	s.Helper()
	var run struct{ Steps []scored }
	must(0, json.Unmarshal(s.do(line+" --json", 0, texts...).stdout.Bytes(), &run))
	byName := map[string]scored{}
	for _, step := range run.Steps {
		byName[step.Name] = step
	}
	return byName
}

const saysFired = "this is the design that was fired"

func TestTheRecordsAndFiredDesignsOfTheReleaseAreScoredWithoutAShot(t *testing.T) {
	s := newReleasedLab(t)
	for range 2 {
		steps := s.scores("run laser.yaml", "design: "+saysFired, "refined: "+saysFired)
		const released = 26.67
		if smsr := steps["control"].Metrics["smsr_median_db"]; steps["control"].Status != "ran" || smsr < released-1 || smsr > released+1 {
			t.Errorf("control is %+v", steps["control"])
		}
		s.discard(".laseflow")
	}
	s.do("verify laser.yaml", 0, "2 fired designs checked, 0 damaged")
}

func TestADesignOfTheReleaseDoesNotAnswerForAnEditedWorkflow(t *testing.T) {
	s := newReleasedLab(t)
	s.edit("targets: singles", "targets: pairs")
	if steps := s.scores("run laser.yaml design"); steps["design"].Status != "ran" {
		t.Errorf("design is %+v", steps["design"])
	}
}

func TestAFiredDesignOutlivesTheCacheWhileItsWorkflowAndRecordsStand(t *testing.T) {
	s := newLab(t)
	first := s.scores("run laser.yaml --measure")
	s.discard(".laseflow")
	again := s.scores("run laser.yaml", "design: "+saysFired, "refined: "+saysFired)
	if again["control"].Digest != first["control"].Digest {
		t.Error("the same design and shots were scored differently")
	}
	s.do("show laser.yaml refined", 0)
	if other := s.scores("run laser.yaml design --set design.targets=pairs"); other["design"].Status != "ran" {
		t.Errorf("a design for other targets is %+v", other["design"])
	}

	rounds := must(filepath.Glob(s.path("measurements/toy_take2*")))
	must(0, os.Rename(rounds[0], s.path("withdrawn")))
	s.do("run laser.yaml", 1, "refined: failed", "not measured yet")

	for _, record := range must(filepath.Glob(s.path("measurements/toy_take1_*"))) {
		must(0, os.RemoveAll(record))
	}
	must(0, os.Rename(s.path("withdrawn"), rounds[0]))
	if fresh := s.scores("run laser.yaml design --measure"); fresh["design"].Status != "ran" {
		t.Errorf("a design from fresh shots is %+v", fresh["design"])
	}
}

// fireByHand shows the design's patterns to the toy laser, as someone without a bridge would.
func (s *shell) fireByHand() {
	s.discard("design.npy")
	s.do("export laser.yaml design design.npy -d patterns", 0)
	testenv.Python(s.T, "-c", `
import io, os, sys, numpy as np
os.chdir(sys.argv[1]); sys.stdin = io.StringIO()
exec(open("toy.py").read())
np.savez("tried.npz", wavelengths=axis, references=[spectrum([1] * 16) for _ in range(2)],
         spectra=[spectrum(p.ravel().tolist()) for p in np.load("design.npy")])`, s.dir)
}

func TestOldSpectraNeverScoreANewDesignsImages(t *testing.T) {
	s := newLab(t)
	designs, _, _ := strings.Cut(s.read("laser.yaml"), "  refined:")
	designs = strings.Replace(designs, "targets: singles", "targets: [[620.6], [621.3]]", 1) + "  dmd: {use: export-patterns, in: {design: design}}\n"
	const scoring = `
  tried:   {use: import-shots, with: {patterns: results/laser/dmd, rows: 4, cols: 4, spectra: tried.npz}}
  control: {use: evaluate-shots, in: {design: design, shots: tried}}`
	swap := strings.NewReplacer("[[620.6], [621.3]]", "[[621.3], [620.6]]").Replace
	suppresses := func(texts ...string) {
		t.Helper()
		if smsr := s.scores("run laser.yaml", texts...)["control"].Metrics["smsr_median_db"]; smsr < 20 {
			t.Errorf("the median SMSR is %g dB", smsr)
		}
	}

	s.write("laser.yaml", designs)
	s.do("run laser.yaml --measure", 0)
	s.fireByHand()
	s.write("laser.yaml", swap(designs))
	s.do("run laser.yaml", 0)
	s.write("laser.yaml", swap(designs)+scoring)
	s.do("run laser.yaml", 1, "may not be the images that were fired")
	s.fireByHand()
	suppresses()

	// The same two patterns in the other order: each must stay with its own spectrum.
	s.write("laser.yaml", designs+scoring)
	suppresses()
	s.discard(".laseflow")
	suppresses("the images that were fired are read from", saysFired)

	s.edit("[[620.6], [621.3]]", "[[620.6], [620.6, 621.3]]")
	for range 2 {
		s.do("run laser.yaml", 1, "no shot has pattern 2 of the design")
	}
}

func TestShotsThatWereChosenInRoundsAreKept(t *testing.T) {
	s := newLab(t)
	s.edit("{use: acquire, in: {device: device, patterns: patterns}}", "{use: acquire-rounds, in: {device: device}, with: {rows: 4, cols: 4, shots: 250, uncertainty: 0}}")
	taken := s.scores("run laser.yaml shots --measure")["shots"]
	s.discard(".laseflow")
	if kept := s.scores("run laser.yaml shots", "shots: these are the shots that were chosen")["shots"]; kept.Digest != taken.Digest {
		t.Errorf("the shots were %+v, and are now %+v", taken, kept)
	}
}
