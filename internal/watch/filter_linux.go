package watch

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call says which arguments of a system call hold what. −1 stands for one that it lacks.
type call struct{ dir, path, flags int }

// openCalls are the calls that open a file, by number. The flags of openat2 lie in a
// struct, of which they are the first field, and those of creat are fixed.
var openCalls = func() map[int32]call {
	calls := map[int32]call{unix.SYS_OPENAT: {0, 1, 2}, unix.SYS_OPENAT2: {0, 1, 2}}
	if runtime.GOARCH == "amd64" {
		const open, creat = 2, 85 // newer processors have neither
		calls[open] = call{-1, 0, 1}
		calls[creat] = call{-1, 0, -1}
	}
	return calls
}()

// unseen are the flags of an openat that passes without being shown, which saves tens of microseconds. They make no
// sense together, so only a program that means to uses them. A Python step does, for the code of its installed packages.
const unseen = unix.O_RDONLY | unix.O_APPEND | unix.O_SYNC | unix.O_NOCTTY | unix.O_CLOEXEC

// filter is a BPF program that hands those calls to a listener, and allows all others. A jump counts the instructions that it skips.
func filter() ([]unix.SockFilter, error) {
	architecture, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil, errors.ErrUnsupported
	}
	const (
		load        = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		jumpIfEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		end         = unix.BPF_RET | unix.BPF_K

		numberAt, architectureAt, thirdArgumentAt = 0, 4, 32 // in struct seccomp_data
	)
	left := uint8(len(openCalls))
	program := []unix.SockFilter{
		{Code: load, K: architectureAt},
		{Code: jumpIfEqual, K: architecture, Jf: left + 5},
		{Code: load, K: numberAt},
		{Code: jumpIfEqual, K: unix.SYS_OPENAT, Jf: 3},
		{Code: load, K: thirdArgumentAt},
		{Code: jumpIfEqual, K: unseen, Jt: left + 1},
		{Code: load, K: numberAt},
	}
	for number := range openCalls {
		program = append(program, unix.SockFilter{Code: jumpIfEqual, K: uint32(number), Jt: left})
		left--
	}
	return append(program, unix.SockFilter{Code: end, K: unix.SECCOMP_RET_ALLOW}, unix.SockFilter{Code: end, K: unix.SECCOMP_RET_USER_NOTIF}), nil
}

// filterThread puts the filter on the calling thread for good, and so on every process that this starts.
func filterThread() (listener int, err error) {
	instructions, err := filter()
	if err != nil {
		return 0, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	program := unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	// SPEC_ALLOW spares the program a slow mitigation. TSYNC_ESRCH does nothing here, but
	// a kernel that is too old to let a held call go on refuses it.
	const needed = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	// From 5.19 on, WAIT_KILLABLE_RECV keeps a signal from interrupting a held call.
	for _, flags := range []uintptr{needed | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, needed} {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
		if errno == 0 {
			return int(fd), nil
		}
		err = errno
	}
	return 0, err
}
