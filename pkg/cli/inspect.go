package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/pkg/labfile"
)

func inspectCommand(*project.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what a laboratory file holds",
		Long: "Show the parts of an SPE, SIF, text, Excel, NumPy, MATLAB, HDF5 or image file, and check every value.\n" +
			"The flags are the parameters of import-shots that settle an ambiguous file.",
		Args: arguments(1, 1),
	}
	asJSON := jsonFlag(cmd)
	var format labfile.Format
	cmd.Flags().StringVar((*string)(&format.Frames), "frames", "auto", "whether the frames are `rows` or columns")
	cmd.Flags().StringVar(&format.Decimal, "decimal", "auto", "the decimal `mark`: point or comma")
	cmd.Flags().IntVar(&format.SkipLines, "skip-lines", 0, "the `number` of lines to pass over at the start of a text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !slices.Contains([]labfile.Layout{"auto", labfile.Rows, labfile.Columns}, format.Frames) {
			return flow.Problemf("--frames is rows or columns, not %q", format.Frames)
		}
		if !slices.Contains([]string{"auto", "point", "comma"}, format.Decimal) {
			return flow.Problemf("--decimal is point or comma, not %q", format.Decimal)
		}
		parts, err := labfile.Inspect(cmd.Context(), args[0], format)
		switch {
		case len(parts) == 0:
			return err
		case *asJSON:
			return errors.Join(err, printJSON(struct {
				Parts []labfile.Summary `json:"parts"`
			}{parts}))
		}
		return errors.Join(err, printParts(parts))
	}
	return cmd
}

func printParts(parts []labfile.Summary) error {
	return printTable(func(w io.Writer) {
		fmt.Fprintln(w, "part\tframes\trows\tpoints\taxis\tsum of first frame\tof last")
		for _, p := range parts {
			axis := "none"
			if p.FirstWavelength != nil {
				axis = fmt.Sprintf("%.7g to %.7g", *p.FirstWavelength, *p.LastWavelength)
			}
			fmt.Fprintf(w, "%q\t%d\t%d\t%d\t%s\t%.10g\t%.10g\n", p.Name, p.Frames, p.Rows, p.Points, axis, p.SumFirstFrame, p.SumLastFrame)
		}
		for _, p := range parts {
			if p.AxisProblem != "" {
				fmt.Fprintf(w, "In %q, %s.\n", p.Name, p.AxisProblem)
			}
		}
	})
}
