package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/archive"
	"github.com/laseflow/laseflow/workflows"
)

// argument is args[i], or a default.
func argument(args []string, i int, otherwise string) string {
	if i < len(args) {
		return args[i]
	}
	return otherwise
}

func packCommand(o *project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pack WORKFLOW [ARCHIVE.zip]",
		Short: "Put a workflow, its files and its results in one archive",
		Args:  arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := project.Open(args[0], *o)
			if err != nil {
				return err
			}
			to := argument(args, 1, p.Graph.Workflow.Name+".zip")
			outside, err := archive.Pack(cmd.Context(), p, to)
			if err != nil {
				return err
			}
			for _, path := range outside {
				why := "lies outside the workflow's folder"
				if filepath.IsLocal(path) && !strings.HasPrefix(path, "~/") {
					why = "is hidden"
				}
				fmt.Fprintf(os.Stderr, "%s %s and is left out; the results that came of it are in\n", path, why)
			}
			fmt.Printf("packed %s into %s\n", count(len(p.Graph.Nodes), "step"), to)
			return nil
		},
	}
	cacheFlag(cmd, o)
	return cmd
}

func unpackCommand(*project.Options) *cobra.Command {
	return &cobra.Command{
		Use:   "unpack ARCHIVE [FOLDER]",
		Short: "Check an archive, and unpack it into a new folder",
		Args:  arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := argument(args, 1, strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])))
			workflow, err := archive.Unpack(cmd.Context(), args[0], dir)
			if err == nil {
				fmt.Printf("For its figures, without computing them: laseflow run %s\n", filepath.Join(dir, workflow))
			}
			return err
		},
	}
}

func initCommand(o *project.Options) *cobra.Command {
	cmd := &cobra.Command{Use: "init [FOLDER]", Short: "Start a project from a shipped workflow", Args: arguments(0, 1)}
	from := cmd.Flags().String("from", "zeromode", "the shipped `workflow` to copy: "+strings.Join(workflows.Names(), ", "))
	completeChoices(cmd, "from", workflows.Names()...)
	onlyPython := cmd.Flags().Bool("python", false, "only write the Python package, or bring it up to date")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *onlyPython {
			err := project.WritePython(argument(args, 0, "."))
			if err == nil {
				fmt.Printf("Python can now import laseflow in %s\n", argument(args, 0, "."))
			}
			return err
		}
		workflow, err := project.Start(argument(args, 0, "."), *from, o.Kinds...)
		if err == nil {
			fmt.Printf("Wrote %s. Edit it, and in its folder: laseflow run %s\n", workflow, filepath.Base(workflow))
		}
		return err
	}
	return cmd
}
