package uses

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/laseflow/laseflow/internal/engine/store"
)

// Tracker gathers the uses of one running program. It is told of each before the program goes
// on, so that the state which it notes is the one that the program meets. It is safe for concurrent use.
//
// What the program itself makes is no use. Paths are absolute, or relative to the workflow's folder.
type Tracker struct {
	*Prober

	searches sync.WaitGroup

	mu      sync.Mutex
	states  States
	files   map[string]*history // by absolute path
	ownDirs []string            // folders that the program made
}

// history is what the program did with one path.
type history struct {
	uses    []Use
	stamp   store.Stamp // when it was first read
	read    bool
	missed  bool // the program looked for it, and it was not there
	opened  bool // for update, which some libraries try before they replace a file
	begun   bool // it was not there when the program opened it for update, as a database is at first
	changed bool // the program may have written to it
	own     bool // all that it holds came from the program
}

// Track starts to follow a program.
func (p *Prober) Track() *Tracker {
	return &Tracker{Prober: p, states: States{}, files: map[string]*history{}}
}

// Dir is the workflow's folder, with its links followed.
func (p *Prober) Dir() string { return p.dir }

// Note adds a use, unless it is known or concerns what the program made.
func (t *Tracker) Note(ctx context.Context, use Use) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch use.Kind {
	case File, Entry, Stamp, Link:
		use.Name = t.behindOwnLinks(use.Name)
		h := t.historyOf(use.Name)
		t.notePath(ctx, use, h)
		if !h.own && entryState(t.Path(use.Name)) == absent {
			h.missed = true
		}
		if use.Kind == File {
			h.opened = false // it does read what was there
		}
	case Glob:
		t.noteGlob(ctx, use.Name)
	case Module, Shadow:
		t.noteSearch(ctx, use)
	case Variable:
		if !saysWhere(use.Name) {
			t.add(ctx, use)
		}
	case Doubt:
		t.states[use.String()] = rand.Text()
	default:
		t.add(ctx, use)
	}
}

// Update notes that the program opens a file both to read and to write it.
func (t *Tracker) Update(ctx context.Context, path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.historyOf(path)
	h.opened = h.opened || !h.read
	t.notePath(ctx, Use{File, path}, h)
	h.changed = true
	if entryState(t.Path(path)) == absent {
		h.own = true
		h.begun = true
	}
}

// Change notes that the program adds to a file, or removes it.
func (t *Tracker) Change(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.historyOf(path)
	h.changed = true
	h.own = h.own || entryState(t.Path(path)) == absent
}

// Replace notes that the program writes a file afresh.
func (t *Tracker) Replace(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.historyOf(path)
	h.changed = true
	h.own = true
	h.begun = false
	if h.opened {
		h.read = false
	}
}

// MakeFolder notes that the program makes a folder, unless that is there.
func (t *Tracker) MakeFolder(path string) {
	t.Change(path)
	t.mu.Lock()
	defer t.mu.Unlock()
	if entryState(t.Path(path)) == absent {
		t.ownDirs = append(t.ownDirs, t.Path(t.clean(path)))
	}
}

// behindOwnLinks follows the links in a folder that the program made, since the folder may go and what they lead to stay.
func (t *Tracker) behindOwnLinks(path string) string {
	whole := t.Path(path)
	if !isWithin(whole, t.ownDirs) {
		return path
	}
	target, err := filepath.EvalSymlinks(whole)
	if err != nil {
		return path
	}
	for _, dir := range t.ownDirs {
		if dir, err := filepath.EvalSymlinks(dir); err == nil && isWithin(target, []string{dir}) {
			return path
		}
	}
	return target
}

func isWithin(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path, dir+"/") })
}

func (t *Tracker) historyOf(path string) *history {
	path = t.Path(t.clean(path))
	if t.files[path] == nil {
		t.files[path] = &history{}
	}
	return t.files[path]
}

func (t *Tracker) notePath(ctx context.Context, use Use, h *history) {
	if h.own {
		return
	}
	if use.Kind == File && !h.read {
		h.read = true
		h.stamp, _ = store.StampOf(t.Path(t.clean(use.Name))) // the zero stamp stands for what is not there
	}
	for _, name := range t.spellings(t.clean(use.Name)) {
		if t.add(ctx, Use{use.Kind, name}) {
			h.uses = append(h.uses, Use{use.Kind, name})
		}
	}
}

