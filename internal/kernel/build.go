package kernel

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/laseflow/laseflow"
	"github.com/laseflow/laseflow/internal/engine/code"
)

// Go returns the go command that make install put beside this program, or else the one on the PATH.
func Go() (string, error) {
	self, _ := os.Executable()
	for _, name := range []string{filepath.Join(self, "..", "..", "lib", "laseflow", "go", "bin", "go"), "go"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("notebook cells are compiled, and there is no go command on the PATH; install Go 1.21 or later from https://go.dev/dl")
}

// toolchain returns the go command of the release that built this program, since a step's key
// holds that release. Any Go from 1.21 on fetches it.
func toolchain(ctx context.Context, log io.Writer) (string, error) {
	release := code.GoRelease()
	found, err := Go()
	if err != nil {
		return "", err
	}
	ask := exec.CommandContext(ctx, found, "env", "GOROOT")
	ask.Stderr, ask.Env = log, append(os.Environ(), "GOTOOLCHAIN="+release, "GOEXPERIMENT=", "GOWORK=off")
	root, err := ask.Output()
	if err != nil {
		return "", fmt.Errorf("%s cannot be fetched (%w); install it from https://go.dev/dl", release, err)
	}
	goCommand := filepath.Join(strings.TrimSpace(string(root)), "bin", "go")
	if version, _ := os.ReadFile(filepath.Join(goCommand, "..", "..", "VERSION")); !bytes.HasPrefix(version, []byte(release+"\n")) {
		return "", fmt.Errorf("the go command on the PATH is too old to fetch %s; install Go 1.21 or later from https://go.dev/dl", release)
	}
	return goCommand, nil
}

// build makes the kernel's programs, and compiles what cells import, so that the first is as quick as the
// rest. It does so in a workspace, as GoNB does, since that fetches more of the module graph than a module needs.
func (s Setup) build(ctx context.Context, goCommand string) error {
	workspace := filepath.Join(s.home, "go.work")
	_ = os.Remove(workspace) // init says if it is still there
	for _, arguments := range [][]string{
		{"work", "init", "."},
		{"build", "-o", s.bin(), "tool", "./internal/kernel/goimports", "./internal/kernel/relay", "./internal/project/host/cellhost"},
		{"build", "./pkg/notebook", "gonum.org/v1/plot/plotutil"},
		{"build", "-tags=" + thinTags, "./pkg/notebook"},
	} {
		if err := s.command(ctx, goCommand, workspace, arguments...).Run(); err != nil {
			return err
		}
	}
	return nil
}

// gopls gives completion and help. It is a module of its own, whose needs stay out of this one's.
const gopls = "golang.org/x/tools/gopls@v0.24.0"

// buildGopls builds it unless it is there. Cells run without it, so a failure is only reported.
func (s Setup) buildGopls(ctx context.Context, goCommand string) {
	built, err := buildinfo.ReadFile(s.gopls())
	if err == nil && built.Main.Path+"@"+built.Main.Version == gopls {
		return
	}
	if err := s.command(ctx, goCommand, "off", "install", gopls).Run(); err != nil {
		fmt.Fprintf(s.Log, "Cells will have no completion, since %s cannot be built (%v). Run this again when the Go module proxy can be reached.\n", gopls, err)
	}
}

func (s Setup) command(ctx context.Context, goCommand, workspace string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, goCommand, arguments...)
	cmd.Dir, cmd.Stderr, cmd.Env = s.source(), s.Log, os.Environ()
	for name, value := range buildEnvironment() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, "GOWORK="+workspace, "GOBIN="+s.home, "PWD="+s.source())
	return cmd
}

// These leave out what a cell can do without, since linking is most of its time.
const (
	cellFlags = "-buildvcs=false -ldflags=-s -tags=nocuda"
	thinTags  = "nocuda,thincell"
)

// buildEnvironment makes cells build as this program was built, and with SIMD.
func buildEnvironment() map[string]string {
	environment := map[string]string{
		"GOTOOLCHAIN": "local", "GOROOT": "", "GOWORK": "", "GOEXPERIMENT": "simd", "CGO_ENABLED": "1",
		"GOFLAGS": cellFlags,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if strings.HasPrefix(setting.Key, "CGO_") && setting.Value != "" { // they say where HDF5 is
				environment[setting.Key] = setting.Value
			}
		}
	}
	return environment
}

// unpack makes dir hold this program's source, without its tests, and nothing else. Files that are right already stay untouched.
func unpack(dir string) error {
	wanted := map[string]bool{}
	for _, files := range []fs.FS{laseflow.Source, laseflow.Notebooks} {
		err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
			if strings.HasSuffix(name, "_test.go") {
				return nil // completion would offer the tests
			}
			path := filepath.Join(dir, name)
			wanted[path] = true
			if entry.IsDir() {
				return os.MkdirAll(path, 0o777)
			}
			content, _ := fs.ReadFile(files, name) // embedded files cannot fail
			if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
				return nil
			}
			return os.WriteFile(path, content, 0o666)
		})
		if err != nil {
			return err
		}
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || wanted[path] {
			return err
		}
		if err = os.RemoveAll(path); err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}
