package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/internal/waterfall"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotTracksInputs struct {
	Shots steps.Shots `readonly:""`
	Data  steps.Modes `readonly:""` // what preprocess made of those shots
}

type plotTracksParams struct {
	// The condition to sort the shots by, or `none` for the order in which they were fired.
	// Without it, shots that have no patterns are sorted by the condition that is swept.
	SortBy string
	draw.Params
}

const (
	tracksPart   = "tracks"
	tracksAspect = 1.7
)

func plotTracks(ctx task.Context, in plotTracksInputs, p plotTracksParams) (steps.Figure, error) {
	width, err := p.Millimetres()
	if err != nil {
		return steps.Figure{}, err
	}
	t, err := newTracks(in.Shots, in.Data, p.SortBy)
	if err != nil {
		return steps.Figure{}, err
	}
	// The image is made for the part that is shown, so that zooming in shows more.
	for _, key := range []string{figure.All, figure.Letter(0), tracksPart} {
		if ends, given := p.XRange[key]; given {
			t.zoomAcross(ends)
		}
		ends, given := p.YRange[key]
		switch {
		case given && t.sortedBy == "":
			t.zoomDown(ends)
		case given:
			if err := t.keepValues(ends); err != nil {
				return steps.Figure{}, err
			}
			delete(p.YRange, key) // the figure's ticks name too few of the values to crop by
		}
	}
	d, err := t.draw(ctx, figure.Style{Width: cmp.Or(width, figure.DoubleColumn), Height: p.Height, FontSize: p.FontSize, DPI: p.DPI})
	if err != nil {
		return steps.Figure{}, err
	}
	return p.Render(ctx, d)
}

// tracksPreview is the figure of plot-tracks as a small PNG. It holds no key, so that equal analyses give equal bytes.
func tracksPreview(ctx context.Context, shots steps.Shots, data steps.Modes) ([]task.Output, error) {
	t, err := newTracks(shots, data, "")
	if err != nil {
		return nil, err
	}
	style := figure.Style{Width: figure.DoubleColumn, FontSize: 7, DPI: 160}
	d, err := t.draw(ctx, style)
	if err != nil {
		return nil, err
	}
	png, err := d.Figure().Preview(style)
	if err != nil && t.sortedBy != "" { // the fonts may lack a character of the condition's name
		style.Rename = map[string]string{t.sortedBy: "Condition"}
		png, err = d.Figure().Preview(style)
	}
	return []task.Output{{Suffix: ".png", Data: png}}, err
}

// tracks are shots with their analysis, and the part of them that is shown.
type tracks struct {
	shots    steps.Shots
	data     steps.Modes
	rows     []int   // for each shot, its row in the data, or −1 where it was left out
	sortedBy string  // a condition, or empty for the order of firing
	order    []int   // the shots that are shown, from the top down
	skipped  int     // how many come before those
	from, to float64 // nm
}

