package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/slurm"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// The executors.
const (
	Local = "local" // every step runs in this process
	Slurm = "slurm" // steps run as jobs on a cluster that shares the cache
)

// WorkerCommand is the command of this program that jobs call, with --cache and a folder for [Work].
const WorkerCommand = "worker"

// useSlurm gives the engine an executor. The option Jobs then limits the jobs in the queue.
func (p *Project) useSlurm(ctx context.Context) (*slurm.Executor, error) {
	w, e := p.Graph.Workflow, p.Engine
	if w.Text == nil {
		return nil, errors.New("a workflow that was built in Go cannot be sent to a cluster; write it to a file")
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	o := slurm.Options{
		Store: e.Store, Jobs: p.jobs, Worker: []string{program, WorkerCommand, "--cache", e.Store.Dir()},
		Workflow: slurm.Workflow{Name: w.Name, Path: p.path, Text: w.Text, Overrides: w.Overrides(), Backend: e.Backend},
	}
	if err := cmp.Or(timeFrom("LASEFLOW_SLURM_POLL", &o.Poll), timeFrom("LASEFLOW_SLURM_BUNDLE", &o.Bundle), timeFrom("LASEFLOW_SLURM_LATENCY", &o.Latency)); err != nil {
		return nil, err
	}
	executor, err := slurm.Start(ctx, o)
	if err != nil {
		return nil, flow.Problemf("%v", err)
	}
	e.Executor, e.Jobs = executor, min(p.jobs, runtime.GOMAXPROCS(0))
	return executor, nil
}

// timeFrom reads a variable of the environment, if it is set.
func timeFrom(variable string, into *time.Duration) (err error) {
	if text := os.Getenv(variable); text != "" {
		if *into, err = time.ParseDuration(text); err != nil || *into < 0 {
			return flow.Problemf("%s is %q; write a time such as 30s", variable, text)
		}
	}
	return nil
}

// Work does a Slurm job's share of the batch in dir.
func Work(ctx context.Context, dir string, o Options) error {
	return slurm.Work(ctx, dir, func(sent slurm.Workflow, observe func(flow.Event)) (slurm.Worker, error) {
		w, err := flow.Parse(cmp.Or(sent.Path, sent.Name+".yaml"), sent.Text)
		if err != nil {
			return nil, err
		}
		o.Set, o.Backend, o.Executor = sent.Overrides, sent.Backend, Slurm
		p, err := New(Source{w, sent.Path}, o)
		if err != nil {
			return nil, fmt.Errorf("the worker refuses the job, since it cannot use the workflow that the submitter could: %w", err)
		}
		p.Engine.Observe = func(e flow.Event) {
			if observe(e); o.Observe != nil {
				o.Observe(e)
			}
		}
		p.Engine.Store, err = store.Create(p.Engine.Store.Dir())
		return func(ctx context.Context, job flow.Job) error { return p.Engine.Work(ctx, p.Graph, p.id, job) }, err
	})
}
