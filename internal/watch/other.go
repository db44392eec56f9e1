//go:build !linux

package watch

import "os/exec"

// Start starts a command. This system cannot watch it, so stop is nil.
func Start(cmd *exec.Cmd, _ func(Open)) (stop func(), err error) { return nil, cmd.Start() }
