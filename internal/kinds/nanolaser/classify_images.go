package nanolaser

import (
	"errors"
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

func classifyImages(ctx task.Context, in classifyImagesInputs, _ task.None) (c steps.Classification, err error) {
	want, black := in.Model.Takes()
	images, shape := in.Data.Images.Rows(), in.Data.Images.Shape[1:]
	if !slices.Equal(shape, want) {
		return c, fmt.Errorf("the images have %d×%d pixels, but the model was trained on %d×%d: bring them to that size, or correct `rows` and `cols` in load-images", shape[0], shape[1], want[0], want[1])
	}
	if len(black) > 0 {
		raised := h5.Array[float64]{Shape: in.Data.Images.Shape, Data: slices.Clone(in.Data.Images.Data)}
		subtractBlack(raised, black)
		images = raised.Rows()
	}
	switch model := in.Model.(type) {
	case steps.ZeroModeModel:
		c, err = askCommittee(ctx, model.AsCommittee(), images)
	case steps.Committee:
		c, err = askCommittee(ctx, model, images)
	case steps.BandModel:
		c, err = askBands(ctx, model.Bands, images)
	default:
		err = errors.New("the model is none that laseflow trained: give a transform, a committee or bands")
	}
	if err != nil {
		return c, err
	}
	c.Images, c.Files = len(images), in.Data.Files
	blank := 0
	for i, image := range images {
		if !slices.ContainsFunc(image, func(pixel float64) bool { return pixel != 0 }) {
			c.Outright[i] = 0
			blank++
		}
	}
	if blank > 0 {
		ctx.Warn("%d of the images are blank: nothing lases for them, and their answers mean nothing", blank)
	}
	table, err := spreadsheet.CSV(answerCells(c, in.Data))
	c.Outputs = []task.Output{{Suffix: ".csv", Data: table}}
	return c, err
}

// newClassification makes room for the answers, and for a pump in each contest.
func newClassification(images int, classNames, contests []string, l steps.Lattice) (steps.Classification, error) {
	const maxPumpValues = 1 << 28
	if images*len(contests)*l.Rows*l.Cols > maxPumpValues {
		return steps.Classification{}, fmt.Errorf("the pumps of %d images have over %d values: classify fewer at once", images, maxPumpValues)
	}
	return steps.Classification{
		ClassNames: classNames, Contests: contests, Answers: make([]int, images), Outright: make([]uint8, images),
		Pumps: h5.Array[float64]{Shape: []int{images, len(contests), l.Rows, l.Cols}}, Simulated: true,
	}, nil
}

func askCommittee(ctx task.Context, model steps.Committee, images [][]float64) (steps.Classification, error) {
	committee, array := zeroModeCommittee(model), latticeOf(model.Nanolasers)
	c, err := newClassification(len(images), model.ClassNames, contestNames(model), array)
	if err != nil {
		return c, err
	}
	c.Gaps, err = committee.GapsIn(ctx, zeromode.Trial{}, images)
	if err != nil {
		return c, err
	}
	for i, image := range images {
		for _, member := range committee.Members {
			c.Pumps.Data = append(c.Pumps.Data, array.Pattern(member.Pump(image))...)
		}
		answer, outright := committee.Decide(c.Gaps[i])
		c.Answers[i] = answer
		if outright {
			c.Outright[i] = 1
		}
	}
	return c, nil
}

func askBands(ctx task.Context, model steps.Bands, images [][]float64) (steps.Classification, error) {
	c, err := newClassification(len(images), model.ClassNames, []string{"all classes"}, model.Lattice)
	if err != nil {
		return c, err
	}
	classifier := bandClassifier(model)
	lasing, err := classifier.Lasing(ctx, zeromode.Trial{}, images)
	if err != nil {
		return c, err
	}
	for i, frequency := range lasing {
		c.Pumps.Data = append(c.Pumps.Data, model.Lattice.Pattern(classifier.Pump(images[i]))...)
		c.Wavelengths = append(c.Wavelengths, scaleOf(model.Lattice).WavelengthOf(frequency))
		c.Answers[i] = classifier.Bands.Class(frequency)
		if classifier.Bands.Resolves(frequency, c.Answers[i]) {
			c.Outright[i] = 1
		}
	}
	return c, nil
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
	byBands := len(c.Wavelengths) > 0
	if byBands {
		cells[0] = append(cells[0], "wavelength_nm")
	} else {
		for _, contest := range c.Contests {
			cells[0] = append(cells[0], "gap, "+contest)
		}
	}
	for i, answer := range c.Answers {
		row := []string{strconv.Itoa(i + 1), "", "", "", strconv.Itoa(int(c.Outright[i]))}
		if len(c.Files) > 0 {
			row[1] = c.Files[i]
		}
		if len(data.Classes) > 0 {
			row[2] = data.ClassName(data.Classes[i])
		}
		if answer != zeromode.Unanswered {
			row[3] = c.ClassNames[answer]
		}
		if byBands {
			row = append(row, strconv.FormatFloat(c.Wavelengths[i], 'f', 4, 64))
		} else {
			for _, gap := range c.Gaps[i] {
				row = append(row, strconv.FormatFloat(gap, 'g', 6, 64))
			}
		}
		cells = append(cells, row)
	}
	return cells
}
