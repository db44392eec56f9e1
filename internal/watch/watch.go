// Package watch sees every file that a program opens, in whatever language, and those that its children open.
//
// On Linux from 5.7 it uses seccomp's user notification, which needs no privilege: the kernel
// holds each open until the watcher has seen it. It forbids nothing, so it is no sandbox.
// A watched program cannot gain privileges, as sudo does.
package watch

// Open is one attempt to open a file. It may go on to fail.
type Open struct {
	Dir     string // where a relative Path starts
	Path    string // empty where it could not be read
	Flags   int    // as for open(2)
	Program string // the executable that asks, where that is not the watched program's own
}
