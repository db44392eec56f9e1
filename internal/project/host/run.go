package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project/publish"
	"github.com/laseflow/laseflow/internal/project/report"
)

// update runs the steps. Unless inFull is set, it is silent about those that were cached.
func (r *results) update(inFull bool) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	live := watch()
	r.project.Engine.Observe = live.observe
	outcomes, err := r.project.Run(ctx, r.steps...)
	r.project.Engine.Observe = nil
	r.keep(outcomes)
	live.finish(func() table { return r.summary(live, inFull) })
	check(errors.Join(err, unfinished(outcomes)))
}

// summary takes the place of the live progress.
func (r *results) summary(live *progress, inFull bool) table {
	t := table{Header: []string{"step", "status", "metrics"}, Notes: live.notices}
	counts, pinned := map[flow.Status]int{}, 0
	r.told = map[*flow.Node]bool{}
	for _, o := range r.outcomes {
		counts[o.Status]++
		status := string(o.Status)
		pace, started := live.paces[o.Node]
		switch {
		case o.Pinned:
			status, pinned = "pinned", pinned+1
		case o.Status == flow.Ran:
			status = fmt.Sprintf("ran in %.2f s", o.Seconds)
		case o.Status == flow.Skipped && started:
			status = "interrupted"
		}
		if started || o.Status == flow.Failed || inFull && r.wasAsked(o.Node) && len(o.Result.Metrics) > 0 {
			t.addRow(row{Cells: []string{o.Node.Name, status, metricsText(o.Result.Record)}, Losses: cmp.Or(pace, &report.Pace{}).Losses})
		}
		r.told[o.Node] = inFull || o.Status == flow.Ran
		if r.told[o.Node] {
			t.Notes = append(t.Notes, warningsOf(o)...)
		}
	}
	if pinned > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Pinned results came with an archive, and were not compared with this code. Remove %s to compute them.", r.project.Graph.Pins.Dir))
	}
	if inFull && len(r.outcomes) > 0 {
		t.Footer = fmt.Sprintf("%d ran, %d cached. The report is %s.", counts[flow.Ran], counts[flow.Cached], filepath.Join(r.project.Out, publish.ReportName))
	}
	if inFull {
		t.Findings = r.findings()
	}
	if isSound := counts[flow.Failed]+counts[flow.Skipped] == 0; isSound && (!inFull || len(t.Findings) > 0) {
		t.Fold = "The steps, with their times and metrics"
	}
	return t
}

func (r *results) wasAsked(n *flow.Node) bool {
	return len(r.steps) == 0 || slices.ContainsFunc(r.steps, n.IsCalled)
}

// findings are the metrics of the steps that were named or, for a whole workflow, of those in its
// main results. There are none where they would be too many to take in.
func (r *results) findings() []finding {
	const most = 24
	var findings []finding
	for _, o := range r.outcomes {
		name := o.Node.Name
		if o.Result.Simulated {
			name += " (simulated)"
		}
		for _, f := range report.Findings(o.Node, o.Result) {
			if r.wasAsked(o.Node) && (len(r.steps) > 0 || isMainResult(r.project.Graph.Workflow.Account.Results, o.Node.Step, f.Name)) {
				findings = append(findings, finding{name, f})
				name = ""
			}
		}
		if len(findings) > most {
			return nil
		}
	}
	return findings
}

// isMainResult reports whether a workflow's headlines show a metric. Without any, all are main.
func isMainResult(headlines []flow.Headline, step, metric string) bool {
	shows := func(item flow.Item) bool { return item.Step == step && (item.Metric == "" || item.Metric == metric) }
	compares := func(method flow.Method) bool { return slices.Contains(method.Steps, step) }
	return len(headlines) == 0 || slices.ContainsFunc(headlines, func(h flow.Headline) bool {
		isRow := len(h.Metrics) == 0 || slices.Contains(h.Metrics, metric)
		return slices.ContainsFunc(h.Show, shows) || isRow && slices.ContainsFunc(h.Methods, compares)
	})
}

func metricsText(r store.Record) string {
	return strings.Replace(strings.Join(r.MetricWords(), ", "), ", (", " (", 1)
}

func warningsOf(o flow.Outcome) (notes []string) {
	for _, warning := range o.Result.Warnings {
		notes = append(notes, o.Node.Name+": warning: "+warning)
	}
	return notes
}

// unfinished is the error of a run in which some step has no result.
func unfinished(outcomes []flow.Outcome) error {
	const mostFailures = 10
	var failures []error
	skipped := false
	for _, o := range outcomes {
		if o.Status == flow.Failed && len(failures) < mostFailures {
			failures = append(failures, fmt.Errorf("step %s failed: %w", o.Node.Name, o.Err))
		}
		skipped = skipped || o.Status == flow.Skipped
	}
	if failures == nil && skipped {
		return errors.New("interrupted; finished steps and checkpoints are kept, so run the cell again to go on from here")
	}
	return errors.Join(failures...)
}
