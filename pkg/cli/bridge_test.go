package cli_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

// newTable is a shell with the mock instrument, and a workflow that takes 20 shots from it.
func newTable(t *testing.T) *shell {
	s := newShell(t)
	s.env = []string{"TMPDIR=" + s.dir}
	s.write("mock.py", string(must(os.ReadFile("../../internal/bench/instrument/testdata/mock.py"))))
	s.write("table.yaml", fmt.Sprintf(`
name: table
steps:
  device:   {use: instrument, with: {command: [%q, mock.py], sample: chip}}
  patterns: {use: perlin-patterns, with: {count: 20, rows: 2, cols: 3}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
`, testenv.Interpreter()))
	return s
}

func TestOnlyMeasureStartsAnInstrumentAndItsShotsOutliveTheCache(t *testing.T) {
	s := newTable(t)
	s.do("run table.yaml", 1, "--measure", "mock.py for 20 shots")
	s.do("status table.yaml", 0)
	if s.read("started") != "" {
		t.Fatal("the instrument started without --measure")
	}
	s.do("run table.yaml --measure", 0)
	s.do("gc", 0)
	s.do("verify table.yaml --recompute", 0, "shots: reproduced")
	if err := os.RemoveAll(s.path(".laseflow")); err != nil {
		t.Fatal(err)
	}
	s.do("run table.yaml", 0)
	s.do("run table.yaml --set shots.take=2", 1, "it is take 1, not take 2")
	if starts := strings.Count(s.read("started"), "\n"); starts != 1 {
		t.Errorf("the instrument started %d times", starts)
	}
}

func TestVerifyFindsADamagedMeasurementAndKeepsIt(t *testing.T) {
	s := newTable(t)
	s.do("run table.yaml --measure", 0)
	files := must(filepath.Glob(s.path("measurements/*/*.h5")))
	s.do("verify", 0, fmt.Sprint(len(files), " measurement files checked, 0 damaged"))
	if err := errors.Join(os.Chmod(files[1], 0o666), os.Truncate(files[1], 100)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		s.do("verify table.yaml", 1, "1 damaged", "000002.h5", "backup")
	}
}

func TestAKilledMeasurementGoesOnFromItsLastBatch(t *testing.T) {
	s := newTable(t)
	s.write("fault", `if turn == 4: note("ran", "hung"); sys.stdin.read(); sys.exit()`)
	run := s.start("run table.yaml --measure")
	s.await("hung")
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	s.finish(run, -1)
	s.write("fault", "")
	s.do("run table.yaml", 1, "for 12 shots and 2 references")
	s.do("run table.yaml --measure", 0)
	if frames := strings.Count(s.read("fired"), "\n"); frames != 20+4+3 {
		t.Errorf("%d frames were fired, for 20 shots, one lost batch and three references", frames)
	}
}

func TestBridgesAreWrittenOnceAndChecked(t *testing.T) {
	s := newTable(t)
	s.do("bridge new", 0, "bridge check -- python3 bridge.py")
	s.do("bridge new", 2, "exists")
	check := "bridge check " + testenv.Interpreter() + " -S "
	s.do(check+"bridge.py", 1, "fill in show()")
	s.do(check+"mock.py", 0, "2 rows, 3 cols", "3 points from 632 to 630 nm")
	s.write("fault", `if turn: reply["spectra"] = [[1, 1, 1]] * len(reply["spectra"])`)
	s.do(check+"mock.py", 0, "not the brightest")
}

func (s *shell) starts() int { return strings.Count(s.read("started"), "\n") }

func TestProjectsThatShareACacheKeepTheirOwnShots(t *testing.T) {
	s := newTable(t)
	s.write("b/mock.py", s.read("mock.py"))
	s.write("b/table.yaml", s.read("table.yaml"))
	s.write("b/fault", `if turn: reply["spectra"] = [[a, b, 99] for a, b, _ in reply["spectra"]]`)
	s.do("run table.yaml --measure", 0)
	s.do("run b/table.yaml", 1, "not measured yet")
	s.do("run b/table.yaml --measure", 0)
	s.do("export table.yaml shots a.csv -d spectra", 0)
	s.do("export b/table.yaml shots b.csv -d spectra", 0)
	if strings.Contains(s.read("a.csv"), ",99") || !strings.Contains(s.read("b.csv"), ",99") {
		t.Errorf("the projects have the spectra\n%s\nand\n%s", s.read("a.csv"), s.read("b.csv"))
	}
}

func TestAWithdrawnRecordNoLongerAnswers(t *testing.T) {
	s := newTable(t)
	s.do("run table.yaml --measure", 0)
	files := must(filepath.Glob(s.path("measurements/*/*.h5")))
	must(0, os.Remove(files[len(files)-1]))
	s.do("verify table.yaml", 1, "lacks 1 of its batches, from "+filepath.Base(files[len(files)-1]))
	must(0, os.Remove(files[2]))
	s.do("verify table.yaml", 1, "lacks 1 of its batches, from 000003.h5")
	s.do("status table.yaml", 0, "the record changed")
	s.do("run table.yaml", 1, "not measured yet")
	must(0, os.Rename(s.path("measurements"), s.path("misaligned")))
	s.do("run table.yaml --measure", 0)
	if s.starts() != 2 {
		t.Errorf("the instrument started %d times", s.starts())
	}
}

