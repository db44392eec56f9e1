package spill

import (
	"errors"
	"fmt"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// release takes a mapping's pages out of the process. It is shared, so the kernel keeps what
// was written, and other goroutines may go on reading and writing: see madvise(2).
func release(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_DONTNEED) // only advice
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

// preferHugePages spares a large new slice a page fault for every 4 kB, which costs more than filling it.
func preferHugePages(memory []byte) {
	if len(memory) >= 4<<20 {
		toNextPage := -uintptr(unsafe.Pointer(&memory[0])) % uintptr(os.Getpagesize())
		_ = unix.Madvise(memory[toNextPage:], unix.MADV_HUGEPAGE) // only advice
	}
}
