package figure

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
)

// proofreader is a canvas that notes where each piece of text stands.
type proofreader struct {
	recorder.Canvas
	pivot *vg.Point // of upright text
	texts []string
	boxes []vg.Rectangle
}

func (p *proofreader) Translate(to vg.Point) { p.pivot = &to }
func (p *proofreader) Pop()                  { p.pivot = nil }

func (p *proofreader) FillString(face font.Face, at vg.Point, text string) {
	box := vg.Rectangle{Min: at, Max: at.Add(vg.Point{X: -1e-6, Y: 0.7 * face.Font.Size})}
	for _, char := range text {
		box.Max.X += face.Width(string(char))
	}
	if p.pivot != nil {
		box = vg.Rectangle{Min: p.pivot.Add(vg.Point{X: -box.Max.Y, Y: box.Min.X}), Max: p.pivot.Add(vg.Point{X: -box.Min.Y, Y: box.Max.X})}
	}
	p.texts, p.boxes = append(p.texts, text), append(p.boxes, box)
}

func randomPanel(rng *rand.Rand, scale *Scale) Panel {
	words := func(most int) string { return strings.TrimSpace(strings.Repeat("Word, ", rng.IntN(most))) }
	part := Letter(rng.IntN(4))
	if rng.IntN(3) == 0 {
		rows, cols := 1+rng.IntN(12), 1+rng.IntN(12)
		return Map{Rows: rows, Cols: cols, Values: make([]float64, rows*cols), Scale: scale}.Picture(part, words(9), ScaleBar{"µm"})
	}
	values := func() []float64 {
		size := math.Pow(10, 16*rng.Float64()-8)
		low := size * []float64{0, -0.4, 1000, 1e-4}[rng.IntN(4)]
		return []float64{low, low + size}
	}
	panel := Panel{Part: part, Title: words(9), X: Axis{Label: words(6), Log: rng.IntN(3) == 0}, Y: Axis{Label: words(6), Log: rng.IntN(3) == 0}}
	x, y := values(), values()
	if rng.IntN(4) == 0 {
		x, panel.X = []float64{0, 1}, Axis{Label: words(3), Min: -0.5, Max: 5.5, Names: true}
		for i := range 6 {
			panel.X.Ticks = append(panel.X.Ticks, Tick{Value: float64(i), Label: words(3) + "name"})
		}
	}
	for range 1 + rng.IntN(4) {
		panel.Layers = append(panel.Layers, Line{Name: words(5), X: x, Y: y})
	}
	return panel
}

func TestTextStaysOnThePageAndClearOfAllElse(t *testing.T) {
	for seed := range uint64(80) {
		rng := rand.New(rand.NewPCG(seed, 0))
		f := Figure{Note: "Simulated data"}
		for range 1 + rng.IntN(2) {
			block, scale := Block{Columns: rng.IntN(4)}, &Scale{Label: "Gain", Signed: true}
			for range 1 + rng.IntN(4) {
				block.Panels = append(block.Panels, randomPanel(rng, scale))
			}
			f.Blocks = append(f.Blocks, block)
		}
		p, err := layOut(f, Style{Width: []float64{SingleColumn, DoubleColumn}[rng.IntN(2)], Serif: rng.IntN(2) == 0, FontSize: float64(6 + rng.IntN(5))})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		var c proofreader
		p.draw(&c)
		for i, box := range c.boxes {
			if box.Min.X < 0 || box.Min.Y < 0 || box.Max.X > p.width || box.Max.Y > p.height {
				t.Errorf("seed %d: %q leaves the page", seed, c.texts[i])
			}
			for j, other := range c.boxes[:i] {
				if overlap(box, other) {
					t.Errorf("seed %d: %q overlaps %q", seed, c.texts[i], c.texts[j])
				}
			}
			for _, fr := range p.frames {
				if overlap(box, fr.Rectangle) {
					t.Errorf("seed %d: %q covers data", seed, c.texts[i])
				}
			}
		}
	}
}

