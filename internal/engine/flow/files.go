package flow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// maxFiles is the most that one parameter may name.
const maxFiles = 1_000_000

// deepest is the most levels of folders that are searched.
const deepest = 16

// locate gives the folder from which a written path starts, and the rest of it.
func locate(dir, written string) (start, pattern string) {
	if rest, ok := strings.CutPrefix(written, "~/"); ok {
		home, _ := os.UserHomeDir()
		return home, filepath.Clean(rest)
	}
	if filepath.IsAbs(written) {
		dir = "/"
	}
	return dir, filepath.Clean(written)
}

// isAbsent reports whether nothing at all stands at a written path: no file, no folder and no broken link.
func isAbsent(dir, written string) bool {
	dir, pattern := locate(dir, written)
	if strings.ContainsAny(written, "*?[") {
		if files, err := glob(dir, pattern); err != nil || len(files) > 0 {
			return false
		}
	}
	full := filepath.Join(dir, pattern)
	for path := full; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !isMissing(err) {
			return path != full && isFolder(path)
		}
	}
	return true
}

// resolve lists the files that a path stands for.
func resolve(dir, written string) (task.Path, error) {
	path := task.Path{Written: written}
	dir, pattern := locate(dir, written)
	full := filepath.Join(dir, pattern)
	info, err := os.Stat(full)
	switch {
	case err == nil && info.IsDir():
		path.Folder = full
		err = walk(full, &path.Files, 0)
	case err == nil && info.Mode().IsRegular():
		path.Files = []string{full}
	case err == nil:
		err = fmt.Errorf("%s is not an ordinary file", full)
	case strings.ContainsAny(written, "*?["):
		path.Files, err = glob(dir, pattern)
	case os.IsNotExist(err):
		err = fmt.Errorf("there is no file %s%s", full, nearby(full))
	}
	if err == nil && len(path.Files) == 0 {
		err = fmt.Errorf("there are no files at %s", full)
	}
	slices.Sort(path.Files)
	if len(path.Files) == 1 {
		path.Linked = slices.DeleteFunc(hdf5.LinkedFiles(path.Files[0]), func(name string) bool { return !isFile(name) })
	}
	return path, err
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// isClutter reports whether a file is hidden, or one that a file browser leaves.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini") || name == "__MACOSX"
}

// walk follows links, as people expect of a data folder, to a depth that ends any loop.
func walk(dir string, files *[]string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if depth > deepest || len(*files)+len(entries) > maxFiles {
		return fmt.Errorf("%s is past the limit of %d files in %d levels of folders", dir, maxFiles, deepest)
	}
	for _, entry := range entries {
		name, mode := filepath.Join(dir, entry.Name()), entry.Type()
		if isClutter(entry.Name()) {
			continue
		}
		if mode&fs.ModeSymlink != 0 {
			info, err := os.Stat(name)
			if err != nil {
				return err
			}
			mode = info.Mode()
		}
		if mode.IsRegular() {
			*files = append(*files, name)
		} else if mode.IsDir() {
			if err := walk(name, files, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func nearby(missing string) string {
	switch {
	case strings.Contains(missing, `\`):
		return "; write / between folders"
	case strings.Contains(missing, "$"):
		return "; the environment's variables are not expanded, but ~/ is, and ${NAME} where params has NAME"
	}
	entries, _ := os.ReadDir(filepath.Dir(missing))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if suggestion := phrase.Suggest(filepath.Base(missing), names); strings.HasSuffix(suggestion, "?") {
		return suggestion
	}
	return "; a path is relative to the workflow file"
}

// reading is a file parameter, and what its files held when the key was made.
type reading struct {
	param    *param
	path     task.Path
	snapshot store.Snapshot

	copies      string // the folder of fired images that are read in place of those that the path names
	overwritten bool   // the two differ
}

// fileParams yields each file parameter that is set, and its path as written.
func (n *Node) fileParams(yield func(*param, string) bool) {
	for _, p := range n.kind.params {
		if p.form != file {
			continue
		}
		params := reflect.New(n.kind.paramType).Elem()
		_ = p.set(params, n.settings[p.Key]) // Build has checked it
		if written := params.FieldByIndex(p.Index).Interface().(task.Path).Written; written != "" && !yield(p, written) {
			return
		}
	}
}

// Files lists the files that a node reads. Its error is [Problems].
func (g *Graph) Files(n *Node) ([]task.Path, error) {
	var paths []task.Path
	var missing Problems
	for p, written := range n.fileParams {
		path, err := resolve(g.Workflow.Dir, written)
		if err != nil {
			place := n.step.name.place
			if set := n.settings[p.Key]; set != nil {
				place = set.param.place.at(set.value)
			}
			missing.add(place, "%sparameter %q: %v", n.step.about(), p.Key, err)
		}
		paths = append(paths, path)
	}
	if missing != nil {
		return nil, missing
	}
	return paths, nil
}

// read returns the file parameters that can be read, and an error for the others.
func (e *Engine) read(ctx context.Context, g *Graph, n *Node) (readings []reading, unread error) {
	for p, written := range n.fileParams {
		r := reading{param: p}
		var err error
		if r.path, err = resolve(g.Workflow.Dir, written); err == nil {
			r.snapshot, err = e.Store.Snapshot(ctx, slices.Concat(r.path.Files, r.path.Linked))
		}
		if err != nil {
			unread = errors.Join(unread, fmt.Errorf("parameter %q: %w", p.Key, err))
			continue
		}
		readings = append(readings, r)
	}
	return readings, errors.Join(unread, e.readFiredImages(ctx, g, readings))
}

func (r reading) same(later reading) bool {
	return slices.Equal(r.path.Files, later.path.Files) && r.snapshot.Same(later.snapshot)
}

// content stands for the files in a key. Their place is no part of it. A single file's
// extension is, since it tells the format; so are the names of several, since they tell the order.
func (r reading) content() string {
	files := r.path.Files
	if r.path.Folder == "" && len(files) == 1 {
		_, extension, _ := strings.Cut(filepath.Base(files[0]), ".")
		if !strings.EqualFold(filepath.Ext(files[0]), ".gz") {
			extension = strings.TrimPrefix(filepath.Ext(files[0]), ".")
		}
		return fmt.Sprintf("sha256:%s .%s", r.snapshot.Sum, extension)
	}
	root, what := r.path.Folder, "a folder of "
	if root == "" {
		root, what = filepath.Dir(files[0]), ""
		for !strings.HasPrefix(files[len(files)-1], strings.TrimSuffix(root, "/")+"/") && root != filepath.Dir(root) {
			root = filepath.Dir(root)
		}
	}
	listing := []byte(r.snapshot.Sum)
	for _, name := range files {
		relative, _ := filepath.Rel(root, name)
		listing = append(append(listing, 0), relative...)
	}
	return fmt.Sprintf("sha256:%s %s%d files", store.Sum(listing), what, len(files))
}
