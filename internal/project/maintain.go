package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// reopen finds the workflow that a store knows by id.
func reopen(s *store.Store, id string, o Options) (*Project, error) {
	o.Cache = s.Dir()
	if strings.HasPrefix(id, builtPrefix) {
		return nil, errors.New("it was built in Go")
	}
	source := Source{Path: filepath.Join(realPath(s.Dir()), id)}
	var err error
	if name, shipped := strings.CutPrefix(id, shippedPrefix); shipped {
		source, err = loadShipped(name)
	} else {
		source.Workflow, err = flow.Load(source.Path)
	}
	if err != nil {
		return nil, err
	}
	return New(source, o)
}

// Collect removes from the cache what no workflow needs: see [store.Store.Collect].
// The workflows are those that have run, and those in the same folders that have not yet.
func Collect(ctx context.Context, o Options, dryRun bool) ([]store.Garbage, error) {
	s, err := store.Open(CacheDir(o.Cache))
	if err != nil {
		return nil, err
	}
	visited := map[string]bool{}
	return s.Collect(func(id string, overrides []string) (keys []store.Key, err error) {
		ids := []string{id}
		if dir := filepath.Dir(id); !visited[dir] && !strings.HasPrefix(id, shippedPrefix) && !strings.HasPrefix(id, builtPrefix) && len(overrides) == 0 {
			visited[dir] = true
			entries, _ := os.ReadDir(filepath.Join(realPath(s.Dir()), dir))
			for _, entry := range entries {
				if slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(entry.Name())) {
					ids = append(ids, filepath.Join(dir, entry.Name()))
				}
			}
		}
		o.Set = overrides
		for _, id := range ids {
			p, err := reopen(s, id, o)
			if err != nil {
				continue // what it last used stays
			}
			forecasts, err := p.Engine.Survey(ctx, p.Graph)
			if err != nil {
				return nil, err
			}
			for _, f := range forecasts {
				keys = append(keys, f.Result.Key)
			}
		}
		return keys, nil
	}, dryRun)
}

// Known opens the workflows that have used the cache, as written and with their last
// overrides. It reports to skipped those that cannot be opened.
func Known(o Options, skipped func(workflow string, why error)) ([]*Project, error) {
	s, err := store.Open(CacheDir(o.Cache))
	if err != nil {
		return nil, err
	}
	usages, err := s.Usages()
	var projects []*Project
	for _, u := range usages {
		for _, o.Set = range slices.CompactFunc([][]string{nil, u.Overrides}, slices.Equal) {
			if p, err := reopen(s, u.Workflow, o); err != nil {
				skipped(u.Workflow, err)
			} else {
				projects = append(projects, p)
			}
		}
	}
	return projects, err
}
