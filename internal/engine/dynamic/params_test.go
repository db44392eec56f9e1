package dynamic

import (
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestParamsKeepTheirTypesAndHaveOneSpelling(t *testing.T) {
	for _, c := range []struct{ written, canonical, json string }{
		{`{b: 1e-3, a: 010}`, `{a: 10, b: 0.001}`, `{"a": 10, "b": 0.001}`},
		{`{a: [2, 2.0, "2", .nan]}`, `{a: [2, 2.0, "2", .nan]}`, `{"a": [2, 2.0, "2", NaN]}`},
		{`{a: True, b: "true", c: no, d: ~}`, `{a: true, b: "true", c: no, d: null}`, `{"a": true, "b": "true", "c": "no", "d": null}`},
		{`{day: 2024-01-02, <<: {day: 1, x: {y: 'a, "b"'}}}`, `{day: "2024-01-02", x: {y: "a, \"b\""}}`, `{"day": "2024-01-02", "x": {"y": "a, \"b\""}}`},
	} {
		for _, text := range []string{c.written, c.canonical} {
			var p Params
			if err := yaml.Unmarshal([]byte(text), &p); err != nil || p.Canonical() != c.canonical || p.JSON() != c.json {
				t.Errorf("%s: got %s and %s, %v", text, p.Canonical(), p.JSON(), err)
			}
		}
	}
}
