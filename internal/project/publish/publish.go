// Package publish fills a workflow's output folder: each step's files, metrics.json and the report.
package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project/report"
)

// ReportName is the report's file in the output folder.
const ReportName = "report.html"

// MetricsName is the name of the file that holds every step's metrics.
const MetricsName = "metrics.json"

// Outputs writes to dir the metrics, the report and the outputs of every step that is up to date, in this run or not.
// Afterwards, a file that stands under the name of an output is up to date.
func Outputs(ctx context.Context, engine *flow.Engine, graph *flow.Graph, dir string, owner Owner, outcomes []flow.Outcome) error {
	forecasts, err := survey(ctx, engine, graph, outcomes)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("the output folder cannot be made: %w", err)
	}
	out := &folder{dir: dir, ledger: ledgerOf(dir, graph.Workflow.Name, owner), current: map[string]bool{}, notice: engine.Notice}
	var failures []error
	pending := map[string]bool{}
	for _, f := range forecasts {
		if f.Prospect != flow.WouldReuse {
			pending[f.Node.Name] = true
		} else if err := putOutputs(out, engine, f); err != nil {
			pending[f.Node.Name] = true
			failures = append(failures, err)
		}
	}
	metrics, err := metricsFile(graph.Workflow, forecasts)
	failures = append(failures, err, out.put(MetricsName, "", store.Sum(metrics), func() ([]byte, error) { return metrics, nil }))
	if !errors.Is(errors.Join(failures...), hdf5.ErrDamaged) { // the run repeats first
		load := func(result store.Result) ([]hdf5.Dataset, error) {
			datasets, err := report.LoadExhibit(result)
			return datasets, engine.ClearDamaged(result, err)
		}
		page := report.Report{Workflow: graph.Workflow, Steps: forecasts, Build: engine.Build, Load: load}
		failures = append(failures, out.put(ReportName, "", page.Version(), page.HTML))
	}
	failures = append(failures, out.prune(pending, readBy(graph)))
	return errors.Join(append(failures, out.ledger.write(owner))...)
}

// readBy returns a test of whether some step reads a file. The files are listed only when it is first used.
func readBy(graph *flow.Graph) func(path string) bool {
	canonical := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = filepath.EvalSymlinks(path)
		return path
	}
	read := sync.OnceValue(func() map[string]bool {
		files := map[string]bool{}
		for _, n := range graph.Nodes {
			paths, _ := graph.Files(n)
			for _, path := range paths {
				for _, file := range path.Files {
					files[canonical(file)] = true
				}
			}
		}
		return files
	})
	return func(path string) bool { return read()[canonical(path)] }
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

// FileStem is how the names of a step's outputs begin.
func FileStem(n *flow.Node) string {
	const longest = 200
	if len(n.Name) > longest {
		return n.Step + "-" + store.Sum([]byte(n.Name))[:12]
	}
	var stem strings.Builder
	for _, r := range n.Name {
		if strings.ContainsRune(`/\:*?"<>|`, r) || unicode.Is(unicode.C, r) { // not every file system takes those
			fmt.Fprintf(&stem, "%%%X", string(r))
		} else {
			stem.WriteRune(r)
		}
	}
	return stem.String()
}

// putOutputs opens a result only if a file is out of date, and then holds one file in memory at a time.
func putOutputs(out *folder, engine *flow.Engine, step flow.Forecast) error {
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
		err := out.put(FileStem(step.Node)+output.Suffix, step.Node.Name, output.Sum, func() (content []byte, err error) {
			if file == nil {
				file, err = hdf5.OpenSealed(step.Result.Path)
			}
			if err == nil {
				content, err = output.Read(file)
			}
			return content, engine.ClearDamaged(step.Result, err)
		})
		if err != nil {
			return fmt.Errorf("step %s: %w", step.Node.Name, err)
		}
	}
	return nil
}
