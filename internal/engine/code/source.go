package code

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// source is a tree of packages.
type source struct {
	root        string // the import path of its top folder
	builtIn     string // that folder as the compiler named it, with its slash; only for a user's source
	files       fs.FS
	packages    map[string]*pkg
	fingerprint func() string // changes with any byte that an identity can depend on
}

func newSource(root string, files fs.FS) *source {
	s := &source{root: root, files: files, packages: map[string]*pkg{}}
	s.fingerprint = sync.OnceValue(func() string {
		h := sha256.New()
		_, _ = io.WriteString(h, root)
		if err := s.hashTree(h, "."); err != nil {
			fmt.Fprint(h, err)
		}
		return fmt.Sprintf("%x", h.Sum(nil))
	})
	return s
}

// lacksFiles reports whether a package here was compiled with a file that is not here.
// No name would show that, if the file holds only methods or init functions.
func (s *source) lacksFiles() bool {
	return s.builtIn != "" && slices.ContainsFunc(compiledFiles(), func(compiled string) bool {
		name, under := strings.CutPrefix(compiled, s.builtIn)
		if !under || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return false
		}
		beside, _ := fs.Glob(s.files, path.Join(path.Dir(name), "*.go"))
		return len(beside) > 0 && !slices.Contains(beside, name)
	})
}

// hashTree writes the names and bytes of the files at or under name, tests aside.
func (s *source) hashTree(w io.Writer, name string) error {
	buffer := make([]byte, 32<<10)
	return fs.WalkDir(s.files, name, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := s.files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%q %d\n", name, info.Size())
		_, err = io.CopyBuffer(w, file, buffer)
		return err
	})
}

// pkg is a parsed package.
type pkg struct {
	source     *source
	importPath string
	dir        string
	fset       *token.FileSet
	files      []*file
	others     []string           // assembly and C
	decls      []*decl            // all but imports
	byName     map[string][]*decl // a method stands under its receiver's name

	inInterfaces map[string]bool              // the names of the methods in its interfaces
	commented    map[string]map[string]string // what comments has returned
}

type file struct {
	name    string
	text    []byte
	syntax  *ast.File
	imports map[string]string   // path by the name that the file uses
	free    map[*ast.Ident]bool // identifiers that the file does not declare
}

// decl is a function, a method, a group of constants, or one variable or type declaration.
type decl struct {
	pkg       *pkg
	file      *file
	node      ast.Node
	doc       *ast.CommentGroup
	mentioned []mention // once they have been asked for
}

// unnamedImports lists the file's imports that are written with "." or with "_".
func (f *file) unnamedImports(mark string) []string {
	var paths []string
	for _, spec := range f.syntax.Imports {
		if spec.Name != nil && spec.Name.Name == mark {
			importPath, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, importPath)
		}
	}
	return paths
}

func (p *pkg) imports() []string {
	var paths []string
	for _, f := range p.files {
		for _, spec := range f.syntax.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, importPath)
		}
	}
	return paths
}

func (p *pkg) hasAssembly() bool {
	return slices.ContainsFunc(p.others, func(name string) bool { return strings.EqualFold(path.Ext(name), ".s") })
}

// hasOtherLanguages also sees assembly and C whose files were not embedded.
func (p *pkg) hasOtherLanguages() bool {
	lacksBody := func(d *decl) bool {
		f, ok := d.node.(*ast.FuncDecl)
		return ok && f.Body == nil
	}
	return len(p.others) > 0 || slices.Contains(p.imports(), "C") || slices.ContainsFunc(p.decls, lacksBody)
}

// hasLinkname reports whether a name here may stand for code anywhere in the program.
func (p *pkg) hasLinkname() bool {
	return slices.ContainsFunc(p.files, func(f *file) bool { return bytes.Contains(f.text, []byte("\n//go:linkname ")) })
}

// load parses the package with an import path, from the first source that has it.
func load(sources []*source, importPath string) (*pkg, error) {
	for _, s := range sources {
		dir, ok := strings.CutPrefix(importPath+"/", s.root+"/")
		if !ok {
			continue
		}
		if s.packages[importPath] == nil {
			p, err := s.parse(importPath, path.Clean(dir))
			if err != nil {
				continue
			}
			s.packages[importPath] = p
		}
		return s.packages[importPath], nil
	}
	return nil, errUnknown
}

