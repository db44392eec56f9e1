package slurm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// logsLast is how long the folder of a batch that went wrong is kept.
const logsLast = 30 * 24 * time.Hour

// dispatch finds jobs for the unsent steps. From its look at other runs' orders to its
// last sbatch it holds a lock, so no two runs submit the same step.
func (x *Executor) dispatch(ctx context.Context) {
	dir, err := x.folder(ctx)
	if err != nil {
		fail(x.unsent, cmp.Or(ctx.Err(), err))
		x.unsent = nil
		return
	}
	lock, busy := tryLock(filepath.Join(dir, "lock"))
	if busy {
		return
	}
	defer lock.Close()
	defer func() { x.dispatched = time.Now() }()
	if x.adopt(ctx, dir) != nil {
		return // without the queue, nothing can be known not to be in it
	}
	x.silent = false
	x.Store.Refresh()
	slices.SortFunc(x.unsent, func(a, b *step) int { return cmp.Compare(a.job.Index, b.job.Index) })
	classes := map[class][]*step{}
	var inOrder []class
	for _, s := range x.unsent {
		if classes[s.class()] == nil {
			inOrder = append(inOrder, s.class())
		}
		classes[s.class()] = append(classes[s.class()], s)
	}
	x.unsent = nil
	for _, c := range inOrder {
		x.send(ctx, dir, lock, classes[c])
	}
}

