package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/publish"
)

func showCommand(o *project.Options) *cobra.Command {
	cmd := takesWorkflow(&cobra.Command{
		Use:   "show {WORKFLOW STEP | FILE | RUN}",
		Short: "Print a result with its provenance, or what made a file",
		Long: "Print a result's datasets, metrics and provenance. Given a figure or another file of ours, under any name, print the\n" +
			"run, parameters and inputs that made it. Given an ID from laseflow log, print that run's workflow as it was written.",
		Example: "  laseflow show microring profiles\n  laseflow show sent.pdf",
		Args:    arguments(1, 2),
	}, o)
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 2 {
			p, err := project.Open(args[0], *o)
			if err != nil {
				return err
			}
			lineage, err := p.Lineage(cmd.Context(), args[1])
			if err != nil {
				return err
			}
			return showResult(lineage, *asJSON)
		}
		return showOrigin(args[0], *o, *asJSON)
	}
	return cmd
}

// showOrigin prints a result's own file, or else what the history or the cache knows of a file or a run.
func showOrigin(name string, o project.Options, asJSON bool) error {
	var unreadable error
	switch {
	case slices.Contains([]string{".h5", ".hdf5"}, filepath.Ext(name)):
		lineage, err := project.FileLineage(name, o)
		if err == nil {
			return showResult(lineage, asJSON)
		}
		unreadable = err // it may yet be an exported part of a result
	case project.IsWorkflow(name):
		return flow.Problemf("name a step too: laseflow show %s STEP", name)
	}
	past, unknown := project.PastRun(name)
	if unknown == nil {
		return showPast(past, asJSON)
	}
	if unreadable != nil {
		return unreadable
	}
	cached := project.CachedOrigin(name, o)
	if cached == "" {
		return unknown
	}
	lineage, err := project.FileLineage(cached, o)
	if err != nil {
		return err
	}
	return showResult(lineage, asJSON)
}

// showResult prints the first of some results, which the others went into.
func showResult(lineage []store.Result, asJSON bool) error {
	file, err := hdf5.OpenSealed(lineage[0].Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if asJSON {
		return printLineageJSON(lineage, file.Entries)
	}
	var records []store.Record
	for _, result := range lineage {
		records = append(records, result.Record)
	}
	return printTable(func(w io.Writer) {
		printResult(w, lineage[0], file.Entries)
		printProvenance(w, records)
	})
}

func printProvenance(w io.Writer, lineage []store.Record) {
	fmt.Fprintln(w, "\nProvenance")
	names := map[fmt.Stringer]string{} // by key and, for an input that was made again since, by digest
	for _, ancestor := range lineage {
		names[ancestor.Key], names[ancestor.InputDigest()] = ancestor.Made.Step, ancestor.Made.Step
	}
	for _, ancestor := range lineage {
		printMaking(w, ancestor, names)
	}
}

func printResult(w io.Writer, r store.Result, datasets []hdf5.Entry) {
	fmt.Fprintf(w, "%s (%s)\n  key\t%v\n  digest\t%v\n  file\t%s\n", r.Made.Step, r.Recipe.Kind, r.Key, r.Digest, r.Path)
	if r.Simulated {
		fmt.Fprintln(w, "  It rests on simulated data.")
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(w, "  Warning:", warning)
	}
	fmt.Fprintln(w, "\nDatasets")
	for _, d := range datasets {
		fmt.Fprintf(w, "  %s\t%s\t%v\t%s\t%s\n", d.Name, d.Type, d.Shape, d.Unit, preview(d))
	}
	if len(r.Metrics) > 0 {
		fmt.Fprintln(w, "\nMetrics")
	}
	for _, m := range r.Metrics {
		fmt.Fprintf(w, "  %s\t%v\n", m.Name, m.Value)
	}
}

func preview(e hdf5.Entry) string {
	d, err := e.Slice(0, 4)
	if err != nil {
		return err.Error()
	}
	var values []string
	for i := range d.Len() {
		if text := d.Text(i); d.Type == hdf5.String {
			values = append(values, fmt.Sprintf("%.40q", text))
		} else if value, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
			values = append(values, fmt.Sprintf("%.6g", value))
		} else {
			values = append(values, text)
		}
	}
	if e.Len() > d.Len() {
		values = append(values, "…")
	}
	return strings.Join(values, " ")
}

func printMaking(w io.Writer, r store.Record, names map[fmt.Stringer]string) {
	fmt.Fprintf(w, "  %s (%s), key %s, digest %s\n", r.Made.Step, r.Recipe.Kind, r.Key.Short(), r.Digest.Short())
	fmt.Fprintf(w, "    made\t%s in %.2f s, by %s\n", r.Made.Time.Format(time.RFC3339), r.Made.Seconds, r.Made.Build)
	for _, name := range slices.Sorted(maps.Keys(r.Recipe.Inputs)) {
		for _, input := range r.Recipe.Inputs[name] {
			from := cmp.Or(names[input.Key], names[input.Digest], "a result that is no longer in the cache")
			fmt.Fprintf(w, "    in %s\t%s, digest %s\n", name, from, input.Digest.Short())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Recipe.Params)) {
		fmt.Fprintf(w, "    %s\t%s\n", name, strings.TrimSpace(r.Made.Files[name]+" "+r.Recipe.Params[name]))
	}
	for _, used := range uses.States(r.Recipe.Uses).Words() {
		fmt.Fprintf(w, "    used\t%s\n", used)
	}
}

func printLineageJSON(lineage []store.Result, datasets []hdf5.Entry) error {
	type dataset struct {
		Name  string    `json:"name"`
		Type  hdf5.Type `json:"type"`
		Shape []int     `json:"shape"`
		Unit  string    `json:"unit,omitempty"`
	}
	shown := struct {
		File       string          `json:"file"`
		Datasets   []dataset       `json:"datasets"`
		Metrics    publish.Metrics `json:"metrics"`
		Provenance []store.Record  `json:"provenance"`
	}{File: lineage[0].Path, Metrics: lineage[0].Metrics}
	for _, d := range datasets {
		shown.Datasets = append(shown.Datasets, dataset{d.Name, d.Type, append([]int{}, d.Shape...), d.Unit})
	}
	for _, ancestor := range lineage {
		shown.Provenance = append(shown.Provenance, ancestor.Record)
	}
	return printJSON(shown)
}

func exportCommand(o *project.Options) *cobra.Command {
	cmd := takesWorkflow(&cobra.Command{
		Use:     "export WORKFLOW STEP FILE",
		Short:   "Copy a result out as .h5, .mat, .csv, .npy or .npz, or a figure as .pdf, .svg or .png",
		Example: "  laseflow export microring profiles profiles.npy --dataset profiles",
		Args:    arguments(3, 3),
	}, o)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 1 {
			return nil, cobra.ShellCompDirectiveDefault // a file
		}
		return completeWorkflow(o)(cmd, args, typed)
	}
	datasets := cmd.Flags().StringSliceP("dataset", "d", nil, "the `names` of the datasets (default: all)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := project.Open(args[0], *o)
		if err != nil {
			return err
		}
		lineage, err := p.Lineage(cmd.Context(), args[1])
		if err != nil {
			return err
		}
		return p.Export(cmd.Context(), lineage[0], args[2], *datasets...)
	}
	return cmd
}
