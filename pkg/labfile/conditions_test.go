package labfile

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/testenv"
)

// The conditions of the clean spectra. The fluence rises through values that could be wavelengths.
var (
	fluence = []float64{200, 210, 220, 230, 240}
	heat    = []float64{16, 16.5, 16, 15.25, 16}
)

func wantConditions(t *testing.T, src Source, axis []float64, want map[string][]float64) {
	t.Helper()
	wantClean(t, src, axis, 5)
	if got, _ := ReadSpectra(t.Context(), src, axis); !reflect.DeepEqual(got.Conditions, want) {
		t.Errorf("the conditions are %v, want %v", got.Conditions, want)
	}
}

// wideTable fills a line's form, in which F, H and S stand for the fluence, the heat and the spectrum.
func wideTable(header, form string) string {
	axis, frames := cleanSpectra()
	return strings.Replace(header, "WL", join(axis, ","), 1) + "\n" + lines(len(frames), func(i int) string {
		return strings.NewReplacer("N", fmt.Sprint(i), "F", fmt.Sprint(fluence[i]), "H", fmt.Sprint(heat[i]), "S", join(frames[i], ",")).Replace(form)
	})
}

func longTable() string {
	axis, frames := cleanSpectra()
	return "fluence,wavelength,intensity,T1\n" + lines(len(frames)*len(axis), func(row int) string {
		i, p := row/len(axis), row%len(axis)
		return join([]float64{fluence[i], axis[p], float64(frames[i][p]), heat[i]}, ",")
	})
}

func TestColumnsAreReadAsConditionsAndNeverAsSpectra(t *testing.T) {
	axis, _ := cleanSpectra()
	pixels := strings.TrimSuffix(strings.ReplaceAll(lines(12, func(p int) string { return fmt.Sprint("px", p) }), "\n", ","), ",")
	for name, c := range map[string]struct {
		text string
		axis []float64
	}{
		"before":           {text: wideTable("fluence,T1,WL", "F,H,S")},
		"after":            {text: wideTable("WL,fluence,T1", "S,F,H")},
		"on both sides":    {text: wideTable("T1,WL,fluence", "H,S,F")},
		"among others":     {text: wideTable(",when,fluence,bias,T1,WL,energy", "N,noon,F,3,H,S,7")},
		"beside a monitor": {text: wideTable("T1,WL,fluence (532 nm)", "H,S,F")},
		"with units":       {text: wideTable("Fluence (µJ/cm2),t1/K,WL", "F,H,S")},
		"as NumPy saves":   {text: strings.ReplaceAll(wideTable("# fluence,T1,WL", "F,H,S"), ",", " ")},
		"a German table":   {text: strings.NewReplacer(",", ";", ".", ",").Replace(wideTable("fluence,T1,WL", "F,H,S"))},
		"numbered pixels":  {wideTable("fluence,"+join(ramp(12, 0, 1), ",")+",T1", "F,S,H"), axis},
		"named pixels":     {wideTable("shot,fluence,"+pixels+",T1", "N,F,S,H"), axis},
		"a point in a row": {text: longTable()},
	} {
		t.Run(name, func(t *testing.T) {
			src := source(write(t, t.TempDir(), "sweep.csv", c.text))
			src.Conditions = []string{"T1", "fluence"}
			wantConditions(t, src, c.axis, map[string][]float64{"fluence": fluence, "T1": heat})
		})
	}
}

func TestColumnsThatNobodyNamesStayOutOfTheSpectra(t *testing.T) {
	for _, text := range []string{wideTable("T1,bias,WL", "H,N.5,S"), wideTable("WL,fluence,T1", "S,F,H"), longTable()} {
		wantConditions(t, source(write(t, t.TempDir(), "sweep.csv", text)), nil, nil)
	}
	_, err := ReadSpectra(t.Context(), source(write(t, t.TempDir(), "sweep.csv", wideTable("fluence,WL", "F,S"))), nil)
	wantError(t, err, "both the first row and the first column could hold the wavelengths")
}

func TestAFaultyConditionColumnIsNamed(t *testing.T) {
	wide := wideTable("fluence,T1,WL", "F,H,S")
	for _, c := range []struct {
		text, names string
		phrases     []string
	}{
		{wide, "flunce", []string{`no condition "flunce"`, `"fluence"`, `"T1"`}},
		{wide, "T1 T1", []string{"twice"}},
		{strings.Replace(wide, "220,16,", "220,NaN,", 1), "T1", []string{"line 4", "column 2"}},
		{strings.Replace(wide, "220,16,", "220,,", 1), "T1", []string{"line 4", "column 2"}},
		{wideTable("T (set),T (read),WL", "F,H,S"), "T", []string{`"T (set)"`, `"T (read)"`}},
		{strings.Replace(wide, "627.25", "NaN", 1), "T1", []string{"line 1", "column 3", "where a wavelength belongs"}},
		{strings.Replace(wide, "627.25", "", 1), "T1", []string{"line 1", "column 3"}},
		{strings.Replace(wide, "627.25", "about 627.25", 1), "T1", []string{"line 1", "column 3"}},
		{strings.Replace(wideTable("WL,T1", "S,H"), "630", "about 630", 1), "T1", []string{"line 1", "column 12"}},
		{wideTable("WL", "S"), "T", []string{"no column of numbers has a name"}},
		{strings.Replace(longTable(), "210,627.5,", "211,627.5,", 1), "fluence", []string{"line 15", "from 210 to 211"}},
	} {
		src := source(write(t, t.TempDir(), "sweep.csv", c.text))
		src.Conditions = strings.Fields(c.names)
		_, err := ReadSpectra(t.Context(), src, nil)
		wantError(t, err, append(c.phrases, "sweep.csv")...)
	}
}

