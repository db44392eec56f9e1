package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

func importFile(t *testing.T, p lab.ImportParams) steps.Shots {
	t.Helper()
	p.ReferenceEvery = 1000
	shots, err := lab.ImportShots(tasktest.Context(t), task.None{}, p)
	if err != nil {
		t.Fatal(err)
	}
	return shots
}

func pathOf(file string) task.Path { return task.Path{Written: file, Files: []string{file}} }

func TestModesAreFoundWhereEveryPeakIsClipped(t *testing.T) {
	file := pathOf("testdata/all_peaks_clipped.npz")
	data, _ := mustPreprocess(t, importFile(t, lab.ImportParams{Spectra: file, Patterns: file}), defaultPreprocess())
	want, err := os.ReadFile("testdata/all_peaks_clipped_labels.txt")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintf("%.2f", data.Wavelengths); got != "[620.40 620.80 621.20 621.60]" || fmt.Sprintf("%d", data.Labels.Data) != fmt.Sprint(strings.Fields(string(want))) {
		t.Errorf("the modes are at %s, or their labels differ", got)
	}
}

// readMeasured analyses a measured laser, and checks that shuffling its frames changes nothing.
func readMeasured(t *testing.T, file, condition string) (steps.Shots, steps.Modes, []float64) {
	t.Helper()
	shots := importFile(t, lab.ImportParams{Spectra: pathOf(testenv.Reference(t, "measured", file)), Conditions: []string{condition}})
	data, _ := mustPreprocess(t, shots, defaultPreprocess())
	if data.Explained < 0.9 || data.Bleaching != 0 {
		t.Errorf("%s: %.2f is explained, with bleaching of %g", file, data.Explained, data.Bleaching)
	}

	mixed, order := shots, rand.New(rand.NewPCG(1, 1)).Perm(shots.Spectra.Len())
	mixed.Spectra, mixed.Conditions = h5.NewArray[float32](shots.Spectra.Shape...), map[string][]float64{}
	for i, from := range order {
		copy(mixed.Spectra.Row(i), shots.Spectra.Row(from))
		mixed.Conditions[condition] = append(mixed.Conditions[condition], shots.Conditions[condition][from])
	}
	again, _ := mustPreprocess(t, mixed, defaultPreprocess())
	for i, from := range order {
		if !slices.Equal(again.Wavelengths, data.Wavelengths) || !slices.Equal(again.Intensities.Row(i), data.Intensities.Row(from)) {
			t.Fatalf("%s: shuffled, frame %d reads otherwise", file, from)
		}
	}
	return shots, data, shots.Conditions[condition]
}

// checkComb asks for one entry a cavity mode, and for the strongest line of each lasing frame to be labelled at its place.
func checkComb(t *testing.T, shots steps.Shots, data steps.Modes, lases func(frame int) bool) {
	t.Helper()
	const spacing = 1.14 // nm
	for m := 1; m < len(data.Wavelengths); m++ {
		periods := (data.Wavelengths[m] - data.Wavelengths[m-1]) / spacing
		if math.Round(periods) < 1 || math.Abs(periods-math.Round(periods)) > 0.06 {
			t.Errorf("the modes %.2f are no comb", data.Wavelengths)
		}
	}
	for i, spectrum := range shots.Spectra.Rows() {
		top := shots.Axis[slices.Index(spectrum, slices.Max(spectrum))]
		m := slices.IndexFunc(data.Centres.Row(i), func(nm float32) bool { return math.Abs(float64(nm)-top) < 0.04 })
		if lases(i) && (m < 0 || data.Labels.Row(i)[m] == 0) {
			t.Errorf("frame %d: the line at %.2f nm is not labelled", i, top)
		}
	}
}

// combShift is how far the modes that are seen in a frame stand from their wavelengths.
func combShift(data steps.Modes, frame int) float64 {
	var shifts []float64
	for m, nm := range data.Centres.Row(frame) {
		if data.Intensities.Row(frame)[m] > 0 {
			shifts = append(shifts, float64(nm)-data.Wavelengths[m])
		}
	}
	return statistic.Median(shifts)
}

