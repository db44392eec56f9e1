package spill

import (
	"bytes"
	"context"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func open(t *testing.T, dir string, budget int) context.Context {
	ctx, closeSpace := Open(t.Context(), dir, budget)
	t.Cleanup(closeSpace)
	return ctx
}

func fileOf(t *testing.T, content []byte) *os.File {
	path := filepath.Join(t.TempDir(), "values")
	if err := os.WriteFile(path, content, 0o444); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestSlicesOnDiskStartAsZerosAndKeepTheirValuesThroughARelease(t *testing.T) {
	dir := t.TempDir()
	ctx := open(t, dir, 100)
	var made [][]uint16
	for i, n := range []int{0, 50, 1, 3, 1001, segmentBytes/8 + 1, 7} {
		values, err := Make[uint16](ctx, n)
		if err != nil || len(values) != n || cap(values) != n || slices.ContainsFunc(values, func(v uint16) bool { return v != 0 }) {
			t.Fatalf("asking for %d zeros gives %d values, %v", n, len(values), err)
		}
		Copy(values, slices.Repeat([]uint16{uint16(i)}, n))
		made = append(made, values)
	}
	mappings := spaceOf(ctx).mappings
	if len(mappings) != 2 {
		t.Errorf("there are %d mappings, want a segment and one for the large slice", len(mappings))
	}
	for _, mapping := range mappings {
		release(mapping)
	}
	for i, values := range made {
		if slices.ContainsFunc(values, func(v uint16) bool { return int(v) != i }) {
			t.Errorf("slice %d has lost its values", i)
		}
	}
	if names, _ := os.ReadDir(dir); len(names) > 0 {
		t.Errorf("the folder holds %v", names)
	}
}

func TestASumRoundsOnDiskAsInMemory(t *testing.T) {
	ctx := open(t, t.TempDir(), 0)
	values := make([]float64, 101) // an odd number, which would leave every second copy unaligned
	for seed := range 10 {
		for i := range values {
			values[i] = math.Sin(float64(i + seed))
		}
		onDisk, err := Clone(ctx, values)
		if err != nil || floats.Sum(onDisk) != floats.Sum(values) {
			t.Errorf("copy %d has another sum; %v", seed, err)
		}
	}
}

func TestOnlyWhatIsPastTheBudgetNeedsTheDisk(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	ctx := open(t, missing, 1000)
	if _, err := Make[byte](ctx, 1000); err != nil {
		t.Error(err)
	}
	if _, err := Make[byte](ctx, 1); err == nil || !strings.Contains(err.Error(), "cannot be kept in "+missing) {
		t.Errorf("got the error %v, want one that names the folder", err)
	}
	temporary, closeSpace := Temporary(ctx)
	defer closeSpace()
	if _, err := Make[byte](temporary, 1000); err != nil {
		t.Errorf("a temporary space should have a budget of its own: %v", err)
	}
}

func TestMapGivesTheSameBytesFromAnyOffset(t *testing.T) {
	content := bytes.Repeat([]byte("eleven byte"), leastMapped/10)
	file, ctx := fileOf(t, content), open(t, t.TempDir(), UsualBudget)
	for _, offset := range []int{0, 3, 8, 5008} {
		got, err := Map(ctx, file, int64(offset), leastMapped)
		if err != nil || !bytes.Equal(got, content[offset:][:leastMapped]) {
			t.Errorf("from offset %d, the bytes differ; %v", offset, err)
		}
	}
	if mappings := len(spaceOf(ctx).mappings); mappings != 2 {
		t.Errorf("%d were mapped, want the two whose offset is aligned", mappings)
	}
}

// One small file that is mapped many times counts as a large one does.
func TestALoopThatGlancesKeepsFewPages(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("pages are released only on Linux")
	}
	const total, rowBytes = 8 * mostResident, 40_000
	file, ctx := fileOf(t, bytes.Repeat([]byte{1}, leastMapped)), open(t, t.TempDir(), 0)
	most := 0
	for range total / leastMapped {
		mapped, err := Map(ctx, file, 0, leastMapped)
		if err != nil {
			t.Fatal(err)
		}
		for row := range slices.Chunk(mapped, rowBytes) {
			Glance()
			if row[0] != 1 {
				t.Fatal("a value was lost")
			}
		}
		most = max(most, residentBytes())
	}
	if most > 2*mostResident {
		t.Errorf("%d MiB of %d were resident at once", most>>20, total>>20)
	}
}
