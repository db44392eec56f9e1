package report_test

import (
	"fmt"
	"html"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

// drawWide draws three panels across two columns.
func drawWide(ctx task.Context, _ struct{ Of []task.Point }, p draw.Params) (steps.Figure, error) {
	panel := figure.Panel{X: figure.Axis{Label: "Time"}, Layers: []figure.Layer{figure.Line{X: []float64{0, 1}, Y: []float64{0, 1}}}}
	return p.Render(ctx, draw.Drawing{Width: figure.DoubleColumn, Caption: "Three lines.", Blocks: draw.SideBySide(panel, panel, panel)})
}

type trialParams struct {
	Right  float64
	Width  float64 `default:"2" unit:"nm"`
	Epochs int     `default:"-1" min:"-1"`
}

// trial borrows declarations from laseflow's own source, since that of a test is not embedded.
type trial struct {
	steps.Health
	Undeclared float64 `metric:""`
}

func runTrial(_ task.Context, _ task.None, p trialParams) (trial, error) {
	return trial{steps.Health{ModeCount: 1, LargestDrift: -0.25, Bleaching: p.Right, Explained: math.NaN()}, 7 + p.Right}, nil
}

func runRetrial(ctx task.Context, _ struct{ Of trial }, p trialParams) (trial, error) {
	return runTrial(ctx, task.None{}, p)
}

// words is a page's text.
func words(page string) string {
	page = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`).ReplaceAllString(page, " ")
	return strings.Join(strings.Fields(html.UnescapeString(page)), " ")
}

func expectInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		_, rest, found := strings.Cut(text, part)
		if !found {
			t.Fatalf("%q does not come next in: %s", part, text)
		}
		text = rest
	}
}

const comparison = `
  old: {use: trial, with: {right: 0.25, width: 3}, description: Try the old way.}
  new: {use: trial, with: {right: 0.99996}, description: Try the new way.}
  fig: {use: wide, in: {of: new}, with: {dpi: 30}, description: The new way.}
title: Two ways
description: What bleaches less?
credits: [Data from a friend.]
results:
  The answer: [new.modes, new.drift_nm, new.explained]
  Side by side: {compare: {Old: old, New: new}, metrics: [undeclared, bleaching]}
  A look: {text: Look here., show: fig}
`

func TestThePageOpensWithWhatWasDoneAndFound(t *testing.T) {
	dir := t.TempDir()
	_, page := run(t, dir, comparison)
	expectInOrder(t, words(page), "Two ways From the workflow notes.yaml", "What bleaches less?",
		"The answer Modes found 1 mode The distinct lasing lines", "Largest drift −0.25 nm", "no result for new explained",
		"Side by side Old New Undeclared 7.25 8 Bleaching The light that the sample lost over the run. 25% 99.99%",
		"Look here. Figure 1. The new way. Three lines. fig from new",
		"What was done Try the old way. old · right = 0.25 · width = 3 nm Try the new way.", "All the numbers", "old new Modes found",
		"Data from a friend.", "old trial", "width = 3 nm", "new trial", "Defaults: width 2 nm.", "left to the step: epochs")
	if text := words(page); strings.Contains(text, "-1 ") || strings.Contains(text, "NaN") || strings.Contains(text, "Figure 2") {
		t.Errorf("the page has a value that means nothing, or its figure twice: %s", text)
	}
	if _, reworded := run(t, dir, strings.Replace(comparison, "old way", "first way", 1)); !strings.Contains(reworded, "first way") {
		t.Error("a new description is not shown")
	}
}

func TestASweepOpensWithItsFigureAndFoldsItsPoints(t *testing.T) {
	_, page := run(t, t.TempDir(), `
  runs:  {use: trial, sweep: {right: {from: 0.01, to: 0.2, count: 20}}}
  table: {use: summarise, in: {points: runs}, with: {metrics: [bleaching, undeclared], over: right}}
  fig:   {use: wide, in: {of: runs}, with: {dpi: 30}}`)
	expectInOrder(t, words(page), "Main results Figure 1.", "points: 20 right Modes found (modes)", "n Bleaching Undeclared 20 10.5% ± 5.9% 7.105 ± 0.059")
	if strings.Count(page, `<details class="fold">`) != 1 {
		t.Error("the points are not folded, or their summary is")
	}
}

func TestASweepNamesWhoseAxesItHasAndFoldsWhatRepeats(t *testing.T) {
	_, page := run(t, t.TempDir(), `
  runs:  {use: trial, sweep: {right: [0.1, 0.2]}}
  table: {use: summarise, in: {points: runs}, with: {metrics: bleaching}}
  fig:   {use: wide, in: {of: runs}, with: {x_range: [0, 2], title: "A: b"}, sweep: {dpi: [30, 31, 32, 33]}}
  rerun: {use: retrial, in: {of: runs}, with: {right: 0.5}}`)
	expectInOrder(t, words(page), "Figure 1.", "Figure 2: fig[dpi=31]", "points: 2 right Modes", "points: 2 right of runs Modes", "title = A: b", "x_range = [0, 2]")
	if figures, points := strings.Count(page, `"fold again">`), strings.Count(page, `"fold">`); figures != 3 || points != 1 {
		t.Errorf("%d figures and %d tables are folded, want the 3 later figures and the points that have a summary", figures, points)
	}
}

// crowdedPage has a wide figure, a wide table, a wide graph and long names.
func crowdedPage(t *testing.T) string {
	var header []string
	workflow := comparison
	for i := range 14 {
		header = append(header, fmt.Sprint("a_rather_long_column_name_", i))
		workflow = fmt.Sprintf("\n  a-step-with-a-rather-long-name-%d: {use: trial}", i) + workflow
	}
	table := strings.Join(header, ",") + `\n` + strings.Repeat("-1.23456789e-05,", 13) + "last"
	_, page := run(t, t.TempDir(), `  table: {use: note, with: {suffix: .csv, content: "`+table+`"}}`+workflow)
	return strings.Replace(page, "default-src 'none';", "default-src 'none'; script-src 'unsafe-eval';", 1) // for the test's own script
}

func TestThePageFitsAPhoneAndPaper(t *testing.T) {
	page := crowdedPage(t)
	const unfold = `document.querySelectorAll("details").forEach(fold => fold.open = true); const width = document.documentElement.clientWidth;`
	got := testenv.InBrowser(t, page, 390, unfold+`
		const figure = [...document.querySelectorAll("section img")].find(img => img.clientWidth > 0), ticks = 7 * 96 / 72 * figure.clientWidth / figure.naturalWidth;
		return [document.documentElement.scrollWidth <= width, figure.clientWidth <= width, ticks >= 9 || ticks].join()`)
	if got != "true,true,true" {
		t.Errorf("on a phone, whether the page fits, the figure fits and its numbers are 9 px high: %s", got)
	}

	const a4 = 680 // pixels between the margins
	printed := strings.NewReplacer("@media print", "@media all", "screen and", "print and").Replace(page)
	got = testenv.InBrowser(t, printed, a4, unfold+`
		const beyond = [...document.body.querySelectorAll("*")].filter(element => element.getBoundingClientRect().right > width + 0.5);
		return beyond.map(element => element.tagName).join() + (document.body.innerText.includes("last") ? "" : " no last column")`)
	if got != "" {
		t.Errorf("on paper these are cut off: %s", got)
	}
}
