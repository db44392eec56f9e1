package plots

import (
	"fmt"
	"math"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type abcParams struct {
	// Modes A, B and C, in nm. Without them, A and B are the most similar two that are
	// well apart in the spectrum, and C is a localised mode that is unlike both.
	Modes []float64 `min:"0" unit:"nm"`
}

// choose returns A, B and C, or as many of them as the laser has.
func (p abcParams) choose(profiles steps.Profiles) ([]int, error) {
	if n := len(p.Modes); n > 3 {
		return nil, fmt.Errorf("modes has %d wavelengths: give up to three, for A, B and C", n)
	} else if n > 0 {
		return inputs.ModesAt(profiles.Wavelengths, profiles.Origin, p.Modes)
	}
	similarity, count := profiles.Similarity.Rows(), len(profiles.Wavelengths)
	chosen, best := []int{0}, math.Inf(-1)
	for a := range count {
		for b := a + 1; b < count; b++ {
			score := similarity[a][b]
			if profiles.Wavelengths[b]-profiles.Wavelengths[a] < 4*profiles.Origin.LineWidth {
				score -= 2 // neighbours may be alike only because their peaks overlap
			}
			if score > best {
				chosen, best = []int{a, b}, score
			}
		}
	}
	if len(chosen) < 2 {
		return chosen, nil
	}
	a, b := chosen[0], chosen[1]
	best = math.Inf(-1)
	for c := range count {
		const unlike = 0.1 // any overlap under this is as good as none
		overlap := max(math.Abs(similarity[a][c]), math.Abs(similarity[b][c]), unlike)
		if score := localisation(profiles.Profiles.Row(c))/1000 - overlap; c != a && c != b && score > best {
			chosen, best = []int{a, b, c}, score
		}
	}
	return chosen, nil
}

func abcName(i int) string { return "ABC"[i : i+1] }

// abcCaption names the modes, and gives the similarity of each to the next.
func abcCaption(profiles steps.Profiles, modes []int) string {
	var facts []string
	for i, m := range modes {
		facts = append(facts, abcName(i)+" is at "+draw.Nanometres(profiles.Wavelengths, m))
	}
	for i := 1; i < len(modes); i++ {
		facts = append(facts, abcSimilarity(profiles, modes, i))
	}
	return strings.Join(facts, ", ") + "."
}

func abcSimilarity(profiles steps.Profiles, modes []int, i int) string {
	return figure.Minus(fmt.Sprintf("S(%s, %s) = %.3f", abcName(i-1), abcName(i), profiles.Similarity.Row(modes[i-1])[modes[i]]))
}

type plotSimilarityInputs struct{ Profiles steps.Profiled }

type plotSimilarityParams struct {
	abcParams
	draw.Params
}

func plotSimilarity(ctx task.Context, in plotSimilarityInputs, p plotSimilarityParams) (steps.Figure, error) {
	profiles := in.Profiles.AsProfiles()
	count := len(profiles.Wavelengths)
	modes, err := p.choose(profiles)
	if err != nil {
		return steps.Figure{}, err
	}
	edge := float64(count) + 0.5
	cells := figure.Map{
		Rows: count, Cols: count, Values: profiles.Similarity.Data, Left: 0.5, Right: edge, Top: 0.5, Bottom: edge,
		Scale: &figure.Scale{Label: "Cosine similarity S", Signed: true, Max: 1},
	}
	panel := cells.Picture("similarity", "")
	for i := 1; i < len(modes); i++ {
		panel.Layers = append(panel.Layers, figure.Points{
			Name: abcSimilarity(profiles, modes, i), X: []float64{float64(modes[i] + 1)}, Y: []float64{float64(modes[i-1] + 1)},
			Marker: []figure.Marker{figure.Ring, figure.Box}[i-1], Size: 2.6,
		})
	}
	panel.X.Label, panel.X.Hidden, panel.Y.Label, panel.Y.Hidden = "Mode (nm)", false, "Mode (nm)", false
	for m := range count {
		panel.X.Ticks = append(panel.X.Ticks, figure.Tick{Value: float64(m + 1), Label: strings.TrimSuffix(draw.Nanometres(profiles.Wavelengths, m), " nm")})
	}
	panel.Y.Ticks = panel.X.Ticks
	return p.Render(ctx, draw.Drawing{
		Width: figure.SingleColumn, Simulated: profiles.Origin.Simulated, Blocks: draw.SideBySide(panel),
		Caption: "The cosine similarity S between the gain profiles, in order of wavelength. " + abcCaption(profiles, modes),
	})
}

type plotABCParams struct {
	abcParams
	chipParams
}

func plotABC(ctx task.Context, in plotProfilesInputs, p plotABCParams) (steps.Figure, error) {
	profiles := in.Profiles.AsProfiles()
	origin := profiles.Origin
	view, err := p.view(in.Device, profiles.Profiles.Shape, origin)
	if err != nil {
		return steps.Figure{}, err
	}
	modes, err := p.choose(profiles)
	if err != nil {
		return steps.Figure{}, err
	}
	d := draw.Drawing{Width: figure.DoubleColumn, Simulated: origin.Simulated, Caption: "Modes compared by S, the cosine similarity of their gain profiles. " + abcCaption(profiles, modes)}
	if len(modes) == 1 {
		d.Width = figure.SingleColumn
	}
	if len(origin.Reference) > 0 {
		band := wavelengthAxis(profiles.Wavelengths, origin)
		line := spectrumLine(origin.Axis, origin.Reference)
		places := underUniformPump(profiles.Wavelengths, origin)
		var bands, marks []figure.Layer
		for i, m := range modes {
			w, half := places[m], 1.5*origin.LineWidth
			mark := peakMarks(line, []float64{w}, origin)
			mark.Name, mark.Quiet, mark.Labels, mark.Colour, mark.Size = abcName(i), true, []string{abcName(i)}, figure.Nth(i), 1.3
			bands, marks = append(bands, figure.Band{From: w - half, To: w + half, Colour: figure.Nth(i).Tint(0.2)}), append(marks, mark)
		}
		spectrum := spectrumPanel("spectrum", "Uniform pump", band, 4.5, append(append(bands, line), marks...)...)
		spectrum.Caption = "The spectrum under uniform pump, with those modes marked."
		d.Blocks = draw.SideBySide(spectrum)
	}
	var panels []figure.Panel
	scale := gainScale()
	for i, m := range modes {
		title := abcName(i) + ": " + draw.Nanometres(profiles.Wavelengths, m)
		if i > 0 {
			title += ", " + abcSimilarity(profiles, modes, i)
		}
		panels = append(panels, view.picture("profiles", title, unitPeak(profiles.Profiles.Row(m)), scale, view.rings(false)...))
	}
	d.Blocks = append(d.Blocks, figure.Block{Panels: draw.Captioned("Their gain profiles.", view.withScaleBar(panels...)...)})
	return p.Render(ctx, d)
}
