package lab

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/steps"
)

// labShots is a run of n shots with references after every 4, which tell their place by their values.
func labShots(n int) steps.Shots {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	shots := steps.Shots{Patterns: h5.NewArray[uint8](n, 3, 5), Spectra: h5.NewArray[float32](n, 6), Axis: []float64{700, 701, 702, 703, 704, 705}}
	shots.ReferenceShots = inputs.ReferenceShots(steps.ShotRequest{Patterns: shots.Patterns, ReferenceEvery: 4})
	shots.References = h5.NewArray[float32](len(shots.ReferenceShots), 6)
	for i := range shots.Patterns.Data {
		shots.Patterns.Data[i] = uint8(random.IntN(2))
	}
	for _, values := range [][]float32{shots.Spectra.Data, shots.References.Data} {
		for i := range values {
			values[i] = float32(random.IntN(60000))
		}
	}
	return shots
}

func labFile(t testing.TB, path string, content []byte) task.Path {
	t.Helper()
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return task.Path{Written: path, Files: []string{path}}
}

func npyBytes[T uint8 | float32 | float64](a h5.Array[T]) []byte {
	code := map[int]string{1: "|u1", 4: "<f4", 8: "<f8"}[binary.Size(T(0))]
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s,), }\n", code, strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Shape), "[]"), " ", ", "))
	file, _ := binary.Append(append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header...), binary.LittleEndian, a.Data)
	return file
}

func npyPath[T uint8 | float32 | float64](t testing.TB, a h5.Array[T]) task.Path {
	return labFile(t, filepath.Join(t.TempDir(), "a.npy"), npyBytes(a))
}

func npyImport(t testing.TB, shots steps.Shots) ImportParams {
	p := ImportParams{
		Patterns: npyPath(t, shots.Patterns), Spectra: npyPath(t, shots.Spectra), ReferenceEvery: 4,
		Axis: npyPath(t, h5.Array[float64]{Shape: []int{len(shots.Axis)}, Data: shots.Axis}),
	}
	if shots.References.Len() > 0 {
		p.References = npyPath(t, shots.References)
	}
	return p
}

func TestTheSpectrasFileSpeaksForThemWhereverTheReferencesAre(t *testing.T) {
	shots := labShots(10)
	shots.Simulated, shots.Saturation = true, 20
	for i := range shots.Spectra.Data {
		shots.Spectra.Data[i] /= 3000
	}
	datasets, _ := hdf5.Marshal(shots)
	var file bytes.Buffer
	if err := hdf5.Write(&file, hdf5.Contents{Datasets: datasets}); err != nil {
		t.Fatal(err)
	}
	p := npyImport(t, shots)
	p.Spectra, p.References = labFile(t, filepath.Join(t.TempDir(), "shots.h5"), file.Bytes()), npyPath(t, h5.NewArray[float32](4, 6))
	for unit, want := range map[string]float64{"linear": 20, "db": 100} {
		p.Unit = unit
		if got, err := ImportShots(tasktest.Context(t), task.None{}, p); err != nil || !got.Simulated || got.Saturation != want {
			t.Errorf("%s: simulated %v, saturation %g (%v)", unit, got.Simulated, got.Saturation, err)
		}
	}
}

func TestPatternsAloneAreImportedAsWithTheirSpectra(t *testing.T) {
	want := labShots(10).Patterns
	flat := h5.Array[uint8]{Shape: []int{10, 15}, Data: want.Data}
	countedLast := h5.NewArray[uint8](3, 5, 10)
	for i, pixel := range want.Data {
		countedLast.Data[i%15*10+i/15] = pixel
	}
	grid := patternFormat{Rows: 3, Cols: 5}
	for i, p := range []importPatternsParams{
		{Patterns: npyPath(t, want)}, {Patterns: npyPath(t, flat), patternFormat: grid}, {Patterns: npyPath(t, countedLast), patternFormat: grid},
	} {
		if got, err := importPatterns(tasktest.Context(t), task.None{}, p); err != nil || !reflect.DeepEqual(got.Patterns, want) {
			t.Errorf("layout %d: %v, %v", i, got, err)
		}
	}
}

