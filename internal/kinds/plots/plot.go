package plots

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/internal/sketch"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotInputs struct{ Data task.Datasets }

type plotParams struct {
	Y []string `required:""` // The datasets to draw, as `laseflow show` names them.
	X string   // The dataset to draw them against, such as `axis`. Without it, they are numbered from 1.
	// A table gives a line for each row, or for each column if that fits x. A stack of tables gives an image each.
	As   string `default:"lines" oneof:"lines points image histogram"`
	Rows []int  `min:"1" max:"100000000"` // The rows of y to draw, such as shots or modes, counted from 1. Without it, all.
	Bins int    `min:"0" max:"10000"`     // Of a histogram; 0 for a number that suits the data.
	// The figure's caption. Without it, one that names the datasets.
	Caption string
	draw.Params
}

func (p plotParams) Check() error {
	switch {
	case len(p.Y) == 0:
		return errors.New("y must name a dataset")
	case p.As == "image" && len(p.Y) > 1:
		return errors.New("an image shows one dataset, but y names several")
	case p.As == "histogram" && p.X != "":
		return errors.New("a histogram counts the values of y, and has no use for x")
	}
	return p.Params.Check()
}

func plot(ctx task.Context, in plotInputs, p plotParams) (steps.Figure, error) {
	x, ys, err := p.arrays(in.Data)
	if err != nil {
		return steps.Figure{}, err
	}
	var panels [1]figure.Panel
	block, width := figure.Block{Panels: panels[:]}, float64(figure.SingleColumn)
	switch p.As {
	case "image":
		block.Panels, err = sketch.Images(x, ys[0])
		block.Columns = draw.EvenColumns(len(block.Panels), 6)
	case "histogram":
		panels[0], err = sketch.Histogram(ys, p.Bins)
	default:
		panels[0], err = sketch.Lines(x, ys, p.As == "points")
	}
	if err != nil {
		return steps.Figure{}, err
	}
	if len(block.Panels) > 3 {
		width = figure.DoubleColumn
	}
	return p.Render(ctx, draw.Drawing{Width: width, Simulated: in.Data.Simulated, Caption: p.caption(), Blocks: []figure.Block{block}})
}

func (p plotParams) arrays(data task.Datasets) (x sketch.Array, ys []sketch.Array, err error) {
	if p.X != "" {
		if x, err = arrayOf(data, p.X); err != nil {
			return x, nil, err
		}
	}
	wholeX := x
	for _, name := range p.Y {
		y, err := arrayOf(data, name)
		if err != nil {
			return x, nil, err
		}
		x, y, err = sketch.PickRows(wholeX, y, p.Rows)
		if err != nil {
			return x, nil, err
		}
		ys = append(ys, y)
	}
	return x, ys, nil
}

func arrayOf(data task.Datasets, name string) (sketch.Array, error) {
	var names []string
	for _, d := range data.All {
		names = append(names, d.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return sketch.Array{}, fmt.Errorf("data has no dataset %q%s", name, phrase.Suggest(name, names))
	}
	array, err := data.All[i].Floats()
	return sketch.Array{Name: name, Unit: data.All[i].Unit, Shape: array.Shape, Values: array.Data}, err
}

func (p plotParams) caption() string {
	names := strings.Join(p.Y, ", ")
	switch {
	case p.Caption != "":
		return p.Caption
	case p.As == "histogram":
		return "A histogram of " + names + "."
	case p.X != "":
		return "The values of " + names + " against " + p.X + "."
	}
	return "The values of " + names + "."
}
