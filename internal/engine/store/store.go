// Package store is the content-addressed cache of step results.
//
// A result is one sealed HDF5 file, named by its [Key]. It appears whole or not at
// all, is never changed, and the first one written for a key stays. Its [Record]
// lies in the seal, so a lookup does not open the arrays. A result that is not as it
// was written is an error that wraps [h5.ErrDamaged], never a hit.
//
// Any number of processes may share a store. Locks only save them work.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/laseflow/laseflow/internal/atomicfile"
)

// Format is the version of the store's layout and files.
const Format = 1

// The folders of a store.
const (
	objects     = "objects"     // KEY.h5
	checkpoints = "checkpoints" // KEY.h5
	locks       = "locks"       // steps, in which a process locks a byte for each key that it computes
	usages      = "workflows"   // what each workflow last needed
	journals    = "journals"    // what each run in progress needs
	memos       = "memos"       // hashes that are slow to compute
	consulted   = "consulted"   // which measurements each step read, and what its program used
	logs        = "logs"        // KEY.log, of a program that is running or has failed
	workshops   = "workshops"   // KEY/, what a kind of that code makes once, such as the Python package
)

// Store is a cache in a folder.
type Store struct {
	dir      string
	writable bool
	results  atomicfile.Folder // of objects
}

// Open returns the store in dir for reading. It creates nothing: a missing folder is an empty store.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir}
	text, err := os.ReadFile(s.path("format"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the cache cannot be read: %w", err)
	}
	stated := strings.TrimSpace(string(text))
	if stated == "" {
		return s, nil // each result states its format too
	}
	version, err := strconv.Atoi(stated)
	if err != nil {
		return nil, fmt.Errorf("%s is not a cache, since its file \"format\" holds no version; use another --cache, or delete that file if it is a damaged cache's", dir)
	}
	return s, checkFormat("the cache in "+dir, version)
}

// Create returns the store in dir for reading and writing, and makes it if need be.
func Create(dir string) (*Store, error) {
	s, err := Open(dir)
	if err != nil {
		return nil, err
	}
	s.writable = true
	for _, folder := range []string{objects, checkpoints, locks, usages, journals, memos, consulted, logs, workshops} {
		if err := os.MkdirAll(s.path(folder), 0o777); err != nil {
			return nil, fmt.Errorf("the cache cannot be created: %w", err)
		}
	}
	if info, err := os.Stat(s.path("format")); err == nil && info.Size() > 0 {
		return s, nil
	}
	return s, atomicfile.Replace(s.path("format"), fmt.Appendln(nil, Format))
}

func checkFormat(what string, version int) error {
	if version > Format {
		return fmt.Errorf("%s has format %d, and this laseflow reads formats up to %d; upgrade laseflow, or use another --cache", what, version, Format)
	}
	return nil
}

// Dir is the store's folder, as an absolute path.
func (s *Store) Dir() string { return s.dir }

func (s *Store) path(elements ...string) string {
	return filepath.Join(append([]string{s.dir}, elements...)...)
}

// newLock opens its file for writing, without which NFS refuses an exclusive lock.
func newLock(path string) *flock.Flock {
	return flock.New(path, flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR))
}

// Refresh makes an NFS client notice the results, checkpoints and notes that other machines have added.
func (s *Store) Refresh() {
	Revalidate(s.path(objects))
	Revalidate(s.path(checkpoints))
	Revalidate(s.path(consulted))
	Revalidate(s.path(memos))
}

// Revalidate opens a folder. An NFS client then asks the server whether it has changed,
// and if so forgets which names it found missing there: see close-to-open in nfs(5).
func Revalidate(dir string) {
	if folder, err := unix.Open(dir, unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Close(folder)
	}
}
