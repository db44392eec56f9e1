package cli

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/report"
)

func statusCommand(o *project.Options) *cobra.Command {
	cmd := takesWorkflow(&cobra.Command{
		Use:   "status WORKFLOW [STEP...]",
		Short: "Say what would run, and why",
		Args:  arguments(1, math.MaxInt),
	}, o)
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := project.Open(args[0], *o)
		if err != nil {
			return err
		}
		noteOtherCache(p, o)
		forecasts, err := p.Status(cmd.Context(), args[1:]...)
		if err != nil {
			return err
		}
		if *asJSON {
			return printForecastsJSON(forecasts)
		}
		return printTable(func(w io.Writer) {
			for _, f := range forecasts {
				fmt.Fprintf(w, "%s\t%s\n", report.Verdict(f), strings.TrimSuffix(f.Node.Name+": "+strings.Join(f.Why, "; "), ": "))
			}
		})
	}
	return cmd
}

func printForecastsJSON(forecasts []flow.Forecast) error {
	type step struct {
		Name   string        `json:"name"`
		Use    string        `json:"use"`
		Status flow.Prospect `json:"status"`
		Why    []string      `json:"why"`
		Key    string        `json:"key"`
		Digest string        `json:"digest"`
		File   string        `json:"file"`
		Pinned bool          `json:"pinned,omitempty"`
	}
	steps := make([]step, len(forecasts))
	for i, f := range forecasts {
		steps[i] = step{f.Node.Name, f.Node.Use, f.Prospect, append([]string{}, f.Why...), hashText(f.Result.Key), hashText(f.Result.Digest), f.Result.Path, f.Pinned}
	}
	return printJSON(struct {
		Steps []step `json:"steps"`
	}{steps})
}
