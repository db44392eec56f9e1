package instrument_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/pattern"
)

func Example() {
	const replies = `
read request; echo '{"protocol": 1, "rows": 1, "cols": 2, "max_batch": 10, "wavelengths_nm": [630, 631]}'
read request; echo '{"spectra": [[600, 4200]]}'`
	ctx := context.Background()
	in, err := instrument.Program{Command: []string{"sh", "-c", replies}}.Start(ctx)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer in.Close()
	shots, err := in.Measure(ctx, []pattern.Pump{pattern.Binary{0, 1}.Pump()}, nil)
	fmt.Println(shots.Spectra, err)
	// Output: [[600 4200]] <nil>
}

// mock is testdata/mock.py in a folder of its own, with the given fault.
func mock(t *testing.T, fault string) instrument.Program {
	t.Helper()
	script, err := filepath.Abs("testdata/mock.py")
	dir := t.TempDir()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "fault"), []byte(fault), 0o666)); err != nil {
		t.Fatal(err)
	}
	return instrument.Program{Command: []string{testenv.Interpreter(), "-S", script}, Dir: dir}
}

func noted(p instrument.Program, name string) string {
	text, _ := os.ReadFile(filepath.Join(p.Dir, name))
	return strings.TrimSpace(string(text))
}

func start(t *testing.T, p instrument.Program) *instrument.Instrument {
	t.Helper()
	in, err := p.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = in.Close() })
	return in
}

func TestAnInstrumentMeasuresAndShutsDown(t *testing.T) {
	p := mock(t, `print("x" * 300000, file=sys.stderr); print(); reply["error"] = None; reply["extra"] = 1`)
	in := start(t, p)
	shots, err := in.Measure(t.Context(), pattern.Pumps([]pattern.Binary{{0, 0, 0, 1, 0, 1}, {1, 0, 0, 0, 0, 0}}), nil)
	spectra := shots.Spectra
	if want := [][]float32{{5, 0, 7}, {32, 1, 7}}; err != nil || !reflect.DeepEqual(spectra, want) {
		t.Errorf("got %v, %v; want %v", spectra, err, want)
	}
	if err := in.Close(); err != nil || noted(p, "closed") == "" {
		t.Errorf("it did not shut down cleanly: %v", err)
	}
}

func TestAnInstrumentThatAnswersInDecibelsIsRefused(t *testing.T) {
	_, err := mock(t, `if turn: reply["spectra"] = [[-70, -12.5, -68]] * len(reply["spectra"])`).Check(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "10 ** (level / 10)") {
		t.Errorf("got %v", err)
	}
}

func TestAFaultyInstrumentIsNamedWithItsLogAndLeftStopped(t *testing.T) {
	for fault, want := range map[string]string{
		`reply["protocol"] = 2`:                                                   `"protocol" as 2`,
		`reply["rows"] = 2**40; reply["cols"] = 2**40`:                            "a grid has 1 to",
		`reply["rows"] = "2"`:                                                     "wrong type",
		`del reply["max_batch"]`:                                                  `"max_batch" as 0`,
		`reply["saturation"] = -1`:                                                `"saturation" as -1`,
		`reply["wavelengths_nm"] = []`:                                            `0 "wavelengths_nm"`,
		`reply["wavelengths_nm"] = [630, 632, 631]`:                               "631 at index 2",
		`reply["wavelengths_nm"] = [630, None, 631]`:                              "0 at index 1",
		`reply = dict(error="interlock \x1b[2J open")`:                            "an error: interlock  [2J open",
		`print("Connected to camera")`:                                            `"Connected to camera" in place of a reply`,
		`while True: print("{" * 100000, end="")`:                                 "is longer than",
		`print(json.dumps(reply, indent=1))`:                                      "no line breaks",
		`if turn == 1: print(json.dumps(reply))`:                                  "after its reply",
		`if turn == 1: print(json.dumps(reply), flush=True); time.sleep(0.2)`:     "the same spectra again",
		`if turn: reply = {}`:                                                     `neither "spectra" nor "error"`,
		`if turn: reply["spectra"].pop()`:                                         "2 spectra for 3 patterns",
		`if turn: reply["spectra"][1].pop()`:                                      "2 points, but its hello gave 3",
		`if turn: reply["spectra"][1][1] = None`:                                  "null",
		`if turn: reply["spectra"][1][1] = float("nan")`:                          "NaN",
		`if turn: reply["spectra"][1][1] = 1e300`:                                 "not lists of numbers",
		`if turn: reply["spectra"] = [1, 2, 3]`:                                   "not lists of numbers",
		`if turn: sys.exit(3)`:                                                    "stopped without a reply; it ended with exit status 3",
		`if turn: print('{"spectra": [[1,', end=""); 1/0`:                         "ZeroDivisionError",
		`time.sleep(600)`:                                                         "timed out",
		`while turn: print(flush=True); time.sleep(0.01)`:                         "timed out",
		`if turn: signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)`: "timed out",
		`linger = 600`:                                                            "did not shut down",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			var p instrument.Program
			err := withRisingTimeOut(func(timeout time.Duration) error {
				p = mock(t, fault)
				p.Timeout = timeout
				_, err := p.Check(t.Context(), nil)
				if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "mock.py") || !strings.Contains(err.Error(), "\n  camera is cold") {
					return fmt.Errorf("%s: got %w", fault, err)
				}
				return nil
			})
			if err != nil {
				t.Error(err)
			}
			if pid, _ := strconv.Atoi(noted(p, "started")); pid <= 0 || syscall.Kill(pid, 0) == nil {
				t.Errorf("%s: process %d is still there", fault, pid)
			}
		})
	}
}

