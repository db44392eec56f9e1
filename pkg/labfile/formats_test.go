package labfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

// expectations reads a table of files and what they hold, as a map for each row.
func expectations(t *testing.T, path string) []map[string]string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var all []map[string]string
	for _, row := range rows[1:] {
		named := map[string]string{}
		for i, title := range rows[0] {
			named[title] = row[i]
		}
		all = append(all, named)
	}
	return all
}

func TestSamplesGiveTheirExpectedValues(t *testing.T) {
	for list, tolerance := range map[string]float64{"samples/EXPECTED.tsv": 1e-10, "files/real/expected.tsv": 1e-10, "files/made/expected.tsv": 1e-9} {
		folder := testenv.Reference(t, filepath.Dir(list))
		for _, row := range expectations(t, filepath.Join(folder, filepath.Base(list))) {
			name := row["file"]
			if strings.HasSuffix(name, "/") || strings.Contains(name, "*") { // several files
				continue
			}
			parts, err := Inspect(t.Context(), filepath.Join(folder, name), Format{})
			i := slices.IndexFunc(parts, func(s Summary) bool {
				return s.Name == row["part"] || row["part"] == "-" && len(parts) == 1 || row["part"] == "" && (s.FirstWavelength != nil || len(parts) == 1)
			})
			if err != nil || i < 0 {
				t.Errorf("%s has no part %s: %v, %v", name, row["part"], parts, err)
				continue
			}
			s := parts[i]
			for title, value := range map[string]*float64{
				"frames": new(float64(s.Frames)), "points": new(float64(s.Points)),
				"first_wavelength": s.FirstWavelength, "last_wavelength": s.LastWavelength,
				"sum_first_frame": &s.SumFirstFrame, "sum_last_frame": &s.SumLastFrame,
			} {
				want, err := strconv.ParseFloat(row[title], 64)
				if err == nil && (value == nil || math.Abs(*value-want) > tolerance*math.Abs(want)) {
					t.Errorf("%s %s: %s is not %v in %+v", name, s.Name, title, want, s)
				}
			}
		}
	}
}

func TestArraysFromOtherWritersGiveTheCleanResult(t *testing.T) {
	axis, err := ReadAxis(t.Context(), "testdata/axis.npy", "", Format{})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"rows_u2.npy", "rows_big_endian.npy", "rows_fortran.npy", "columns_i4.npy", "with_axis.npy"} {
		t.Run(name, func(t *testing.T) { wantClean(t, source("testdata/"+name), axis, 5) })
	}
	for _, name := range []string{"with_axis.npy", "run.npz", "run_v5.mat", "struct_v7.mat", "run_v73.mat", "run.h5", "groups.h5", "cells.mat", "structs.mat", "frames.mat"} {
		t.Run(name, func(t *testing.T) { wantClean(t, source("testdata/"+name), nil, 5) })
	}
	_, err = ReadSpectra(t.Context(), source("testdata/rows_u2.npy"), nil)
	wantError(t, err, "`axis`")
	_, err = ReadSpectra(t.Context(), source("testdata/rows_u2.npy"), axis[:7])
	wantError(t, err, "5×12", "7 points")
	_, err = ReadSpectra(t.Context(), Source{Files: []string{"testdata/run.npz"}, Part: "note"}, nil)
	wantError(t, err, `"spectra" (5×12)`, "cannot be read")
}

func npyFile(shape string, values any) []byte {
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }\n", shape)
	file, _ := binary.Append(append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header...), binary.LittleEndian, values)
	return file
}

func TestASquareArrayNeedsItsLayout(t *testing.T) {
	src := source(write(t, t.TempDir(), "s.npy", npyFile("2, 2", []float32{1, 2, 3, 4})))
	_, err := ReadSpectra(t.Context(), src, []float64{700, 701})
	wantError(t, err, "`frames`")
	src.Frames = Columns
	if got, err := ReadSpectra(t.Context(), src, []float64{700, 701}); err != nil || !slices.Equal(got.Counts.Data, []float32{1, 3, 2, 4}) {
		t.Errorf("got %v, %v", got.Counts, err)
	}
}

