package figure

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg/recorder"
)

// report is a picture, two spectra and a histogram that shares their x axis.
func report() Figure {
	x, wavelength := []float64{1, 2, 3, 4}, Axis{Label: "Wavelength"}
	spectrum := Panel{Part: "spectra", Title: "Spectrum", X: wavelength, Y: Axis{Label: "Counts"}, Layers: []Layer{
		Band{From: 3.8, To: 4, Colour: LightGrey}, Line{Name: "light", X: x, Y: []float64{0, 10, 20, 1000}}, Points{X: x, Y: x, Error: x},
	}}
	picture := Map{Rows: 2, Cols: 4, Values: slices.Concat(x, []float64{5, 6, 7, 8}), Scale: &Scale{Label: "Gain"}}.Picture("chip", "Chip")
	bars := Panel{Part: "bars", X: wavelength, Y: Axis{Label: "Shots"}, Layers: []Layer{Bars{X: x, Y: []float64{0, 3, 9, 1}, Width: 1}}}
	return Figure{Blocks: []Block{{Columns: 2, Panels: []Panel{picture, spectrum, spectrum, bars}}}}
}

func edited(t *testing.T, e Edits) []*frame {
	t.Helper()
	p, err := layOut(report(), Style{Width: DoubleColumn, Edits: e})
	if err != nil {
		t.Fatal(err)
	}
	return p.frames
}

func each[T any](frames []*frame, of func(*frame) T) (values []T) {
	for _, f := range frames {
		values = append(values, of(f))
	}
	return values
}

func TestAnEditGoesToTheAxesThatShowOneQuantity(t *testing.T) {
	frames := edited(t, Edits{
		Title: map[string]string{All: "", "c": "Lasing"},
		X:     AxisEdits{Label: map[string]string{All: "λ", "a": "x"}, Range: map[string][2]float64{All: {1.5, 3}, "bars": {0, 9}}},
		Y:     AxisEdits{Log: map[string]bool{All: true}},
	})
	if got := each(frames, func(f *frame) string { return f.panel.Title + ":" + f.x.Label }); !slices.Equal(got, []string{":x", ":λ", ":λ", "Lasing:λ"}) {
		t.Errorf("the titles and labels are %q", got)
	}
	if got := each(frames, func(f *frame) float64 { return f.x.Max }); !slices.Equal(got, []float64{3.5, 3, 3, 9}) {
		t.Errorf("the x axes end at %v", got)
	}
	if got := each(frames, func(f *frame) bool { return f.y.Log }); !slices.Equal(got, []bool{false, true, true, false}) {
		t.Errorf("the y axes that are log: %v", got)
	}
	if top := frames[1].y.Max; top < 20 || top > 30 {
		t.Errorf("the highest point within the x range is 20, and the y axis ends at %g", top)
	}
}

func TestARangeCropsAMapAndKeepsItsCellsSquare(t *testing.T) {
	f := edited(t, Edits{X: AxisEdits{Range: map[string][2]float64{"chip": {0.9, 2.5}}}, Y: AxisEdits{Range: map[string][2]float64{"chip": {0.5, 7}}}})[0]
	if s := f.series[0]; !slices.Equal(s.z, []float64{6, 7}) || !slices.Equal(s.x, []float64{1, 2}) || f.panel.Aspect != 2 {
		t.Errorf("the cells %v at %v remain, with the aspect %g", s.z, s.x, f.panel.Aspect)
	}
}

