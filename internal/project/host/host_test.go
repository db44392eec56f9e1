package host

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/testenv"
)

// runOf runs a step of a small workflow in an empty folder.
func runOf(t *testing.T, step string) *results {
	t.Chdir(t.TempDir())
	workflow := cell.Workflow{Name: "measured", IsEmpty: true, Cache: "cache", Added: []cell.Step{
		{Name: "device", Definition: "{use: microring-array}"},
		{Name: "patterns", Definition: "{use: perlin-patterns, with: {count: 150}}"},
		{Name: "shots", Definition: "{use: acquire, in: {device: device, patterns: patterns}}"},
		{Name: "modes", Definition: "{use: preprocess, in: {shots: shots}}"},
	}}
	reply, err := Answer(cell.Call{Verb: cell.RunQuietly, Workflow: workflow, Steps: []string{step}})
	if err != nil {
		t.Fatal(err)
	}
	return resultsOf(reply.Run)
}

func TestAReaderStepsThroughShotsAndZoomsInASavedPage(t *testing.T) {
	run := runOf(t, "shots")
	a, page := run.browser("shots", []int{7, 150})
	file := run.open("shots")
	defer file.Close()
	spectra, err := hdf5.Choose(file.Entries, "spectra")
	check(err)
	if want := valuesOf(spectra[0], 149*len(a.Axis)+5, 1)[0]; a.Spectra[len(a.Axis)+5] != want {
		t.Errorf("the second page is not shot 150")
	}
	got := testenv.InBrowser(t, page, 390, `
		const graph = document.querySelectorAll("canvas")[1];
		const seen = [graph.toDataURL()];
		document.querySelector("[aria-label=Next]").click();
		seen.push(graph.toDataURL());
		graph.setPointerCapture = () => {};
		const box = graph.getBoundingClientRect();
		const at = (share) => ({ clientX: box.left + 64 + share * (box.width - 76) });
		for (const [type, share] of [["pointerdown", 0.5], ["pointermove", 1], ["pointerup", 1]]) graph.dispatchEvent(new PointerEvent(type, at(share)));
		seen.push(graph.toDataURL());
		const fits = document.documentElement.scrollWidth <= innerWidth;
		return [document.body.innerText, new Set(seen).size + " views", "fits " + fits, performance.getEntriesByType("resource").length + " loaded"].join("; ")`)
	middle := fmt.Sprintf("runs from %.1f", (a.Axis[0]+a.Axis[len(a.Axis)-1])/2-0.05)
	for _, want := range []string{"Shot 150 of 150", "The picture shows the pump", "Simulated data", middle, "3 views", "fits true", "0 loaded"} {
		if !strings.Contains(got, want) {
			t.Errorf("the page lacks %q: %s", want, got)
		}
	}
}

func TestResultsInWordsStandBeforeWarningsAndTheFoldedSteps(t *testing.T) {
	run := runOf(t, "modes")
	summary := run.summary(watch(), true)
	summary.Notes = []string{"a warning"}
	page := render("table", summary)
	results, warning, steps := strings.Index(page, " modes</b>"), strings.Index(page, "a warning"), strings.Index(page, "<details>")
	if !slices.IsSorted([]int{0, results, warning, steps, strings.Index(page, "<th")}) || !strings.Contains(page, "modes (simulated)") {
		t.Errorf("the cell shows %s", page)
	}
}
