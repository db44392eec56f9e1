package labfile

import (
	"fmt"
	"math"
	"testing"
)

func TestDecibelsBecomeLinearPower(t *testing.T) {
	axis, frames := cleanSpectra()
	levels := lines(12, func(p int) string { return fmt.Sprint(axis[p], ",", 10*math.Log10(float64(frames[0][p]))-90) })
	text := func(header, unit string) Source {
		return Source{Files: []string{write(t, t.TempDir(), "s.csv", header+levels)}, Format: Format{Unit: unit}}
	}
	for i, c := range []struct {
		src   Source
		scale float64
	}{
		{text("Wavelength (nm),Level (dBm)\n", ""), 1e-9},
		{text("Wavelength (nm),Level (dBµW)\n", ""), 1e-9},
		{text("Wavelength (nm),Power [dBW]\n", ""), 1e-9},
		{text("wl,power_db\n", ""), 1e-9},
		{text("Wavelength,Power\nnm,dBm\n", ""), 1e-9},
		{text("#XAxisUnit,nm_air\n#YAxisUnit,dBm\n#Average,1\n", ""), 1e-9},
		{text("", "db"), 1e-9},
		{source("testdata/attribute.h5"), 1},
	} {
		got, err := ReadSpectra(t.Context(), c.src, nil)
		if err != nil {
			t.Errorf("%d: %v", i, err)
		}
		for at, v := range got.Counts.Data {
			if want := c.scale * float64(frames[at/12][at%12]); math.Abs(float64(v)/want-1) > 1e-6 {
				t.Fatalf("%d: value %d is %g, want %g", i, at, v, want)
			}
		}
	}

	_, err := ReadSpectra(t.Context(), text("", ""), nil)
	wantError(t, err, "s.csv", "seem to be in dB", "`unit`")
	if got, err := ReadSpectra(t.Context(), text("nm,dBm\n", "linear"), nil); err != nil || got.Counts.Data[0] != -60 {
		t.Errorf("as linear, got %v, %v", got.Counts, err)
	}
	_, err = ReadSpectra(t.Context(), source(write(t, t.TempDir(), "s.csv", "#Unit: dB\n"+byColumn(","))), nil)
	wantError(t, err, "1000", "`unit` to linear")
}

func TestLevelsOnAHighFloorAreNeverTakenAsLinear(t *testing.T) {
	axis, frames := cleanSpectra()
	read := func(header string, value func(counts float64) float64) error {
		text := header + lines(12, func(p int) string { return fmt.Sprint(axis[p], ",", value(float64(frames[0][p]))) })
		_, err := ReadSpectra(t.Context(), source(write(t, t.TempDir(), "s.csv", text)), nil)
		return err
	}
	for _, offset := range []float64{-38, -25, 0, 30, 55} {
		level := func(counts float64) float64 { return 10*math.Log10(counts) + offset }
		wantError(t, read("", level), "may be in dB", "`unit`")
		if err := read("Wavelength (nm),Power (mW)\n", level); err != nil {
			t.Error(err)
		}
	}
	wantError(t, read("", func(counts float64) float64 { return math.Round(10*math.Log10(counts)) - 39 }), "may be in dB")
	for name, value := range map[string]func(float64) float64{
		"normalised":   func(counts float64) float64 { return counts / 4000 },
		"whole counts": func(counts float64) float64 { return math.Round(counts / 100) },
		"no floor":     func(counts float64) float64 { return max(0.1, counts/100-25) },
	} {
		if err := read("", value); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCountsWithTooMuchSubtractedStayCounts(t *testing.T) {
	text := lines(12, func(p int) string { return fmt.Sprint(700+p, ",", -30+p%2+p/11*500) })
	if got, err := ReadSpectra(t.Context(), source(write(t, t.TempDir(), "s.csv", text)), nil); err != nil || got.Counts.Data[0] != -30 {
		t.Errorf("got %v, %v", got.Counts, err)
	}
}
