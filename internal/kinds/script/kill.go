package script

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A program leads a session of its own, and all in that session ends with it. Its process group would not be
// enough, since timeout, mpirun and others start groups of their own. Only /proc shows those.

// killSession kills the processes in a program's session.
func killSession(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL)
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		id, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if session, err := unix.Getsid(id); err != nil || session != leader {
			continue
		}
		if group, err := syscall.Getpgid(id); err == nil {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	}
}

// guardScript outlives laseflow, however that ends, since the end of its input wakes it. It then kills
// the session whose leader it was last told of, and removes the scratch folder. No user's word reaches it.
// In a file stat, the name in brackets is followed by the state, the parent, the group and the session.
const guardScript = `leader=
while read -r line; do leader=$line; done
if [ -n "$leader" ]; then
	kill -s KILL -- "-$leader"
	for file in /proc/[0-9]*/stat; do
		read -r line <"$file" || continue
		set -- ${line##*) }
		[ "$4" = "$leader" ] && kill -s KILL -- "-$3"
	done
fi
rm -rf -- "$0"`
