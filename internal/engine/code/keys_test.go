package code

import (
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/go/packages"

	"github.com/laseflow/laseflow"
	"github.com/laseflow/laseflow/internal/kinds"
)

// functions lists the shipped kinds' functions by the kinds' names, and their adapters.
func functions() map[string]reflect.Value {
	all := map[string]reflect.Value{}
	for _, kind := range kinds.All() {
		all[kind.Name] = kind.Func
		if kind.Adapter.IsValid() {
			all[kind.Name+"'s adapter"] = kind.Adapter
		}
	}
	return all
}

func identities(t *testing.T, library *Library) map[string]Identity {
	t.Helper()
	all := map[string]Identity{}
	for name, function := range functions() {
		identity, err := library.Func(function, nil, noMemo)
		if err != nil || identity["Go"] == "" {
			t.Fatalf("%s is not identified from source: %v, %v", name, identity, err)
		}
		all[name] = identity
	}
	return all
}

// changed lists the kinds that run again when laseflow is upgraded to the given library.
func changed(t *testing.T, upgraded *Library) []string {
	t.Helper()
	if shippedIdentities == nil {
		shippedIdentities = identities(t, New(laseflow.Module, laseflow.Source))
	}
	after := identities(t, upgraded)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(kind string) bool { return maps.Equal(shippedIdentities[kind], after[kind]) })
}

var shippedIdentities map[string]Identity

// edited is laseflow with a replacement made in the files whose paths begin in one of the given ways.
func edited(t *testing.T, pattern, replacement string, places ...string) *Library {
	t.Helper()
	files, untouched := fstest.MapFS{}, slices.Clone(places)
	err := fs.WalkDir(laseflow.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(name, "/testdata/") {
			return err
		}
		text, err := fs.ReadFile(laseflow.Source, name)
		isHere := func(place string) bool { return strings.HasPrefix(name, place) }
		if slices.ContainsFunc(places, isHere) {
			text = regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement))
			untouched = slices.DeleteFunc(untouched, isHere)
		}
		files[name] = &fstest.MapFile{Data: text}
		return err
	})
	if err != nil || len(untouched) > 0 {
		t.Fatalf("%v are not there: %v", untouched, err)
	}
	return New(laseflow.Module, files)
}

// editing adds a statement to every function in the given places.
func editing(t *testing.T, places ...string) *Library {
	return edited(t, `(?m)^func .*\{$`, "$0 _ = 0", places...)
}

// bumping gives a module a newer version.
func bumping(t *testing.T, module string) *Library {
	library := edited(t, regexp.QuoteMeta(module)+` v(\d+)\.\S+`, module+" v$1.999.0", "go.mod")
	library.build.modules = nil // so that go.mod says which versions are linked
	return library
}

func wantKinds(t *testing.T, got []string, among, notAmong string) {
	t.Helper()
	for kind := range strings.FieldsSeq(among + " " + notAmong) {
		want := slices.Contains(strings.Fields(among), kind)
		if !functions()[kind].IsValid() || slices.Contains(got, kind) != want {
			t.Errorf("%s should run again: %v; those that do are %v", kind, want, got)
		}
	}
}

func TestBumpingALibraryRerunsOnlyTheKindsThatImportIt(t *testing.T) {
	for _, module := range []string{"go.uber.org/zap", "github.com/spf13/cobra"} {
		if got := changed(t, bumping(t, module)); len(got) > 0 {
			t.Errorf("bumping %s reruns %v", module, got)
		}
	}
	const gomlxLogger = "k8s.io/klog/v2" // which laseflow imports only through GoMLX
	wantKinds(t, changed(t, bumping(t, gomlxLogger)), "train-sn optimise-transform", "preprocess design-patterns import-shots plot-profile")
	wantKinds(t, changed(t, bumping(t, "gonum.org/v1/plot")), "plot-profile", "train-sn fit-gain-model import-shots")
	wantKinds(t, changed(t, bumping(t, "gonum.org/v1/gonum")), "train-sn fit-gain-model preprocess", "perlin-patterns")
}

func TestEditingTheEngineOrAnInterfaceRerunsNothing(t *testing.T) {
	engine := editing(t, "pkg/cli/", "pkg/notebook/", "internal/project/", "internal/engine/flow/", "internal/engine/slurm/")
	if got := changed(t, engine); len(got) > 0 {
		t.Errorf("it reruns %v", got)
	}
	// What a program has read is told by the store's hashes of files.
	if got, want := changed(t, editing(t, "internal/engine/store/")), []string{"command", "python"}; !slices.Equal(got, want) {
		t.Errorf("editing the store reruns %v, want %v", got, want)
	}
}

func TestEditingTheHDF5LayerRerunsOnlyTheKindsThatOpenFiles(t *testing.T) {
	got := changed(t, editing(t, "internal/engine/hdf5/"))
	if want := []string{"command", "import-patterns", "import-shots", "instrument's adapter", "load-images", "preprocess", "python"}; !slices.Equal(got, want) {
		t.Errorf("it reruns %v, want %v", got, want)
	}
	wantKinds(t, changed(t, editing(t, "internal/engine/hdf5/lzf.go")), "import-shots", "")
	wantKinds(t, changed(t, editing(t, "internal/engine/hdf5/write.go")), "", "import-shots import-patterns load-images preprocess")
}

