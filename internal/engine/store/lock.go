package store

import (
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Lock waits until no other process or step is computing key, and calls waiting
// if that is not so at once. The kernel releases the lock of a process that dies.
// On a file system without locks the work may be done twice, to the same end.
//
// A key's lock is one byte of an empty file that all keys share, since making and
// removing a file for each would cost a small step as much as storing its result.
func (s *Store) Lock(ctx context.Context, key Key, waiting func()) (unlock func(), err error) {
	const pollEvery = 25 * time.Millisecond
	file, err := uninterrupted(func() (int, error) {
		return unix.Open(s.path(locks, "steps"), unix.O_CREAT|unix.O_RDWR|unix.O_CLOEXEC, 0o666)
	})
	if err != nil {
		return func() {}, ctx.Err()
	}
	unlock = func() { _ = unix.Close(file) }
	place := int64(binary.BigEndian.Uint32(key.sum[:]) >> 1) // two keys that share one only take turns
	if isHeldElsewhere(file, place) {
		waiting()
		for ctx.Err() == nil && isHeldElsewhere(file, place) {
			time.Sleep(pollEvery)
		}
	}
	if ctx.Err() != nil {
		unlock()
		return nil, ctx.Err()
	}
	return unlock, nil
}

// isHeldElsewhere tries to lock one byte of a file, and reports whether another has it. The lock belongs to
// this opening of the file and not to the process: see "Open file description locks" in fcntl(2).
func isHeldElsewhere(file int, place int64) bool {
	command := 37 // F_OFD_SETLK, which package unix does not name for macOS
	if runtime.GOOS == "darwin" {
		command = 90
	}
	err := unix.FcntlFlock(uintptr(file), command, &unix.Flock_t{Type: unix.F_WRLCK, Start: place, Len: 1})
	return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES)
}
