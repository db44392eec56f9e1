package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/cluster"
)

func workerCommand(o *project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:    cluster.WorkerCommand + " BATCH",
		Short:  "Compute the steps of a Slurm job that run has submitted",
		Hidden: true,
		Args:   arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			display := newProgress(os.Stderr)
			defer display.close()
			o.Observe = display.observe
			return cluster.Work(cmd.Context(), args[0], *o)
		},
	}
	cacheFlag(cmd, o)
	return cmd
}
