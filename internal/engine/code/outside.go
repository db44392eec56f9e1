package code

import (
	"regexp"
	"slices"
	"strings"
)

// changingPackages are those whose answers differ from one process to the next.
var changingPackages = []string{"flag", "github.com/spf13/pflag", "os", "time", "math/rand", "math/rand/v2", "crypto/rand"}

// isSetting reports whether m gives a flag, the program's arguments or the environment.
func isSetting(m mention) bool {
	if strings.HasSuffix(m.importPath, "flag") {
		return m.name != "Parse"
	}
	return m.importPath == "os" && slices.Contains([]string{"Args", "Getenv", "LookupEnv", "Environ", "ExpandEnv"}, m.name)
}

// isChance reports whether m gives the time, or a random number without a seed.
func isChance(m mention) bool {
	if usualName(m.importPath) == "rand" {
		return m.called && !strings.HasPrefix(m.name, "New")
	}
	return m.importPath == "time" && m.name == "Now"
}

// fileReaders are the names through which the standard library reads a file, another program or the network.
var fileReaders = map[string][]string{
	"os":            {"Open", "OpenFile", "OpenRoot", "OpenInRoot", "ReadFile", "ReadDir", "Readlink", "DirFS", "Stat", "Lstat", "Stdin"},
	"io/ioutil":     {"ReadFile", "ReadDir"},
	"path/filepath": {"Glob", "Walk", "WalkDir"},
	"archive/zip":   {"OpenReader"},
	"os/exec":       {"Command", "CommandContext"},
	"net":           {"Dial", "DialTimeout"},
	"net/http":      {"Get", "Post", "NewRequest", "NewRequestWithContext"},
	"database/sql":  {"Open"},
}

// In other libraries, only its name shows that a function reads a file.
var (
	libraryReader = regexp.MustCompile(`^(Open|Load|ReadFile|ReadDir)`)
	labfileReader = regexp.MustCompile(`^(Read|Inspect)`)
)

// readsFiles reports whether m is a function of a library that reads a file.
func (r *reach) readsFiles(m mention) bool {
	library := r.library().root
	switch p := r.program[m.importPath]; {
	case p != nil && r.isOwn(p):
		return false
	case m.importPath == library+"/pkg/labfile":
		return m.called && labfileReader.MatchString(m.name)
	case strings.HasPrefix(m.importPath, library+"/"):
		return false
	case r.build.isStandard(m.importPath):
		return slices.Contains(fileReaders[m.importPath], m.name)
	}
	return m.called && libraryReader.MatchString(m.name)
}

// checkReading looks for what a user's function reads beside its inputs and parameters. One that
// has a parameter of type task.Path is trusted to open that, unless it spells out another name.
func (r *reach) checkReading() {
	var mentions []mention
	for _, d := range append(r.programDecls(), r.unlisted...) {
		if r.decls[d] && r.isUsers(d.pkg) {
			mentions = append(mentions, d.mentions()...)
		}
	}
	hasPath := slices.ContainsFunc(mentions, func(m mention) bool {
		return m.importPath == r.library().root+"/pkg/flow/task" && m.name == "Path"
	})
	for _, m := range mentions {
		if isSetting(m) {
			r.doubt("it reads " + m.String() + "; pass the value as a parameter")
		}
		spellsOutName := m.withLiteral && r.build.isStandard(m.importPath)
		if r.readsFiles(m) && (!hasPath || spellsOutName) {
			r.doubt("it calls " + m.String() + "; name the file in a parameter of type task.Path")
		}
	}
}
