package models

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/steps"
)

type compareInputs struct{ First, Second steps.Profiled }

type compareParams struct {
	// What the figure calls the two.
	Names []string `default:"[first, second]"`
	draw.Params
}

func (p compareParams) Check() error {
	if len(p.Names) != 2 {
		return fmt.Errorf("names has %d entries: give two, such as [Monday, Tuesday]", len(p.Names))
	}
	return p.Params.Check()
}

// A side is one of the two lasers that are compared.
type side struct {
	steps.Profiles
	name       string
	thresholds []float64 // NaN for unfolded profiles
}

func sideOf(profiled steps.Profiled, name string) side {
	s := side{Profiles: profiled.AsProfiles(), name: name}
	s.thresholds = slices.Repeat([]float64{math.NaN()}, len(s.Wavelengths))
	if model, ok := profiled.(steps.AnyGainModel); ok {
		s.thresholds = model.AsRegistered().Thresholds
	}
	return s
}

func compareModels(ctx task.Context, in compareInputs, p compareParams) (steps.Comparison, error) {
	first, second := sideOf(in.First, p.Names[0]), sideOf(in.Second, p.Names[1])
	places := gain.Match(first.Wavelengths, second.Wavelengths, max(first.Origin.LineWidth, second.Origin.LineWidth))
	c := steps.Comparison{FirstModes: len(first.Wavelengths), SecondModes: len(second.Wavelengths)}
	cosines, fix, err := alignedCosines(ctx, first, second, places)
	if err != nil {
		return steps.Comparison{}, err
	}
	// Two chips' lines can agree by chance, but then their profiles do not.
	const alike = 0.5
	if knownMedian(cosines) < alike {
		places, fix = slices.Repeat([]int{-1}, len(places)), gain.Fix{}
	}
	if fix.Moved {
		c.Placement = storedPlacement(fix.Placement)
		ctx.Warn("the sample has moved by %v between the two. The cosines allow for that", fix.Placement)
	}
	tabulate(&c, first, second, places, cosines)
	table, err := comparisonTable(c, first.name, second.name)
	if err != nil {
		return steps.Comparison{}, err
	}
	c.Figure, err = p.Render(ctx, drawComparison(c, first, second))
	c.Outputs = append(c.Outputs, task.Output{Suffix: "-modes.csv", Data: table})
	return c, err
}

// alignedCosines compares the profiles of the shared modes, once any move is taken out. A cosine is NaN for any other mode, and between two grids.
func alignedCosines(ctx task.Context, first, second side, places []int) ([]float64, gain.Fix, error) {
	cosines := slices.Repeat([]float64{math.NaN()}, len(places))
	a, b := first.Profiles.Profiles, second.Profiles.Profiles
	if !slices.Equal(a.Shape[1:], b.Shape[1:]) {
		return cosines, gain.Fix{}, nil
	}
	var from, onto [][]float64
	for m, n := range places {
		if n >= 0 {
			from = append(from, a.Row(m))
			onto = append(onto, b.Row(n))
		}
	}
	fix, err := gain.Align(ctx, a.Shape[1], a.Shape[2], from, onto)
	if !fix.Moved {
		fix = gain.Fix{}
	}
	for m, n := range places {
		if n >= 0 {
			cosines[m] = statistic.Cosine(fix.Carry(a.Shape[1], a.Shape[2], a.Row(m)), b.Row(n))
		}
	}
	return cosines, fix, err
}

// tabulate gives each mode of either side a row, in order of wavelength, and sums the rows up.
func tabulate(c *steps.Comparison, first, second side, places []int, cosines []float64) {
	nan := math.NaN()
	type row struct{ at, firstNM, secondNM, firstThreshold, secondThreshold, cosine float64 }
	var rows []row
	var shifts []float64
	for m, n := range places {
		r := row{first.Wavelengths[m], first.Wavelengths[m], nan, first.thresholds[m], nan, nan}
		if n >= 0 {
			r.secondNM = second.Wavelengths[n]
			r.secondThreshold = second.thresholds[n]
			r.cosine = cosines[m]
			shifts = append(shifts, r.secondNM-r.firstNM)
		}
		rows = append(rows, r)
	}
	for n, nm := range second.Wavelengths {
		if !slices.Contains(places, n) {
			rows = append(rows, row{nm, nan, nm, nan, second.thresholds[n], nan})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.at, b.at) })
	var changes []float64
	for _, r := range rows {
		c.FirstWavelengths = append(c.FirstWavelengths, r.firstNM)
		c.SecondWavelengths = append(c.SecondWavelengths, r.secondNM)
		c.FirstThresholds = append(c.FirstThresholds, r.firstThreshold)
		c.SecondThresholds = append(c.SecondThresholds, r.secondThreshold)
		c.Cosines = append(c.Cosines, r.cosine)
		changes = append(changes, r.secondThreshold/r.firstThreshold-1)
	}
	c.SharedModes = len(shifts)
	c.Drift = knownMedian(shifts)
	c.Cosine = knownMedian(c.Cosines)
	c.ThresholdChange = knownMedian(changes)
	if c.SharedModes == 0 {
		c.ThresholdChange = knownMedian(second.thresholds)/knownMedian(first.thresholds) - 1
	}
}

