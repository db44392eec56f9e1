package project_test

import (
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/project/export"
	"github.com/laseflow/laseflow/internal/testenv"
)

func (f folder) export(to string, datasets ...string) error {
	_, err := export.Result(f.Context(), f.open().Engine.Store, f.run()["table"].Result, f.path(to), datasets...)
	return err
}

func TestACSVFileHasAColumnForEachValueOfARow(t *testing.T) {
	f := newPaper(t)
	check(f.export("table.csv", "wavelength", "counts", "label"))
	const want = "wavelength (nm),counts_0,counts_1,label\n622.5,1,2,\"κ, γ\"\n0.1,3,65535,b\n"
	if got := strings.TrimPrefix(f.read("table.csv"), "\ufeff"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestNumPySciPyAndH5pyReadExportsWithTheirShapesAndTypes(t *testing.T) {
	f := newPaper(t)
	check(f.export("all.npz"))
	check(f.export("counts.npy", "counts"))
	check(f.export("all.mat"))
	check(f.export("part.h5", "wavelength"))
	testenv.Python(t, "-c", `
import os, sys, h5py, numpy as np, scipy.io
os.chdir(sys.argv[1])
whole, counts, part = np.load("all.npz"), np.load("counts.npy"), h5py.File("part.h5")
assert whole["label"].tolist() == ["κ, γ", "b"] and whole["shots"].shape == () and whole["shots"] == 7
assert counts.dtype == "u2" and counts.tolist() == [[1, 2], [3, 65535]]
mat = scipy.io.loadmat("all.mat", simplify_cells=True)
assert mat["counts"].tolist() == counts.tolist() and mat["label"].tolist() == ["κ, γ", "b"] and mat["shots"] == 7
assert list(part) == ["wavelength"] and part["wavelength"][1] == 0.1 and part["wavelength"].attrs["units"] == "nm"
`, f.dir)
}

func TestAnExportThatCannotBeMadeSaysWhatCan(t *testing.T) {
	f := newPaper(t)
	wantError(t, f.export("a.npy"), "choose from counts [2 2]")
	wantError(t, f.export("a.csv", "shots", "counts"), "as many rows")
	wantError(t, f.export("a.csv", "count"), `did you mean "counts"?`)
	wantError(t, f.export("a.xlsx"), "ends in .h5")
}

func TestAnExportReplacesOnlyAnUneditedExport(t *testing.T) {
	f := newPaper(t)
	check(f.export("a.csv", "counts"))
	check(f.export("a.csv", "shots"))
	edited := f.read("a.csv") + "8\n"
	f.write("a.csv", edited)
	wantError(t, f.export("a.csv", "counts"), "is already there")
	if got := f.read("a.csv"); got != edited || !strings.HasSuffix(got, "shots\n7\n8\n") {
		t.Errorf("the file holds %q", got)
	}
}
