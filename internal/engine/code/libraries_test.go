package code

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow"
)

var update = flag.Bool("update", false, "write libraries.txt")

// listedPackage is a part of what "go list -json" prints.
type listedPackage struct {
	ImportPath string
	Module     *struct{ Path, Version string }
	Imports    []string
	Deps       []string
}

func (p listedPackage) isLibrary() bool { return p.Module != nil && p.Module.Path != laseflow.Module }

func listPackages(t *testing.T, system, processor string) map[string]listedPackage {
	list := exec.CommandContext(t.Context(), "go", "list", "-e", "-deps", "-json=ImportPath,Module,Imports,Deps", laseflow.Module+"/pkg/...")
	list.Env = append(list.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=1")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string]listedPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages[p.ImportPath] = p
	}
	return packages
}

// modulesByImport gives the modules behind each library package that laseflow imports, on any machine that it runs on.
func modulesByImport(t *testing.T) map[string][]string {
	modules := map[string][]string{}
	for _, machine := range []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"} {
		system, processor, _ := strings.Cut(machine, "/")
		packages := listPackages(t, system, processor)
		for _, ours := range packages {
			for _, imported := range ours.Imports {
				if ours.isLibrary() || !packages[imported].isLibrary() {
					continue
				}
				for _, name := range append(packages[imported].Deps, imported) {
					if p := packages[name]; p.isLibrary() {
						modules[imported] = append(modules[imported], p.Module.Path+"@"+p.Module.Version)
					}
				}
			}
		}
	}
	return modules
}

func TestTheTableOfLibrariesIsCurrent(t *testing.T) {
	modules := modulesByImport(t)
	var table strings.Builder
	for _, importPath := range slices.Sorted(maps.Keys(modules)) {
		slices.Sort(modules[importPath])
		fmt.Fprintln(&table, importPath, strings.Join(slices.Compact(modules[importPath]), " "))
	}
	if *update {
		if err := os.WriteFile("libraries.txt", []byte(table.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if table.String() != libraryTable {
		t.Error("libraries.txt is out of date, so more steps run again than need to; run make libraries")
	}
}

func TestOnlyTheModulesThatALibraryImportsCountWhileItsLineHolds(t *testing.T) {
	library := sourceOf("example.org/m", "-- go.mod --\nrequire (\na.org/fit v1.0.0\na.org/blas v1.0.0\na.org/log v1.0.0\n)")
	versions := func(linked map[string]string) string {
		b := build{main: "cell", modules: linked, table: "a.org/fit/line a.org/blas@v1.0.0 a.org/fit@v1.0.0\n"}
		sum, err := b.versions([]string{"a.org/fit/line"}, library)
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	usual := versions(nil)
	if versions(map[string]string{"a.org/log": "v1.1.0"}) != usual {
		t.Error("a module that it does not import counts")
	}
	newer := versions(map[string]string{"a.org/blas": "v1.1.0"})
	if newer == usual {
		t.Error("a module that it imports in turn does not count")
	}
	if versions(map[string]string{"a.org/blas": "v1.1.0", "a.org/log": "v1.1.0"}) == newer {
		t.Error("a module that the newer version may import does not count")
	}
}

func TestWithoutATableVersionsFollowWhatIsLinked(t *testing.T) {
	library := sourceOf("example.org/m", "-- go.mod --\nrequire example.org/lib v1.0.0")
	versions := func(imported string, modules map[string]string) string {
		sum, err := build{main: "cell", modules: modules}.versions([]string{imported}, library)
		if err != nil {
			return "unknown"
		}
		return sum
	}
	type linked = map[string]string
	usual := versions("example.org/lib/sub", linked{"example.org/lib": "v1.0.0"})
	if versions("example.org/lib", linked{"example.org/lib": "v1.0.0", "example.org/m": "", "other.org/x": "v2.0.0"}) != usual {
		t.Error("a program that links more modules does not share hits")
	}
	if versions("example.org/lib", linked{"example.org/lib": "v1.1.0"}) == usual {
		t.Error("a program that links a newer version shares hits")
	}
	if versions("other.org/x", linked{"other.org/x": "v2.0.0"}) == versions("other.org/x", linked{"other.org/x": "v2.0.1"}) {
		t.Error("the version of a user's own dependency does not count")
	}
	if got := versions("example.org/lib", linked{"example.org/lib": ""}); got != "unknown" {
		t.Errorf("a module from a folder was identified as %s", got)
	}
}