func TestEditingOneNetworkRerunsNoOtherModel(t *testing.T) {
	wantKinds(t, changed(t, editing(t, "pkg/nets/tandem.go")), "train-tnn", "train-sn fit-gain-model design-patterns unfold")
	wantKinds(t, changed(t, editing(t, "pkg/nets/")), "train-tnn train-sn", "preprocess optimise-transform")
	wantKinds(t, changed(t, editing(t, "pkg/spectra/", "internal/kinds/models/train_tnn.go")), "preprocess train-tnn", "train-sn")
}

func TestEditingThePlotsRerunsOnlyTheKindsThatDraw(t *testing.T) {
	got := changed(t, editing(t, "pkg/figure/", "internal/kinds/draw/", "internal/kinds/plots/", "internal/kinds/nanolaser/plot_"))
	wantKinds(t, got, "plot-profile plot-sweep", "")
	for _, kind := range got {
		if !strings.HasPrefix(kind+"-", "plot-") && !slices.Contains([]string{"compare-models", "fit-thresholds", "preprocess"}, kind) {
			t.Errorf("it reruns %s", kind)
		}
	}
}

func TestAUsersKindThatNamesAResultTypeDependsOnNoScienceAndNoLibrary(t *testing.T) {
	const program = `-- main.go --
package main
import "github.com/laseflow/laseflow/pkg/flow/task"
import "github.com/laseflow/laseflow/pkg/steps"
func fill(task.Context, struct{ Patterns steps.Patterns; Modes steps.Modes }, task.None) {}
func main() {}`
	r, err := newReach(build{main: "mylab"}, []*source{sourceOf("mylab", program), newSource(laseflow.Module, laseflow.Source)}, "mylab")
	if err != nil || r.named("fill") != nil {
		t.Fatal(err)
	}
	identity, err := r.identity()
	want := []string{"Go", "package main", "pkg/flow/task", "pkg/h5", "pkg/steps"}
	if got := slices.Sorted(maps.Keys(identity)); !slices.Equal(got, want) {
		t.Errorf("it depends on %v (%v), want %v", got, err, want)
	}
}

// The reach goes by names. The type checker knows what each name means, a method's too.
func TestTheTypeCheckerFindsNothingThatAKindUsesOutsideItsKey(t *testing.T) {
	type line struct {
		file   string
		number int
	}
	mode := packages.NeedName | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	checked, err := packages.Load(&packages.Config{Mode: mode, Context: t.Context()}, laseflow.Module+"/pkg/...", laseflow.Module+"/internal/...")
	if err != nil || packages.PrintErrors(checked) > 0 {
		t.Fatal(err)
	}
	uses := map[line][]line{}
	for _, p := range checked {
		lineOf := func(in *types.Package, at token.Pos) line {
			position := p.Fset.Position(at)
			return line{path.Join(in.Path(), path.Base(position.Filename)), position.Line}
		}
		for id, object := range p.TypesInfo.Uses {
			_, isImport := object.(*types.PkgName)
			isOurs := object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path(), laseflow.Module+"/")
			madeByCgo := path.Ext(p.Fset.Position(object.Pos()).Filename) != ".go"
			if isOurs && !isImport && !madeByCgo {
				from := lineOf(p.Types, id.Pos())
				uses[from] = append(uses[from], lineOf(object.Pkg(), object.Pos()))
			}
		}
	}
	sources, compared := []*source{newSource(laseflow.Module, laseflow.Source)}, 0
	for name, function := range functions() {
		s := symbolOf(function)
		r, err := newReach(linked(), sources, s.pkg)
		if err != nil || r.function(s.name, s.line) != nil {
			t.Fatalf("%s is not found: %v", name, err)
		}
		reached := map[line]bool{}
		for d := range r.decls {
			for number := d.pkg.fset.Position(d.node.Pos()).Line; number <= d.pkg.fset.Position(d.node.End()).Line; number++ {
				reached[line{path.Join(laseflow.Module, d.file.name), number}] = true
			}
		}
		for from := range reached {
			for _, used := range uses[from] {
				compared++
				if !reached[used] {
					t.Errorf("%s: %v uses %v, which is not in its key", name, from, used)
				}
			}
		}
	}
	if compared == 0 {
		t.Error("the type checker's lines do not match the source's")
	}
}

// A key sees a variable's writers only in the packages that the kind enters.
func TestNoPackageOfOursWritesToTheVariablesOfAnother(t *testing.T) {
	sources := []*source{newSource(laseflow.Module, laseflow.Source)}
	err := fs.WalkDir(laseflow.Source, ".", func(dir string, _ fs.DirEntry, err error) error {
		p, notAPackage := load(sources, path.Join(laseflow.Module, dir))
		if notAPackage != nil {
			return err
		}
		for _, d := range p.decls {
			for _, m := range d.mentions() {
				if other, err := load(sources, m.importPath); err == nil && other != p && m.set {
					t.Errorf("%s sets %s", d.file.name, m)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
