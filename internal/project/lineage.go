package project

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// Lineage returns the up-to-date result of one step, and then those that it came
// from, back to the raw inputs. Each bears the name that its step has now.
func (p *Project) Lineage(ctx context.Context, name string) ([]store.Result, error) {
	nodes, err := p.Graph.Find(name)
	if err != nil {
		return nil, err
	}
	if len(nodes) > 1 {
		return nil, flow.Problemf("%s stands for %d steps; name one, such as '%s'", name, len(nodes), nodes[0].Name)
	}
	forecasts, err := p.Results(ctx, name)
	var lineage []store.Result
	for _, f := range slices.Backward(forecasts) {
		f.Result.Made.Step = f.Node.Name
		lineage = append(lineage, f.Result)
	}
	return lineage, err
}

// FileLineage is Lineage for a result's file. It looks for the others in the history, and else beside that file and in the cache.
func FileLineage(path string, o Options) ([]store.Result, error) {
	s, err := store.Open(CacheDir(o.Cache))
	if err != nil {
		return nil, err
	}
	first, err := store.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if origin, err := History().OriginOfKey(first.Key); err == nil {
		lineage := []store.Result{first}
		for _, record := range origin.State.Lineage(origin.Step)[1:] {
			lineage = append(lineage, store.Result{Record: record})
		}
		return lineage, nil
	}
	lineage, seen := []store.Result{first}, map[store.Key]bool{}
	for i := 0; i < len(lineage); i++ {
		inputs := lineage[i].Recipe.Inputs
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			for _, input := range inputs[name] {
				result, err := s.GetFrom(filepath.Dir(path), input.Key)
				if err != nil {
					result, err = s.Get(input.Key)
				}
				if err == nil && !seen[input.Key] {
					seen[input.Key], lineage = true, append(lineage, result)
				}
			}
		}
	}
	return lineage, nil
}
