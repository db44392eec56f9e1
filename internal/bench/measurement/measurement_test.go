package measurement_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// lab is a folder with the mock instrument, and a request for 20 shots with a reference every 8.
// A whole record of that has 9 files: R 4 4 R 4 4 R 4 R.
type lab struct {
	*testing.T
	home string // of the mock
	measurement.Archive
	measurement.Request
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// numbered makes patterns of 2×3 that are the numbers from 1 in binary.
func numbered(count int) []pattern.Pump {
	patterns := h5.NewArray[uint8](count, 2, 3)
	for i := range patterns.Data {
		patterns.Data[i] = uint8((i/6 + 1) >> (5 - i%6) & 1)
	}
	return pattern.Pumps(patterns.Rows())
}

func newLab(t *testing.T) *lab {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	must(t, os.CopyFS(dir, os.DirFS("../instrument/testdata")))
	return &lab{t, dir, measurement.Archive{Dir: filepath.Join(dir, "measurements"), Measure: true}, measurement.Request{
		Sample: "chip 1/../a", Take: 1, Rows: 2, Cols: 3, Pumps: numbered(20), ReferenceEvery: 8,
		Program: instrument.Program{Command: []string{testenv.Interpreter(), "-S", "mock.py"}, Dir: dir},
	}}
}

func (l *lab) fault(python string) {
	must(l.T, os.WriteFile(filepath.Join(l.home, "fault"), []byte(python), 0o666))
}

// count is how many lines the mock has put in one of its files.
func (l *lab) count(name string) int {
	text, _ := os.ReadFile(filepath.Join(l.home, name))
	return strings.Count(string(text), "\n")
}

func (l *lab) files() []string {
	files, err := filepath.Glob(filepath.Join(l.Dir, "*", "*.h5"))
	must(l.T, err)
	return files
}

func (l *lab) contents() map[string]string {
	contents := map[string]string{}
	for _, path := range l.files() {
		data, err := os.ReadFile(path)
		must(l.T, err)
		contents[path] = string(data)
	}
	return contents
}

// shots asks for the request, and checks the answer and that no file has changed.
func (l *lab) shots() measurement.Shots {
	l.Helper()
	before := l.contents()
	shots, err := l.Shots(l.Context(), l.Request)
	must(l.T, err)
	after := l.contents()
	for path, data := range before {
		if after[path] != data {
			l.Errorf("%s was changed or removed", path)
		}
	}
	if !reflect.DeepEqual(shots.Pumps, l.Pumps) {
		l.Fatalf("the patterns are %v", shots.Pumps)
	}
	const pattern, time = 0, 1
	for i, spectrum := range shots.Spectra.Rows() {
		next, _ := slices.BinarySearch(shots.ReferenceShots, i+1)
		opening, closing := shots.References.Row(next-1), shots.References.Row(next)
		if spectrum[pattern] != float32(i+1) || opening[pattern] != 63 || closing[pattern] != 63 || opening[time] > spectrum[time] || closing[time] < spectrum[time] {
			l.Fatalf("shot %d is %v, between the references %v and %v", i, spectrum, opening, closing)
		}
	}
	return shots
}

// fails asks for the request, and returns the error, which holds each wanted text.
func (l *lab) fails(want ...string) string {
	l.Helper()
	_, err := l.Shots(l.Context(), l.Request)
	for _, text := range want {
		if err == nil || !strings.Contains(err.Error(), text) {
			l.Fatalf("got %v, want %q", err, text)
		}
	}
	return err.Error()
}

func flipBit(t *testing.T, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	data[len(data)/2] ^= 1
	must(t, errors.Join(os.Remove(path), os.WriteFile(path, data, 0o444)))
}

func TestShotsAreFiredOnceWithTheirReferences(t *testing.T) {
	l := newLab(t)
	var progress []int
	l.Progress = func(done, total int) { progress = append(progress, done, total) }
	first := l.shots()
	if !slices.Equal(first.ReferenceShots, []int{0, 8, 16, 20}) || !slices.Equal(first.Axis, []float64{632, 631, 630}) || first.Saturation != 4095 || first.Simulated || first.Warnings != nil {
		t.Errorf("got %+v", first)
	}
	l.Measure = false
	if !reflect.DeepEqual(l.shots(), first) || l.count("fired") != 24 || l.count("started") != 1 || l.count("closed") != 1 || len(l.files()) != 9 {
		t.Errorf("%d frames in %d starts gave %v", l.count("fired"), l.count("started"), l.files())
	}
	if want := []int{0, 20, 4, 20, 8, 20, 12, 20, 16, 20, 20, 20}; !slices.Equal(progress, want) {
		t.Errorf("progress was %v", progress)
	}
	if info, err := os.Stat(l.files()[0]); err != nil || info.Mode()&0o222 != 0 {
		t.Errorf("a batch can be written to (%v)", err)
	}
}

func TestNothingStartsWithoutLeave(t *testing.T) {
	l := newLab(t)
	l.Measure = false
	l.fails("--measure", "-S mock.py for 20 shots and 4 references")
	_, err := l.Shots(t.Context(), l.Request)
	if _, statErr := os.Stat(l.Dir); !errors.Is(err, measurement.ErrNotMeasured) || l.count("started") > 0 || statErr == nil {
		t.Errorf("%v, after %d starts", err, l.count("started"))
	}
}

func TestOnlyTheSameRequestIsAnsweredAndOthersHearHowTheyDiffer(t *testing.T) {
	l := newLab(t)
	first, same := l.shots(), l.Request
	l.Measure = false
	for want, change := range map[string]func(){
		"it is take 1, not take 2":          func() { l.Take = 2 },
		"its command is":                    func() { l.Program.Command = []string{"ssh", "table"} },
		"20 patterns of 2×3, not 8 of 2×3":  func() { l.Pumps = numbered(8) },
		"20 patterns of 2×3, not 20 of 3×2": func() { l.Rows, l.Cols = 3, 2 },
		"as many patterns, but other ones":  func() { l.Pumps = numbered(21)[1:] },
	} {
		l.Request = same
		change()
		l.fails(want, filepath.Dir(l.files()[0]), "import-shots", "measurement:")
	}
	l.Request = same
	l.Sample = "chip 1 a"
	if text := l.fails("--measure"); strings.Contains(text, "differ") {
		t.Errorf("another sample's record is offered: %s", text)
	}

	l.Request = same
	l.ReferenceEvery, l.Program.Timeout = 5, time.Hour
	if warnings := l.shots().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "8 shots between two references") {
		t.Errorf("the warnings are %q", warnings)
	}
	l.Measure, l.Take = true, 2
	if second := l.shots(); second.Spectra.Row(0)[1] <= first.References.Row(3)[1] {
		t.Error("take 2 holds shots of take 1")
	}
}

