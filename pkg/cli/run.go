package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/cluster"
	"github.com/laseflow/laseflow/internal/project/publish"
	"github.com/laseflow/laseflow/workflows"
)

func runCommand(o *project.Options) *cobra.Command {
	cmd := takesWorkflow(&cobra.Command{
		Use:   "run WORKFLOW [STEP...]",
		Short: "Run the steps that are not up to date",
		Long: "Run the steps that are not up to date. laseflow status says which those are.\n" +
			"WORKFLOW is a file, or one that comes with laseflow:\n  " + strings.Join(workflows.Names(), ", "),
		Example: "  laseflow run microring profiles --set sn.epochs=50",
		Args:    arguments(1, math.MaxInt),
	}, o)
	flags := addRunFlags(cmd, o)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, err := flags.run(cmd, o, func() (*project.Project, error) { return project.Open(args[0], *o) }, args[1:])
		return err
	}
	return cmd
}

// runFlags are those of a command that runs steps, beside the ones that fill in the options.
type runFlags struct {
	executor *string
	asJSON   *bool
}

func addRunFlags(cmd *cobra.Command, o *project.Options) (flags runFlags) {
	cmd.Flags().IntVarP(&o.Jobs, "jobs", "j", 0, "steps at once (default: one for each core), or jobs in Slurm's queue (default: 500)")
	flags.executor = cmd.Flags().String("executor", cluster.Local, "`where` steps run: local or slurm")
	completeChoices(cmd, "executor", cluster.Local, cluster.Slurm)
	cmd.Flags().BoolVar(&o.Measure, "measure", false, "allow real instruments to be started")
	cmd.Flags().BoolVar(&o.AllowScripts, "allow-scripts", false, "allow the scripts and commands of an unpacked archive to be started")
	cmd.Flags().StringVar(&o.Out, "out", "", "the `folder` for figures, metrics and the report (default: results/NAME)")
	backendFlag(cmd, o)
	flags.asJSON = jsonFlag(cmd)
	return flags
}

// run completes the options, opens a project with them, runs it and prints what came of that.
func (flags runFlags) run(cmd *cobra.Command, o *project.Options, open func() (*project.Project, error), targets []string) (_ *project.Project, err error) {
	o.Executor, err = cluster.Named(*flags.executor)
	if err != nil {
		return nil, err
	}
	display := newProgress(os.Stderr)
	o.Observe = display.observe
	p, err := open()
	if err != nil {
		return nil, err
	}
	noteOtherCache(p, o)
	if !backend.SIMD() {
		fmt.Fprintln(os.Stderr, "laseflow: this program was built without GOEXPERIMENT=simd, so networks train ten or more times slower")
	}
	defer context.AfterFunc(cmd.Context(), display.interrupted)()
	// Ctrl-C ends the reader of a pipe too, and the run has yet to save checkpoints and cancel jobs.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	outcomes, err := p.Run(cmd.Context(), targets...)
	display.close()
	signal.Stop(brokenPipe)
	if outcomes == nil {
		return nil, err
	}
	notePins(p, outcomes)
	if *flags.asJSON {
		return p, errors.Join(err, printOutcomesJSON(outcomes), unfinished(outcomes))
	}
	return p, errors.Join(err, printOutcomes(outcomes), printTexts(p, outcomes), unfinished(outcomes))
}

func backendFlag(cmd *cobra.Command, o *project.Options) {
	cmd.Flags().StringVar(&o.Backend, "backend", backend.Default, "GoMLX's `backend`: go or cuda")
	completeChoices(cmd, "backend", backend.Default, backend.GPU)
}

// noteOtherCache explains why a workflow that is named from outside its folder seems never to have run.
func noteOtherCache(p *project.Project, o *project.Options) {
	beside := filepath.Join(p.Graph.Workflow.Dir, project.CacheName)
	theirs, err := os.Stat(beside)
	ours, _ := os.Stat(p.Engine.Store.Dir())
	if err == nil && !os.SameFile(theirs, ours) && o.Cache+os.Getenv("LASEFLOW_CACHE") == "" {
		fmt.Fprintf(os.Stderr, "laseflow: the cache is the working directory's, not %s; to use that, go to its folder or give --cache\n", beside)
	}
}

func notePins(p *project.Project, outcomes []flow.Outcome) {
	pinned := 0
	for _, o := range outcomes {
		if o.Pinned {
			pinned++
		}
	}
	if pinned > 0 {
		fmt.Fprintf(os.Stderr, "%s pinned: those results came with the archive, from %s, and were not compared with this program's code. Remove %s to compute them.\n",
			count(pinned, "step"), p.Graph.Pins.Build, p.Graph.Pins.Dir)
	}
}

