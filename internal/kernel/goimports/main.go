// Goimports is the kernel's "goimports -w FILE". It knows the packages that cells commonly
// use, so that those names are never mistaken, and the module cache is searched only for others.
package main

import (
	"bytes"
	"flag"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"log"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/imports"
)

// common lists packages by the start of their paths.
var common = map[string]string{
	"":                                  "cmp errors flag fmt math os slices sort strconv strings time",
	"github.com/laseflow/laseflow/pkg/": "figure flow/task h5 lattice notebook steps",
	"gonum.org/v1/":                     "gonum/floats gonum/mat gonum/stat plot plot/plotter plot/plotutil",
}

func main() {
	log.SetFlags(0)
	flag.Bool("w", true, "rewrite the file")
	flag.Parse()
	source, err := os.ReadFile(flag.Arg(0))
	if err == nil {
		source, err = withImports(flag.Arg(0), source)
	}
	if err == nil {
		err = os.WriteFile(flag.Arg(0), source, 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func withImports(name string, source []byte) ([]byte, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, source, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for prefix, list := range common {
		for rest := range strings.FieldsSeq(list) {
			if lacks(file, path.Base(rest)) {
				astutil.AddImport(positions, file, prefix+rest)
			}
		}
	}
	var text bytes.Buffer
	if err := format.Node(&text, positions, file); err != nil {
		return nil, err
	}
	return imports.Process(name, text.Bytes(), nil)
}

// lacks reports whether the file uses a name that it neither declares nor imports.
func lacks(file *ast.File, name string) bool {
	used := slices.ContainsFunc(file.Unresolved, func(id *ast.Ident) bool { return id.Name == name })
	return used && !slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		imported, _ := strconv.Unquote(spec.Path.Value)
		return spec.Name.String() == name || spec.Name == nil && path.Base(imported) == name
	})
}