// noteSearch lets the program go on, since a large package takes as long to look through as to import.
func (t *Tracker) noteSearch(ctx context.Context, use Use) {
	modules, folders := cutSearch(use.Name)
	for i, dir := range folders {
		folders[i] = t.shorten(dir)
	}
	use.Name = modules + searchedIn + strings.Join(folders, ":")
	t.searches.Go(func() {
		state := t.state(ctx, use)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.states[use.String()] = state
	})
}

func (t *Tracker) noteGlob(ctx context.Context, pattern string) {
	if rest, ok := strings.CutPrefix(pattern, Escape(t.dir)+"/"); ok {
		pattern = rest
	}
	for _, name := range t.spellings(filepath.Clean(pattern)) {
		t.add(ctx, Use{Glob, name})
	}
}

func (t *Tracker) add(ctx context.Context, use Use) (isNew bool) {
	if _, known := t.states[use.String()]; known {
		return false
	}
	t.states[use.String()] = t.state(ctx, use)
	return true
}

// clean is filepath.Clean, but for a .. after a link, which leads out of the link's target.
func (t *Tracker) clean(path string) string {
	last := strings.LastIndex(path, "/../")
	if last < 0 {
		return filepath.Clean(path)
	}
	start, rest := path[:last+len("/..")], path[last+len("/../"):]
	whole := start
	if !filepath.IsAbs(start) {
		whole = t.dir + "/" + start
	}
	if target, err := filepath.EvalSymlinks(whole); err == nil && target != filepath.Clean(whole) {
		return filepath.Join(target, rest)
	}
	return filepath.Clean(path)
}

// spellings gives the names under which a path is looked at again. An absolute path near the workflow's
// folder may be fixed, or built from the script's own place. In a copy of the project those differ, so both count.
func (t *Tracker) spellings(path string) []string {
	path = t.shorten(path)
	top, _, _ := strings.Cut(strings.TrimPrefix(t.dir, "/"), "/")
	if relative, err := filepath.Rel(t.dir, path); err == nil && strings.HasPrefix(path, "/"+top+"/") {
		return []string{path, relative}
	}
	return []string{path}
}

// ForgetChanged drops the uses of the files that the program changed, but for those at some absolute paths.
func (t *Tracker) ForgetChanged(kept map[string]bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for path, h := range t.files {
		if h.changed && !kept[path] {
			h.read = false
			h.missed = false
			h.begun = false
		}
	}
}

// Finish gives the states of all that the program used. It fails if something
// else changed a file after the program had opened it, since no state then tells what was read.
func (t *Tracker) Finish(ctx context.Context) (States, error) {
	t.searches.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetTemporary()
	blind := len(t.states.Doubts()) > 0 // then the program may have changed the file unseen
	for path, h := range t.files {
		if h.changed {
			t.settle(ctx, path, h)
			continue
		}
		stamp, _ := store.StampOf(path)
		if h.read && stamp != h.stamp && !blind && !isDeviceOrFolder(path) {
			return nil, fmt.Errorf("%s changed while the step ran, so its result is not kept", t.shorten(path))
		}
	}
	return t.states, ctx.Err()
}

// forgetTemporary drops all uses within the folders that the program made and has removed again.
func (t *Tracker) forgetTemporary() {
	gone := slices.DeleteFunc(t.ownDirs, func(dir string) bool { return entryState(dir) != absent })
	maps.DeleteFunc(t.files, func(path string, _ *history) bool { return isWithin(path, gone) })
	for name := range t.states.Only(File, Entry, Stamp, Link, Glob) {
		if isWithin(t.Path(Parse(name).Name), gone) {
			delete(t.states, name)
		}
	}
}

func isDeviceOrFolder(path string) bool {
	state := entryState(path)
	return state != absent && state != string(File)
}

// settle decides what remains of the uses of a path that the program changed.
func (t *Tracker) settle(ctx context.Context, path string, h *history) {
	if h.read && h.stamp != (store.Stamp{}) {
		return // it read what was there before
	}
	for _, use := range h.uses {
		delete(t.states, use.String())
	}
	// A program that makes a file because it finds none would read that file the next time.
	if (h.missed || h.begun) && entryState(path) == string(File) {
		for _, name := range t.spellings(path) {
			t.add(ctx, Use{File, name})
		}
	}
}
