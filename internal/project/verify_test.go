package project_test

import (
	"maps"
	"os"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/archive"
)

func TestVerifyRemovesADamagedResultFromTheCache(t *testing.T) {
	f := newPaper(t)
	f.damage(f.run()["table"].Result.Path)
	for _, want := range []struct{ checked, faults int }{{3, 1}, {2, 0}} {
		audits := must(project.Verify(t.Context(), f.options(), f.open()))
		if len(audits) != 1 || audits[0].Checked != want.checked || len(audits[0].Faults) != want.faults {
			t.Errorf("got %+v, want %+v", audits, want)
		}
	}
}

func TestVerifyReportsADamagedPinAndLeavesIt(t *testing.T) {
	author, reader := packed(t), folder{t, t.TempDir()}
	must(archive.Unpack(t.Context(), author.path("paper.zip"), reader.dir))
	pin := reader.run()["table"].Result.Path
	reader.damage(pin)
	audits := must(project.Verify(t.Context(), reader.options(), reader.open(), reader.open()))
	if len(audits) != 2 || audits[1].Checked != 3 || len(audits[1].Faults) != 1 {
		t.Errorf("got %+v", audits)
	}
	must(os.Stat(pin))
}

func TestRecomputingTellsWhichStepsDoNotRepeat(t *testing.T) {
	f := newPaper(t)
	f.write("paper.yaml", paper+"  now: {use: clock}\n")
	f.run()
	repeats := map[string]bool{}
	check(f.open().Recompute(t.Context(), map[store.Key]bool{}, func(n *flow.Node, err error) { repeats[n.Name] = err == nil }))
	if !maps.Equal(repeats, map[string]bool{"data": true, "table": true, "figure": true, "now": false}) {
		t.Errorf("got %v", repeats)
	}
}
