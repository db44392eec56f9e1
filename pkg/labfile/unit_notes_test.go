package labfile

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

func TestATextBesideTheAxisGivesItsUnit(t *testing.T) {
	axis, frames := cleanSpectra()
	folder := t.TempDir()
	testenv.Python(t, "-c", fmt.Sprintf(`
import os, sys, numpy as np
os.chdir(sys.argv[1])
s, w = np.reshape([%s], (5, -1)), np.array([%s])
np.savez("thz", spectra=s, axis=299792.458 / w, axis_unit="THz")
np.savez("bytes", spectra=s, wavelength=10 * w, units=b"angstrom")
np.savez("stage", spectra=s, wavelength=w, units="mm", pump_unit="eV")
`, join(slices.Concat(frames...), ","), join(axis, ",")), folder)
	for _, name := range []string{"thz.npz", "bytes.npz", "stage.npz"} {
		t.Run(name, func(t *testing.T) { wantClean(t, source(filepath.Join(folder, name)), nil, 5) })
	}
}

func TestMATLABsCharactersAreDecoded(t *testing.T) {
	if got := decodeNote([]byte{0xbc, 0x03, 'm', 0}, 2, binary.LittleEndian); got != "μm" {
		t.Errorf("got %q", got)
	}
}
