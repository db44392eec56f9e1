package kinds

import (
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
)

func TestEveryMetricHasANameInWordsAUnitAndAMeaning(t *testing.T) {
	all, err := flow.NewKinds(All()...)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range all.Names() {
		kind, err := all.Describe(name)
		if err != nil {
			t.Fatal(err)
		}
		labels := map[string]bool{}
		for _, m := range kind.Metrics {
			const oneLine = 160
			if m.Label == "" || m.Unit == "" || m.Comment == "" || len(m.Comment) > oneLine || labels[m.Label] {
				t.Errorf("%s: metric %s needs a comment of its own, as in `// Name in words (unit): a line of meaning.`; it has %+v", name, m.Name, m)
			}
			labels[m.Label] = true
		}
	}
}