func TestNaNIsLocated(t *testing.T) {
	path := write(t, t.TempDir(), "s.npy", npyFile("2, 3", []float32{1, 2, 3, float32(math.NaN()), 5, 6}))
	_, err := ReadSpectra(t.Context(), source(path), []float64{700, 701, 702})
	wantError(t, err, "s.npy", "NaN at index [2 1]")
}

// spe2File holds the clean spectra as taken from pixel 11 on, in bins of 2, on a sensor of 100.
func spe2File() []byte {
	_, frames := cleanSpectra()
	h := speHeader{Width: 12, Height: 1, Frames: 5, Regions: 1, Version: 2.5, Order: 1, Pixels: [10]float64{1, 50.5, 100}, Polynomial: [6]float64{627.25 - 11.5/8, 1.0 / 8}}
	h.Region[0].X, h.Region[0].Y = speSpan{11, 34, 2}, speSpan{1, 100, 100}
	return speFile(h, slices.Concat(frames...), "")
}

// spe3File holds them as its second region, cropped and binned likewise, with a time stamp after each frame.
func spe3File() []byte {
	_, frames := cleanSpectra()
	var values []uint16
	for _, frame := range frames {
		values = append(values, 9, 9, 9)
		for _, v := range frame {
			values = append(values, uint16(v))
		}
		values = append(values, 1, 2, 3, 4)
	}
	sensor := make([]float64, 40)
	fill(sensor, func(i int) float64 { return 627.25 + (float64(i)-10.5)/8 })
	return speFile(speHeader{Version: 3, Footer: int64(speHeaderSize + 2*len(values))}, values, `<SpeFormat><DataFormat>
<DataBlock type="Frame" count="5" pixelFormat="MonochromeUnsigned16" size="30" stride="38">
<DataBlock type="Region" calibrations="3" width="3" height="1" stride="6"/><DataBlock type="Region" calibrations="2,4" width="12" height="1" stride="24"/>
</DataBlock></DataFormat><Calibrations><WavelengthMapping><Wavelength>`+join(sensor, ",")+`</Wavelength></WavelengthMapping>
<SensorMapping id="3" x="0" xBinning="1"/><SensorMapping id="4" x="10" xBinning="2"/></Calibrations></SpeFormat>`)
}

func speFile(h speHeader, values any, footer string) []byte {
	file := make([]byte, speHeaderSize)
	_, _ = binary.Encode(file, binary.LittleEndian, h)
	copy(file[speMagicAt:], speMagic)
	file, _ = binary.Append(file, binary.LittleEndian, values)
	return append(file, footer...)
}

func TestSPERegionsGetTheirOwnWavelengths(t *testing.T) {
	wantClean(t, source(write(t, t.TempDir(), "a.spe", spe2File())), nil, 5)
	wantClean(t, Source{Files: []string{write(t, t.TempDir(), "b.spe", spe3File())}, Part: "roi1"}, nil, 5)
}

func TestSPE2RegionsLieSideBySideOrOneUnderAnother(t *testing.T) {
	_, frames := cleanSpectra()
	other, second := slices.Repeat([]float32{9}, 12), struct{ X, Y speSpan }{speSpan{13, 24, 1}, speSpan{1, 100, 50}}
	for name, c := range map[string]struct {
		width, height uint16
		first         struct{ X, Y speSpan }
		frame         func(spectrum []float32) []float32
	}{
		"beside": {15, 2, struct{ X, Y speSpan }{speSpan{1, 3, 1}, second.Y}, func(s []float32) []float32 { return slices.Concat(other[:3], s, other[:3], make([]float32, 12)) }},
		"under":  {12, 3, struct{ X, Y speSpan }{second.X, speSpan{101, 110, 10}}, func(s []float32) []float32 { return slices.Concat(other, s, make([]float32, 12)) }},
	} {
		h := speHeader{Width: c.width, Height: c.height, Frames: 5, Regions: 2, Version: 2.5, Order: 1, Pixels: [10]float64{1, 100}, Polynomial: [6]float64{627.25 - 13.0/4, 1.0 / 4}}
		h.Region[0], h.Region[1] = c.first, second
		var values []float32
		for _, spectrum := range frames {
			values = append(values, c.frame(spectrum)...)
		}
		wantClean(t, Source{Files: []string{write(t, t.TempDir(), name+".spe", speFile(h, values, ""))}, Part: "roi1"}, nil, 5)
	}
}

