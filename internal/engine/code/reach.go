package code

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"
)

// errPartial says that the function was found, but not all that it reaches.
var errPartial = fmt.Errorf("%w: some of it is missing", errUnknown)

// reach collects what a function depends on.
type reach struct {
	build   build
	sources []*source // the user's, if any, and then laseflow's
	home    *pkg      // the function's package

	// The program is the code that might write to a variable: the packages that were entered, and all of the user's.
	program         map[string]*pkg
	sourceIsPartial bool // the user's program has a package whose source is not here
	inNotebook      bool // it imports package notebook, so it may run a step more than once

	entered  map[*pkg]bool
	decls    map[*decl]bool
	unlisted []*decl         // those of decls that lie inside a function
	startUp  map[*decl]bool  // the init functions, variables and main that may write to a reached variable
	foreign  map[string]bool // the import paths of the packages without source

	selected map[member]bool    // by reached code
	waiting  map[member][]*decl // see followNamed

	partial  bool   // the source does not show all of the code
	whyAgain string // why not even the executable determines the result
}

func newReach(b build, sources []*source, home string) (*reach, error) {
	p, err := load(sources, home)
	if err != nil {
		return nil, err
	}
	r := &reach{
		build: b, sources: sources, home: p, program: map[string]*pkg{},
		entered: map[*pkg]bool{}, decls: map[*decl]bool{}, startUp: map[*decl]bool{}, foreign: map[string]bool{},
		selected: map[member]bool{}, waiting: map[member][]*decl{},
	}
	if r.isUsers(p) {
		r.addUsersPackage(b.main)
	}
	return r, nil
}

// addUsersPackage adds a package to the program if it is the user's, and then those that it imports.
func (r *reach) addUsersPackage(importPath string) {
	library := r.library().root
	if importPath == library+"/pkg/notebook" {
		r.inNotebook = true
	}
	if r.program[importPath] != nil || strings.HasPrefix(importPath+"/", library+"/") {
		return
	}
	p, err := load(r.sources, importPath)
	if err != nil {
		module := r.build.moduleOf(importPath)
		fromFolder := module != "" && r.build.modules[module] == ""
		r.sourceIsPartial = r.sourceIsPartial || fromFolder || importPath == r.build.main
		return
	}
	r.program[importPath] = p
	for _, imported := range p.imports() {
		r.addUsersPackage(imported)
	}
}

func (r *reach) library() *source { return r.sources[len(r.sources)-1] }

func (r *reach) isUsers(p *pkg) bool { return p.source != r.library() }

// isOwn reports whether p was written along with the function.
func (r *reach) isOwn(p *pkg) bool { return p == r.home || r.isUsers(p) }

// declared returns what a name stands for, if its package is part of the program.
func (r *reach) declared(m mention) []*decl {
	if p := r.program[m.importPath]; p != nil {
		return p.byName[m.name]
	}
	return nil
}

// doubt makes the function run every time. The first reason is kept.
func (r *reach) doubt(why string) { r.whyAgain = cmp.Or(r.whyAgain, why) }

// follow adds a declaration and all that it names.
func (r *reach) follow(d *decl) {
	if r.decls[d] {
		return
	}
	r.decls[d] = true
	r.enter(d.pkg.importPath)
	r.followSelected(d)
	for _, m := range d.mentions() {
		if m.importPath == "C" {
			r.followC(d.pkg)
			continue
		}
		p := r.enter(m.importPath)
		if p == nil {
			continue
		}
		if p.byName[m.name] == nil && !m.optional {
			r.partial = true
		}
		for _, named := range p.byName[m.name] {
			r.followNamed(named)
		}
	}
}

// enter adds what comes with any use of a package. It returns nil for one without source.
func (r *reach) enter(importPath string) *pkg {
	p, err := load(r.sources, importPath)
	if err != nil {
		r.foreign[importPath] = true
		return nil
	}
	if r.entered[p] {
		return p
	}
	r.entered[p] = true
	r.program[importPath] = p
	for _, f := range p.files {
		for _, blank := range f.unnamedImports("_") {
			r.enter(blank)
		}
	}
	switch {
	case p.hasLinkname(), r.isUsers(p) && p.hasOtherLanguages():
		r.partial = true // nothing shows that all of a user's headers and libraries are here
	case p.hasAssembly(): // which may name any declaration
		for _, d := range p.decls {
			r.follow(d)
		}
	}
	return p
}

// followC adds the functions that a package's C may call.
func (r *reach) followC(p *pkg) {
	isExport := func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//export ") }
	for _, d := range p.decls {
		if d.doc != nil && slices.ContainsFunc(d.doc.List, isExport) {
			r.follow(d)
		}
	}
}

// followInits adds the code that runs by itself in each package that was entered, since it may set a library up.
// Code that defines a kind is left out, or a package's kinds would all depend on each other.
func (r *reach) followInits() {
	for known := 0; known != len(r.decls); {
		known = len(r.decls)
		for _, d := range r.programDecls() {
			if r.entered[d.pkg] && runsForEffect(d) && !slices.ContainsFunc(r.ownMentions(d), mention.definesKind) {
				r.follow(d)
			}
		}
	}
}

// runsForEffect reports whether d is an init function, or a call whose value is dropped, as in var _ = register().
func runsForEffect(d *decl) bool {
	if isInit(d) {
		return true
	}
	return slices.Contains(d.pkg.byName["_"], d) && slices.ContainsFunc(d.mentions(), func(m mention) bool { return m.called })
}

// identity completes the reach from where it was started, and hashes it package by package.
func (r *reach) identity() (Identity, error) {
	r.checkReading()
	if err := r.followVariables(); err != nil {
		return nil, err
	}
	if r.whyAgain != "" {
		return Identity{everyTime: r.whyAgain}, nil
	}
	r.followInits()
	if r.partial || r.sources[0].lacksFiles() {
		return nil, errPartial
	}
	identity := Identity{"Go": r.build.goVersion}
	if r.isUsers(r.home) && r.build.choices != "" { // laseflow's own choose only a backend
		identity["the build flags"] = fmt.Sprintf("%.16x", sha256.Sum256([]byte(r.build.choices)))
	}
	byPackage := map[*pkg][]*decl{}
	for d := range r.decls {
		byPackage[d.pkg] = append(byPackage[d.pkg], d)
	}
	for p, decls := range byPackage {
		sum, err := p.hash(decls)
		if err != nil {
			return nil, err
		}
		identity[r.label(p)] = sum
	}
	versions, err := r.build.versions(slices.Collect(maps.Keys(r.foreign)), r.library())
	if versions != "" {
		identity["libraries"] = versions
	}
	return identity, err
}

// label is how an identity, and so a message, names a package.
func (r *reach) label(p *pkg) string {
	name := p.files[0].syntax.Name.Name
	switch {
	case p == r.home && (p.dir == "." || name == "main"):
		return "package " + name
	case r.isUsers(p) || p.dir == ".":
		return p.importPath // a user's pkg/nets is not ours
	}
	return p.dir
}
