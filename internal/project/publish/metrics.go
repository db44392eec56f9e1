package publish

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// Metrics are a result's figures as a JSON object, in their order, with null for NaN and ±Inf.
type Metrics []store.Metric

// MarshalJSON implements json.Marshaler.
func (ms Metrics) MarshalJSON() ([]byte, error) {
	text := []byte("{")
	for i, m := range ms {
		if i > 0 {
			text = append(text, ',')
		}
		name, _ := json.Marshal(m.Name)
		if text = append(append(text, name...), ':'); math.IsNaN(float64(m.Value)) || math.IsInf(float64(m.Value), 0) {
			text = append(text, "null"...)
		} else {
			text = strconv.AppendFloat(text, float64(m.Value), 'g', -1, 64)
		}
	}
	return append(text, '}'), nil
}

func metricsFile(w *flow.Workflow, forecasts []flow.Forecast) ([]byte, error) {
	type step struct {
		Name      string    `json:"name"`
		Key       store.Key `json:"key"`
		Simulated bool      `json:"simulated"`
		Metrics   Metrics   `json:"metrics"`
	}
	file := struct {
		Workflow string   `json:"workflow"`
		Set      []string `json:"set,omitempty"`
		Steps    []step   `json:"steps"`
	}{w.Name, w.Overrides(), []step{}}
	for _, f := range forecasts {
		if len(f.Result.Metrics) > 0 {
			file.Steps = append(file.Steps, step{f.Node.Name, f.Result.Key, f.Result.Simulated, f.Result.Metrics})
		}
	}
	text, err := json.MarshalIndent(file, "", "  ")
	return append(text, '\n'), err
}
