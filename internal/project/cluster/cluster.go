// Package cluster joins a project to the Slurm executor, on the submitting machine and in each job.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/slurm"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/internal/project"
)

// The executors.
const (
	Local = "local" // every step runs in this process
	Slurm = "slurm" // steps run as jobs on a cluster that shares the cache
)

// WorkerCommand is the command of this program that jobs call, with --cache and a folder for [Work].
const WorkerCommand = "worker"

// Named returns the value of [project.Options].Executor for an executor's name.
func Named(executor string) (project.Executor, error) {
	switch executor {
	case "", Local:
		return nil, nil
	case Slurm:
		return useSlurm, nil
	}
	return nil, flow.Problemf("unknown executor %q%s", executor, phrase.Suggest(executor, []string{Local, Slurm}))
}

// useSlurm gives the engine an executor. The option Jobs then limits the jobs in the queue.
func useSlurm(ctx context.Context, p *project.Project) (stop func(), err error) {
	w, e := p.Graph.Workflow, p.Engine
	if !w.IsWritten() {
		return nil, errors.New("a workflow that was built in Go cannot be sent to a cluster; write it to a file")
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	o := slurm.Options{
		Store: e.Store, Jobs: e.Jobs, Worker: []string{program, WorkerCommand, "--cache", e.Store.Dir()},
		Workflow: slurm.Workflow{Name: w.Name, Path: p.Path, Text: w.Text, Included: w.Included, Overrides: w.Overrides(), Backend: e.Backend},
	}
	if err := cmp.Or(project.TimeFrom("LASEFLOW_SLURM_POLL", &o.Poll), project.TimeFrom("LASEFLOW_SLURM_BUNDLE", &o.Bundle), project.TimeFrom("LASEFLOW_SLURM_LATENCY", &o.Latency)); err != nil {
		return nil, err
	}
	executor, err := slurm.Start(ctx, o)
	if err != nil {
		return nil, flow.Problemf("%v", err)
	}
	e.Executor, e.Jobs = executor, min(e.Jobs, runtime.GOMAXPROCS(0))
	return executor.Close, nil
}

// Work does a Slurm job's share of the batch in dir.
func Work(ctx context.Context, dir string, o project.Options) error {
	return slurm.Work(ctx, dir, func(sent slurm.Workflow, observe func(flow.Event)) (slurm.Worker, error) {
		w, err := flow.ParseWith(cmp.Or(sent.Path, sent.Name+".yaml"), sent.Text, sent.Included)
		if err != nil {
			return nil, err
		}
		o.Set, o.Backend, o.Executor = sent.Overrides, sent.Backend, useSlurm
		p, err := project.New(project.Source{Workflow: w, Path: sent.Path}, o)
		if err != nil {
			return nil, fmt.Errorf("the worker refuses the job, since it cannot use the workflow that the submitter could: %w", err)
		}
		p.Engine.Observe = func(e flow.Event) {
			if observe(e); o.Observe != nil {
				o.Observe(e)
			}
		}
		p.Engine.Store, err = store.Create(p.Engine.Store.Dir())
		return p.Work, err
	})
}
