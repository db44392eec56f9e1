package labfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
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

func TestACamerasFileStatesItsExposure(t *testing.T) {
	for name, seconds := range map[string]float64{
		"samples/spe2/Testfile_Single_SPE2.SPE": 30,
		"samples/spe2/aspirin.spe":              0,
		"samples/spe3/lightfield_demo.spe":      0.05,
		"files/real/measurement.sif":            3,
	} {
		content, err := os.ReadFile(testenv.Reference(t, name))
		if err != nil {
			t.Fatal(err)
		}
		read := readSPE
		if strings.HasSuffix(name, ".sif") {
			read = readSIF
		}
		parts, err := read(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
		if err != nil {
			t.Fatal(err)
		}
		if parts[0].exposure != seconds {
			t.Errorf("%s states an exposure of %g s, want %g", name, parts[0].exposure, seconds)
		}
	}
}
