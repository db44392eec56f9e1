package labfile

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/pkg/lattice"
)

func readLatticeOf(t *testing.T, bonds, cavities string) (Graph, error) {
	t.Helper()
	save := func(name, text string) string {
		if text == "" {
			return ""
		}
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	scale := lattice.Scale{Wavelength: 1500, Unit: 2}
	return ReadLattice(t.Context(), LatticeFiles{Bonds: save("bonds.csv", bonds), Cavities: save("cavities.csv", cavities), Scale: scale, Kappa: 1, Gamma: 0.2})
}

func TestBondsReadAlikeHoweverTheyWereSaved(t *testing.T) {
	want := []lattice.Bond{{From: 0, To: 1, Kappa: 0.5}, {From: 2, To: 1, Kappa: -1.25}}
	for name, text := range map[string]string{
		"plain":          "from,to,coupling\n0,1,0.5\n2,1,-1.25",
		"counted from 1": "from to coupling\n1 2 0.5\n\n# the second\n3  2  -1.25\n",
		"German Excel":   "\ufeffFrom;To;Coupling;\r\n0;1;0,5;\r\n2;1;\u22121,25;\r\n;;;\r\n",
		"with notes":     "sep=,\nfrom,,to,coupling,note\n0,,1,0.5,\"weak, etched\"\n2,,1,-1.25,\n",
		"pandas":         ",to,from,coupling\n0,1.0,0.0,0.5\n1,1.0,2.0,-1.25\n",
		"in nm":          "\"from\"\t\"to\"\t\"Coupling (nm)\"\r0\t1\t1\r2\t1\t-2.5\r",
	} {
		g, err := readLatticeOf(t, text, "")
		if err != nil || !slices.Equal(g.Lattice.Bonds(), want) || g.Rows != 1 || g.Cols != 3 {
			t.Errorf("%s: got %v, error %v", name, g.Lattice.Bonds(), err)
		}
	}
}

func TestCavitiesTakePhysicalUnitsAndPixels(t *testing.T) {
	g, err := readLatticeOf(t, "from,to\n7,3\n", "cavity,wavelength_nm,Q,efficiency,row,col\n3,1499,3750,0.5,1,2\n7,1500,1875,1,0,0\n")
	if err != nil {
		t.Fatal(err)
	}
	first := g.Lattice.CavityList()[0]
	if first.Detuning != 0.5 || math.Abs(first.Loss-0.1) > 1e-15 || first.Efficiency != 0.5 || g.Lattice.Bonds()[0] != (lattice.Bond{From: 1, To: 0, Kappa: 1}) {
		t.Errorf("got %v and %v", first, g.Lattice.Bonds())
	}
	if g.Rows != 2 || g.Cols != 3 || !slices.Equal(g.Pixels, []int{5, 0}) {
		t.Errorf("a pattern is %d×%d, with the cavities at %v", g.Rows, g.Cols, g.Pixels)
	}
}

func TestAFaultyLatticeTableNamesItsLine(t *testing.T) {
	const pair = "from,to\n0,1\n"
	for want, files := range map[string][2]string{
		"line 1: the table starts with numbers": {"0,1\n1,2\n", ""},
		`did you mean "coupling"`:               {"from,to,couplng\n0,1,1\n", ""},
		"line 3: there are 2 cells under 3":     {"from,to,coupling\n0,1,1\n1,2,\n", ""},
		"line 2: there are 4 cells under 3":     {"from,to,coupling\n0,1,0,5\n", ""},
		`line 2: coupling is "NaN"`:             {"from,to,coupling\n0,1,NaN\n", ""},
		"line 2: to is 1.5":                     {"from,to\n0,1.5\n", ""},
		"lines 2 and 3 both join":               {pair + "1,0\n", ""},
		"line 3 joins cavity 1 to itself":       {pair + "1,1\n", ""},
		"has no cavity 2":                       {"from,to\n1,2\n", "loss\n1\n1\n"},
		"cavities.csv: line 3: efficiency is 0": {pair, "efficiency\n1\n0\n"},
		"loss and q say the same":               {pair, "loss,q\n1,100\n1,100\n"},
		"lines 2 and 3 have the same row":       {pair, "row,col\n0,0\n0,0\n"},
		"there are no rows":                     {"from,to\n", ""},
	} {
		if _, err := readLatticeOf(t, files[0], files[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
