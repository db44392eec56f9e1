package project

import (
	"context"
	"path/filepath"

	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project/live"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// watch shows the shots that a run fires, until the function that it returns is called.
func (p *Project) watch(ctx context.Context) (stop func()) {
	monitor, observe := live.NewMonitor(p.Engine, p.Out), p.Engine.Observe
	p.Engine.Observe = func(e flow.Event) {
		monitor.Observe(e)
		if observe != nil {
			observe(e)
		}
	}
	return func() {
		monitor.Close(ctx)
		p.Engine.Observe = observe
	}
}

// Unfinished lists the measurements beside the workflow that lack shots.
func (p *Project) Unfinished(ctx context.Context) ([]measurement.State, error) {
	return measurement.Unfinished(ctx, filepath.Join(p.Graph.Workflow.Dir, task.Measurements))
}
