package labfile

import (
	"fmt"
	"testing"
)

func TestSpectraOfDifferentExposuresAreNotJoinedAsTheyAre(t *testing.T) {
	axis, frames := cleanSpectra()
	folder := t.TempDir()
	file := func(frame int, header string, gain float32) string {
		rows := lines(len(axis), func(p int) string { return fmt.Sprint(axis[p], "\t", gain*frames[frame][p]) })
		return write(t, folder, fmt.Sprint(frame, ".txt"), header+"\n>>>>>Begin Spectral Data<<<<<\n"+rows)
	}
	first := file(0, "Integration Time (sec): 1.000000E-1", 1)
	for _, doubled := range []string{
		"Integration Time (usec): 200000 (USB2E1)", "Exposure Time (secs):   0.2", "Integration time [ms]: 200,0",
		"#Acq. time (s)=\t0.2", "# exposure = 200 ms", "#IntegrationTime;0.2",
	} {
		src := source(first, file(1, doubled, 2))
		_, err := ReadSpectra(t.Context(), src, nil)
		wantError(t, err, "0.txt", "1.txt", "2 times the exposure", "`exposures`")
		src.Exposures = "scale"
		wantClean(t, src, nil, 2)
	}
	_, err := ReadSpectra(t.Context(), source(first, write(t, folder, "solis.txt", byColumn("\t")+"\nExposure Time (secs): 0.3\n")), nil)
	wantError(t, err, "3 times the exposure")
	wantClean(t, source(first, file(1, "Exposure: 100 ms", 1)), nil, 2)
	wantClean(t, Source{Files: []string{first, file(1, "Exposure: 5 s", 1)}, Exposures: "keep"}, nil, 2)
}
