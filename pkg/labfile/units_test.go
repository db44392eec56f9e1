package labfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// converted is the clean spectra in columns, under a header and over another axis.
func converted(header, separator string, value func(nm float64) float64) string {
	axis, _ := cleanSpectra()
	rows := strings.Split(byColumn(separator), "\n")
	return header + lines(len(axis), func(p int) string {
		_, counts, _ := strings.Cut(rows[p], separator)
		return fmt.Sprint(value(axis[p]), separator, counts)
	})
}

func times(factor float64) func(float64) float64 {
	return func(nm float64) float64 { return factor * nm }
}
func over(factor float64) func(float64) float64 {
	return func(nm float64) float64 { return factor / nm }
}

// Planck's constant times the speed of light, over the elementary charge, in eV nm.
const hc = 6.62607015e-34 * 299792458 / 1.602176634e-19 * 1e9

func TestAnAxisIsConvertedFromTheUnitThatItStates(t *testing.T) {
	const frames = ",a,b,c,d,e\n"
	for header, value := range map[string]func(float64) float64{
		"Frequency (THz)" + frames:                 over(299792.458),
		"f/GHz" + frames:                           over(299792458),
		"freq_Hz" + frames:                         over(299792458e9),
		"Frequency" + frames:                       over(299792.458),
		"Wavenumber (cm-1)" + frames:               over(1e7),
		"k [cm⁻¹]" + frames:                        over(1e7),
		"x (1/cm)" + frames:                        over(1e7),
		"Photon energy (eV)" + frames:              over(hc),
		"E (meV)" + frames:                         over(1e3 * hc),
		"Wavelength (Å)" + frames:                  times(10),
		"wavelength_A" + frames:                    times(10),
		"Wellenzahl" + frames:                      over(1e7),
		"Wavelength (A)" + frames:                  times(10),
		"Wavelength (\xc5)" + frames:               times(10),
		"λ/µm" + frames:                            times(1e-3),
		"x (\xb5m)" + frames:                       times(1e-3),
		"Wavelength" + frames:                      times(1e-3),
		"Wavelength (m)" + frames:                  times(1e-9),
		"":                                         times(1e-9),
		"Wave" + frames + "THz,,,,,counts\n":       over(299792.458),
		"#XAxisUnit,cm-1\n":                        over(1e7),
		"#AxisUnit[1]=eV\n":                        over(hc),
		"XAxis mode: Wavenumbers\n":                over(1e7),
		"# frequency in THz, then shots\n":         over(299792.458),
		"Frequency mode,auto,a,a,a,a\nwl" + frames: times(1),
		"Frequency (Hz): 8.5\n":                    times(1),
		"Pump energy (eV) scan\nwl" + frames:       times(1),
	} {
		t.Run(header, func(t *testing.T) {
			wantClean(t, source(write(t, t.TempDir(), "s.csv", converted(header, ",", value))), nil, 5)
		})
	}
	wantClean(t, source(write(t, t.TempDir(), "s.txt", converted("# Frequency (THz) a b c d e\n", " ", over(299792.458)))), nil, 5)
}

func TestAHeadingTakesItsUnitOnlyFromACornerThatSuitsIt(t *testing.T) {
	axis, frames := cleanSpectra()
	for corner, value := range map[string]func(float64) float64{"Frequency (THz)": over(299792.458), "Wavelength (um)": times(1e-3), "x (um)": times(1), "Frequency (Hz)": times(1)} {
		heading := make([]float64, len(axis))
		fill(heading, func(p int) float64 { return value(axis[p]) })
		text := corner + "," + join(heading, ",") + "\n" + lines(5, func(f int) string { return fmt.Sprint(f, ",", join(frames[f], ",")) })
		t.Run(corner, func(t *testing.T) { wantClean(t, source(write(t, t.TempDir(), "s.csv", text)), nil, 5) })
	}
}

func TestAnAxisThatTellsNoWavelengthIsRefused(t *testing.T) {
	axis, _ := cleanSpectra()
	const frames = ",a,b,c,d,e\n"
	shift := func(nm float64) float64 { return 1e7/600 - 1e7/nm }
	pixel := func(nm float64) float64 { return 4 * (nm - 500) }
	for _, c := range []struct {
		header string
		value  func(float64) float64
		want   string
	}{
		{"Raman shift (cm-1)" + frames, shift, "Raman shift"},
		{"Wavenumber (cm-1)" + frames, shift, "may be a Raman shift"},
		{"XAxis mode: Raman Shifts\n", shift, "Raman shift"},
		{"XAxis mode: Pixels\n", pixel, "counts pixels"},
		{"Pixel" + frames, pixel, "no wavelengths"},
		{"Frequency mode" + frames, times(1), "`axis_unit`"},
		{"omega (rad/ps)" + frames, times(2), "cannot be converted"},
		{"Frequency (GHz)" + frames, times(0.01), "a detuning"},
		{"k (1/um)" + frames, times(0.01), "cannot be converted"},
		{"", times(0.31), "may be THz or nm"},
		{"wavelength_A" + frames, times(1), "`axis_unit`"},
		{"", times(1e-3), "`axis_unit`"},
	} {
		src := source(write(t, t.TempDir(), "s.csv", converted(c.header, ",", c.value)))
		_, err := ReadSpectra(t.Context(), src, nil)
		wantError(t, err, c.want, "`axis`")
		wantClean(t, src, axis, 5)
	}
}

func TestTheUsersUnitSettlesABareAxis(t *testing.T) {
	axis, _ := cleanSpectra()
	src := source(write(t, t.TempDir(), "s.csv", converted("", ",", over(hc))))
	_, err := ReadSpectra(t.Context(), src, axis)
	wantError(t, err, "runs the other way")
	src.AxisUnit = "ev"
	wantClean(t, src, nil, 5)
}

func TestAListOfModesIsConverted(t *testing.T) {
	got, err := ReadWavelengths(t.Context(), write(t, t.TempDir(), "modes.csv", "Wavenumber (cm-1)\n20000\n12500\n16000\n"))
	if err != nil || !slices.Equal(got, []float64{500, 800, 625}) {
		t.Errorf("got %v, %v", got, err)
	}
}
