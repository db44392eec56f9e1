package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Audit is what a check of one folder found.
type Audit struct {
	Dir     string
	Of      string // what the folder holds one or more of, such as "result"
	Checked int
	Faults  []error // one for each that is not sound
}

// Verify reads every result in the cache, and removes those that are damaged, so that a run
// computes them again. It also reads the pinned results and the measurements beside the
// given workflows. Those cannot be computed again, and are left as they are.
func Verify(ctx context.Context, o Options, projects ...*Project) ([]Audit, error) {
	cache, err := verifyCache(ctx, CacheDir(o.Cache))
	audits := []Audit{cache}
	audit := func(dir, of string, count int, check func(i int) error) {
		if err == nil && count > 0 && !slices.ContainsFunc(audits, func(a Audit) bool { return realPath(a.Dir) == realPath(dir) }) {
			var faults []error
			faults, err = faultsOf(ctx, count, check)
			audits = append(audits, Audit{dir, of, count, faults})
		}
	}
	for _, p := range projects {
		if pins := p.Graph.Pins; pins != nil {
			audit(pins.Dir, "pinned result", len(pins.Steps), pins.Check)
		}
		dir := filepath.Join(p.Graph.Workflow.Dir, task.Measurements)
		files := measurement.Files(dir)
		audit(dir, "measurement file", len(files), func(i int) error { return measurement.Check(files, i) })
		designs := p.Graph.FiredDesigns()
		audit(filepath.Join(dir, "*", flow.FiredFolder), "fired design", len(designs), func(i int) error { return checkDesign(designs[i]) })
	}
	return audits, err
}

func checkDesign(file string) error {
	design, err := store.ReadFile(file)
	if err == nil {
		err = design.Check()
	}
	if err != nil {
		return fmt.Errorf("%w; the file is kept: restore it from a backup", err)
	}
	return nil
}

func verifyCache(ctx context.Context, dir string) (Audit, error) {
	s, err := store.Open(dir)
	if err != nil {
		return Audit{}, err
	}
	keys, err := s.Keys()
	if err != nil {
		return Audit{}, err
	}
	faults, err := faultsOf(ctx, len(keys), func(i int) error {
		result, err := s.Get(keys[i])
		if err == nil {
			err = result.Check()
		}
		if errors.Is(err, fs.ErrNotExist) { // collected meanwhile
			return nil
		}
		if errors.Is(err, hdf5.ErrDamaged) && s.Discard(keys[i]) == nil {
			return fmt.Errorf("%w; it was removed, and the next run computes it again", err)
		}
		return err
	})
	return Audit{dir, "result", len(keys), faults}, err
}

// faultsOf makes n checks on every core, and returns the errors of those that fail.
func faultsOf(ctx context.Context, n int, check func(i int) error) ([]error, error) {
	faults := make([]error, n)
	err := parallel.For(ctx, n, func(i int) error {
		faults[i] = check(i)
		return nil
	})
	return slices.DeleteFunc(faults, func(err error) bool { return err == nil }), err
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
		named := len(names) == 0 || slices.ContainsFunc(names, f.Node.IsCalled)
		if named && f.Prospect != flow.WouldReuse {
			p.Engine.Notice(f.Node.Name + " has no up-to-date result, so it is not checked")
		}
		if named && f.Fired {
			p.Engine.Notice(f.Node.Name + " is the design that was fired, so it is not computed again")
		}
		if f.Prospect != flow.WouldReuse || f.Fired || seen[f.Result.Key] || !named {
			continue
		}
		seen[f.Result.Key] = true
		err := p.Engine.Recompute(ctx, p.Graph, f.Node, func(n *flow.Node) store.Result { return results[n] })
		if ctx.Err() != nil {
			return ctx.Err()
		}
		report(f.Node, err)
	}
	return nil
}
