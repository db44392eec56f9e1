// Package testenv finds what tests need from outside the module.
package testenv

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Reference returns a path in the reference material (measured spectra and sample
// files), and skips the test where LASEFLOW_REFERENCE does not say where that is.
func Reference(t testing.TB, elements ...string) string {
	t.Helper()
	dir := os.Getenv("LASEFLOW_REFERENCE")
	if dir == "" {
		t.Skip("LASEFLOW_REFERENCE is not set")
	}
	return filepath.Join(append([]string{dir}, elements...)...)
}

// Rig returns the path of one of the virtual rigs' programs.
func Rig(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "..", "..", "..", "rig", name)
}

// InModule returns the path of one of the module's own files, from the folder of any of its packages.
func InModule(t testing.TB, elements ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return filepath.Join(append([]string{dir}, elements...)...)
		}
	}
	t.Fatalf("the test does not run inside the module: %v", err)
	return ""
}

// Interpreter is a Python with h5py, NumPy and SciPy: LASEFLOW_PYTHON, or else the system's.
func Interpreter() string {
	return cmp.Or(os.Getenv("LASEFLOW_PYTHON"), "/usr/bin/python3")
}

// Python runs the Interpreter and returns its standard output.
func Python(t testing.TB, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Interpreter(), append([]string{"-B"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", Interpreter(), err, &stderr)
	}
	return out
}
