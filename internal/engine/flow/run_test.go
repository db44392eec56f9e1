package flow_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/testenv"
)

const chain = `
 a: {use: number, with: {value: 3}}
 b: {use: add, in: {terms: a}, with: {modulo: 2}}
 c: {use: negate, in: {of: b}}`

func (b *bench) write(name, text string) string {
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
	return path
}

func (b *bench) said(text string) {
	b.Helper()
	if !slices.ContainsFunc(b.notices, func(notice string) bool { return strings.Contains(notice, text) }) {
		b.Errorf("no notice has %q: %q", text, b.notices)
	}
	b.notices = nil
}

func TestOnlyWhatAChangeReachesRuns(t *testing.T) {
	b := newBench(t)
	b.expect("a ran, b ran, c ran", chain)
	b.expect("", chain)
	b.expect("a ran, b ran, c ran", chain, "a.value=4")
	b.expect("a ran, b ran", chain, "a.value=5") // 5 and 3 are both odd
	b.expect("b ran, c ran", strings.Replace(chain, ", with: {modulo: 2}", "", 1))
}

func TestTheSameQuestionInOtherWordsIsAHit(t *testing.T) {
	b := newBench(t)
	b.run(" a: {use: number}\n b: {use: negate, in: {of: a, plus: a}}")
	b.expect("", " second: {in: {plus: first, of: first}, use: negate}\n first: {with: {seed: 1.0, value: 1e-3, extras: [], fault: none}, use: number}")
}

func TestTheOrderOfInputsIsPartOfTheKey(t *testing.T) {
	const sources = " a: {use: number}\n b: {use: number, with: {value: 2}}\n"
	b := newBench(t)
	b.run(sources + " c: {use: negate, in: {of: a, plus: b}}")
	b.expect("c ran", sources+" c: {use: negate, in: {of: b, plus: a}}")
}

func TestAFileCountsByItsContent(t *testing.T) {
	for name, padding := range map[string]int{"small": 0, "large, so that its hash is remembered": 5 << 20} {
		t.Run(name, func(t *testing.T) {
			const steps = " a: {use: read, with: {file: in.txt}}"
			b, spaces := newBench(t), strings.Repeat(" ", padding)
			path := b.write("in.txt", "1"+spaces)
			b.expect("a ran", steps)
			then := time.Now().Add(-time.Hour)
			_ = os.Chtimes(path, then, then)
			b.expect("", steps)
			b.write("in.txt", "2"+spaces)
			_ = os.Chtimes(path, then, then)
			if got := b.expect("a ran", steps).value("a"); got != 2 {
				t.Errorf("got %v", got)
			}
			b.dir = t.TempDir()
			b.write("elsewhere/renamed.txt", "2"+spaces)
			b.expect("", steps, "a.file=elsewhere/renamed.txt")
		})
	}
}

func TestAFolderOrGlobCountsByItsNamesAndContents(t *testing.T) {
	const steps = " a: {use: read, with: {file: shots}}\n b: {use: read, with: {file: 'shots/*.txt'}}"
	b := newBench(t)
	b.dir = filepath.Join(b.dir, "[a glob would trip on this]")
	b.write("shots/1.txt", "1")
	second := b.write("shots/2.txt", "2")
	b.expect("a ran, b ran", steps)
	b.write("shots/.DS_Store", "x")
	b.write("shots/._1.txt", "x")
	b.expect("", steps)
	b.write("shots/deeper/3.txt", "3")
	b.expect("a ran", steps)
	_ = os.Rename(second, filepath.Join(b.dir, "shots/0.txt"))
	b.expect("a ran, b ran", steps)
}

