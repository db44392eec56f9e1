package lab

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotShotsInputs struct {
	Shots steps.Shots `readonly:""`
}

type plotShotsParams struct {
	// The shots to draw, counted from 1. Without it, three from the first to the last.
	Numbers []int `min:"1" max:"100000000"`
	draw.Params
}

func (p plotShotsParams) Check() error {
	const most = 24
	if len(p.Numbers) > most {
		return fmt.Errorf("numbers lists %d shots, and one figure holds %d", len(p.Numbers), most)
	}
	return p.Params.Check()
}

func plotShots(ctx task.Context, in plotShotsInputs, p plotShotsParams) (steps.Figure, error) {
	shots, count := in.Shots, in.Shots.Spectra.Len()
	picked := statistic.SpreadOut(count, 3)
	if len(p.Numbers) > 0 {
		picked = nil
	}
	for _, number := range p.Numbers {
		if number > count {
			return steps.Figure{}, fmt.Errorf("numbers asks for shot %d, but there are %d", number, count)
		}
		picked = append(picked, number-1)
	}
	pumps := inputs.Pumps(shots.Pumps)
	scale := draw.PumpScale(pumps...)
	block := figure.Block{Columns: 2}
	caption := fmt.Sprintf("A look at %d of the %d shots.", len(picked), count)
	for _, i := range picked {
		shot := draw.Shot{Title: fmt.Sprint("Shot ", i+1), Axis: shots.Axis, Counts: shots.Spectra.Row(i), Saturation: shots.Saturation}
		if len(pumps) > 0 {
			shot.Pump, shot.Rows, shot.Cols = pumps[i], shots.Shape()[1], shots.Shape()[2]
		}
		block.Panels = append(block.Panels, shot.Panels(scale)...)
		if conditions := describeConditions(shots.Conditions, i); conditions != "" {
			caption += fmt.Sprintf(" Shot %d has %s.", i+1, conditions)
		}
	}
	return p.Render(ctx, draw.Drawing{Width: figure.DoubleColumn, Simulated: shots.Simulated, Caption: caption, Blocks: []figure.Block{block}})
}

// describeConditions lists those that one shot has.
func describeConditions(conditions map[string][]float64, shot int) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		if value := conditions[name][shot]; !math.IsNaN(value) {
			words = append(words, fmt.Sprintf("%s %.4g", name, value))
		}
	}
	return strings.Join(words, ", ")
}
