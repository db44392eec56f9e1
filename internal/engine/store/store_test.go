package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newStore(t *testing.T) *store.Store { return must(store.Create(t.TempDir())) }

func values(numbers ...float64) []hdf5.Dataset {
	return must(hdf5.Marshal(struct{ Values []float64 }{numbers}))
}

func put(s *store.Store, kind string, numbers ...float64) store.Result {
	return must(s.Put(store.Record{Recipe: store.Recipe{Kind: kind}}, values(numbers...)))
}

// overwrite replaces a file that may be read-only.
func overwrite(path string, content []byte) {
	_ = os.Remove(path)
	check(os.WriteFile(path, content, 0o666))
}

func TestEveryPartOfARecipeButProvenanceChangesItsKey(t *testing.T) {
	one, two := store.DigestOf(values(1)), store.DigestOf(values(2))
	inputs := func(name string, list ...store.Input) store.Recipe {
		return store.Recipe{Inputs: map[string][]store.Input{name: list}}
	}
	seen := map[store.Key]store.Recipe{}
	for _, recipe := range []store.Recipe{
		{},
		{Kind: "a"},
		{Code: map[string]string{"a": "b"}},
		{Params: map[string]string{"a": "b"}},
		{Params: map[string]string{"ab": ""}},
		{Params: map[string]string{"a": "c"}},
		inputs("a", store.Input{Digest: one}),
		inputs("b", store.Input{Digest: one}),
		inputs("a", store.Input{Digest: two}),
		inputs("a", store.Input{Digest: one, At: "seed=1"}),
		inputs("a", store.Input{Digest: one, Simulated: true}),
		inputs("a", store.Input{Digest: one}, store.Input{Digest: two}),
		inputs("a", store.Input{Digest: two}, store.Input{Digest: one}),
	} {
		if other, ok := seen[recipe.Key()]; ok {
			t.Errorf("%v and %v have one key", recipe, other)
		}
		seen[recipe.Key()] = recipe
	}
	if inputs("a", store.Input{Digest: one, Key: store.Recipe{}.Key()}).Key() != inputs("a", store.Input{Digest: one}).Key() {
		t.Error("an input's own key counts, where only its digest should")
	}
}

