package lab

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

func TestAListOfSettingsFiresEveryPatternAtEachValue(t *testing.T) {
	var settings inputs.Settings
	if err := yaml.Unmarshal([]byte("{power: [1, 0.5], exposure: [2, 1]}"), &settings); err != nil {
		t.Fatal(err)
	}
	patterns := steps.Patterns{Patterns: kindtest.Patterns(t, 5, 11, 13)}
	in := acquireInputs{simulator.Device(kindtest.SmallMicrorings(t)), patterns}
	shots, err := acquire(tasktest.Context(t), in, acquireParams{Settings: settings, Count: 2, Take: 1})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][]float64{"exposure": {2, 2, 2, 2, 1, 1, 1, 1}, "power": {1, 1, 0.5, 0.5, 1, 1, 0.5, 0.5}}
	if !reflect.DeepEqual(shots.Conditions, want) || !slices.Equal(shots.Patterns.Row(7), patterns.Patterns.Row(1)) || shots.Settings["power"] != 1 {
		t.Errorf("got %v under %v", shots.Conditions, shots.Settings)
	}
	for _, wrong := range []string{"{power: []}", "{power: }", "{power: [1, null]}", "{power: .nan}", "{power: high}", "[1, 2]"} {
		if yaml.Unmarshal([]byte(wrong), &settings) == nil {
			t.Errorf("%s reads as %v", wrong, settings)
		}
	}
}

// twoDays are runs of one laser. On the second day its lines lie so many points further on.
func twoDays(t *testing.T, points int) (monday, tuesday steps.Shots) {
	ctx, device := tasktest.Context(t), simulator.Device(kindtest.SmallMicrorings(t))
	day := func(seed int) steps.Shots {
		patterns := kindtest.Perlin(t, 200, pattern.Perlin{Rows: 11, Cols: 13, Scales: []float64{3}, Seed: seed})
		return kindtest.Shoot(t, ctx, device, steps.ShotRequest{Patterns: patterns, Take: seed})
	}
	monday, tuesday = day(1), day(2)
	for _, spectrum := range slices.Concat(tuesday.Spectra.Rows(), tuesday.References.Rows()) {
		copy(spectrum[points:], spectrum)
	}
	return monday, tuesday
}

func TestJoinedDaysHaveTheModesOfOne(t *testing.T) {
	recalibrate := func(s *steps.Shots) { // to a finer axis that falls
		axis, n := s.Axis, len(s.Axis)
		s.Axis = nil
		for i := range 2*n - 1 {
			s.Axis = append(s.Axis, (axis[n-1-i/2]+axis[n-1-(i+1)/2])/2)
		}
		for _, frames := range []*h5.Array[float32]{&s.Spectra, &s.References} {
			finer := h5.NewArray[float32](frames.Len(), len(s.Axis))
			for k, row := range frames.Rows() {
				for i := range s.Axis {
					finer.Row(k)[i] = (row[n-1-i/2] + row[n-1-(i+1)/2]) / 2
				}
			}
			*frames = finer
		}
	}
	for _, c := range []struct {
		points int
		change func(*steps.Shots)
	}{{0, func(*steps.Shots) {}}, {31, func(*steps.Shots) {}}, {12, recalibrate}} {
		monday, tuesday := twoDays(t, c.points)
		c.change(&tuesday)
		tuesday.Conditions["temperature"] = make([]float64, 200)
		joined, err := joinShots(tasktest.Context(t), joinInputs{[]steps.Shots{monday, tuesday}}, joinParams{Align: true})
		if err != nil {
			t.Fatal(err)
		}
		step := monday.Axis[1] - monday.Axis[0]
		if got := joined.Parts.Shifts[1] / step; math.Abs(got-float64(c.points)) > 0.1 {
			t.Errorf("a shift of %d points was found as %.1f", c.points, got)
		}
		if !slices.Equal(joined.ReferenceShots, []int{0, 200, 200, 400}) || joined.Count() != 400 || !math.IsNaN(joined.Conditions["temperature"][199]) {
			t.Errorf("%d patterns, with references after %v", joined.Count(), joined.ReferenceShots)
		}
		if !slices.Equal(joined.Spectra.Row(0), monday.Spectra.Row(0)[:len(joined.Axis)]) || len(joined.Axis) != len(monday.Axis)-c.points {
			t.Errorf("the first day's counts have changed, on %d points", len(joined.Axis))
		}
		one, oneErr := spectra.Analyse(t.Context(), readings.RunOf(monday), spectra.Edits{})
		both, err := spectra.Analyse(t.Context(), readings.RunOf(joined), spectra.Edits{})
		if oneErr != nil || err != nil {
			t.Fatal(oneErr, err)
		}
		if !slices.EqualFunc(one.Wavelengths, both.Wavelengths, func(a, b float64) bool { return math.Abs(a-b) < 0.02 }) {
			t.Errorf("one day has the modes %.2f, and both %.2f", one.Wavelengths, both.Wavelengths)
		}
	}
}

