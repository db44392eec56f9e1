package code

import (
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
)

// followVariables accounts for the values of the package variables that were reached. A writer is a
// declaration that may change one. Writers are followed, and so is the start-up code that reaches a
// writer, since that supplies its arguments. Both may reach further variables, such as a second name for a slice.
func (r *reach) followVariables() error {
	for known := 0; known != len(r.decls); {
		known = len(r.decls)
		writers := slices.DeleteFunc(r.programDecls(), func(d *decl) bool { return !r.mayWrite(d) })
		for _, d := range r.reaching(writers) {
			if isInit(d) || isVariable(d) {
				r.follow(d)
				r.startUp[d] = true
			}
			if isMain(d) {
				r.startUp[d] = true
			}
		}
		if err := r.checkSetters(writers); err != nil {
			return err
		}
		for _, d := range writers {
			if !isMain(d) {
				r.follow(d)
			}
		}
	}
	return r.checkStartUp()
}

// mayWrite reports whether d may change a variable that was reached, or one of a library that was.
// Any use of a reached variable that holds a reference may.
func (r *reach) mayWrite(d *decl) bool {
	for _, m := range d.mentions() {
		if v := r.variable(m); v != nil && v != d && !m.inKind && (m.set || !isPlain(v)) {
			return true
		}
		setsLibraryUp := m.set && r.foreign[m.importPath] && !r.build.isStandard(m.importPath)
		if setsLibraryUp && !m.inKind && r.isUsers(d.pkg) {
			return true
		}
	}
	return false
}

// variable returns the reached variable that m names, or nil.
func (r *reach) variable(m mention) *decl {
	for _, d := range r.declared(m) {
		if r.decls[d] && isVariable(d) {
			return d
		}
	}
	return nil
}

