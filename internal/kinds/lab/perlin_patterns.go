package lab

import (
	"errors"
	"fmt"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

type perlinParams struct {
	Count int `default:"7000" min:"1" max:"10000000" unit:"patterns"` // How many patterns to make.
	Rows  int `default:"26" min:"1" max:"4096" unit:"superpixels"`    // The pump's superpixels, down.
	Cols  int `default:"30" min:"1" max:"4096" unit:"superpixels"`    // The pump's superpixels, across.
	// Pixels a noise cell, which is about the size of a cluster. Patterns take a
	// list's scales in turn, and a mix resolves finer detail than one scale.
	Scale []float64 `default:"[2, 3, 4, 6]" min:"1" max:"4096"`
	Seed  int       `default:"1"` // Another seed gives other patterns.
	// The even grey levels of a pixel. With 2 it is on or off.
	Levels int `default:"2" min:"2" max:"65536"`
}

func (p perlinParams) Check() error {
	if len(p.Scale) == 0 {
		return errors.New("scale is an empty list: give at least one, such as 4")
	}
	if p.Count*p.Rows*p.Cols > inputs.MaxLargeValues {
		return fmt.Errorf("%d patterns of %d×%d are more than %d pixels in all: lower count, or group mirrors into superpixels", p.Count, p.Rows, p.Cols, inputs.MaxLargeValues)
	}
	return nil
}

func perlinPatterns(ctx task.Context, _ task.None, p perlinParams) (steps.Patterns, error) {
	family, shape := pattern.Perlin{Rows: p.Rows, Cols: p.Cols, Scales: p.Scale, Seed: p.Seed}, []int{p.Count, p.Rows, p.Cols}
	if p.Levels > 2 {
		levels, err := family.Grey(ctx, p.Count, p.Levels)
		return steps.Patterns{Grey: h5.Array[float32]{Shape: shape, Data: levels}}, err
	}
	pixels, err := family.Patterns(ctx, p.Count)
	return steps.Patterns{Patterns: h5.Array[uint8]{Shape: shape, Data: pixels}}, err
}
