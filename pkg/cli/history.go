package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/history"
)

const timeLayout = "2006-01-02 15:04:05"

func logCommand(*project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log [WORKFLOW]",
		Short: "List the past runs, the newest first",
		Args:  arguments(0, 1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		runs, err := project.PastRuns(argument(args, 0, ""))
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(runs)
		}
		if len(runs) == 0 {
			fmt.Fprintf(os.Stderr, "%s holds no run%s.\n", project.History(), strings.Join(slices.Insert(args, 0, ""), " of "))
			return nil
		}
		return printTable(func(w io.Writer) {
			fmt.Fprintln(w, "run\ttime\tsteps\tof")
			for i, run := range runs {
				if i+1 < len(runs) && repeats(run, runs[i+1]) {
					continue
				}
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", run.ID, run.Time.Local().Format(timeLayout), tally(run), callOf(run))
			}
		})
	}
	return cmd
}

// repeats reports whether a run only found what the one before it had left.
func repeats(run, before history.Run) bool {
	return run.Ran == 0 && run.State == before.State && callOf(run) == callOf(before)
}

func tally(run history.Run) string {
	text := fmt.Sprintf("%d ran, %d cached", run.Ran, run.Cached)
	if run.Failed > 0 {
		text += fmt.Sprintf(", %d failed", run.Failed)
	}
	if run.Skipped > 0 {
		text += fmt.Sprintf(", %d not finished", run.Skipped)
	}
	return text
}

// callOf is what followed "laseflow run", quoted for a shell, and for a rerun the run that it restored.
func callOf(run history.Run) string {
	words := slices.Concat([]string{cmp.Or(run.File, run.Workflow)}, run.Targets)
	for _, override := range run.Overrides {
		words = append(words, "--set", override)
	}
	for i, word := range words {
		words[i] = phrase.ShellWord(word)
	}
	if run.RerunOf != "" {
		words = append(words, "(as it stood in run "+run.RerunOf+")")
	}
	return strings.Join(words, " ")
}

func describeRun(run history.Run) string {
	return fmt.Sprintf("run %s of %s: %s", run.ID, run.Time.Local().Format(timeLayout), callOf(run))
}

func diffCommand(*project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff RUN RUN",
		Short:   "Say how two runs differ: parameters, files, code and metrics",
		Long:    "Say how two runs differ. RUN is an ID from laseflow log, or a file that the run made.",
		Example: "  laseflow diff sent.pdf results/chip/spectrum.pdf",
		Args:    arguments(2, 2),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		first, err := project.PastRun(args[0])
		if err != nil {
			return err
		}
		second, err := project.PastRun(args[1])
		if err != nil {
			return err
		}
		differences := history.Diff(first.State, second.State)
		if *asJSON {
			return printJSON(struct {
				First  history.Run          `json:"first"`
				Second history.Run          `json:"second"`
				Steps  []history.Difference `json:"steps"`
			}{first.Run, second.Run, differences})
		}
		return printTable(func(w io.Writer) {
			fmt.Fprintf(w, "From %s\nto %s\n", describeRun(first.Run), describeRun(second.Run))
			if first.Run.Build != second.Run.Build {
				fmt.Fprintf(w, "The program changed: %s → %s\n", first.Run.Build, second.Run.Build)
			}
			if len(differences) == 0 {
				fmt.Fprintln(w, "Every step has the same parameters, files, code and result.")
			}
			printDifferences(w, differences)
		})
	}
	return cmd
}

func printDifferences(w io.Writer, differences []history.Difference) {
	spell := func(value *store.Float) string {
		if value == nil {
			return "none"
		}
		return fmt.Sprintf("%.6g", *value)
	}
	for _, d := range differences {
		fmt.Fprintf(w, "\n%s\n", d.Step)
		for _, change := range d.Changes {
			fmt.Fprintf(w, "  %s\n", change)
		}
		for _, m := range d.Metrics {
			fmt.Fprintf(w, "  metric %s\t%s → %s\n", m.Name, spell(m.Before), spell(m.After))
		}
		if d.SameResult {
			fmt.Fprintln(w, "  Its result is the same.")
		}
	}
}

