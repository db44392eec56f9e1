package flow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/phrase"
)

// Load reads the workflow in a file.
func Load(path string) (*Workflow, error) {
	text, err := readWorkflowFile(path)
	if err != nil {
		return nil, Problemf("%v", err)
	}
	return Parse(path, text)
}

// Parse reads the text of the workflow file at path. Its name is the file's, unless it states one.
func Parse(path string, text []byte) (*Workflow, error) { return ParseWith(path, text, nil) }

// ParseWith is Parse with the [Workflow.Included] of an earlier reading, whatever those files hold now.
func ParseWith(path string, text []byte, included map[string][]byte) (*Workflow, error) {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if !validName(name) {
		name = regexp.MustCompile(`[^\pL\pN_-]+`).ReplaceAllString(name, "-")
	}
	w := New(name, filepath.Dir(path))
	w.source, w.Text = path, text
	maps.Copy(w.Included, included)
	reader := parser{place: Place{Source: path, Line: 1}}
	if w.root = reader.document(text); w.root == nil {
		return w, reader.problems
	}
	err := w.read()
	w.Name = cmp.Or(w.scopes[""].stated, w.Name)
	return w, err
}

// read makes the steps afresh from what was written and added, with the params as they are now set.
func (w *Workflow) read() error {
	w.clear()
	p := parser{workflow: w, scope: w.scopes[""], place: Place{Source: w.source, Line: 1}, documents: map[string]*yaml.Node{}}
	if w.root != nil {
		w.Account.File = filepath.Base(w.source)
		p.file(w.root, nil, nil)
		w.partShown()
	}
	for _, e := range w.added {
		p.place = e.key.place
		p.step(e.key, p.fill(e.value))
	}
	return p.problems.orNil()
}

type parser struct {
	workflow *Workflow
	scope    *scope
	place    Place
	problems Problems
	ranged   int // values that ranges have been written out to
	links    int // from a step or an include to its inputs
	written  int // values that params and includes have been written out to

	documents map[string]*yaml.Node // of the included files, each parsed once
}

func (p *parser) fail(node *yaml.Node, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if p.workflow != nil {
		text += p.workflow.whence(node)
	}
	p.problems.add(p.place.at(node), "%s", text)
}

