package nanolaser

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCopiesOfAnImageStayOnOneSideOfEverySplit(t *testing.T) {
	const different, repeats = 20, 4
	random := rand.New(rand.NewPCG(1, 1))
	data := steps.Images{Images: h5.NewArray[float64](different*repeats, 3, 3)}
	for i, image := range data.Images.Rows() {
		data.Classes = append(data.Classes, i%2)
		for j := range image {
			image[j] = float64(random.IntN(17))
		}
		if i >= different { // a copy, at another brightness
			floats.ScaleTo(image, float64(i/different), data.Images.Row(i%different))
		}
		if i >= 2*different { // and with noise
			for j := range image {
				image[j] += 0.1 * random.NormFloat64()
			}
		}
	}
	data.Classes[different] = 1 // and one with another class
	check := func(name string, training, test []int) {
		tested := map[int]bool{}
		for _, i := range test {
			tested[i%different] = true
		}
		leaks := slices.ContainsFunc(training, func(i int) bool { return tested[i%different] })
		if leaks || len(test) != different || len(training)+len(test) != different*repeats {
			t.Errorf("%s trains on %v, and tests %v", name, training, test)
		}
	}
	ctx := tasktest.Context(t)
	binary := must(splitImages(ctx, splitImagesInputs{Data: data}, splitImagesParams{"0", "rest", 0.25, 1}))
	check("split-images", binary.Training.Indices, binary.Test.Indices)
	classes := must(splitClasses(ctx, splitClassesInputs{Data: data}, splitClassesParams{0.25, 1}))
	check("split-classes", classes.Training.Indices, classes.Test.Indices)

	kept, held, err := imageExamples(binary.Training).HoldOut(0.3, 1)
	for _, image := range held.Images {
		if slices.ContainsFunc(kept.Images, func(other []float64) bool { return slices.Equal(image, other) }) {
			t.Errorf("%v is both learnt and held out", image)
		}
	}
	if err != nil || len(held.Images) == 0 {
		t.Error("nothing is held out:", err)
	}
}

func TestImagesCentredOnZeroAreClassifiedAsWellAsTheOriginals(t *testing.T) {
	ctx := tasktest.Context(t)
	digits := must(lab.LoadImages(ctx, task.None{}, lab.LoadImagesParams{}))
	mean := make([]float64, 64)
	for _, image := range digits.Images.Rows() {
		floats.AddScaled(mean, 1/float64(len(digits.Classes)), image)
	}
	subtractBlack(digits.Images, mean)
	split := must(splitImages(ctx, splitImagesInputs{Data: digits}, splitImagesParams{"0", "1", 0.25, 1}))
	model := must(optimiseTransform(ctx, optimiseTransformInputs{Data: split}, briefTraining(5, 10)))

	classified := must(classifyImages(ctx, classifyImagesInputs{model, digits}, task.None{}))
	right := 0
	for i, at := range split.Test.Indices {
		if classified.Answers[at] == int(split.Test.Labels[i]) {
			right++
		}
	}
	if accuracy := float64(right) / float64(len(split.Test.Indices)); accuracy < 0.97 {
		t.Errorf("the accuracy on the images as loaded is %.3f", accuracy)
	}

	outer := must(splitClasses(ctx, splitClassesInputs{Data: digits}, splitClassesParams{0.25, 1}))
	inner := must(splitClasses(ctx, splitClassesInputs{Data: outer}, splitClassesParams{0.25, 1}))
	if slices.Min(outer.Training.Images.Data) != 0 || len(outer.Black) == 0 || !slices.Equal(inner.Black, outer.Black) {
		t.Errorf("the black level is %v, and after a second split %v", outer.Black, inner.Black)
	}
}

func TestDifferentDigitsAreNoCopiesEvenOnABrightBackground(t *testing.T) {
	images := must(lab.LoadImages(tasktest.Context(t), task.None{}, lab.LoadImagesParams{})).Images
	for _, background := range []float64{0, 1000} {
		floats.AddConst(background, images.Data)
		if n := zeromode.FindCopies(images.Rows(), func(int) bool { return true }).Count(); n != 0 {
			t.Errorf("on a background of %g, %d digits are copies", background, n)
		}
	}
}

func TestAnOfficialTestSetStaysWholeAndUnseen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(names []string, classes ...int) steps.Images {
		set := steps.Images{Images: h5.NewArray[float64](len(classes), 3, 3), Classes: classes, ClassNames: names}
		for j := range set.Images.Data {
			set.Images.Data[j] = random.Float64()
		}
		return set
	}
	data, official := draw([]string{"a", "b", "c"}, 0, 1, 2, 0, 1, 2), draw([]string{"b", "c"}, 1, 0, 0)
	floats.ScaleTo(data.Images.Row(4), 3, official.Images.Row(1))
	ctx := tasktest.Context(t)

	private := data
	private.Images.Data = slices.Clone(data.Images.Data)
	classes := must(splitClasses(ctx, splitClassesInputs{private, official}, splitClassesParams{0.25, 1}))
	if !slices.Equal(classes.Training.Images.Data, pickImages(data.Images, classes.Training.Indices).Data) {
		t.Error("the training images are not those at their indices")
	}
	if !slices.Equal(classes.Training.Indices, []int{0, 1, 2, 3, 5}) || !slices.Equal(classes.Test.Classes, []int{2, 1, 1}) {
		t.Errorf("split-classes trains on %v, and tests the classes %v", classes.Training.Indices, classes.Test.Classes)
	}
	binary := must(splitImages(ctx, splitImagesInputs{data, official}, splitImagesParams{"b", "c", 0.25, 1}))
	if !slices.Equal(binary.Training.Indices, []int{1, 2, 5}) || !slices.Equal(binary.Test.Labels, []uint8{0, 1, 1}) {
		t.Errorf("split-images trains on %v, and tests the labels %v", binary.Training.Indices, binary.Test.Labels)
	}
	for name, in := range map[string]splitClassesInputs{"the training set": {data, data}, "an unknown class": {official, data}} {
		if _, err := splitClasses(ctx, in, splitClassesParams{0.25, 1}); err == nil {
			t.Errorf("a test set with %s is accepted", name)
		}
	}
}