// folder holds this user's batches on this cluster: those that squeue can answer for.
func (x *Executor) folder(ctx context.Context) (dir string, err error) {
	if x.site == nil {
		if x.site, err = x.awaitSite(ctx); err != nil {
			return "", err
		}
	}
	dir = filepath.Join(x.Store.Dir(), "jobs", fmt.Sprint(x.site.name, "-", os.Getuid()))
	if strings.Contains(dir, `\`) { // an array's logs could not be told apart: see literal
		x.site.arraySize = 1
	}
	return dir, os.MkdirAll(dir, 0o777)
}

// awaitSite makes the run's first request. A controller that is absent then fails the run, but one that is overloaded is asked again.
func (x *Executor) awaitSite(ctx context.Context) (*site, error) {
	for tries := 0; ; tries++ {
		site, err := describeSite(ctx)
		if !says(err, overloaded) {
			return site, err
		}
		if tries == 0 {
			x.notice("%v; waiting for the controller to answer", err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(x.Poll):
		}
	}
}

// adopt takes up other runs' orders, and lets unsent steps wait for the jobs that already have them.
func (x *Executor) adopt(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		fail(x.unsent, err)
		x.unsent = nil
		return err
	}
	var found []*batch
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !entry.IsDir() || x.batches[entry.Name()] != nil {
			continue
		}
		store.Revalidate(path)
		if o, err := decode[order](filepath.Join(path, orderFile)); err == nil {
			x.batches[entry.Name()] = newBatch(path, o)
			found = append(found, x.batches[entry.Name()])
		} else if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > logsLast {
			_ = os.RemoveAll(path)
		}
	}
	defer x.retire()
	if len(found) > 0 {
		if err := x.poll(ctx); err != nil {
			return err
		}
	}
	for _, b := range found {
		b.claim()
		for _, t := range b.tasks {
			t.follow()
		}
	}
	x.attach()
	for _, b := range found {
		if b.ours && !b.finished() && !b.awaited() && !x.strays[b.name] {
			x.strays[b.name] = true
			x.notice("job %s of a run that was killed has no step that this one waits for; if it is not wanted, use scancel", b.job)
		}
	}
	return nil
}

// attach hands unsent steps to the live tasks that have their keys.
func (x *Executor) attach() {
	unsent := map[store.Key]*step{}
	for _, s := range x.unsent {
		unsent[s.key] = s
	}
	for _, b := range x.batches {
		var adopted []*step
		for _, t := range b.tasks {
			for i, key := range t.keys {
				if s := unsent[key]; s != nil && t.open(i) && !t.state.over() && t.state != completing {
					t.waiting[i], adopted = s, append(adopted, s)
					delete(unsent, key)
					if i < t.started {
						s.tell(flow.Event{Node: s.node, Type: flow.Started})
					}
				}
			}
		}
		if adopted != nil {
			x.notice("job %s, which is already in the queue, has %s", b.job, describe(adopted))
		}
	}
	x.unsent = slices.DeleteFunc(x.unsent, func(s *step) bool { return unsent[s.key] == nil })
}

// send submits steps of one class, as far as there is room. The others stay unsent.
func (x *Executor) send(ctx context.Context, dir string, lock *os.File, steps []*step) {
	// Until a task has shown their pace, n steps share √n jobs: few if they prove small, and a fair start if not.
	n := float64(len(steps))
	size := cmp.Or(steps[0].resources.Bundle, x.paces[steps[0].class()], int(math.Ceil(n/math.Ceil(math.Sqrt(n)))))
	for len(steps) > 0 && ctx.Err() == nil && !x.silent {
		room := min(x.site.arraySize, x.room())
		var taken []*step
		for ; len(steps) > 0 && len(taken) < room*size; steps = steps[1:] {
			if x.has(steps[0].key) { // a job has ended since the engine looked
				steps[0].done <- nil
			} else {
				taken = append(taken, steps[0])
			}
		}
		if taken == nil {
			break
		}
		bundles := slices.Collect(slices.Chunk(taken, size))
		if err := x.submit(dir, lock, bundles); err != nil {
			if steps = append(taken, steps...); !says(err, overLimit) || !x.backOff(ctx, len(bundles)) {
				fail(steps, err)
				return
			}
		}
	}
	x.unsent = append(x.unsent, steps...)
}

// room is how many more jobs may be queued. What a site allows depends on the user's
// other jobs too, so after a refusal it grows again: slowly at first, to be refused seldom.
func (x *Executor) room() int {
	limit := float64(x.Jobs)
	if !x.refused.IsZero() {
		polls := float64(time.Since(x.refused) / x.Poll)
		limit = min(limit, float64(x.allowed)+polls*polls)
	}
	return int(limit) - len(x.awaited())
}

// backOff halves the room after a limit has refused so many jobs. It reports whether
// there is hope: not if a single one was refused to a user who has had none lately.
func (x *Executor) backOff(ctx context.Context, jobs int) bool {
	allowed := len(x.awaited()) + jobs/2
	if allowed == 0 {
		if rows, err := squeue(ctx); err == nil && len(rows) == 0 {
			return false
		}
	}
	if x.refused.IsZero() {
		x.notice("the cluster limits the jobs that one may queue; the others wait for room")
	}
	x.allowed, x.refused = allowed, time.Now()
	return true
}

// submit makes a batch, and lets the steps wait for it. Where sbatch got no answer,
// the batch has no job until a poll shows whether the controller took it.
func (x *Executor) submit(dir string, lock *os.File, bundles [][]*step) error {
	resources, o := bundles[0][0].resources, order{Workflow: x.Workflow}
	if resources.Bundle == 0 { // a step that starts late still gets nine tenths of its time
		o.Budget = min(x.Bundle, cmp.Or(time.Duration(resources.Time)/10, x.Bundle))
	}
	b, err := writeBatch(dir, o, bundles)
	if err == nil {
		b.job, err = sbatch(b, resources, x.Worker, lock)
	}
	if x.silent = says(err, unanswered); err != nil && !x.silent {
		_ = b.owner.Close()
		_ = os.RemoveAll(b.dir) // a job that turns up after all finds no order
		return err
	}
	for i, bundle := range bundles {
		for at, s := range bundle {
			b.tasks[i].waiting[at] = s
		}
	}
	x.batches[b.name] = b
	switch what := describe(slices.Concat(bundles...)); {
	case x.silent:
		x.notice("%v; waiting for the queue to say whether it has %s", err, what)
	case len(bundles) == 1:
		x.notice("submitted %s as job %s", what, b.job)
	default:
		x.notice("submitted %s as job %s, an array of %d", what, b.job, len(bundles))
	}
	return nil
}

func describe(steps []*step) string {
	if len(steps) == 1 {
		return steps[0].node.Name
	}
	return fmt.Sprintf("%s and %d more", steps[0].node.Name, len(steps)-1)
}
