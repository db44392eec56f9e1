package host

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/project/report"
)

// progress is one block of a cell's output, which follows a run.
type progress struct {
	id      string // of the block
	shotsID string // of a second one, with the shots that an instrument is firing

	mu      sync.Mutex
	redraw  *time.Timer // set while a change is waiting to be drawn
	drawn   bool
	over    bool
	running []*flow.Node
	paces   map[*flow.Node]*report.Pace
	ended   int
	notices []string
}

func watch() *progress {
	return &progress{id: gonbui.UniqueId(), shotsID: gonbui.UniqueId(), paces: map[*flow.Node]*report.Pace{}}
}

func (p *progress) observe(e flow.Event) {
	const redrawAfter = 300 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case e.Type == flow.Started || e.Type == flow.Ended:
		p.running = slices.DeleteFunc(p.running, func(n *flow.Node) bool { return n == e.Node })
		if e.Type == flow.Ended {
			p.ended++
		} else {
			p.running, p.paces[e.Node] = append(p.running, e.Node), &report.Pace{}
		}
	case e.Type == flow.Shown:
		send(cell.Display{ID: p.shotsID, HTML: cell.InItsTerms(e.Text)})
	case e.Type == flow.Noticed && e.Node != nil:
		p.notices = append(p.notices, e.Node.Name+": "+e.Text)
	case e.Type == flow.Noticed:
		p.notices = append(p.notices, e.Text)
	case p.paces[e.Node] != nil:
		p.paces[e.Node].Observe(e)
	}
	if p.redraw == nil && gonbui.IsNotebook {
		p.redraw = time.AfterFunc(redrawAfter, p.draw)
	}
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.redraw = nil; p.over || len(p.running)+len(p.notices) == 0 {
		return
	}
	t := table{Notes: p.notices, Footer: fmt.Sprintf("Finished so far: %d", p.ended)}
	for _, n := range p.running {
		pace := p.paces[n]
		t.addRow(row{Cells: []string{n.Name, n.Use, pace.String()}, Bar: pace, Losses: pace.Losses})
	}
	t.showIn(p.id)
	p.drawn = true
}

// finish puts the last table in the block.
func (p *progress) finish(last func() table) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.over = true
	if t := last(); p.drawn || len(t.Rows)+len(t.Notes)+len(t.Footer) > 0 {
		t.showIn(p.id)
	}
}