func TestARecordSurvivesAMoveAndARename(t *testing.T) {
	l := newLab(t)
	want, moved := l.shots(), filepath.Join(t.TempDir(), "elsewhere")
	must(t, os.Rename(filepath.Dir(l.files()[0]), filepath.Join(l.Dir, "the good one")))
	must(t, os.WriteFile(filepath.Join(l.Dir, "notes.txt"), nil, 0o666))
	must(t, os.Rename(l.Dir, moved))
	l.Archive, l.Program.Dir = measurement.Archive{Dir: moved}, moved
	if !reflect.DeepEqual(l.shots(), want) {
		t.Error("the shots have changed")
	}
}

func TestEachBatchIsOnDiskBeforeTheNextIsAskedFor(t *testing.T) {
	l := newLab(t)
	l.fault(`import glob; assert len(glob.glob("measurements/*/*.h5")) == max(0, turn - 1)`)
	l.shots()
}

func TestACrashAtAnyBatchCostsThatBatchAndAFreshReference(t *testing.T) {
	for turn, c := range []struct {
		kept, frames int
		references   []int
	}{
		{0, 25, []int{0, 8, 16, 20}}, {0, 29, []int{0, 8, 16, 20}}, {4, 29, []int{0, 4, 8, 16, 20}},
		{8, 25, []int{0, 8, 16, 20}}, {8, 29, []int{0, 8, 8, 16, 20}}, {12, 29, []int{0, 8, 12, 16, 20}},
		{16, 25, []int{0, 8, 16, 20}}, {16, 29, []int{0, 8, 16, 16, 20}}, {20, 25, []int{0, 8, 16, 20}},
	} {
		l := newLab(t)
		l.fault(fmt.Sprintf(`if turn == %d: sys.exit("lost the camera")`, turn+1))
		l.fails("lost the camera")
		l.Measure = false
		l.fails(fmt.Sprintf("for %d shots", 20-c.kept))
		l.fault("")
		l.Measure = true
		if got := l.shots().ReferenceShots; !slices.Equal(got, c.references) || l.count("fired") != c.frames {
			t.Errorf("after a crash in batch %d: references at %v, and %d frames in all", turn+1, got, l.count("fired"))
		}
	}
}

func TestAnInterruptKeepsTheBatchInFlightAndShutsDownCleanly(t *testing.T) {
	l := newLab(t)
	l.fault("if turn == 2: note('waiting')\nwhile turn == 2 and not read('interrupted'): time.sleep(0.005)")
	ctx, interrupt := context.WithCancel(t.Context())
	var user errgroup.Group
	user.Go(func() error {
		for l.count("waiting") == 0 && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		interrupt()
		return os.WriteFile(filepath.Join(l.home, "interrupted"), []byte("yes"), 0o666)
	})
	_, err := l.Shots(ctx, l.Request)
	interrupt()
	must(t, user.Wait())
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "keeps 4 of the 20 shots") || l.count("fired") != 5 || l.count("closed") != 1 {
		t.Errorf("got %v, after %d frames and %d clean shutdowns", err, l.count("fired"), l.count("closed"))
	}
}

