package draw

import (
	"maps"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestAnEditIsOneValueAListOrByPanel(t *testing.T) {
	for text, want := range map[string]PerPanel[[2]float64]{
		"[1, 2]":           {"all": {1, 2}},
		"[[1, 2], [3, 4]]": {"a": {1, 2}, "b": {3, 4}},
		"{smsr: [0, 30]}":  {"smsr": {0, 30}},
		"[1, 2, 3]":        nil,
		"{a: 5}":           nil,
	} {
		var got PerPanel[[2]float64]
		if err := yaml.Unmarshal([]byte(text), &got); (err != nil) != (want == nil) || err == nil && !maps.Equal(got, want) {
			t.Errorf("%s is read as %v: %v", text, got, err)
		}
	}
}
