package gain

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func TestAModelIsTheSameLaserOnItsGridAndOnThePixels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	draw := func(n int) []float64 {
		values := make([]float64, n)
		for j := range values {
			values[j] = max(2*random.Float64()-1, 0)
		}
		return values
	}
	for _, c := range []struct {
		rows, cols int
		spacing    float64
	}{{20, 31, 2.7}, {1, 50, 1.5}, {40, 2, 8}, {5, 5, 1}} {
		g := newGrid(Setup{Rows: c.rows, Cols: c.cols}, c.spacing)
		nodes := &Model{Setup: g.nodes, Saturation: 0.5, Modes: []Mode{{Gain: draw(g.nodes.Rows * g.nodes.Cols)}}}
		pixels, pump := g.onPixels(nodes), pumpOf(draw(c.rows*c.cols))
		if got, want := nodes.gains(g.pump(pump)), pixels.gains(pump); !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("%+v: the gain is %g on the nodes and %g on the pixels", c, got, want)
		}
		back, err := newGrid(pixels.Setup, pixels.Spacing).onNodes(pixels)
		if err != nil || !floats.EqualApprox(back.Modes[0].Gain, nodes.Modes[0].Gain, 1e-9) {
			t.Errorf("%+v: the nodes' gains do not come back (%v)", c, err)
		}
	}
}

// wideLaser has six overlapping modes on 48×50 pixels, each a Gaussian times some texture.
func wideLaser(texture func(mode, row, col int) float64) *testLaser {
	const rows, cols, radius = 48, 50, 3
	model := &Model{Setup: Setup{Rows: rows, Cols: cols}, Jitter: 0.01}
	for m, at := range [][2]int{{1, 8}, {12, 30}, {15, 36}, {30, 10}, {38, 25}, {44, 47}} {
		mode := Mode{Gain: make([]float64, rows*cols), Loss: 10000, Competition: make([]float64, 6)}
		for j := range mode.Gain {
			distance := math.Hypot(float64(j/cols-at[0]), float64(j%cols-at[1]))
			mode.Gain[j] = texture(m, j/cols, j%cols) * math.Exp(-square(distance/radius)/2)
		}
		floats.Scale(20000/floats.Sum(mode.Gain), mode.Gain)
		mode.Competition[m] = 1
		model.Modes, model.Limits = append(model.Modes, mode), append(model.Limits, testLimit)
	}
	return &testLaser{Model: model, random: rand.New(rand.NewPCG(1, 0))}
}

func TestTheValidationShotsChooseAGridThatResolvesTheProfiles(t *testing.T) {
	smooth := func(_, _, _ int) float64 { return 1 }
	mesh := func(_, row, col int) float64 { return float64(1 - min(row%3, col%4, 1)) } // of waveguides one pixel wide
	oneLine := func(mode, row, _ int) float64 {
		if mode == 3 && row != 31 {
			return 0
		}
		return 1
	}
	for name, c := range map[string]struct {
		texture func(mode, row, col int) float64
		levels  int
		onGrid  bool
	}{
		"smooth":                     {smooth, 2, true},
		"smooth under grey patterns": {smooth, 256, true},
		"mesh":                       {mesh, 2, false},
		"one thin mode among smooth": {oneLine, 2, false},
	} {
		l := wideLaser(c.texture)
		all, err := pattern.Perlin{Rows: l.Rows, Cols: l.Cols, Scales: []float64{3, 4, 6}}.Grey(t.Context(), 1200, c.levels)
		if err != nil {
			t.Fatal(err)
		}
		var shots []Shot
		for pump := range slices.Chunk(all, l.Rows*l.Cols) {
			shots = append(shots, l.shoot(pattern.Grey(pump).Pump()))
		}
		model, _ := l.fit(t, shots)
		covered, pixels := l.covered(model)
		t.Logf("%s: spacing %.2f, least cosine %.4f, coverage %.2f", name, model.Spacing, l.leastCosine(model), covered/pixels)
		if model.Spacing > 1 != c.onGrid || !(l.leastCosine(model) > 0.98) || c.onGrid && !(covered/pixels > 0.84) {
			t.Fail()
		}

		// Refining and measuring in rounds go on from the model, on its grid.
		again, err := model.refitted(t.Context(), shots)
		if err != nil || again.Spacing != model.Spacing || !(l.leastCosine(again) > 0.98) {
			t.Errorf("%s: a further fit fails or loses the profiles (%v)", name, err)
		}
		candidates := []pattern.Pump{make(pattern.Binary, l.Rows*l.Cols).Pump(), shots[0].Pattern}
		if picked, err := model.Informative(t.Context(), shots, candidates, 1); err != nil || !picked[0].Equal(candidates[1]) {
			t.Errorf("%s: a dark pattern seems the more informative (%v)", name, err)
		}
	}
}

func TestPumpsMultiplyLikeThePlainMatrix(t *testing.T) {
	const pixels = 45
	random := rand.New(rand.NewPCG(1, 0))
	shots, ofShots, ofPixels := make([]Shot, 71), make([]float64, 71), make([]float64, pixels)
	for j := range ofPixels {
		ofPixels[j] = random.NormFloat64()
	}
	wantShots, wantPixels := make([]float64, len(shots)), make([]float64, pixels)
	for i := range shots {
		row := make([]float64, pixels)
		for j := range row {
			row[j] = random.Float64()
			if i%3 == 0 {
				row[j] = math.Round(row[j])
			}
		}
		shots[i].Pattern, ofShots[i] = pumpOf(row), random.NormFloat64()
		wantShots[i] = floats.Dot(row, ofPixels)
		floats.AddScaled(wantPixels, ofShots[i], row)
	}
	p, got := newPumps(shots, pixels), make([]float64, len(shots))
	p.overPixels(got, ofPixels)
	if !floats.EqualApprox(got, wantShots, 2e-4) || !floats.EqualApprox(p.overShots(ofShots), wantPixels, 1e-5) {
		t.Errorf("over the pixels %.4f, want %.4f\nover the shots %.4f, want %.4f", got, wantShots, p.overShots(ofShots), wantPixels)
	}
}