func TestAResumedRecordRefusesAChangedInstrument(t *testing.T) {
	l := newLab(t)
	l.fault("if turn == 3: sys.exit(1)")
	l.fails("keeps 4 of the 20 shots")
	before, fired := l.contents(), l.count("fired")
	for change, want := range map[string]string{
		`reply.update(rows=3, cols=2)`:       "3 rows and 2 cols",
		`reply["wavelengths_nm"][0] += 0.01`: "axis of instrument",
		`reply["wavelengths_nm"].pop()`:      "to 2 points",
		`reply["saturation"] = 255`:          "from 4095 to 255",
	} {
		l.fault(change)
		l.fails(want)
	}
	if !maps.Equal(l.contents(), before) || l.count("fired") != fired {
		t.Error("a changed instrument fired")
	}
}

func TestADamagedBatchIsReportedAndKeptAndItsStretchTakenAgain(t *testing.T) {
	l := newLab(t)
	original, damaged := l.shots(), l.files()[4]
	flipBit(t, damaged)
	l.Measure = false
	l.fails(damaged, "checksum", "for 8 shots and 2 references", "12 intact shots")

	partial, err := measurement.Read(t.Context(), l.files())
	if err != nil || partial.Spectra.Row(8)[0] != 17 || !slices.Equal(partial.ReferenceShots, []int{0, 8, 8, 12}) || len(partial.Warnings) != 2 {
		t.Errorf("what is intact reads as %+v, %v", partial, err)
	}

	l.Measure = true
	mended := l.shots()
	if !slices.Equal(mended.ReferenceShots, []int{0, 8, 8, 16, 16, 20}) || l.count("fired") != 34 || len(mended.Warnings) != 1 || !strings.Contains(mended.Warnings[0], damaged) {
		t.Errorf("%d frames gave references at %v, with warnings %q", l.count("fired"), mended.ReferenceShots, mended.Warnings)
	}
	flipBit(t, damaged)
	if !reflect.DeepEqual(l.shots(), original) {
		t.Error("restoring the file did not restore the measurement")
	}
}

func TestAnyRunOfCrashesDamageAndLossEndsInARightMeasurement(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	l := newLab(t)
	for range 25 {
		l.fault(fmt.Sprintf("if turn == %d: sys.exit(1)", 2+random.IntN(8)))
		if _, err := l.Shots(t.Context(), l.Request); err == nil {
			l.shots()
		}
		files := l.files()
		switch victim := files[len(files)-1-random.IntN(min(9, len(files)))]; random.IntN(3) {
		case 0:
			flipBit(t, victim)
		case 1:
			must(t, os.Remove(victim))
		}
	}
	l.fault("")
	l.shots()
}

func TestOneInstrumentIsNeverDrivenTwiceAtOnce(t *testing.T) {
	l := newLab(t)
	l.fault(`assert len(read("started").split()) == len(read("closed").split()) + 1`)
	otherCommand, otherArchive := l.Request, l.Archive
	otherCommand.Program.Command = append(slices.Clone(l.Program.Command), "--exposure=2")
	otherArchive.Dir += "-of-another-workflow"
	race := func(archives []measurement.Archive, requests ...measurement.Request) {
		var steps errgroup.Group
		for i, request := range requests {
			steps.Go(func() error {
				_, err := archives[i%len(archives)].Shots(t.Context(), request)
				return err
			})
		}
		must(t, steps.Wait())
	}
	race([]measurement.Archive{l.Archive}, l.Request, l.Request, otherCommand)
	l.Take = 2
	race([]measurement.Archive{l.Archive, otherArchive}, l.Request, l.Request)
	if l.count("started") != 4 {
		t.Errorf("four different measurements took %d starts", l.count("started"))
	}
}

func TestShotsStandThoughTheInstrumentEndsBadly(t *testing.T) {
	l := newLab(t)
	l.fault(`linger = "no number"`)
	if warnings := l.shots().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "TypeError") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestForeignFilesAreRefused(t *testing.T) {
	l := newLab(t)
	l.shots()
	l.Take = 2
	l.shots()
	if _, err := measurement.Read(t.Context(), l.files()); err == nil || !strings.Contains(err.Error(), "another measurement") {
		t.Errorf("two measurements read as one: %v", err)
	}
	datasets, err := hdf5.Marshal(struct{ Format int }{3})
	must(t, err)
	file, err := os.Create(filepath.Join(filepath.Dir(l.files()[9]), "000010.h5"))
	must(t, err)
	must(t, errors.Join(hdf5.Write(file, hdf5.Contents{Datasets: datasets}), file.Close()))
	l.fails("format 3", "upgrade")
	if _, err := measurement.Read(t.Context(), []string{"notes.txt"}); err == nil {
		t.Error("a folder without batches was read")
	}
}

// The record in testdata has format 1, which every later version must still answer from.
func ExampleArchive() {
	shots, err := measurement.Archive{Dir: "testdata"}.Shots(context.Background(), measurement.Request{
		Sample:  "format-1",
		Program: instrument.Program{Command: []string{"python3", "mock.py"}},
		Take:    1,
		Rows:    2, Cols: 3, Pumps: numbered(2),
	})
	fmt.Println(shots.Axis, shots.Spectra.Rows(), shots.References.Rows(), shots.ReferenceShots, shots.Saturation, err)
	// Output: [632 631 630] [[1 1 7] [2 2 7]] [[63 0 7] [63 3 7]] [0 2] 4095 <nil>
}
