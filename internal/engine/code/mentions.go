package code

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// mention is a declaration's use of a name that may stand at package level, in its own package or in another.
type mention struct {
	importPath string
	name       string

	optional    bool // the name may be something else, such as a struct's field or a built-in function
	set         bool // it, or a part of it, is assigned to or has its address taken
	called      bool // it, or something reached through it, is called
	withLiteral bool // that call has a string literal among its arguments
	inKind      bool // it is in the function that is handed to task.Define or notebook.Kind, which do not call it
}

func (m mention) String() string { return usualName(m.importPath) + "." + m.name }

// definesKind reports whether the name is that of a function whose last argument becomes a kind.
func (m mention) definesKind() bool {
	return m.name == "Define" && strings.HasSuffix(m.importPath, "/pkg/flow/task") ||
		m.name == "Kind" && strings.HasSuffix(m.importPath, "/pkg/notebook")
}

// mentions lists the names that d uses, in the order of the source.
func (d *decl) mentions() []mention {
	if d.mentioned == nil {
		finder := mentionFinder{decl: d, set: map[*ast.Ident]bool{}, calls: map[*ast.Ident]*ast.CallExpr{}, found: []mention{}}
		ast.Inspect(d.node, finder.visit)
		d.mentioned = finder.found
	}
	return d.mentioned
}

// mentionFinder walks a declaration. It meets a statement or a call before the identifiers in it.
type mentionFinder struct {
	*decl
	set   map[*ast.Ident]bool
	calls map[*ast.Ident]*ast.CallExpr
	kind  ast.Node // the last function that was handed over as a kind
	found []mention
}

func (f *mentionFinder) visit(node ast.Node) bool {
	for _, target := range targetsOf(node) {
		f.set[rootOf(target)] = true
	}
	switch node := node.(type) {
	case *ast.CallExpr:
		f.calls[rootOf(node.Fun)] = node
		if callee, ok := f.qualified(node.Fun); ok && callee.definesKind() && len(node.Args) > 0 {
			f.kind = node.Args[len(node.Args)-1]
		}
	case *ast.SelectorExpr:
		if m, ok := f.qualified(node); ok {
			f.add(m, rootOf(node))
		} else {
			ast.Inspect(node.X, f.visit)
		}
		return false
	case *ast.Ident:
		f.addUnqualified(node)
	}
	return true
}

// qualified recognises the name of something in an imported package.
func (f *mentionFinder) qualified(e ast.Expr) (mention, bool) {
	selector, ok := e.(*ast.SelectorExpr)
	if !ok {
		return mention{}, false
	}
	id, ok := selector.X.(*ast.Ident)
	if !ok || isLocal(f.file, id) || f.file.imports[id.Name] == "" {
		return mention{}, false
	}
	return mention{importPath: f.file.imports[id.Name], name: selector.Sel.Name}, true
}

func (f *mentionFinder) addUnqualified(id *ast.Ident) {
	function, _ := f.node.(*ast.FuncDecl)
	if isLocal(f.file, id) || id.Name == "_" || function != nil && id == function.Name {
		return
	}
	dotted := f.file.unnamedImports(".")
	optional := !f.file.free[id] || isPredeclared(id.Name) || len(dotted) > 0
	for _, importPath := range append(dotted, f.pkg.importPath) {
		f.add(mention{importPath: importPath, name: id.Name, optional: optional}, id)
	}
}

func (f *mentionFinder) add(m mention, id *ast.Ident) {
	m.set = f.set[id]
	m.inKind = f.kind != nil && f.kind.Pos() <= id.Pos() && id.Pos() < f.kind.End()
	if call := f.calls[id]; call != nil {
		m.called = true
		m.withLiteral = hasStringLiteral(call.Args)
	}
	f.found = append(f.found, m)
}

func isPredeclared(name string) bool { return types.Universe.Lookup(name) != nil }

func hasStringLiteral(arguments []ast.Expr) bool {
	for _, argument := range arguments {
		if literal, ok := argument.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			return true
		}
	}
	return false
}

// targetsOf lists what a node assigns to, or takes the address of.
func targetsOf(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.RangeStmt:
		return []ast.Expr{node.Key, node.Value}
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			return []ast.Expr{node.X}
		}
	}
	return nil
}

// isLocal reports whether id is declared inside a function or a type. It rests on the parser's
// own resolution, since go/types needs every import's source, which a binary does not have.
func isLocal(f *file, id *ast.Ident) bool {
	return id.Obj != nil && f.syntax.Scope.Lookup(id.Name) != id.Obj
}
