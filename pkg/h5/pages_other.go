//go:build !linux

package h5

func preferHugePages[T Number]([]T) {}
