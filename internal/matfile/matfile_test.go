package matfile

import (
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

func numbers[T any](name, kind string, shape []int, values ...T) Array {
	return Array{Name: name, Shape: shape, Type: kind, Numbers: func() ([]byte, error) { return binary.Append(nil, binary.LittleEndian, values) }}
}

func sample(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "a.mat")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	err = Write(file, "a test", []Array{
		numbers[uint16]("cube", "uint16", []int{2, 2, 3}, 0, 1, 2, 10, 11, 12, 100, 101, 102, 110, 111, 65535),
		numbers("axis", "float64", []int{3}, 0.1, 0.2, 0.3),
		numbers[int64]("shots", "int64", nil, -1<<53-1),
		numbers[uint8]("none", "uint8", []int{0, 4}),
		numbers[float32]("layers/0/kernel", "float32", []int{1, 2}, 0.5, 1.5),
		numbers[uint8]("conditions/pulse energy", "uint8", nil, 1),
		numbers[uint8]("conditions/pulse_energy", "uint8", nil, 2),
		{Name: "unit", Texts: []string{"µm κ"}},
		{Name: "names", Shape: []int{2, 2}, Texts: []string{"a", "", "λ₁", "dd"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSciPyReadsEveryKindOfArray(t *testing.T) {
	testenv.Python(t, "-c", `
import sys, scipy.io
m = scipy.io.loadmat(sys.argv[1])
assert m["cube"].dtype == "u2" and m["cube"].tolist() == [[[0, 1, 2], [10, 11, 12]], [[100, 101, 102], [110, 111, 65535]]]
assert m["axis"].tolist() == [[0.1], [0.2], [0.3]] and m["shots"].tolist() == [[-2**53 - 1]] and m["none"].shape == (0, 4)
m = scipy.io.loadmat(sys.argv[1], simplify_cells=True)
assert m["layers"]["x0"]["kernel"].tolist() == [0.5, 1.5]
assert m["conditions"] == {"pulse_energy_1": 1, "pulse_energy": 2}
assert m["unit"] == "µm κ" and m["names"][1][0] == "λ₁" and len(m["names"][0][1]) == 0
`, sample(t))
}

func TestOctaveReadsEveryKindOfArray(t *testing.T) {
	octave, err := exec.LookPath("octave-cli")
	if err != nil {
		t.Skip("there is no Octave")
	}
	cmd := exec.Command(octave, "--norc", "--no-history", "--eval", `load a.mat
assert(cube(2, 1, 3), uint16(102)); assert(size(cube), [2 2 3]); assert(axis, [0.1; 0.2; 0.3]); assert(size(none), [0 4]);
assert(layers.x0.kernel, single([0.5 1.5])); assert(conditions.pulse_energy, uint8(2));
assert(unit, "µm κ"); assert(names, {"a", ""; "λ₁", "dd"});`)
	cmd.Dir = filepath.Dir(sample(t))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestAnArrayPastTheFormatsLimitIsRefusedUnread(t *testing.T) {
	err := Write(io.Discard, "", []Array{{Name: "spectra", Shape: []int{1 << 20, 1 << 9}, Type: "float32"}})
	if err == nil || !strings.Contains(err.Error(), "spectra has over 2 GiB") {
		t.Errorf("got %v", err)
	}
}
