package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project/report"
)

// progress shows a run: a live bar for each step on a terminal, and plain lines elsewhere.
type progress struct {
	mu       sync.Mutex
	out      io.Writer
	terminal bool
	bars     *mpb.Progress // nil until a step starts on a terminal
	running  map[*flow.Node]*activity
}

type activity struct {
	report.Pace
	bar     *mpb.Bar
	text    atomic.Pointer[string] // the bar is drawn by another goroutine
	printed time.Time
}

func newProgress(out *os.File) *progress {
	return &progress{out: out, terminal: term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb", running: map[*flow.Node]*activity{}}
}

func (p *progress) say(n *flow.Node, format string, args ...any) {
	about := "laseflow"
	if n != nil {
		about = n.Name
	}
	fmt.Fprintf(p.out, "%s: %s\n", about, fmt.Sprintf(format, args...))
}

// interrupted answers Ctrl-C at once, since a step may take a while to stop.
func (p *progress) interrupted() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K") // the terminal's own ^C would shift the bars
	}
	p.say(nil, "stopping and saving checkpoints; a second Ctrl-C ends the run at once")
}

func (p *progress) observe(e flow.Event) {
	const plainEvery = 5 * time.Second
	p.mu.Lock()
	defer p.mu.Unlock()
	switch a := p.running[e.Node]; {
	case e.Type == flow.Started:
		p.start(e.Node)
	case e.Type == flow.Noticed:
		p.say(e.Node, "%s", e.Text)
	case e.Type == flow.Ended:
		p.end(*e.Outcome)
	case e.Type == flow.Firing || e.Type == flow.Shown: // the page shows those
	case a != nil:
		a.Observe(e)
		if text := a.String(); a.bar != nil {
			a.text.Store(&text)
			a.bar.SetTotal(int64(a.Total), false)
			a.bar.SetCurrent(int64(a.Done))
		} else if time.Since(a.printed) > plainEvery {
			a.printed = time.Now()
			p.say(e.Node, "%s", text)
		}
	}
}

func (p *progress) start(n *flow.Node) {
	p.stop(n)
	a := &activity{printed: time.Now()}
	p.running[n] = a
	if !p.terminal {
		p.say(n, "running %s", n.Use)
		return
	}
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(24))
		p.out = p.bars // lines then scroll above the bars
	}
	a.text.Store(&n.Use)
	a.bar = p.bars.AddBar(0, mpb.PrependDecorators(decor.Name(n.Name, decor.WCSyncSpaceR)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *a.text.Load() })))
}

func (p *progress) stop(n *flow.Node) {
	if a := p.running[n]; a != nil && a.bar != nil {
		a.bar.Abort(true)
	}
	delete(p.running, n)
}

func (p *progress) end(o flow.Outcome) {
	p.stop(o.Node)
	for _, warning := range o.Result.Warnings {
		p.say(o.Node, "warning: %s", warning)
	}
	switch o.Status {
	case flow.Ran:
		p.say(o.Node, "done in %.2f s", o.Seconds)
	case flow.Failed:
		p.say(o.Node, "failed: %v", o.Err)
	}
}

func (p *progress) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for n := range p.running {
		p.stop(n)
	}
	if p.bars != nil {
		p.bars.Wait()
	}
}
