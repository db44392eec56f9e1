package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project"
)

func verifyCommand(o *project.Options) *cobra.Command {
	cmd := takesWorkflow(&cobra.Command{
		Use:   "verify [WORKFLOW [STEP...]]",
		Short: "Check cached results, pinned results and measurements for damage",
		Long: "Check every cached result against its digest, and remove those that are damaged. Also check the\n" +
			"pinned results and measurements of WORKFLOW (default: of every workflow that has used the cache).\n" +
			"With --recompute, run its steps afresh, and compare. That stores nothing and starts no instrument.\n" +
			"It starts the workflow's scripts; those of an unpacked archive only if WORKFLOW names it.",
	}, o)
	backendFlag(cmd, o)
	again := cmd.Flags().Bool("recompute", false, "check that each step gives the same result again")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Observe = func(e flow.Event) {
			if e.Type == flow.Noticed {
				fmt.Fprintln(os.Stderr, e.Text)
			}
		}
		o.AllowScripts = len(args) > 0 // to name an unpacked workflow is to ask for its scripts
		projects, err := toVerify(*o, args, *again)
		if err != nil {
			return err
		}
		audits, err := project.Verify(cmd.Context(), *o, projects...)
		if err != nil {
			return err
		}
		failed, differing := 0, 0
		for _, a := range audits {
			for _, fault := range a.Faults {
				fmt.Fprintln(os.Stderr, fault)
			}
			fmt.Printf("%s checked, %d damaged, in %s\n", count(a.Checked, a.Of), len(a.Faults), a.Dir)
			failed += len(a.Faults)
		}
		if *again {
			differing, err = recompute(cmd.Context(), projects, args[min(1, len(args)):])
		}
		if err == nil && failed+differing > 0 {
			err = fmt.Errorf("%s failed the check", count(failed+differing, "result"))
		}
		return err
	}
	return cmd
}

func toVerify(o project.Options, args []string, again bool) ([]*project.Project, error) {
	if len(args) > 0 {
		p, err := project.Open(args[0], o)
		if err == nil {
			_, err = p.Graph.Select(args[1:]...)
		}
		return []*project.Project{p}, err
	}
	projects, err := project.Known(o, func(workflow string, why error) {
		if again {
			fmt.Fprintf(os.Stderr, "%s is not recomputed: %v\n", workflow, why)
		}
	})
	if err != nil && !again { // the cache can be checked all the same
		fmt.Fprintln(os.Stderr, err)
		return nil, nil
	}
	return projects, err
}

func recompute(ctx context.Context, projects []*project.Project, names []string) (differing int, err error) {
	seen := map[store.Key]bool{}
	for _, p := range projects {
		err = p.Recompute(ctx, seen, func(n *flow.Node, fault error) {
			if fault == nil {
				fmt.Printf("%s: reproduced\n", n.Name)
				return
			}
			differing++
			fmt.Fprintf(os.Stderr, "%s: not reproduced: %v\n", n.Name, fault)
		}, names...)
		if err != nil {
			return differing, err
		}
	}
	if len(seen) == 0 && len(projects) > 0 {
		return 0, errors.New("there is no up-to-date result to recompute; run the workflow first")
	}
	fmt.Printf("%s recomputed, %d not reproduced\n", count(len(seen), "step"), differing)
	return differing, nil
}

func gcCommand(o *project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove the cached results that no workflow needs",
		Long: "Remove the cached results that no workflow needs, as it is written, as it last ran,\n" +
			"or as it last ran with --set. It is safe beside a run, and never touches measurements.",
		Args: arguments(0, 0),
	}
	cacheFlag(cmd, o)
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "only say what would be removed")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		garbage, err := project.Collect(cmd.Context(), *o, *dryRun)
		if err != nil {
			return err
		}
		verb, bytes := "removed", int64(0)
		if *dryRun {
			verb = "would remove"
		}
		for _, g := range garbage {
			bytes += g.Bytes
			fmt.Printf("%s %s (%.1f MB)\n", verb, g.What, float64(g.Bytes)/1e6)
		}
		fmt.Printf("%s %s, %.1f MB\n", verb, count(len(garbage), "file"), float64(bytes)/1e6)
		return nil
	}
	return cmd
}
