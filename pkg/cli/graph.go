package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/report"
)

func graphCommand(o *project.Options) *cobra.Command {
	cmd := takesWorkflow(&cobra.Command{
		Use:   "graph WORKFLOW [STEP...]",
		Short: "Draw the workflow, and mark what is cached",
		Args:  arguments(1, math.MaxInt),
	}, o)
	format := cmd.Flags().String("format", "text", "text, svg, or dot for Graphviz")
	completeChoices(cmd, "format", "text", "svg", "dot")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		draw := map[string]func(io.Writer, []report.Box){"text": drawText, "dot": drawDot}[*format]
		if draw == nil && *format != "svg" {
			return flow.Problemf("--format is text, svg or dot, not %q", *format)
		}
		p, err := project.Open(args[0], *o)
		if err != nil {
			return err
		}
		boxes, err := p.Outline(cmd.Context(), args[1:]...)
		if err != nil {
			return err
		}
		if *format == "svg" {
			return printSVG(boxes)
		}
		return printTable(func(w io.Writer) { draw(w, boxes) })
	}
	return cmd
}

func printSVG(boxes []report.Box) error {
	drawing, err := report.Graph(boxes)
	if err != nil {
		return flow.Problemf("%v", err)
	}
	_, err = os.Stdout.Write(drawing.Data)
	return err
}

func drawDot(w io.Writer, boxes []report.Box) {
	fmt.Fprintln(w, "digraph workflow {\n  node [shape=box, fontname=sans]")
	for _, b := range boxes {
		style := "dashed"
		if b.Cached == b.Points {
			style = "filled"
		}
		fmt.Fprintf(w, "  %q [label=%q, style=%s]\n", b.Step, b.Step+"\n"+b.Use+"\n"+b.State(), style)
		for _, from := range b.Inputs {
			fmt.Fprintf(w, "  %q -> %q\n", boxes[from].Step, b.Step)
		}
	}
	fmt.Fprintln(w, "}")
}

// drawText gives each result a lane that runs down to the last step that uses it.
func drawText(w io.Writer, boxes []report.Box) {
	const free = -1
	lastUse := make([]int, len(boxes))
	for i, b := range boxes {
		for _, from := range b.Inputs {
			lastUse[from] = i
		}
	}
	var lanes []int // the box whose result each carries
	for i, b := range boxes {
		feeds := func(box int) bool { return slices.Contains(b.Inputs, box) }
		own := slices.IndexFunc(lanes, func(box int) bool { return feeds(box) && lastUse[box] == i })
		if own < 0 {
			if own = slices.Index(lanes, free); own < 0 {
				own, lanes = len(lanes), append(lanes, free)
			}
		}
		left, right := own, own
		for lane, box := range lanes {
			if feeds(box) {
				left, right = min(left, lane), max(right, lane)
			}
		}
		for lane, box := range lanes {
			ends := feeds(box) && lastUse[box] == i
			west, east := left < lane && lane <= right, left <= lane && lane < right
			glyph := junction(box != free, feeds(box), ends, west, east)
			if lane == own {
				glyph = "○"
				if b.Cached == b.Points {
					glyph = "●"
				}
			}
			gap := " "
			if east {
				gap = "─"
			}
			fmt.Fprint(w, glyph, gap)
			if ends {
				lanes[lane] = free
			}
		}
		if lastUse[i] > 0 {
			lanes[own] = i
		}
		fmt.Fprintf(w, "\t%s\t%s\t%s\n", b.Step, b.Use, b.State())
	}
}

// junction is where a lane meets the line from a step's inputs to the step.
func junction(occupied, feeds, ends, west, east bool) string {
	glyphs := []string{"├", "┤", "┼"}
	switch {
	case occupied && !feeds:
		return "│"
	case !occupied && east:
		return "─"
	case !occupied:
		return " "
	case ends:
		glyphs = []string{"╰", "╯", "┴"}
	}
	if !west {
		return glyphs[0]
	} else if !east {
		return glyphs[1]
	}
	return glyphs[2]
}