func TestTheFileBehindAnExternalLinkCounts(t *testing.T) {
	const steps = " a: {use: read, with: {file: run.h5}}"
	b := newBench(t)
	target := b.write("frames/1.h5", "one")
	testenv.Python(t, "-c", `import sys, h5py; h5py.File(sys.argv[1], "w")["spectra"] = h5py.ExternalLink("frames/1.h5", "d")`, filepath.Join(b.dir, "run.h5"))
	b.expect("a ran", steps)
	b.expect("", steps)
	b.write("frames/1.h5", "other")
	b.expect("a ran", steps)
	_ = os.Remove(target)
	b.expect("a ran", steps)
}

func TestAMissingFileIsRefusedBeforeAnythingRuns(t *testing.T) {
	b := newBench(t)
	b.write("spectra.txt", "1")
	_, err := b.engine.Run(t.Context(), must(build(b.dir, " a: {use: number}\n b: {use: read, with: {file: spectre.txt}}")), "w")
	wantProblem(t, err, `w.yaml:3:30: step "b": parameter "file": there is no file`)
	wantProblem(t, err, `did you mean "spectra.txt"?`)
	if keys := must(b.engine.Store.Keys()); len(keys) > 0 {
		t.Errorf("%d steps ran", len(keys))
	}
}

func TestAFileEditedWhileItsStepRunsIsNotFiledUnderItsOldContent(t *testing.T) {
	const steps = " a: {use: read, with: {file: in.txt}}"
	b := newBench(t)
	b.write("in.txt", "1")
	observe, edited := b.engine.Observe, false
	b.engine.Observe = func(e flow.Event) {
		if observe(e); e.Type == flow.Started && !edited {
			edited = true
			b.write("in.txt", "2")
		}
	}
	if got := b.expect("a ran", steps).value("a"); got != 2 {
		t.Errorf("got %v for the new content", got)
	}
	b.said("in.txt changed while the step ran")
	b.write("in.txt", "1")
	if got := b.expect("a ran", steps).value("a"); got != 1 {
		t.Errorf("got %v for the old content", got)
	}
}

func TestAFileThatNeverHoldsStillFailsItsStep(t *testing.T) {
	b := newBench(t)
	b.write("in.txt", "1")
	b.engine.Observe = func(e flow.Event) {
		if e.Type == flow.Started {
			b.write("in.txt", "2")
			b.write("in.txt", "1")
		}
	}
	b.expect("a failed, b skipped", " a: {use: read, with: {file: in.txt}}\n b: {use: negate, in: {of: a}}")
}

func TestIndependentBranchesFinishAfterAPanic(t *testing.T) {
	const steps = " bad: {use: number, with: {fault: panic}}\n after: {use: negate, in: {of: bad}}" + chain
	b := newBench(t)
	err := b.expect("bad failed, after skipped, a ran, b ran, c ran", steps).of("bad").Err
	if text := err.Error(); !strings.HasPrefix(text, "panic: told to panic") || !strings.Contains(text, "testkinds.go:") || strings.Contains(text, "reflect") {
		t.Errorf("got %v", err)
	}
	b.expect("bad failed, after skipped", steps)
}

func TestIndependentStepsRunAtOnce(t *testing.T) {
	b := newBench(t)
	t.Setenv("TESTKINDS_DIR", b.dir)
	hold, started := b.write("hold-x", ""), 0
	b.engine.Jobs = 2
	b.engine.Observe = func(e flow.Event) {
		if e.Type == flow.Started {
			if started++; started == 2 { // neither ends before both have started
				_ = os.Remove(hold)
			}
		}
	}
	b.expect("a[seed=1] ran, a[seed=2] ran", " a: {use: number, with: {label: x}, sweep: {seed: [1, 2]}}")
}

