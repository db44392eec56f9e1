// Package spill lets a computation use plain slices that are larger than memory.
//
// A context may carry a space. [Make] takes slices from the heap until the space's budget
// is spent, and then from mapped files that have no name. [Map] gives a part of an existing
// file. On Linux, the process hands its mapped pages back to the kernel whenever it holds
// too many. Their contents stay in the file, and come back when they are next touched, so
// the code that uses the slices need know nothing of this, but see [Glance].
//
// The garbage collector does not see mapped memory. So the elements must hold no pointers,
// and no slice may be used once its space is closed. Without a space, all is on the heap.
package spill

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// UsualBudget is the heap, in bytes, that a step's arrays may take. It holds 70,000 shots of the usual size.
const UsualBudget = 384 << 20

const (
	segmentBytes = 64 << 20 // of a file that small slices share
	leastMapped  = 16 << 20 // bytes; less is simply read

	// alignment is in bytes, as on the heap. gonum's floats.Sum adds in another order from an address between.
	alignment = 16
)

// A space owns the slices that were made under one context.
type space struct {
	dir    string
	budget int // bytes of heap

	mu       sync.Mutex
	spent    int      // bytes of the budget
	mappings [][]byte // each as mmap returned it
	spare    []byte   // the unused end of the latest segment
}

type spaceKey struct{}

func spaceOf(ctx context.Context) *space {
	s, _ := ctx.Value(spaceKey{}).(*space)
	return s
}

// Open gives a context a space with so many bytes of heap, whose files lie in dir.
func Open(ctx context.Context, dir string, budget int) (_ context.Context, closeSpace func()) {
	s := &space{dir: dir, budget: budget}
	return context.WithValue(ctx, spaceKey{}, s), s.close
}

// Temporary opens another space like the context's own, for slices that are needed only for a while.
func Temporary(ctx context.Context) (_ context.Context, closeSpace func()) {
	s := spaceOf(ctx)
	if s == nil {
		return ctx, func() {}
	}
	return Open(ctx, s.dir, s.budget)
}

func (s *space) close() {
	for _, mapping := range s.mappings {
		forget(mapping)
		_ = unix.Munmap(mapping) // fails only on what is no mapping
	}
}

// Make returns n zeros. It fails where the disk has no room for them.
func Make[T any](ctx context.Context, n int) ([]T, error) {
	var element T
	size := n * int(unsafe.Sizeof(element))
	s := spaceOf(ctx)
	if s == nil || s.spend(size) {
		values := make([]T, n)
		preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size))
		return values, nil
	}
	memory, err := s.allocate(size)
	if err != nil {
		return nil, fmt.Errorf("%.3g GB of working data cannot be kept in %s: %w; make room there, or put the cache on a larger disk", float64(size)/1e9, s.dir, err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), n), nil
}

// Rows is [Make] for n rows of one width.
func Rows[T any](ctx context.Context, n, width int) ([][]T, error) {
	values, err := Make[T](ctx, n*width)
	if err != nil {
		return nil, err
	}
	rows := make([][]T, n)
	for i := range rows {
		rows[i] = values[i*width : (i+1)*width : (i+1)*width]
	}
	return rows, nil
}

// Clone copies values to a slice from [Make].
func Clone[T any](ctx context.Context, values []T) ([]T, error) {
	clone, err := Make[T](ctx, len(values))
	Copy(clone, values)
	return clone, err
}

// Copy is the built-in copy for slices of any size that do not overlap. That one cannot
// be interrupted, and so would hold up the release of the pages that it touches.
func Copy[T any](to, from []T) {
	const piece = 1 << 18
	n := min(len(to), len(from))
	for start := 0; start < n; start += piece {
		copy(to[start:], from[start:min(start+piece, n)])
	}
}

// Read returns so many bytes of a file, in a slice from [Make].
func Read(ctx context.Context, file *os.File, offset int64, size int) ([]byte, error) {
	memory, err := Make[byte](ctx, size)
	if err != nil {
		return nil, err
	}
	_, err = io.ReadFull(io.NewSectionReader(file, offset, int64(size)), memory)
	return memory, err
}

// Map is [Read] without the copy, for a file that never changes. Writing to the bytes may
// be a fault. They stay valid when the file is closed.
func Map(ctx context.Context, file *os.File, offset int64, size int) ([]byte, error) {
	s := spaceOf(ctx)
	if s == nil || size < leastMapped || offset%alignment != 0 {
		return Read(ctx, file, offset, size)
	}
	before := int(offset % int64(os.Getpagesize()))
	mapping, err := unix.Mmap(int(file.Fd()), offset-int64(before), before+size, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil { // some file systems cannot map
		return Read(ctx, file, offset, size)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopt(mapping)
	return mapping[before:], nil
}

// Explain words what a goroutine recovered from. Under [runtime/debug.SetPanicOnFault], that may be a fault in a mapping.
func Explain(cause any) string {
	if _, isFault := cause.(interface{ Addr() uintptr }); isFault {
		return "a large array could not be reached: the step wrote to a readonly input, or the array's file was cut short, or its disk is full or gone"
	}
	return fmt.Sprint(cause)
}

// spend takes bytes from the budget, if it has as many.
func (s *space) spend(size int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spent+size > s.budget {
		return false
	}
	s.spent += size
	return true
}

// allocate gives a large slice a file of its own, and a small one a part of a segment.
func (s *space) allocate(size int) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size > segmentBytes/4 {
		return s.mapNewFile(size)
	}
	padded := (size + alignment - 1) / alignment * alignment
	if padded > len(s.spare) {
		segment, err := s.mapNewFile(segmentBytes)
		if err != nil {
			return nil, err
		}
		s.spare = segment
	}
	memory := s.spare[:size]
	s.spare = s.spare[padded:]
	return memory, nil
}

// mapNewFile maps a file of zeros. It has no name, so it goes with its mapping however the process ends.
func (s *space) mapNewFile(size int) ([]byte, error) {
	file, err := os.CreateTemp(s.dir, ".spill-*")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return nil, err
	}
	// A disk that fills up under a mapping would kill the process, so the room is taken first.
	if err := reserve(file, size); err != nil {
		return nil, err
	}
	mapping, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	preferHugePages(mapping)
	s.adopt(mapping)
	return mapping, nil
}

// adopt adds a mapping. The caller holds the lock.
func (s *space) adopt(mapping []byte) {
	s.mappings = append(s.mappings, mapping)
	watch(mapping)
}

// writeZeros takes room for a file where the system has no quicker way.
func writeZeros(file *os.File, size int) error {
	zeros := make([]byte, 1<<20)
	for left := size; left > 0; left -= len(zeros) {
		if _, err := file.Write(zeros[:min(left, len(zeros))]); err != nil {
			return err
		}
	}
	return file.Sync() // a network's file system tells of a full disk or quota only now
}
