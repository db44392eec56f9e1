package slurm

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// The files in a batch's folder. Those with a suffix are named by a task's index.
const (
	orderFile    = "order.json" // while it exists, the batch may have jobs
	scriptFile   = "job.sh"
	ownerFile    = "owner" // locked by the run that would cancel the jobs
	jobsSuffix   = ".json"
	reportSuffix = ".report"
	logSuffix    = ".log"
)

// order says what a batch is to compute.
type order struct {
	Workflow Workflow      `json:"workflow"`
	Keys     [][]store.Key `json:"keys"`   // by task
	Budget   time.Duration `json:"budget"` // after it a task returns the steps that it has not started; 0 for never
}

// batch is one call of sbatch.
type batch struct {
	dir, name string
	job       string // Slurm's id, once it is known
	tasks     []*task
	ours      bool
	owner     *os.File // the lock, where this run holds it
	reason    string   // why its tasks wait, as last told
}

// task is one job of a batch, and the bundle of steps that it works through.
type task struct {
	batch   *batch
	index   int
	keys    []store.Key
	waiting map[int]*step // by place in the bundle
	state   state
	changed time.Time // when its state or its report last did

	read     int64         // how much of its report
	started  int           // how many steps it has started
	kept     int           // it has returned the steps from this one on
	verdicts map[int]entry // of the steps that it has ended
}

// entry is a line of a task's report.
type entry struct {
	Step  int    `json:"step"` // its place in the bundle
	News  news   `json:"news"`
	Text  string `json:"text,omitempty"`
	Done  int    `json:"done,omitempty"`
	Total int    `json:"total,omitempty"`
	Early bool   `json:"early,omitempty"` // it was stored within the task's budget
}

type news string

const (
	started  news = "started"
	advanced news = "advanced"
	noticed  news = "noticed"
	returned news = "returned" // this step and those after it are left for other jobs
	stored   news = "stored"
	failed   news = "failed"
	setBack  news = "set back"
)

func newBatch(dir string, o order) *batch {
	b := &batch{dir: dir, name: filepath.Base(dir)}
	for i, keys := range o.Keys {
		b.tasks = append(b.tasks, &task{batch: b, index: i, keys: keys, waiting: map[int]*step{}, state: pending, kept: len(keys), verdicts: map[int]entry{}})
	}
	return b
}

// writeBatch makes a batch's folder in parent. The order comes last, and durably.
func writeBatch(parent string, o order, bundles [][]*step) (*batch, error) {
	jobs := make([][]flow.Job, len(bundles))
	o.Keys = make([][]store.Key, len(bundles))
	for i, bundle := range bundles {
		for _, s := range bundle {
			jobs[i], o.Keys[i] = append(jobs[i], s.job), append(o.Keys[i], s.key)
		}
	}
	b := newBatch(filepath.Join(parent, fmt.Sprintf("%s.laseflow-%.13s", bundles[0][0].node.Step, rand.Text())), o)
	err := os.Mkdir(b.dir, 0o777)
	for i, t := range b.tasks {
		if err == nil {
			err = os.WriteFile(t.path(jobsSuffix), encode(jobs[i]), 0o666)
		}
	}
	b.claim()
	b.ours = true // on a file system without locks too
	return b, errors.Join(err, os.WriteFile(b.path(scriptFile), []byte(script), 0o666), atomicfile.Replace(b.path(orderFile), encode(o)))
}

func encode[T order | entry | []flow.Job](value T) []byte {
	text, _ := json.Marshal(value) // these types always can be
	return append(text, '\n')
}

