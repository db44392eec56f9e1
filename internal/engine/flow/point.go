package flow

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/phrase"
)

// source is a step that feeds an input, perhaps with some of its axes held fixed, as in sn[seed=1].
type source struct {
	word
	point []fixed
}

// fixed is one axis=value in the name of a point.
type fixed struct {
	axis, value string
	place       Place
}

// sources reads the name of a step or of a point, and gives what it means in the scope.
func (p *parser) sources(node *yaml.Node, what string) []source {
	named := source{word: p.word(node, what)}
	name, rest, isPoint := strings.Cut(named.text, "[")
	if !isPoint {
		return p.scope.resolve(named)
	}
	named.text = strings.TrimSpace(name)
	inside, closed := strings.CutSuffix(rest, "]")
	for _, part := range splitAtCommas(inside) {
		axis, value, hasValue := strings.Cut(part, "=")
		if !closed || !hasValue {
			p.fail(node, "%s: write a point of a sweep as '%s[PARAMETER=VALUE]', in quotes", what, named.text)
			break
		}
		named.point = append(named.point, fixed{strings.TrimSpace(axis), strings.TrimSpace(value), named.place})
	}
	return p.scope.resolve(named)
}

// splitAtCommas cuts text at the commas that stand outside all brackets and double quotes.
func splitAtCommas(text string) []string {
	var parts []string
	start, depth := 0, 0
	quoted, escaped := false, false
	for i, r := range text {
		switch {
		case escaped:
			escaped = false
		case quoted && r == '\\':
			escaped = true
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth == 0:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}

// hold finds the position along each axis that a source of step s names.
func (x *expander) hold(s *step, from source) map[*axis]int {
	held := map[*axis]int{}
	for _, f := range from.point {
		a, at, err := x.locate(x.workflow.byName[from.text], f)
		if earlier, ok := held[a]; ok && earlier != at {
			err = fmt.Errorf("has no point with %s=%s and the values that are named before it", f.axis, f.value)
		}
		if err != nil {
			x.fail(s, f.place, "%q %v", from.text, err)
			continue
		}
		held[a] = at
	}
	return held
}

// locate finds an axis of a step, and a value along it. Its error follows the step's name.
func (x *expander) locate(s *step, f fixed) (*axis, int, error) {
	var found *axis
	var along column
	var all, matching []string
	for _, a := range x.axes[s] {
		for _, c := range a.columns {
			full := a.step.name.text + "." + c.param.text
			all = append(all, c.param.text)
			if strings.HasSuffix("."+full, "."+f.axis) {
				found, along, matching = a, c, append(matching, full)
			}
		}
	}
	switch {
	case len(all) == 0:
		return nil, 0, fmt.Errorf("is not swept, so it has no point with %s=%s; name it without brackets", f.axis, f.value)
	case found == nil:
		return nil, 0, fmt.Errorf("is not swept over %q%s", f.axis, phrase.Suggest(f.axis, all))
	case len(matching) > 1:
		return nil, 0, fmt.Errorf("has several axes named %q; write %s", f.axis, strings.Join(matching, " or "))
	}
	at := slices.Index(along.labels, f.value)
	if at < 0 {
		at = slices.Index(along.labels, x.labelOf(found, along, f.value))
	}
	if at < 0 {
		return nil, 0, fmt.Errorf("has no point with %s=%s; choose from %s", f.axis, f.value, phrase.List(along.labels, 20))
	}
	return found, at, nil
}

// labelOf writes a value as an axis would, so that 1e-3 finds 0.001. It is empty for a wrong value.
func (x *expander) labelOf(a *axis, c column, written string) string {
	k := x.kindOf(a.step)
	label, _ := k.label(k.param(c.param.text), setting{param: c.param, value: &yaml.Node{Kind: yaml.ScalarNode, Value: written}, raw: true})
	return label
}

// Place gives the node's value on each axis as a number, a text, a truth value, a list or a map.
func (n *Node) Place() map[string]any {
	place := make(map[string]any, len(n.At))
	for _, c := range n.At {
		place[c.Axis] = c.Value
		if !json.Valid([]byte(c.Value)) && isWord(c.Value, "./-") { // text such as 007, which YAML would read as a number
			continue
		}
		var value any
		if yaml.Unmarshal([]byte(c.Value), &value) != nil {
			continue
		}
		if _, err := json.Marshal(value); err == nil { // JSON has no NaN
			place[c.Axis] = value
		}
	}
	return place
}
