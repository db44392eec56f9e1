package code

import (
	"go/ast"
	"slices"
)

// member is the name of a field or a method, as one package's code uses it.
type member struct {
	pkg  *pkg
	name string
}

// followNamed follows what a name stands for. A type's name stands for its methods too, which covers
// every call through an interface, a type parameter or reflection. None of those can call a method
// that is unexported and in no interface, so such a one waits until reached code selects its name.
func (r *reach) followNamed(d *decl) {
	method, ok := d.node.(*ast.FuncDecl)
	if !ok || method.Recv == nil || method.Name.IsExported() || d.pkg.inInterfaces[method.Name.Name] {
		r.follow(d)
		return
	}
	m := member{d.pkg, method.Name.Name}
	if r.selected[m] {
		r.follow(d)
	} else if !slices.Contains(r.waiting[m], d) {
		r.waiting[m] = append(r.waiting[m], d)
	}
}

// followSelected follows the waiting methods whose names d selects.
func (r *reach) followSelected(d *decl) {
	for node := range ast.Preorder(d.node) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		m := member{d.pkg, selector.Sel.Name}
		r.selected[m] = true
		for _, method := range r.waiting[m] {
			r.follow(method)
		}
	}
}

// noteInterfaces notes the methods that a file's interfaces declare.
func (p *pkg) noteInterfaces(f *file) {
	for node := range ast.Preorder(f.syntax) {
		if declared, ok := node.(*ast.InterfaceType); ok {
			for _, method := range declared.Methods.List {
				for _, name := range method.Names {
					p.inInterfaces[name.Name] = true
				}
			}
		}
	}
}

// joinAliases lists the methods that are declared on an alias under the type that it stands for, too.
func (p *pkg) joinAliases() {
	for _, d := range p.decls {
		method, ok := d.node.(*ast.FuncDecl)
		if !ok || method.Recv == nil {
			continue
		}
		target := p.aliased(rootOf(method.Recv.List[0].Type))
		for target != nil && !slices.Contains(p.byName[target.Name], d) {
			p.byName[target.Name] = append(p.byName[target.Name], d)
			target = p.aliased(target)
		}
	}
}

// aliased returns the name for which id is an alias, or nil.
func (p *pkg) aliased(id *ast.Ident) *ast.Ident {
	if id == nil {
		return nil
	}
	for _, d := range p.byName[id.Name] {
		if spec, ok := d.node.(*ast.TypeSpec); ok && spec.Assign.IsValid() {
			return rootOf(spec.Type)
		}
	}
	return nil
}
