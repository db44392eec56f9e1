package flow

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// axis is one direction of a sweep: a parameter, or several whose values go together.
type axis struct {
	step    *step
	columns []column
}

// column holds one parameter's values along an axis.
type column struct {
	param  word
	values []*yaml.Node
	spread bool     // they come from a range, and may be rounded for a whole-number parameter
	labels []string // their canonical forms, once the kind is known
}

// follower is a parameter that takes the value of another step's.
type follower struct {
	param  word
	step   word
	theirs string
}

func (a *axis) len() int { return len(a.columns[0].values) }

// drop removes a parameter, and reports whether none is left.
func (a *axis) drop(param string) bool {
	a.columns = slices.DeleteFunc(a.columns, func(c column) bool { return c.param.text == param })
	return len(a.columns) == 0
}

func (p *parser) sweep(s *step, node *yaml.Node) {
	for _, e := range p.entries(node, s.about()+"sweep", "{PARAMETER: [1, 2]}") {
		if leader := p.sameAs(e.value); leader != nil {
			s.follows = append(s.follows, p.follower(e.key, leader))
			continue
		}
		members := []entry{e}
		if e.key.text == "together" {
			members = p.entries(e.value, s.about()+"together", "{rows: [8, 16], cols: [8, 16]}")
		}
		a := &axis{step: s}
		for _, member := range members {
			c := p.column(s, member)
			if a.columns = append(a.columns, c); c.values != nil && a.len() > 0 && len(c.values) != a.len() {
				p.fail(member.value, "%s%q has %d values and %q has %d; those that go together need as many",
					s.about(), c.param.text, len(c.values), a.columns[0].param.text, a.len())
			}
		}
		if len(members) > 0 {
			s.axes = append(s.axes, a)
		}
	}
}

// follower reads same_as: STEP, or same_as: STEP.PARAMETER.
// Where the step's name ends is known only once every block has been read.
func (p *parser) follower(param word, leader *yaml.Node) follower {
	name := word{p.scope.prefix + leader.Value, p.place.at(leader)}
	first, _, _ := strings.Cut(leader.Value, ".")
	if behind := p.scope.inputs[first]; len(behind) == 1 {
		name.text = behind[0].text + leader.Value[len(first):]
	}
	return follower{param: param, step: name}
}

// settleFollowers parts the names of steps from those of their parameters.
func (w *Workflow) settleFollowers(s *step) {
	for i, f := range s.follows {
		if f.theirs == "" {
			name, theirs, _ := w.cutStep(f.step.text)
			s.follows[i].step.text, s.follows[i].theirs = name, cmp.Or(theirs, f.param.text)
		}
	}
}

func (p *parser) sameAs(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Content[0].Value == "same_as" {
		return node.Content[1]
	}
	return nil
}

func (p *parser) column(s *step, e entry) column {
	what := s.about() + "the sweep of " + strconv.Quote(e.key.text)
	if p.sameAs(e.value) != nil {
		p.fail(e.value, "%s cannot have same_as under together; move it up, beside together", what)
		return column{param: e.key}
	}
	if e.value.Kind == yaml.MappingNode {
		return column{param: e.key, values: p.spread(what, e.value), spread: true}
	}
	if e.value.Kind != yaml.SequenceNode || len(e.value.Content) == 0 {
		p.fail(e.value, "%s needs a list such as [1, 2, 3], or a range such as {from: 1, to: 10}", what)
	}
	return column{param: e.key, values: slices.Clone(e.value.Content)} // an alias may share the list
}

// spread writes a range out: from and to, with a step (1 by default), or with a count and a spacing.
func (p *parser) spread(what string, node *yaml.Node) []*yaml.Node {
	from, to, stride, count := math.NaN(), math.NaN(), math.NaN(), math.NaN()
	numbers := map[string]*float64{"from": &from, "to": &to, "step": &stride, "count": &count}
	logarithmic, before := false, len(p.problems)
	for _, e := range p.entries(node, what, "{from: 1, to: 10}") {
		var err error
		switch into := numbers[e.key.text]; {
		case into != nil:
			if *into, err = parseNumber(e.value); err != nil {
				p.fail(e.value, "%s: %s %v", what, e.key.text, err)
			}
		case e.key.text != "spacing":
			p.problems.add(e.key.place, "%s: unknown key %q%s", what, e.key.text, hint(e.key.text, []string{"from", "to", "step", "count", "spacing", "same_as"}))
		case e.value.Value == "log":
			logarithmic = true
		case e.value.Value != "linear":
			p.fail(e.value, "%s: spacing is linear or log", what)
		}
	}
	byCount := !math.IsNaN(count)
	unspaced := math.IsNaN(stride) && !byCount
	if unspaced {
		stride = math.Copysign(1, to-from)
	}
	if !byCount {
		count = math.Floor((to-from)/stride+1e-9) + 1
	}
	switch {
	case len(p.problems) > before:
	case math.IsNaN(from) || math.IsNaN(to):
		p.fail(node, "%s needs from and to", what)
	case byCount && !math.IsNaN(stride):
		p.fail(node, "%s takes a step or a count, not both", what)
	case logarithmic && (!byCount || from*to <= 0):
		p.fail(node, "%s: log spacing needs a count, and ends of one sign that are not 0", what)
	case unspaced && math.Abs(math.Remainder(to-from, 1)) > 1e-9:
		p.fail(node, "%s misses %v in steps of 1; give it a step or a count", what, to)
	case byCount && (count < 2 || count != math.Trunc(count)):
		p.fail(node, "%s: count is a whole number, at least 2", what)
	case stride == 0 || count < 1:
		p.fail(node, "%s never gets from %v to %v in steps of %v", what, from, to, stride)
	case count > maxSteps:
		p.fail(node, "%s has %.0f values; a workflow may have at most %d steps", what, count, maxSteps)
	case tooFine(from, to, count):
		p.fail(node, "%s has values too close together to be computed exactly; write them as a list", what)
	case p.ranged+int(count) > maxRanged:
		p.fail(node, "%s brings the workflow's ranges to more than %d values", what, maxRanged)
	}
	if len(p.problems) > before || p.problems.full() {
		return nil
	}
	p.ranged += int(count)
	if byCount {
		stride = (to - from) / (count - 1)
	}
	values := make([]*yaml.Node, int(count))
	for i := range values {
		value := from + float64(float64(i)*stride) // the conversion forbids fusing, which varies by processor
		if logarithmic {
			value = from * math.Pow(to/from, float64(i)/(count-1))
		} else if math.Abs(value) < 1e-12*math.Abs(stride) {
			value = 0
		}
		// Twelve digits make 0.1 + 0.2 the 0.3 that a list would hold.
		text := strconv.FormatFloat(value, 'g', 12, 64)
		if value == math.Trunc(value) {
			text = strconv.FormatFloat(value, 'f', 0, 64)
		}
		values[i] = &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: node.Line, Column: node.Column}
	}
	return values
}

// tooFine reports whether a range's values would be lost in their twelve digits, or in a float64 if they are whole.
func tooFine(from, to, count float64) bool {
	size, gap := max(math.Abs(from), math.Abs(to)), math.Abs(to-from)/(count-1)
	whole := from == math.Trunc(from) && gap == math.Trunc(gap) && size < 1<<53
	return gap > 0 && gap < 1e-10*size && !whole
}
