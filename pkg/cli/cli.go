// Package cli is the laseflow command: flags and printing.
//
// A program that calls [Main] with kinds of its own gets every command, and shares the cache.
package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// The exit statuses.
const (
	exitFailed = 1 // a step or a check failed
	exitWrong  = 2 // the workflow or the call is wrong, and nothing ran
)

// Main runs the command line with laseflow's kinds and the given ones, and exits.
func Main(kinds ...task.Kind) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	instrument.AnswerToLaseflow()
	os.Exit(execute(ctx, kinds))
}

func execute(ctx context.Context, kinds []task.Kind) int {
	understood := false
	root := &cobra.Command{
		Use:              "laseflow",
		Short:            "Run cached workflows for the study of complex lasers",
		Example:          "  laseflow run zeromode                      # a paper, from its data to its figures\n  laseflow init my-project --from microring  # a workflow to edit",
		Version:          project.Build(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { understood = true },
	}
	root.SetVersionTemplate("{{.Version}}\n")
	type command = func(*project.Options) *cobra.Command
	for _, group := range []struct {
		title    string
		commands []command
	}{
		{"Workflows:", []command{initCommand, runCommand, statusCommand, graphCommand, stepsCommand, notebookCommand}},
		{"Files and instruments:", []command{inspectCommand, bridgeCommand}},
		{"Results:", []command{showCommand, exportCommand, packCommand, unpackCommand, verifyCommand, gcCommand}},
		{"Past runs:", []command{logCommand, diffCommand, rerunCommand}},
		{"Setting up:", []command{doctorCommand, schemaCommand, workerCommand}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			cmd := command(&project.Options{Kinds: kinds})
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.SetHelpCommandGroupID("Setting up:")
	root.SetCompletionCommandGroupID("Setting up:")
	called, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !understood:
		fmt.Fprintf(os.Stderr, "laseflow: %v\nUsage: %s\n%s --help says more.\n", strings.TrimSpace(err.Error()), called.UseLine(), called.CommandPath())
		return exitWrong
	case errors.As(err, new(flow.Problems)):
		fmt.Fprintln(os.Stderr, err)
		return exitWrong
	}
	fmt.Fprintln(os.Stderr, "laseflow:", err)
	return exitFailed
}

// arguments accepts from least to most of them. The usage line, which follows its error, has their names.
func arguments(least, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("it needs %s, and has %d", count(least, "argument"), len(args))
		case len(args) > most:
			return fmt.Errorf("%q is one argument too many", args[most])
		}
		return nil
	}
}

func cacheFlag(cmd *cobra.Command, o *project.Options) {
	cmd.Flags().StringVar(&o.Cache, "cache", "", "the cache `folder` (default: $LASEFLOW_CACHE, or the nearest .laseflow)")
}

// takesWorkflow gives a command whose first argument is a workflow the flags and completion that go with one.
func takesWorkflow(cmd *cobra.Command, o *project.Options) *cobra.Command {
	cacheFlag(cmd, o)
	cmd.Flags().StringArrayVar(&o.Set, "set", nil, "override a parameter: `step.param=value`, or params.name=value")
	_ = cmd.RegisterFlagCompletionFunc("set", completeOverride(o)) // the flag is there
	cmd.ValidArgsFunction = completeWorkflow(o)
	return cmd
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable aligns the tab-separated cells that rows writes.
func printTable(rows func(w io.Writer)) error {
	var aligned bytes.Buffer
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	rows(table)
	_ = table.Flush() // a buffer cannot fail
	out := bufio.NewWriter(os.Stdout)
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	return out.Flush()
}

// count is "1 step" or "2 steps".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
