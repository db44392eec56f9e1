package code

import (
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"
)

// function starts from a declared function, which the binary says is at line.
func (r *reach) function(name string, line int) error {
	if !slices.ContainsFunc(r.home.byName[name], func(d *decl) bool { return r.spans(d.node, line) }) {
		return errUnknown
	}
	return r.named(name)
}

// named starts from the declarations of a name.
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
			found, around = &decl{pkg: d.pkg, file: d.file, node: f}, d
		}
	}
	if found == nil {
		return errUnknown
	}
	r.followUnlisted(found)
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
			r.followUnlisted(&decl{pkg: around.pkg, file: around.file, node: d})
		}
	}
	return nil
}

// followUnlisted follows a part of a function, which is not among its package's declarations.
func (r *reach) followUnlisted(d *decl) {
	r.unlisted = append(r.unlisted, d)
	r.follow(d)
}
