// Package project is what the command line and notebooks share: it finds a workflow
// and its cache, runs it with laseflow's kinds, and fills the output folder.
package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/laseflow/laseflow"
	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	_ "github.com/laseflow/laseflow/internal/headroom" // for a quick start
	"github.com/laseflow/laseflow/internal/kinds"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/internal/project/history"
	"github.com/laseflow/laseflow/internal/project/publish"
	"github.com/laseflow/laseflow/internal/project/report"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/workflows"
)

// Options are the choices around a workflow. None of them but Set and Kinds can change a result's key.
type Options struct {
	Cache   string      // "" for the usual place: see CacheDir
	Out     string      // "" for results/NAME, or a folder of its own with Set or beside a namesake
	Set     []string    // overrides: step.param=value, or params.name=value
	Kinds   []task.Kind // beside laseflow's own
	Jobs    int         // steps at once; 0 for one a core
	Backend string      // "" for "go"
	Measure bool        // real instruments may be started
	Observe func(flow.Event)

	AllowScripts bool // the programs that came with an unpacked archive may be started

	Executor Executor // nil computes every step in this process
}

// Executor sets a project's engine up to compute steps elsewhere, for one run.
type Executor func(context.Context, *Project) (stop func(), err error)

// Project is a checked workflow and its cache.
type Project struct {
	Graph  *flow.Graph
	Engine *flow.Engine
	Out    string
	Path   string      // as in Source
	Last   history.Run // its record of the last run

	id       string // what the store knows the workflow by
	rerunOf  string // the ID of the run that it restores
	executor Executor
}

// CacheName is the name of a cache that is found by itself.
const CacheName = ".laseflow"

const (
	shippedPrefix = "shipped:"
	builtPrefix   = "go:"
)

// CacheDir is dir, or else LASEFLOW_CACHE, or else the nearest .laseflow at or
// above the working directory, or else a new one there.
func CacheDir(dir string) string {
	if dir = cmp.Or(dir, os.Getenv("LASEFLOW_CACHE")); dir != "" {
		return dir
	}
	for dir, _ = os.Getwd(); ; dir = filepath.Dir(dir) {
		if isFolder(filepath.Join(dir, CacheName)) {
			return filepath.Join(dir, CacheName)
		}
		if dir == filepath.Dir(dir) {
			return CacheName
		}
	}
}

// Kinds returns laseflow's kinds together with a user's own.
func Kinds(own ...task.Kind) (*flow.Kinds, error) {
	return flow.NewKinds(append(kinds.All(), own...)...)
}

// Source is a workflow and where it came from.
type Source struct {
	*flow.Workflow
	Path string // "" for one that is shipped or built in Go
}

// Load reads the workflow in a file, in that file with .yaml added, or else the shipped one of that name.
func Load(name string) (Source, error) {
	for _, path := range []string{name, name + ".yaml"} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			w, err := flow.Load(path)
			if advice := notAWorkflow(path); err != nil && advice != "" {
				err = flow.Problems{{Place: flow.Place{Source: path}, Text: advice}}
			}
			return Source{w, path}, err
		}
	}
	if slices.Contains(workflows.Names(), name) {
		return loadShipped(name)
	}
	if inside := workflowsIn(name); len(inside) > 0 {
		return Source{}, flow.Problemf("%s is a folder; name a workflow in it: %s", name, strings.Join(inside, ", "))
	}
	return Source{}, flow.Problemf("%q is neither a file nor a shipped workflow%s", name, phrase.Suggest(strings.TrimSuffix(name, ".yaml"), Workflows()))
}

func loadShipped(name string) (Source, error) {
	text, ok := workflows.Text(name)
	if !ok {
		return Source{}, flow.Problemf("%q is not a shipped workflow%s", name, phrase.Suggest(name, workflows.Names()))
	}
	w, err := flow.Parse(name+".yaml", text)
	return Source{Workflow: w}, err
}

// notAWorkflow says what to do with the other files that people try to run.
func notAWorkflow(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".zip":
		return "this is an archive; laseflow unpack gives the workflow in it"
	case ".h5", ".hdf5", ".npy", ".npz", ".mat", ".spe", ".csv":
		return "this is data, not a workflow; laseflow inspect shows what it holds, and the kinds import-shots and load-images read it"
	}
	return ""
}

// Workflows lists those in the working directory, and those that are shipped.
func Workflows() []string { return append(workflowsIn("."), workflows.Names()...) }

// IsWorkflow reports whether a name is that of a workflow, and so of no other file.
func IsWorkflow(name string) bool {
	_, lacksFile := os.Stat(name + ".yaml")
	return slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) || lacksFile == nil || slices.Contains(workflows.Names(), name)
}

func workflowsIn(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.y*ml"))
	return paths
}

// Open is Load and then New.
func Open(workflow string, o Options) (*Project, error) {
	kinds := sync.OnceValues(func() (*flow.Kinds, error) { return Kinds(o.Kinds...) })
	go kinds() //nolint:errcheck // only so that they are checked while the workflow is read
	source, err := Load(workflow)
	if err != nil {
		return nil, err
	}
	known, err := kinds()
	if err != nil {
		return nil, err
	}
	return build(source, known, o)
}

