package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/flow/task"
)

// expander makes a node for each combination of a step's axes: its own, those that
// it follows, and those of the inputs that it does not gather.
type expander struct {
	checker
	axes  map[*step][]*axis
	nodes map[*step][]*Node
	held  map[*source]map[*axis]int // the position along each axis that an input's name fixes
	links int
}

// measure finds each step's axes, and refuses too large a sweep before any node is made.
func (x *expander) measure(ordered []*step) {
	total := 0.0
	for _, s := range ordered {
		var axes []*axis
		for _, w := range s.inputs {
			for i, from := range w.from {
				x.held[&w.from[i]] = x.hold(s, from)
			}
			if !x.kindOf(s).input(w.input.text).gathers {
				axes = append(axes, x.free(&w.from[0])...)
			}
		}
		for _, f := range s.follows {
			if a, _ := x.leader(f); a != nil {
				axes = append(axes, a)
			}
		}
		points := 1.0
		for _, a := range append(axes, s.axes...) {
			if !slices.Contains(x.axes[s], a) {
				x.axes[s], points = append(x.axes[s], a), points*float64(a.len())
			}
		}
		if total += points; total > maxSteps {
			x.fail(s, s.name.place, "it brings the workflow to %.0f steps, and the limit is %d; split the workflow, or sweep fewer values", total, maxSteps)
			return
		}
	}
}

// free lists the axes of a source that its name does not fix.
func (x *expander) free(from *source) []*axis {
	return slices.DeleteFunc(slices.Clone(x.axes[x.workflow.byName[from.text]]), func(a *axis) bool {
		_, held := x.held[from][a]
		return held
	})
}

// leader finds the sweep that a follower follows, if the parameter is swept at all.
func (x *expander) leader(f follower) (*axis, column) {
	for _, a := range x.workflow.byName[f.step.text].axes {
		for _, c := range a.columns {
			if c.param.text == f.theirs {
				return a, c
			}
		}
	}
	return nil, column{}
}

func (x *expander) expand(s *step) []*Node {
	axes := x.axes[s]
	position := make([]int, len(axes))
	for more := true; more && len(x.problems) == 0; more = advance(position, axes) {
		n := &Node{Step: s.name.text, Use: s.use.text, step: s, kind: x.kindOf(s), position: slices.Clone(position)}
		n.At = coordinates(axes, position)
		n.Name = n.Step + label(n.At)
		x.configure(n)
		x.connect(n)
		if n.kind.chooses {
			x.pair(n)
		}
		x.nodes[s] = append(x.nodes[s], n)
	}
	return x.nodes[s]
}

// advance counts through every position, the last axis fastest.
func advance(position []int, axes []*axis) bool {
	for i, a := range slices.Backward(axes) {
		if position[i] = (position[i] + 1) % a.len(); position[i] != 0 {
			return true
		}
	}
	return false
}

// coordinates names each axis by its parameter, and by its step too where that is needed.
func coordinates(axes []*axis, position []int) []task.Coordinate {
	uses := map[string]int{}
	for _, a := range axes {
		for _, c := range a.columns {
			uses[c.param.text]++
		}
	}
	var at []task.Coordinate
	for i, a := range axes {
		for _, c := range a.columns {
			name := c.param.text
			if uses[name] > 1 {
				name = a.step.name.text + "." + name
			}
			at = append(at, task.Coordinate{Axis: name, Value: c.labels[position[i]]})
		}
	}
	slices.SortFunc(at, func(a, b task.Coordinate) int { return cmp.Compare(a.Axis, b.Axis) })
	return at
}

func label(at []task.Coordinate) string {
	if len(at) == 0 {
		return ""
	}
	parts := make([]string, len(at))
	for i, c := range at {
		parts[i] = c.Axis + "=" + c.Value
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func (x *expander) configure(n *Node) {
	s := n.step
	n.settings = map[string]*setting{}
	along := func(a *axis) int { return n.position[slices.Index(x.axes[s], a)] }
	for _, set := range s.with {
		n.settings[set.param.text] = &set
	}
	for _, a := range s.axes {
		for _, c := range a.columns {
			n.settings[c.param.text] = &setting{param: c.param, value: c.values[along(a)]}
		}
	}
	for _, f := range s.follows {
		if n.kind.param(f.param.text) == nil {
			continue
		}
		leader := x.workflow.byName[f.step.text]
		set := setting{param: f.param, value: x.kindOf(leader).param(f.theirs).initial}
		if a, c := x.leader(f); a != nil {
			set.value = c.values[along(a)]
		} else if i := slices.IndexFunc(leader.with, func(w setting) bool { return w.param.text == f.theirs }); i >= 0 {
			set.value, set.raw = leader.with[i].value, leader.with[i].raw
		}
		if set.value == nil {
			x.fail(s, f.step.place, "%s.%s has no value to share; give it one", f.step.text, f.theirs)
		}
		n.settings[f.param.text] = &set
	}
	n.mergeEntries()
}

// evaluate gives a configured node its parameters' canonical values.
func (n *Node) evaluate() error {
	params, err := n.params()
	if err != nil {
		return Problems{{Place: n.step.name.place, Text: fmt.Sprintf("step %q: %v", n.Name, err)}}
	}
	n.values = make(map[string]string, len(n.kind.params))
	for _, p := range n.kind.params {
		n.values[p.Key] = canonical(params.FieldByIndex(p.Index))
	}
	return nil
}

func (x *expander) connect(n *Node) {
	for _, w := range n.step.inputs {
		link := Link{Input: w.input.text}
		for i := range w.from {
			link.From = append(link.From, x.matching(n, &w.from[i])...)
		}
		n.Links = append(n.Links, link)
		if x.links += len(link.From); x.links > maxLinks {
			x.fail(n.step, w.input.place, "it brings the workflow to more than %d links between steps", maxLinks)
		}
	}
}

// matching returns the points of a step that have the values in its name, and agree with n on the other axes that they share.
func (x *expander) matching(n *Node, named *source) []*Node {
	from := x.workflow.byName[named.text]
	offsets := []int{0}
	for _, a := range x.axes[from] {
		first, last := 0, a.len()-1
		if at, held := x.held[named][a]; held {
			first, last = at, at
		} else if shared := slices.Index(x.axes[n.step], a); shared >= 0 {
			first, last = n.position[shared], n.position[shared]
		}
		var next []int
		for _, offset := range offsets {
			for i := first; i <= last; i++ {
				next = append(next, offset*a.len()+i)
			}
		}
		offsets = next
	}
	nodes := make([]*Node, len(offsets))
	for i, offset := range offsets {
		nodes[i] = x.nodes[from][offset]
	}
	return nodes
}
