// Package uses is what a user's program turned out to depend on, which is known only once it has run.
//
// A [Tracker] notes each [Use] while the program runs, together with its state: a short text that changes
// whenever the thing does. The states go into the result's key. A [Prober] later finds the states of
// the same uses again, without starting any program. A result answers only if all of them are as they were.
package uses

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A Kind says what a program asked about a name, and so what the name's state holds.
type Kind string

// The kinds of use. A path is relative to the workflow's folder, unless it is absolute.
const (
	File        Kind = "file"        // the content of the file at a path
	Entry       Kind = "entry"       // whether a file, a folder or nothing stands at a path
	Stamp       Kind = "stamp"       // the size of the file at a path, and when it was modified
	Link        Kind = "link"        // where the symbolic link at a path leads
	Glob        Kind = "glob"        // the names that match a pattern
	Variable    Kind = "variable"    // the value of an environment variable, as a hash; for *, which variables there are
	Program     Kind = "program"     // where a command's first word leads, and the content of that file
	Interpreter Kind = "interpreter" // the same, for Python
	Module      Kind = "module"      // "NAME in FOLDER:FOLDER": where Python finds that, and an installed package's version and code
	Shadow      Kind = "shadow"      // "NAME,NAME in FOLDER:FOLDER": which of these standard modules the folders hide
	Remark      Kind = "remark"      // a text for provenance, which has no state
	Doubt       Kind = "doubt"       // why some uses may have been missed; its state never comes again
)

// The states that any path may have.
const (
	absent     = "absent"
	folder     = "folder"
	unreadable = "unreadable"
)

// A Use is one thing that a program depends on.
type Use struct {
	Kind Kind
	Name string
}

// String is the form in which a recipe holds a use.
func (u Use) String() string { return string(u.Kind) + " " + u.Name }

// Parse undoes [Use.String].
func Parse(text string) Use {
	kind, name, _ := strings.Cut(text, " ")
	return Use{Kind(kind), name}
}

// States holds the state of each use, by [Use.String].
type States map[string]string

// Names lists the uses in order.
func (s States) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Files lists the paths of the files that were there to be read.
func (s States) Files() []string {
	var paths []string
	for _, name := range s.Names() {
		if use := Parse(name); use.Kind == File && strings.HasPrefix(s[name], sumPrefix) {
			paths = append(paths, use.Name)
		}
	}
	return paths
}

// Local keeps the uses of what lies in the workflow's folder, which travels with the workflow.
func (s States) Local() States {
	local := s.Only(File, Entry, Glob)
	maps.DeleteFunc(local, func(name, _ string) bool { return !filepath.IsLocal(Parse(name).Name) })
	return local
}

// Only keeps the uses of some kinds.
func (s States) Only(kinds ...Kind) States {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(name, _ string) bool { return !slices.Contains(kinds, Parse(name).Kind) })
	return kept
}

// IsAbsent reports whether a use's name stands for nothing.
func (s States) IsAbsent(name string) bool { return s[name] == absent }

// Doubts lists the reasons for which no later run can be sure of a result.
func (s States) Doubts() []string {
	var reasons []string
	for _, name := range s.Names() {
		if use := Parse(name); use.Kind == Doubt {
			reasons = append(reasons, use.Name)
		}
	}
	return reasons
}

// Changes says in words which of the earlier states are different now.
func (s States) Changes(now States) []string {
	var changes []string
	for _, name := range s.Names() {
		if s[name] == now[name] || Parse(name).Kind == Doubt {
			continue
		}
		if change := Parse(name).describe(s[name], now[name]); !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes
}

func (u Use) describe(was, is string) string {
	switch u.Kind {
	case Glob:
		return "other files match " + u.Name
	case Link:
		return "the link " + u.Name + " " + verb(was, is)
	case Variable:
		return "the environment variable " + u.Name + " changed"
	case Program, Interpreter:
		return fmt.Sprintf("the %s %s %s", u.Kind, u.Name, verb(was, is))
	case Module:
		return describeModule(u.Name, was, is)
	case Shadow:
		return "the files that hide standard modules changed: " + cmp.Or(is, was)
	}
	return u.Name + " " + verb(was, is)
}

func verb(was, is string) string {
	switch {
	case was == absent:
		return "has appeared"
	case is == absent:
		return "is gone"
	}
	return "changed"
}

// Words describes the uses for a result's provenance, but for those that only rule something out.
func (s States) Words() []string {
	var lines []string
	for _, name := range s.Names() {
		if line := Parse(name).words(s[name]); line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (u Use) words(state string) string {
	switch {
	case state == absent || u.Kind == Shadow || u.Kind == Entry:
		return ""
	case u.Kind == Remark:
		return u.Name
	case u.Kind == File:
		return u.Name + " " + state
	case u.Kind != Module:
		return u.String()
	case versionIn(state) == "":
		return ""
	}
	module, _ := cutSearch(u.Name)
	return "package " + module + " " + versionIn(state)
}
