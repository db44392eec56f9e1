package live

import (
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/project/report"
	"github.com/laseflow/laseflow/pkg/figure"
)

//go:embed live.html
var liveHTML string

var templates = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(liveHTML)) })

// view is what is shown of a measurement at one moment.
type view struct {
	Step string
	measurement.State
	Running   bool // the run goes on, so the page reloads itself
	Simulated bool
	Facts     []fact
	Picture   *report.Picture
}

type fact struct {
	Name, Text string
	Alarming   bool
}

func newView(step string, state measurement.State, shots measurement.Shots, s survey, running bool) view {
	v := view{Step: step, State: state, Running: running, Simulated: shots.Simulated}
	v.Facts = []fact{progress(state, running)}
	if shots.Spectra.Len() == 0 {
		return v
	}
	v.Facts = append(v.Facts, modes(s), clipping(shots), drift(s))
	v.Facts = append(v.Facts, conditions(shots)...)
	const dpi = 130
	png, err := drawing(shots, s).Preview(figure.Style{Width: figure.DoubleColumn, DPI: dpi})
	if err != nil {
		v.Facts = append(v.Facts, fact{Name: "No picture", Text: err.Error()})
	} else {
		v.Picture = &report.Picture{Type: report.PNG, Data: png}
	}
	return v
}

func (v view) render(layout string) string {
	var html strings.Builder
	if err := templates().ExecuteTemplate(&html, layout, v); err != nil {
		return template.HTMLEscapeString(err.Error())
	}
	return html.String()
}

func progress(s measurement.State, running bool) fact {
	switch {
	case s.Fault != "":
		return fact{"Stopped", s.Fault, true}
	case s.Whole:
		return fact{Name: "Time left", Text: "none: the last shot came at " + s.Latest.Local().Format(time.TimeOnly)}
	case !running:
		return fact{"Stopped", "before its end; a run with --measure goes on from here", true}
	case s.Left == 0:
		return fact{Name: "Time left", Text: "not known yet"}
	}
	end := s.Latest.Add(s.Left).Local()
	return fact{Name: "Time left", Text: fmt.Sprintf("%v, until %s; the last shot came at %s", s.Left.Round(time.Second), end.Format("15:04"), s.Latest.Local().Format(time.TimeOnly))}
}

func modes(s survey) fact {
	f := fact{Name: "Modes so far", Text: "not counted yet"}
	switch {
	case s.failure != nil:
		f.Text = fmt.Sprintf("none in %d shots: %v", s.shots, s.failure)
	case s.shots > 0:
		f.Text = fmt.Sprintf("%d in %d shots, from %.2f to %.2f nm", len(s.wavelengths), s.shots, slices.Min(s.wavelengths), slices.Max(s.wavelengths))
	}
	return f
}

func clipping(shots measurement.Shots) fact {
	if shots.Saturation == 0 {
		return fact{Name: "Clipping", Text: "not known, since the instrument states no saturation"}
	}
	var peaks []float32
	clipped := 0
	for _, spectrum := range shots.Spectra.Rows() {
		peaks = append(peaks, slices.Max(spectrum))
		if float64(peaks[len(peaks)-1]) >= shots.Saturation {
			clipped++
		}
	}
	slices.Sort(peaks)
	share, usual := float64(clipped)/float64(len(peaks)), float64(peaks[len(peaks)/2])/shots.Saturation
	return fact{"Clipping", fmt.Sprintf("in %.1f%% of the shots; the median peak is at %.0f%% of saturation", 100*share, 100*usual), share >= 0.01}
}

func drift(s survey) fact {
	if s.drifts == nil {
		return fact{Name: "Drift", Text: "not known yet"}
	}
	return fact{Name: "Drift", Text: fmt.Sprintf("%+.3f nm, or %.1f line widths", s.Drift, math.Abs(s.Drift)/s.lineWidth)}
}

// conditions gives the settings and readings of the latest shot.
func conditions(shots measurement.Shots) []fact {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(shots.Conditions)) {
		words = append(words, fmt.Sprintf("%s %.4g", name, shots.Conditions[name][shots.Spectra.Len()-1]))
	}
	if words == nil {
		return nil
	}
	return []fact{{Name: "Latest shot", Text: strings.Join(words, ", ")}}
}

// drawing has the latest shot, and under it how often each mode lases and the drift.
func drawing(shots measurement.Shots, s survey) figure.Figure {
	last := shots.Spectra.Len() - 1
	shot := draw.Shot{
		Title: fmt.Sprint("Shot ", last+1), Pump: shots.Pumps[last], Rows: shots.Rows, Cols: shots.Cols,
		Axis: shots.Axis, Counts: shots.Spectra.Row(last), Saturation: shots.Saturation,
	}
	d := draw.Drawing{Simulated: shots.Simulated, Blocks: draw.SideBySide(shot.Panels(draw.PumpScale(shot.Pump))...)}
	if s.drifts == nil {
		return d.Figure()
	}
	percent := make([]float64, len(s.Rates))
	for m, rate := range s.Rates {
		percent[m] = 100 * rate
	}
	band := figure.Axis{Label: "Wavelength (nm)", Min: slices.Min(shots.Axis), Max: slices.Max(shots.Axis)}
	d.Blocks = append(d.Blocks, draw.SideBySide(
		figure.Panel{
			Part: "drift", Aspect: 2.4, X: figure.Axis{Label: "Shot", Whole: true}, Y: figure.Axis{Label: "Drift (nm)"},
			Layers: []figure.Layer{figure.Line{X: draw.Ordinals(len(s.drifts)), Y: s.drifts, Colour: figure.Blue}},
		},
		figure.Panel{
			Part: "modes", Aspect: 2.4, X: band, Y: figure.Axis{Label: "Lasing (% of shots)"},
			Layers: []figure.Layer{figure.Bars{X: s.wavelengths, Y: percent, Width: (band.Max - band.Min) / 250, Colour: figure.Vermilion}},
		},
	)...)
	return d.Figure()
}
