package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
)

func stepsCommand(o *project.Options) *cobra.Command {
	cmd := &cobra.Command{Use: "steps [KIND...]", Short: "List the step kinds, or describe some", SuggestFor: []string{"list"}, ValidArgsFunction: completeKind(o)}
	asJSON := jsonFlag(cmd)
	asMarkdown := cmd.Flags().Bool("markdown", false, "print the reference page")
	cmd.RunE = func(_ *cobra.Command, names []string) error {
		kinds, err := project.Kinds(o.Kinds...)
		if err != nil {
			return err
		}
		brief := len(names) == 0
		if brief {
			names = kinds.Names()
		}
		described := make([]flow.Description, len(names))
		for i, name := range names {
			if described[i], err = kinds.Describe(name); err != nil {
				return err
			}
		}
		switch {
		case *asJSON:
			return printJSON(struct {
				Kinds []flow.Description `json:"kinds"`
			}{described})
		case *asMarkdown:
			return printReference(described, bySubject(kinds, described))
		case brief:
			return printTable(func(w io.Writer) { list(w, bySubject(kinds, described)) })
		}
		return printTable(func(w io.Writer) {
			for _, d := range described {
				describe(w, d)
			}
		})
	}
	return cmd
}

// subject is a heading, and the kinds under it.
type subject struct {
	title string
	kinds []flow.Description
}

func bySubject(kinds *flow.Kinds, described []flow.Description) []subject {
	var subjects []subject
	for _, title := range kinds.Subjects() {
		own := slices.DeleteFunc(slices.Clone(described), func(d flow.Description) bool { return d.Subject != title })
		if len(own) > 0 {
			subjects = append(subjects, subject{title, own})
		}
	}
	return subjects
}

func list(w io.Writer, subjects []subject) {
	for _, s := range subjects {
		fmt.Fprintln(w, s.title)
		for _, d := range s.kinds {
			fmt.Fprintf(w, "  %s\t%s\n", d.Name, d.Summary)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, "laseflow steps KIND gives a kind's inputs, parameters and datasets.")
}

// section is one table in a kind's description.
type section struct {
	title  string
	fields []flow.Field
}

func sections(d flow.Description) []section {
	all := []section{{"Input", d.Inputs}, {"Parameter", d.Params}, {"Dataset", d.Datasets}, {"Metric", d.Metrics}}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.fields) == 0 })
}

// facts sums up a field's type, bounds, unit and default.
func (s section) facts(f flow.Field) string {
	facts := []string{f.Type, f.Allowed, f.Unit}
	switch {
	case f.Default != "":
		facts = append(facts, "default "+f.Default)
	case f.Required && s.title == "Parameter":
		facts = append(facts, "required")
	case !f.Required && s.title == "Input":
		facts = append(facts, "optional")
	}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), "; ")
}

// about is a field's comment, after its name in words if it has one.
func about(f flow.Field) string {
	if f.Label == "" {
		return f.Comment
	}
	return f.Label + ". " + f.Comment
}

func describe(w io.Writer, d flow.Description) {
	fmt.Fprintf(w, "%s: %s\n", d.Name, d.Summary)
	for _, s := range sections(d) {
		fmt.Fprintf(w, "\n%ss\n", s.title)
		for _, f := range s.fields {
			if facts := s.facts(f); facts != "" && f.Comment != "" {
				fmt.Fprintf(w, "  %s\t%s\n\t(%s)\n", f.Name, about(f), facts)
			} else {
				fmt.Fprintf(w, "  %s\t%s%s\n", f.Name, about(f), facts)
			}
		}
	}
	fmt.Fprintln(w)
}

func isPlot(d flow.Description) bool { return strings.HasPrefix(d.Name, "plot-") }

// sharedParams are those that every plot kind has.
func sharedParams(described []flow.Description) []flow.Field {
	plots := slices.DeleteFunc(slices.Clone(described), func(d flow.Description) bool { return !isPlot(d) })
	if len(plots) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(plots[0].Params), func(f flow.Field) bool {
		return slices.ContainsFunc(plots, func(d flow.Description) bool { return !slices.Contains(d.Params, f) })
	})
}

func printReference(described []flow.Description, subjects []subject) error {
	var page strings.Builder
	cell := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	page.WriteString("# Step reference\n\n`make docs` writes this page from the kinds' declarations. `laseflow steps KIND` prints the same.\n")
	for _, s := range subjects {
		fmt.Fprintf(&page, "\n| %s | |\n|---|---|\n", s.title)
		for _, d := range s.kinds {
			fmt.Fprintf(&page, "| [%s](#%[1]s) | %s |\n", d.Name, cell(d.Summary))
		}
	}
	shared := sharedParams(described)
	table := func(s section) {
		fmt.Fprintf(&page, "\n| %s | | |\n|---|---|---|\n", s.title)
		for _, f := range s.fields {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", f.Name, cell(s.facts(f)), cell(about(f)))
		}
	}
	if len(shared) > 0 {
		page.WriteString("\n## Every figure\n\nEach `plot-` kind takes these parameters too. [Figures](figures.md) shows them in use.\n")
		table(section{"Parameter", shared})
	}
	entry := func(d flow.Description) {
		fmt.Fprintf(&page, "\n### %s\n\n%s\n", d.Name, d.Summary)
		if isPlot(d) {
			page.WriteString("It takes the parameters of [every figure](#every-figure).\n")
			d.Params = slices.DeleteFunc(slices.Clone(d.Params), func(f flow.Field) bool { return slices.Contains(shared, f) })
		}
		for _, s := range sections(d) {
			table(s)
		}
	}
	for _, s := range subjects {
		fmt.Fprintf(&page, "\n## %s\n", s.title)
		for _, d := range s.kinds {
			entry(d)
		}
	}
	_, err := os.Stdout.WriteString(page.String())
	return err
}

func schemaCommand(o *project.Options) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of workflow files, for editors",
		Args:  arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			kinds, err := project.Kinds(o.Kinds...)
			if err != nil {
				return err
			}
			schema, err := kinds.Schema()
			if err == nil {
				_, err = fmt.Printf("%s\n", schema)
			}
			return err
		},
	}
}
