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
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/pkg/flow"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/project"
	"github.com/laseflow/laseflow/workflows"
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
	// Never touched, so it takes no memory, but it spares a short run the collections of a small heap.
	ballast := make([]byte, 32<<20)
	status := execute(ctx, kinds)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

func execute(ctx context.Context, kinds []task.Kind) int {
	understood := false
	root := &cobra.Command{
		Use:              "laseflow",
		Short:            "Run cached workflows for the study of complex lasers",
		Version:          project.Build(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { understood = true },
	}
	root.SetVersionTemplate("{{.Version}}\n")
	for _, command := range []func(*project.Options) *cobra.Command{
		runCommand, statusCommand, stepsCommand, showCommand, graphCommand, exportCommand, inspectCommand,
		verifyCommand, gcCommand, packCommand, unpackCommand, initCommand, notebookCommand, schemaCommand, bridgeCommand, doctorCommand, workerCommand,
	} {
		root.AddCommand(command(&project.Options{Kinds: kinds}))
	}
	called, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !understood:
		fmt.Fprintf(os.Stderr, "laseflow: %v\nUsage: %s\n", err, called.UseLine())
		return exitWrong
	case errors.As(err, new(flow.Problems)):
		fmt.Fprintln(os.Stderr, err)
		return exitWrong
	}
	fmt.Fprintln(os.Stderr, "laseflow:", err)
	return exitFailed
}

// wrongCall is an error for which the command exits with exitWrong.
func wrongCall(format string, args ...any) error {
	return flow.Problems{{Text: fmt.Sprintf(format, args...)}}
}

func cacheFlag(cmd *cobra.Command, o *project.Options) {
	cmd.Flags().StringVar(&o.Cache, "cache", "", "the cache `folder` (default: $LASEFLOW_CACHE, or the nearest .laseflow)")
}

// takesWorkflow gives a command whose first argument is a workflow the flags and completion that go with one.
func takesWorkflow(cmd *cobra.Command, o *project.Options) *cobra.Command {
	cacheFlag(cmd, o)
	cmd.Flags().StringArrayVar(&o.Set, "set", nil, "override a parameter: `step.param=value`")
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			local, _ := filepath.Glob("*.yaml")
			return append(workflows.Names(), local...), cobra.ShellCompDirectiveDefault
		}
		if p, err := project.Open(args[0], *o); err == nil {
			for _, n := range p.Graph.Nodes {
				names = append(names, n.Step)
			}
		}
		return slices.Compact(names), cobra.ShellCompDirectiveDefault
	}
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
