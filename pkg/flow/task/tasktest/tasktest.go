// Package tasktest lets a test call a step kind's function without the engine.
package tasktest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Recorder is a task.Context that keeps warnings and no checkpoints.
type Recorder struct {
	context.Context
	Access   task.Lab
	Warnings []string
	mu       sync.Mutex
}

// Context returns a Recorder whose workflow folder is empty, and that may not measure.
func Context(t testing.TB) *Recorder {
	return &Recorder{Context: t.Context(), Access: task.Lab{Dir: t.TempDir()}}
}

// Warn adds to Warnings.
func (r *Recorder) Warn(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// Progress does nothing.
func (*Recorder) Progress(int, int) {}

// Notice does nothing.
func (*Recorder) Notice(string) {}

// Loss does nothing.
func (*Recorder) Loss(float64) {}

// Resume finds no checkpoint.
func (*Recorder) Resume(any) bool { return false }

// Checkpoint only reports an interrupt.
func (r *Recorder) Checkpoint(any) error { return r.Err() }

// Key is a key of zeros.
func (*Recorder) Key() string { return strings.Repeat("0", 64) }

// Backend is the default one.
func (*Recorder) Backend() string { return "go" }

// Lab returns Access.
func (r *Recorder) Lab() task.Lab { return r.Access }
