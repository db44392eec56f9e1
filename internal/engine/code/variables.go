package code

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// changing are the packages whose answers differ from one process to the next.
var changing = []string{"flag", "github.com/spf13/pflag", "os", "time", "math/rand", "math/rand/v2", "crypto/rand"}

func isInit(d *decl) bool {
	f, ok := d.node.(*ast.FuncDecl)
	return ok && f.Recv == nil && f.Name.Name == "init"
}

func isVariable(d *decl) bool {
	spec, ok := d.node.(*ast.ValueSpec)
	return ok && spec.Names[0].Obj != nil && spec.Names[0].Obj.Kind == ast.Var
}

// use is a declaration that mentions a package variable.
type use struct {
	variable *decl
	name     string // "gain", or "optics.Gain" for one of another package
	user     *decl
}

// uses lists the mentions of the variables reached so far, each variable's own declaration among them.
func (r *reach) uses() []use {
	var uses []use
	for _, user := range r.home.decls {
		globals(user, func(id *ast.Ident) {
			for _, variable := range r.home.byName[id.Name] {
				if r.decls[variable] && isVariable(variable) {
					uses = append(uses, use{variable, id.Name, user})
				}
			}
		})
	}
	return uses
}

// followVariables accounts for the values of the package variables that were reached.
// One that is set when the program runs is refused. One that holds a reference brings
// every declaration that mentions it, since any of those may write through it.
// A writer in turn brings the start-up code that calls it, which supplies its arguments.
func (r *reach) followVariables() error {
	for known := 0; known != len(r.decls); {
		known = len(r.decls)
		for _, u := range r.uses() {
			if isInit(u.user) {
				r.follow(u.user)
			}
		}
	}
	uses, writers := r.uses(), map[*decl]bool{}
	packages, _ := r.packages()
	for _, importPath := range slices.Sorted(maps.Keys(packages)) {
		if p := packages[importPath]; r.isUsers(p) {
			setters, err := p.setters()
			if err != nil {
				return err
			}
			uses = append(uses, r.usesOf(importPath, p, setters, writers)...)
		}
	}
	for _, u := range uses {
		if err := r.check(u); err != nil {
			return err
		}
		if sets(u.user, u.name) || !r.decls[u.user] && !isPlain(u.variable.node.(*ast.ValueSpec)) {
			writers[u.user] = true
		}
	}
	for _, d := range r.home.decls {
		if writers[d] || len(writers) > 0 && startsUp(d) && r.home.calls(d, writers, map[*decl]bool{}) {
			if outside := r.outsideValue(d); outside != "" {
				return fmt.Errorf("its function uses a variable that other code may set from %s, so no source shows its value; make it a parameter or a constant", outside)
			}
			r.follow(d)
		}
	}
	return nil
}

// closure lists what d reaches in its package, in the order of the source.
func (r *reach) closure(d *decl) []*decl {
	inner := &reach{home: r.home, decls: map[*decl]bool{}, imports: map[string]bool{}}
	inner.follow(d)
	return slices.SortedFunc(maps.Keys(inner.decls), func(a, b *decl) int { return int(a.node.Pos() - b.node.Pos()) })
}

// outsideValue names a flag, the arguments or the environment, if a writer that the function does not reach reads one.
func (r *reach) outsideValue(writer *decl) string {
	for _, d := range r.closure(writer) {
		for node := range ast.Preorder(d.node) {
			name, ok := node.(*ast.SelectorExpr)
			if !ok || r.decls[d] {
				continue
			}
			from, member := d.file.imports[types.ExprString(name.X)], name.Sel.Name
			if strings.HasSuffix(from, "flag") && member != "Parse" || from == "os" && slices.Contains([]string{"Args", "Getenv", "LookupEnv"}, member) {
				return types.ExprString(name)
			}
		}
	}
	return ""
}

// check refuses a use that gives a variable a value which no source shows.
func (r *reach) check(u use) (err error) {
	if u.user == u.variable || isInit(u.user) {
		err = r.settled(u.user)
	} else if at := r.home.fset.Position(u.user.node.Pos()); !r.decls[u.user] && sets(u.user, u.name) {
		err = fmt.Errorf("the code at %s:%d sets", at.Filename, at.Line)
	}
	if err != nil {
		return fmt.Errorf("its function uses the variable %s, which %w, so no source shows its value; make it a parameter or a constant", u.name, err)
	}
	return nil
}