// unfinished is the error of a run in which some step has no result.
func unfinished(outcomes []flow.Outcome) error {
	var failed []string
	skipped := 0
	for _, o := range outcomes {
		if o.Status == flow.Failed {
			failed = append(failed, o.Node.Name)
		} else if !o.Done() {
			skipped++
		}
	}
	switch {
	case len(failed) > 0 && skipped == 0:
		return fmt.Errorf("%s failed (%.200s)", count(len(failed), "step"), strings.Join(failed, ", "))
	case len(failed) > 0:
		return fmt.Errorf("%s failed (%.200s), and %d did not run", count(len(failed), "step"), strings.Join(failed, ", "), skipped)
	case skipped > 0:
		return fmt.Errorf("interrupted with %s to go; run again to go on from here", count(skipped, "step"))
	}
	return nil
}

// hashText is empty for a hash that is not known.
func hashText[H interface {
	comparable
	fmt.Stringer
}](hash H) string {
	if hash == *new(H) {
		return ""
	}
	return hash.String()
}

func printOutcomesJSON(outcomes []flow.Outcome) error {
	type step struct {
		Name      string            `json:"name"`
		Step      string            `json:"step"`
		At        map[string]any    `json:"at,omitempty"`
		Use       string            `json:"use"`
		Status    flow.Status       `json:"status"`
		Seconds   float64           `json:"seconds"`
		Key       string            `json:"key"`
		Digest    string            `json:"digest"`
		File      string            `json:"file"`
		Metrics   publish.Metrics   `json:"metrics"`
		Outputs   map[string]string `json:"outputs,omitempty"` // the dataset of each, by its suffix
		Simulated bool              `json:"simulated,omitempty"`
		Pinned    bool              `json:"pinned,omitempty"`
		Warnings  []string          `json:"warnings,omitempty"`
		Error     string            `json:"error,omitempty"`
	}
	steps := make([]step, len(outcomes))
	for i, o := range outcomes {
		r := o.Result
		steps[i] = step{
			Name: o.Node.Name, Step: o.Node.Step, At: o.Node.Place(), Use: o.Node.Use, Status: o.Status, Seconds: o.Seconds,
			Key: hashText(r.Key), Digest: hashText(r.Digest), File: r.Path, Metrics: r.Metrics, Outputs: map[string]string{},
			Simulated: r.Simulated, Pinned: o.Pinned, Warnings: r.Warnings,
		}
		for _, output := range r.Outputs {
			steps[i].Outputs[output.Suffix] = output.Dataset
		}
		if o.Err != nil {
			steps[i].Error = o.Err.Error()
		}
	}
	return printJSON(struct {
		Steps []step `json:"steps"`
	}{steps})
}

func printOutcomes(outcomes []flow.Outcome) error {
	return printTable(func(w io.Writer) {
		fmt.Fprintln(w, "STEP\tKIND\tSTATUS\tSECONDS\tMETRICS")
		for _, o := range outcomes {
			status, seconds := string(o.Status), ""
			if o.Pinned {
				status = "pinned"
			}
			if o.Status == flow.Ran {
				seconds = fmt.Sprintf("%7.2f", o.Seconds)
			}
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", o.Node.Name, o.Node.Use, status, seconds, strings.Join(metricLines(o.Result.Record), "\n\t\t\t\t"))
		}
	})
}

// printTexts prints the outputs that are plain text, such as the tables of sweeps.
func printTexts(p *project.Project, outcomes []flow.Outcome) error {
	for _, o := range outcomes {
		if slices.ContainsFunc(o.Result.Outputs, func(output store.Output) bool { return output.Suffix == ".txt" }) {
			text, err := os.ReadFile(filepath.Join(p.Out, publish.FileStem(o.Node)+".txt"))
			if err != nil {
				return err
			}
			fmt.Printf("\n%s\n%s\n", o.Node.Name, bytes.TrimRight(text, "\n"))
		}
	}
	_, err := fmt.Printf("\nOutputs are in %s\n", p.Out)
	return err
}

// metricLines lays metrics out so that a table with them fits a wide terminal.
func metricLines(r store.Record) []string {
	const width = 56
	var lines []string
	for _, word := range r.MetricWords() {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) <= width {
			lines[last] += "  " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