func TestSPE3CalibrationFollowsTheSensorsOrientation(t *testing.T) {
	axis, frames := cleanSpectra()
	descending := slices.Clone(axis)
	slices.Reverse(descending)
	file := func(calibrated, taken, calibration string) Source {
		return source(write(t, t.TempDir(), "a.spe", speFile(speHeader{Version: 3, Footer: speHeaderSize + 48}, frames[0], `<SpeFormat><DataFormat>
<DataBlock count="1" pixelFormat="MonochromeFloating32" stride="48"><DataBlock width="12" height="1" stride="48"/></DataBlock></DataFormat>
<Calibrations><WavelengthMapping orientation="`+calibrated+`">`+calibration+`</WavelengthMapping><SensorInformation orientation="`+taken+`"/></Calibrations></SpeFormat>`)))
	}
	plain, mirrored := "<Wavelength>"+join(axis, ",")+"</Wavelength>", "<Wavelength>"+join(descending, ",")+"</Wavelength>"
	for _, src := range []Source{
		file("Normal", "FlippedHorizontally", mirrored),
		file("FlippedHorizontally, FlippedVertically", "Normal", mirrored),
		file("RotatedClockwise", "FlippedVertically, RotatedClockwise", mirrored),
		file("FlippedHorizontally", "FlippedHorizontally", plain),
		file("Normal", "FlippedVertically", plain),
		file("Normal", "Normal", "<WavelengthError>"+join(axis, " 0.01,")+" 0.01</WavelengthError>"),
		file("Normal", "Normal", "<WavelengthError>"+join(axis, ",0.01 ")+",0.01</WavelengthError>"),
	} {
		wantClean(t, src, nil, 1)
	}
	_, err := ReadSpectra(t.Context(), file("Normal", "RotatedClockwise", plain), nil)
	wantError(t, err, "no wavelengths")
}

func TestFramesThatArePairsOfWavelengthsAndCounts(t *testing.T) {
	axis, frames := cleanSpectra()
	var stacked, zipped []float32
	for _, frame := range frames {
		for i, nm := range axis {
			stacked, zipped = append(stacked, float32(nm)), append(zipped, float32(nm), frame[i])
		}
		stacked = append(stacked, frame...)
	}
	for shape, values := range map[string][]float32{"5, 2, 12": stacked, "5, 12, 2": zipped} {
		src := source(write(t, t.TempDir(), "s.npy", npyFile(shape, values)))
		wantClean(t, src, nil, 5)
		wantClean(t, src, axis, 5)
	}
}

func TestATruncatedFileIsAnError(t *testing.T) {
	files := map[string][]byte{"2.spe": spe2File(), "3.spe": spe3File(), "a.sif": sifFile{}.bytes()}
	for _, name := range []string{"rows_u2.npy", "run.npz", "run_v5.mat", "struct_v7.mat", "run_v73.mat", "run.h5", "patterns_stack.tif", "cells.mat", "structs.mat", "run.xlsx", "imagej.tif", "float_lzw.tif"} {
		files[name] = fixture(t, name)
	}
	folder := t.TempDir()
	for name, content := range files {
		for _, length := range []int{9, 100, len(content)/2 + 1, len(content) - 41} {
			if parts, err := Inspect(t.Context(), write(t, folder, name, content[:length]), Format{}); err == nil {
				t.Errorf("%d bytes of %s gave %v", length, name, parts)
			}
		}
	}
}

