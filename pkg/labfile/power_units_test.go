package labfile

import (
	"fmt"
	"math"
	"testing"
)

func TestFilesInDifferentUnitsOfPowerTakeThatOfTheFirst(t *testing.T) {
	axis, frames := cleanSpectra() // in µW
	folder := t.TempDir()
	file := func(frame int, unit string, value func(microwatts float64) float64) string {
		rows := lines(len(axis), func(p int) string { return fmt.Sprint(axis[p], ",", value(float64(frames[frame][p]))) })
		return write(t, folder, fmt.Sprint(frame, ".csv"), "Wavelength (nm),Power ("+unit+")\n"+rows)
	}
	dBm := func(microwatts float64) float64 { return 10 * math.Log10(microwatts/1e3) }
	wantClean(t, source(file(0, "µW", times(1)), file(1, "mW", times(1e-3)), file(2, "nW", times(1e3)), file(3, "dBm", dBm)), nil, 4)
}

func TestColumnsInDifferentUnitsAreNoFrames(t *testing.T) {
	axis, frames := cleanSpectra()
	rows := lines(len(axis), func(p int) string {
		return fmt.Sprint(axis[p], ",", 10*math.Log10(float64(frames[0][p])), ",", frames[0][p])
	})
	src := source(write(t, t.TempDir(), "s.csv", "Wavelength (nm),Power (dBm),Power (mW)\n"+rows))
	_, err := ReadSpectra(t.Context(), src, nil)
	wantError(t, err, "different units", "`spectra_part`")
	src.Part = "Power (mW)"
	wantClean(t, src, nil, 1)
}
