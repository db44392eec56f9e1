package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Start starts a command, and calls seen for each open, one at a time, before that happens.
// Call stop once the command has ended. It is nil where this system cannot watch, and the command then runs unwatched.
func Start(cmd *exec.Cmd, seen func(Open)) (stop func(), err error) {
	started := make(chan struct{})
	go func() {
		defer close(started)
		runtime.LockOSThread() // never unlocked, so that the filtered thread ends with this goroutine
		stop = listen(seen)
		err = cmd.Start()
	}()
	<-started
	if err != nil && stop != nil {
		stop()
		return nil, err
	}
	return stop, err
}

// listen filters the calling thread, and serves the listener from another. It returns nil if it cannot.
func listen(seen func(Open)) (stop func()) {
	stopped, stopping, err := os.Pipe()
	if err != nil {
		return nil
	}
	listener, err := filterThread()
	if err != nil {
		_, _ = stopped.Close(), stopping.Close()
		return nil
	}
	// From 6.6 on, the two sides can hand one processor back and forth, which is several times quicker.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	w := watcher{listener: listener, starter: unix.Gettid(), seen: seen}
	served := make(chan struct{})
	go func() {
		defer close(served)
		defer stopped.Close()
		defer unix.Close(listener)
		w.serve(int(stopped.Fd()))
	}()
	return func() {
		_ = stopping.Close()
		<-served
	}
}

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id        uint64
	thread    uint32
	_         uint32
	call      int32
	_         uint32
	_         uint64
	arguments [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	_     int32
	flags uint32
}

type watcher struct {
	listener int
	starter  int // our own filtered thread
	first    int // the watched program, once it has opened something
	seen     func(Open)
}

// serve answers the listener until the file stopped can be read.
func (w *watcher) serve(stopped int) {
	for {
		waits := []unix.PollFd{{Fd: int32(w.listener), Events: unix.POLLIN}, {Fd: int32(stopped), Events: unix.POLLIN}}
		_, err := unix.Poll(waits, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || waits[0].Revents&unix.POLLIN == 0 || waits[1].Revents != 0 {
			return
		}
		var n notification
		if !w.ask(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
			continue // the caller has died or was interrupted
		}
		if int(n.thread) != w.starter {
			w.report(n)
		}
		w.ask(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
	}
}

// ask reports whether the kernel did as it was asked. It does not if the call in question is over.
func (w *watcher) ask(request uintptr, argument unsafe.Pointer) bool {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(w.listener), request, uintptr(argument))
		if errno != unix.EINTR || request == unix.SECCOMP_IOCTL_NOTIF_RECV {
			return errno == 0
		}
	}
}

func (w *watcher) report(n notification) {
	open, err := w.describe(n)
	switch {
	case err == nil && open.Path != "":
		w.seen(open)
	case err == nil, errors.Is(err, unix.EFAULT), errors.Is(err, unix.ESRCH), errors.Is(err, unix.ENOENT): // the call fails too, or its caller has died
	default:
		w.seen(Open{})
	}
}

func (w *watcher) describe(n notification) (open Open, err error) {
	c, thread := openCalls[n.call], int(n.thread)
	text, err := readMemory(thread, n.arguments[c.path], unix.PathMax, func(read []byte) bool { return bytes.IndexByte(read, 0) >= 0 })
	if err != nil {
		return open, err
	}
	text, _, _ = bytes.Cut(text, []byte{0})
	open.Path = string(text)
	if open.Flags, err = flagsOf(n); err != nil {
		return open, err
	}
	if w.first == 0 {
		w.first = thread
	}
	if thread != w.first && link(thread, "exe") != link(w.first, "exe") {
		open.Program = link(thread, "exe")
	}
	if !bytes.HasPrefix(text, []byte("/")) {
		start := "cwd"
		if c.dir >= 0 && int32(n.arguments[c.dir]) != unix.AT_FDCWD {
			start = fmt.Sprint("fd/", int32(n.arguments[c.dir]))
		}
		open.Dir, err = os.Readlink(fmt.Sprintf("/proc/%d/%s", thread, start))
	}
	return open, err
}

func flagsOf(n notification) (int, error) {
	c := openCalls[n.call]
	switch {
	case c.flags < 0:
		return unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC, nil
	case n.call != unix.SYS_OPENAT2:
		return int(int32(n.arguments[c.flags])), nil
	}
	how, err := readMemory(int(n.thread), n.arguments[c.flags], 8, func([]byte) bool { return false })
	if err != nil {
		return 0, err
	}
	return int(binary.NativeEndian.Uint64(how)), nil
}

// link reads one of a thread's links in /proc. It is empty if the thread has ended.
func link(thread int, name string) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", thread, name))
	return target
}

// readMemory reads up to limit bytes of another process, and stops early once it has enough.
// It never crosses a page in one piece, since the next may not be mapped.
func readMemory(thread int, address uint64, limit int, enough func(read []byte) bool) ([]byte, error) {
	const pieceBytes = 512 // divides every size of page
	var read []byte
	for len(read) < limit && !enough(read) {
		at := address + uint64(len(read))
		piece := make([]byte, min(pieceBytes-int(at%pieceBytes), limit-len(read)))
		local := unix.Iovec{Base: &piece[0]}
		local.SetLen(len(piece))
		if _, err := unix.ProcessVMReadv(thread, []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(at), Len: len(piece)}}, 0); err != nil {
			return nil, err
		}
		read = append(read, piece...)
	}
	return read, nil
}
