package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/project"
)

// completeChoices has the shell offer the values of a flag.
func completeChoices(cmd *cobra.Command, flag string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // fails only for a flag that is not there
}

// completeWorkflow offers workflows, and then the steps of the one that was named.
func completeWorkflow(o *project.Options) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			return project.Workflows(), cobra.ShellCompDirectiveDefault
		}
		if p, err := project.Open(args[0], *o); err == nil {
			for _, n := range p.Graph.Nodes {
				names = append(names, n.Step)
			}
		}
		return slices.Compact(names), cobra.ShellCompDirectiveDefault
	}
}

// completeOverride offers "step.", and then "step.param=".
func completeOverride(o *project.Options) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) (starts []string, _ cobra.ShellCompDirective) {
		if p, err := project.Open(argument(args, 0, ""), *o); err == nil {
			for _, name := range p.Graph.Workflow.Params() {
				starts = append(starts, name+"=")
			}
			for _, n := range p.Graph.Nodes {
				if !strings.HasPrefix(typed, n.Step+".") {
					starts = append(starts, n.Step+".")
					continue
				}
				for param := range n.Params() {
					starts = append(starts, n.Step+"."+param+"=")
				}
			}
		}
		slices.Sort(starts)
		return slices.Compact(starts), cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	}
}

func completeKind(o *project.Options) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		if kinds, err := project.Kinds(o.Kinds...); err == nil {
			names = kinds.Names()
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