func decode[T order | []flow.Job](path string) (value T, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

func (b *batch) path(name string) string { return filepath.Join(b.dir, name) }

func (t *task) path(suffix string) string { return t.batch.path(strconv.Itoa(t.index) + suffix) }

// id is what the user finds the batch by in squeue.
func (b *batch) id() string { return cmp.Or(b.job, b.name) }

func (t *task) id() string {
	if len(t.batch.tasks) == 1 {
		return t.batch.id()
	}
	return fmt.Sprint(t.batch.id(), "_", t.index)
}

// tryLock returns a locked file, or reports that another process holds it. Without
// locks it does neither. Closing the file unlocks it, unless a child has inherited it.
// That is why it is not gofrs/flock, as in the store: that keeps its file to itself.
func tryLock(path string) (file *os.File, busy bool) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err == nil {
		if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return file, false
		}
		_ = file.Close()
	}
	return nil, errors.Is(err, unix.EWOULDBLOCK)
}

// claim makes the batch ours, if no living run has it.
func (b *batch) claim() {
	if !b.ours {
		b.owner, _ = tryLock(b.path(ownerFile))
		b.ours = b.owner != nil
	}
}

// release lets go of a batch. If it is ours and has nothing left to do, its order is
// withdrawn, and the rest of its folder goes too unless a log may be of use.
func (b *batch) release() {
	if b.ours && b.finished() {
		_ = os.Remove(b.path(orderFile))
	}
	_ = b.owner.Close()
	if b.ours && b.every(func(t *task, i int) bool { return t.verdicts[i].News == stored }) {
		_ = os.RemoveAll(b.dir)
	}
}

// awaited reports whether some step waits for the batch.
func (b *batch) awaited() bool {
	return slices.ContainsFunc(b.tasks, func(t *task) bool { return len(t.waiting) > 0 })
}

// finished reports whether the batch will compute nothing more.
func (b *batch) finished() bool {
	return b.every(func(t *task, i int) bool { return t.state.over() || !t.open(i) })
}

// every reports whether something holds for each step that a task has kept.
func (b *batch) every(holds func(t *task, i int) bool) bool {
	for _, t := range b.tasks {
		for i := range t.kept {
			if !holds(t, i) {
				return false
			}
		}
	}
	return true
}

// open reports whether the task has yet to end the step at place i.
func (t *task) open(i int) bool { return i < t.kept && t.verdicts[i].News == "" }

// follow takes in what has been added to the task's report, and passes it to the steps that wait.
func (t *task) follow() {
	report, err := os.Open(t.path(reportSuffix))
	if err != nil {
		return
	}
	defer report.Close()
	added, _ := io.ReadAll(io.NewSectionReader(report, t.read, math.MaxInt64-t.read))
	for line := range bytes.Lines(added[:bytes.LastIndexByte(added, '\n')+1]) {
		t.read, t.changed = t.read+int64(len(line)), time.Now()
		var e entry
		if json.Unmarshal(line, &e) != nil {
			continue // torn, as by a node that failed
		}
		event := flow.Event{Type: flow.Advanced, Text: e.Text, Done: e.Done, Total: e.Total}
		switch e.News {
		case started:
			event.Type, t.started = flow.Started, max(t.started, e.Step+1)
		case noticed:
			event.Type = flow.Noticed
		case returned:
			t.kept = min(t.kept, e.Step)
			continue
		case stored, failed, setBack:
			t.verdicts[e.Step] = e
			continue
		}
		if s := t.waiting[e.Step]; s != nil {
			event.Node = s.node
			s.tell(event)
		}
	}
}

// log names the task's log, and quotes its end.
func (t *task) log() string {
	const mostLines = 8
	text, err := os.ReadFile(t.path(logSuffix))
	switch {
	case err != nil && (t.state == cancelled || t.state == gone):
		return "It never started, so there is no log"
	case err != nil:
		return fmt.Sprintf("It left no log in %s; check that the nodes can write there", t.batch.dir)
	}
	lines := bytes.Split(bytes.TrimSpace(text), []byte("\n"))
	return fmt.Sprintf("Its log is %s, which ends:\n    %.2000s", t.path(logSuffix), bytes.Join(lines[max(0, len(lines)-mostLines):], []byte("\n    ")))
}
