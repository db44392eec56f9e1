package history

import (
	"cmp"
	"slices"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/engine/uses"
)

// Difference is how one step differs between two runs.
type Difference struct {
	Step string `json:"step"`
	// Changes are those of its parameters, files and code, in words.
	Changes []string       `json:"changes,omitempty"`
	Metrics []MetricChange `json:"metrics,omitempty"`
	// SameResult says that the step gave the same datasets all the same.
	SameResult bool `json:"same_result"`
}

// MetricChange is a metric in two runs. It is nil in one that lacks it.
type MetricChange struct {
	Name   string       `json:"name"`
	Before *store.Float `json:"before"`
	After  *store.Float `json:"after"`
}

// Diff lists the steps that differ, in the order of the second state and then of the first.
func Diff(first, second State) []Difference {
	earlier := map[string]Step{}
	for _, step := range first.Steps {
		earlier[step.Name] = step
	}
	differences := []Difference{}
	for _, is := range second.Steps {
		was, inBoth := earlier[is.Name]
		delete(earlier, is.Name)
		switch {
		case !inBoth:
			differences = append(differences, Difference{Step: is.Name, Changes: []string{"only in the second run"}})
		case was.Failure != is.Failure:
			differences = append(differences, Difference{Step: is.Name, Changes: []string{was.ending() + " → " + is.ending()}})
		case was.Result.Key != is.Result.Key || was.Result.Digest != is.Result.Digest:
			differences = append(differences, compare(is.Name, was.Result, is.Result))
		}
	}
	for _, was := range first.Steps {
		if _, onlyThere := earlier[was.Name]; onlyThere {
			differences = append(differences, Difference{Step: was.Name, Changes: []string{"only in the first run"}})
		}
	}
	return differences
}

func (s Step) ending() string { return cmp.Or(s.Failure, "done") }

func compare(step string, was, is store.Record) Difference {
	d := Difference{Step: step, SameResult: was.Digest == is.Digest}
	d.Changes = slices.Concat(flow.Changes(was, is), uses.States(was.Recipe.Uses).Changes(is.Recipe.Uses), flow.InputChanges(was.Recipe, is.Recipe))
	if was.Key == is.Key {
		d.Changes = append(d.Changes, "the same recipe gave other numbers, as it may on another processor or backend")
	}
	var names []string
	for _, m := range slices.Concat(is.Metrics, was.Metrics) {
		if !slices.Contains(names, m.Name) {
			names = append(names, m.Name)
		}
	}
	for _, name := range names {
		before, after := valueOf(was.Metrics, name), valueOf(is.Metrics, name)
		if before == nil || after == nil || cmp.Compare(*before, *after) != 0 { // in which NaN equals NaN
			d.Metrics = append(d.Metrics, MetricChange{name, before, after})
		}
	}
	return d
}

func valueOf(metrics []store.Metric, name string) *store.Float {
	for _, m := range metrics {
		if m.Name == name {
			return &m.Value
		}
	}
	return nil
}
