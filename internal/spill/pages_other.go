//go:build !linux

package spill

import "os"

// keepReleasing leaves it to the system, which takes mapped pages back when memory runs short.
func (*space) keepReleasing() (stop func()) { return func() {} }

func reserve(file *os.File, size int) error { return writeZeros(file, size) }

func preferHugePages([]byte) {}
