package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/flow"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/store"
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

// Verify reads every result in the cache, and returns how many there were and an error
// for each that is not sound. It removes those that are damaged, so that a run computes them again.
func Verify(ctx context.Context, o Options) (checked int, faults []error, err error) {
	s, err := store.Open(CacheDir(o.Cache))
	if err != nil {
		return 0, nil, err
	}
	keys, err := s.Keys()
	if err != nil {
		return 0, nil, err
	}
	faults = make([]error, len(keys))
	err = parallel.For(ctx, len(keys), func(i int) error {
		result, err := s.Get(keys[i])
		if err == nil {
			err = result.Check()
		}
		if errors.Is(err, h5.ErrDamaged) && s.Discard(keys[i]) == nil {
			err = fmt.Errorf("%w; it was removed, and the next run computes it again", err)
		}
		if !errors.Is(err, fs.ErrNotExist) { // collected meanwhile
			faults[i] = err
		}
		return nil
	})
	return len(keys), slices.DeleteFunc(faults, func(err error) bool { return err == nil }), err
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

// Recompute runs the named steps (with none, all) afresh from their cached inputs, and
// stores nothing. It calls report for each that had a result, with nil where that came out the same.
// Keys in seen are passed over, and those that it checks are added.
func (p *Project) Recompute(ctx context.Context, seen map[store.Key]bool, report func(*flow.Node, error), names ...string) error {
	forecasts, err := p.Status(ctx, names...)
	if err != nil {
		return err
	}
	results := map[*flow.Node]store.Result{}
	for _, f := range forecasts {
		results[f.Node] = f.Result
		named := len(names) == 0 || slices.Contains(names, f.Node.Name) || slices.Contains(names, f.Node.Step)
		if named && f.Prospect != flow.WouldReuse {
			p.notice(f.Node.Name + " has no up-to-date result, so it is not checked")
		}
		if f.Prospect != flow.WouldReuse || seen[f.Result.Key] || !named {
			continue
		}
		seen[f.Result.Key] = true
		digest, err := p.Engine.Recompute(ctx, p.Graph, f.Node, func(n *flow.Node) store.Result { return results[n] })
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil && digest != f.Result.Digest {
			err = fmt.Errorf("it gave %s, but the cache holds %s, made by %s on backend %s", digest.Short(), f.Result.Digest.Short(), f.Result.Made.Build, f.Result.Made.Backend)
		}
		report(f.Node, err)
	}
	return nil
}
