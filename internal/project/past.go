package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project/export"
	"github.com/laseflow/laseflow/internal/project/history"
	"github.com/laseflow/laseflow/internal/project/publish"
)

// History is that of the nearest folder, at or above the working directory, that has a history or a cache.
// Where none has, it is a new one here. It does not follow a cache that is put elsewhere, since that may be purged.
func History() history.History {
	here, _ := os.Getwd()
	for dir := here; ; dir = filepath.Dir(dir) {
		if isFolder(filepath.Join(dir, history.FolderName)) || isFolder(filepath.Join(dir, CacheName)) {
			return history.History(filepath.Join(dir, history.FolderName))
		}
		if dir == filepath.Dir(dir) {
			return history.History(filepath.Join(here, history.FolderName))
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// remember adds a run to the history. Its results stand without that, so a failure is only reported.
func (p *Project) remember(targets []string, outcomes []flow.Outcome) {
	h, w := History(), p.Graph.Workflow
	root := filepath.Dir(string(h))
	run := history.Run{Time: time.Now(), Workflow: w.Name, Overrides: w.Overrides(), Targets: targets, Build: p.Engine.Build, RerunOf: p.rerunOf}
	if p.Path != "" {
		run.File = pathFrom(root, p.Path)
	}
	if metrics, err := os.ReadFile(filepath.Join(p.Out, publish.MetricsName)); err == nil {
		run.Metrics = store.Sum(metrics)
	}
	dir, _ := filepath.Rel(realPath(root), realPath(w.Dir)) // both are absolute
	var err error
	p.Last, err = h.Add(run, history.State{Dir: dir, Text: w.Text, Included: w.Included, Added: w.Additions, Unpacked: p.Graph.Pins != nil}, outcomes)
	if err != nil {
		p.Engine.Notice(fmt.Sprintf("this run cannot be added to the history: %v", err))
	}
}

// Export is [export.Result], and notes the file in the history. The file stands without that, so a failure there is passed over.
func (p *Project) Export(ctx context.Context, result store.Result, to string, names ...string) error {
	sum, err := export.Result(ctx, p.Engine.Store, result, to, names...)
	if err != nil {
		return err
	}
	_ = History().AddExport(sum, result.Key)
	return nil
}

// PastRuns lists the runs of a workflow, named by its file or by its name, or with "" of all. The newest is first.
func PastRuns(workflow string) ([]history.Run, error) {
	h := History()
	runs, err := h.Runs()
	if workflow == "" {
		return runs, err
	}
	file := pathFrom(filepath.Dir(string(h)), workflow)
	isOfFile := func(r history.Run) bool { return r.File == file || r.File == file+".yaml" }
	if slices.ContainsFunc(runs, isOfFile) {
		return slices.DeleteFunc(runs, func(r history.Run) bool { return !isOfFile(r) }), err
	}
	return slices.DeleteFunc(runs, func(r history.Run) bool { return r.Workflow != workflow }), err
}

// PastRun finds a run by its ID, or by a file that it made.
func PastRun(idOrFile string) (history.Origin, error) {
	h := History()
	if info, err := os.Stat(idOrFile); err == nil && !info.IsDir() {
		return h.OriginOf(idOrFile)
	}
	run, err := h.Run(idOrFile)
	if err != nil {
		return history.Origin{}, err
	}
	state, err := h.State(run)
	return history.Origin{Run: run, State: state}, err
}

// CachedOrigin returns the file in the cache of the result that drew a figure, or "". The cache may know one that is older than the history.
func CachedOrigin(figure string, o Options) string {
	key, ok := history.KeyIn(figure)
	cache, err := store.Open(CacheDir(o.Cache))
	if !ok || err != nil {
		return ""
	}
	result, err := cache.Get(key)
	if err != nil {
		return ""
	}
	return result.Path
}

// Restore opens a workflow as it stood in a past run, with that run's overrides and the defaults
// of its release. It reads today's data files and scripts, and writes to an output folder of its own.
func Restore(past history.Origin, o Options) (*Project, error) {
	folder := past.Run.Workflow + "@" + past.Run.ID
	if len(o.Set) > 0 { // what stands under the run's own name has the run's parameters
		folder += "+" + store.Sum([]byte(strings.Join(o.Set, "\n")))[:8]
	}
	o.Out = cmp.Or(o.Out, filepath.Join("results", folder))
	open := func(overrides []string) (*Project, error) {
		source, err := pastSource(past)
		if err != nil {
			return nil, err
		}
		restored := o
		restored.Set = slices.Concat(past.Run.Overrides, overrides)
		return New(source, restored)
	}
	p, err := open(nil)
	if err != nil {
		return nil, err
	}
	if further := slices.Concat(formerDefaults(past.State, p.Graph), o.Set); len(further) > 0 {
		p, err = open(further)
		if err != nil {
			return nil, err
		}
	}
	if past.State.Unpacked && p.Graph.Pins == nil {
		p.Graph.Pins = &flow.Pins{} // they have been moved, which is no leave to start the archive's programs
	}
	p.rerunOf = past.Run.ID
	p.id = builtPrefix + "the last rerun" // so that the cache goes on holding what the workflow needs today
	return p, nil
}

func pastSource(past history.Origin) (source Source, err error) {
	root := filepath.Dir(string(History()))
	dir := filepath.Join(root, past.State.Dir)
	source.Workflow = flow.New(past.Run.Workflow, dir)
	if past.Run.File != "" {
		source.Path = filepath.Join(root, past.Run.File)
	}
	if past.State.Text != nil {
		source.Workflow, err = flow.ParseWith(cmp.Or(source.Path, filepath.Join(dir, "shipped.yaml")), past.State.Text, past.State.Included)
		source.Name = past.Run.Workflow
	}
	for _, step := range past.State.Added {
		err = cmp.Or(err, source.Add(step.Name, step.Definition))
	}
	return source, err
}

// formerDefaults are the overrides that give each parameter its past value, where the same workflow now gives another.
func formerDefaults(past history.State, g *flow.Graph) []string {
	now := map[string]*flow.Node{}
	for _, n := range g.Nodes {
		now[n.Name] = n
	}
	overrides := map[string]bool{}
	for _, step := range past.Steps {
		if step.Pinned || now[step.Name] == nil {
			continue
		}
		for name, then := range step.Result.Recipe.Params {
			today, stillTaken := now[step.Name].Params()[name]
			_, isFile := step.Result.Made.Files[name]
			if stillTaken && !isFile && today != then {
				overrides[step.Of+"."+name+"="+then] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(overrides))
}
