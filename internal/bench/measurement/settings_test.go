package measurement_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// settable gives the mock a power, and a meter that misses the second shot of a batch.
const settable = `
if request["op"] == "hello":
    reply["settings"] = dict(power=dict(value=usual, min=0, max=2, unit="mW"))
else:
    power = request.get("settings", {}).get("power", usual)
    note("powers", power)
    reply["readings"] = dict(energy=[None if i == 1 else 10 * power for i in range(len(request["patterns"]))])
`

func TestSettingsAndReadingsAreRecordedWithEachShot(t *testing.T) {
	l := newLab(t)
	l.fault("usual = 1" + settable)
	l.Pumps = numbered(5)
	l.Settings, l.Swept = map[string]float64{"power": 2}, map[string][]float64{"power": {0.5, 0.5, 2, 2, 2}}
	l.shots()
	l.Measure = false
	shots := l.shots()
	energy := shots.Conditions["energy"]
	if !slices.Equal(shots.Conditions["power"], l.Swept["power"]) || energy[0] != 5 || !math.IsNaN(energy[1]) || energy[4] != 20 {
		t.Errorf("the conditions are %v", shots.Conditions)
	}
	if want := (measurement.Range{Max: 2, Unit: "mW"}); shots.Ranges["power"] != want || shots.Settings["power"] != 2 {
		t.Errorf("got %v and %v", shots.Ranges, shots.Settings)
	}
	if sent, _ := os.ReadFile(filepath.Join(l.home, "powers")); string(sent) != "2\n0.5\n2\n2\n" {
		t.Errorf("the references and the two batches had the powers %q", sent)
	}
	l.Swept = map[string][]float64{"power": {0.5, 2, 2, 2, 2}}
	l.fails("swept otherwise")
	l.Settings, l.Swept = nil, nil
	l.fails("its settings are {power: 2}, not {}")
}

func TestWhatAnInstrumentCannotDoIsRefusedBeforeAnythingFires(t *testing.T) {
	l := newLab(t)
	l.Settings = map[string]float64{"power": 1}
	l.fails("it has no settings")
	l.fault("usual = 1" + settable)
	l.Swept = map[string][]float64{"power": append(make([]float64, 19), 2.5)}
	l.fails("power cannot be 2.5", "0 to 2 (mW)")
	l.Settings, l.Swept = map[string]float64{"pwoer": 1}, nil
	l.fails(`did you mean "power"`)
	l.Settings = nil
	l.Pumps[19] = pattern.Grey{0, 0.5, 0, 0, 0, 1}.Pump()
	l.fails("pattern 20 has grey levels")
	if l.count("fired") > 0 || len(l.files()) > 0 {
		t.Errorf("%d shots were fired", l.count("fired"))
	}
}

func TestARecordIsNotResumedUnderAnotherUsualValue(t *testing.T) {
	l := newLab(t)
	l.fault("usual = 1\nif turn == 3: sys.exit(1)" + settable)
	l.fails("keeps 4 of the 20")
	l.fault("usual = 1.5" + settable)
	l.fails("power", "from 1 to 1.5")
}

func TestFieldsThatAnOlderBridgeUsesOtherwiseArePassedOver(t *testing.T) {
	l := newLab(t)
	l.fault(`reply.update(levels="high", settings=dict(exposure_ms=10), readings=[1, 2])`)
	if shots := l.shots(); len(shots.Warnings) != 3 || len(shots.Conditions) > 0 {
		t.Errorf("got %q and %v", shots.Warnings, shots.Conditions)
	}
}

func TestGreyPumpsAreRecordedAsTheyWereShown(t *testing.T) {
	l := newLab(t)
	l.fault(`reply["levels"] = 5; fire = lambda pattern: [sum(pattern), 0, 7]`)
	l.Pumps = pattern.GreyPumps([][]float32{{0, 0.3, 0.5, 0.7, 1, 1}, {0, 0, 0, 0, 1, 1}})
	_, err := l.Shots(t.Context(), l.Request)
	must(t, err)
	l.Measure = false
	shots, err := l.Shots(t.Context(), l.Request)
	must(t, err)
	want := pattern.GreyPumps([][]float32{{0, 0.25, 0.5, 0.75, 1, 1}, {0, 0, 0, 0, 1, 1}})
	if !reflect.DeepEqual(shots.Pumps, want) || shots.Spectra.Row(0)[0] != 3.5 || len(shots.Warnings) != 1 {
		t.Errorf("got %+v", shots)
	}
	l.Pumps[0] = pattern.Grey{0, 0.31, 0.5, 0.7, 1, 1}.Pump()
	l.fails("other ones")
}

func TestMoreOfTheSamePatternsFiresOnlyTheNewOnes(t *testing.T) {
	l := newLab(t)
	l.Pumps = numbered(8)
	l.shots()
	l.Pumps = numbered(12)
	l.shots()
	l.Pumps, l.Measure = numbered(20), false
	l.fails("for 8 shots", "the other 12 shots would come from")
	l.Measure = true
	fired := l.count("fired")
	whole := l.shots()
	if more := l.count("fired") - fired; more != 8+3 || !slices.Equal(whole.ReferenceShots, []int{0, 8, 8, 12, 12, 16, 20}) {
		t.Errorf("%d more frames gave the references %v", more, whole.ReferenceShots)
	}

	l.Measure = false
	for _, count := range []int{8, 12} { // each record stands alone
		l.Pumps = numbered(count)
		l.Used = func(folder string, _ time.Time) error { return os.RemoveAll(folder) }
		_, err := l.Shots(t.Context(), l.Request)
		must(t, err)
	}
	l.Pumps, l.Used = numbered(20), nil
	if !reflect.DeepEqual(l.shots(), whole) {
		t.Error("the longest record needs the shorter ones")
	}
	l.Pumps = slices.Concat(numbered(21)[1:], numbered(4))
	l.fails("for 24 shots")
}

