package spectra

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// combFrames returns 60 frames of a comb of Lorentzian lines, 12 samples apart, as a detector
// reads them. Every third frame is dark, and each setting of the pump is shot twice in a row.
func combFrames(read func(light float64) float64) Run {
	var run Run
	for shot := range 60 {
		pump := float64(shot / 2 % 3)
		frame := make([]float32, 600)
		for i := range frame {
			offset := float64(i%12-6) / 1.5
			envelope := math.Exp(-math.Abs(float64(i)-300) / 25)
			frame[i] = float32(read(pump * envelope / (1 + offset*offset)))
		}
		run.Spectra = append(run.Spectra, frame)
	}
	return run
}

func TestBlankAndStaleFramesAreListedWhereThereIsNoise(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	filtered := 0.0
	for name, read := range map[string]func(float64) float64{
		"a CCD":             func(light float64) float64 { return math.Round(600 + 9000*light + 4*r.NormFloat64()) },
		"noise cut at zero": func(light float64) float64 { return max(0, 9000*light+4*r.NormFloat64()) },
		"an analyser with 70 dB of range and a video filter": func(light float64) float64 {
			filtered = 0.7*filtered + r.NormFloat64()
			return max(1e-10, light*(1+0.01*filtered)+1e-7*filtered)
		},
	} {
		run := combFrames(read)
		if dropped := run.Dropped(); dropped != nil {
			t.Errorf("%s: sound frames %v are listed", name, dropped)
		}
		run.References, run.ReferenceShots = [][]float32{run.Spectra[5]}, []int{40}
		clear(run.Spectra[7])
		run.Spectra[8] = run.Spectra[6]
		run.Spectra[21], run.Spectra[22] = run.Spectra[20], run.Spectra[20]
		run.Spectra[40] = run.References[0]
		dropped := run.Dropped()
		if want := []int{7, 8, 21, 22, 40}; !slices.Equal(dropped, want) {
			t.Fatalf("%s: got %v, want %v", name, dropped, want)
		}
		const want = "1 frame is blank, without even noise (shot 8), and 4 frames repeat the one before, noise and all (shots 9, 22 to 23, 41), so the detector delivered no spectrum there"
		if got := run.DescribeDropped(dropped); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestFlatAndEqualFramesAreSoundWhereNoiseDoesNotShow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, read := range map[string]func(float64) float64{
		"no noise":            func(light float64) float64 { return light },
		"no noise, in counts": func(light float64) float64 { return math.Round(600 + 9000*light) },
		"cut above the noise": func(light float64) float64 { return max(0, 9000*light+4*r.NormFloat64()-50) },
	} {
		if dropped := combFrames(read).Dropped(); dropped != nil {
			t.Errorf("%s: frames %v are listed", name, dropped)
		}
	}
}
