package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/laseflow/laseflow/internal/engine/code"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// Status is how a step ended.
type Status string

// The ways in which a step ends.
const (
	Ran     Status = "ran"
	Cached  Status = "cached"
	Failed  Status = "failed"
	Skipped Status = "skipped" // an input failed, or the run was interrupted
)

// Outcome is what became of one step in a run.
type Outcome struct {
	Node    *Node
	Status  Status
	Result  store.Result // only its Key is set without success, and only if that was known
	Pinned  bool         // the result came with an archive, and its code was not compared
	Seconds float64
	Err     error // why it failed or was skipped
}

// Done reports whether the step has a result.
func (o Outcome) Done() bool { return o.Status == Ran || o.Status == Cached }

// run is one call of Engine.Run.
type run struct {
	*Engine
	graph    *Graph
	journal  *store.Journal
	usage    store.Usage
	states   []state        // by Node.index
	ready    chan *Node     // the steps that wait for no other in this pass; it has room for all
	settling sync.WaitGroup // counts the steps that this pass is not done with
	answers  chan struct{}  // limits the results of an executor's jobs that are open at once
	computes chan struct{}  // limits steps at once
	stores   chan struct{}  // limits the small results that wait for the disk
	turns    sync.Map       // of store.Key to *sync.Mutex, so that of the steps with one key only one polls its lock
}

// A step whose result is small gives its slot up before it stores that. The next steps then
// compute while it waits for the disk, and many results share each of the disk's flushes.
const smallValues = 1 << 16

// mostStoring is how many small results may wait so. Each keeps two files open, and they get a quarter of what the process may open.
func mostStoring() uint64 {
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // without an answer none waits
	return min(128, files.Cur/8)
}

type state struct {
	Outcome
	awaited   atomic.Int64 // how many steps this pass has to settle before this one
	followers []*Node      // the steps that await this one
	again     bool         // it needs another pass
	setbacks  int
}

// setback is an error after which a step is tried again, since what it read was not what its key says.
type setback struct{ error }

// IsSetback reports whether a run would try a step again after err.
func IsSetback(err error) bool { return errors.As(err, new(setback)) }

// Setback makes err a reason to try a step again.
func Setback(err error) error { return setback{err} }

// Run brings every node up to date, and returns their outcomes in the graph's order.
// A step that fails stops only those that need it. The error is [Problems] if nothing ran.
// The workflow is known to the store by id, which [Engine.Status] and collection go by.
func (e *Engine) Run(ctx context.Context, g *Graph, id string) ([]Outcome, error) {
	if err := e.prepare(g); err != nil {
		return nil, err
	}
	journal, err := e.Store.Begin(id, g.Workflow.overrides)
	if err != nil {
		return nil, err
	}
	e.probers.Clear()
	cores := runtime.GOMAXPROCS(0)
	r := &run{Engine: e, graph: g, journal: journal, usage: journal.Usage(), states: make([]state, len(g.all)),
		computes: make(chan struct{}, cmp.Or(e.Jobs, cores)), stores: make(chan struct{}, mostStoring()), answers: make(chan struct{}, 2*cores)}
	journal.Need(slices.Collect(maps.Values(r.usage.Written))...) // one write, in place of one for each step that has not changed
	for r.pass(ctx) {
		continue
	}
	outcomes := make([]Outcome, len(g.Nodes))
	for i, n := range g.Nodes {
		outcomes[i] = r.states[n.index].Outcome
	}
	complete := len(g.Nodes) == len(g.all) && !slices.ContainsFunc(outcomes, func(o Outcome) bool { return !o.Done() })
	if err := journal.End(complete, func(u *store.Usage) { r.note(u, outcomes) }); err != nil {
		return outcomes, fmt.Errorf("the cache cannot note what this workflow needs: %w", err)
	}
	return outcomes, nil
}

// pass takes every step as far as it can go, and reports whether another pass is needed. A few goroutines
// look all the results up, which limits the open files. Only a step that has to be computed gets one of its own.
func (r *run) pass(ctx context.Context) (again bool) {
	r.lineUp()
	for range 2 * runtime.GOMAXPROCS(0) {
		go func(ready <-chan *Node) {
			for n := range ready {
				r.visit(ctx, n)
			}
		}(r.ready)
	}
	r.settling.Wait()
	close(r.ready)
	return slices.ContainsFunc(r.graph.Nodes, func(n *Node) bool { return r.states[n.index].again })
}

