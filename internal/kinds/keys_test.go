package kinds_test

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/laseflow/laseflow"
	"github.com/laseflow/laseflow/internal/engine/code"
	"github.com/laseflow/laseflow/internal/kinds"
)

// identities gives each shipped kind's code, with laseflow's source edited as by an upgrade.
func identities(t *testing.T, edit func(name, text string) string) map[string]code.Identity {
	t.Helper()
	files := fstest.MapFS{}
	err := fs.WalkDir(laseflow.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := fs.ReadFile(laseflow.Source, name)
			files[name] = &fstest.MapFile{Data: []byte(edit(name, string(text)))}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	library, all := code.New(laseflow.Module, files), map[string]code.Identity{}
	for _, kind := range kinds.All() {
		identity, err := library.Func(kind.Func, nil, func(_ string, compute func() ([]byte, error)) ([]byte, error) { return compute() })
		if err != nil || identity["pkg/steps"] == "" {
			t.Fatalf("%s is not identified from source: %v, %v", kind.Name, identity, err)
		}
		all[kind.Name] = identity
	}
	return all
}

func TestAnEditRerunsOnlyTheKindsThatReachIt(t *testing.T) {
	before := identities(t, func(_, text string) string { return text })
	changedBy := func(folders ...string) []string {
		after := identities(t, func(name, text string) string {
			if !strings.HasSuffix(name, ".go") || !slices.ContainsFunc(folders, func(f string) bool { return strings.HasPrefix(name, f) }) {
				return text
			}
			return regexp.MustCompile(`(?m)^func .*\{$`).ReplaceAllString(text, "$0;") + "\nvar _ = 0\n" // a token in every function
		})
		return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(kind string) bool { return maps.Equal(before[kind], after[kind]) })
	}
	if got := changedBy("pkg/cli/", "pkg/project/", "pkg/notebook/", "pkg/report/", "pkg/flow/run.go"); len(got) > 0 {
		t.Errorf("editing the engine or an interface reruns %v", got)
	}
	plots := changedBy("pkg/figure/", "internal/kinds/draw/", "internal/kinds/plots/", "internal/kinds/nanolaser/plot_", "internal/kinds/sweep/plot_")
	drawsNothing := func(kind string) bool {
		return !strings.HasPrefix(kind, "plot-") && kind != "fit-thresholds" && kind != "preprocess"
	}
	if len(plots) == 0 || slices.ContainsFunc(plots, drawsNothing) {
		t.Errorf("editing the plots reruns %v", plots)
	}
	if got := changedBy("pkg/nets/"); !slices.Contains(got, "train-sn") || slices.Contains(got, "preprocess") || slices.Contains(got, "optimise-transform") {
		t.Errorf("editing the networks reruns %v", got)
	}
	if got := changedBy("pkg/spectra/", "internal/kinds/analysis/preprocess.go", "internal/kinds/models/train_tnn.go"); !slices.Contains(got, "preprocess") || slices.Contains(got, "train-sn") {
		t.Errorf("editing other steps reruns %v", got)
	}
}
