package report_test

import (
	"maps"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project/report"
)

func TestAProgramsFiguresAreFoundAlsoInAPickOfIt(t *testing.T) {
	folder := store.Record{Outputs: []store.Output{{Suffix: "/fit.png"}, {Suffix: "/fit.svg"}}}
	if figures := maps.Collect(report.NamedFigures(folder)); len(figures) != 0 {
		t.Errorf("images for a modulator pass for the figures %v", figures)
	}
	folder.Previews = []string{"choice", dynamic.OutputGroup}
	if figures := maps.Collect(report.NamedFigures(folder)); len(figures["fit"].Outputs) != 2 {
		t.Errorf("the figures are %v", figures)
	}
}