// document returns the one YAML document in text, with its aliases replaced.
func (p *parser) document(text []byte) *yaml.Node {
	if len(text) > MaxFileBytes {
		p.problems.add(Place{Source: p.place.Source}, "a workflow file may have at most %d MiB", MaxFileBytes>>20)
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			p.problems.add(p.place, "it is empty; a workflow needs steps")
			return nil
		case errors.Is(err, io.EOF):
			if budget := maxValues; !inline(root, &budget, 0) {
				p.problems.add(p.place, "with its aliases written out it has more than %d values, or contains itself", maxValues)
				return nil
			}
			return root
		case err != nil:
			p.syntax(err, text)
			return nil
		case isNull(document.Content[0]):
		case root != nil:
			p.fail(&document, "a second YAML document starts here; a file holds one workflow")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

// inline replaces aliases with what they stand for, and reports whether the whole stays within budget.
func inline(node *yaml.Node, budget *int, depth int) bool {
	const deepest = 50
	if *budget -= 1 + len(node.Value)/64; *budget < 0 || depth > deepest {
		return false
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if !inline(node.Content[i], budget, depth+1) {
			return false
		}
	}
	return true
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// entry is one key of a mapping and its value.
type entry struct {
	key   word
	value *yaml.Node
}

// entries lists a mapping, with what its << key merges in. Nothing counts as an empty one.
func (p *parser) entries(node *yaml.Node, what, example string) []entry {
	if node.Kind != yaml.MappingNode {
		if !isNull(node) {
			p.fail(node, "%s must be a mapping, as in %s", what, example)
		}
		return nil
	}
	var entries, merged []entry
	lines := make(map[string]int, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if first, taken := lines[key.Value]; taken {
			p.fail(key, "%s: %q is a duplicate of line %d; rename or remove one", what, key.Value, first)
			continue
		}
		lines[key.Value] = key.Line
		if key.Tag != "!!merge" {
			entries = append(entries, entry{p.word(key, "a key"), value})
			continue
		}
		for _, source := range items(value) {
			merged = append(merged, p.entries(source, "what << merges", example)...)
		}
	}
	for _, e := range merged {
		if _, taken := lines[e.key.text]; !taken {
			lines[e.key.text], entries = 0, append(entries, e)
		}
	}
	return entries
}

// items is a list's entries, or else the one value.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

func (p *parser) word(node *yaml.Node, what string) word {
	if node.Kind != yaml.ScalarNode || node.Value == "" {
		p.fail(node, "%s must be a name", what)
	}
	return word{node.Value, p.place.at(node)}
}

var fileKeys = []string{"name", "title", "description", "credits", "results", "params", "inputs", "resources", "include", "steps"}

// file reads a workflow, or a block with the inputs and values that its include gives.
func (p *parser) file(node *yaml.Node, inputs []wire, values map[string]*shared) {
	entries := p.entries(node, "a workflow", "steps: {NAME: {use: KIND}}")
	declared := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for _, e := range entries { // these two come first, wherever they stand
		switch e.key.text {
		case "params":
			p.params(e.value, values)
		case "inputs":
			declared = e.value
		}
	}
	p.inputs(declared, inputs)
	before := len(p.workflow.steps)
	for _, e := range entries {
		p.section(e)
	}
	for _, s := range p.workflow.steps[before:] {
		if block := p.workflow.scopes[s.name.text+"."]; block != nil && s.scope == p.scope {
			p.problems.add(block.name.place, "%sa step has that name too; rename one", block.about())
		}
	}
	if len(p.workflow.steps) == before && len(p.problems) == 0 {
		p.fail(node, "a workflow needs steps")
	}
}

func (p *parser) section(e entry) {
	switch key := e.key.text; {
	case key == "name":
		if p.scope.stated = p.word(e.value, "name").text; !validName(p.scope.stated) {
			p.fail(e.value, "%q cannot name a workflow, since it names a folder too; %s", p.scope.stated, nameRule)
		}
	case key == "steps":
		for _, s := range p.entries(p.fill(e.value), "steps", "NAME: {use: KIND}, a step to a line and with no dash before it") {
			p.step(s.key, s.value)
		}
	case key == "include":
		for _, block := range p.entries(p.fill(e.value), "include", "{NAME: {file: FILE}}, where NAME goes before the names of the file's steps") {
			p.include(block.key, block.value)
		}
	case key == "resources":
		p.scope.resources = p.resources(p.fill(e.value), "")
	case key == "params" || key == "inputs":
	case strings.HasPrefix(key, "x-"): // for anchors
	case key != "description" && len(e.value.Content) > 0 && e.value.Content[0].Value == "use":
		p.problems.add(e.key.place, `%q looks like a step; indent it under "steps:"`, key)
	case key == "title" || key == "description" || key == "credits" || key == "results":
		p.account(e)
	default:
		p.problems.add(e.key.place, "unknown key %q%s", key, hint(key, fileKeys))
	}
}

// wires reads what stands under "in".
func (p *parser) wires(node *yaml.Node, about string) []wire {
	var wires []wire
	for _, input := range p.entries(node, about+"in", "{INPUT: STEP}") {
		w := wire{input: input.key, listed: input.value.Kind == yaml.SequenceNode}
		for _, from := range items(input.value) {
			w.from = append(w.from, p.sources(from, about+"input "+strconv.Quote(input.key.text))...)
			if p.links+len(w.from) > maxLinks {
				p.problems.add(input.key.place, "%sit brings the workflow to more than %d links between steps", about, maxLinks)
				return nil
			}
		}
		p.links += len(w.from)
		wires = append(wires, w)
	}
	return wires
}

var stepKeys = []string{"use", "in", "with", "sweep", "resources", "description"}

func (p *parser) step(name word, node *yaml.Node) {
	s := &step{name: word{p.scope.prefix + name.text, name.place}, scope: p.scope}
	if !validName(name.text) {
		p.problems.add(name.place, "%q cannot name a step; %s", name.text, nameRule)
	}
	if _, isInput := p.scope.inputs[name.text]; isInput || p.workflow.byName[s.name.text] != nil {
		p.problems.add(name.place, "there is already a step or an input %q", name.text)
		return
	}
	if slices.Contains(stepKeys, name.text) && !slices.ContainsFunc(node.Content, func(key *yaml.Node) bool { return key.Value == "use" }) {
		p.problems.add(name.place, "%q stands where a step's name should; indent it further than the name of its step", name.text)
		return
	}
	before := len(p.problems)
	for _, e := range p.entries(node, "step "+strconv.Quote(name.text), "{use: KIND}") {
		switch what := s.about() + e.key.text; e.key.text {
		case "use":
			s.use = p.word(e.value, what)
		case "in":
			s.inputs = p.wires(e.value, s.about())
		case "with":
			for _, param := range p.entries(e.value, what, "{PARAMETER: VALUE}") {
				s.with = append(s.with, setting{param: param.key, value: param.value})
			}
		case "sweep":
			p.sweep(s, e.value)
		case "description":
			s.description = p.prose(e.value, what)
		case "resources":
			s.resources = p.resources(e.value, s.about())
		default:
			advice := hint(e.key.text, stepKeys)
			if strings.HasPrefix(advice, "; choose") {
				advice += `; a parameter goes under "with", and an input under "in"`
			}
			p.problems.add(e.key.place, "%sunknown key %q%s", s.about(), e.key.text, advice)
		}
	}
	if s.use.text == "" && len(p.problems) == before {
		p.problems.add(name.place, "%sit needs a kind, as in {use: KIND}", s.about())
	}
	if len(p.problems) == before {
		p.workflow.steps, p.workflow.byName[s.name.text] = append(p.workflow.steps, s), s
	}
}

// hint is Suggest for a key, which YAML makes of some slips in a value.
func hint(key string, known []string) string {
	_, notNumber := strconv.ParseFloat(key, 64)
	switch suggestion := phrase.Suggest(key, known); {
	case notNumber == nil:
		return "; write a decimal point, not a comma; none between thousands; and a list in [brackets]"
	case strings.ContainsAny(key, ":="):
		return "; write a colon and a space after a name"
	case strings.HasSuffix(suggestion, "?") || isWord(key, "-"):
		return suggestion
	}
	return "; put quotes around text with a comma in it, and a list in [brackets]"
}
