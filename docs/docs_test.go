//go:build docs

// Package docs_test runs the commands in the manual: make test-docs.
//
// Each page starts in an empty folder. A block whose first line is a comment with only
// a file's name in it is saved under that name. A block marked sh is run, and must
// succeed. One that needs a laboratory, a cluster or a person is marked console.
package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileName = regexp.MustCompile(`^(?:#|//|%) ([\w-]+\.\w+)\n`)
	code     = regexp.MustCompile("`[^`]*`")
	link     = regexp.MustCompile(`\]\(([^)#:]+)(?:#[^)]*)?\)`)
)

func TestThePages(t *testing.T) {
	root, _ := filepath.Abs("..")
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, target := range link.FindAllSubmatch(code.ReplaceAll(fenced.ReplaceAll(text, nil), nil), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(target[1]))); err != nil {
					t.Errorf("a link is broken: %v", err)
				}
			}
			dir := t.TempDir()
			for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
				if name := fileName.FindStringSubmatch(block[2]); name != nil {
					if err := os.WriteFile(filepath.Join(dir, name[1]), []byte(block[2]), 0o666); err != nil {
						t.Fatal(err)
					}
				} else if block[1] == "sh" {
					run(t, root, dir, block[2])
				}
			}
		})
	}
}

// run shares the project's cache, so that the papers' networks are trained once for all the checks.
func run(t *testing.T, root, dir, script string) {
	interpreter, err := exec.LookPath(testenv.Interpreter())
	if err != nil {
		t.Fatal(err)
	}
	programs := t.TempDir() // where python3 is the one with NumPy, as a reader's is
	python := "#!/bin/sh\nexec '" + interpreter + `' "$@"` + "\n"
	if err := os.WriteFile(filepath.Join(programs, "python3"), []byte(python), 0o777); err != nil {
		t.Fatal(err)
	}
	shell := exec.CommandContext(t.Context(), "bash", "-euxo", "pipefail", "-c", script)
	shell.Dir = dir
	shell.Env = append(shell.Environ(), "LASEFLOW_CLONE="+root, "LASEFLOW_PYTHON="+testenv.Interpreter(), "LASEFLOW_CACHE="+filepath.Join(root, ".laseflow"),
		"PATH="+strings.Join([]string{filepath.Join(root, "bin"), programs, os.Getenv("PATH")}, string(os.PathListSeparator)))
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