func TestStepsThatWaitForAnotherProcessHoldUpNoOthers(t *testing.T) {
	const steps = `
 first: {use: number}
 taken: {use: number, sweep: {seed: [2, 3]}}
 twin: {use: number, with: {seed: 2}}
 next: {use: negate, in: {of: first}}
 last: {use: negate, in: {of: next}}`
	known, b := newBench(t).run(steps), newBench(t)
	var unlocks []func()
	for _, name := range []string{"taken[seed=2]", "taken[seed=3]"} {
		unlocks = append(unlocks, must(b.engine.Store.Lock(t.Context(), known.of(name).Result.Key, nil)))
	}
	observe, awaited := b.engine.Observe, 3 // both waits, and the end of the chain
	b.engine.Jobs, b.engine.Observe = 1, func(e flow.Event) {
		if observe(e); e.Type == flow.Noticed || e.Type == flow.Ended && e.Node.Name == "last" {
			if awaited--; awaited == 0 { // the other process gives up
				unlocks[0]()
				unlocks[1]()
			}
		}
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	for i, o := range must(b.engine.Run(ctx, must(build(b.dir, steps)), "w")) {
		if o.Result.Digest != known[i].Result.Digest {
			t.Errorf("%s: %s, %v", o.Node.Name, o.Status, o.Err)
		}
	}
	if len(b.notices) != 2 {
		t.Errorf("got %q", b.notices)
	}
}

func TestDamageIsNoticedSaidAndRecomputed(t *testing.T) {
	flip := func(content []byte, at int) []byte { content[at] ^= 4; return content }
	for _, padding := range []string{"a.padding=0", "a.padding=1000000"} {
		b := newBench(t)
		path := b.run(chain, padding).of("a").Result.Path
		b.expect("", chain, padding)
		for _, damage := range []func([]byte) []byte{
			func(c []byte) []byte { return c[:len(c)/2] },
			func([]byte) []byte { return nil },
			func(c []byte) []byte { return flip(c, len(c)/3) },
			func(c []byte) []byte { return flip(c, len(c)-100) },
			func([]byte) []byte { return must(os.ReadFile(b.run(chain, padding).of("c").Result.Path)) },
		} {
			before, content := must(os.Stat(path)), damage(must(os.ReadFile(path)))
			time.Sleep(10 * time.Millisecond) // a tick of the file system's clock
			_ = os.Chmod(path, 0o666)
			_ = os.WriteFile(path, content, 0o666)
			_ = os.Chtimes(path, before.ModTime(), before.ModTime())
			b.expect("a ran", chain, padding)
			b.said("damaged")
		}
		_ = os.Remove(path)
		b.expect("a ran", chain, padding)
		b.said("missing from the cache")
	}
}

func TestDamageAfterTheLookupIsNoticedBeforeTheDataIsUsed(t *testing.T) {
	b := newBench(t)
	path := b.run(chain).of("a").Result.Path
	observe, damaged := b.engine.Observe, false
	b.engine.Observe = func(e flow.Event) {
		if observe(e); e.Type == flow.Started && !damaged {
			damaged = true
			content := must(os.ReadFile(path))
			content[len(content)/3] ^= 1
			_ = os.Chmod(path, 0o666)
			_ = os.WriteFile(path, content, 0o666)
		}
	}
	if got := b.expect("a ran, b ran, c ran", chain, "b.modulo=10").value("c"); got != -3 {
		t.Errorf("got %v", got)
	}
	b.said("input a: ")
}

func TestAnOutputCannotLeaveItsStepsName(t *testing.T) {
	for _, suffix := range []string{"/../../x", "/../other.pdf", `\x`, "/"} {
		newBench(t).expect("a ran, p failed", " a: {use: number}\n p: {use: print, in: {of: a}}", "p.suffix="+suffix)
	}
}

func TestStatusSaysExactlyWhy(t *testing.T) {
	const steps = chain + "\n f: {use: read, with: {file: in.txt}}"
	b := newBench(t)
	b.write("in.txt", "1")
	expect := func(want, steps string, overrides ...string) {
		t.Helper()
		var got []string
		for _, f := range must(b.engine.Status(t.Context(), must(build(b.dir, steps, overrides...)), "w")) {
			if f.Prospect != flow.WouldReuse {
				got = append(got, f.Node.Name+": "+strings.Join(f.Why, "; "))
			}
		}
		if got := strings.Join(got, " | "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	expect("a: not run before | b: waits on a | c: waits on b | f: not run before", steps)
	result := b.expect("a ran, b ran, c ran, f ran", steps)
	expect("", steps)
	expect("a: seed 1 → 2; value 3 → 0.5 | b: waits on a | c: modulo 0 → 7; waits on b", steps, "a.value=.5", "a.seed=2", "c.modulo=7")
	expect("c: input of changed", strings.Replace(steps, "of: b", "of: a", 1))
	expect("c: kind negate → print", strings.Replace(steps, "negate", "print", 1))
	b.write("in.txt", "2")
	expect("f: file: in.txt changed", steps)
	b.write("other.txt", "3")
	_ = os.Remove(result.of("c").Result.Path)
	expect(`c: its last result is no longer in the cache | f: file "in.txt" → "other.txt"`, steps, "f.file=other.txt")
}

// randomGraph is a workflow whose values come from a small range, so that edits often cancel or repeat.
type randomGraph struct {
	rng   *rand.Rand
	names []string
	lines []func() string
}

func (g *randomGraph) define(i int) {
	rng := g.rng
	value, first, second := rng.IntN(4), rng.IntN(max(i, 1)), rng.IntN(max(i, 1))
	choices := []func() string{
		func() string { return fmt.Sprintf("{use: number, with: {value: %d}}", value) },
		func() string { return fmt.Sprintf("{use: number, with: {value: 1}, sweep: {seed: [%d, 5]}}", value) },
		func() string { return fmt.Sprintf("{use: read, with: {file: %d.txt}}", value) },
		func() string {
			return fmt.Sprintf("{use: add, in: {terms: [%s, %s]}, with: {modulo: %d}}", g.names[first], g.names[second], value)
		},
		func() string {
			return fmt.Sprintf("{use: negate, in: {of: %s, plus: %s}}", g.names[first], g.names[second])
		},
		func() string {
			return fmt.Sprintf("{use: negate, in: {of: %s}, with: {seed: %d}}", g.names[first], value)
		},
	}
	if i == 0 {
		choices = choices[:3]
	}
	g.lines[i] = choices[rng.IntN(len(choices))]
}

func (g *randomGraph) String() string {
	var text string
	for _, i := range g.rng.Perm(len(g.lines)) {
		text += fmt.Sprintf(" %s: %s\n", g.names[i], g.lines[i]())
	}
	return text
}

func TestRandomEditsToRandomGraphsGiveWhatAnEmptyCacheGives(t *testing.T) {
	const size = 7
	for seed := range uint64(10) {
		g := &randomGraph{rng: rand.New(rand.NewPCG(seed, 0)), names: strings.Split("abcdefg", ""), lines: make([]func() string, size)}
		warm := newBench(t)
		for i := range size {
			g.define(i)
			warm.write(fmt.Sprint(i, ".txt"), "0")
		}
		for range 12 {
			switch i, j := g.rng.IntN(size), g.rng.IntN(size); g.rng.IntN(5) {
			case 0:
				g.names[i], g.names[j] = g.names[j], g.names[i]
			case 1:
				warm.write(fmt.Sprint(i%4, ".txt"), fmt.Sprint(j))
			case 2:
				if keys := must(warm.engine.Store.Keys()); len(keys) > 0 {
					_ = os.Remove(warm.engine.Store.Path(keys[g.rng.IntN(len(keys))]))
				}
			default:
				g.define(i)
			}
			cold, steps := newBench(t), g.String()
			cold.dir = warm.dir
			got, want := warm.run(steps), cold.run(steps)
			for i, o := range want {
				if !o.Done() || got[i].Result.Digest != o.Result.Digest || got[i].Result.Key != o.Result.Key {
					t.Fatalf("seed %d, step %s: got %v, want %v, of\n%s", seed, o.Node.Name, got[i], o, steps)
				}
			}
		}
	}
}
