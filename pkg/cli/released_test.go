package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newReleased is a folder as release 0.1.0 left it, after it had measured and packed table.yaml.
// The instrument's program is gone, so nothing can be measured again.
func newReleased(t *testing.T) *shell {
	s := newShell(t)
	if err := os.CopyFS(s.dir, os.DirFS("testdata/released-0.1.0")); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(s.path("cache"), s.path(".laseflow")); err != nil {
		t.Fatal(err)
	}
	return s
}

// wantReleasedShots compares a workflow's spectra with what the release exported.
func (s *shell) wantReleasedShots(workflow string) {
	s.Helper()
	const want = "32,1,7\n31,2,7\n54,3,7\n0,4,7\n52,5,7\n63,6,7\n"
	s.do("export "+workflow+" shots shots.csv -d spectra", 0)
	if _, got, _ := strings.Cut(s.read("shots.csv"), "\n"); got != want {
		s.Errorf("the spectra are\n%s", got)
	}
}

func TestTheReleasesCacheOpensWhole(t *testing.T) {
	s := newReleased(t)
	s.do("verify", 0, "3 results checked, 0 damaged")
	s.do("gc", 0, "removed 0 files")
	shown := ""
	for _, file := range must(filepath.Glob(s.path(".laseflow/objects/*.h5"))) {
		shown += s.do("show "+file, 0).stdout.String()
	}
	for _, want := range []string{"perlin-patterns", "instrument", "acquire", "[6 3]"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q is not among\n%s", want, shown)
		}
	}
	s.do("status table.yaml", 0, "patterns: code changed in")
}

func TestTheReleasesMeasurementsStillAnswer(t *testing.T) {
	s := newReleased(t)
	s.do("verify table.yaml", 0, "4 measurement files checked, 0 damaged")
	s.run("table.yaml", "device patterns shots")
	s.wantReleasedShots("table.yaml")
}

func TestTheReleasesArchiveStaysPinnedAndFeedsTodaysKinds(t *testing.T) {
	s := newReleased(t)
	s.do("unpack table.zip old", 0)
	s.write("old/table.yaml", s.read("old/table.yaml")+"  images:   {use: export-patterns, in: {design: patterns}}\n")
	s.run("old/table.yaml", "images", "3 steps pinned")
	s.wantReleasedShots("old/table.yaml")
}

func TestTheReleasedManualsOwnModuleBuildsUnchanged(t *testing.T) {
	const example = "testdata/released-0.1.0/own-module/"
	s := newShell(t)
	s.startModule()
	s.write("main.go", string(must(os.ReadFile(example+"main.go.txt"))))
	s.write("fill.yaml", string(must(os.ReadFile(example+"fill.yaml"))))
	s.buildModule()
	if bright := s.run("fill.yaml", "patterns fill")[1].Metrics["bright"]; bright != 2 { // as in that release
		t.Errorf("%v patterns are bright", bright)
	}
	s.run("fill.yaml", "")
}
