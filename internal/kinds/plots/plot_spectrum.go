package plots

import (
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotModesInputs struct {
	Data steps.Modes `readonly:""`
}

func plotSpectrum(ctx task.Context, in plotModesInputs, p draw.Params) (steps.Figure, error) {
	data, origin := in.Data, in.Data.Origin
	band := wavelengthAxis(data.Wavelengths, origin)
	share := make([]float64, len(data.Wavelengths))
	for _, labels := range data.Labels.Rows() {
		for m, lased := range labels {
			share[m] += 100 * float64(lased) / float64(data.Labels.Len())
		}
	}
	width := min((band.Max-band.Min)/300, max(origin.LineWidth, 1e-4))
	blocks := draw.SideBySide(figure.Panel{
		Caption: fmt.Sprintf("The share of the %d shots in which each mode lased.", data.Labels.Len()),
		Part:    "lasing", Aspect: 7, X: band, Y: figure.Axis{Label: "Lasing (% of shots)"},
		Layers: []figure.Layer{figure.Bars{X: data.Wavelengths, Y: share, Width: width, Colour: figure.Vermilion}},
	})
	caption := "The run has no spectrum under uniform pump."
	if len(origin.Reference) > 0 {
		line := spectrumLine(origin.Axis, origin.Reference)
		marks := peakMarks(line, underUniformPump(data.Wavelengths, origin), origin)
		marks.Name, marks.Quiet, marks.Colour = "modes", true, figure.Vermilion
		spectrum := spectrumPanel("spectrum", "Uniform pump", band, 3.6, line, marks)
		spectrum.Caption = "The spectrum under uniform pump, with a mark for each mode that was found."
		blocks, caption = append(draw.SideBySide(spectrum), blocks...), ""
	}
	return p.Render(ctx, draw.Drawing{Width: figure.DoubleColumn, Simulated: origin.Simulated, Caption: caption, Blocks: blocks})
}

// wavelengthAxis spans some modes, with a margin.
func wavelengthAxis(wavelengths []float64, origin steps.Origin) figure.Axis {
	low, high := slices.Min(wavelengths), slices.Max(wavelengths)
	margin := max((high-low)/20, 8*origin.LineWidth, 1e-3)
	return figure.Axis{Label: "Wavelength (nm)", Min: low - margin, Max: high + margin}
}

func spectrumLine(axis []float64, counts []float32) figure.Line {
	return figure.Line{Name: "spectrum", Quiet: true, Thin: true, X: axis, Y: draw.Plotted(counts)}
}

// underUniformPump returns where to mark some modes on the first reference spectrum. The pump moves
// lines, so they may all stand several widths from their usual wavelengths there.
func underUniformPump(wavelengths []float64, origin steps.Origin) []float64 {
	line := spectrumLine(origin.Axis, origin.Reference)
	if len(line.Y) == 0 || len(origin.Lines.Centre) == 0 {
		return wavelengths
	}
	// The root keeps one bright line from deciding.
	dark := slices.Min(line.Y)
	light := func(nm float64) float64 {
		i, _ := slices.BinarySearch(line.X, nm)
		if i == 0 || i == len(line.X) {
			return 0
		}
		share := (nm - line.X[i-1]) / (line.X[i] - line.X[i-1])
		return math.Sqrt(max((1-share)*line.Y[i-1]+share*line.Y[i]-dark, 0))
	}
	// brightest returns the shift of up to so many widths that puts most light at some places. It
	// prefers a small shift, since a comb fits about as well one tooth further on.
	brightest := func(places []float64, widths float64) (best float64) {
		const step, penalty = 0.1, 0.01 // widths; share of the light for each width
		most := 0.0
		for k := -widths / step; k <= widths/step; k++ {
			shift, sum := k*step*origin.LineWidth, 0.0
			for _, nm := range places {
				sum += light(nm + shift)
			}
			sum *= 1 - penalty*math.Abs(k*step)
			if sum > most {
				most, best = sum, shift
			}
		}
		return best
	}
	const allMove, eachMoves = 6, 1 // widths
	shared := brightest(wavelengths, allMove)
	if math.Abs(shared) < origin.LineWidth/4 {
		return wavelengths
	}
	places := shifted(wavelengths, shared)
	for m := range places {
		own := brightest(places[m:m+1], eachMoves)
		if math.Abs(own) < 0.95*eachMoves*origin.LineWidth { // or else it is a neighbour's flank
			places[m] += own
		}
	}
	return places
}

// peakMarks point at the top of a spectrum near each wavelength.
func peakMarks(line figure.Line, wavelengths []float64, origin steps.Origin) figure.Points {
	marks := figure.Points{X: wavelengths, Marker: figure.Pointer}
	for _, w := range wavelengths {
		top := math.Inf(-1)
		for i := 1; i < len(line.X); i++ {
			if min(line.X[i-1], line.X[i]) <= w+origin.LineWidth/2 && max(line.X[i-1], line.X[i]) >= w-origin.LineWidth/2 {
				top = max(top, line.Y[i-1], line.Y[i])
			}
		}
		marks.Y = append(marks.Y, top)
	}
	return marks
}

func spectrumPanel(part, title string, band figure.Axis, aspect float64, layers ...figure.Layer) figure.Panel {
	return figure.Panel{Part: part, Title: title, Aspect: aspect, X: band, Y: figure.Axis{Label: "Intensity (counts)", Headroom: 0.15}, Layers: layers}
}

func plotDrift(ctx task.Context, in plotModesInputs, p draw.Params) (steps.Figure, error) {
	const shown = 5 // references
	data, origin := in.Data, in.Data.Origin
	course := figure.Panel{
		Part: "drift", Caption: "The drift of the lines over the run.", X: figure.Axis{Label: "Shot", Whole: true}, Y: figure.Axis{Label: "Drift (nm)"},
		Layers: []figure.Layer{figure.Line{Name: "Shots", X: draw.Ordinals(len(data.Drift)), Y: data.Drift, Colour: figure.Grey}},
	}
	d := draw.Drawing{Width: figure.SingleColumn, Simulated: origin.Simulated, Caption: "The run has no reference spectra.", Blocks: draw.SideBySide(course)}
	if data.References.Len() == 0 {
		return p.Render(ctx, d)
	}
	course.Layers = append(course.Layers, figure.Points{Name: "References", X: draw.Plotted(data.ReferenceShots), Y: data.ReferenceDrift, Colour: figure.Blue})

	peaks := peakMarks(spectrumLine(origin.Axis, data.References.Row(0)), underUniformPump(data.Wavelengths, origin), origin)
	strongest := slices.Index(peaks.Y, slices.Max(peaks.Y))
	centre := peaks.X[strongest]
	band := wavelengthAxis([]float64{centre + slices.Min(data.ReferenceDrift), centre + slices.Max(data.ReferenceDrift)}, steps.Origin{LineWidth: origin.LineWidth / 3})
	before, after := spectrumPanel("before", "As measured", band, 0), spectrumPanel("after", "Corrected", band, 0)
	before.Y.Headroom, after.Y.Headroom = 0, 0
	picked := statistic.SpreadOut(data.References.Len(), shown)
	for i, r := range picked {
		add := func(panel *figure.Panel, drift float64, quiet bool) {
			line := spectrumLine(shifted(origin.Axis, -drift), data.References.Row(r))
			line.Name, line.Quiet, line.Thin = fmt.Sprint("After ", data.ReferenceShots[r], " shots"), quiet, false
			line.Colour = figure.Ramp(1 - float64(i)/float64(max(len(picked)-1, 1)))
			panel.Layers = append(panel.Layers, line)
		}
		between := i > 0 && i < len(picked)-1
		add(&before, 0, between)
		add(&after, data.ReferenceDrift[r], between)
	}
	line := fmt.Sprintf("The line at %s in %d of the %d reference spectra, from dark to light,", draw.Nanometres(data.Wavelengths, strongest), len(picked), data.References.Len())
	before.Caption = line + " as measured."
	after.Caption = line + " after the correction for drift."
	d.Width, d.Caption, d.Blocks = figure.DoubleColumn, "", draw.SideBySide(before, after, course)
	return p.Render(ctx, d)
}
