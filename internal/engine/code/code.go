// Package code identifies the code of a function, from source that is embedded in the binary.
//
// An identity covers, as tokens and without comments or tests:
//
//  1. every declaration that the function names, and so on from those, in any package with source.
//     A type brings the methods that can be called, and a variable the files that it embeds;
//  2. the code that may write to a variable among those, and the start-up code that reaches such a writer;
//  3. of each package that it enters, the init functions, the blank imports, the assembly, and the C if that is called;
//  4. the version of Go, and of each module that the library packages among all those import.
//
// Where any of that cannot be known, the hash of the executable stands in. Where not even
// that determines the result, the identity is a new one each time that it is asked for.
package code

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// Identity holds a hash for each package, for "Go" and for "libraries", or one for [Executable].
type Identity map[string]string

// Executable is the one part of the identity of code whose source is not all there.
const Executable = "the executable"

// everyTime is the part of an identity that never repeats. Its value is the reason, and then a line of random text.
const everyTime = "what no source shows"

// RunsEveryTime says why the function's results cannot be used again. It returns "" if they can.
func (id Identity) RunsEveryTime() string {
	why, _, _ := strings.Cut(id[everyTime], "\n")
	return why
}

// Memo returns what compute gave before for the same question, or calls it.
type Memo func(question string, compute func() ([]byte, error)) ([]byte, error)

// Library is the source of the module that the engine is part of.
type Library struct {
	build build
	base  *source
	mu    sync.Mutex // guards the parsed packages
}

// New takes the files of a module, go.mod among them, and its path.
func New(module string, files fs.FS) *Library {
	return &Library{build: linked(), base: newSource(module, files)}
}

// Prepare starts to hash the library's source, which the first identity would otherwise wait for.
func (l *Library) Prepare() { go l.base.fingerprint() }

// errUnknown makes the executable's hash stand in.
var errUnknown = errors.New("the code cannot be identified from source")

// symbol is what the binary knows of a function.
type symbol struct {
	pkg, name string // "main", "double.func1"
	file      string
	line      int
}

var literalName = regexp.MustCompile(`\.(func|gowrap)?\d+$`)

func symbolOf(function reflect.Value) symbol {
	f := runtime.FuncForPC(function.Pointer())
	full, _, generic := strings.Cut(f.Name(), "[")
	dir, last := path.Split(full)
	pkg, name, _ := strings.Cut(last, ".")
	if generic {
		name += f.Name()[len(full):]
	}
	file, line := f.FileLine(f.Entry())
	return symbol{dir + strings.ReplaceAll(pkg, "%2e", "."), name, file, line}
}

// Func identifies a function. Own is the source of the function's module, or of
// its package, where that is not the library's; it may be nil.
//
// It refuses a function whose result depends on values that no source shows: a
// closure, a method value, or one that reads a variable that other code sets.
func (l *Library) Func(function reflect.Value, own fs.FS, memo Memo) (Identity, error) {
	s := symbolOf(function)
	if strings.HasSuffix(s.name, "-fm") {
		return nil, errors.New("its function is a method value, and no source shows the receiver; use a plain function with parameters")
	}
	literal := literalName.MatchString(s.name)
	identity, err := l.identify(s, own, memo, fmt.Sprint("func ", s.pkg, s.name, path.Base(s.file), s.line), func(r *reach) error {
		if literal {
			return r.literal(path.Base(s.file), s.line)
		}
		return r.function(s.name, s.line)
	})
	switch {
	case !errors.Is(err, errUnknown):
		return identity, err
	case literal && !errors.Is(err, errPartial):
		return nil, errors.New("its function is a literal, which without its source cannot be told from a closure; declare it as a named function")
	}
	return executableIdentity(s.pkg + "." + s.name)
}

// Type identifies the methods of the type that function returns.
func (l *Library) Type(function reflect.Value, own fs.FS, memo Memo) (Identity, error) {
	s, t := symbolOf(function), function.Type().Out(0)
	if t.PkgPath() != s.pkg {
		s, own = symbol{pkg: t.PkgPath()}, nil
	}
	identity, err := l.identify(s, own, memo, "type "+t.PkgPath()+"."+t.Name(), func(r *reach) error { return r.named(t.Name()) })
	if errors.Is(err, errUnknown) {
		return executableIdentity(t.String())
	}
	return identity, err
}

// identify follows the code from where start begins, in the package of s.
func (l *Library) identify(s symbol, own fs.FS, memo Memo, what string, start func(*reach) error) (Identity, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sources, home := l.locate(s, own)
	question := []string{"code 2", what, home, l.build.fingerprint}
	for _, src := range sources {
		question = append(question, src.fingerprint())
	}
	answer, err := memo(strings.Join(question, "\n"), func() ([]byte, error) {
		r, err := newReach(l.build, sources, home)
		if err == nil {
			err = start(r)
		}
		if err != nil {
			return nil, err
		}
		identity, err := r.identity()
		if err != nil {
			return nil, err
		}
		return json.Marshal(identity)
	})
	if err != nil {
		return nil, err
	}
	var identity Identity
	err = json.Unmarshal(answer, &identity)
	if identity[everyTime] != "" {
		identity[everyTime] += "\n" + rand.Text()
	}
	return identity, err
}

// locate returns the sources that s may draw on, and the import path of its package.
func (l *Library) locate(s symbol, own fs.FS) (sources []*source, home string) {
	sources, home = []*source{l.base}, s.pkg
	if home == "main" {
		home = l.build.main
	}
	if own == nil {
		return sources, home
	}
	// The longest end of the file's path that own has tells where own's root lies.
	for rest, more := s.file, true; more; _, rest, more = strings.Cut(rest, "/") {
		if _, err := fs.Stat(own, rest); err != nil {
			continue
		}
		if root, ok := strings.CutSuffix(home, strings.TrimSuffix("/"+path.Dir(rest), "/.")); ok {
			users := newSource(root, own)
			users.builtIn = strings.TrimSuffix(s.file, rest)
			return []*source{users, l.base}, home
		}
	}
	return sources, home
}

// Comments returns the comment on each field of a struct type, by the field's Go
// name, from the source that Func would use for function.
func (l *Library) Comments(t reflect.Type, function reflect.Value, own fs.FS) map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := symbolOf(function)
	sources, home := l.locate(s, own)
	if t.PkgPath() != s.pkg {
		home = t.PkgPath()
	}
	p, err := load(sources, home)
	if err != nil {
		return nil
	}
	return p.comments(t.Name())
}