func TestRunsThatCannotBeOneAreNotJoined(t *testing.T) {
	monday, tuesday := twoDays(t, 0)
	without, turned, elsewhere := tuesday, tuesday, tuesday
	without.Pumps = steps.Pumps{}
	turned.Patterns.Shape = []int{200, 13, 11}
	elsewhere.Axis = slices.Clone(tuesday.Axis)
	for i := range elsewhere.Axis {
		elsewhere.Axis[i] += 200
	}
	for want, second := range map[string]steps.Shots{"count twice": monday, "only one has patterns": without, "one grid": turned, "in common": elsewhere} {
		if _, err := joinShots(tasktest.Context(t), joinInputs{[]steps.Shots{monday, second}}, joinParams{Align: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGreyPatternsComeBackFromTheirImages(t *testing.T) {
	ctx := tasktest.Context(t)
	family := perlinParams{Count: 3, Rows: 5, Cols: 6, Scale: []float64{3}, Seed: 1, Levels: 256}
	grey, err := perlinPatterns(ctx, task.None{}, family)
	family.Levels = 2
	binary, _ := perlinPatterns(ctx, task.None{}, family)
	if err != nil || !slices.Equal(inputs.Pumps(grey.Pumps)[2].Above(0.5), binary.Patterns.Row(2)) || !inputs.Pumps(grey.Pumps)[2].IsGrey() {
		t.Fatalf("the grey patterns are not those of the binary family (%v)", err)
	}
	for _, c := range []struct {
		format, grey string
		layout       mirrorLayout
		white        float64
		tolerance    float32
	}{
		{"png", "levels", mirrorLayout{}, 0, 0},
		{"bmp", "levels", mirrorLayout{Invert: true, Rotate: 90, Flip: "vertical"}, 255, 1e-6},
		{"bmp", "dither", mirrorLayout{Superpixel: []int{9}}, 255, 0.5 / 81},
	} {
		exported, err := exportPatterns(ctx, exportInputs{grey}, exportParams{Format: c.format, Grey: c.grey, Width: 70, Height: 64, mirrorLayout: c.layout})
		if err != nil {
			t.Fatal(err)
		}
		var path task.Path
		for _, image := range exported.Outputs[:3] {
			path.Files = append(path.Files, filepath.Join(t.TempDir(), image.Suffix))
			if err := os.WriteFile(path.Files[len(path.Files)-1], image.Data, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		back, err := importPatterns(ctx, task.None{}, importPatternsParams{Patterns: path, patternFormat: patternFormat{Rows: 5, Cols: 6, White: c.white, mirrorLayout: c.layout}})
		if err != nil || !slices.EqualFunc(inputs.Pumps(back.Pumps), inputs.Pumps(grey.Pumps), func(a, b pattern.Pump) bool { return a.Within(b, c.tolerance+1e-7) }) {
			t.Errorf("%+v: got %v, %v", c, back.Levels().Data, err)
		}
	}
}
