package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
)

// Box is a step in a drawing of the graph: all the points of a sweep are one.
type Box struct {
	Step, Use      string
	Inputs         []int // the boxes that feed it, which come before it
	Points, Cached int
}

// Outline gathers forecasts, in the graph's order, into boxes.
func Outline(forecasts []flow.Forecast) []Box {
	var boxes []Box
	index := map[string]int{}
	for _, f := range forecasts {
		if _, ok := index[f.Node.Step]; !ok {
			box := Box{Step: f.Node.Step, Use: f.Node.Use}
			for _, link := range f.Node.Links {
				for _, from := range link.From {
					box.Inputs = append(box.Inputs, index[from.Step])
				}
			}
			slices.Sort(box.Inputs)
			box.Inputs = slices.Compact(box.Inputs)
			index[box.Step], boxes = len(boxes), append(boxes, box)
		}
		box := &boxes[index[f.Node.Step]]
		if box.Points++; f.Prospect == flow.WouldReuse {
			box.Cached++
		}
	}
	return boxes
}

// State says how much of the box is cached.
func (b Box) State() string {
	switch {
	case b.Points > 1:
		return fmt.Sprintf("%d of %d cached", b.Cached, b.Points)
	case b.Cached == 1:
		return "cached"
	}
	return "to run"
}

// Verdict is a step's prospect in a word or two, for people.
func Verdict(f flow.Forecast) string {
	if f.Pinned {
		return "pinned"
	}
	return strings.ReplaceAll(string(f.Prospect), "-", " ")
}
