// Package publish fills a workflow's output folder: each step's files, metrics.json and the report.
package publish

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project/report"
)

// ReportName is the report's file in the output folder.
const ReportName = "report.html"

// published is a file that an earlier run put in the output folder.
type published struct {
	Step    string      `json:"step"`
	Version string      `json:"version"`
	Sum     string      `json:"sha256"`
	Stamp   store.Stamp `json:"stamp"`
}

// folder is the output folder. Its ledger tells our files from the user's, and which are up to date.
type folder struct {
	dir     string
	ledger  map[string]published
	current map[string]bool
	engine  *flow.Engine
}

// Outputs writes to dir the metrics, the report and the outputs of every step that is up to date, in this run or not.
func Outputs(ctx context.Context, engine *flow.Engine, graph *flow.Graph, dir string, outcomes []flow.Outcome) error {
	forecasts, err := survey(ctx, engine, graph, outcomes)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("the output folder cannot be made: %w", err)
	}
	out := folder{dir: dir, ledger: map[string]published{}, current: map[string]bool{}, engine: engine}
	ledgerPath := filepath.Join(dir, "."+graph.Workflow.Name+".outputs.json")
	if text, err := os.ReadFile(ledgerPath); err == nil {
		_ = json.Unmarshal(text, &out.ledger) // without it, files are compared by content
	}
	var failures []error
	pending := map[string]bool{}
	for _, f := range forecasts {
		if pending[f.Node.Name] = f.Prospect != flow.WouldReuse; !pending[f.Node.Name] {
			failures = append(failures, out.putOutputs(f))
		}
	}
	metrics, err := metricsFile(graph.Workflow, forecasts)
	failures = append(failures, err, out.put("metrics.json", "", store.Sum(metrics), func() ([]byte, error) { return metrics, nil }))
	if !errors.Is(errors.Join(failures...), hdf5.ErrDamaged) { // the run repeats first
		page := report.Report{Workflow: graph.Workflow, Steps: forecasts, Build: engine.Build, Load: engine.Load}
		failures = append(failures, out.put(ReportName, "", page.Version(), page.HTML))
	}
	out.prune(pending)
	ledger, err := json.Marshal(out.ledger)
	return errors.Join(append(failures, err, atomicfile.Replace(ledgerPath, ledger))...)
}

// survey returns the state of the whole graph after a run of some of it.
func survey(ctx context.Context, engine *flow.Engine, graph *flow.Graph, outcomes []flow.Outcome) ([]flow.Forecast, error) {
	if len(outcomes) < len(graph.Nodes) {
		return engine.Survey(ctx, graph)
	}
	forecasts := make([]flow.Forecast, len(outcomes))
	for i, o := range outcomes {
		if forecasts[i] = (flow.Forecast{Node: o.Node, Prospect: flow.WouldReuse, Result: o.Result, Pinned: o.Pinned}); !o.Done() {
			forecasts[i].Prospect, forecasts[i].Why = flow.WouldRun, []string{fmt.Sprint(o.Status, ": ", o.Err)}
		}
	}
	return forecasts, nil
}

var unportable = regexp.MustCompile(`[/\\:*?"<>|\pC]`)

// FileStem is how the names of a step's outputs begin.
func FileStem(n *flow.Node) string {
	const longest = 200
	if len(n.Name) > longest {
		return n.Step + "-" + store.Sum([]byte(n.Name))[:12]
	}
	return unportable.ReplaceAllStringFunc(n.Name, func(s string) string { return fmt.Sprintf("%%%X", s) })
}

// putOutputs opens a result only if a file is out of date, and then holds one file in memory at a time.
func (f *folder) putOutputs(step flow.Forecast) error {
	var file *hdf5.Sealed
	defer func() {
		if file != nil {
			_ = file.Close()
		}
	}()
	for _, output := range step.Result.Outputs {
		if !flow.ValidSuffix(output.Suffix) {
			return fmt.Errorf("step %s: its output %q would lie outside the output folder", step.Node.Name, output.Suffix)
		}
		err := f.put(FileStem(step.Node)+output.Suffix, step.Node.Name, output.Sum, func() (content []byte, err error) {
			if file == nil {
				file, err = hdf5.OpenSealed(step.Result.Path)
			}
			if err == nil {
				content, err = output.Read(file)
			}
			return content, f.engine.ClearDamaged(step.Result, err)
		})
		if err != nil {
			return fmt.Errorf("step %s: %w", step.Node.Name, err)
		}
	}
	return nil
}

// put makes a file up to date. Version stands for its content, which is only made if needed.
// A file that the user made or edited is moved aside, not overwritten.
func (f *folder) put(name, step, version string, content func() ([]byte, error)) error {
	if f.current[name] {
		return fmt.Errorf("two steps write %s; rename one", name)
	}
	f.current[name] = true
	path, last := filepath.Join(f.dir, name), f.ledger[name]
	if stamp, err := store.StampOf(path); err == nil && stamp == last.Stamp && last.Version == version {
		return nil
	}
	data, err := content()
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	current := err == nil && slices.Equal(old, data)
	if !current && len(old) > 0 && store.Sum(old) != last.Sum {
		aside := path[:len(path)-len(filepath.Ext(path))] + ".kept-" + store.Sum(old)[:8] + filepath.Ext(path)
		if err := os.Rename(path, aside); err != nil {
			return err
		}
		f.engine.Notice(fmt.Sprintf("%s was not as laseflow left it, so it is kept as %s", path, filepath.Base(aside)))
	}
	if !current { // no sync: a file that a power cut leaves short no longer has its stamp
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), atomicfile.WriteCopy(path, data)); err != nil {
			return err
		}
	}
	stamp, err := store.StampOf(path)
	f.ledger[name] = published{step, version, store.Sum(data), stamp}
	return err
}

// prune removes our untouched files that the workflow no longer makes. Those of pending steps stay.
func (f *folder) prune(pending map[string]bool) {
	for _, name := range slices.Sorted(maps.Keys(f.ledger)) {
		if f.current[name] || pending[f.ledger[name].Step] {
			continue
		}
		path := filepath.Join(f.dir, name)
		if old, err := os.ReadFile(path); err == nil && filepath.IsLocal(name) && store.Sum(old) == f.ledger[name].Sum {
			_ = os.Remove(path)
		}
		delete(f.ledger, name)
	}
}
