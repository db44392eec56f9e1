package flow

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Graph is a checked workflow with its sweeps expanded.
type Graph struct {
	Workflow *Workflow
	Nodes    []*Node // each after its inputs
	Pins     *Pins   // the results that came with an unpacked workflow, or nil

	all []*Node // Nodes, before Select
}

// Node is a step, or one point of a swept step.
type Node struct {
	Name  string // "sn", or "sn[seed=1]"
	Step  string // "sn"
	Use   string
	At    []task.Coordinate
	Links []Link

	index    int // in Graph.all
	step     *step
	kind     *kind
	position []int // along each of its step's axes
	settings map[string]*setting
	values   map[string]string // canonical, defaults included
}

// Link is an input of a node, and the nodes that feed it.
type Link struct {
	Input string
	From  []*Node
}

// Params returns each parameter's canonical value, defaults included. The caller must not change it.
func (n *Node) Params() map[string]string { return n.values }

// IsCalled reports whether a name is the node's, its step's, or that of a block around it.
func (n *Node) IsCalled(name string) bool {
	return n.Name == name || n.Step == name || strings.HasPrefix(n.Step, name+".")
}

// ResultType is the Go type of the node's result.
func (n *Node) ResultType() reflect.Type { return n.kind.resultType }

// Build checks a workflow against the kinds. Its error is [Problems].
func (ks *Kinds) Build(w *Workflow) (*Graph, error) {
	x := expander{checker: checker{kinds: ks, workflow: w, fitted: map[*step]*kind{}}, axes: map[*step][]*axis{}, nodes: map[*step][]*Node{}, held: map[*source]map[*axis]int{}}
	for _, s := range w.steps {
		x.step(s)
	}
	ordered := x.order()
	if len(x.problems) == 0 {
		x.measure(ordered)
	}
	g := &Graph{Workflow: w}
	for _, s := range ordered {
		if len(x.problems) > 0 {
			break
		}
		for _, n := range x.expand(s) {
			n.index, g.all = len(g.all), append(g.all, n)
		}
	}
	g.Nodes = g.all
	if len(x.problems) == 0 {
		err := parallel.For(context.Background(), len(g.all), func(i int) error { return g.all[i].evaluate() })
		if err != nil {
			return g, err
		}
		for _, h := range w.Account.Results {
			x.headline(h)
		}
	}
	slices.SortStableFunc(x.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Place.Source, b.Place.Source), cmp.Compare(a.Place.Line, b.Place.Line))
	})
	return g, x.problems.orNil()
}

// Find returns the node of a name, all the points of a swept step, or all the steps of a block.
func (g *Graph) Find(name string) ([]*Node, error) {
	found := slices.DeleteFunc(slices.Clone(g.all), func(n *Node) bool { return !n.IsCalled(name) })
	if len(found) > 0 {
		return found, nil
	}
	advice := g.Workflow.suggestStep(name)
	if swept, _, _ := strings.Cut(name, "["); g.Workflow.byName[swept] != nil {
		points, _ := g.Find(swept)
		var known []string
		for _, n := range points {
			known = append(known, n.Name)
		}
		advice = phrase.Suggest(name, known)
	}
	return nil, problem(Place{Source: g.Workflow.source}, "unknown step %q%s", name, advice)
}

// Select returns the graph of the named steps and all that they need. With no names it is the whole.
func (g *Graph) Select(names ...string) (*Graph, error) {
	wanted := make([]bool, len(g.all))
	for _, name := range names {
		nodes, err := g.Find(name)
		if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			wanted[n.index] = true
		}
	}
	for _, n := range slices.Backward(g.all) {
		for from := range n.sources {
			wanted[from.index] = wanted[from.index] || wanted[n.index]
		}
	}
	part := *g
	part.Nodes = slices.DeleteFunc(slices.Clone(g.all), func(n *Node) bool { return len(names) > 0 && !wanted[n.index] })
	return &part, nil
}

// sources yields every node that feeds n.
func (n *Node) sources(yield func(*Node) bool) {
	for _, link := range n.Links {
		for _, from := range link.From {
			if !yield(from) {
				return
			}
		}
	}
}

// params decodes a fresh parameter struct.
func (n *Node) params() (reflect.Value, error) {
	params := reflect.New(n.kind.paramType).Elem()
	for _, p := range n.kind.params {
		if err := p.set(params, n.settings[p.Key]); err != nil {
			return params, fmt.Errorf("parameter %q %w", p.Key, err)
		}
	}
	if whole, ok := params.Addr().Interface().(interface{ Check() error }); ok {
		return params, whole.Check()
	}
	return params, nil
}
