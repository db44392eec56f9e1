package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
)

// Pace follows the events of one running step, for display. The zero value is ready.
type Pace struct {
	Done, Total int
	Losses      []float64

	first   int // Done when the clock started: a step that resumes does not start from 0
	started time.Time
}

// Observe takes an event of the step.
func (p *Pace) Observe(e flow.Event) {
	switch e.Type {
	case flow.Trained:
		p.Losses = append(p.Losses, e.Loss)
	case flow.Advanced:
		if e.Total != p.Total || e.Done < p.Done {
			p.first, p.started = e.Done, time.Now()
		}
		p.Done, p.Total = e.Done, e.Total
	}
}

// String reads like "18%, loss 0.1342, 25s left".
func (p *Pace) String() string {
	var parts []string
	if p.Total > 0 {
		parts = append(parts, fmt.Sprintf("%d%%", 100*p.Done/p.Total))
	}
	if len(p.Losses) > 0 {
		parts = append(parts, fmt.Sprintf("loss %.4g", p.Losses[len(p.Losses)-1]))
	}
	if p.Done > p.first && p.Done < p.Total {
		left := time.Since(p.started).Seconds() * float64(p.Total-p.Done) / float64(p.Done-p.first)
		parts = append(parts, fmt.Sprint(time.Duration(left+1)*time.Second, " left"))
	}
	return strings.Join(parts, ", ")
}
