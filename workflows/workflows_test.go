package workflows_test

import (
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/kinds"
	"github.com/laseflow/laseflow/workflows"
)

func TestEveryWorkflowExplainsItselfAndCreditsItsData(t *testing.T) {
	all, err := flow.NewKinds(kinds.All()...)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range workflows.Names() {
		text, _ := workflows.Text(name)
		w, err := flow.Parse(name+".yaml", text)
		if err == nil {
			_, err = all.Build(w)
		}
		if err != nil {
			t.Fatal(err)
		}
		a := w.Account
		if a.Title == "" || a.Description == "" || len(a.Credits) == 0 || len(a.Results) == 0 {
			t.Errorf("%s lacks a title, a description, credits or results", name)
		}
		if strings.Contains(string(text), "load-images") && !strings.Contains(strings.Join(a.Credits, " "), "Handwritten Digits") {
			t.Errorf("%s does not credit the digits", name)
		}
	}
}