// withRisingTimeOut tries something that waits a time-out out. On a busy computer even a sound mock
// may overrun a short one, so a failure is tried again with a longer.
func withRisingTimeOut(try func(timeout time.Duration) error) (err error) {
	for _, timeout := range []time.Duration{time.Second, 5 * time.Second, 30 * time.Second} {
		err = try(timeout)
		if err == nil {
			break
		}
	}
	return err
}

func TestASlowCameraSetsThePaceOfTheTimeOut(t *testing.T) {
	t.Parallel()
	err := withRisingTimeOut(func(timeout time.Duration) error {
		p := mock(t, fmt.Sprintf(`time.sleep(%g * len(request.get("patterns", [])))`, 0.3*timeout.Seconds()))
		p.Timeout = timeout
		in, err := p.Start(t.Context())
		if err != nil {
			return err
		}
		defer in.Close()
		dark := make([]uint8, 6)
		for _, batch := range [][]pattern.Binary{{dark}, {dark, dark, dark, dark}} {
			if _, err := in.Measure(t.Context(), pattern.Pumps(batch), nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestWordsReachTheProgramAsTheyAre(t *testing.T) {
	p := mock(t, `note("words", sys.argv[1:])`)
	p.Command = append(p.Command, "a b", "$HOME; *")
	start(t, p)
	if got := noted(p, "words"); got != `['a b', '$HOME; *']` || !strings.HasSuffix(p.String(), ` "a b" "$HOME; *"`) {
		t.Errorf("%v got the words %s", p, got)
	}
	_, err := instrument.Program{Command: []string{"python3 bridge.py"}}.Start(t.Context())
	if err == nil || !strings.Contains(err.Error(), "a list of words") {
		t.Errorf("a command in one word gave %v", err)
	}
}

func TestTheProgramHasNoLockOfOursAndHearsNoCtrlC(t *testing.T) {
	p := mock(t, `note("seen", (os.getsid(0) == os.getpid(), [fd for fd in range(200) if os.path.exists(f"/dev/fd/{fd}") and os.path.samestat(os.fstat(fd), os.stat("lock"))]))`)
	lock := flock.New(filepath.Join(p.Dir, "lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	start(t, p)
	if got := noted(p, "seen"); got != "(True, [])" {
		t.Errorf("its own session, and its handles on the lock: %s", got)
	}
}

// bridge is the shipped bridge, filled in with a camera whose frames show the given pattern.
func bridge(t *testing.T, frame string) instrument.Program {
	t.Helper()
	source := strings.NewReplacer(
		"# Import and open your drivers here", `shown = [[[0]]]; os.system("echo driver loaded") #`,
		`raise NotImplementedError("fill in show()")`, `print("showing"); shown.append(pattern)`,
		`raise NotImplementedError("fill in read_spectrum()")`, `return range(620, 623), [600, sum(map(sum, `+frame+`)), 600]`,
	).Replace(instrument.Bridge)
	return instrument.Program{Command: []string{testenv.Interpreter(), "-S", "-c", source}}
}

func TestTheBridgeKeepsToTheProtocolWhateverItsDriversPrint(t *testing.T) {
	report, err := bridge(t, "shown[-1]").Check(t.Context(), nil)
	if err != nil || !report.InStep() || report.Batch() != 100 || report.Light != [3]float64{400, 660, 400} {
		t.Errorf("got %+v, %v", report, err)
	}
	if report, err := bridge(t, "shown[-2]").Check(t.Context(), nil); err != nil || report.InStep() {
		t.Errorf("a camera that is one frame behind gave %v, %v", report.Light, err)
	}
}

func TestAnEmptyBridgeSaysWhatToFillIn(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "bridge.py"), []byte(instrument.Bridge), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := instrument.Program{Command: []string{testenv.Interpreter(), "bridge.py"}, Dir: dir}.Check(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "an error: NotImplementedError: fill in show()") {
		t.Errorf("got %v", err)
	}
}

// The bridge stands at the far end of a lost ssh connection: its pipes close, and no signal comes.
func TestAHungBridgeGoesDarkAndEndsWithItsInput(t *testing.T) {
	source := strings.NewReplacer(
		"ROWS, COLS = 26, 30", "ROWS, COLS = 1, 2",
		"BATCH_GRACE, SHOT_GRACE = 8, 3", "BATCH_GRACE, SHOT_GRACE = 8, 0.2",
		"# Import and open your drivers here", `note = lambda text: print(text, file=open("shown", "a"), flush=True); atexit.register(note, "closed") #`,
		`raise NotImplementedError("fill in show()")`, `print("showing λ"); note(pattern)`,
		`raise NotImplementedError("fill in read_spectrum()")`, `time.sleep(600)`,
	).Replace(instrument.Bridge)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.Interpreter(), "-S", "-c", source)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "PYTHONIOENCODING=cp1252", "PYTHONUNBUFFERED=")
	input, inputErr := cmd.StdinPipe()
	log, logErr := cmd.StderrPipe()
	if err := errors.Join(inputErr, logErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(input, `{"op": "measure", "patterns": [[1, 1]]}`)
	if line, err := bufio.NewReader(log).ReadString('\n'); line != "showing λ\n" {
		t.Errorf("while it hangs, its log has %q (%v)", line, err)
	}
	_, _ = log.Close(), input.Close()
	_ = cmd.Wait() // it says that it gave up
	shown, _ := os.ReadFile(filepath.Join(cmd.Dir, "shown"))
	if string(shown) != "[[1, 1]]\n[[0, 0]]\nclosed\n" || ctx.Err() != nil {
		t.Errorf("it showed %q (%v)", shown, ctx.Err())
	}
}

func TestTheBridgeAppliesSettingsAndReadsMeters(t *testing.T) {
	p := bridge(t, "shown[-1]")
	p.Command[3] = strings.NewReplacer(
		`# "power": {`, `"power": {`,
		`raise NotImplementedError("fill in apply()")`, `shown[0].append(value)`,
		"    return {}\n", "    return {'pulse_energy': shown[0][-1], 'missed': None}\n",
	).Replace(p.Command[3])
	report, err := p.Check(t.Context(), map[string]float64{"power": 1.5})
	if err != nil || !reflect.DeepEqual(report.Readings, map[string]float64{"pulse_energy": 1.5}) || report.Settings["power"].Max != 2 || report.Warnings != nil {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestACameraThatClipsFailsTheCheck(t *testing.T) {
	const camera = `
if turn: reply["spectra"] = [[min(600 + x % 7 + 90000 * p[0] * (x < wide), top) for x in range(200)] for p in request["patterns"]]
else: reply.update(wavelengths_nm=list(range(600, 800)), saturation=stated)`
	for setUp, want := range map[string]string{
		"20, 65535, 65535": "clips 20 of the 200",
		"20, 65535, 0":     "clips 20 of the 200",
		"20, 60000, 65535": "seems to clip at 60000",
		"2, 65535, 65535":  "clipped at 2 of its points",
	} {
		report, err := mock(t, "wide, top, stated = "+setUp+camera).Check(t.Context(), nil)
		if got := fmt.Sprint(report.Fault(), report.Warnings); err != nil || !strings.Contains(got, want) || (report.Fault() == nil) != (setUp[1] == ',') {
			t.Errorf("%s: got %s, %v", setUp, got, err)
		}
	}
}
