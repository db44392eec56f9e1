package uses

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/laseflow/laseflow/internal/engine/store"
)

const sumPrefix = "sha256:"

// Prober finds the present states of uses. It starts no program, and is safe for concurrent use.
type Prober struct {
	store *store.Store
	dir   string // the workflow's folder, with its links followed, as a program sees it
	known sync.Map
}

// NewProber returns a prober for one run of the workflow in a folder. It looks at each module and program
// once. Its trackers look at an installed package again after something was installed beside it.
func NewProber(s *store.Store, dir string) *Prober {
	dir, _ = filepath.Abs(dir) // fails only without a working directory, and then so does every path
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	return &Prober{store: s, dir: dir}
}

// once remembers what find gives for a question, while the file or folder at path keeps its stamp, or for good if path is empty.
func once[T any](p *Prober, question, path string, find func() T) T {
	type key struct {
		question, path string
		stamp          store.Stamp
	}
	var stamp store.Stamp
	if path != "" {
		stamp, _ = store.StampOf(path) // the zero stamp stands for what is not there
	}
	answer, _ := p.known.LoadOrStore(key{question, path, stamp}, sync.OnceValue(find))
	return answer.(func() T)()
}

// Path is the absolute path of a name.
func (p *Prober) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir, name)
}

// States finds the states of the uses that are named as by [Use.String].
func (p *Prober) States(ctx context.Context, names []string) States {
	states := make(States, len(names))
	var files, paths []string
	for _, name := range names {
		use := Parse(name)
		switch {
		case use.Kind == File && entryState(p.Path(use.Name)) == string(File):
			files = append(files, name)
			paths = append(paths, p.Path(use.Name))
		case slices.Contains([]Kind{Module, Shadow, Program, Interpreter}, use.Kind): // which many steps share
			states[name] = once(p, name, "", func() string { return p.state(ctx, use) })
		default:
			states[name] = p.state(ctx, use)
		}
	}
	sums, err := p.store.Sums(ctx, paths) // together, so that one memo spares reading them all
	for i, name := range files {
		if err == nil {
			states[name] = sumPrefix + sums[i]
		} else {
			states[name] = p.fileState(ctx, paths[i])
		}
	}
	return states
}

func (p *Prober) state(ctx context.Context, use Use) string {
	switch use.Kind {
	case File:
		return p.fileState(ctx, p.Path(use.Name))
	case Entry:
		return entryState(p.Path(use.Name))
	case Stamp:
		return stampState(p.Path(use.Name))
	case Link:
		return linkState(p.Path(use.Name))
	case Glob:
		return store.Sum([]byte(strings.Join(p.Matches(use.Name), "\x00")))
	case Variable:
		return variableState(use.Name)
	case Program, Interpreter:
		return p.programState(ctx, use.Name)
	case Module:
		return p.moduleState(ctx, use.Name)
	case Shadow:
		return p.shadowState(use.Name)
	}
	return ""
}

func entryState(path string) string {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return absent
	case err != nil:
		return unreadable
	case info.IsDir():
		return folder
	case info.Mode().IsRegular():
		return string(File)
	}
	return "device" // or a pipe, which a probe must not read
}

func (p *Prober) fileState(ctx context.Context, path string) string {
	if state := entryState(path); state != string(File) {
		return state
	}
	sums, err := p.store.Sums(ctx, []string{path})
	if err != nil {
		return unreadable
	}
	return sumPrefix + sums[0]
}

func stampState(path string) string {
	stamp, err := store.StampOf(path)
	if state := entryState(path); err != nil || state != string(File) {
		return state
	}
	return fmt.Sprintf("%d bytes at %d ns", stamp.Size, stamp.Modified)
}

func linkState(path string) string {
	target, err := os.Readlink(path)
	if err != nil {
		return entryState(path)
	}
	return "to " + target
}

// placeVariables tell where and on how many cores a step runs, or differ from one terminal to the next.
// They are no part of a key, though a script that copies its environment for a program reads them all.
var placeVariables = strings.Fields(`
	HOSTNAME TMPDIR CUDA_VISIBLE_DEVICES LASEFLOW_STEP SLURM* *_NUM_THREADS
	_ PWD OLDPWD SHLVL SSH_* DISPLAY XAUTHORITY XDG_SESSION_* DBUS_SESSION_BUS_ADDRESS SECURITYSESSIONID XPC_*
	TERM TERM_SESSION_ID TERM_PROGRAM* COLORTERM WINDOWID STY TMUX* ITERM_* GNOME_TERMINAL_* KONSOLE_* WT_SESSION VSCODE_* JPY_*`)

func saysWhere(variable string) bool {
	return slices.ContainsFunc(placeVariables, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, variable) // the patterns are sound
		return matches
	})
}

// variableState is a hash, since results are shared and a variable may hold a secret.
func variableState(name string) string {
	if name == "*" {
		var names []string
		for _, assignment := range os.Environ() {
			if name, _, _ := strings.Cut(assignment, "="); !saysWhere(name) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return store.Sum([]byte(strings.Join(names, "=")))
	}
	value, set := os.LookupEnv(name)
	if !set {
		return absent
	}
	return store.Sum([]byte(name + "=" + value))
}

// Locate finds the program that a command's first word names: on the PATH or, if it has a slash, from the workflow's folder.
func (p *Prober) Locate(word string) (string, error) {
	if strings.Contains(word, "/") {
		word = p.Path(ExpandHome(word))
	}
	return exec.LookPath(word)
}

// ExpandHome writes out a path that starts with ~/.
func ExpandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path
	}
	home, _ := os.UserHomeDir() // without one, nothing is found there
	return filepath.Join(home, rest)
}

// programState holds the program's place as well as its content: two virtual
// environments link to one interpreter, and give it different packages.
func (p *Prober) programState(ctx context.Context, word string) string {
	path, err := p.Locate(word)
	if err != nil {
		return absent
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	content := once(p, "content", path, func() string { return p.fileState(ctx, path) })
	return p.shorten(path) + " " + content
}

// shorten makes a path within the workflow's folder relative to that.
func (p *Prober) shorten(path string) string {
	if relative, err := filepath.Rel(p.dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
