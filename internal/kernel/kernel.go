// Package kernel sets up a GoNB kernel whose cells can use laseflow, and starts Jupyter.
//
// Cells compile against the source that is embedded in this program. Their steps
// therefore have the same keys as its own, and no clone is needed.
package kernel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/kernel/cellfiles"
	"github.com/laseflow/laseflow/internal/phrase"
)

// Name is what Jupyter and notebooks call the kernel.
const Name = "laseflow"

// Setup says where a kernel is put.
type Setup struct {
	Under string    // the folder that gets laseflow-kernel/, with the source and the programs; "" for the user's cache folder
	Log   io.Writer // is told of slow work

	home, jupyter string // laseflow-kernel/, and Jupyter's data folder
}

// Install builds the kernel, or brings it up to date, and registers it. It returns the folder of the registration.
func (s Setup) Install(ctx context.Context) (string, error) {
	if err := s.locate(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.bin(), 0o777); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(s.home, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	goCommand, err := toolchain(ctx, s.Log)
	if err != nil {
		return "", err
	}
	if err := unpack(s.source()); err != nil {
		return "", err
	}
	fmt.Fprintf(s.Log, "Building the kernel in %s. The first time, that fetches modules and takes a few minutes.\n", s.home)
	if err := s.build(ctx, goCommand); err != nil {
		return "", fmt.Errorf("the kernel cannot be built (%w). It needs the Go module proxy once, a C compiler and HDF5's headers (on Debian: apt-get install gcc libhdf5-dev)", err)
	}
	s.buildGopls(ctx, goCommand)
	if err := s.writeCommands(goCommand); err != nil {
		return "", err
	}
	return s.register()
}

func (s Setup) source() string { return filepath.Join(s.home, "source") }
func (s Setup) bin() string    { return filepath.Join(s.home, "bin") }
func (s Setup) gopls() string  { return filepath.Join(s.home, "gopls") }

// locate finds the folders. Jupyter's is as jupyter_core.paths has it.
func (s *Setup) locate() error {
	cache, noCache := os.UserCacheDir()
	home, noHome := os.UserHomeDir()
	s.jupyter = os.Getenv("JUPYTER_DATA_DIR")
	if s.Under == "" && noCache != nil || s.jupyter == "" && noHome != nil {
		return errors.New("there is no home folder to keep the kernel in; set HOME")
	}
	data := filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter")
	if runtime.GOOS == "darwin" {
		data = filepath.Join(home, "Library", "Jupyter")
	}
	s.jupyter = cmp.Or(s.jupyter, data)
	var err error
	s.home, err = filepath.Abs(filepath.Join(cmp.Or(s.Under, cache), "laseflow-kernel"))
	return err
}

// goScript is the go command as GoNB sees it. It skips the bare "go get" that comes before every cell, since the
// source brings its modules, and the trial "go mod tidy" for which gopls would use the network.
//
// Linking is most of a cell's time. So a cell without %goflags is first built the quick way, and only if that
// fails in the usual one. Without kinds of its own it links no engine (see package cell), and without C or
// modules of its own it needs no C linker.
//
// The host stands in for the engine only where it was built from the source that the cell compiles against.
// That is not so after a set-up that was cut short, or once the source has been edited or exchanged.
// A program that the user builds in a cell keeps its engine, since it may be run where there is no host.
//
// The script fails once the cell is interrupted, since GoNB would start the cell all the same.
const goScript = `case "$*" in get | "mod tidy -modfile="*) exit ;; esac
[ "$1" = build ] || exec %[1]s "$@"
quick= linker=
host_is_current() { grep -qsF -e %[3]s go.work && newer=$(find %[3]s -newer %[4]s 2>&1) && [ -z "$newer" ]; }
case "$3" in "$GONB_TMP_DIR"/gonb_*) ! grep -qsF notebook.Kind main.go && host_is_current && quick=-tags=` + thinTags + ` ;; esac
grep -qs -e '^require' -e '"C"' go.mod main.go || linker=%[2]s
{ [ "$*" = "build -o $3" ] && [ "$GOFLAGS" = '` + cellFlags + `' ] && %[1]s "$@" $quick -ldflags="-s $linker" 2>/dev/null; } || %[1]s "$@" || exit
[ ! -e "$` + cellfiles.Interrupted + `" ] || { echo "interrupted before the cell started" >&2; exit 1; }`

// linkerFlag has Go link the C parts itself, where that is known to work. It would pass over flags that say where HDF5 is.
func linkerFlag() string {
	if runtime.GOOS == "linux" && runtime.GOARCH == "amd64" && buildEnvironment()["CGO_LDFLAGS"] == "" {
		return "-linkmode=internal"
	}
	return ""
}

// writeCommands puts this program and go on the kernel's PATH, and writes the script that starts the kernel.
func (s Setup) writeCommands(goCommand string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if _, err := os.Stat(s.gopls()); err == nil {
		// It reads all the source when the kernel starts, which must not hold the first cells up.
		if err := writeScript(filepath.Join(s.bin(), "gopls"), `exec nice %s "$@"`, s.gopls()); err != nil {
			return err
		}
	}
	return errors.Join(
		writeScript(filepath.Join(s.bin(), "go"), goScript, goCommand, linkerFlag(), s.source(), filepath.Join(s.bin(), "cellhost")),
		writeScript(filepath.Join(s.bin(), "laseflow"), `exec %s "$@"`, self),
		writeScript(filepath.Join(s.home, "start"), `PATH=%s:$PATH exec relay "$1" gonb --raw_error --go_work=%s`, s.bin(), s.source()),
	)
}

// writeScript writes lines for sh, with each of the words quoted.
func writeScript(path, line string, words ...string) error {
	var quoted []any
	for _, word := range words {
		quoted = append(quoted, phrase.ShellWord(word))
	}
	return atomicfile.Write(path, func(file *os.File) error {
		_, err := fmt.Fprintf(file, "#!/bin/sh\n"+line+"\n", quoted...)
		return errors.Join(err, file.Chmod(0o755))
	})
}

func (s Setup) register() (string, error) {
	spec, err := json.MarshalIndent(struct {
		Argv          []string          `json:"argv"`
		DisplayName   string            `json:"display_name"`
		Language      string            `json:"language"`
		InterruptMode string            `json:"interrupt_mode"`
		Env           map[string]string `json:"env"`
	}{[]string{filepath.Join(s.home, "start"), "{connection_file}"}, "Go (laseflow)", "go", "message", buildEnvironment()}, "", "  ")
	dir := filepath.Join(s.jupyter, "kernels", Name)
	return dir, errors.Join(err, os.MkdirAll(dir, 0o777), atomicfile.Replace(filepath.Join(dir, "kernel.json"), spec))
}

// Registered returns the folder of the kernel's registration.
func (s Setup) Registered() (string, error) {
	err := s.locate()
	dir := filepath.Join(s.jupyter, "kernels", Name)
	if _, missing := os.Stat(filepath.Join(dir, "kernel.json")); err == nil && missing != nil {
		err = errors.New("not set up yet; laseflow notebook does that")
	}
	return dir, err
}