func TestMorePatternsUnderAListOfSettingsFiresOnlyTheNewOnes(t *testing.T) {
	l := newLab(t)
	l.fault("usual = 1" + settable)
	l.Settings, l.ReferenceEvery = map[string]float64{"power": 2}, 0
	var shots measurement.Shots
	for _, count := range []int{2, 3, 5, 5} {
		l.Pumps = slices.Repeat(numbered(count), 2)
		l.Swept = map[string][]float64{"power": slices.Concat(slices.Repeat([]float64{1}, count), slices.Repeat([]float64{2}, count))}
		var err error
		shots, err = l.Shots(t.Context(), l.Request)
		must(t, err)
	}
	var patterns []float32
	for _, spectrum := range shots.Spectra.Rows() {
		patterns = append(patterns, spectrum[0])
	}
	if !slices.Equal(patterns, []float32{1, 2, 1, 2, 3, 3, 4, 5, 4, 5}) || !slices.Equal(shots.Conditions["power"], []float64{1, 1, 2, 2, 1, 2, 1, 1, 2, 2}) {
		t.Errorf("the patterns %v had the powers %v", patterns, shots.Conditions["power"])
	}
	if fired := l.count("fired"); fired != 10+3*2 {
		t.Errorf("ten shots in three passes took %d frames", fired)
	}

	l.Pumps = slices.Repeat(numbered(7), 2)
	l.Swept = map[string][]float64{"power": {1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2}}
	l.fault("usual = 1\nif turn == 3: sys.exit(1)" + settable)
	l.fails("keeps 12 of the 14")
	l.fault("usual = 1" + settable)
	shots, err := l.Shots(t.Context(), l.Request)
	must(t, err)
	if !reflect.DeepEqual(shots.Pumps[12:], numbered(7)[5:]) || !slices.Equal(shots.Conditions["power"][10:], []float64{1, 1, 2, 2}) {
		t.Errorf("the resumed pass has %v at %v", shots.Pumps[10:], shots.Conditions["power"][10:])
	}
}

func TestADeadPumpStopsTheRunAndItsShotsAreTakenAgain(t *testing.T) {
	l := newLab(t)
	l.Pumps, l.ReferenceEvery, l.Watchdog, l.Tolerance = numbered(60), 0, true, 0.1
	l.fault("exposure, move, drift = int(turn < 8), 0, 0" + laser)
	l.fails("the pump has died", "withdrawn")
	if fired := l.count("fired"); fired > 1+24+8+6 {
		t.Errorf("it died after 24 shots, and %d frames were fired", fired)
	}
	states, err := measurement.Unfinished(t.Context(), l.Dir)
	if err != nil || len(states) != 1 || states[0].Shots > 24 || states[0].Shots < 16 || !strings.Contains(states[0].String(), "of 60 shots") || states[0].Fault == "" {
		t.Fatalf("got %v, %v", states, err)
	}

	l.fault("exposure, move, drift = 1, 0, 0" + laser)
	shots, err := l.Shots(t.Context(), l.Request)
	must(t, err)
	for i, spectrum := range shots.Spectra.Rows() {
		if slices.Max(spectrum) < 900 {
			t.Errorf("shot %d is dark", i+1)
		}
	}
	if states, _ := measurement.Unfinished(t.Context(), l.Dir); len(states) > 0 || shots.Spectra.Len() != 60 {
		t.Errorf("%d shots, and unfinished %v", shots.Spectra.Len(), states)
	}
}

func TestDarknessThatWasAskedForStopsNothing(t *testing.T) {
	const powered = "usual = 1" + settable + "exposure, move, drift = globals().get('power'), 0, 0" + laser
	dark := slices.Repeat([]pattern.Pump{make(pattern.Binary, 6).Pump()}, 24)
	for name, change := range map[string]func(*lab){
		"dark patterns": func(l *lab) { l.Pumps = slices.Concat(numbered(12), dark) },
		"a background":  func(l *lab) { l.Settings = map[string]float64{"power": 0} },
		"a sweep whose highest value is dark": func(l *lab) {
			l.fault(`reply["settings"] = dict(filter=dict(value=0, min=0, max=9))
exposure, move, drift = int(request.get("settings", {}).get("filter", 0) < 9), 0, 0` + laser)
			l.Pumps = slices.Repeat(numbered(52), 2)
			l.Settings, l.Swept = map[string]float64{"filter": 9}, map[string][]float64{"filter": append(make([]float64, 52), slices.Repeat([]float64{9}, 52)...)}
		},
		"a curve that ends in the dark": func(l *lab) {
			l.Pumps = numbered(40)
			l.Settings, l.Swept = map[string]float64{"power": 1}, map[string][]float64{"power": append(slices.Repeat([]float64{1}, 20), make([]float64, 20)...)}
		},
	} {
		l := newLab(t)
		l.Watchdog, l.ReferenceEvery = true, 0
		l.fault(powered)
		change(l)
		if _, err := l.Shots(t.Context(), l.Request); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	l := newLab(t)
	l.Watchdog, l.ReferenceEvery = true, 0
	l.fault("exposure, move, drift = 0, 0, 0" + laser)
	l.fails("no light arrives", "keeps 0 of the 20")
}
