package code

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"hash"
	"maps"
	"path"
	"slices"
	"strings"
)

// errPartial says that the function was found, but not all that it reaches.
var errPartial = fmt.Errorf("%w: some of it is missing", errUnknown)

// reach collects what a function depends on.
type reach struct {
	sources []*source
	home    *pkg
	decls   map[*decl]bool  // in home
	imports map[string]bool // named by those
	partial bool            // a name is declared in no file that we have
}

func newReach(sources []*source, home string) (*reach, error) {
	p, err := load(sources, home)
	return &reach{sources: sources, home: p, decls: map[*decl]bool{}, imports: map[string]bool{}}, err
}

// function starts from a declared function, which the binary says is at line.
func (r *reach) function(name string, line int) error {
	if !slices.ContainsFunc(r.home.byName[name], func(d *decl) bool { return r.spans(d.node, line) }) {
		return errUnknown
	}
	return r.named(name)
}

func (r *reach) named(name string) error {
	if r.home.byName[name] == nil {
		return errUnknown
	}
	for _, d := range r.home.byName[name] {
		r.follow(d)
	}
	return nil
}

func (r *reach) spans(node ast.Node, line int) bool {
	return r.home.fset.Position(node.Pos()).Line <= line && line <= r.home.fset.Position(node.End()).Line
}

// literal starts from the function literal at a line.
func (r *reach) literal(fileName string, line int) error {
	const stepArguments = 3
	var found, around *decl
	for _, d := range r.home.decls {
		if path.Base(d.file.name) != fileName || !r.spans(d.node, line) {
			continue
		}
		for node := range ast.Preorder(d.node) {
			f, ok := node.(*ast.FuncLit)
			if !ok || !r.spans(f, line) || f.Type.Params.NumFields() != stepArguments || f.Type.Results.NumFields() != 2 {
				continue
			}
			if found != nil && r.spans(f.Type, line) && r.spans(found.node.(*ast.FuncLit).Type, line) {
				return fmt.Errorf("%s:%d has two function literals; give each a line of its own", fileName, line)
			}
			found, around = &decl{file: d.file, node: f}, d
		}
	}
	if found == nil {
		return errUnknown
	}
	r.follow(found)
	return r.followLocals(found, around)
}

// followLocals deals with what a literal takes from the function around it.
func (r *reach) followLocals(literal, around *decl) error {
	usesLocals := false
	for node := range ast.Preorder(literal.node) {
		id, ok := node.(*ast.Ident)
		if !ok || !isLocal(literal.file, id) || literal.node.Pos() <= id.Obj.Pos() && id.Obj.Pos() < literal.node.End() {
			continue
		}
		if _, typeParameter := id.Obj.Decl.(*ast.Field); id.Obj.Kind == ast.Var || typeParameter && id.Obj.Kind == ast.Typ {
			return fmt.Errorf("its function captures %s, whose value no source shows; make it a parameter or a constant", id.Name)
		}
		usesLocals = true
	}
	for node := range ast.Preorder(around.node) {
		if d, ok := node.(*ast.GenDecl); ok && usesLocals && d.Tok != token.VAR {
			r.follow(&decl{file: around.file, node: d})
		}
	}
	return nil
}

// isLocal reports whether id is declared inside a function or a type. It rests on the parser's
// own resolution, since go/types needs every import's source, which a binary does not have.
func isLocal(f *file, id *ast.Ident) bool {
	return id.Obj != nil && f.syntax.Scope.Lookup(id.Name) != id.Obj
}

// globals calls visit with each identifier in d that may name something at package level.
func globals(d *decl, visit func(*ast.Ident)) {
	var walk func(ast.Node) bool
	walk = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			ast.Inspect(node.X, walk)
			return false
		case *ast.Ident:
			method, _ := d.node.(*ast.FuncDecl)
			if !isLocal(d.file, node) && node.Name != "_" && (method == nil || node != method.Name) {
				visit(node)
			}
		}
		return true
	}
	ast.Inspect(d.node, walk)
}

func (r *reach) follow(d *decl) {
	if r.decls[d] {
		return
	}
	r.decls[d] = true
	dotted := false
	for name, importPath := range d.file.imports {
		if dot := strings.HasPrefix(name, ". "); dot || strings.HasPrefix(name, "_ ") {
			r.imports[importPath], dotted = true, dotted || dot
		}
	}
	globals(d, func(id *ast.Ident) {
		if importPath, ok := d.file.imports[id.Name]; ok {
			r.imports[importPath] = true
		} else if r.named(id.Name) != nil && d.file.free[id] && !dotted && types.Universe.Lookup(id.Name) == nil {
			r.partial = true
		}
	})
}

// identity hashes what was reached, and then the packages that it names.
func (r *reach) identity() (Identity, error) {
	if err := r.followVariables(); err != nil {
		return nil, err
	}
	if r.partial || r.sources[0].lacksFiles() {
		return nil, errPartial
	}
	own, err := r.home.hash(slices.Collect(maps.Keys(r.decls)))
	if err != nil {
		return nil, err
	}
	identity := Identity{r.home.label: own, "Go": linked().goVersion}
	if r.isUsers(r.home) && linked().choices != "" { // laseflow's own choose only a backend
		identity["the build flags"] = fmt.Sprintf("%.16x", sha256.Sum256([]byte(linked().choices)))
	}
	packages, foreign := r.packages()
	for importPath, p := range packages {
		label := p.label
		if r.isUsers(p) || p.label != p.dir {
			label = importPath // a user's pkg/nets is not ours
		}
		if identity[label], err = p.whole(); err != nil {
			return nil, err
		}
	}
	versions, err := linked().versions(foreign, r.sources)
	if versions != "" {
		identity["libraries"] = versions
	}
	return identity, err
}

// packages returns those that were named, transitively: the ones with source, and the import paths of the rest.
func (r *reach) packages() (known map[string]*pkg, foreign []string) {
	known = map[string]*pkg{}
	for queue := slices.Collect(maps.Keys(r.imports)); len(queue) > 0; queue = queue[1:] {
		p, err := load(r.sources, queue[0])
		if err != nil {
			foreign = append(foreign, queue[0])
			continue
		}
		known[queue[0]] = p
		for _, f := range p.files {
			for _, next := range f.imports {
				if !r.imports[next] {
					r.imports[next], queue = true, append(queue, next)
				}
			}
		}
	}
	return known, foreign
}

func (r *reach) isUsers(p *pkg) bool { return p.source != r.sources[len(r.sources)-1] }

// hash covers declarations in any order, so that moving one changes nothing.
func (p *pkg) hash(decls []*decl) (string, error) {
	sums := make(map[*decl]string, len(decls))
	var inOrder []string
	for _, d := range decls {
		h := sha256.New()
		if err := p.writeDecl(h, d); err != nil {
			return "", err
		}
		globals(d, func(id *ast.Ident) { fmt.Fprint(h, d.file.imports[id.Name]) })
		for _, name := range slices.Sorted(maps.Keys(d.file.imports)) {
			if strings.Contains(name, " ") {
				fmt.Fprint(h, name)
			}
		}
		sums[d] = short(h)
	}
	for _, d := range p.decls { // the order of init functions and of variables does matter
		if sums[d] != "" && (isInit(d) || isVariable(d)) {
			inOrder = append(inOrder, sums[d])
		}
	}
	h := sha256.New()
	fmt.Fprint(h, slices.Sorted(maps.Values(sums)), inOrder)
	err := p.writeForeign(h)
	return short(h), err
}

func short(h hash.Hash) string { return fmt.Sprintf("%x", h.Sum(nil)[:16]) }