func TestImportGivesTheShotsWhereverTheReferencesAre(t *testing.T) {
	want := labShots(10)
	patterns, spectra := want.Patterns.Rows(), want.Spectra.Rows()
	for i, before := range slices.Backward(want.ReferenceShots) {
		patterns = slices.Insert(patterns, before, slices.Repeat([]uint8{1}, 15))
		spectra = slices.Insert(spectra, before, want.References.Row(i))
	}
	datasets, err := hdf5.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var result bytes.Buffer
	if err := hdf5.Write(&result, hdf5.Contents{Datasets: datasets}); err != nil {
		t.Fatal(err)
	}
	resultFile := labFile(t, filepath.Join(t.TempDir(), "shots.h5"), result.Bytes())
	for name, p := range map[string]ImportParams{
		"in a file of their own": npyImport(t, want),
		"among the spectra":      npyImport(t, steps.Shots{Patterns: want.Patterns, Spectra: h5.Stack(spectra, 6), Axis: want.Axis}),
		"as full patterns":       npyImport(t, steps.Shots{Patterns: h5.Stack(patterns, 3, 5), Spectra: h5.Stack(spectra, 6), Axis: want.Axis}),
		"in a result of acquire": {Patterns: resultFile, Spectra: resultFile, ReferenceEvery: 1000},
	} {
		if got, err := ImportShots(tasktest.Context(t), task.None{}, p); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestSimulatedShotsStayMarkedWhenImported(t *testing.T) {
	shots := labShots(10)
	shots.Simulated = true
	datasets, _ := hdf5.Marshal(shots)
	var result bytes.Buffer
	if err := hdf5.Write(&result, hdf5.Contents{Datasets: datasets}); err != nil {
		t.Fatal(err)
	}
	file := labFile(t, filepath.Join(t.TempDir(), "shots.h5"), result.Bytes())
	if got, err := ImportShots(tasktest.Context(t), task.None{}, ImportParams{Patterns: file, Spectra: file}); err != nil || !got.Simulated {
		t.Errorf("simulated is %v, with error %v", got.Simulated, err)
	}
}

func TestSeveralResultsImportAsOneRun(t *testing.T) {
	folder := t.TempDir()
	var all task.Path
	parts := []steps.Shots{labShots(10), labShots(3), labShots(7)}
	parts[0].Saturation, parts[2].Saturation = 65535, 65535
	parts[1].References, parts[1].ReferenceShots = h5.NewArray[float32](0, 6), nil
	parts[2].Simulated = true
	for i, part := range parts {
		datasets, _ := hdf5.Marshal(part)
		var file bytes.Buffer
		if err := hdf5.Write(&file, hdf5.Contents{Datasets: datasets}); err != nil {
			t.Fatal(err)
		}
		all.Written = folder
		all.Files = append(all.Files, labFile(t, filepath.Join(folder, fmt.Sprint("day", 9+i, ".h5")), file.Bytes()).Written)
	}
	got, err := ImportShots(tasktest.Context(t), task.None{}, ImportParams{Patterns: all, Spectra: all, ReferenceEvery: 1000})
	if err != nil || !got.Simulated || got.Saturation != 65535 || got.Spectra.Len() != 20 {
		t.Fatalf("%d shots, simulated %v, saturation %g (%v)", got.Spectra.Len(), got.Simulated, got.Saturation, err)
	}
	if want := []int{0, 4, 8, 10, 13, 17, 20}; !slices.Equal(got.ReferenceShots, want) {
		t.Errorf("the references follow the shots %v, want %v", got.ReferenceShots, want)
	}
	if !slices.Equal(got.References.Data, slices.Concat(parts[0].References.Data, parts[2].References.Data)) {
		t.Error("the references differ")
	}
}

func TestImportRefusesUnequalCounts(t *testing.T) {
	for want, change := range map[string]func(*ImportParams){
		"9 patterns but 10 spectra": func(p *ImportParams) { p.Patterns = npyPath(t, labShots(9).Patterns) },
		"8 patterns but 10 spectra": func(p *ImportParams) { // [rows, cols, n], as from MATLAB
			content := bytes.Replace(npyBytes(h5.NewArray[uint8](3, 5, 8)), []byte("False"), []byte("True "), 1)
			p.Patterns = labFile(t, filepath.Join(t.TempDir(), "a.npy"), content)
		},
		"10 patterns but 11 spectra":  func(p *ImportParams) { p.Spectra, p.References = npyPath(t, labShots(11).Spectra), task.Path{} },
		"`reference_every` (4 would":  func(p *ImportParams) { p.ReferenceEvery = 1000 },
		"`reference_shots` must list": func(p *ImportParams) { p.ReferenceShots = []int{0, 4, 8, 11} },
	} {
		p := npyImport(t, labShots(10))
		change(&p)
		if _, err := ImportShots(tasktest.Context(t), task.None{}, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestExportedImagesImportAsTheirPatterns(t *testing.T) {
	want := labShots(10)
	layouts := []mirrorLayout{{}, {Superpixel: []int{4, 7}, Offset: []int{3, 11}}}
	for i, flip := range []string{"horizontal", "vertical", "both", "none"} {
		layouts = append(layouts, mirrorLayout{Flip: flip, Rotate: 90 * i, Invert: i > 1, Superpixel: []int{5}})
	}
	for i, layout := range layouts {
		format, folder := []string{"bmp", "png"}[i%2], t.TempDir()
		exported, err := exportPatterns(tasktest.Context(t), exportInputs{steps.Patterns{Patterns: want.Patterns}}, exportParams{Format: format, Width: 45, Height: 57, mirrorLayout: layout})
		if err != nil {
			t.Fatal(err)
		}
		p := npyImport(t, want)
		p.Rows, p.Cols, p.mirrorLayout, p.Patterns.Files = 3, 5, layout, nil
		for _, file := range exported.Outputs[:exported.Images] {
			if config, kind, err := image.DecodeConfig(bytes.NewReader(file.Data)); err != nil || kind != format || config.Width != 45 || config.Height != 57 {
				t.Fatalf("%s is a %s of %v: %v", file.Suffix, kind, config, err)
			}
			if bits := file.Data[map[string]int{"bmp": 28, "png": 24}[format]]; bits != 1 {
				t.Fatalf("%s has %d bits a mirror", file.Suffix, bits)
			}
			p.Patterns.Files = append(p.Patterns.Files, labFile(t, folder+file.Suffix, file.Data).Written)
		}
		ctx := tasktest.Context(t)
		if got, err := ImportShots(ctx, task.None{}, p); err != nil || !reflect.DeepEqual(got.Patterns, want.Patterns) || len(ctx.Warnings) > 0 {
			t.Errorf("%+v: got %v, %v, %q", layout, got.Patterns, err, ctx.Warnings)
		}
	}
}

func TestExportKnowsEachDMDAndWarnsOfAnUnconfirmedDiamondLayout(t *testing.T) {
	export := func(p exportParams) (size image.Point, warnings int) {
		ctx := tasktest.Context(t)
		exported, err := exportPatterns(ctx, exportInputs{steps.Patterns{Patterns: labShots(1).Patterns}}, p)
		if err != nil {
			t.Fatal(err)
		}
		config, _, _ := image.DecodeConfig(bytes.NewReader(exported.Outputs[0].Data))
		return image.Pt(config.Width, config.Height), len(ctx.Warnings)
	}
	field, _ := reflect.TypeFor[exportParams]().FieldByName("DMD")
	for _, name := range strings.Fields(field.Tag.Get("oneof"))[1:] {
		if size, warnings := export(exportParams{DMD: name}); size != labfile.DMDs[name].Mirrors || warnings > 0 {
			t.Errorf("%s: %v, with %d warnings", name, size, warnings)
		}
	}
	if size, warnings := export(exportParams{DMD: "auto"}); size != image.Pt(912, 1140) || warnings != 1 {
		t.Errorf("by default: %v, with %d warnings", size, warnings)
	}
	if (exportParams{DMD: "dlp7000", Width: 912}).Check() == nil {
		t.Error("a size that is not the model's was taken")
	}
}

func TestExportListsTheTargets(t *testing.T) {
	design := steps.Design{Wavelengths: []float64{627.5, 628.25}, Targets: h5.Stack([][]uint8{{0, 1}, {1, 1}}, 2), Patterns: labShots(2).Patterns}
	exported, err := exportPatterns(tasktest.Context(t), exportInputs{design}, exportParams{Format: "png", Width: 5, Height: 3})
	if want := "file,target_wavelengths_nm\n0001.png,628.250\n0002.png,627.500 628.250\n"; err != nil || string(exported.Outputs[2].Data) != want {
		t.Errorf("got %v, %v; want the index %q", exported, err, want)
	}
}

func TestTheDefaultImagesAreTheDigits(t *testing.T) {
	digits, err := LoadImages(tasktest.Context(t), task.None{}, LoadImagesParams{})
	if err != nil || !slices.Equal(digits.Images.Shape, []int{1797, 8, 8}) {
		t.Fatal(digits.Images.Shape, err)
	}
	if first := digits.Images.Row(0)[:8]; !slices.Equal(first, []float64{0, 0, 5, 13, 9, 1, 0, 0}) || !slices.Equal(digits.Classes[:3], []int{0, 1, 2}) || digits.Classes[1796] != 8 {
		t.Errorf("the first image starts with %v, and the classes with %v", first, digits.Classes[:3])
	}
}
