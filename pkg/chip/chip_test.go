package chip

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/emission"
	"github.com/laseflow/laseflow/pkg/lattice"
)

var (
	telecom = lattice.Scale{Wavelength: 1550, Unit: 1}
	square  = lattice.Rectangle{Rows: 3, Cols: 3, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice()
)

func benchOf(design lattice.Lattice, detuning float64) *Bench {
	flaws := lattice.Spread{Detuning: detuning, Loss: 0.1, Coupling: 0.1, Efficiency: 0.1}
	return &Bench{
		Lattice: design.Chip(flaws, rand.New(rand.NewPCG(1, 1))), Scale: telecom, PumpNoise: 0.02, GainNoise: 0.005,
		Axis: floats.Span(make([]float64, 512), 1545, 1555), Resolution: 0.05, Brightness: 25, Bias: 600, ReadNoise: 4, Saturation: 65535,
	}
}

func fire(t *testing.T, b *Bench, pumps [][]float64, fraction, exposure float64) Shots {
	t.Helper()
	shots := Shots{Spectra: Spectra{Axis: b.Axis, Saturation: b.Saturation}, Pumps: pumps}
	var light emission.Spontaneous
	rng := rand.New(rand.NewPCG(2, 2))
	for _, pump := range pumps {
		frame := Frame{Pump: pump, Fraction: fraction, Exposure: exposure, Spectrum: make([]float32, len(b.Axis))}
		gain, err := b.Record(t.Context(), frame, &light, rng)
		if err != nil {
			t.Fatal(err)
		}
		shots.Counts, shots.Gains = append(shots.Counts, frame.Spectrum), append(shots.Gains, gain)
	}
	return shots
}

func probed(t *testing.T, b *Bench) Shots {
	return fire(t, b, Probes(b.Lattice.Cavities(), 60, 1), 0.5, 12)
}

// calibrate hands the state to a new fit after every so many steps.
func calibrate(t *testing.T, design lattice.Lattice, scale lattice.Scale, shots Shots, stride int) (Calibration, error) {
	var saved *State
	for {
		fit, err := NewFit(t.Context(), "", design, scale, shots)
		if err != nil {
			return Calibration{}, err
		}
		t.Cleanup(fit.Close)
		if saved != nil {
			fit.State = *saved
		}
		for range stride {
			if fit.Done() {
				return fit.Calibration(t.Context())
			}
			if err := fit.Step(t.Context()); err != nil {
				return Calibration{}, err
			}
		}
		saved = &fit.State
	}
}

// pulls are each rate's error over its uncertainty.
func pulls(c Calibration, truth lattice.Lattice) (all []float64) {
	common := 1.0
	for _, cavity := range truth.CavityList() {
		common *= math.Pow(cavity.Efficiency, 1/float64(truth.Cavities()))
	}
	for j, cavity := range truth.CavityList() {
		all = append(all, (c.Lattice.Detuning(j)-cavity.Detuning)/c.DetuningErrors[j], (c.Lattice.Loss(j)-cavity.Loss)/c.LossErrors[j],
			(c.Lattice.Efficiency(j)-cavity.Efficiency/common)/c.EfficiencyErrors[j])
	}
	for b, bond := range truth.Bonds() {
		all = append(all, (c.Lattice.Bonds()[b].Kappa-bond.Kappa)/c.CouplingErrors[b])
	}
	return all
}

func TestAFitFindsAChipWithinItsUncertainties(t *testing.T) {
	for name, test := range map[string]struct {
		design   lattice.Lattice
		detuning float64
		spoil    func(*Shots)
	}{
		"as it is":            {square, 0.3, func(*Shots) {}},
		"with no reading":     {square, 0.3, func(s *Shots) { s.Gains = nil }},
		"read in other units": {square, 0.3, func(s *Shots) { floats.Scale(1e4, s.Gains) }},
		"strongly detuned":    {square, 1, func(*Shots) {}},
		"with narrow lines":   {lattice.Rectangle{Rows: 3, Cols: 3, KappaX: 1, KappaY: 1, Gamma: 0.06}.Lattice(), 0.3, func(*Shots) {}},
		"an odd ring":         {lattice.Chain{Cavities: 7, First: 1, Second: -0.6, Gamma: 0.2, Closed: true}.Lattice(), 0.3, func(*Shots) {}},
		"under cosmic rays": {square, 0.3, func(s *Shots) {
			for shot := 0; shot < len(s.Counts); shot += 10 {
				s.Counts[shot][100+5*shot] += 10000
			}
		}},
		"with clipped peaks": {square, 0.3, func(s *Shots) {
			s.Saturation = 1100
			for _, counts := range s.Counts {
				for i := range counts {
					counts[i] = min(counts[i], 1100)
				}
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			bench := benchOf(test.design, test.detuning)
			shots := probed(t, bench)
			test.spoil(&shots)
			c, err := calibrate(t, test.design, telecom, shots, math.MaxInt)
			if err != nil || len(c.Warnings) > 0 {
				t.Fatalf("error %v, warnings %q", err, c.Warnings)
			}
			all := pulls(c, bench.Lattice)
			if rms := floats.Norm(all, 2) / math.Sqrt(float64(len(all))); rms < 0.6 || rms > 1.5 || slices.Max(c.DetuningErrors) > 0.02 {
				t.Errorf("the errors are %.2f times the uncertainties, and those of the detunings are %.4f", rms, c.DetuningErrors)
			}
		})
	}
}

func TestAFitNearThresholdResolvesItsNarrowLines(t *testing.T) {
	chain := lattice.Chain{Cavities: 4, First: 1, Second: 1, Gamma: 0.2}.Lattice()
	bench := benchOf(chain, 0.3)
	shots := fire(t, bench, Probes(4, 40, 1), 0.98, 1)
	shots.Fraction = 0.98
	c, err := calibrate(t, chain, telecom, shots, math.MaxInt)
	if err != nil {
		t.Fatal(err)
	}
	if worst := floats.Norm(pulls(c, bench.Lattice), math.Inf(1)); worst > 3 || c.Misfit > 1.1 {
		t.Errorf("a rate is off by %.1f times its uncertainty, at a misfit of %.2f", worst, c.Misfit)
	}
}

func TestAFitFindsAChipFarFromItsDesignsWavelengthAndScale(t *testing.T) {
	bench := benchOf(square, 0.3)
	c, err := calibrate(t, square, lattice.Scale{Wavelength: 1570, Unit: 3}, probed(t, bench), math.MaxInt)
	if err != nil || len(c.Warnings) != 2 {
		t.Fatalf("error %v, warnings %q", err, c.Warnings)
	}
	for j := range square.Cavities() {
		got, want := c.Scale.WavelengthOf(c.Lattice.Detuning(j)), telecom.WavelengthOf(bench.Lattice.Detuning(j))
		if math.Abs(got-want) > 0.02 || math.Abs(c.Lattice.Detuning(j)) > 0.5 {
			t.Errorf("cavity %d lies at %g nm, want %g, and is detuned by %g", j, got, want, c.Lattice.Detuning(j))
		}
	}
}

func TestAFitResumesToTheSameBitsOnAnyNumberOfThreads(t *testing.T) {
	shots := probed(t, benchOf(square, 0.3))
	want, err := calibrate(t, square, telecom, shots, math.MaxInt)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	got, _ := calibrate(t, square, telecom, shots, 3)
	if err != nil || !reflect.DeepEqual(got.Fitted, want.Fitted) || !slices.Equal(got.LossErrors, want.LossErrors) {
		t.Errorf("got %v, want %v, error %v", got.LossErrors, want.LossErrors, err)
	}
}

func TestAFitOfTheWrongThingIsNeverSilent(t *testing.T) {
	ring := lattice.Chain{Cavities: 4, First: 1, Second: 0.6, Gamma: 0.3, Closed: true}.Lattice()
	shots := fire(t, benchOf(ring, 0.3), Probes(4, 16, 1), 0.5, 12)
	shuffled := shots
	shuffled.Pumps = append(slices.Clone(shots.Pumps[1:]), shots.Pumps[0])
	dark := fire(t, benchOf(ring, 0.3), shots.Pumps, 0.5, 1e-9)
	for name, test := range map[string]struct {
		design lattice.Lattice
		shots  Shots
		want   string
	}{
		"spectra of other pumps": {ring, shuffled, "has not found the chip"},
		"no light":               {ring, dark, "no band of light"},
		"a missing bond":         {lattice.New(ring.CavityList(), ring.Bonds()[:3]), shots, "chip"},
		"too few shots":          {lattice.Paper(), shots, "too few for 64"},
	} {
		c, err := calibrate(t, test.design, telecom, test.shots, math.MaxInt)
		said := strings.Join(c.Warnings, "\n")
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, test.want) {
			t.Errorf("%s: it says %q", name, said)
		}
	}
}

func TestTheTallestLineNearThresholdIsTheModeThatLases(t *testing.T) {
	bench := benchOf(square, 0.3)
	bench.PumpNoise = 0
	pumps := append(Probes(9, 9, 1), make([]float64, 9))
	for name, exposure := range map[string]float64{"plain": 1, "clipped": 50} {
		shots := fire(t, bench, pumps, 0.99, exposure)
		shots.Counts[0][30], shots.Counts[0][31], shots.Counts[9][200] = 65535, 65535, 20000 // cosmic rays
		lines := ReadLasing(shots.Spectra)
		for i, pump := range pumps[:9] {
			threshold, err := new(lattice.Solver).Threshold(t.Context(), bench.Lattice, pump)
			if want := telecom.WavelengthOf(real(threshold.Modes[0])); err != nil || !(math.Abs(lines[i].Wavelength-want) < 0.01) {
				t.Errorf("%s: shot %d lases at %g nm, want %g", name, i, lines[i].Wavelength, want)
			}
		}
		if !math.IsNaN(lines[9].Wavelength) {
			t.Errorf("%s: a blank pump lases at %g nm", name, lines[9].Wavelength)
		}
	}
}
