package flow

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/phrase"
)

// scope is one use of a file: the workflow's own, or a block that it includes.
// A block's steps join the workflow under names that start with the block's.
type scope struct {
	name   word   // of the include
	prefix string // "chip1.", and empty for the workflow's own file
	file   string // from the workflow's folder
	folder string // of that file
	stated string // the name that the file gives itself
	outer  *scope

	params    map[string]*shared  // nil where the workflow's own file has none
	inputs    map[string][]source // the steps of the outer scope that each stands for
	resources []setting           // for each of its steps, after those of the outer scopes
}

func (s *scope) about() string { return fmt.Sprintf("include %q: ", strings.TrimSuffix(s.prefix, ".")) }

// allResources lists the settings of every scope around a step, the outermost first.
func (s *scope) allResources() []setting {
	if s == nil {
		return nil
	}
	return slices.Concat(s.outer.allResources(), s.resources)
}

// inclusion is what an include hands to its block.
type inclusion struct {
	inputs []wire
	with   []entry
}

var includeKeys = []string{"file", "in", "with"}

func (p *parser) include(name word, node *yaml.Node) {
	outer, place := p.scope, p.place
	block := &scope{name: name, prefix: outer.prefix + name.text + ".", outer: outer, params: map[string]*shared{}}
	if !validName(name.text) || name.text == "params" || slices.Contains(includeKeys, name.text) {
		p.problems.add(name.place, "%q cannot name an include; write NAME: {file: FILE}, and for the name %s", name.text, nameRule)
		return
	}
	file, given := p.inclusion(block, node)
	if file == nil {
		return
	}
	block.file = path.Clean(p.workflow.rebased(outer, file).Value)
	block.folder = path.Dir(block.file)
	root, source := p.included(block, file)
	if root == nil {
		return
	}
	values := map[string]*shared{}
	for _, e := range given.with {
		values[e.key.text] = &shared{value: e.value, origin: origin{place: place.at(e.value), folder: outer.folder}}
	}
	p.workflow.scopes[block.prefix] = block
	p.scope, p.place = block, Place{Source: source, Line: 1}
	p.file(root, given.inputs, values)
	p.scope, p.place = outer, place
	for _, e := range given.with {
		if block.params[e.key.text] == nil {
			p.problems.add(e.key.place, "%s%s has no param %q%s", block.about(), source, e.key.text, hint(e.key.text, block.paramNames()))
		}
	}
}

// inclusion reads an entry under "include", which may be the file's name alone.
func (p *parser) inclusion(block *scope, node *yaml.Node) (file *yaml.Node, given inclusion) {
	before := len(p.problems)
	var entries []entry
	if node.Kind == yaml.ScalarNode {
		file = node
	} else {
		entries = p.entries(node, strings.TrimSuffix(block.about(), ": "), "{file: FILE}")
	}
	for _, e := range entries {
		switch e.key.text {
		case "file":
			file = e.value
		case "in":
			given.inputs = p.wires(e.value, block.about())
		case "with":
			given.with = p.entries(e.value, block.about()+"with", "{PARAM: VALUE}")
		default:
			p.problems.add(e.key.place, "%sunknown key %q%s", block.about(), e.key.text, hint(e.key.text, includeKeys))
		}
	}
	if len(p.problems) > before || p.problems.full() {
		return nil, given
	}
	if file == nil || isNull(file) || file.Value == "" {
		p.problems.add(block.name.place, "%sit needs one file, as in {file: FILE}", block.about())
		return nil, given
	}
	return file, given
}