func newTracks(shots steps.Shots, data steps.Modes, sortBy string) (*tracks, error) {
	n := shots.Spectra.Len()
	if n == 0 || len(shots.Axis) < 2 {
		return nil, fmt.Errorf("there are %d spectra of %d points, which make no image", n, len(shots.Axis))
	}
	t := &tracks{shots: shots, data: data, rows: slices.Repeat([]int{-1}, n), from: slices.Min(shots.Axis), to: slices.Max(shots.Axis)}
	analysed := data.Labels.Len()
	sameAxis := slices.Equal(slices.Sorted(slices.Values(shots.Axis)), slices.Sorted(slices.Values(data.Origin.Axis)))
	// Without ages, nothing says which shots were left out.
	if !sameAxis || data.AgeOf(analysed-1) >= n || len(data.Age) == 0 && analysed != n {
		return nil, fmt.Errorf("data is not the analysis of these %d shots: give the step that preprocess took as its shots", n)
	}
	for row := range analysed {
		t.rows[data.AgeOf(row)] = row
	}
	for shot := range n {
		t.order = append(t.order, shot)
	}

	swept := inputs.SweptConditions(inputs.SetConditions(shots.Conditions, shots.Ranges))
	switch _, known := shots.Conditions[sortBy]; {
	case known && sortBy != "":
		t.sortedBy = sortBy
	case sortBy == "" && shots.Count() == 0 && len(swept) > 0:
		t.sortedBy = inputs.FewestValues(shots.Conditions, swept)
	case sortBy != "" && sortBy != "none":
		return nil, fmt.Errorf("sort_by: the shots have no condition %q; %s", sortBy, inputs.ConditionChoice(shots.Conditions))
	}
	if values := shots.Conditions[t.sortedBy]; t.sortedBy != "" {
		slices.SortStableFunc(t.order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	}
	return t, nil
}

// zoomAcross narrows the wavelengths to a range. One that misses them is left for the figure to refuse.
func (t *tracks) zoomAcross(ends [2]float64) {
	from, to := max(t.from, min(ends[0], ends[1])), min(t.to, max(ends[0], ends[1]))
	if from < to {
		t.from, t.to = from, to
	}
}

// zoomDown does so for the shots, which count from 1 at the top.
func (t *tracks) zoomDown(ends [2]float64) {
	first := max(math.Round(min(ends[0], ends[1]))-1-float64(t.skipped), 0)
	end := min(math.Round(max(ends[0], ends[1]))-float64(t.skipped), float64(len(t.order)))
	if first < end {
		t.order = t.order[int(first):int(end)]
		t.skipped += int(first)
	}
}

// keepValues keeps the shots at which the condition that sorts them lies within a range.
func (t *tracks) keepValues(ends [2]float64) error {
	values := t.shots.Conditions[t.sortedBy]
	low, high := min(ends[0], ends[1]), max(ends[0], ends[1])
	kept := slices.DeleteFunc(slices.Clone(t.order), func(shot int) bool { return !(low <= values[shot] && values[shot] <= high) })
	if len(kept) == 0 {
		return fmt.Errorf("y_range: the shots are sorted by %s, which reaches %g, and none has a value from %g to %g",
			t.sortedBy, values[t.order[len(t.order)-1]], low, high)
	}
	t.order = kept
	return nil
}

// trackTints are for lasing modes and then for visible ones. Neighbouring modes take turns, so that the eye can follow each.
var trackTints = []figure.Colour{figure.Vermilion, figure.Magenta, figure.Blue, figure.Green}

// lines appends the lines that are seen in the shot at a place.
func (t *tracks) lines(list []waterfall.Line, place int) []waterfall.Line {
	row := t.rows[t.order[place]]
	if row < 0 {
		return list
	}
	labels := t.data.Labels.Row(row)
	for m, power := range t.data.Intensities.Row(row) {
		if power <= 0 {
			continue
		}
		line := waterfall.Line{Mode: m, Mark: uint8(1 + m%2)}
		if labels[m] == 0 {
			line.Mark += 2
		}
		if cell := row*len(labels) + m; len(t.data.Centres.Data) > 0 {
			line.Centre, line.Width = float64(t.data.Centres.Data[cell]), float64(t.data.Widths.Data[cell])
		} else {
			line.Centre, line.Width = t.data.Wavelengths[m]+t.data.Drift[row], t.data.Origin.LineWidth
		}
		if !math.IsNaN(line.Centre + line.Width) {
			list = append(list, line)
		}
	}
	return list
}

func (t *tracks) draw(ctx context.Context, style figure.Style) (draw.Drawing, error) {
	// No cell may be smaller than a pixel, or a line could fall between two. The margins are generous, in ems.
	const across, down, mmPerPoint, finest = 12.5, 9, 25.4 / 72, 600
	em, perMM := style.FontSize*mmPerPoint, float64(min(style.DPI, finest))/25.4
	width := style.Width - across*em
	height := width / tracksAspect
	if style.Height > 0 {
		height = style.Height - down*em
	}
	const mostCells = 2500 // along a side
	view := waterfall.View{From: t.from, To: t.to, Cols: min(max(int(width*perMM), 1), mostCells), Rows: min(max(int(height*perMM), 1), mostCells)}
	spectra := make([][]float32, len(t.order))
	for place, shot := range t.order {
		spectra[place] = t.shots.Spectra.Row(shot)
	}
	image, err := waterfall.New(ctx, t.shots.Axis, spectra, view, t.lines)
	if err != nil {
		return draw.Drawing{}, err
	}

	top := float64(t.skipped) + 0.5
	picture := figure.Map{
		Rows: image.Rows, Cols: image.Cols, Values: image.Levels, Backdrop: true, Tints: trackTints, Tinted: image.Marks,
		Scale: &figure.Scale{Label: "Light over the background (dB)", Grey: true},
		Left:  t.from, Right: t.to, Top: top, Bottom: top + float64(len(t.order)),
	}
	sets := []figure.Tinted{{Name: "Lasing", Colours: trackTints[:2], ZLabel: "Mode (nm)"}, {Name: "Only visible", Colours: trackTints[2:], ZLabel: "Mode (nm)"}}
	for row, lines := range image.Lines {
		first, end := image.Shots(row)
		for _, line := range lines {
			set := &sets[(line.Mark-1)/2]
			set.X = append(set.X, line.Centre)
			set.Y = append(set.Y, top+float64(first+end)/2)
			set.Z = append(set.Z, t.data.Wavelengths[line.Mode])
		}
	}
	panel := figure.Panel{
		Part: tracksPart, Aspect: tracksAspect, X: figure.Axis{Label: "Wavelength (nm)"}, Y: t.shotAxis(),
		Layers: []figure.Layer{picture, sets[0], sets[1], figure.Tinted{Name: "In no mode, or a line's flank", Colours: []figure.Colour{figure.Grey}}},
	}
	caption := fmt.Sprintf("The spectra of %d shots, with each line that belongs to a mode tinted over its width. Neighbouring modes differ in hue.", len(t.order))
	if image.Rows < len(t.order) {
		caption += fmt.Sprintf(" Each row shows the highest light of about %.0f shots.", math.Ceil(float64(len(t.order))/float64(image.Rows)))
	}
	return draw.Drawing{Width: figure.DoubleColumn, Simulated: t.shots.Simulated, Caption: caption, Blocks: draw.SideBySide(panel)}, nil
}

// shotAxis counts the shots or, where they are sorted, names the condition's values at their middles.
func (t *tracks) shotAxis() figure.Axis {
	if t.sortedBy == "" {
		return figure.Axis{Label: "Shot", Whole: true}
	}
	values := t.shots.Conditions[t.sortedBy]
	var ticks []figure.Tick
	first := 0
	for place, shot := range t.order {
		if place+1 < len(t.order) && values[t.order[place+1]] == values[shot] {
			continue
		}
		digits := 4 + max(0, int(math.Log10(math.Abs(values[shot])+1))-3) // keeps a large value whole
		label := figure.Minus(strconv.FormatFloat(values[shot], 'g', digits, 64))
		ticks = append(ticks, figure.Tick{Value: float64(first+place)/2 + 1, Label: label})
		first = place + 1
	}
	const most = 100
	axis := figure.Axis{Label: t.sortedBy}
	for _, i := range statistic.SpreadOut(len(ticks), most) {
		axis.Ticks = append(axis.Ticks, ticks[i])
	}
	return axis
}
