package export

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/laseflow/laseflow/internal/engine/store"
)

// Notes lie in a cache, and tell the files that laseflow wrote from the user's own, by their hashes.
type Notes struct {
	Cache *store.Store
	Owner string // sees only the files that it noted; empty for exports, which belong to no workflow
}

// Add notes a file's hash. A cache that takes no note only makes a later call refuse to replace the file.
func (n Notes) Add(sum string) {
	_ = os.Mkdir(filepath.Dir(n.path(sum)), 0o777)
	_ = os.WriteFile(n.path(sum), nil, 0o666)
}

// MayReplace reports whether nothing is lost if path is written over: it is new, or its content is noted.
// Alike lists the hashes of further contents that may go.
func (n Notes) MayReplace(ctx context.Context, path string, alike ...string) bool {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return true
	}
	old, err := n.Cache.Snapshot(ctx, []string{path})
	if err != nil {
		return false
	}
	_, unknown := os.Stat(n.path(old.Sum))
	return unknown == nil || slices.Contains(alike, old.Sum)
}

func (n Notes) path(sum string) string {
	if n.Owner != "" {
		sum = store.Sum([]byte(sum + n.Owner))
	}
	return filepath.Join(n.Cache.Dir(), "exports", sum)
}