// reaching returns the targets and all that names one, however indirectly. A user's
// call into laseflow does not count, since none of its functions leaves a setting behind.
func (r *reach) reaching(targets []*decl) []*decl {
	found := map[*decl]bool{}
	for _, d := range targets {
		found[d] = true
	}
	namesOne := func(d *decl) bool {
		for _, m := range d.mentions() {
			for _, named := range r.declared(m) {
				if found[named] && !m.inKind && r.isUsers(named.pkg) == r.isUsers(d.pkg) {
					return true
				}
			}
		}
		return false
	}
	all := r.programDecls()
	for known := 0; known != len(found); {
		known = len(found)
		for _, d := range all {
			if !found[d] && namesOne(d) {
				found[d] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(d *decl) bool { return !found[d] })
}

// checkSetters refuses a variable that is set beside the function, by code that runs at a time which no source shows.
func (r *reach) checkSetters(writers []*decl) error {
	for _, d := range writers {
		if r.decls[d] || d.pkg != r.home {
			continue
		}
		for _, m := range d.mentions() {
			if m.set && !m.inKind && r.variable(m) != nil {
				at := d.pkg.fset.Position(d.node.Pos())
				return refusal(r.spelling(m), fmt.Sprintf("the code at %s:%d sets", at.Filename, at.Line))
			}
		}
	}
	return nil
}

// checkStartUp looks at where the reached variables get their values.
func (r *reach) checkStartUp() error {
	for _, d := range r.programDecls() {
		reachedVariable := r.decls[d] && isVariable(d)
		if !r.isOwn(d.pkg) || !reachedVariable && !r.startUp[d] {
			continue
		}
		if reachedVariable && r.sourceIsPartial && r.isUsers(d.pkg) && r.isOpen(d) {
			r.partial = true
		}
		if err := r.checkValues(d); err != nil {
			return err
		}
		if isMain(d) {
			r.dependOnMain()
		}
	}
	return nil
}

// checkValues looks for values from outside the program in what some start-up code reaches.
func (r *reach) checkValues(startUp *decl) error {
	for _, m := range r.ownMentions(startUp) {
		switch {
		case isMain(startUp) && isSetting(m):
			return fmt.Errorf("its function uses a variable that other code may set from %s, so no source shows its value; %s", m, advice)
		case !isMain(startUp) && m.called && slices.Contains(changingPackages, m.importPath):
			return refusal(r.subject(startUp), "comes from package "+m.importPath)
		case isSetting(m), isChance(m), r.readsFiles(m):
			r.doubt("it uses a variable that may be set from " + m.String())
		}
	}
	return nil
}

// dependOnMain deals with a main function that may change a reached variable. Before cli.Main it does
// so once, and the executable determines the value. In a notebook it may do so between two runs.
func (r *reach) dependOnMain() {
	r.partial = true
	if r.inNotebook {
		r.doubt("the cell may change a variable that it uses; make that a parameter or a constant")
	}
}

// isOpen reports whether a package without source might change a variable.
func (r *reach) isOpen(variable *decl) bool {
	if !isPlain(variable) || slices.ContainsFunc(variable.node.(*ast.ValueSpec).Names, (*ast.Ident).IsExported) {
		return true
	}
	return slices.ContainsFunc(variable.pkg.decls, func(d *decl) bool {
		return !isInit(d) && slices.ContainsFunc(d.mentions(), func(m mention) bool { return m.set && r.variable(m) == variable })
	})
}

// ownMentions lists the names that d uses, and those that they lead to in the function's package and the user's.
func (r *reach) ownMentions(d *decl) []mention {
	var all []mention
	seen := map[*decl]bool{d: true}
	for queue := []*decl{d}; len(queue) > 0; queue = queue[1:] {
		for _, m := range queue[0].mentions() {
			if m.inKind {
				continue
			}
			all = append(all, m)
			for _, named := range r.declared(m) {
				if !seen[named] && r.isOwn(named.pkg) {
					seen[named] = true
					queue = append(queue, named)
				}
			}
		}
	}
	return all
}

// programDecls lists the declarations of the packages that were entered and of the user's, in a fixed order.
func (r *reach) programDecls() []*decl {
	var all []*decl
	for _, importPath := range slices.Sorted(maps.Keys(r.program)) {
		all = append(all, r.program[importPath].decls...)
	}
	return all
}

const advice = "make it a parameter or a constant"

func refusal(variable, why string) error {
	return fmt.Errorf("its function uses the variable %s, which %s, so no source shows its value; %s", variable, why, advice)
}

// subject names the variable that a piece of start-up code declares or writes.
func (r *reach) subject(startUp *decl) string {
	for _, m := range r.ownMentions(startUp) {
		if r.variable(m) != nil {
			return r.spelling(m)
		}
	}
	return "_"
}

// spelling is how the function's own package writes a name.
func (r *reach) spelling(m mention) string {
	if m.importPath == r.home.importPath {
		return m.name
	}
	return m.String()
}

func isFunction(d *decl, name string) bool {
	f, ok := d.node.(*ast.FuncDecl)
	return ok && f.Recv == nil && f.Name.Name == name
}

func isInit(d *decl) bool { return isFunction(d, "init") }

func isMain(d *decl) bool { return isFunction(d, "main") }

func isVariable(d *decl) bool {
	spec, ok := d.node.(*ast.ValueSpec)
	return ok && spec.Names[0].Obj != nil && spec.Names[0].Obj.Kind == ast.Var
}

// isPlain reports whether a variable is a number or a string, which cannot be changed through a copy.
func isPlain(variable *decl) bool {
	spec := variable.node.(*ast.ValueSpec)
	if id, ok := spec.Type.(*ast.Ident); ok {
		return slices.Contains([]string{"bool", "int", "int64", "float32", "float64", "string"}, id.Name)
	}
	return spec.Type == nil && !slices.ContainsFunc(spec.Values, func(e ast.Expr) bool { return !isLiteral(e) })
}

func isLiteral(e ast.Expr) bool {
	if negative, ok := e.(*ast.UnaryExpr); ok && negative.Op == token.SUB {
		return isLiteral(negative.X)
	}
	_, ok := e.(*ast.BasicLit)
	return ok
}
