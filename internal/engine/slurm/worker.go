package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// Worker computes one job of a workflow: see [flow.Engine.Work].
type Worker func(context.Context, flow.Job) error

// Work is the body of a job: it works through this task's bundle of the batch in dir.
// Open returns a worker for the batch's workflow, which passes its events to observe.
func Work(ctx context.Context, dir string, open func(w Workflow, observe func(flow.Event)) (Worker, error)) error {
	// Slurm may send SIGTERM more than once, and the step needs a moment to save its checkpoint.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	store.Revalidate(dir)
	o, err := decode[order](filepath.Join(dir, orderFile))
	if err != nil {
		return fmt.Errorf("this job's order was withdrawn, or the cache is not shared with this node: %w", err)
	}
	b, index := newBatch(dir, o), 0
	if len(b.tasks) != 1 {
		if index, err = strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID")); err != nil || index < 0 || index >= len(b.tasks) {
			return errors.New("SLURM_ARRAY_TASK_ID names no task of this batch")
		}
	}
	w := &shift{task: b.tasks[index]}
	w.follow() // a job that was requeued must not take back what it returned
	jobs, err := decode[[]flow.Job](w.path(jobsSuffix))
	if err != nil {
		return err
	}
	if w.report, err = os.OpenFile(w.path(reportSuffix), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return err
	}
	defer w.report.Close()
	worker, err := open(o.Workflow, w.observe)
	if err != nil {
		return err
	}
	return w.run(ctx, worker, jobs, o.Budget)
}

// shift is a task as its own process sees it.
type shift struct {
	*task
	report *os.File

	mu       sync.Mutex
	current  int // the step in hand
	advanced time.Time
}

func (w *shift) run(ctx context.Context, worker Worker, jobs []flow.Job, budget time.Duration) error {
	var failures []error
	began := time.Now()
	for i := 0; i < len(jobs) && w.take(i); i++ {
		if i == 0 && budget > 0 {
			defer time.AfterFunc(budget, w.returnRest).Stop()
		}
		err := worker(ctx, jobs[i])
		switch {
		case err == nil:
			w.write(entry{Step: i, News: stored, Early: time.Since(began) < budget})
			continue
		case ctx.Err() != nil: // only the queue knows why
			return errors.Join(append(failures, fmt.Errorf("%s was interrupted", jobs[i].Name))...)
		case flow.IsSetback(err):
			w.write(entry{Step: i, News: setBack, Text: err.Error()})
		default:
			w.write(entry{Step: i, News: failed, Text: err.Error()})
		}
		failures = append(failures, fmt.Errorf("%s: %w", jobs[i].Name, err))
	}
	return errors.Join(failures...)
}

// take starts the step at place i, unless it was returned.
func (w *shift) take(i int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i >= w.kept {
		return false
	}
	w.current = i
	w.write(entry{Step: i, News: started})
	return true
}

// returnRest leaves the steps after the one in hand to other jobs, since they have proved not to be small.
func (w *shift) returnRest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current+1 < w.kept {
		w.kept = w.current + 1
		w.write(entry{Step: w.kept, News: returned})
	}
}

func (w *shift) observe(e flow.Event) {
	const progressEvery = 5 * time.Second
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.Type == flow.Noticed {
		w.write(entry{Step: w.current, News: noticed, Text: e.Text})
	} else if e.Type == flow.Advanced && time.Since(w.advanced) > progressEvery {
		w.advanced = time.Now()
		w.write(entry{Step: w.current, News: advanced, Done: e.Done, Total: e.Total})
	}
}

// write adds to the report, and sends it to the file server. Where that fails, the submitter goes by the queue and the store.
func (w *shift) write(e entry) {
	_, _ = w.report.Write(encode(e))
	_ = w.report.Sync()
}
