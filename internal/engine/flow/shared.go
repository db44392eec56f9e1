package flow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/lazy"
	"github.com/laseflow/laseflow/internal/phrase"
)

// The values under "params" are written into a file's steps before those are read,
// so a step's key holds the value, and nothing of its name.

// shared is one entry under "params".
type shared struct {
	value *yaml.Node
	origin
	used bool
}

// origin says where a value that was written into a step came from.
type origin struct {
	name   string // as --set reaches it
	place  Place
	folder string // a path in it starts there; from the workflow's folder
}

// A reference is a whole value, $name, or any part of a text, ${name}. With two dollars it stands for itself.
var (
	wholeReference = lazy.Regexp(`^\$(\$?)(?:([\pL_][\pL\pN_-]*|params\.[\pL\pN_-]+)|\{([\pL_][\pL\pN_.-]*)\})$`)
	innerReference = lazy.Regexp(`\$(\$?)\{([\pL_][\pL\pN_.-]*)\}`)
)

// params reads a file's shared values. An override comes before what an include gives, and that before the file's own.
func (p *parser) params(node *yaml.Node, given map[string]*shared) {
	p.scope.params = map[string]*shared{}
	for _, e := range p.entries(node, "params", "{NAME: VALUE}") {
		name := e.key.text
		if !validName(name) || !wholeReference().MatchString("$"+name) {
			p.problems.add(e.key.place, "%q cannot name a param; start with a letter, and %s", name, nameRule)
			continue
		}
		own := &shared{value: p.fill(e.value), origin: origin{place: p.place.at(e.value), folder: p.scope.folder}}
		if given[name] != nil {
			own = given[name]
		}
		if override, ok := p.workflow.paramOverrides[p.scope.prefix+name]; ok {
			own = &override
		}
		own.name = p.scope.prefix + "params." + name
		p.scope.params[name] = own
		switch {
		case !isNull(own.value):
		case p.scope.outer == nil:
			p.problems.add(e.key.place, "param %q has no value; give it one, which --set %s=VALUE can replace", name, own.name)
		default:
			p.problems.add(p.scope.name.place, "%s%s needs the param %q; add with: {%[3]s: VALUE}", p.scope.about(), p.place.Source, name)
		}
	}
}

// fill returns a node with the shared values written in. In a workflow without params, a dollar is only text.
func (p *parser) fill(node *yaml.Node) *yaml.Node {
	if p.scope.params == nil || !p.spend(node) {
		return node
	}
	if node.Kind == yaml.ScalarNode {
		return p.fillText(node)
	}
	filled := *node
	filled.Content = slices.Clone(node.Content)
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; !isKey {
			filled.Content[i] = p.fill(child)
		}
	}
	return &filled
}

func (p *parser) fillText(node *yaml.Node) *yaml.Node {
	if !strings.Contains(node.Value, "$") {
		return node
	}
	filled := *node
	if match := wholeReference().FindStringSubmatch(node.Value); match != nil {
		if match[1] != "" {
			filled.Value = node.Value[1:]
			return &filled
		}
		if s := p.sharedValue(match[2]+match[3], node); s != nil {
			return p.copyTo(node, s.value, s.origin)
		}
		return node
	}
	filled.Value = innerReference().ReplaceAllStringFunc(node.Value, func(reference string) string {
		match := innerReference().FindStringSubmatch(reference)
		if match[1] != "" {
			return reference[1:]
		}
		s := p.sharedValue(match[2], node)
		if s == nil || !p.spend(s.value) {
			return reference
		}
		if s.value.Kind != yaml.ScalarNode {
			p.fail(node, "%s is a list or a mapping, so it cannot be part of a text; write $%s alone", s.name, match[2])
		}
		if strings.HasPrefix(node.Value, reference) { // the start of a path says what it is relative to
			p.workflow.origins[&filled] = p.originOf(s.value, s.origin)
		}
		return s.value.Value
	})
	return &filled
}

func (p *parser) sharedValue(name string, at *yaml.Node) *shared {
	name = strings.TrimPrefix(name, "params.")
	s := p.scope.params[name]
	if s == nil {
		p.fail(at, "unknown param %q%s (a param follows those that it uses, and $$ writes a dollar)", name, phrase.Suggest(name, p.scope.paramNames()))
		return nil
	}
	s.used = true
	return s
}

func (s *scope) paramNames() []string { return slices.Sorted(maps.Keys(s.params)) }

// copyTo copies a shared value to the place of a reference.
func (p *parser) copyTo(reference, value *yaml.Node, from origin) *yaml.Node {
	copied := *value
	copied.Line, copied.Column, copied.Content = reference.Line, reference.Column, nil
	p.workflow.origins[&copied] = p.originOf(value, from)
	if !p.spend(value) {
		return &copied
	}
	for _, child := range value.Content {
		copied.Content = append(copied.Content, p.copyTo(reference, child, from))
	}
	return &copied
}

// originOf follows a value that was handed on from param to param back to where it was written.
func (p *parser) originOf(value *yaml.Node, last origin) origin {
	if first, ok := p.workflow.origins[value]; ok {
		return first
	}
	return last
}

// spend counts a value against the limit, which params and includes could otherwise multiply their way past.
func (p *parser) spend(node *yaml.Node) bool {
	within := p.written <= maxValues
	p.written += 1 + len(node.Value)/64
	if within && p.written > maxValues {
		p.fail(node, "with its params and includes written out, the workflow has more than %d values", maxValues)
	}
	return p.written <= maxValues
}

// whence ends a message on a value that a step has from a param.
func (w *Workflow) whence(value *yaml.Node) string {
	if from, ok := w.origins[value]; ok && from.name != "" {
		return " (" + from.name + ", from " + from.place.String() + ")"
	}
	return ""
}

// overridingValue reads a param's value from the command line, where text needs no quotes.
func overridingValue(written string) *yaml.Node {
	if strings.IndexAny(written, `[{"`) == 0 {
		var reader parser
		if node := reader.document([]byte(written)); node != nil {
			return node
		}
	}
	if written == "" {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str"}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: written}
}

// rebased writes a path, or a list of them, from the workflow's folder and not from that of the file in which it stands.
func (w *Workflow) rebased(s *scope, value *yaml.Node) *yaml.Node {
	from, isShared := w.origins[value]
	if !isShared {
		from.folder = s.folder
	}
	moved := *value
	moved.Content = nil
	for _, item := range value.Content {
		moved.Content = append(moved.Content, w.rebased(s, item))
	}
	if value.Value != "" && !isNull(value) {
		moved.Value = pathFrom(from.folder, value.Value)
	}
	from.folder = ""
	w.origins[&moved] = from
	return &moved
}

// pathFrom joins a folder to a written path, unless that is absolute or starts at home.
func pathFrom(folder, written string) string {
	if folder == "" || folder == "." || path.IsAbs(written) || strings.HasPrefix(written, "~/") {
		return written
	}
	return path.Join(folder, written)
}
