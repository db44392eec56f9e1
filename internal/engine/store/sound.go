package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
)

// smallFile has room for a result that is checked whole at every lookup.
type smallFile [128 << 10]byte

var smallFiles = sync.Pool{New: func() any { return new(smallFile) }}

// soundNote returns the note in a result's seal. A small file is checked whole. A large one is
// checked again only once the file system says that it changed; [Result.Load] always checks.
func (s *Store) soundNote(path string) ([]byte, error) {
	buffer := smallFiles.Get().(*smallFile)
	defer smallFiles.Put(buffer)
	n, err := readStart(path, buffer[:])
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	var seal hdf5.Seal
	if n < len(buffer) {
		seal, err = hdf5.ReadSeal(bytes.NewReader(buffer[:n]))
		if err == nil {
			err = seal.Check()
		}
	} else {
		seal, err = s.checkLarge(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return seal.Note, nil
}

func (s *Store) checkLarge(path string) (hdf5.Seal, error) {
	file, err := os.Open(path)
	if err != nil {
		return hdf5.Seal{}, err
	}
	defer file.Close()
	seal, err := hdf5.ReadSeal(file)
	if err != nil {
		return seal, err
	}
	stamp, err := StampOf(path)
	if err != nil {
		return seal, err
	}
	_, err = s.Memo(fmt.Sprint("sound ", stamp), func() ([]byte, error) { return nil, seal.Check() })
	return seal, err
}

// readStart reads until the file ends or the buffer is full. An os.File would take twice as many system calls.
func readStart(path string, buffer []byte) (n int, err error) {
	file, err := uninterrupted(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0) })
	if err != nil {
		return 0, err
	}
	defer unix.Close(file)
	for n < len(buffer) {
		more, err := uninterrupted(func() (int, error) { return unix.Read(file, buffer[n:]) })
		if more == 0 || err != nil {
			return n, err
		}
		n += more
	}
	return n, nil
}

// uninterrupted repeats a system call that a signal has cut short, as happens on network file systems.
func uninterrupted(call func() (int, error)) (int, error) {
	for {
		result, err := call()
		if !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}
