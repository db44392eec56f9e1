package publish

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// outdatedFolder, within the output folder, holds the files that no longer answer to the workflow.
const outdatedFolder = "outdated"

// folder is the output folder while one run fills it.
type folder struct {
	dir     string
	ledger  ledger
	current map[string]bool // the files that are known to be up to date
	retired int             // how many files have gone to the outdated folder
	notice  func(string)
}

// put makes a file up to date. Version stands for its content, which is only made if needed.
func (f *folder) put(name, step, version string, content func() ([]byte, error)) error {
	if f.current[name] {
		return fmt.Errorf("two steps write %s; rename one", name)
	}
	path, last := filepath.Join(f.dir, name), f.ledger.Files[name]
	if stamp, err := store.StampOf(path); err == nil && stamp == last.Stamp && last.Version == version {
		f.current[name] = true
		return nil
	}
	data, err := content()
	if err != nil {
		return err
	}
	// There is no sync: a file that a power cut leaves short no longer has its stamp.
	if old, err := os.ReadFile(path); err != nil || !bytes.Equal(old, data) {
		if err := f.makeRoom(name); err != nil {
			return err
		}
		if err := atomicfile.WriteCopy(path, data); err != nil {
			return err
		}
	}
	stamp, err := store.StampOf(path)
	f.ledger.Files[name] = published{Step: step, Version: version, Sum: store.Sum(data), Stamp: stamp}
	f.current[name] = true
	return err
}

// makeRoom sees to it that nothing is lost when a name is written over.
func (f *folder) makeRoom(name string) error {
	path := filepath.Join(f.dir, name)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return os.MkdirAll(filepath.Dir(path), 0o777)
	case err != nil:
		return err
	case info.Mode().IsRegular() && info.Size() == 0:
		return nil
	case !f.untouched(name):
		return f.keepAside(name)
	case f.ledger.Owner == nil:
		return f.retire(name)
	}
	return nil
}

// untouched reports whether a file is as laseflow left it.
func (f *folder) untouched(name string) bool {
	content, err := os.ReadFile(filepath.Join(f.dir, name))
	return err == nil && store.Sum(content) == f.ledger.Files[name].Sum
}

// keepAside gives a file that someone made or edited a name that nothing else has.
func (f *folder) keepAside(name string) error {
	path := filepath.Join(f.dir, name)
	content, _ := os.ReadFile(path) // one that cannot be read can still be moved
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension) + ".kept-" + store.Sum(content)[:8]
	aside := stem + extension
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	f.notice(fmt.Sprintf("%s was not as this workflow left it, so it is kept as %s", path, filepath.Base(aside)))
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// retire moves an untouched file to the outdated folder. It stays in the ledger, and so goes once its step is
// up to date. A file from a ledger without an owner may be another workflow's, and is left there for good.
func (f *folder) retire(name string) error {
	to := filepath.Join(outdatedFolder, name)
	if err := f.makeRoom(to); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(f.dir, name), filepath.Join(f.dir, to)); err != nil {
		return err
	}
	f.retired++
	if f.ledger.Owner != nil {
		entry := f.ledger.Files[name]
		entry.Outdated = true
		f.ledger.Files[to] = entry
	}
	return nil
}

// prune clears away the files that are not up to date. Pending holds the steps that have no result now,
// and read the files that the workflow takes as data, which stay where its steps look for them.
func (f *folder) prune(pending map[string]bool, read func(path string) bool) error {
	var failures []error
	held := 0
	for _, name := range slices.Sorted(maps.Keys(f.ledger.Files)) {
		entry, path := f.ledger.Files[name], filepath.Join(f.dir, name)
		var err error
		switch {
		case f.current[name], entry.Outdated && pending[entry.Step]:
			continue
		case !filepath.IsLocal(name) || !exists(path):
		case pending[entry.Step] && read(path):
			held++
			continue
		case !f.untouched(name):
			if pending[entry.Step] {
				err = f.keepAside(name)
			}
		case pending[entry.Step] || f.ledger.Owner == nil:
			err = f.retire(name)
		default:
			err = os.Remove(path)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s is out of date, and cannot be cleared away: %w", path, err))
			continue
		}
		delete(f.ledger.Files, name)
		f.removeEmptyFolders(name)
	}
	if f.retired > 0 {
		f.notice(fmt.Sprintf("outputs that are out of date (%d) were moved to %s", f.retired, filepath.Join(f.dir, outdatedFolder)))
	}
	if held > 0 {
		f.notice(fmt.Sprintf("outputs that are out of date (%d) stay in %s, because a step reads them", held, f.dir))
	}
	return errors.Join(failures...)
}

// removeEmptyFolders removes the folders that held nothing but a file which has gone.
func (f *folder) removeEmptyFolders(name string) {
	for dir := filepath.Dir(name); dir != "." && filepath.IsLocal(dir); dir = filepath.Dir(dir) {
		if syscall.Rmdir(filepath.Join(f.dir, dir)) != nil { // unlike os.Remove, it leaves a link alone
			return
		}
	}
}
