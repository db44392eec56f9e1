package nanolaser

import (
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

func plotGaps(ctx task.Context, in plotEvaluationInputs, p draw.Params) (steps.Figure, error) {
	e := in.Evaluation
	bins := newGapBins(slices.Concat(e.InitialGaps, e.Gaps), e.Gamma)
	caption := "The spectral gaps of the test images, in units of the loss γ: how much more gain the best mode near zero frequency has than any other. " +
		"The answer is yes to the right of the line."
	if e.Imperfections != (steps.Imperfections{}) || len(e.Fired.Lasing) > 0 {
		caption += " They are computed on the model's own lattice, without noise."
	}
	panel := func(part, title string, gaps []float64) figure.Panel {
		panel := figure.Panel{Part: part, Caption: title + ".", Aspect: 1.7, X: figure.Axis{Label: inLosses("Gap")}, Y: figure.Axis{Label: "Test images", Whole: true}}
		var classes [2][]float64
		right, infinite := 0, 0
		for i, gap := range gaps {
			classes[e.Labels[i]] = append(classes[e.Labels[i]], gap)
			if (gap > 0) == (e.Labels[i] == 1) {
				right++
			}
			if math.IsInf(gap, 0) {
				infinite++
			}
		}
		for i, label := range []uint8{1, 0} {
			bars := bins.count(classes[label])
			bars.Name, bars.Colour = className(e, label), figure.Nth(i)
			panel.Layers = append(panel.Layers, bars)
		}
		panel.Layers = append(panel.Layers, figure.Rule{Colour: figure.Black})
		if panel.Title = fmt.Sprintf("%s: %d of %d right", title, right, len(gaps)); infinite > 0 {
			panel.Title += fmt.Sprintf(", %d infinite", infinite)
		}
		return panel
	}
	before, after := panel("before", "Before training", e.InitialGaps), panel("after", "After training", e.Gaps)
	if bins.infinite {
		caption += " Infinite gaps, where all modes or none lie within δ, count in the shaded bins at the ends."
		before, after = bins.markInfinite(before), bins.markInfinite(after)
	}
	return p.Render(ctx, draw.Drawing{Width: figure.DoubleColumn, Simulated: true, Caption: caption + modelCaption(e), Blocks: draw.SideBySide(before, after)})
}

// gapBins have an edge at 0, so that no bin mixes the answers. Bin n holds the gaps above n widths, up to n+1.
type gapBins struct {
	unit, width float64
	first, last int
	infinite    bool // the first and the last bin are for infinite gaps alone
	scaled      bool // some gap is finite and not 0
}

func newGapBins(gaps []float64, unit float64) gapBins {
	b := gapBins{unit: unit, width: 1}
	var low, high float64
	for _, gap := range gaps {
		if math.IsInf(gap, 0) {
			b.infinite = true
		} else {
			low, high = min(low, gap/unit), max(high, gap/unit)
		}
	}
	if b.scaled = high > low; b.scaled {
		b.width = (high - low) / 30
	}
	b.first, b.last = int(math.Ceil(low/b.width))-1, max(0, int(math.Ceil(high/b.width))-1)
	if b.infinite {
		b.first, b.last = b.first-2, b.last+2
	}
	return b
}

func (b gapBins) count(gaps []float64) figure.Bars {
	middles := make([]float64, len(gaps))
	for i, gap := range gaps {
		middles[i] = (math.Ceil(gap/b.unit/b.width) - 0.5) * b.width
	}
	return figure.Histogram(middles, float64(b.first)*b.width, float64(b.last+1)*b.width, b.last-b.first+1)
}

func (b gapBins) markInfinite(panel figure.Panel) figure.Panel {
	low, high, shade := float64(b.first)*b.width, float64(b.last+1)*b.width, figure.LightGrey.Tint(0.5)
	panel.Layers = append([]figure.Layer{
		figure.Band{From: low, To: low + b.width, Colour: shade}, figure.Band{Name: "±∞", From: high - b.width, To: high, Colour: shade},
	}, panel.Layers...)
	if !b.scaled {
		panel.X.Ticks = []figure.Tick{{Value: low + b.width/2, Label: "−∞"}, {Label: "0"}, {Value: high - b.width/2, Label: "+∞"}}
	}
	return panel
}
