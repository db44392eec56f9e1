package nanolaser

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type splitImagesInputs struct {
	Data steps.Images
	Test steps.Images `optional:""` // an official test set, which leaves `data` for training
}

type splitImagesParams struct {
	Positive     string  `default:"0"`                        // the class whose answer is yes
	Negative     string  `default:"rest"`                     // the class whose answer is no, or rest: all others, drawn down to as many images
	TestFraction float64 `default:"0.25" above:"0" below:"1"` // the share of each class that is kept for testing, where there is no input `test`
	Seed         int     `default:"1"`                        // chooses the images
}

func splitImages(ctx task.Context, in splitImagesInputs, p splitImagesParams) (split steps.ImageSplit, err error) {
	split.Positive, split.Negative = p.Positive, p.Negative
	if in.Test.Images.Len() > 0 {
		split.Training, split.Test, err = p.officialSplit(ctx, in.Data, in.Test)
	} else {
		split.Training, split.Test, err = p.randomSplit(ctx, in.Data)
	}
	if err != nil {
		return split, err
	}
	split.Spare, err = p.spare(in.Data, split)
	if err != nil {
		return split, err
	}
	split.Black = raiseToLight(ctx, split.Training.Images, split.Test.Images)
	if split.Black != nil {
		subtractBlack(split.Spare.Images, split.Black)
	}
	split.Fingerprint, err = imageFingerprint(split.Training.Labels, split.Training.Images)
	return split, err
}

func (p splitImagesParams) randomSplit(ctx task.Context, data steps.Images) (training, test steps.LabelledImages, err error) {
	question, err := poseQuestion(data, p.Positive, p.Negative)
	if err != nil {
		return training, test, err
	}
	copies := zeromode.FindCopies(data.Images.Rows(), func(i int) bool { return question.Concerns(data.Classes[i]) })
	kept, held, err := copies.Split(data.Classes, func(classes []int) (training, test []int, err error) {
		return question.Split(classes, p.TestFraction, p.Seed)
	})
	if err != nil {
		return training, test, err
	}
	warnOfCopies(ctx, copies)
	return pickLabelled(data, kept, question), pickLabelled(data, held, question), nil
}

func (p splitImagesParams) officialSplit(ctx task.Context, data, official steps.Images) (training, test steps.LabelledImages, err error) {
	training, err = p.choose(data)
	if err != nil {
		return training, test, err
	}
	test, err = p.choose(official)
	if err != nil {
		return training, test, fmt.Errorf("test: %w", err)
	}
	unseen, err := unseenPositions(ctx, training.Images, test.Images)
	kept := steps.LabelledImages{Images: pickImages(training.Images, unseen)}
	for _, at := range unseen {
		kept.Labels = append(kept.Labels, training.Labels[at])
		kept.Indices = append(kept.Indices, training.Indices[at])
	}
	return kept, test, err
}

// spare takes images of the rest that a split has not used, evenly from the first to the last.
func (p splitImagesParams) spare(data steps.Images, split steps.ImageSplit) (steps.LabelledImages, error) {
	const most = 2000
	question, err := poseQuestion(data, p.Positive, p.Negative)
	if err != nil || !question.Balance {
		return steps.LabelledImages{}, err
	}
	var chosen []int
	for _, at := range zeromode.Unseen(data.Images.Rows(), slices.Concat(split.Training.Images.Rows(), split.Test.Images.Rows())) {
		if data.Classes[at] != question.Positive {
			chosen = append(chosen, at)
		}
	}
	places := statistic.SpreadOut(len(chosen), most)
	for i, place := range places {
		places[i] = chosen[place]
	}
	return pickLabelled(data, places, question), nil
}

// choose takes all the images of a set that the question needs.
func (p splitImagesParams) choose(set steps.Images) (steps.LabelledImages, error) {
	question, err := poseQuestion(set, p.Positive, p.Negative)
	if err != nil {
		return steps.LabelledImages{}, err
	}
	chosen, err := question.Choose(set.Classes, p.Seed)
	return pickLabelled(set, chosen, question), err
}

func pickLabelled(all steps.Images, indices []int, question zeromode.Question) steps.LabelledImages {
	set := steps.LabelledImages{Images: pickImages(all.Images, indices), Labels: make([]uint8, len(indices)), Indices: indices}
	for i, at := range indices {
		if all.Classes[at] == question.Positive {
			set.Labels[i] = 1
		}
	}
	return set
}

func poseQuestion(data steps.Images, positive, negative string) (zeromode.Question, error) {
	if err := checkLabelled(data.Classes); err != nil {
		return zeromode.Question{}, err
	}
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
