package code

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"hash"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// hash covers declarations in any order, so that moving one changes nothing.
func (p *pkg) hash(decls []*decl) (string, error) {
	sums := make(map[*decl]string, len(decls))
	callsC := false
	for _, d := range decls {
		h := sha256.New()
		if err := p.writeDecl(h, d); err != nil {
			return "", err
		}
		for _, m := range d.mentions() {
			if m.importPath != p.importPath {
				fmt.Fprintln(h, m.importPath)
			}
			callsC = callsC || m.importPath == "C"
		}
		sums[d] = short(h)
	}
	var inOrder []string
	for _, d := range p.decls { // the order of init functions and of variables does matter
		if sums[d] != "" && (isInit(d) || isVariable(d)) {
			inOrder = append(inOrder, sums[d])
		}
	}
	var blankImports []string
	for _, f := range p.files {
		blankImports = append(blankImports, f.unnamedImports("_")...)
	}
	blankImports = slices.DeleteFunc(blankImports, func(importPath string) bool { return importPath == "embed" })
	slices.Sort(blankImports)
	h := sha256.New()
	fmt.Fprint(h, slices.Sorted(maps.Values(sums)), inOrder, slices.Compact(blankImports))
	if callsC || p.hasAssembly() {
		if err := p.writeForeign(h); err != nil {
			return "", err
		}
	}
	return short(h), nil
}

func short(h hash.Hash) string { return fmt.Sprintf("%x", h.Sum(nil)[:16]) }

// writeTokens writes the tokens of a node. Layout leaves no trace: neither do
// comments, nor the comma or semicolon that a line break needs before a closing bracket.
func (p *pkg) writeTokens(w io.Writer, f *file, node ast.Node) {
	offsets := p.fset.File(node.Pos())
	text := f.text[offsets.Offset(node.Pos()):offsets.Offset(node.End())]
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var out []byte
	held := token.ILLEGAL
	for {
		_, tok, literal := s.Scan()
		if tok == token.EOF {
			break
		}
		if held != token.ILLEGAL && tok != token.RPAREN && tok != token.RBRACE && tok != token.RBRACK {
			out = append(out, held.String()...)
		}
		if held = token.ILLEGAL; tok == token.COMMA || tok == token.SEMICOLON {
			held = tok
			continue
		}
		if !tok.IsLiteral() {
			literal = tok.String()
		}
		out = append(append(out, literal...), 0)
	}
	_, _ = w.Write(out)
}

// writeDecl writes a declaration with those comments that the compiler reads, and the files that it embeds.
func (p *pkg) writeDecl(w io.Writer, d *decl) error {
	p.writeTokens(w, d.file, d.node)
	for _, group := range d.file.syntax.Comments {
		if group.Pos() < d.file.syntax.Package || group == d.doc {
			if err := p.writeDirectives(w, group); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pkg) writeDirectives(w io.Writer, group *ast.CommentGroup) error {
	for _, comment := range group.List {
		directive, ok := ast.ParseDirective(comment.Pos(), comment.Text)
		if !ok || directive.Tool != "go" || directive.Name == "generate" {
			continue
		}
		fmt.Fprintln(w, comment.Text)
		if directive.Name != "embed" {
			continue
		}
		patterns, err := directive.ParseArgs()
		if err != nil {
			return errPartial
		}
		for _, pattern := range patterns {
			names, _ := fs.Glob(p.source.files, path.Join(p.dir, strings.TrimPrefix(pattern.Arg, "all:")))
			if len(names) == 0 {
				return errPartial
			}
			if err := p.writeFiles(w, names); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeForeign writes the package's assembly and C, with the C in cgo comments.
func (p *pkg) writeForeign(w io.Writer) error {
	for _, f := range p.files {
		if f.imports["C"] != "C" {
			continue
		}
		for _, d := range f.syntax.Decls {
			if imports, ok := d.(*ast.GenDecl); ok && imports.Tok == token.IMPORT {
				fmt.Fprintf(w, "%q", imports.Doc.Text())
			}
		}
	}
	return p.writeFiles(w, p.others)
}

func (p *pkg) writeFiles(w io.Writer, names []string) error {
	for _, name := range names {
		if p.source.hashTree(w, name) != nil {
			return errPartial
		}
	}
	return nil
}
