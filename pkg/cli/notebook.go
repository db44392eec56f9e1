package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/kernel"
	"github.com/laseflow/laseflow/internal/project"
)

func notebookCommand(*project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "notebook [FOLDER] [-- JUPYTER'S FLAGS]",
		Short: "Set up the Go kernel, and open Jupyter",
		Long: "Build a Jupyter kernel named laseflow, whose cells share this program's cache, and open Jupyter\n" +
			"on loopback. Other kernels are left alone. It needs Go, a C compiler and HDF5's headers.",
		Example: "  laseflow notebook --examples\n  laseflow notebook -- --no-browser --port 9000",
	}
	setup := kernel.Setup{Log: os.Stderr}
	onlySetup := cmd.Flags().Bool("setup", false, "register the kernel, and start nothing")
	examples := cmd.Flags().Bool("examples", false, "copy the shipped notebooks into the folder")
	cmd.Flags().StringVar(&setup.Under, "kernel-under", "", "the `folder` under which the kernel is built (default: the user's cache folder)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var forJupyter []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, forJupyter = args[:dash], args[dash:]
		}
		folder := argument(args, 0, ".")
		if info, err := os.Stat(folder); err != nil || !info.IsDir() || len(args) > 1 {
			return flow.Problemf("%s: name one folder that exists, or none for this one", strings.Join(args, " "))
		}
		jupyter, err := kernel.Jupyter(folder)
		if err != nil && !*onlySetup {
			return err
		}
		registration, err := setup.Install(cmd.Context())
		if err == nil && *examples {
			err = kernel.CopyExamples(folder)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "The kernel %q is registered in %s\n", kernel.Name, registration)
		if *onlySetup {
			return nil
		}
		if notebooks, _ := filepath.Glob(filepath.Join(folder, "*.ipynb")); len(notebooks) == 0 {
			fmt.Fprintln(os.Stderr, "There are no notebooks here yet; --examples brings some.")
		}
		return launch(append(jupyter, forJupyter...))
	}
	return cmd
}

// launch becomes Jupyter. The cache is made first, so that notebooks in folders below find this one.
func launch(words []string) error {
	cache, err := store.Create(project.CacheDir(""))
	if err == nil && os.Getenv("LASEFLOW_CACHE") != "" {
		err = os.Setenv("LASEFLOW_CACHE", cache.Dir()) // absolute, since a kernel starts in its notebook's folder
	}
	if err != nil {
		return err
	}
	return syscall.Exec(words[0], words, os.Environ())
}
