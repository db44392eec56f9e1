package nanolaser

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type splitImagesInputs struct{ Data steps.Images }

type splitImagesParams struct {
	Positive     string  `default:"0"`                        // the class whose answer is yes
	Negative     string  `default:"rest"`                     // the class whose answer is no, or rest: all others, drawn down to as many images
	TestFraction float64 `default:"0.25" above:"0" below:"1"` // the share of each class that is kept for testing
	Seed         int     `default:"1"`                        // chooses the images
}

func splitImages(ctx task.Context, in splitImagesInputs, p splitImagesParams) (steps.ImageSplit, error) {
	if err := checkLabelled(in.Data.Classes); err != nil {
		return steps.ImageSplit{}, err
	}
	question, err := poseQuestion(in.Data, p.Positive, p.Negative)
	if err != nil {
		return steps.ImageSplit{}, err
	}
	copies := zeromode.FindCopies(in.Data.Images.Rows(), func(i int) bool { return question.Concerns(in.Data.Classes[i]) })
	training, test, err := copies.Split(in.Data.Classes, func(classes []int) (training, test []int, err error) {
		return question.Split(classes, p.TestFraction, p.Seed)
	})
	if err != nil {
		return steps.ImageSplit{}, err
	}
	pick := func(indices []int) steps.LabelledImages {
		set := steps.LabelledImages{Images: pickImages(in.Data.Images, indices), Labels: make([]uint8, len(indices)), Indices: indices}
		for i, at := range indices {
			if in.Data.Classes[at] == question.Positive {
				set.Labels[i] = 1
			}
		}
		return set
	}
	split := steps.ImageSplit{Positive: p.Positive, Negative: p.Negative, Training: pick(training), Test: pick(test)}
	warnOfCopies(ctx, copies)
	split.Black = raiseToLight(ctx, split.Training.Images, split.Test.Images)
	split.Fingerprint, err = imageFingerprint(split.Training.Labels, split.Training.Images)
	return split, err
}

func poseQuestion(data steps.Images, positive, negative string) (zeromode.Question, error) {
	yes, err := findClass(data, positive)
	if err != nil {
		return zeromode.Question{}, fmt.Errorf("positive: %w", err)
	}
	if negative == "rest" {
		classes := slices.Compact(slices.Sorted(slices.Values(data.Classes)))
		rest := slices.DeleteFunc(classes, func(class int) bool { return class == yes })
		return zeromode.Question{Positive: yes, Negatives: rest, Balance: true}, nil
	}
	no, err := findClass(data, negative)
	if err != nil {
		return zeromode.Question{}, fmt.Errorf("negative: %w, or rest", err)
	}
	return zeromode.Question{Positive: yes, Negatives: []int{no}}, nil
}

// findClass looks a class up by its name, or reads its number where classes have no names.
func findClass(data steps.Images, name string) (int, error) {
	if len(data.ClassNames) > 0 {
		if class := slices.Index(data.ClassNames, name); class >= 0 {
			return class, nil
		}
		return 0, fmt.Errorf("no class is called %q: use one of %q", name, data.ClassNames)
	}
	class, err := strconv.Atoi(name)
	if err != nil {
		return 0, fmt.Errorf("%q is no class: use a whole number", name)
	}
	return class, nil
}

func imageExamples(set steps.LabelledImages) zeromode.Examples {
	examples := zeromode.Examples{Images: set.Images.Rows(), Labels: make([]bool, len(set.Labels))}
	for i, label := range set.Labels {
		examples.Labels[i] = label == 1
	}
	return examples
}
