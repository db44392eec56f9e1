package code

import (
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
	"path"
	"strings"
)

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
