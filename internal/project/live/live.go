// Package live shows a measurement while it is being taken: the latest shot, the modes so far,
// clipping, drift and the time left.
//
// It reads the record's files as they appear, beside the step that writes them. So however
// slow it is, and whatever goes wrong in it, it never holds the instrument up.
package live

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/internal/engine/flow"
)

// PageName is the name of the page in a workflow's output folder.
const PageName = "live.html"

// interval is the least time between two updates of the page.
const interval = time.Second

// Monitor follows the measurements of one run, one at a time.
type Monitor struct {
	engine *flow.Engine
	page   string // its path

	begin sync.Once
	stop  func() // ends the goroutine that draws, if there is one

	mu     sync.Mutex
	firing flow.Event // the latest that named a record

	// These are the drawing goroutine's, and Close's once that has ended.
	node     *flow.Node
	follower *measurement.Follower
	survey   survey
	surveyed time.Time // before which there is no new survey
	stale    bool      // shots have come since the last one
	failed   bool      // the user has heard that the page cannot be written
}

// NewMonitor returns a monitor that writes its page to a folder, and shows it to the engine's observer.
func NewMonitor(engine *flow.Engine, out string) *Monitor {
	return &Monitor{engine: engine, page: filepath.Join(out, PageName), stop: func() {}}
}

// Observe takes the run's events. Nothing happens until an instrument fires.
func (m *Monitor) Observe(e flow.Event) {
	if e.Type != flow.Firing {
		return
	}
	m.mu.Lock()
	m.firing = e
	m.mu.Unlock()
	m.begin.Do(func() {
		ctx, cancel := context.WithCancel(context.Background())
		var drawing sync.WaitGroup
		drawing.Go(func() { m.follow(ctx) })
		m.stop = func() {
			cancel()
			drawing.Wait()
		}
	})
}

// Close leaves the page as the run ended. It reports nothing: the run's results do not rest on it.
func (m *Monitor) Close(ctx context.Context) {
	const quickSurvey = 1000 // shots
	m.stop()
	if m.firing.Node == nil {
		return
	}
	m.read(context.WithoutCancel(ctx))
	if m.stale && m.follower.State().Shots <= quickSurvey {
		m.resurvey(ctx)
	}
	m.show(false)
}

func (m *Monitor) follow(ctx context.Context) {
	m.read(ctx)
	m.show(true)
	if !m.failed {
		m.engine.Notice("watch the shots in " + m.page)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		if m.read(ctx) {
			m.show(true)
		}
		if m.stale && time.Now().After(m.surveyed) {
			m.resurvey(ctx)
			m.show(true)
		}
	}
}

// read takes in the files that have come, and reports whether there were any.
func (m *Monitor) read(ctx context.Context) bool {
	m.mu.Lock()
	firing := m.firing
	m.mu.Unlock()
	if m.follower == nil || m.follower.Folder != firing.Text {
		if firing.Node != m.node { // the rounds of one step are of one laser, so its modes stand
			m.survey = survey{}
		}
		m.node, m.follower = firing.Node, &measurement.Follower{Folder: firing.Text}
	}
	grown, _ := m.follower.Update(ctx) // the step itself reports a record that cannot be read
	m.stale = m.stale || grown
	return grown
}

// resurvey analyses the shots so far, and spends at most a tenth of the time on that.
func (m *Monitor) resurvey(ctx context.Context) {
	shots, some := m.follower.Shots()
	if !some {
		return
	}
	began := time.Now()
	found := surveyOf(ctx, shots)
	if ctx.Err() == nil {
		m.survey, m.stale = found, false
	}
	m.surveyed = began.Add(10 * time.Since(began))
}

func (m *Monitor) show(running bool) {
	shots, _ := m.follower.Shots()
	v := newView(m.node.Name, m.follower.State(), shots, m.survey, running)
	m.engine.Show(m.node, v.render("view"))
	err := os.MkdirAll(filepath.Dir(m.page), 0o777)
	if err == nil {
		err = atomicfile.WriteCopy(m.page, []byte(v.render("page")))
	}
	if err != nil && !m.failed {
		m.failed = true
		m.engine.Notice(fmt.Sprintf("measuring goes on without its page: %v", err))
	}
}