func hdf5File(t *testing.T, folder, name string, value any) string {
	t.Helper()
	datasets, err := hdf5.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := hdf5.Write(&file, hdf5.Contents{Datasets: datasets}); err != nil {
		t.Fatal(err)
	}
	return write(t, folder, name, file.Bytes())
}

// sweep is a file whose spectra have no telling name, and whose conditions have misleading ones.
type sweep struct {
	Data        [][]float32
	Wavelengths []float64
	Intensity   [][]float64
	Scan        struct{ RefPower []float64 }
	Bias        float64
}

func TestArraysAreReadAsConditionsFromEachFile(t *testing.T) {
	axis, frames := cleanSpectra()
	folder := t.TempDir()
	first := sweep{Data: frames[:2], Wavelengths: axis, Intensity: [][]float64{fluence[:2]}, Bias: 1}
	first.Scan.RefPower = heat[:2]
	second := sweep{Data: frames[2:], Wavelengths: axis, Intensity: slices.Collect(slices.Chunk(fluence[2:], 1)), Bias: 2}
	second.Scan.RefPower = heat[2:]
	src := source(hdf5File(t, folder, "10.h5", second), hdf5File(t, folder, "9.h5", first))
	src.Conditions = []string{"intensity", "/scan/ref_power", "bias"}
	wantConditions(t, src, nil, map[string][]float64{"intensity": fluence, "ref_power": heat, "bias": {1, 1, 2, 2, 2}})
	if shots, err := ReadShots(t.Context(), Run{Spectra: src}); err != nil || shots.References.Len() > 0 {
		t.Errorf("the references are %v (%v)", shots.References, err)
	}
}

func TestAFaultyConditionArrayIsNamed(t *testing.T) {
	axis, frames := cleanSpectra()
	path := hdf5File(t, t.TempDir(), "sweep.h5", struct {
		Spectra                    [][]float32
		Wavelengths, Short, Broken []float64
		Square                     [][]float64
	}{frames, axis, heat[:4], []float64{1, 2, math.NaN(), 4, 5}, [][]float64{heat, heat}})
	for name, phrases := range map[string][]string{
		"shrot":  {`no condition "shrot"`, `"short"`, `"broken"`},
		"short":  {`"short" has the size 4`, "5 spectra"},
		"square": {`"square" has the size 2×5`},
		"broken": {`"broken"`, "NaN at index [3]"},
	} {
		_, err := ReadSpectra(t.Context(), Source{Files: []string{path}, Conditions: []string{name}}, nil)
		wantError(t, err, append(phrases, "sweep.h5")...)
	}
}

func TestTheConditionsOfAResultComeAlong(t *testing.T) {
	axis, frames := cleanSpectra()
	want := map[string][]float64{"wavelength": fluence, "intensity": heat, "t1": heat, "t2": fluence, "t3": heat, "T (°C)": heat}
	result := struct {
		Spectra    [][]float32
		Axis       []float64
		Conditions map[string][]float64
	}{frames, axis, want}
	wantConditions(t, source(hdf5File(t, t.TempDir(), "shots.h5", result)), nil, want)

	result.Conditions = map[string][]float64{"heat": heat, "grating": {600, 1200}}
	src := source(hdf5File(t, t.TempDir(), "other.h5", result))
	var warning string
	src.Warn = func(format string, args ...any) { warning = fmt.Sprintf(format, args...) }
	wantConditions(t, src, nil, map[string][]float64{"heat": heat})
	if !strings.Contains(warning, "conditions/grating") {
		t.Errorf("the warning is %q", warning)
	}
}

func TestConditionsThatNumPyAndSciPySavedAreRead(t *testing.T) {
	axis, frames := cleanSpectra()
	folder := t.TempDir()
	testenv.Python(t, "-c", fmt.Sprintf(`
import sys, numpy as np, scipy.io
arrays = dict(spectra=np.reshape([%s], (5, -1)), wavelengths=[%s], fluence=np.int32([%s]), heat=np.c_[[%s]])
np.savez(sys.argv[1] + "/sweep.npz", **arrays)
scipy.io.savemat(sys.argv[1] + "/sweep.mat", arrays)
scipy.io.savemat(sys.argv[1] + "/struct.mat", {"run": arrays})`,
		join(slices.Concat(frames...), ","), join(axis, ","), join(fluence, ","), join(heat, ",")), folder)
	for _, name := range []string{"sweep.npz", "sweep.mat", "struct.mat"} {
		src := Source{Files: []string{folder + "/" + name}, Conditions: []string{"fluence", "heat"}}
		wantConditions(t, src, nil, map[string][]float64{"fluence": fluence, "heat": heat})
	}
}