func TestARunSaysWhenARecordAnswered(t *testing.T) {
	s := newTable(t)
	const said = "its shots come from the record measurements/chip_take1_"
	if first := s.do("run table.yaml --measure", 0); strings.Contains(first.stderr.String(), said) {
		t.Errorf("fresh shots were said to be old:\n%s", &first.stderr)
	}
	s.do("run table.yaml --measure", 0, said, "begun on 2")
	s.do("run table.yaml --measure --cache empty", 0, said, "begun on 2")
}

func TestASimulatedRecordNeverAnswersForARealInstrument(t *testing.T) {
	s := newTable(t)
	s.do("run table.yaml --measure --set device.simulated=true", 0)
	s.do("run table.yaml", 1, "it is simulated, and this instrument is real")
	if measured := s.do("run table.yaml --measure --json", 0); strings.Contains(measured.stdout.String(), `"simulated"`) {
		t.Errorf("real shots are marked as simulated:\n%s", &measured.stdout)
	}
	s.do("run table.yaml --cache empty", 0, "_real")
	s.do("run table.yaml --cache empty --set device.simulated=true", 0)
	if s.starts() != 2 {
		t.Errorf("the instrument started %d times", s.starts())
	}
}

func TestASweepIsFiredAsWritten(t *testing.T) {
	s := newTable(t)
	s.write("table.yaml", strings.Replace(s.read("table.yaml"), "patterns: patterns}", "patterns: patterns}, sweep: {take: [5, 2, 6, 1, 4, 3]}", 1))
	s.write("fault", `if turn == 2: note("order", max((os.path.getmtime("measurements/" + f), f) for f in os.listdir("measurements") if "take" in f)[1][9])`)
	s.do("run table.yaml --measure -j 6", 0)
	if order := strings.Fields(s.read("order")); strings.Join(order, "") != "526143" {
		t.Errorf("the takes were fired in the order %v", order)
	}
}

func TestTheFirstMorningsAdviceHoldsOnTheVirtualInstrument(t *testing.T) {
	s := newShell(t)
	s.env = []string{"TMPDIR=" + s.dir}
	s.write("morning.yaml", `
name: morning
steps:
  device:   {use: instrument, with: {command: [laseflow, bridge, virtual], sample: <chip>, simulated: true}}
  sweep:    {use: acquire, in: {device: device}, with: {settings: {power: [0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.2, 1.5]}}}
  lines:    {use: preprocess, in: {shots: sweep}}
  curve:    {use: fit-thresholds, in: {data: lines}, with: {dpi: 30}}
  patterns: {use: perlin-patterns, with: {count: 500, rows: 20, cols: 24}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
  look:     {use: plot-shots, in: {shots: shots}, with: {numbers: 500, dpi: 30}}
  modes:    {use: preprocess, in: {shots: shots}}
`)
	s.do("run morning.yaml curve --measure", 0, "For a full run, take power", "live.html")
	advice := s.do("run morning.yaml curve --json", 0).steps()[3].Metrics
	advised := fmt.Sprintf("patterns: patterns}, with: {settings: {power: %g, exposure: %g}}", advice["suggested_pump"], advice["suggested_exposure"])
	s.write("morning.yaml", strings.Replace(s.read("morning.yaml"), "patterns: patterns}", advised, 1))
	all := s.do("run morning.yaml --measure --json", 0).steps()
	run := all[len(all)-1].Metrics
	if math.Abs(run["modes"]-advice["expected_modes"]) > 2 || run["saturated_share"] > 0 || math.Abs(advice["threshold"]-0.42) > 0.03 {
		t.Errorf("the advice was %v, and the run gave %v", advice, run)
	}
	page := s.read("results/morning/live.html")
	for _, want := range []string{"500 of 500 shots on &lt;chip&gt;", "in 500 shots, from 62", "in 0.0% of the shots", "line widths", "data:image/png", "The run has ended"} {
		if !strings.Contains(page, want) || strings.Contains(page, "refresh") {
			t.Errorf("the page lacks %q, or still reloads", want)
		}
	}
}

func TestAMeasurementCanBeWatchedAndItsStatusSeen(t *testing.T) {
	s := newTable(t)
	s.write("fault", "if turn == 4:\n    while 'refresh' not in read('results/table/live.html') or '8 of 20' not in read('results/table/live.html'): time.sleep(0.05)\n    sys.exit(1)")
	s.do("run table.yaml --measure", 1, "keeps 8 of the 20")
	s.do("status table.yaml", 0, "part measured", "8 of 20 shots on chip")
	s.do("status table.yaml --json", 0, `"unfinished"`, `"asked": 20`)
	s.write("fault", "")
	s.do("run table.yaml --measure", 0)
	if p := s.do("status table.yaml --json", 0); strings.Contains(p.stdout.String(), "unfinished") {
		t.Error("a whole measurement is listed")
	}
}

func TestOneSettingCanBeSetOrSweptAlone(t *testing.T) {
	s := newTable(t)
	s.write("table.yaml", strings.Replace(s.read("table.yaml"), "patterns: patterns}", "patterns: patterns}, with: {settings: {power: 1, exposure: 2}}, sweep: {settings.exposure: [3, 4]}", 1))
	s.write("fault", `reply["settings"] = {name: dict(value=1, min=0, max=5) for name in ("power", "exposure")}; note("asked", json.dumps(request.get("settings")))`)
	s.do("run table.yaml --measure --set shots.settings.power=1.5", 0, "shots[settings.exposure=4]")
	if asked := s.read("asked"); !strings.Contains(asked, `{"exposure": 3, "power": 1.5}`) || strings.Contains(asked, `"exposure": 2`) {
		t.Errorf("the instrument was asked for %s", asked)
	}
	s.do("status week", 0, "waits on")
}
