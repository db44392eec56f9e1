package project_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"testing"

	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/archive"
)

// packed returns a paper that has run, and is in paper.zip.
func packed(t *testing.T) folder {
	author := newPaper(t)
	author.write("private.txt", "no part of the paper")
	author.run()
	must(archive.Pack(t.Context(), author.open(), author.path("paper.zip")))
	return author
}

func TestAnotherLibraryFindsTheWorkflowItsFilesAndItsResultsInAnArchive(t *testing.T) {
	author := packed(t)
	zipped := must(zip.OpenReader(author.path("paper.zip")))
	defer zipped.Close()
	want := map[string]string{"paper.yaml": paper, "data/in.txt": "3"}
	for _, o := range author.run() {
		want["paper.pinned/"+o.Result.Key.String()+".h5"] = string(must(os.ReadFile(o.Result.Path)))
	}
	for name, content := range want {
		if got, err := fs.ReadFile(zipped, name); string(got) != content {
			t.Errorf("%s differs: %v", name, err)
		}
	}
	if len(zipped.File) != len(want)+1 { // and the list of pins
		t.Errorf("it has %d entries", len(zipped.File))
	}
}

func TestAnUnpackedWorkflowComputesNothing(t *testing.T) {
	author, reader := packed(t), folder{t, t.TempDir()}
	if workflow := must(archive.Unpack(t.Context(), author.path("paper.zip"), reader.dir)); workflow != "paper.yaml" {
		t.Errorf("the workflow is %q", workflow)
	}
	got := reader.run()
	for name, want := range author.run() {
		if !got[name].Pinned || got[name].Result.Digest != want.Result.Digest {
			t.Errorf("%s: %+v", name, got[name])
		}
	}
}

func TestPackRefusesWhatAReaderCouldNotTrust(t *testing.T) {
	f := newPaper(t)
	pack := func(to string, set ...string) error {
		_, err := archive.Pack(t.Context(), f.open(set...), f.path(to))
		return err
	}
	wantError(t, pack("paper.zip"), "run it first")
	outcomes := f.run()
	wantError(t, pack("paper.zip", "figure.prefix=x"), "as its file states it")
	wantError(t, pack("data/in.txt"), "is already there")
	f.damage(outcomes["table"].Result.Path)
	wantError(t, pack("paper.zip"), "step table")
	if f.read("paper.zip") != "" || f.read("data/in.txt") != "3" {
		t.Error("a refusal wrote a file")
	}
}

func TestUnpackWritesNothingUnlessAllIsWell(t *testing.T) {
	author, reader := packed(t), folder{t, t.TempDir()}
	_, err := archive.Unpack(t.Context(), author.path("paper.zip"), author.path("data"))
	wantError(t, err, "already in use")
	author.damage(author.path("paper.zip"))
	_, err = archive.Unpack(t.Context(), author.path("paper.zip"), reader.path("paper"))
	wantError(t, err, "checksum is wrong")
	if left := must(os.ReadDir(reader.dir)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestPackReplacesOnlyItsOwnUnchangedArchive(t *testing.T) {
	f := packed(t)
	f.write("data/in.txt", "4")
	f.run()
	must(archive.Pack(t.Context(), f.open(), f.path("paper.zip")))
	own := f.read("paper.zip")

	f.write("copy/paper.yaml", "steps: {table: {use: table}}")
	_, err := archive.Pack(t.Context(), must(project.Open(f.path("copy/paper.yaml"), f.options())), f.path("paper.zip"))
	wantError(t, err, "is already there")
	if f.read("paper.zip") != own {
		t.Error("a namesake replaced the archive")
	}

	f.damage(f.path("paper.zip"))
	_, err = archive.Pack(t.Context(), f.open(), f.path("paper.zip"))
	wantError(t, err, "is already there")
}

func TestAPinStandsInOnlyForFilesThatAreWhollyAbsent(t *testing.T) {
	dangle := func(f folder, name string) { check(os.Symlink(f.path("unmounted"), f.path(name))) }
	for name, c := range map[string]struct {
		edit   func(folder)
		pinned bool
	}{
		"absent":                    {func(folder) {}, true},
		"a broken link":             {func(f folder) { dangle(f, "data/in.txt") }, false},
		"a broken link on the way":  {func(f folder) { check(os.Remove(f.path("data"))); dangle(f, "data") }, false},
		"an empty folder":           {func(f folder) { check(os.Mkdir(f.path("data/in.txt"), 0o777)) }, false},
		"a broken link in a folder": {func(f folder) { f.write("data/in.txt/a", "4"); dangle(f, "data/in.txt/b") }, false},
	} {
		reader := folder{t, t.TempDir()}
		must(archive.Unpack(t.Context(), packed(t).path("paper.zip"), reader.dir))
		check(os.Remove(reader.path("data/in.txt")))
		c.edit(reader)
		if got := reader.run()["data"]; got.Pinned != c.pinned || got.Done() != c.pinned {
			t.Errorf("%s: pinned is %v, and the error %v", name, got.Pinned, got.Err)
		}
	}
}