func TestARecordComesBackWithMetricsThatJSONLacks(t *testing.T) {
	s := newStore(t)
	record := store.Record{Recipe: store.Recipe{Kind: "a"}, Warnings: []string{"κ is large"}, Simulated: true}
	for _, value := range []float64{math.NaN(), math.Inf(-1), 0.1} {
		record.Metrics = append(record.Metrics, store.Metric{Name: "m", Value: store.Float(value)})
	}
	stored := must(s.Put(record, values(1)))
	for _, got := range []store.Result{must(s.Get(record.Recipe.Key())), must(store.ReadFile(stored.Path))} {
		words := strings.Join(got.MetricWords(), ", ")
		if words != "m NaN, m -Inf, m 0.1, (simulated)" || !slices.Equal(got.Warnings, record.Warnings) || got.Digest != store.DigestOf(values(1)) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestTheFirstResultOfAKeyStays(t *testing.T) {
	s := newStore(t)
	put(s, "a", 1)
	second := put(s, "a", 2)
	if got := must(second.Load(t.Context()))[0].Values().([]float64); got[0] != 1 {
		t.Errorf("the result is now %v", got)
	}
	if mode := must(os.Stat(second.Path)).Mode(); mode&0o222 != 0 {
		t.Errorf("its mode is %v", mode)
	}
}

func TestADamagedResultIsNoHitAndOnlyThatIsDiscarded(t *testing.T) {
	for _, length := range []int{1, 50_000} { // the check of a large file is remembered
		for name, damage := range map[string]func(whole, other []byte) []byte{
			"a flipped bit":  func(whole, _ []byte) []byte { whole[len(whole)/2] ^= 1; return whole },
			"cut short":      func(whole, _ []byte) []byte { return whole[:len(whole)-1] },
			"empty":          func(_, _ []byte) []byte { return nil },
			"another result": func(_, other []byte) []byte { return other },
		} {
			s := newStore(t)
			harmed, sound := put(s, "a", make([]float64, length)...), put(s, "b", 1)
			must(s.Get(harmed.Key))
			damaged := damage(must(os.ReadFile(harmed.Path)), must(os.ReadFile(sound.Path)))
			check(atomicfile.WriteCopy(harmed.Path, damaged))
			if _, err := s.Get(harmed.Key); !errors.Is(err, hdf5.ErrDamaged) {
				t.Errorf("%s, of %d values: %v", name, length, err)
			}
			check(errors.Join(s.Discard(harmed.Key), s.Discard(sound.Key)))
			if keys := must(s.Keys()); !slices.Equal(keys, []store.Key{sound.Key}) {
				t.Errorf("%s, of %d values: the store holds %v", name, length, keys)
			}
		}
	}
}

func TestOpeningCreatesNothingAndRefusesANewerFormat(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	_, miss := must(store.Open(dir)).Get(store.Recipe{}.Key())
	if _, err := os.Stat(dir); err == nil || !errors.Is(miss, fs.ErrNotExist) {
		t.Errorf("the folder: %v; the lookup: %v", err, miss)
	}
	must(store.Create(dir))
	overwrite(filepath.Join(dir, "format"), fmt.Append(nil, store.Format+1))
	if _, err := store.Create(dir); err == nil || !strings.Contains(err.Error(), "upgrade laseflow") {
		t.Errorf("got %v", err)
	}
}

func TestAFileCalledFormatIsNeverOverwritten(t *testing.T) {
	for content, refused := range map[string]bool{"my notes": true, "0": false} {
		dir := t.TempDir()
		path := filepath.Join(dir, "format")
		check(os.WriteFile(path, []byte(content), 0o666))
		_, err := store.Create(dir)
		if got := string(must(os.ReadFile(path))); got != content || (err != nil) != refused {
			t.Errorf("%q became %q, with the error %v", content, got, err)
		}
	}
}

func TestACheckpointLastsUntilItsResultIsStored(t *testing.T) {
	s, key := newStore(t), store.Recipe{Kind: "a"}.Key()
	check(errors.Join(s.SaveCheckpoint(key, values(1)), s.SaveCheckpoint(key, values(2))))
	if store.DigestOf(must(s.LoadCheckpoint(key))) != store.DigestOf(values(2)) || !s.HasCheckpoint(key) {
		t.Error("it is not the last one saved")
	}
	put(s, "a", 3)
	if s.HasCheckpoint(key) {
		t.Error("it outlasts the result")
	}
}

func TestALockMakesTheSecondWait(t *testing.T) {
	s, key := newStore(t), store.Recipe{}.Key()
	neverWaits := func() { t.Error("it waits for a lock that is free") }
	unlock := must(s.Lock(t.Context(), key, neverWaits))
	must(s.Lock(t.Context(), store.Recipe{Kind: "other"}.Key(), neverWaits))()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	if _, err := s.Lock(ctx, key, giveUp); !errors.Is(err, context.Canceled) {
		t.Errorf("a lock that is held: %v", err)
	}
	must(s.Lock(t.Context(), key, unlock))()
}

func TestAMemoIsComputedOnceUnlessItFailsOrIsDamaged(t *testing.T) {
	s, calls := newStore(t), 0
	ask := func(question string) string {
		return string(must(s.Memo(question, func() ([]byte, error) {
			calls++
			return fmt.Append(nil, calls), nil
		})))
	}
	_, _ = s.Memo("a", func() ([]byte, error) { return []byte("wrong"), errors.New("it failed") })
	answers := []string{ask("a"), ask("a"), ask("b")}
	for _, path := range must(filepath.Glob(filepath.Join(s.Dir(), "memos", "*"))) {
		overwrite(path, append(must(os.ReadFile(path)), '0'))
	}
	if answers = append(answers, ask("a")); !slices.Equal(answers, []string{"1", "1", "2", "3"}) {
		t.Errorf("the answers are %v", answers)
	}
}

func TestASnapshotSeesAnEditThatKeepsTheSizeAndTheDate(t *testing.T) {
	for _, size := range []int{1, 5 << 20} { // the hash of a large file is remembered
		s, path := newStore(t), filepath.Join(t.TempDir(), "shots.csv")
		snapshot := func(fill byte) store.Snapshot {
			content := bytes.Repeat([]byte{fill}, size)
			old, err := os.Stat(path)
			check(os.WriteFile(path, content, 0o666))
			if err == nil {
				check(os.Chtimes(path, old.ModTime(), old.ModTime()))
			}
			got := must(s.Snapshot(t.Context(), []string{path}))
			if got.Sum != store.Sum(content) {
				t.Errorf("%d bytes of %q have the sum %s", size, fill, got.Sum)
			}
			return got
		}
		first := snapshot('a')
		if !first.Same(must(s.Snapshot(t.Context(), []string{path}))) {
			t.Error("a file that was left alone counts as edited")
		}
		if first.Same(snapshot('b')) || first.Same(snapshot('a')) {
			t.Error("a file that was edited, or edited and put back, counts as left alone")
		}
	}
}

func TestCollectionKeepsWhatIsUsedPlannedOrBeingRun(t *testing.T) {
	s := newStore(t)
	used, planned, running, unneeded := put(s, "used"), put(s, "planned"), put(s, "running"), put(s, "unneeded")
	check(must(s.Begin("finished", nil)).End(true, func(u *store.Usage) { u.Written = map[string]store.Key{"step": used.Key} }))
	run := must(s.Begin("unfinished", nil))
	run.Need(running.Key)
	usersFile := filepath.Join(filepath.Dir(used.Path), "notes.txt")
	overwrite(usersFile, nil)
	collect := func(dryRun bool, want store.Result) {
		t.Helper()
		garbage := must(s.Collect(func(string, []string) ([]store.Key, error) { return []store.Key{planned.Key}, nil }, dryRun))
		_, err := os.Stat(want.Path)
		if len(garbage) != 1 || garbage[0].Path != want.Path || (err == nil) != dryRun {
			t.Errorf("it found %v, and the result %q then gives %v", garbage, want.Recipe.Kind, err)
		}
	}
	collect(true, unneeded)
	collect(false, unneeded)
	run.Drop()
	if _, err := s.Collect(func(string, []string) ([]store.Key, error) { return nil, fs.ErrPermission }, false); err == nil {
		t.Error("it collects without a plan")
	}
	collect(false, running)
	must(os.Stat(usersFile))
}