func TestAMeasuredDiodeAgainstCurrent(t *testing.T) {
	for file, want := range map[string]float64{"diode-16C.npz": 9.6, "diode-23C.npz": 10.7} {
		shots, data, currents := readMeasured(t, file, "current")
		checkComb(t, shots, data, func(i int) bool { return currents[i] > want })
		for i, labels := range data.Labels.Rows() {
			if currents[i] < want-0.2 && slices.Contains(labels, 1) {
				t.Errorf("%s lases at %g mA", file, currents[i])
			}
		}
		onset := slices.IndexFunc(currents, func(mA float64) bool { return mA > want })
		toBlue, toRed := combShift(data, 3)-combShift(data, onset), combShift(data, len(currents)-1)-combShift(data, onset)
		fit, _ := mustFitThresholds(t, data)
		t.Logf("%s: %d modes, threshold %.2f ± %.2f mA, %.2f nm to the red above it, %.2f explained", file, data.ModeCount, fit.Threshold, fit.ThresholdError, toRed, data.Explained)
		if math.Abs(fit.Threshold-want) > 0.5 || toBlue < 0.1 || math.Abs(toRed-0.15) > 0.03 || data.ModeCount < 7 || data.ModeCount > 10 {
			t.Errorf("%s is misread; below threshold it moves %.2f nm to the blue", file, toBlue)
		}
	}
}

func TestAMeasuredDiodeAgainstTemperature(t *testing.T) {
	shots, data, temperatures := readMeasured(t, "diode-temperature.npz", "temperature")
	checkComb(t, shots, data, func(int) bool { return true })
	last := len(temperatures) - 1
	for m := range data.Wavelengths {
		pace := float64(data.Centres.Row(last)[m]-data.Centres.Row(0)[m]) / (temperatures[last] - temperatures[0])
		if math.Abs(pace-0.097) > 0.003 {
			t.Errorf("the mode at %.2f nm moves %.4f nm/K", data.Wavelengths[m], pace)
		}
	}
	t.Logf("%d modes, which move %.4f nm/K, %.2f explained", data.ModeCount, (combShift(data, last)-combShift(data, 0))/(temperatures[last]-temperatures[0]), data.Explained)
}

func TestAMeasuredRandomLaser(t *testing.T) {
	_, data, fluences := readMeasured(t, "random-laser.npz", "fluence")
	if data.ModeCount != 1 {
		t.Fatalf("the modes are at %.1f nm", data.Wavelengths)
	}
	for i, fluence := range fluences {
		lases, centre, width := data.Labels.Data[i] == 1, data.Centres.Data[i], data.Widths.Data[i]
		if fluence < 104 && lases || fluence > 113 && !(lases && centre > 551.5 && centre < 556.5 && width > 3.5 && width < 7.5) {
			t.Errorf("at %.0f µJ/cm² the label is %v, for a band of %.1f nm at %.1f nm", fluence, lases, width, centre)
		}
	}
	fit, _ := mustFitThresholds(t, data)
	t.Logf("threshold %.1f ± %.1f µJ/cm², %.2f explained", fit.Threshold, fit.ThresholdError, data.Explained)
	if math.Abs(fit.Threshold-110) > 5 {
		t.Error("that is not about 110")
	}
}

func TestAMeasuredDiodeThatIsOftenClipped(t *testing.T) {
	_, data, _ := readMeasured(t, "diode-405.npz", "time")
	t.Logf("modes at %.2f nm, %.2f explained", data.Wavelengths, data.Explained)
	for _, want := range []float64{405.01, 405.15, 405.29, 405.47} {
		if !slices.ContainsFunc(data.Wavelengths, func(nm float64) bool { return math.Abs(nm-want) < 0.025 }) {
			t.Errorf("the line at %g nm is missing", want)
		}
	}
}
