package atomicfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/laseflow/laseflow/internal/atomicfile"
)

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	if err := atomicfile.Replace(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	full := errors.New("the disk is full")
	failed := atomicfile.Write(path, func(w *os.File) error {
		_, err := w.WriteString("half")
		return errors.Join(err, full)
	})
	taken := atomicfile.Create(path, func(*os.File) error { return nil })
	if !errors.Is(failed, full) || !errors.Is(taken, fs.ErrExist) {
		t.Errorf("the errors are %v and %v", failed, taken)
	}
	left, _ := os.ReadDir(filepath.Dir(path))
	content, _ := os.ReadFile(path)
	if len(left) != 1 || string(content) != "old" {
		t.Errorf("the folder holds %v, and the file %q", left, content)
	}
}
