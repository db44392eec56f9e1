package flow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAGlobFindsEveryFileThatItSpells(t *testing.T) {
	dir := t.TempDir()
	for _, name := range strings.Fields("d/4.npy d/a/1.npy d/b/2.npy d/b/deep/3.npy d/b/x.txt d/.git/5.npy run[1]/a.txt run1/b.txt run2/c.txt s[1]_a.txt s1_b.txt") {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{
		"d/**/*.npy":        "d/4.npy d/a/1.npy d/b/2.npy d/b/deep/3.npy",
		"**/**/3.npy":       "d/b/deep/3.npy",
		"d/b/**":            "d/b/2.npy d/b/deep/3.npy d/b/x.txt",
		"d/*/*.npy":         "d/a/1.npy d/b/2.npy",
		"run[1]/*.txt":      "run[1]/a.txt",
		"run[12]/*.txt":     "run1/b.txt run2/c.txt",
		"s[1]_*.txt":        "s[1]_a.txt",
		"run1/../d/?.npy":   "d/4.npy",
		dir + "/run[1]/*.*": "run[1]/a.txt",
	} {
		path, err := resolve(dir, pattern)
		if got := strings.ReplaceAll(strings.Join(path.Files, " "), dir+"/", ""); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", pattern, got, err, want)
		}
	}
}