func TestNoLayerLeavesItsPanel(t *testing.T) {
	for _, ends := range [][2]float64{{1.9, 3.2}, {3.2, 1.9}, {0.1, 0.2}, {50, 60}} {
		for _, log := range []bool{false, true} {
			axis := AxisEdits{Range: map[string][2]float64{"spectra": ends, "bars": ends}, Log: map[string]bool{"spectra": log, "bars": log}}
			for _, f := range edited(t, Edits{X: axis, Y: axis})[1:] {
				var c recorder.Canvas
				f.Canvas.Canvas = &c
				for _, layer := range f.panel.Layers {
					layer.draw(f)
				}
				for _, action := range c.Actions {
					stroke, _ := action.(*recorder.Stroke)
					if fill, ok := action.(*recorder.Fill); ok {
						stroke = &recorder.Stroke{Path: fill.Path[:len(fill.Path)-1]} // less its closing
					}
					if stroke == nil {
						continue
					}
					if p := stroke.Path[0].Pos; !(f.Min.X-f.em < p.X && p.X < f.Max.X+f.em && f.Min.Y-f.em < p.Y && p.Y < f.Max.Y+f.em) {
						t.Fatalf("range %v, log %v: %s starts outside %v", ends, log, action.Call(), f.Rectangle)
					}
				}
			}
		}
	}
}

func TestLettersFollowTheFirst(t *testing.T) {
	for first, want := range map[string]string{"": "a b  c", "(a)": "(a) (b)  (c)", "Y": "Y Z  AA", "none": "   "} {
		if got := strings.Join(each(edited(t, Edits{Letters: first}), func(f *frame) string { return f.letter }), " "); got != want {
			t.Errorf("%q gives %q, want %q", first, got, want)
		}
	}
}

func TestEditsReachEveryFileAndLeaveTheFigureAlone(t *testing.T) {
	f := report()
	before := render(t, f, Style{DPI: 30})
	files := render(t, f, Style{DPI: 30, Edits: Edits{
		Rename: map[string]string{"Gain": "Weight", "light": "signal", "Counts": "Photons"},
		X:      AxisEdits{Range: map[string][2]float64{All: {1, 3}, "chip": {0, 1}}},
	}})
	for _, text := range []string{"Weight", "signal", "Photons"} {
		if !bytes.Contains(files.SVG, []byte(text)) || !bytes.Contains(files.CSV, []byte(text)) {
			t.Errorf("the SVG or the CSV lacks %q", text)
		}
	}
	if bytes.Contains(files.CSV, []byte("1000")) {
		t.Error("the CSV has a point that is not drawn")
	}
	if after := render(t, f, Style{DPI: 30}); !bytes.Equal(before.SVG, after.SVG) {
		t.Error("the edits stayed in the figure")
	}
}

func TestWhatAFigureLeavesOutIsTold(t *testing.T) {
	if warnings := render(t, report(), Style{DPI: 30}).Warnings; len(warnings) > 0 {
		t.Errorf("without edits: %q", warnings)
	}
	for want, e := range map[string]Edits{
		"panel b: a log axis leaves out":     {Y: AxisEdits{Log: map[string]bool{All: true}}},
		"panel c: none of its data":          {X: AxisEdits{Range: map[string][2]float64{"c": {10, 20}}}},
		`no room for the whole of "LongLong`: {Title: map[string]string{All: strings.Repeat("Long", 30)}},
	} {
		if got := render(t, report(), Style{DPI: 30, Edits: e}).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestImpossibleEditsAreRefused(t *testing.T) {
	for want, e := range map[string]Edits{
		`title: the figure has no panel "d"`: {Title: map[string]string{"d": "Fourth"}},
		"x_scale: the axis \"Column\"":       {X: AxisEdits{Log: map[string]bool{"chip": true}}},
		"make y_scale linear":                {Y: AxisEdits{Log: map[string]bool{All: true}, Range: map[string][2]float64{All: {0, 5}}}},
		"two different numbers":              {X: AxisEdits{Range: map[string][2]float64{All: {2, 2}}}},
		"has no cell from 7 to 8":            {X: AxisEdits{Range: map[string][2]float64{"chip": {7, 8}}}},
		`choose from "Wavelength"`:           {Rename: map[string]string{"Wave": "λ"}},
		"letters cannot be":                  {Letters: "1"},
		"no colour map":                      {ColourMap: "jet"},
	} {
		if _, err := report().Render(Style{Edits: e}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
