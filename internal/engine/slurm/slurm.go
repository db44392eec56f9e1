// Package slurm computes a workflow's steps as Slurm jobs, with the store on a shared file system.
//
// Steps that are ready together go as a batch: one job array, whose tasks each work
// through a bundle of steps. A batch is a folder in the store. Its order is written there
// before sbatch is called and its job is named after it, so a later run can always find both.
// Each task appends what it does to a report, which spares the queue most questions. But only
// a result in the store counts as success.
package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// Workflow is what a worker needs to build the submitter's graph, whatever has happened to the file since.
type Workflow struct {
	Name      string   `json:"name"`
	Path      string   `json:"path"` // from the working directory; "" for a shipped one
	Text      []byte   `json:"text"`
	Overrides []string `json:"overrides"`
	Backend   string   `json:"backend"`

	Included map[string][]byte `json:"included,omitempty"` // as they were read, like Text
}

// Options say what to run, and at what pace.
type Options struct {
	Store    *store.Store
	Workflow Workflow
	Worker   []string // a command that passes one more argument, a batch's folder, to [Work]

	Jobs    int           // in the queue at once; 0 means 500
	Poll    time.Duration // the longest pause between calls of squeue, and six times the shortest; 0 means 30 s
	Bundle  time.Duration // a task starts no further step after this long; 0 means 30 s
	Latency time.Duration // how long a stored result may take to show on this machine; 0 means 65 s
}

// Executor is a [flow.Executor]. One goroutine does all its work, so that no field needs a lock.
type Executor struct {
	Options
	arrivals chan *step
	flights  singleflight.Group // steps with one key share a job
	stop     context.CancelFunc
	stopped  chan struct{}
	tell     func(flow.Event)

	site    *site // nil until a step needs the cluster
	unsent  []*step
	batches map[string]*batch // those that a step waits for, by name
	paces   map[class]int     // how many steps fit a bundle, where that is known
	strays  map[string]bool   // the batches of killed runs that the user was told of
	silent  bool              // the controller did not answer the last request
	allowed int               // the jobs that the site is thought to have had room for, when it last refused some

	arrived, dispatched, refused, polled, looked time.Time // when each last happened
}

// step is a call of Compute that has not returned.
type step struct {
	node      *flow.Node
	job       flow.Job
	key       store.Key
	resources flow.Resources
	tell      func(flow.Event)
	done      chan error
}

// class is what the steps of one batch have in common.
type class struct {
	kind      string
	resources flow.Resources
}

func (s *step) class() class { return class{s.node.Use, s.resources} }

// Start returns an executor, which asks nothing of Slurm until it is given a step.
// When ctx ends it cancels its jobs.
func Start(ctx context.Context, o Options) (*Executor, error) {
	for _, command := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		if _, err := exec.LookPath(command); err != nil {
			return nil, fmt.Errorf("there is no %s on the PATH; run this on a cluster's login node, after any `module load slurm`, or use --executor local", command)
		}
	}
	if os.Getenv("SBATCH_CLUSTERS") != "" {
		return nil, errors.New("SBATCH_CLUSTERS would send jobs where squeue does not look; name one cluster in SLURM_CLUSTERS instead")
	}
	o.Jobs, o.Poll = cmp.Or(o.Jobs, 500), cmp.Or(o.Poll, 30*time.Second)
	o.Bundle, o.Latency = cmp.Or(o.Bundle, 30*time.Second), cmp.Or(o.Latency, 65*time.Second)
	x := &Executor{
		Options: o, arrivals: make(chan *step), stopped: make(chan struct{}),
		batches: map[string]*batch{}, paces: map[class]int{}, strays: map[string]bool{},
	}
	ctx, x.stop = context.WithCancel(ctx)
	go x.serve(ctx)
	return x, nil
}

// Close ends the executor, as the end of its context does.
func (x *Executor) Close() {
	x.stop()
	<-x.stopped
}

// Compute implements [flow.Executor]. It is interrupted by the context of [Start].
func (x *Executor) Compute(ctx context.Context, n *flow.Node, job flow.Job, resources flow.Resources, tell func(flow.Event)) error {
	s := &step{n, job, job.Recipe.Key(), resources, tell, make(chan error, 1)}
	_, err, _ := x.flights.Do(s.key.String(), func() (any, error) {
		select {
		case x.arrivals <- s:
			return nil, <-s.done
		case <-x.stopped:
			return nil, context.Canceled
		}
	})
	if errors.Is(err, context.Canceled) {
		return cmp.Or(ctx.Err(), err)
	}
	return err
}

// tick is also how long steps must stop arriving before they are sent, so that a sweep goes as one array.
const tick = 200 * time.Millisecond

func (x *Executor) serve(ctx context.Context) {
	defer close(x.stopped)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case s := <-x.arrivals:
			x.unsent, x.arrived, x.tell = append(x.unsent, s), time.Now(), s.tell
		case <-ticker.C:
			x.turn(ctx)
		case <-ctx.Done():
		}
	}
	x.cancel(context.WithoutCancel(ctx))
}

// turn does what is due. The longer jobs have been out, the less often it asks after them.
func (x *Executor) turn(ctx context.Context) {
	age, shortest := time.Since(x.dispatched), x.Poll/6
	if len(x.batches) > 0 && min(age, time.Since(x.polled)) >= min(max(age/3, shortest), x.Poll) {
		_ = x.poll(ctx)
	}
	if len(x.batches) > 0 && time.Since(x.looked) >= min(age/10, shortest) {
		x.look()
	}
	if len(x.unsent) == 0 || time.Since(x.arrived) < tick || x.silent && len(x.batches) > 0 {
		return
	}
	fresh := x.arrived.After(x.dispatched) // a new step may have a job to adopt, which takes no room
	if rested := age >= shortest || fresh && len(x.batches) == 0; rested && (fresh || x.room() > 0) {
		x.dispatch(ctx)
	}
}

// notice speaks of the run as a whole.
func (x *Executor) notice(format string, args ...any) {
	x.tell(flow.Event{Type: flow.Noticed, Text: fmt.Sprintf(format, args...)})
}

func fail(steps []*step, err error) {
	for _, s := range steps {
		s.done <- err
	}
}

func (x *Executor) has(key store.Key) bool {
	_, err := x.Store.Answer(key)
	return err == nil
}
