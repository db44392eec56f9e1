package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/bench/virtual"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
)

func bridgeCommand(*project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use: "bridge", Short: "Connect your own pump and spectrometer", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newBridgeCommand(), checkBridgeCommand(), virtualBridgeCommand())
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

func virtualBridgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "virtual",
		Short: "Be an instrument: a simulated array of microrings",
		Long: "Be an instrument: a simulated array of microrings, under a grey pump of 20 rows and 24 cols.\n" +
			"It speaks the protocol on standard input and output, so give it to a workflow as\n" +
			"  {use: instrument, with: {command: [laseflow, bridge, virtual], sample: chip, simulated: true}}",
		Example: "  laseflow bridge check -- laseflow bridge virtual",
		Args:    cobra.NoArgs,
	}
	var in virtual.Instrument
	cmd.Flags().IntVar(&in.Seed, "seed", 1, "draws the chip and the noise")
	cmd.Flags().Float64Var(&in.Move[0], "down", 0, "how many `rows` of the pump the chip has moved down")
	cmd.Flags().Float64Var(&in.Move[1], "right", 0, "how many `cols` it has moved to the right")
	cmd.Flags().Float64Var(&in.Turn, "turn", 0, "how many `degrees` it has turned anticlockwise")
	cmd.Flags().DurationVar(&in.Pace, "pace", 0, "the `time` that each shot takes, such as 20ms")
	cmd.Flags().StringVar(&in.State, "state", "", "a `file` that keeps the chip's age from one start to the next")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !(math.Abs(in.Move[0])+math.Abs(in.Move[1])+math.Abs(in.Turn) <= 1000) {
			return flow.Problemf("--down, --right and --turn are too large to leave the chip under the pump")
		}
		defer context.AfterFunc(cmd.Context(), func() { os.Exit(130) })() // a read of standard input cannot be cancelled
		return in.Serve(cmd.Context(), os.Stdin, os.Stdout)
	}
	return cmd
}

func checkBridgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check -- COMMAND [ARGUMENT...]",
		Short: "Start an instrument, and check it against the protocol",
		Long: "Start an instrument, and check its hello, its spectra, a full batch and its shutdown.\n" +
			"One shot pumps the whole sample. The others are dark, and none is recorded.\nIt fails if the detector clips more than a fiftieth of that shot.",
		Args: arguments(1, math.MaxInt),
	}
	cmd.Flags().SetInterspersed(false) // flags after the command are its own
	timeout := cmd.Flags().Float64("timeout", 60, "`seconds` to wait for a reply")
	written := cmd.Flags().StringArray("set", nil, "give one of the instrument's settings a value: `name=value`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !(*timeout >= 0.01 && *timeout <= 1e6) {
			return flow.Problemf("--timeout is %g, but must be from 0.01 to 1000000 seconds", *timeout)
		}
		program := instrument.Program{Command: args, Timeout: time.Duration(*timeout * float64(time.Second))}
		settings, err := parseSettings(*written)
		if err != nil {
			return err
		}
		r, err := program.Check(cmd.Context(), settings)
		if err != nil {
			return err
		}
		for _, warning := range r.Warnings {
			fmt.Fprintln(os.Stderr, "warning:", warning)
		}
		return errors.Join(printTable(func(w io.Writer) { describeInstrument(w, r) }), r.Fault())
	}
	return cmd
}

func parseSettings(written []string) (map[string]float64, error) {
	settings := map[string]float64{}
	for _, entry := range written {
		name, text, _ := strings.Cut(entry, "=")
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, flow.Problemf("--set takes a setting and a number, such as power=0.5, not %q", entry)
		}
		settings[name] = value
	}
	return settings, nil
}

func describeInstrument(w io.Writer, r instrument.Report) {
	fmt.Fprintf(w, "protocol\tversion %d, kept\n", r.Protocol)
	fmt.Fprintf(w, "grid\t%d rows, %d cols\n", r.Rows, r.Cols)
	fmt.Fprintf(w, "levels\t%d\n", r.Levels)
	fmt.Fprintf(w, "spectrum\t%d points from %g to %g nm\n", len(r.Wavelengths), r.Wavelengths[0], r.Wavelengths[len(r.Wavelengths)-1])
	fmt.Fprintf(w, "saturation\t%g counts\n", r.Saturation)
	for _, name := range slices.Sorted(maps.Keys(r.Settings)) {
		fmt.Fprintf(w, "setting\t%s: %v\n", name, r.Settings[name])
	}
	for _, name := range slices.Sorted(maps.Keys(r.Readings)) {
		fmt.Fprintf(w, "reading\t%s: %.4g in the uniform shot\n", name, r.Readings[name])
	}
	fmt.Fprintf(w, "mean counts\t%.1f dark, %.1f uniform, %.1f dark again\n", r.Light[0], r.Light[1], r.Light[2])
	fmt.Fprintf(w, "peak\t%g counts under uniform pump\n", r.Peak)
	fmt.Fprintf(w, "pace\t%v for 1000 shots, in batches of %d\n", (1000 * r.PerShot).Round(100*time.Millisecond), r.Batch())
}
