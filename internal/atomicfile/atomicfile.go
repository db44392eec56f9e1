// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// The modes of new files, before the umask.
const (
	readOnly fs.FileMode = 0o444
	writable fs.FileMode = 0o666
)

// Create durably makes a read-only file of what write produces. A file that is
// already there stays, and the error then wraps fs.ErrExist.
func Create(path string, write func(*os.File) error) error {
	return new(Folder).Create(path, write)
}

// Folder lets files that are made in one folder at the same time share the syncs of that folder.
type Folder struct {
	syncing sync.Mutex
	begun   atomic.Uint64 // how many syncs
}

// Create is [Create] for a path in the folder.
func (f *Folder) Create(path string, write func(*os.File) error) error {
	if err := atomically(path, readOnly, claim, synced(write)); err != nil {
		return err
	}
	before := f.begun.Load()
	f.syncing.Lock()
	defer f.syncing.Unlock()
	if f.begun.Load() == before { // or else one began after the file had its name, and has ended
		f.begun.Add(1)
		SyncFolder(filepath.Dir(path))
	}
	return nil
}

// Replace durably makes content the content of path, unless it is so already.
func Replace(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	return Write(path, writing(content))
}

func writing(content []byte) func(*os.File) error {
	return func(w *os.File) error {
		_, err := w.Write(content)
		return err
	}
}

// Write durably replaces path with what write produces, or leaves it as it was.
func Write(path string, write func(*os.File) error) error {
	if err := atomically(path, writable, os.Rename, synced(write)); err != nil {
		return err
	}
	SyncFolder(filepath.Dir(path))
	return nil
}

// WriteCopy replaces path in one step, but does not wait for the disk. It is for
// files that can be made again, which a power cut may leave empty.
func WriteCopy(path string, content []byte) error {
	return atomically(path, writable, os.Rename, writing(content))
}

// synced is write, and then a wait for the disk.
func synced(write func(*os.File) error) func(*os.File) error {
	return func(w *os.File) error {
		if err := write(w); err != nil {
			return err
		}
		return w.Sync()
	}
}

// SyncFolder makes the names in a folder last through a power cut, where the file system can.
func SyncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

// atomically writes a temporary file, and moves it into place.
func atomically(path string, mode fs.FileMode, move func(from, to string) error, write func(*os.File) error) (err error) {
	dir, name := filepath.Split(path)
	temporary := filepath.Join(dir, "."+name+"."+rand.Text()+".tmp")
	defer func() {
		if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == temporary {
			failed.Path = path // the name that the user knows
		}
	}()
	file, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return move(temporary, path)
}

// claim gives a file its name unless that is taken. A hard link does so in one
// step, on NFS too; file systems without links get a look and then a rename.
func claim(from, to string) error {
	err := os.Link(from, to)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := os.Lstat(to); err == nil {
		return &fs.PathError{Op: "create", Path: to, Err: fs.ErrExist}
	}
	return os.Rename(from, to)
}

// FillFrom writes the content of the file at path into a file, or a part of one, that is being made.
func FillFrom(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
