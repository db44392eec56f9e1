package flow

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/internal/phrase"
)

// checker finds what is wrong with a workflow's steps, as they were written.
type checker struct {
	kinds    *Kinds
	workflow *Workflow
	problems Problems
	fitted   map[*step]*kind // of the steps that have a kind of their own
}

func (c *checker) fail(s *step, at Place, format string, args ...any) {
	c.problems.add(at, "%s"+format, append([]any{s.about()}, args...)...)
}

// kindOf is nil for a step whose type of result is not known.
func (c *checker) kindOf(s *step) *kind {
	k := c.kinds.byName[s.use.text]
	if k != nil && k.chooses {
		return c.chooserOf(s, k)
	}
	if k == nil || !k.runsProgram() {
		return k
	}
	if c.fitted[s] == nil {
		c.fitted[s] = c.fit(s, k)
	}
	return c.fitted[s]
}

func (c *checker) step(s *step) {
	k := cmp.Or(c.kindOf(s), c.kinds.byName[s.use.text])
	if k == nil {
		c.fail(s, s.use.place, "unknown kind %q%s", s.use.text, phrase.Suggest(s.use.text, c.kinds.Names()))
		return
	}
	c.workflow.settleFollowers(s)
	c.rebase(s, k)
	c.inputs(s, k)
	c.params(s, k)
}

// rebase writes the paths in a step of a block from the workflow's folder.
func (c *checker) rebase(s *step, k *kind) {
	if len(c.workflow.scopes) == 1 {
		return
	}
	isPath := func(name word) bool {
		p := k.param(name.text)
		return p != nil && (p.form == file || p.Has("paths"))
	}
	for i, set := range s.with {
		if isPath(set.param) && !set.raw {
			s.with[i].value = c.workflow.rebased(s.scope, set.value)
		}
	}
	for _, a := range s.axes {
		for _, col := range a.columns {
			for i := 0; i < len(col.values) && isPath(col.param); i++ {
				col.values[i] = c.workflow.rebased(s.scope, col.values[i])
			}
		}
	}
	c.placeInBlock(s, k)
}

func (c *checker) inputs(s *step, k *kind) {
	misnamed := false
	for _, w := range s.inputs {
		in := k.input(w.input.text)
		switch {
		case in == nil && k.param(w.input.text) != nil:
			c.fail(s, w.input.place, "%q is a parameter; move it from in to with", w.input.text)
		case in == nil:
			c.fail(s, w.input.place, "unknown input %q%s", w.input.text, hint(w.input.text, keys(field.List(k.inputType))))
		case len(w.from) == 0 || len(w.from) > 1 && (!in.gathers || k.chooses):
			c.fail(s, w.input.place, "input %q takes one step, not %d", in.Key, len(w.from))
		default:
			for _, from := range w.from {
				c.source(s, in, from.word)
			}
		}
		misnamed = misnamed || in == nil
	}
	for _, in := range k.inputs {
		misplaced := slices.ContainsFunc(s.with, func(set setting) bool { return set.param.text == in.Key && k.param(in.Key) == nil })
		if !in.optional && !misnamed && !misplaced && !slices.ContainsFunc(s.inputs, func(w wire) bool { return w.input.text == in.Key }) {
			c.fail(s, s.name.place, "%s needs the input %q; add in: {%s: STEP}, naming %s", k.Name, in.Key, in.Key, c.wanted(in))
		}
	}
}

func (c *checker) source(s *step, in *input, from word) {
	if _, _, dotted := c.workflow.cutStep(from.text); dotted || strings.ContainsAny(from.text, "/*") {
		c.fail(s, from.place, "input %q takes the name of %s, not a file or a dataset", in.Key, c.wanted(in))
		return
	}
	producer := c.existing(s, from)
	if producer == nil || c.kindOf(producer) == nil || in.accepts(c.kindOf(producer)) || c.problems.full() {
		return
	}
	suggestion := ""
	for _, other := range c.workflow.steps {
		if k := c.kindOf(other); k != nil && other != s && in.accepts(k) {
			suggestion = "; did you mean " + strconv.Quote(other.name.text) + "?"
			break
		}
	}
	if c.kindOf(producer).runsProgram() {
		suggestion = "; a script's step says which type it gives, as in with: {gives: shots}"
	}
	c.fail(s, from.place, "input %q takes %s, but %q (%s) gives the wrong type of result%s", in.Key, c.wanted(in), from.text, producer.use.text, suggestion)
}

func (c *checker) wanted(in *input) string {
	switch feeding := c.kinds.feeding(in); {
	case in.takesAny():
		return "any step"
	case len(feeding) == 0:
		return "a step that gives " + in.takes.String()
	default:
		return "a step of kind " + strings.Join(feeding, " or ")
	}
}

func (c *checker) existing(s *step, name word) *step {
	found := c.workflow.byName[name.text]
	if found == nil && !c.problems.full() {
		c.fail(s, name.place, "unknown step %q%s", name.text, c.workflow.suggestStep(name.text))
	}
	return found
}

