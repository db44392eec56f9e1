package labfile

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

// writeWithH5py runs each case's Python on a new file f, with the clean spectra s over the axis w.
// Beside the files lies target.h5, which has the spectra as scan/d.
func writeWithH5py(t *testing.T, cases map[string]string) (folder string) {
	axis, frames := cleanSpectra()
	folder = t.TempDir()
	script := fmt.Sprintf(`
import os, sys, h5py, numpy as np
os.chdir(sys.argv[1])
s, w = np.reshape([%s], (5, -1)), np.array([%s])
with h5py.File("target.h5", "w") as f: f["scan/d"] = s
`, join(slices.Concat(frames...), ","), join(axis, ","))
	for name, code := range cases {
		script += fmt.Sprintf("with h5py.File(%q, 'w') as f: %s\n", name, code)
	}
	testenv.Python(t, "-c", script, folder)
	return folder
}

func TestHDF5ConventionsGiveTheCleanResult(t *testing.T) {
	cases := map[string]string{
		"packed":           `f["wl"] = w; f["spectra"] = ((s - 3000) * 4).astype("i2"); f["spectra"].attrs.update(scale_factor=0.25, add_offset=3000.0, _FillValue=np.int16(-32768))`,
		"packed axis":      `f["spectra"] = s; f["wl"] = np.arange(12); f["wl"].attrs.update(scale_factor=0.25, add_offset=627.25)`,
		"external link":    `f["wl"] = w; f["spectra"] = h5py.ExternalLink("target.h5", "scan/d"); f["monitor"] = s * 0`,
		"linked group":     `f["wl"] = w; f["entry"] = h5py.ExternalLink("target.h5", "/scan")`,
		"soft link":        `f["wl"] = w; f["raw/d0"] = s; f["monitor"] = s * 0; f["spectra"] = h5py.SoftLink("raw/d0")`,
		"THz":              `f["data"] = s; f["frequency"] = 299792.458 / w; f["frequency"].attrs["units"] = "THz"`,
		"unit on the file": `f["data"] = s; f["axis"] = 299792.458 / w; f.attrs["axis_units"] = "THz"`,
		"unit as a text":   `f["data"] = s; f["wl"] = 10 * w; f["wavelength_unit"] = "Å"`,
		"others' units":    `f["data"] = s; f["wl"] = w; f["units"] = "mm"; f.attrs.update(x_unit="um", frequency_unit="Hz")`,
		"eV by name":       `f["data"] = s; f["energy_eV"] = 1239.8419843320026 / w`,
		"two axes":         `f["data"] = s; f["wavenumber"] = 1e7 / w; f["wavelength"] = w`,
		"a pulse energy":   `f["spectra"] = s; f["wl"] = w; f["energy"] = np.arange(1., 6); f["frequency"] = np.arange(100., 105)`,
		"PyMoDAQ":          `f["scan/Data"] = s; f["scan/X_axis"] = w * 1e-9; f["scan/X_axis"].attrs["units"] = "m"`,
		"start and step":   `f["spectra"] = s; f["spectra"].attrs.update(wavelength_start=627.25, wavelength_step=0.25, offset=3, scale=2)`,
		"offset, scale":    `f["spectra"] = s; f.attrs.update(x_offset=627.25, x_scale=0.25)`,
		"single numbers":   `f["spectra"] = s.T; f["wl_start"], f["wl_stop"], f["wl_step"] = 627.25, 630, 0.25`,
		"HyperSpy":         `f["E/x/data"] = s; f.create_group("E/x/axis-0").attrs.update(offset=400., scale=1., navigate=True); f.create_group("E/x/axis-1").attrs.update(offset=6272.5, scale=2.5, units="Å", navigate=False)`,
		"HyperSpy map":     `f["E/x/data"] = s[None]; [f.create_group(f"E/x/axis-{d}").attrs.update(navigate=d < 2, offset=627.25, scale=0.25) for d in range(3)]`,
		"HyperSpy uneven":  `f["E/x/data"] = s; f.create_group("E/x/axis-1").attrs.update(axis=1e7 / w, units="1/cm")`,
		"fractional":       `f["wl"] = w; [f.create_dataset(f"spec_{n}", data=row) for n, row in zip([9, 10.0, 10.25, 10.5, 10.75], s)]`,
	}
	folder := writeWithH5py(t, cases)
	for name := range cases {
		t.Run(name, func(t *testing.T) { wantClean(t, source(filepath.Join(folder, name)), nil, 5) })
	}
}

func TestAMonitorNeverStandsInForSpectraThatCannotBeRead(t *testing.T) {
	const monitor = `f["wl"] = w; f["monitor"] = s; `
	// The last damages the version of the message that says how the dataset is laid out.
	cases := map[string]string{
		"nowhere.h5":         monitor + `f["data"] = h5py.ExternalLink("nowhere.h5", "d")`,
		"no such dataset":    monitor + `f["signal"] = s; f["spectra"] = h5py.ExternalLink("target.h5", "d")`,
		"which is missing":   monitor + `f["data"] = h5py.SoftLink("/gone")`,
		`"ccd" cannot`:       monitor + `f["ccd"] = np.array(list(enumerate(s)), [("time", "f8"), ("counts", "f8", 12)])`,
		"lacks its filter":   monitor + `f.create_dataset("data", s.shape, "f8", chunks=s.shape, compression=32001, allow_unknown_filter=True).id.write_direct_chunk((0, 0), s.tobytes())`,
		"other files":        monitor + `v = h5py.VirtualLayout(s.shape, "f8"); v[:] = h5py.VirtualSource("target.h5", "scan/d", s.shape); f.create_virtual_dataset("data", v)`,
		`"spectrum2" cannot`: `f["wl"] = w; [f.create_dataset(f"spectrum{n}", data=s[n]) for n in (0, 1, 3, 4)]; f["spectrum2"] = h5py.SoftLink("/gone")`,
		"NaN at index [1 1]": `f["wl"] = w; f["spectra"] = s; f["spectra"].attrs["_FillValue"] = s[0, 0]`,
		"cannot be opened": monitor + `f["data"] = s; at = f["data"].id.get_offset(); n = f.filename; f.close(); b = open(n, "rb").read(); ` +
			`layout = b"\3\1" + at.to_bytes(8, "little"); open(n, "wb").write(b.replace(layout, b"\11" + layout[1:]))`,
	}
	wants := slices.Sorted(maps.Keys(cases))
	files := map[string]string{}
	for i, want := range wants {
		files[fmt.Sprint(i, ".h5")] = cases[want]
	}
	folder := writeWithH5py(t, files)
	for i, want := range wants {
		_, err := ReadSpectra(t.Context(), source(filepath.Join(folder, fmt.Sprint(i, ".h5"))), nil)
		wantError(t, err, want)
	}
}

func TestLinksAreNotFollowedInASeries(t *testing.T) {
	const linked = `f["wl"] = w; f["spectra"] = h5py.ExternalLink("target.h5", "scan/d")`
	folder := writeWithH5py(t, map[string]string{"1.h5": linked, "2.h5": linked})
	_, err := ReadSpectra(t.Context(), source(folder+"/1.h5", folder+"/2.h5"), nil)
	wantError(t, err, "target.h5", "only where one file is named")
}
