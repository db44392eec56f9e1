//go:build !linux

package spill

import "os"

// release leaves it to the system, which takes mapped pages back when memory runs short.
func release([]byte) {}

func residentBytes() int { return 0 }

func reserve(file *os.File, size int) error { return writeZeros(file, size) }

func preferHugePages([]byte) {}
