package script

import (
	"math"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
)

func TestAMetricIsANumberOrAnObjectThatDescribesOne(t *testing.T) {
	got, ok := decodeMetric([]byte(`{"value": 3.5, "label": "Peak", "unit": "counts", "meaning": "The highest."}`))
	if want := (dynamic.Metric{Value: 3.5, Label: "Peak", Unit: "counts", Meaning: "The highest."}); !ok || got != want {
		t.Errorf("got %+v, %v", got, ok)
	}
	if got, ok := decodeMetric([]byte(`null`)); !ok || !math.IsNaN(got.Value) {
		t.Errorf("null gives %+v, %v", got, ok)
	}
	for _, wrong := range []string{`"3"`, `[1]`, `{"valeu": 1}`, `{"value": "high"}`} {
		if _, ok := decodeMetric([]byte(wrong)); ok {
			t.Errorf("%s passes for a metric", wrong)
		}
	}
}
