package slurm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// awaited lists the tasks that some step waits for.
func (x *Executor) awaited() (tasks []*task) {
	for _, b := range x.batches {
		for _, t := range b.tasks {
			if len(t.waiting) > 0 {
				tasks = append(tasks, t)
			}
		}
	}
	return tasks
}

// poll brings the state of every task up to date. A queue that does not answer ends no job.
func (x *Executor) poll(ctx context.Context) error {
	rows, err := squeue(ctx)
	if err != nil && !x.silent && ctx.Err() == nil {
		x.notice("%v; waiting for the queue to answer", err)
	}
	if x.polled, x.silent = time.Now(), err != nil; err != nil {
		return err
	}
	for _, b := range x.batches {
		for _, t := range b.tasks {
			r, listed := rows[place{b.name, t.index}]
			if listed {
				b.job = r.job
			}
			if r.state != t.state && (listed || !t.state.over()) {
				t.state, t.changed = r.state, time.Now()
			}
			if r.state == pending && r.reason != b.reason && !slices.Contains([]string{"None", "Priority", "Resources"}, r.reason) && len(t.waiting) > 0 {
				x.notice("job %s waits: %s", b.job, r.reason)
				b.reason = r.reason
			}
		}
	}
	return nil
}

// look reads the tasks' reports, and settles the steps that need wait no longer.
func (x *Executor) look() {
	for _, b := range x.batches {
		store.Revalidate(b.dir)
	}
	tasks := x.awaited()
	for _, t := range tasks {
		t.follow()
	}
	x.Store.Refresh()
	for _, t := range tasks {
		for i, s := range t.waiting {
			if x.settle(t, i, s) {
				delete(t.waiting, i)
			}
		}
	}
	x.retire()
	x.looked = time.Now()
}

// settle ends the wait of the step at place i of a task, or returns it to the unsent ones, and reports whether it did.
func (x *Executor) settle(t *task, i int, s *step) bool {
	verdict := t.verdicts[i]
	claimed := verdict.News == stored || t.open(i) && t.state == completed
	switch {
	case t.open(i) && !t.state.over():
		return false
	case x.has(s.key):
		if pace := x.paces[s.class()]; pace > 0 && verdict.Early && i == len(t.keys)-1 { // so one slow step does not cost every later one a job
			x.paces[s.class()] = max(pace, 2*len(t.keys))
		}
		s.done <- nil
	case claimed && time.Since(t.changed) < x.Latency:
		return false
	case verdict.News == stored:
		s.done <- fmt.Errorf("job %s stored its result, but after %v that is not in the cache; check that %s is shared with the nodes. %s", t.id(), x.Latency, x.Store.Dir(), t.log())
	case verdict.News == setBack:
		s.done <- flow.Setback(errors.New(verdict.Text))
	case verdict.News == failed:
		s.done <- fmt.Errorf("%s (job %s; its log is %s)", verdict.Text, t.id(), t.path(logSuffix))
	case i >= t.kept || i >= t.started && t.started > 0 && t.state != cancelled: // the steps before it took the task's time, or its life
		x.unsent, x.paces[s.class()] = append(x.unsent, s), t.started
	case !t.batch.ours || t.batch.job == "": // another run has ended the job, or the controller never took it
		x.unsent = append(x.unsent, s)
	default:
		s.done <- x.loss(t, s)
	}
	return true
}

// loss is the error of a step whose job ended without a word on it.
func (x *Executor) loss(t *task, s *step) error {
	resumes := ""
	if x.Store.HasCheckpoint(s.key) {
		resumes = "; run again to go on from its checkpoint"
	}
	return fmt.Errorf("job %s %s%s. %s", t.id(), endings[t.state], resumes, t.log())
}

// retire releases the batches that no step waits for.
func (x *Executor) retire() {
	for name, b := range x.batches {
		if !b.awaited() {
			b.release()
			delete(x.batches, name)
		}
	}
}

// cancel ends the jobs that this run waits for, but not those of another that lives.
// It gives them time to save their checkpoints, and then interrupts every step.
func (x *Executor) cancel(ctx context.Context) {
	const patience = time.Minute // twice Slurm's usual KillWait
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	live := slices.DeleteFunc(x.awaited(), func(t *task) bool {
		t.batch.claim()
		return !t.batch.ours || t.state.over()
	})
	if len(live) > 0 {
		x.notice("cancelling %s", ids(live))
	}
	for pause := time.Second; len(live) > 0 && ctx.Err() == nil; pause = min(2*pause, 8*time.Second) {
		if err := scancel(ctx, live); err != nil && ctx.Err() == nil { // again, for tasks that the last call did not reach
			x.notice("%v", err)
		}
		time.Sleep(pause)
		_ = x.poll(ctx)
		live = slices.DeleteFunc(live, func(t *task) bool { return t.state.over() })
	}
	if len(live) > 0 {
		x.notice("%s may still be in the queue; use scancel, or run again to pick up from there", ids(live))
	}
	x.Store.Refresh()
	for _, t := range x.awaited() {
		for _, s := range t.waiting {
			if x.has(s.key) {
				s.done <- nil
			} else {
				x.unsent = append(x.unsent, s)
			}
		}
		clear(t.waiting)
	}
	x.retire()
	fail(x.unsent, context.Canceled)
}

// ids names the jobs of some tasks, which come batch by batch.
func ids(tasks []*task) string {
	jobs := make([]string, len(tasks))
	for i, t := range tasks {
		jobs[i] = t.batch.id()
	}
	return "job " + strings.Join(slices.Compact(jobs), ", ")
}
