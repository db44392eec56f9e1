package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
)

func bridgeCommand(*project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use: "bridge", Short: "Connect your own pump and spectrometer", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newBridgeCommand(), checkBridgeCommand())
	return cmd
}

func newBridgeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new [FILE]",
		Short: "Write a Python bridge with two functions to fill in (default: bridge.py)",
		Args:  arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := argument(args, 0, "bridge.py")
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o777)
			if err != nil {
				return flow.Problemf("%v: name another file", err)
			}
			_, err = file.WriteString(instrument.Bridge)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			fmt.Printf("Fill in show and read_spectrum in %s, then run:\n  laseflow bridge check -- %v\n", path, instrument.Program{Command: []string{"python3", path}})
			return nil
		},
	}
}

func checkBridgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check -- COMMAND [ARGUMENT...]",
		Short: "Start an instrument, and check it against the protocol",
		Long: "Start an instrument, and check its hello, its spectra, a full batch and its shutdown.\n" +
			"One shot pumps the whole sample. The others are dark, and none is recorded.",
		Args: arguments(1, math.MaxInt),
	}
	cmd.Flags().SetInterspersed(false) // flags after the command are its own
	timeout := cmd.Flags().Float64("timeout", 60, "`seconds` to wait for a reply")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !(*timeout >= 0.01 && *timeout <= 1e6) {
			return flow.Problemf("--timeout is %g, but must be from 0.01 to 1000000 seconds", *timeout)
		}
		program := instrument.Program{Command: args, Timeout: time.Duration(*timeout * float64(time.Second))}
		r, err := program.Check(cmd.Context())
		if err != nil {
			return err
		}
		if !r.InStep() {
			fmt.Fprintln(os.Stderr, "warning: the uniform shot is not the brightest: either no light arrives, or the camera returns the frame of an earlier pattern")
		}
		return printTable(func(w io.Writer) {
			fmt.Fprintf(w, "protocol\tversion %d, kept\n", r.Protocol)
			fmt.Fprintf(w, "grid\t%d rows, %d cols\n", r.Rows, r.Cols)
			fmt.Fprintf(w, "spectrum\t%d points from %g to %g nm\n", len(r.Wavelengths), r.Wavelengths[0], r.Wavelengths[len(r.Wavelengths)-1])
			fmt.Fprintf(w, "saturation\t%g counts\n", r.Saturation)
			fmt.Fprintf(w, "mean counts\t%.1f dark, %.1f uniform, %.1f dark again\n", r.Light[0], r.Light[1], r.Light[2])
			fmt.Fprintf(w, "pace\t%v for 1000 shots, in batches of %d\n", (1000 * r.PerShot).Round(100*time.Millisecond), r.Batch())
		})
	}
	return cmd
}