// New applies the overrides to a workflow and checks it. It writes nothing.
func New(source Source, o Options) (*Project, error) {
	kinds, err := Kinds(o.Kinds...)
	if err != nil {
		return nil, err
	}
	return build(source, kinds, o)
}

func build(source Source, kinds *flow.Kinds, o Options) (*Project, error) {
	err := source.Set(o.Set...)
	if err != nil {
		return nil, err
	}
	p := &Project{Out: o.Out, Path: source.Path, executor: o.Executor}
	if p.Graph, err = kinds.Build(source.Workflow); err != nil {
		return nil, err
	}
	if p.Engine, err = newEngine(o); err != nil {
		return nil, err
	}
	if p.Out == "" {
		p.Out = p.defaultOut()
	}
	p.id = shippedPrefix + source.Name
	if source.Path != "" {
		p.id = pathFrom(p.Engine.Store.Dir(), source.Path)
		p.Graph.Pins, err = flow.LoadPins(flow.PinsDir(source.Path))
	}
	if !source.IsWritten() {
		p.id = builtPrefix + source.Name
	}
	return p, err
}

// ID tells the workflow from all others that use its cache.
func (p *Project) ID() string { return p.id }

// realPath follows the links in as much of a path as exists, so that projects which link to one cache are told apart.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

func newEngine(o Options) (*flow.Engine, error) {
	if o.Jobs < 0 {
		return nil, flow.Problemf("jobs must be at least 1")
	}
	o.Backend = cmp.Or(o.Backend, backend.Default)
	elsewhere := o.Executor != nil && o.Backend == backend.GPU // only some of a cluster's machines have one
	if o.Backend != backend.Default && !elsewhere {
		b, err := backend.Open(o.Backend)
		if err != nil {
			return nil, flow.Problemf("%v", err)
		}
		b.Finalize()
	}
	e := &flow.Engine{Jobs: o.Jobs, Backend: o.Backend, Measure: o.Measure, AllowScripts: o.AllowScripts, Observe: o.Observe, Build: Build()}
	err := TimeFrom("LASEFLOW_CHECKPOINT_EVERY", &e.CheckpointEvery)
	if err != nil {
		return nil, err
	}
	e.Store, err = store.Open(CacheDir(o.Cache))
	return e, err
}

// Build describes this program.
func Build() string {
	return fmt.Sprintf("laseflow %s %s %s/%s", laseflow.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// Run brings the named steps (with none, all) up to date, and fills the output folder.
// Steps that fail are in the outcomes, not in the error.
func (p *Project) Run(ctx context.Context, names ...string) ([]flow.Outcome, error) {
	part, err := p.Graph.Select(names...)
	if err != nil {
		return nil, err
	}
	if p.executor != nil {
		stop, err := p.executor(ctx, p)
		if err != nil {
			return nil, err
		}
		defer stop()
	}
	if p.Engine.Store, err = store.Create(p.Engine.Store.Dir()); err != nil {
		return nil, err
	}
	defer p.watch(ctx)()
	var earlier []flow.Outcome
	for {
		outcomes, err := p.Engine.Run(ctx, part, p.id)
		if err != nil {
			return outcomes, err
		}
		for i, o := range earlier {
			if o.Status == flow.Ran && outcomes[i].Result.Key == o.Result.Key {
				outcomes[i] = o
			}
		}
		err = publish.Outputs(context.WithoutCancel(ctx), p.Engine, p.Graph, p.Out, p.owner(p.Out), outcomes)
		if !errors.Is(err, hdf5.ErrDamaged) || earlier != nil {
			p.remember(names, outcomes)
			return outcomes, err
		}
		earlier = outcomes
	}
}

// Work computes one step for an executor on another machine.
func (p *Project) Work(ctx context.Context, job flow.Job) error {
	return p.Engine.Work(ctx, p.Graph, p.id, job)
}

// Status says what Run would do, and why.
func (p *Project) Status(ctx context.Context, names ...string) ([]flow.Forecast, error) {
	part, err := p.Graph.Select(names...)
	if err != nil {
		return nil, err
	}
	return p.Engine.Status(ctx, part, p.id)
}

// Outline is what a drawing shows of the named steps (with none, all) and those that they need.
func (p *Project) Outline(ctx context.Context, names ...string) ([]report.Box, error) {
	part, err := p.Graph.Select(names...)
	if err != nil {
		return nil, err
	}
	forecasts, err := p.Engine.Survey(ctx, part)
	return report.Outline(forecasts), err
}

// Results returns the named steps (with none, all) and all that they need, which must be up to date.
func (p *Project) Results(ctx context.Context, names ...string) ([]flow.Forecast, error) {
	forecasts, err := p.Status(ctx, names...)
	if i := slices.IndexFunc(forecasts, func(f flow.Forecast) bool { return f.Prospect != flow.WouldReuse }); i >= 0 {
		return nil, fmt.Errorf("step %s has no up-to-date result (%s); run it first", forecasts[i].Node.Name, strings.Join(forecasts[i].Why, "; "))
	}
	return forecasts, err
}

// TimeFrom reads a variable of the environment, if it is set.
func TimeFrom(variable string, into *time.Duration) (err error) {
	if text := os.Getenv(variable); text != "" {
		if *into, err = time.ParseDuration(text); err != nil || *into < 0 {
			return flow.Problemf("%s is %q; write a time such as 30s", variable, text)
		}
	}
	return nil
}