// setters checks the variables of a package that is reached whole, and returns the declarations that set one.
func (p *pkg) setters() (map[*decl]bool, error) {
	whole, setters := &reach{home: p, decls: map[*decl]bool{}}, map[*decl]bool{}
	for _, d := range p.decls {
		whole.decls[d] = true
	}
	for _, u := range whole.uses() {
		if err := whole.check(u); err != nil {
			return nil, fmt.Errorf("in %s, %w", p.label, err)
		}
		setters[u.user] = setters[u.user] || sets(u.user, u.name)
	}
	return setters, nil
}

// usesOf lists the mentions of another package's variables, and adds to writers what names one of its setters.
func (r *reach) usesOf(importPath string, p *pkg, setters, writers map[*decl]bool) (uses []use) {
	for _, user := range r.home.decls {
		for node := range ast.Preorder(user.node) {
			name, ok := node.(*ast.SelectorExpr)
			if !ok || user.file.imports[types.ExprString(name.X)] != importPath {
				continue
			}
			for _, d := range p.byName[name.Sel.Name] {
				if isVariable(d) {
					uses = append(uses, use{d, types.ExprString(name), user})
				} else if p.calls(d, setters, map[*decl]bool{}) {
					writers[user] = true
				}
			}
		}
	}
	return uses
}

// startsUp reports whether d runs before any step does.
func startsUp(d *decl) bool {
	f, ok := d.node.(*ast.FuncDecl)
	return isInit(d) || isVariable(d) || ok && f.Name.Name == "main"
}

// calls reports whether d is among the targets, or calls one however indirectly. It knows a method by its name alone.
func (p *pkg) calls(d *decl, targets, seen map[*decl]bool) bool {
	if targets[d] || seen[d] {
		return targets[d]
	}
	seen[d] = true
	called := map[string]bool{}
	for node := range ast.Preorder(d.node) {
		if call, ok := node.(*ast.CallExpr); ok {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok {
				called[method.Sel.Name] = true
			} else if root := rootOf(call.Fun); root != nil {
				called[root.Name] = true
			}
		}
	}
	return slices.ContainsFunc(p.decls, func(callee *decl) bool {
		f, ok := callee.node.(*ast.FuncDecl)
		return ok && called[f.Name.Name] && p.calls(callee, targets, seen)
	})
}

// settled refuses an initialiser that calls, however indirectly, a package whose answers change.
func (r *reach) settled(initialiser *decl) error {
	for _, d := range r.closure(initialiser) {
		for node := range ast.Preorder(d.node) {
			if call, ok := node.(*ast.CallExpr); ok {
				if root := rootOf(call.Fun); root != nil && !isLocal(d.file, root) && slices.Contains(changing, d.file.imports[root.Name]) {
					return fmt.Errorf("comes from package %s", d.file.imports[root.Name])
				}
			}
		}
	}
	return nil
}

// isPlain reports whether a variable is a number or a string, which cannot be changed through a copy.
func isPlain(spec *ast.ValueSpec) bool {
	if id, ok := spec.Type.(*ast.Ident); ok {
		return slices.Contains([]string{"bool", "int", "int64", "float32", "float64", "string"}, id.Name)
	}
	return spec.Type == nil && !slices.ContainsFunc(spec.Values, func(e ast.Expr) bool {
		_, literal := e.(*ast.BasicLit)
		return !literal
	})
}

// sets reports whether d assigns to the package variable, or to a part of it, or takes its address.
func sets(d *decl, name string) bool {
	first, _, _ := strings.Cut(name, ".")
	isIt := func(e ast.Expr) bool {
		root := rootOf(e)
		return root != nil && root.Name == first && !isLocal(d.file, root) && strings.Contains(types.ExprString(e), name)
	}
	for node := range ast.Preorder(d.node) {
		var targets []ast.Expr
		switch node := node.(type) {
		case *ast.AssignStmt:
			targets = node.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{node.X}
		case *ast.RangeStmt:
			targets = []ast.Expr{node.Key, node.Value}
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				targets = []ast.Expr{node.X}
			}
		}
		if slices.ContainsFunc(targets, isIt) {
			return true
		}
	}
	return false
}