func TestTicksAreRoundAndFew(t *testing.T) {
	for want, axis := range map[string]Axis{
		"624 626 628 630 632":   {Min: 622.5, Max: 633},
		"−0.4 −0.2 0.0 0.2 0.4": {Min: 0.5, Max: -0.5},
		"1 2":                   {Min: 0.9, Max: 2.1, Whole: true},
		"0.001 0.01 0.1 1":      {Min: 0.0008, Max: 1.5, Log: true},
		"200 500 1000 2000":     {Min: 180, Max: 3000, Log: true},
		"10⁻⁶ 10⁻⁵ 10⁻⁴":        {Min: 9e-7, Max: 2e-4, Log: true},
		"0 5×10⁶ 10⁷ 1.5×10⁷":   {Min: 0, Max: 1.7e7},
	} {
		var labels []string
		for _, tick := range axis.ticks(150, func(string) vg.Length { return 20 }) {
			if !tick.minor() {
				labels = append(labels, tick.Label)
			}
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%+v has ticks %q, want %q", axis, got, want)
		}
	}
}

func TestALogAxisHasTwoNumbersOrMore(t *testing.T) {
	for low := 1.0; low < 10; low += 0.3 {
		for ratio := 1.1; ratio < 1e4; ratio *= 1.3 {
			for _, length := range []vg.Length{50, 80, 150} {
				axis := Axis{Min: low, Max: low * ratio, Log: true}
				if ticks := labelled(axis.ticks(length, func(string) vg.Length { return 14 })); len(ticks) < 2 {
					t.Errorf("from %.3g to %.3g along %v pt, the numbers are %v", axis.Min, axis.Max, length, ticks)
				}
			}
		}
	}
}

func TestNoAxisOfSharesPassesTheWhole(t *testing.T) {
	for _, test := range []struct {
		axis   Axis
		points Points
		want   float64
	}{
		{Axis{}, Points{Y: []float64{1, 1}}, 1},
		{Axis{}, Points{Y: []float64{20, 99}}, 100},
		{Axis{Ceiling: 1}, Points{Y: []float64{0.97, 0.99}, Error: []float64{0.04, 0.04}}, 1},
		{Axis{}, Points{Y: []float64{0, 2}}, 2.1},
	} {
		test.points.X = []float64{1, 2}
		if got := newFrame(Panel{Y: test.axis, Layers: []Layer{test.points}}, typeface{}).y.Max; got != test.want {
			t.Errorf("the axis of %v ends at %g, want %g", test.points.Y, got, test.want)
		}
	}
}

func TestATitleOnTwoLinesKeepsItsComma(t *testing.T) {
	const title = "The spectrum under uniform pump at noon, with every one of the modes marked"
	p, err := layOut(Figure{Blocks: []Block{{Panels: []Panel{{Title: title}}}}}, Style{})
	if err != nil {
		t.Fatal(err)
	}
	if lines := p.frames[0].title(); len(lines) != 2 || lines[0].text+" "+lines[1].text != title {
		t.Errorf("the title is set as %v", lines)
	}
}

func TestAFigureFitsAPageOrSaysWhyNot(t *testing.T) {
	for panels, want := range map[int]string{7: "", 10: "so that it fits a page", 40: "no legible size fits"} {
		block := Block{Columns: 1, Panels: make([]Panel, panels)}
		for i := range block.Panels {
			block.Panels[i].Aspect = 4
		}
		p, err := layOut(Figure{Blocks: []Block{block}}, Style{Width: DoubleColumn - 60})
		if err != nil {
			t.Fatal(err)
		}
		fits := p.height <= pageHeight*vg.Millimeter
		if warnings := strings.Join(p.warnings(), ""); fits != (panels < 40) || !strings.Contains(warnings, want) || (warnings == "") != (want == "") {
			t.Errorf("%d panels are %.0f mm tall, with the warnings %q", panels, p.height/vg.Millimeter, warnings)
		}
	}
}
