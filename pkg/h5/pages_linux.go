package h5

import (
	"os"
	"syscall"
	"unsafe"
)

// preferHugePages spares a large new array a page fault for every 4 kB, which costs more than filling it.
func preferHugePages[T Number](values []T) {
	if length := len(values) * int(unsafe.Sizeof(values[0])); length >= 4<<20 {
		memory := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), length)
		aligned := -uintptr(unsafe.Pointer(&values[0])) % uintptr(os.Getpagesize())
		_ = syscall.Madvise(memory[aligned:], syscall.MADV_HUGEPAGE) // only advice
	}
}