// included returns the document in a block's file, and that file's name in messages.
func (p *parser) included(block *scope, named *yaml.Node) (root *yaml.Node, source string) {
	const deepestInclude = 16
	w := p.workflow
	var chain []string
	for s := block.outer; s != nil; s = s.outer {
		chain = append(chain, s.file)
	}
	if slices.Contains(chain, block.file) || len(chain) > deepestInclude {
		p.fail(named, "%s%s includes itself, or lies more than %d includes deep", block.about(), block.file, deepestInclude)
		return nil, ""
	}
	source = w.whereIncluded(block.file)
	text, known := w.Included[block.file]
	if !known {
		var err error
		if text, err = readWorkflowFile(source); err != nil {
			p.fail(named, "%s%v", block.about(), err)
			return nil, ""
		}
		w.Included[block.file] = text
	}
	if !p.spend(&yaml.Node{Value: string(text), Line: named.Line, Column: named.Column}) {
		return nil, ""
	}
	if root = p.documents[block.file]; root != nil {
		return root, source
	}
	reader := parser{place: Place{Source: source, Line: 1}}
	root = reader.document(text)
	p.documents[block.file] = root
	for _, problem := range reader.problems {
		p.problems.add(problem.Place, "%s", problem.Text)
	}
	return root, source
}

// whereIncluded is the path of an included file, or of the copy that came in an archive.
func (w *Workflow) whereIncluded(file string) string {
	packed := filepath.Join(w.Dir, PackedName(filepath.Base(w.source), file))
	if isFile(packed) {
		return packed
	}
	start, rest := locate(w.Dir, file)
	return filepath.Join(start, rest)
}

// PackedName is where an archive keeps a file that its workflow includes.
// One from outside the workflow's folder goes into a folder beside the workflow.
func PackedName(workflowFile, included string) string {
	if filepath.IsLocal(included) && !strings.HasPrefix(included, "~/") {
		return included
	}
	folder := strings.TrimSuffix(workflowFile, filepath.Ext(workflowFile)) + ".included"
	return path.Join(folder, store.Sum([]byte(included))[:8]+"-"+path.Base(included))
}

func readWorkflowFile(name string) ([]byte, error) {
	info, err := os.Stat(name)
	if isMissing(err) {
		return nil, fmt.Errorf("there is no file %s%s", name, nearby(name))
	}
	if err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name a file in it", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
}

// inputs reads the names that a block lists, and binds each to the steps that its include gives.
func (p *parser) inputs(node *yaml.Node, given []wire) {
	block := p.scope
	block.inputs = map[string][]source{}
	var names []string
	if !isNull(node) {
		for _, item := range items(node) {
			names = append(names, p.word(item, "each of the inputs").text)
		}
	}
	if block.outer == nil && len(names) > 0 {
		p.fail(node, "a file with inputs is a block, which cannot run alone; in a workflow, write include: {NAME: {file: %s, in: {%s: STEP}}}", filepath.Base(p.place.Source), names[0])
	}
	misnamed := false
	for _, w := range given {
		if slices.Contains(names, w.input.text) {
			block.inputs[w.input.text] = w.from
			continue
		}
		misnamed = true
		p.problems.add(w.input.place, "%s%s has no input %q%s", block.about(), p.place.Source, w.input.text, phrase.Suggest(w.input.text, names))
	}
	for _, name := range names {
		if block.outer != nil && len(block.inputs[name]) == 0 && !misnamed {
			p.problems.add(block.name.place, "%s%s needs the input %q; add in: {%[3]s: STEP}", block.about(), p.place.Source, name)
		}
	}
}

// resolve gives the steps that a name means in this scope: those behind an input, or else one of its own.
func (s *scope) resolve(named source) []source {
	behind, isInput := s.inputs[named.text]
	if !isInput {
		named.text = s.prefix + named.text
		return []source{named}
	}
	sources := slices.Clone(behind)
	for i := range sources {
		sources[i].point = slices.Concat(sources[i].point, named.point)
	}
	return sources
}

// cutStep cuts the name of a step, which may lie in a block, off the front of a dotted name.
func (w *Workflow) cutStep(dotted string) (name, rest string, found bool) {
	block := w.scopeOf(dotted)
	name, rest, found = strings.Cut(dotted[len(block.prefix):], ".")
	return block.prefix + name, rest, found
}

// scopeOf is the innermost scope whose prefix a dotted name starts with.
func (w *Workflow) scopeOf(dotted string) *scope {
	for end := strings.LastIndex(dotted, "."); end >= 0; end = strings.LastIndex(dotted[:end], ".") {
		if block := w.scopes[dotted[:end+1]]; block != nil {
			return block
		}
	}
	return w.scopes[""]
}
