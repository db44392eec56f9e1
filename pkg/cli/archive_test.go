package cli_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAReaderGetsEveryFigureWithoutComputing(t *testing.T) {
	author := newPaper(t)
	author.write("private.txt", "not part of the paper")
	author.do("pack paper.yaml", 1, "run it first")
	want := author.run("paper.yaml", "*")
	author.write("spectra.zip", "PK\x05\x06"+strings.Repeat("\x00", 18))
	author.do("pack paper.yaml spectra.zip", 2, "spectra.zip is already there")
	author.do("pack paper.yaml", 0)
	author.do("pack paper.yaml", 0) // replaces its own
	reader := newShell(t)
	reader.do("unpack "+author.path("paper.zip"), 0, "laseflow run paper/paper.yaml")
	reader.do("unpack "+author.path("paper.zip"), 1, "already in use")
	if got := reader.run("paper/paper.yaml", "", "3 steps pinned"); digests(got) != digests(want) || !got[2].Pinned || reader.read("results/paper/figure.txt") != "-3" {
		t.Errorf("got %v", got)
	}
	if reader.read("paper/data/in.txt") != "3" || reader.read("paper/private.txt") != "" {
		t.Error("the archive does not hold just the workflow's files")
	}
	reader.do("verify paper/paper.yaml --recompute", 0, "3 steps recomputed, 0 not reproduced")
	reader.run("paper/paper.yaml --set figure.prefix=x", "figure", "2 steps pinned")
	reader.write("paper/data/in.txt", "4")
	reader.run("paper/paper.yaml", "data model figure")
	reader.do("verify", 0, "3 pinned results checked, 0 damaged")
	pin := "paper/paper.pinned/" + want[1].Key + ".h5"
	reader.write(pin, strings.Replace(reader.read(pin), "HDF", "HDG", 1))
	for range 2 { // it stays
		reader.do("verify", 1, "3 pinned results checked, 1 damaged", want[1].Key)
	}
}

func TestEachPointOfASweepFindsItsOwnPin(t *testing.T) {
	author := newPaper(t)
	author.write("data/other.txt", "5")
	author.write("deep/paper.yaml", `steps:
  data:   {use: read, sweep: {file: [../data/in.txt, ../data/other.txt]}}
  figure: {use: print, in: {of: data}, sweep: {prefix: [a, b, c]}}
`)
	want := author.run("deep/paper.yaml", "*")
	author.do("pack deep/paper.yaml", 0)
	reader := newShell(t)
	reader.do("unpack "+author.path("paper.zip"), 0)
	if got := reader.run("paper/paper.yaml", "", "8 steps pinned"); digests(got) != digests(want) {
		t.Errorf("got %v", got)
	}
	reader.run("paper/paper.yaml --set figure.prefix=b", "", "4 steps pinned")
	reader.run("paper/paper.yaml --set figure.prefix=d", "*", "2 steps pinned")
}

func TestAFileOutsideTheProjectIsLeftOutAndNotNeeded(t *testing.T) {
	author := newPaper(t)
	author.write("deep/paper.yaml", strings.Replace(paper, "data/in.txt", "../data/in.txt", 1))
	author.run("deep/paper.yaml", "*")
	author.do("pack deep/paper.yaml", 0, "../data/in.txt lies outside")
	reader := newShell(t)
	reader.do("unpack "+author.path("paper.zip")+" .", 0)
	reader.run("paper.yaml", "")
	reader.do("run paper.yaml --set data.file=other.txt", 2, "there is no file")
}

func TestAMissingFileHidesNoEditOfAnother(t *testing.T) {
	author := newPaper(t)
	author.write("deep/own.txt", "1")
	author.write("deep/paper.yaml", strings.Replace(paper, "data/in.txt", "../data/in.txt, also: own.txt", 1))
	author.run("deep/paper.yaml", "*")
	author.do("pack deep/paper.yaml", 0)
	reader := newShell(t)
	reader.do("unpack "+author.path("paper.zip"), 0)
	reader.run("paper/paper.yaml", "")
	reader.write("paper/own.txt", "2")
	reader.do("run paper/paper.yaml", 1, "data: failed", "there is no file")
}

// The fixture was packed by earlier code, so none of its keys is one that this build would make.
func TestAnArchiveOfAnEarlierReleaseStaysPinned(t *testing.T) {
	s := newPaper(t)
	s.do("unpack "+must(filepath.Abs("testdata/archive-1.zip"))+" old", 0)
	pinned := s.run("old/paper.yaml", "", "3 steps pinned")
	s.run("old/paper.yaml --set figure.prefix=x", "figure")
	if fresh := s.run("paper.yaml", "data model figure"); fresh[0].Key == pinned[0].Key {
		t.Error("the fixture does not come from other code")
	}
}

func TestADamagedArchiveIsRefusedWhole(t *testing.T) {
	s := newPaper(t)
	whole := must(os.ReadFile("testdata/archive-1.zip"))
	rng := rand.New(rand.NewPCG(3, 4))
	for i := range 12 {
		damaged := bytes.Clone(whole)
		if damaged[rng.IntN(len(whole))] ^= 1 << rng.IntN(8); i%4 == 0 {
			damaged = whole[:rng.IntN(len(whole))]
		}
		s.write("damaged.zip", string(damaged))
		s.do("unpack damaged.zip", 1, "is refused")
	}
	if entries := must(os.ReadDir(s.dir)); len(entries) != 3 {
		t.Errorf("it left %v", entries)
	}
}

func TestAnArchiveWithAPathThatEscapesIsRefusedWhole(t *testing.T) {
	s := newPaper(t)
	original := must(zip.OpenReader("testdata/archive-1.zip"))
	defer original.Close()
	for name, mode := range map[string]fs.FileMode{"../escaped": 0, s.path("escaped"): 0, `..\escaped`: 0, "link": fs.ModeSymlink} {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		for _, entry := range original.File {
			_ = archive.Copy(entry)
		}
		header := &zip.FileHeader{Name: name}
		header.SetMode(mode | 0o644)
		_, _ = must(archive.CreateHeader(header)).Write([]byte(".."))
		_ = archive.SetComment(original.Comment)
		_ = archive.Close()
		body := file.Bytes()[:file.Len()-2*sha256.Size]
		s.write("bad.zip", fmt.Sprintf("%s%x", body, sha256.Sum256(body)))
		s.do("unpack bad.zip", 1, "is not a plain file inside the folder")
	}
	if entries := must(os.ReadDir(s.dir)); len(entries) != 3 {
		t.Errorf("it left %v", entries)
	}
}
