package nanolaser

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type classifyImagesInputs struct {
	Model steps.ImageClassifier
	Data  steps.Images
}

func classifyImages(ctx task.Context, in classifyImagesInputs, _ task.None) (steps.Classification, error) {
	const maxPumpValues = 1 << 28
	model, images := in.Model.AsCommittee(), in.Data.Images.Rows()
	committee, shape := zeroModeCommittee(model), in.Data.Images.Shape[1:]
	if want := model.ImageShape; !slices.Equal(shape, want) {
		return steps.Classification{}, fmt.Errorf("the images have %d×%d pixels, but the model was trained on %d×%d: bring them to that size, or correct `rows` and `cols` in load-images", shape[0], shape[1], want[0], want[1])
	}
	if len(images)*len(committee.Members)*model.Rows*model.Cols > maxPumpValues {
		return steps.Classification{}, fmt.Errorf("the pumps of %d images have over %d values: classify fewer at once", len(images), maxPumpValues)
	}
	if len(model.Black) > 0 {
		raised := h5.Array[float64]{Shape: in.Data.Images.Shape, Data: slices.Clone(in.Data.Images.Data)}
		subtractBlack(raised, model.Black)
		images = raised.Rows()
	}
	gaps, err := committee.GapsIn(ctx, zeromode.Trial{}, images)
	if err != nil {
		return steps.Classification{}, err
	}
	c := steps.Classification{
		Images: len(images), ClassNames: model.ClassNames, Contests: contestNames(model), Files: in.Data.Files, Gaps: gaps,
		Answers: make([]int, len(images)), Outright: make([]uint8, len(images)),
		Pumps: h5.Array[float64]{Shape: []int{len(images), len(committee.Members), model.Rows, model.Cols}},
	}
	array := latticeOf(model.Nanolasers)
	blank := 0
	for i, image := range images {
		for _, member := range committee.Members {
			c.Pumps.Data = append(c.Pumps.Data, array.Pattern(member.Pump(image))...)
		}
		var outright bool
		if c.Answers[i], outright = committee.Decide(gaps[i]); !slices.ContainsFunc(image, func(pixel float64) bool { return pixel != 0 }) {
			blank++
		} else if outright {
			c.Outright[i] = 1
		}
	}
	if blank > 0 {
		ctx.Warn("%d of the images are blank: nothing lases for them, and their answers mean nothing", blank)
	}
	table, err := spreadsheet.CSV(answerCells(c, in.Data))
	c.Outputs = []task.Output{{Suffix: ".csv", Data: table}}
	return c, err
}

func contestNames(c steps.Committee) []string {
	names := make([]string, len(c.Positive))
	for k, positive := range c.Positive {
		negative := "rest"
		if c.Negative[k] != zeromode.Rest {
			negative = c.ClassNames[c.Negative[k]]
		}
		names[k] = c.ClassNames[positive] + " against " + negative
	}
	return names
}

// answerCells leave the file and the given class empty where an image has none.
func answerCells(c steps.Classification, data steps.Images) [][]string {
	cells := [][]string{{"image", "file", "given_class", "answer", "outright"}}
	for _, contest := range c.Contests {
		cells[0] = append(cells[0], "gap, "+contest)
	}
	for i, answer := range c.Answers {
		row := []string{strconv.Itoa(i + 1), "", "", c.ClassNames[answer], strconv.Itoa(int(c.Outright[i]))}
		if len(c.Files) > 0 {
			row[1] = c.Files[i]
		}
		if len(data.Classes) > 0 {
			row[2] = data.ClassName(data.Classes[i])
		}
		for _, gap := range c.Gaps[i] {
			row = append(row, strconv.FormatFloat(gap, 'g', 6, 64))
		}
		cells = append(cells, row)
	}
	return cells
}
