package measurement_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// laser makes the mock a laser with a line for each pixel. Powers scatter by 12% and lines move from shot to shot.
// The lines are uneven, since in an even comb a move by a pixel is the same as a drift by a period.
const laser = `
import random
random.seed(len(read("fired")))
def spectrum(pattern):
    pumped = pattern[move:] + pattern[:move]
    lines = [((20, 62, 79, 110, 163, 175)[i] + drift + random.gauss(0, 0.3), 900 * lit * random.lognormvariate(0, 0.12)) for i, lit in enumerate(pumped)]
    return [random.gauss(600, 3) + exposure * sum(h * 0.5 ** ((x - c) / 2.5) ** 2 for c, h in lines) for x in range(200)]
if request["op"] == "hello":
    reply["wavelengths_nm"] = list(range(600, 800))
else:
    reply["spectra"] = [spectrum(pattern) for pattern in request["patterns"]]
`

// interrupted is a lab whose laser was lost after 16 of its 20 shots.
func interrupted(t *testing.T) *lab {
	l := newLab(t)
	l.Tolerance = 0.1
	l.fault("exposure, move, drift = 1, 0, 0\nif turn == 7: sys.exit(1)" + laser)
	l.fails("keeps 16 of the 20 shots")
	return l
}

func TestAChangedSetUpAddsNothingToARecord(t *testing.T) {
	l := interrupted(t)
	before := l.contents()
	for _, c := range []struct{ setUp, want string }{{"1.4, 0, 0", "now give 1."}, {"0.7, 0, 0", "now give 0."}, {"1, 1, 0", "in other lines"}} {
		l.fault("exposure, move, drift = " + c.setUp + laser)
		l.fails("the set-up has changed", c.want, "another take", "import-shots", "tolerance")
	}
	if !maps.Equal(l.contents(), before) {
		t.Error("the record has changed")
	}
	l.fault("exposure, move, drift = 1.4, 0, 0" + laser)
	l.Tolerance = 1
	_, err := l.Shots(t.Context(), l.Request)
	must(t, err)
}

func TestASoundLaserResumesThoughItScattersAndHasDrifted(t *testing.T) {
	for drift := range 6 {
		l := interrupted(t)
		l.fault(fmt.Sprintf("exposure, move, drift = 1, 0, %g", 2.3*float64(drift)) + laser)
		if shots, err := l.Shots(t.Context(), l.Request); err != nil || shots.Spectra.Len() != 20 {
			t.Errorf("%d shots, %v", shots.Spectra.Len(), err)
		}
	}
}

// NFS refuses an exclusive lock on a file that is open for reading alone.
func TestLocksAreOpenForWriting(t *testing.T) {
	l := newLab(t)
	var modes []os.FileMode
	l.Progress = func(int, int) {
		open, _ := filepath.Glob("/proc/self/fd/*")
		for _, link := range open {
			target, _ := os.Readlink(link)
			if info, err := os.Lstat(link); err == nil && strings.HasSuffix(target, ".lock") {
				modes = append(modes, info.Mode())
			}
		}
	}
	l.shots()
	if len(modes) == 0 {
		t.Skip("this system does not list open files in /proc")
	}
	for _, mode := range modes {
		if mode&0o200 == 0 {
			t.Fatalf("a lock is open as %v", mode)
		}
	}
}