func rerunCommand(o *project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun RUN [STEP...]",
		Short: "Restore the parameters of a past run, and make its results again",
		Long: "Run a workflow as it stood in a past run, into results/NAME@RUN. The workflow's file is left as it is now.\n" +
			"RUN is an ID from laseflow log, or a file that the run made, and then only that file's step is run.",
		Example: "  laseflow rerun sent.pdf --set spectrum.font=serif",
		Args:    arguments(1, math.MaxInt),
	}
	takesWorkflow(cmd, o).ValidArgsFunction = nil
	flags := addRunFlags(cmd, o)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		past, err := project.PastRun(args[0])
		if err != nil {
			return err
		}
		targets := args[1:]
		switch {
		case len(targets) > 0:
		case past.Step != "":
			targets = []string{past.Step}
		default:
			targets = past.Run.Targets
		}
		p, err := flags.run(cmd, o, func() (*project.Project, error) { return project.Restore(past, *o) }, targets)
		if err != nil {
			return err
		}
		return compareRerun(past, p.Last)
	}
	return cmd
}

// compareRerun says whether the results came out as before, since files and code may have changed.
func compareRerun(past history.Origin, rerun history.Run) error {
	now, err := project.History().State(rerun)
	if err != nil {
		return fmt.Errorf("the results are made, but cannot be compared with those of run %s: %w", past.Run.ID, err)
	}
	rerunSteps := map[string]bool{}
	for _, step := range now.Steps {
		rerunSteps[step.Name] = true
	}
	differences := slices.DeleteFunc(history.Diff(past.State, now), func(d history.Difference) bool { return d.SameResult || !rerunSteps[d.Step] })
	if len(differences) == 0 {
		fmt.Fprintf(os.Stderr, "Every result is the same as in run %s.\n", past.Run.ID)
		return nil
	}
	fmt.Fprintf(os.Stderr, "These results are not those of run %s:\n", past.Run.ID)
	printDifferences(os.Stderr, differences)
	return nil
}

// showPast prints what made a file or, for a whole run, its workflow as it was written.
func showPast(past history.Origin, asJSON bool) error {
	lineage := past.State.Lineage(past.Step)
	if asJSON {
		return printPastJSON(past, lineage)
	}
	if past.Step == "" {
		printPastWorkflow(past)
		return nil
	}
	return printTable(func(w io.Writer) {
		fmt.Fprintf(w, "It was made by the step %s, in %s\n", past.Step, describeRun(past.Run))
		if past.Altered {
			fmt.Fprintln(w, "The file has been edited or converted since.")
		}
		if lineage[0].Simulated {
			fmt.Fprintln(w, "It rests on simulated data.")
		}
		fmt.Fprintf(w, "laseflow rerun %s makes that run's results again, and laseflow show %[1]s prints its workflow.\n", past.Run.ID)
		printProvenance(w, lineage)
	})
}

func printPastJSON(past history.Origin, lineage []store.Record) error {
	if past.Step == "" {
		for _, step := range slices.Backward(past.State.Steps) {
			if step.Failure == "" {
				step.Result.Made.Step = step.Name
				lineage = append(lineage, step.Result)
			}
		}
	}
	return printJSON(struct {
		Run        history.Run    `json:"run"`
		Step       string         `json:"step,omitempty"`
		Altered    bool           `json:"altered,omitempty"`
		Workflow   string         `json:"workflow_text"`
		Provenance []store.Record `json:"provenance"`
	}{past.Run, past.Step, past.Altered, string(past.State.Text), lineage})
}

// printPastWorkflow keeps all else in comments, so that what it prints can be saved and run.
func printPastWorkflow(past history.Origin) {
	comment := func(text string) {
		for line := range strings.Lines(text) {
			fmt.Println("# " + strings.TrimRight(line, "\r\n"))
		}
	}
	comment(fmt.Sprintf("The workflow in %s\n%s, by %s", describeRun(past.Run), tally(past.Run), past.Run.Build))
	fmt.Println(strings.TrimSuffix(strings.TrimPrefix(string(past.State.Text), "\ufeff"), "\n"))
	for _, step := range past.State.Added {
		comment("Added in a notebook: " + step.Name + ": " + step.Definition)
	}
	for _, name := range slices.Sorted(maps.Keys(past.State.Included)) {
		comment("\nThe included " + name + ":\n" + string(past.State.Included[name]))
	}
}