func TestALyingHeaderAllocatesNothing(t *testing.T) {
	spe, mat := spe2File(), fixture(t, "run_v5.mat")
	binary.LittleEndian.PutUint32(spe[1446:], 4_000_000)
	binary.LittleEndian.PutUint32(mat[160:], 4_000_000) // the first variable's rows
	for name, content := range map[string][]byte{
		"a.spe": spe, "a.mat": mat,
		"a.npy": npyFile("70000, 1340", []float32{1}),
		"b.npy": npyFile("4294967296, 4294967296", []float32{1}),
		"c.npy": []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff{}"),
	} {
		path := write(t, t.TempDir(), name, content)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := ReadSpectra(t.Context(), source(path), nil)
		runtime.ReadMemStats(&after)
		wantError(t, err, name, "truncated")
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("%s took %d bytes", name, used)
		}
	}
}

func TestAFileAShotIsReadInNaturalOrder(t *testing.T) {
	axis, frames := cleanSpectra()
	folder := t.TempDir()
	shot := func(name string, f int, shift float64) string {
		return write(t, folder, name, lines(12, func(p int) string { return fmt.Sprint(axis[p]+shift, "\t", frames[f][p]) }))
	}
	src := source(shot("shot10.txt", 2, 0), shot("shot100.TXT", 4, 0), shot("shot011.txt", 3, 0), shot("shot2.txt", 1, 0), shot("Shot1.txt", 0, 0), write(t, folder, "Thumbs.db", "?"))
	warned := false
	src.Warn = func(string, ...any) { warned = true }
	if wantClean(t, src, nil, 5); !warned {
		t.Error("a file was left out without a warning")
	}
	src.Files = append(src.Files, shot("shot200.txt", 0, 5))
	_, err := ReadSpectra(t.Context(), src, nil)
	wantError(t, err, "shot200.txt", "632.25")
}

func TestFilesOfUnequalLengthAreJoined(t *testing.T) {
	folder := t.TempDir()
	var src Source
	var want []float32
	for i := range 150 {
		values := slices.Repeat([]float32{float32(i), 1, 2, 0}, 1+i/60)
		src.Files = append(src.Files, write(t, folder, fmt.Sprint(i, ".npy"), npyFile(fmt.Sprint(len(values)/4, ", 4"), values)))
		want = append(want, values...)
	}
	if got, err := ReadSpectra(t.Context(), src, []float64{700, 701, 702, 703}); err != nil || !slices.Equal(got.Counts.Data, want) {
		t.Errorf("got %v, %v", got.Counts, err)
	}
}

func TestSpectraThatCannotBeReadAreNamedWithTheCause(t *testing.T) {
	archive := func(members map[string][]byte) Source {
		var content bytes.Buffer
		w := zip.NewWriter(&content)
		for name, member := range members {
			file, _ := w.Create(name + ".npy")
			_, _ = file.Write(member)
		}
		_ = w.Close()
		return source(write(t, t.TempDir(), "a.npz", content.Bytes()))
	}
	axis, short := npyFile("3,", []float32{700, 701, 702}), npyFile("2,", []float32{1, 2})
	objects := bytes.Replace(short, []byte("<f4"), []byte("|O8"), 1)
	_, err := ReadSpectra(t.Context(), archive(map[string][]byte{"wl": axis, "spectra": objects, "power": axis}), nil)
	wantError(t, err, `"spectra" cannot be read`, "plain array")
	_, err = ReadSpectra(t.Context(), archive(map[string][]byte{"wl": axis, "run": objects}), nil)
	wantError(t, err, `"run" (empty, or no plain array`)
	_, err = ReadSpectra(t.Context(), archive(map[string][]byte{"wl": axis, "spectrum1": axis, "spectrum2": short, "spectrum3": axis}), nil)
	wantError(t, err, `"spectrum*" cannot be read`, `"spectrum2" of size 2`)
}