func (s *source) parse(importPath, dir string) (*pkg, error) {
	entries, err := fs.ReadDir(s.files, dir)
	if err != nil {
		return nil, err
	}
	p := &pkg{source: s, importPath: importPath, dir: dir, fset: token.NewFileSet(), byName: map[string][]*decl{}, inInterfaces: map[string]bool{},
		commented: map[string]map[string]string{}}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch ext := path.Ext(name); {
		case slices.Contains([]string{".s", ".S", ".c", ".h", ".cc", ".cpp", ".hpp", ".f90", ".syso"}, ext):
			p.others = append(p.others, name)
		case ext == ".go" && !strings.HasSuffix(name, "_test.go"):
			if err := p.add(name); err != nil {
				return nil, err
			}
		}
	}
	if len(p.files) == 0 {
		return nil, errUnknown
	}
	p.joinAliases()
	return p, nil
}

func (p *pkg) add(name string) error {
	text, err := fs.ReadFile(p.source.files, name)
	if err != nil {
		return err
	}
	syntax, err := parser.ParseFile(p.fset, name, text, parser.ParseComments)
	if err != nil {
		return err
	}
	f := &file{name: name, text: text, syntax: syntax, imports: map[string]string{}, free: map[*ast.Ident]bool{}}
	p.files = append(p.files, f)
	p.noteInterfaces(f)
	for _, id := range syntax.Unresolved {
		f.free[id] = true
	}
	for _, spec := range syntax.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name == nil {
			f.imports[usualName(importPath)] = importPath
		} else {
			f.imports[spec.Name.Name] = importPath
		}
	}
	for _, d := range syntax.Decls {
		p.index(f, d)
	}
	return nil
}

// usualName is the name that a package has by convention: yaml for go.yaml.in/yaml/v3 and gopkg.in/yaml.v3.
func usualName(importPath string) string {
	dir, name := path.Split(importPath)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && dir != "" {
		name = path.Base(dir)
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "go-"), ".")
	return name
}

func (p *pkg) index(f *file, node ast.Decl) {
	declare := func(node ast.Node, doc *ast.CommentGroup, names ...*ast.Ident) {
		d := &decl{pkg: p, file: f, node: node, doc: doc}
		p.decls = append(p.decls, d)
		for _, name := range names {
			p.byName[name.Name] = append(p.byName[name.Name], d)
		}
	}
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Recv == nil {
			declare(node, node.Doc, node.Name)
		} else if receiver := rootOf(node.Recv.List[0].Type); receiver != nil {
			declare(node, node.Doc, receiver)
		}
	case *ast.GenDecl:
		var constants []*ast.Ident
		for _, spec := range node.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				declare(spec, nil, spec.Name)
			case *ast.ValueSpec:
				switch {
				case node.Tok == token.CONST && (len(spec.Values) == 0 || countsOnIota(node)):
					constants = append(constants, spec.Names...)
				case spec.Doc != nil:
					declare(spec, spec.Doc, spec.Names...)
				default:
					declare(spec, node.Doc, spec.Names...)
				}
			}
		}
		if len(constants) > 0 {
			declare(node, nil, constants...)
		}
	}
}

// countsOnIota reports whether the values in a group of constants depend on their places in it.
func countsOnIota(group *ast.GenDecl) bool {
	for node := range ast.Preorder(group) {
		if id, ok := node.(*ast.Ident); ok && id.Name == "iota" {
			return true
		}
	}
	return false
}

// rootOf is the x of x, *x, x.f, x[i] and x[i:j], or nil.
func rootOf(e ast.Expr) *ast.Ident {
	switch e := e.(type) {
	case *ast.Ident:
		return e
	case *ast.StarExpr:
		return rootOf(e.X)
	case *ast.ParenExpr:
		return rootOf(e.X)
	case *ast.SelectorExpr:
		return rootOf(e.X)
	case *ast.IndexExpr:
		return rootOf(e.X)
	case *ast.IndexListExpr:
		return rootOf(e.X)
	case *ast.SliceExpr:
		return rootOf(e.X)
	}
	return nil
}

// comments returns the comment on each field of a struct type.
func (p *pkg) comments(typeName string) map[string]string {
	if known, ok := p.commented[typeName]; ok {
		return known
	}
	comments := map[string]string{}
	p.commented[typeName] = comments
	for _, d := range p.byName[typeName] {
		if spec, ok := d.node.(*ast.TypeSpec); ok {
			for node := range ast.Preorder(spec) {
				if f, ok := node.(*ast.Field); ok {
					for _, name := range f.Names {
						comments[name.Name] = strings.Join(strings.Fields(f.Doc.Text()+f.Comment.Text()), " ")
					}
				}
			}
		}
	}
	return comments
}
