package labfile

import (
	"fmt"
	"testing"
)

// titled has the given rest after each wavelength, with the first two clean frames for %[1]v and %[2]v.
func titled(t *testing.T, titles, rest string) Source {
	t.Helper()
	axis, frames := cleanSpectra()
	rows := lines(len(axis), func(p int) string { return fmt.Sprint(axis[p], ",") + fmt.Sprintf(rest, frames[0][p], frames[1][p]) })
	return source(write(t, t.TempDir(), "s.csv", titles+"\n"+rows))
}

func TestAnEmptyFrameIsNotPassedOver(t *testing.T) {
	for titles, rest := range map[string]string{"wl,a,lost,c": "%v,,%v", "x,a,b,lost": "%v,%v,", "wl,a,b,lost": "%v,%v"} {
		_, err := ReadSpectra(t.Context(), titled(t, titles, rest), nil)
		wantError(t, err, `"lost"`, "no numbers", "formulas")
	}
	wantClean(t, titled(t, "wl,a,state,b,Comment", "%v,ok,%v,"), nil, 2)
	wantClean(t, titled(t, "Chip seven, cold, aligned, by day", "%v,%v"), nil, 2)
}

func TestStatisticsAreNoFrames(t *testing.T) {
	for _, titles := range []string{"wl,Power,Std", "wl,mean,std", "wl,Intensity,Intensity error (counts)", "wl,Average (counts),Dark"} {
		wantClean(t, titled(t, titles, "%v,%v"), nil, 1)
	}
	wantClean(t, titled(t, "wl,a,b,mean", "%v,%v,%[1]v.5"), nil, 2)
}
