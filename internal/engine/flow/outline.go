package flow

import (
	"fmt"
	"slices"
)

// Box is a step in a drawing of the graph: all the points of a sweep are one.
type Box struct {
	Step, Use      string
	Inputs         []int // the boxes that feed it, which come before it
	Points, Cached int
}

// Outline gathers forecasts, in the graph's order, into boxes.
func Outline(forecasts []Forecast) []Box {
	var boxes []Box
	index := map[string]int{}
	for _, f := range forecasts {
		if _, ok := index[f.Node.Step]; !ok {
			box := Box{Step: f.Node.Step, Use: f.Node.Use}
			for from := range f.Node.sources {
				box.Inputs = append(box.Inputs, index[from.Step])
			}
			slices.Sort(box.Inputs)
			box.Inputs = slices.Compact(box.Inputs)
			index[box.Step], boxes = len(boxes), append(boxes, box)
		}
		box := &boxes[index[f.Node.Step]]
		if box.Points++; f.Prospect == WouldReuse {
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
