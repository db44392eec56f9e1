package flow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// stepContext is the task.Context of a running step.
type stepContext struct {
	context.Context
	request
	engine    *Engine
	graph     *Graph
	resumable bool
	tracker   *uses.Tracker // of a step that runs a program

	mu       sync.Mutex
	reported time.Time
	saved    time.Time
	saving   time.Duration // how long the last checkpoint took
	warnings []string
	measured map[string]time.Time // when each record that it used was begun, by its folder's name
}

func (c *stepContext) Key() string     { return c.key.String() }
func (c *stepContext) Backend() string { return c.engine.Backend }
func (c *stepContext) Lab() task.Lab {
	return task.Lab{Dir: c.graph.Workflow.Dir, Measure: c.engine.Measure, Used: c.used, Firing: c.firing}
}

func (c *stepContext) firing(folder string) {
	c.engine.tell(Event{Node: c.node, Type: Firing, Text: folder})
}

func (c *stepContext) Progress(done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.reported) > 50*time.Millisecond {
		c.reported = time.Now()
		c.engine.tell(Event{Node: c.node, Type: Advanced, Done: done, Total: total})
	}
}

func (c *stepContext) Loss(value float64) {
	c.engine.tell(Event{Node: c.node, Type: Trained, Loss: value})
}

func (c *stepContext) Notice(text string) { c.engine.notice(c.node, "%s", text) }

func (c *stepContext) Warn(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if warning := strings.ToValidUTF8(fmt.Sprintf(format, args...), "?"); !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

func (c *stepContext) Resume(state any) bool {
	if !c.resumable {
		return false
	}
	datasets, err := c.engine.Store.LoadCheckpoint(c.key)
	if err == nil {
		err = hdf5.Unmarshal(datasets, state)
	}
	if err == nil {
		c.engine.notice(c.node, "resuming from its checkpoint")
	} else if !isMissing(err) {
		c.engine.notice(c.node, "its checkpoint cannot be used (%v); starting afresh", err)
	}
	return err == nil
}

// Checkpoint spends at most a fiftieth of the step's time on saving, unless told how often to save.
func (c *stepContext) Checkpoint(state any) error {
	interrupted := c.Err()
	if !c.resumable || interrupted == nil && time.Since(c.saved) < cmp.Or(c.engine.CheckpointEvery, max(3*time.Second, 50*c.saving)) {
		return interrupted
	}
	if err := c.unchanged(); err != nil {
		return err
	}
	began := time.Now()
	datasets, err := hdf5.Marshal(state)
	if err != nil {
		return fmt.Errorf("its checkpoint cannot be stored: %w", err)
	}
	if err := c.engine.Store.SaveCheckpoint(c.key, datasets); err != nil {
		c.engine.notice(c.node, "going on without a new checkpoint: %v", err)
	}
	c.saved, c.saving = time.Now(), time.Since(began)
	return interrupted
}

// unchanged returns a setback if a file that the step reads was touched since its key was made.
func (c *stepContext) unchanged() error {
	now, err := c.engine.read(context.WithoutCancel(c), c.graph, c.node)
	for i, before := range c.readings {
		if err != nil || !before.same(now[i]) {
			return setback{fmt.Errorf("%s changed while the step ran, so its result is not kept", before.path.Written)}
		}
	}
	return nil
}