func (c *checker) params(s *step, k *kind) {
	given := map[string]bool{}
	misnamed := false
	find := func(name word) *param {
		p := k.param(name.text)
		switch {
		case p == nil && k.input(name.text) != nil:
			c.fail(s, name.place, "%q is an input; it goes under in", name.text)
		case p == nil && k.runsProgram() && !strings.HasSuffix(hint(name.text, keys(field.List(k.paramType))), "?"):
			c.fail(s, name.place, "unknown parameter %q; the script's own go under params, and one of them is named params.%s", name.text, name.text)
		case p == nil:
			c.fail(s, name.place, "unknown parameter %q%s", name.text, hint(name.text, keys(field.List(k.paramType))))
		case given[name.text]:
			c.fail(s, name.place, "parameter %q is given twice; keep it under with or under sweep", name.text)
		}
		given[name.text], misnamed = true, misnamed || p == nil
		return p
	}
	for _, set := range s.with {
		if p := find(set.param); p != nil {
			c.value(s, k, p, set)
		}
	}
	for _, a := range s.axes {
		for i := range a.columns {
			if p := find(a.columns[i].param); p != nil {
				c.column(s, k, p, &a.columns[i])
			}
		}
		c.distinct(a)
	}
	for _, f := range s.follows {
		if k.param(f.param.text) != nil || !k.gathers() { // otherwise it only names an axis that is not gathered
			find(f.param)
		}
		c.follower(s, f)
	}
	for _, p := range k.params {
		if p.required && !given[p.Key] && !misnamed {
			c.fail(s, s.name.place, "%s needs the parameter %q; add with: {%s: VALUE}", k.Name, p.Key, p.Key)
		}
	}
}

// value checks a setting, and returns its canonical form.
func (c *checker) value(s *step, k *kind, p *param, set setting) string {
	label, err := k.label(p, set)
	if err != nil {
		c.fail(s, set.param.place.at(set.value), "parameter %q %v%s", p.Key, err, c.workflow.whence(set.value))
		return strconv.Itoa(set.value.Line) + ":" + strconv.Itoa(set.value.Column) + set.value.Value
	}
	return label
}

// label is a setting's canonical form.
func (k *kind) label(p *param, set setting) (string, error) {
	params := reflect.New(k.paramType).Elem()
	if err := p.set(params, &set); err != nil {
		return "", err
	}
	if p.entry != "" {
		return params.FieldByIndex(p.Index).Interface().(mappingParam).Entry(p.entry), nil
	}
	return canonical(params.FieldByIndex(p.Index)), nil
}

func (c *checker) column(s *step, k *kind, p *param, col *column) {
	col.labels = make([]string, len(col.values))
	for i, value := range col.values {
		if x, err := parseNumber(value); err == nil && col.spread && p.form == whole {
			col.values[i] = &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(math.Round(x), 'f', 0, 64), Line: value.Line, Column: value.Column}
		}
		col.labels[i] = c.value(s, k, p, setting{param: col.param, value: col.values[i]})
	}
}

// distinct drops the repeats along an axis, which would otherwise count twice in a mean.
// They come of rounding a range, or of overriding one of the parameters that go together.
func (c *checker) distinct(a *axis) {
	if slices.ContainsFunc(a.columns, func(col column) bool { return col.labels == nil }) {
		return
	}
	seen := map[string]bool{}
	kept := 0
	for i := range a.len() {
		point := ""
		for _, col := range a.columns {
			point += col.labels[i] + "\n"
		}
		if seen[point] {
			continue
		}
		seen[point] = true
		for _, col := range a.columns {
			col.values[kept], col.labels[kept] = col.values[i], col.labels[i]
		}
		kept++
	}
	for i, col := range a.columns {
		a.columns[i].values, a.columns[i].labels = col.values[:kept], col.labels[:kept]
	}
}

func (c *checker) follower(s *step, f follower) {
	leader := c.existing(s, f.step)
	if leader == nil || c.kindOf(leader) == nil {
		return
	}
	switch k := c.kindOf(leader); {
	case k.param(f.theirs) == nil:
		c.fail(s, f.step.place, "step %q has no parameter %q%s", f.step.text, f.theirs, phrase.Suggest(f.theirs, keys(field.List(k.paramType))))
	case slices.ContainsFunc(leader.follows, func(next follower) bool { return next.param.text == f.theirs }):
		c.fail(s, f.step.place, "%s.%s is itself the same as another; name the step that has the values", f.step.text, f.theirs)
	}
}

// order returns the steps as written, but with each after its inputs.
func (c *checker) order() []*step {
	var ordered, path []*step
	const open, done = 1, 2
	state := map[*step]int{}
	var visit func(s *step)
	visit = func(s *step) {
		state[s], path = open, append(path, s)
		for _, w := range s.inputs {
			for _, from := range w.from {
				switch next := c.workflow.byName[from.text]; {
				case next == nil || state[next] == done || c.problems.full():
				case state[next] == open:
					var cycle []string
					for _, member := range path[slices.Index(path, next):] {
						cycle = append(cycle, member.name.text)
					}
					c.fail(s, from.place, "this input closes a cycle, %s ← %s; remove one of its links", strings.Join(cycle, " ← "), from.text)
				default:
					visit(next)
				}
			}
		}
		state[s], path, ordered = done, path[:len(path)-1], append(ordered, s)
	}
	for _, s := range c.workflow.steps {
		if state[s] == 0 {
			visit(s)
		}
	}
	return ordered
}
