package spill

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// keepReleasing releases the space's pages whenever the process holds too many, until stop is called.
func (s *space) keepReleasing() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		ticks := time.Tick(10 * time.Millisecond)
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				if residentBytes() > mostResident {
					s.release()
				}
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// release takes the pages out of the process. The mappings are shared, so the kernel keeps
// what was written, and other goroutines may go on reading and writing: see madvise(2).
func (s *space) release() {
	s.mu.Lock()
	mappings := s.mappings
	s.mu.Unlock()
	for _, mapping := range mappings {
		_ = unix.Madvise(mapping, unix.MADV_DONTNEED) // only advice
	}
}

// residentBytes is how much of all mapped files the process holds. Where that cannot be told, it is too much.
func residentBytes() int {
	var size, resident, ofFiles int // pages
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), &size, &resident, &ofFiles); err != nil {
		return math.MaxInt
	}
	return ofFiles * os.Getpagesize()
}

// reserve makes an empty file so many zeros long, with room on the disk for all of them.
func reserve(file *os.File, size int) error {
	err := unix.Fallocate(int(file.Fd()), 0, 0, int64(size))
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINTR) {
		return writeZeros(file, size)
	}
	return err
}

// preferHugePages spares a large slice on the heap a page fault for every 4 kB.
func preferHugePages(memory []byte) {
	if len(memory) >= 4<<20 {
		toNextPage := -uintptr(unsafe.Pointer(&memory[0])) % uintptr(os.Getpagesize())
		_ = unix.Madvise(memory[toNextPage:], unix.MADV_HUGEPAGE) // only advice
	}
}