// lineUp starts a pass, in which each step awaits its inputs, and the point of its sweep that is fired before it.
func (r *run) lineUp() {
	r.ready = make(chan *Node, len(r.graph.Nodes))
	r.settling.Add(len(r.graph.Nodes))
	for _, n := range r.graph.Nodes { // each comes after those that it awaits
		s := &r.states[n.index]
		s.again = false
		s.followers = nil
		for earlier := range r.graph.awaitedBy(n) {
			s.awaited.Add(1)
			r.states[earlier.index].followers = append(r.states[earlier.index].followers, n)
		}
		if s.awaited.Load() == 0 {
			r.ready <- n
		}
	}
}

func (g *Graph) awaitedBy(n *Node) iter.Seq[*Node] {
	if before := g.firedBefore(n); before != nil {
		return slices.Values(append(slices.Collect(n.sources), before))
	}
	return n.sources
}

// release ends this pass's work on a step, and readies the steps that awaited only it.
func (r *run) release(n *Node) {
	for _, follower := range r.states[n.index].followers {
		if r.states[follower.index].awaited.Add(-1) == 0 {
			r.ready <- follower
		}
	}
	r.settling.Done()
}

// visit settles a step that is ready, or else starts to produce its result.
func (r *run) visit(ctx context.Context, n *Node) {
	s := &r.states[n.index]
	for earlier := range r.graph.awaitedBy(n) {
		s.again = s.again || r.states[earlier.index].again
	}
	if s.again || s.Status == Failed {
		r.release(n)
		return
	}
	for from := range n.sources {
		if !r.states[from.index].Done() {
			r.settle(Outcome{Node: n, Status: Skipped, Err: fmt.Errorf("it needs %s", from.Name)})
			return
		}
	}
	o, began := Outcome{Node: n, Status: Cached}, time.Now()
	req, found, err := r.find(ctx, &o)
	o.Seconds = time.Since(began).Seconds()
	if found || err != nil {
		r.settle(r.conclude(ctx, req, o, began, err))
		return
	}
	go func(o Outcome) {
		r.sayWhyItRuns(req, o.Result)
		err := r.produce(ctx, req, &o)
		r.settle(r.conclude(ctx, req, o, began, err))
	}(o)
}

// sayWhyItRuns speaks up where the user would expect a step to be cached. The miss is what its lookup gave.
func (r *run) sayWhyItRuns(req request, miss store.Result) {
	n := req.node
	if slices.Contains([]store.Key{r.usage.Written[n.Name], r.usage.Overridden[n.Name]}, req.key) && miss.Path == "" {
		r.notice(n, "its result is missing from the cache; computing it again")
	}
	if why := code.Identity(req.recipe.Code).RunsEveryTime(); why != "" {
		r.notice(n, "it runs every time, since %s", why)
	}
}

// conclude completes the outcome of a step whose result was found or produced, or else was not because of err.
func (r *run) conclude(ctx context.Context, req request, o Outcome, began time.Time, err error) Outcome {
	switch {
	case err == nil:
		r.sayWhatAnswered(o, began)
		if !o.Pinned {
			r.keepFired(ctx, req, o.Result)
		}
		return o
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		o.Status, o.Err = Skipped, errors.New("the run was interrupted")
	default:
		o.Status, o.Err = Failed, err
	}
	o.Result = store.Result{Record: store.Record{Key: req.key}}
	return o
}

// settle takes what became of a step in this pass as its outcome, unless the step is to be tried again.
func (r *run) settle(next Outcome) {
	const mostSetbacks = 3
	n := next.Node
	defer r.release(n)
	s := &r.states[n.index]
	if IsSetback(next.Err) && s.setbacks < mostSetbacks {
		r.notice(n, "%v", next.Err)
		s.again, s.setbacks = true, s.setbacks+1
		return
	}
	if s.Status != "" && next.Status != Ran && next.Done() == s.Done() && next.Result.Key == s.Result.Key {
		return // as in an earlier pass
	}
	s.Outcome = next
	r.tell(Event{Node: n, Type: Ended, Outcome: &next})
}

// produce has a step computed, here or by the executor.
func (r *run) produce(ctx context.Context, req request, o *Outcome) error {
	if err := r.mayRun(r.graph, req.node); err != nil {
		return err
	}
	if r.Executor == nil {
		return r.compute(ctx, req, o)
	}
	return r.delegate(ctx, req, o)
}

