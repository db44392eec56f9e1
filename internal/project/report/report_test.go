package report_test

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/publish"
	"github.com/laseflow/laseflow/internal/project/report"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

const (
	markup  = `<script>alert("&")</script>`
	drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="100pt"></svg>`
)

type (
	noteParams struct {
		Text, Suffix, Content string
		Fail                  bool
		Seed                  int
	}
	note struct {
		Caption   string
		Level     float64 `metric:""`
		Simulated bool
		Files     []task.Output
	}
)

// writeNote puts its text wherever a result can hold text.
func writeNote(ctx task.Context, _ task.None, p noteParams) (note, error) {
	if p.Fail {
		return note{}, errors.New("failed on " + p.Text)
	}
	ctx.Warn("mind %s", p.Text)
	content := map[string]string{".svg": drawing, ".csv": "name,value\n\"" + strings.ReplaceAll(p.Text, `"`, `""`) + "\",0.123456789\n", ".txt": "just " + p.Text}
	return note{"about " + p.Text, 0.25, p.Suffix == ".svg", []task.Output{{Suffix: p.Suffix, Data: []byte(cmp.Or(p.Content, content[p.Suffix]))}}}, nil
}

// run returns the project in dir after a run, and its report.
func run(t *testing.T, dir, steps string, set ...string) (*project.Project, string) {
	t.Helper()
	w, err := flow.Parse("notes.yaml", []byte("steps:\n"+steps))
	if err != nil {
		t.Fatal(err)
	}
	p, err := project.New(project.Source{Workflow: w}, project.Options{
		Cache: filepath.Join(dir, "cache"), Out: dir, Set: set,
		Kinds: []task.Kind{task.Define("note", "", writeNote), task.Define("trial", "Try.", runTrial), task.Define("retrial", "", runRetrial), task.Define("wide", "", drawWide)},
	})
	if err == nil {
		_, err = p.Run(t.Context())
	}
	page, readErr := os.ReadFile(filepath.Join(dir, publish.ReportName))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return p, string(page)
}

func TestEveryPartIsThereAndTextStaysText(t *testing.T) {
	_, page := run(t, t.TempDir(), strings.ReplaceAll(`
  figure: {use: note, with: {text: 'TEXT', suffix: .svg}}
  table:  {use: note, with: {suffix: .csv}, sweep: {text: ['TEXT']}}
  words:  {use: note, with: {suffix: .txt}}
  broken: {use: note, with: {text: 'TEXT', fail: true}, description: 'does TEXT'}
title: 'title TEXT'
description: 'tells TEXT'
credits: 'thanks TEXT'
results: {'head TEXT': {text: 'says TEXT', compare: {'way TEXT': words}}}
`, "TEXT", markup), "words.text="+markup)
	if strings.Contains(page, "<script") {
		t.Error("text became markup")
	}
	for _, want := range []string{
		"3 of 4 steps up to date", "--set words.text=" + markup, "failed on " + markup, "mind " + markup, "<td>0.25</td>",
		"does " + markup, "title " + markup, "tells " + markup, "thanks " + markup, "head " + markup, "says " + markup, "way " + markup + ` <a class="tag" href="#.warnings">`,
		"about " + markup, `width="170" src="data:image/svg+xml;base64,` + base64.StdEncoding.EncodeToString([]byte(drawing)),
		"<td>" + markup + "</td><td>0.123457</td>", "<pre>just " + markup, `figure</a> <span class="tag">simulated`, "digest ", project.Build(),
	} {
		if !strings.Contains(html.UnescapeString(page), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if strings.Contains(page, `words</a> <span class="tag">simulated`) {
		t.Error("a result that is not simulated is marked so")
	}
	for _, link := range regexp.MustCompile(`(?:src|href)="([^"]*)`).FindAllStringSubmatch(page, -1) {
		if !strings.HasPrefix(link[1], "#") && !strings.HasPrefix(link[1], "data:") {
			t.Errorf("the page needs %s", link[1])
		}
	}
}

func TestThePageIsRebuiltOnlyWhenItWouldChange(t *testing.T) {
	const steps = "  figure: {use: note, with: {text: one, suffix: .svg}}"
	dir := t.TempDir()
	version := func(steps string) string {
		p, _ := run(t, dir, steps)
		forecasts, err := p.Engine.Survey(t.Context(), p.Graph)
		if err != nil {
			t.Fatal(err)
		}
		return report.Report{Workflow: p.Graph.Workflow, Steps: forecasts}.Version()
	}
	first := version(steps)
	if version(steps) != first {
		t.Error("a run that did nothing changed the version")
	}
	for old, edited := range map[string]string{"one": "two", "figure": "renamed"} {
		if _, page := run(t, dir, strings.Replace(steps, old, edited, 1)); !strings.Contains(page, edited) {
			t.Errorf("the page does not show %s", edited)
		}
	}
}

func TestTenThousandStepsGiveASmallPage(t *testing.T) {
	r := report.Report{Workflow: flow.New("large", "."), Load: func(store.Result) ([]hdf5.Dataset, error) { return nil, nil }}
	for i := range 10_000 {
		if err := r.Workflow.Add(fmt.Sprint("s", i), "{use: note}"); err != nil {
			t.Fatal(err)
		}
	}
	kinds, err := flow.NewKinds(task.Define("note", "", writeNote))
	if err != nil {
		t.Fatal(err)
	}
	graph, err := kinds.Build(r.Workflow)
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range graph.Nodes {
		f := flow.Forecast{Node: n, Prospect: flow.WouldReuse}
		f.Result.Metrics, f.Result.Outputs = []store.Metric{{Name: "level"}}, []store.Output{{Suffix: ".png"}}
		r.Steps = append(r.Steps, f)
	}
	page, err := r.HTML()
	if err != nil || len(page) > 500_000 || !strings.Contains(string(page), "9800 more are left out") || !strings.Contains(string(page), "9940 more") {
		t.Errorf("%d bytes, %v", len(page), err)
	}
}