// knownMedian leaves out the values that are NaN, and is NaN if that is all of them.
func knownMedian(values []float64) float64 {
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(known) == 0 {
		return math.NaN()
	}
	return statistic.Median(known)
}

func comparisonTable(c steps.Comparison, first, second string) ([]byte, error) {
	table := [][]string{{"wavelength_nm_" + first, "wavelength_nm_" + second, "shift_nm", "threshold_" + first, "threshold_" + second, "profile_cosine"}}
	for k, nm := range c.FirstWavelengths {
		var cells []string
		for _, value := range []float64{nm, c.SecondWavelengths[k], c.SecondWavelengths[k] - nm, c.FirstThresholds[k], c.SecondThresholds[k], c.Cosines[k]} {
			cell := ""
			if !math.IsNaN(value) {
				cell = fmt.Sprintf("%.4f", value)
			}
			cells = append(cells, cell)
		}
		table = append(table, cells)
	}
	return spreadsheet.CSV(table)
}

func drawComparison(c steps.Comparison, first, second side) draw.Drawing {
	all := slices.Concat(first.Wavelengths, second.Wavelengths)
	margin := max((slices.Max(all)-slices.Min(all))/20, 8*first.Origin.LineWidth)
	band := figure.Axis{Label: "Wavelength (nm)", Min: slices.Min(all) - margin, Max: slices.Max(all) + margin}
	spectra := figure.Panel{Part: "spectra", Aspect: 4.5, X: band, Y: figure.Axis{Label: "Intensity (counts)"}}
	thresholds := figure.Panel{Part: "thresholds", Aspect: 4.5, X: band, Y: figure.Axis{Label: "Threshold"}}
	coverage := figure.Panel{Part: "sizes", Aspect: 4.5, X: band, Y: figure.Axis{Label: "Size (pixels)"}}
	for k, s := range []side{first, second} {
		colour, marker := []figure.Colour{figure.Blue, figure.Vermilion}[k], []figure.Marker{figure.Ring, figure.Box}[k]
		if len(s.Origin.Reference) > 0 {
			spectra.Layers = append(spectra.Layers, figure.Line{Name: s.name, Thin: true, X: s.Origin.Axis, Y: draw.Plotted(s.Origin.Reference), Colour: colour})
		}
		if !math.IsNaN(knownMedian(s.thresholds)) {
			thresholds.Layers = append(thresholds.Layers, figure.Points{Name: s.name, X: s.Wavelengths, Y: s.thresholds, Colour: colour, Marker: marker})
		}
		var sizes []float64
		for _, profile := range s.Profiles.Profiles.Rows() {
			sizes = append(sizes, gain.Size(profile))
		}
		coverage.Layers = append(coverage.Layers, figure.Points{Name: s.name, X: s.Wavelengths, Y: sizes, Colour: colour, Marker: marker})
	}
	d := draw.Drawing{Width: figure.DoubleColumn, Simulated: first.Origin.Simulated || second.Origin.Simulated, Caption: first.name + " beside " + second.name + "."}
	add := func(panel figure.Panel, caption string) {
		if len(panel.Layers) > 0 {
			panel.Caption = caption
			d.Blocks = append(d.Blocks, draw.SideBySide(panel)...)
		}
	}
	add(spectra, "The spectra under uniform pump.")
	add(thresholds, "The share of its gain under uniform pump at which each mode lases when alone.")
	if math.IsNaN(c.Cosine) {
		add(coverage, "The number of pixels that each mode covers, as its participation ratio.")
		return d
	}
	add(figure.Panel{
		Part: "cosines", Aspect: 4.5, X: band, Y: figure.Axis{Label: "Profile cosine"},
		Layers: []figure.Layer{figure.Points{X: c.FirstWavelengths, Y: c.Cosines}},
	}, fmt.Sprintf("The cosine between the two profiles of each of the %d shared modes.", c.SharedModes))
	return d
}