// find makes a step's request, and looks for its result: a pinned one, a fired one, or else one in the store.
func (r *run) find(ctx context.Context, o *Outcome) (req request, found bool, err error) {
	inputs := func(from *Node) store.Result { return r.states[from.index].Result }
	req, err = r.ask(ctx, r.graph, o.Node, inputs)
	o.Result, o.Pinned = r.pinned(ctx, r.graph, req)
	if o.Pinned {
		return req, true, nil
	}
	if err != nil {
		return req, false, err
	}
	copied, err := r.keepFiredImages(req)
	if copied {
		req, err = r.ask(ctx, r.graph, o.Node, inputs)
	}
	if err != nil {
		return req, false, err
	}
	r.journal.Need(req.key)
	r.adopt(ctx, req)
	o.Result, found = r.firedInstead(ctx, r.graph, req)
	if found {
		r.sayFired(o.Node, o.Result)
		return req, true, nil
	}
	o.Result, found, err = r.lookup(req)
	return req, found, err
}

// lookup gets a result, and clears a damaged one out of the way. The path of a miss is set only for those.
func (r *run) lookup(req request) (result store.Result, found bool, err error) {
	switch result, err = r.Store.Get(req.key); {
	case isMissing(err):
		return store.Result{}, false, nil
	case errors.Is(err, hdf5.ErrDamaged):
		r.notice(req.node, "%v; computing it again", err)
		return result, false, r.Store.Discard(req.key)
	}
	return result, err == nil, err
}

// compute runs a step, unless another step or process turns out to have done so.
// While it waits for one of those it holds no slot, so that other steps go on.
func (r *run) compute(ctx context.Context, req request, o *Outcome) error {
	claim := req.key
	if req.node.kind.runsProgram() { // whose key may change while this waits
		claim = req.recipe.Asked()
	}
	turn, _ := r.turns.LoadOrStore(claim, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()

	place := slot{of: r.computes}
	defer place.free()
	if err := place.take(ctx); err != nil { // before the lock, which is an open file
		return err
	}
	unlock, err := r.Store.Lock(ctx, claim, func() {
		place.free()
		r.notice(req.node, "waiting for the same step, which is running elsewhere")
	})
	if err != nil {
		return err
	}
	defer unlock()
	r.Store.Refresh() // elsewhere may be another machine
	if req.node.kind.runsProgram() {
		r.journal.Need(claim) // for its log
		r.consult(ctx, r.graph, &req)
	}
	var found bool
	if o.Result, found, err = r.lookup(req); found || err != nil {
		return err
	}
	if err := place.take(ctx); err != nil {
		return err
	}
	r.tell(Event{Node: req.node, Type: Started})
	began := time.Now()
	ctx, closeSpace := r.spaceFor(ctx, req.node.kind)
	defer closeSpace()
	record, datasets, err := r.execute(ctx, r.graph, req, true)
	if err == nil && req.node.measures() {
		err = r.noteRecords(record.Recipe)
	}
	if err == nil && req.node.kind.runsProgram() {
		err = r.noteUses(record.Recipe)
	}
	if err == nil {
		o.Result, err = r.put(record, datasets, &place)
	}
	o.Status, o.Seconds = Ran, time.Since(began).Seconds()
	return err
}

// put stores a result. A large one keeps its step's place meanwhile, since that is what limits memory.
func (r *run) put(record store.Record, datasets []hdf5.Dataset, place *slot) (store.Result, error) {
	values := 0
	for _, d := range datasets {
		values += d.Len()
	}
	if values <= smallValues {
		select {
		case r.stores <- struct{}{}:
			defer func() { <-r.stores }()
			place.free()
		default: // enough are waiting already
		}
	}
	return r.Store.Put(record, datasets)
}

// slot is one step's place among those that may be computed at once.
type slot struct {
	of   chan struct{}
	held bool
}

func (s *slot) take(ctx context.Context) error {
	if !s.held {
		select {
		case s.of <- struct{}{}:
			s.held = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *slot) free() {
	if s.held {
		s.held = false
		<-s.of
	}
}

// note records what the run used. A step without a new result keeps its old one.
func (r *run) note(u *store.Usage, outcomes []Outcome) {
	results := &u.Written
	if overrides := r.graph.Workflow.overrides; len(overrides) > 0 {
		if results = &u.Overridden; !slices.Equal(u.Overrides, overrides) {
			u.Overrides, u.Overridden = overrides, nil
		}
	}
	kept := make(map[string]store.Key, len(r.graph.all))
	for _, n := range r.graph.all {
		if key, ok := (*results)[n.Name]; ok {
			kept[n.Name] = key
		}
	}
	unfinished := map[store.Key]bool{}
	for _, o := range outcomes {
		if o.Done() {
			kept[o.Node.Name] = o.Result.Key
		} else if r.Store.HasCheckpoint(o.Result.Key) {
			unfinished[o.Result.Key] = true
		}
	}
	*results = kept
	u.Unfinished = slices.Collect(maps.Keys(unfinished))
}
