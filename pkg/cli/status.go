package cli

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/bench/measurement"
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
		unfinished, err := p.Unfinished(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printForecastsJSON(forecasts, unfinished)
		}
		return printTable(func(w io.Writer) {
			for _, f := range forecasts {
				fmt.Fprintf(w, "%s\t%s\n", report.Verdict(f), strings.TrimSuffix(f.Node.Name+": "+strings.Join(f.Why, "; "), ": "))
			}
			for _, m := range unfinished {
				fmt.Fprintf(w, "part measured\t%s: %v\n", m.Folder, m)
			}
		})
	}
	return cmd
}

func printForecastsJSON(forecasts []flow.Forecast, unfinished []measurement.State) error {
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
	type record struct {
		Folder      string    `json:"folder"`
		Sample      string    `json:"sample"`
		Shots       int       `json:"shots"`
		Asked       int       `json:"asked"`
		Latest      time.Time `json:"latest"`
		SecondsLeft float64   `json:"seconds_left"`
		Fault       string    `json:"fault,omitempty"`
	}
	var records []record
	for _, m := range unfinished {
		records = append(records, record{m.Folder, m.Sample, m.Shots, m.Asked, m.Latest, m.Left.Seconds(), m.Fault})
	}
	return printJSON(struct {
		Steps      []step   `json:"steps"`
		Unfinished []record `json:"unfinished,omitempty"`
	}{steps, records})
}
