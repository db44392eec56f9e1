package nanolaser

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type splitClassesInputs struct {
	Data steps.Splittable
	Test steps.Images `optional:""` // an official test set, which leaves `data` for training
}

type splitClassesParams struct {
	TestFraction float64 `default:"0.25" above:"0" below:"1"` // the share of each class that is kept for testing, where there is no input `test`
	Seed         int     `default:"1"`                        // chooses the images
}

func splitClasses(ctx task.Context, in splitClassesInputs, p splitClassesParams) (split steps.ClassSplit, err error) {
	all, names := in.Data.Pool()
	if err := checkLabelled(all.Classes); err != nil {
		return split, err
	}
	split.ClassNames = names
	if in.Test.Images.Len() > 0 {
		split.Training, split.Test, err = officialClassSplit(ctx, in.Data, in.Test)
	} else {
		split.Training, split.Test, err = randomClassSplit(ctx, all, p.TestFraction, p.Seed)
	}
	if err != nil {
		return split, err
	}
	split.Black = raiseToLight(ctx, split.Training.Images, split.Test.Images)
	if split.Black == nil {
		split.Black = in.Data.Subtracted()
	}
	var classes []byte
	for _, class := range split.Training.Classes {
		classes = binary.AppendUvarint(classes, uint64(class))
	}
	split.Fingerprint, err = imageFingerprint(classes, split.Training.Images)
	return split, err
}

func randomClassSplit(ctx task.Context, all steps.ClassedImages, share float64, seed int) (training, test steps.ClassedImages, err error) {
	copies := zeromode.FindCopies(all.Images.Rows(), func(int) bool { return true })
	kept, held, err := copies.Split(all.Classes, func(classes []int) (training, test []int, err error) {
		return zeromode.SplitClasses(classes, share, seed)
	})
	if err != nil {
		return training, test, err
	}
	warnOfCopies(ctx, copies)
	return pickClassed(all, kept), pickClassed(all, held), nil
}

func officialClassSplit(ctx task.Context, data steps.Splittable, official steps.Images) (training, test steps.ClassedImages, err error) {
	all, names := data.Pool()
	if err := checkLabelled(official.Classes); err != nil {
		return training, test, fmt.Errorf("test: %w", err)
	}
	if len(names) < 2 {
		return training, test, errors.New("the images have one class: it takes at least 2")
	}
	test, testNames := official.Pool()
	for i, class := range test.Classes {
		test.Classes[i] = slices.Index(names, testNames[class])
		if test.Classes[i] < 0 {
			return training, test, fmt.Errorf("test image %d is of class %q, which no training image has: name the classes alike in both sets", i, testNames[class])
		}
	}
	if black := data.Subtracted(); len(black) == len(test.Images.Row(0)) {
		subtractBlack(test.Images, black)
	}
	unseen, err := unseenPositions(ctx, all.Images, test.Images)
	// The images move up in place, since a copy of a large set would double the step's memory.
	training.Images = h5.Array[float64]{Shape: append([]int{len(unseen)}, all.Images.Shape[1:]...), Data: all.Images.Data[:0]}
	for _, at := range unseen {
		training.Images.Data = append(training.Images.Data, all.Images.Row(at)...)
		training.Classes = append(training.Classes, all.Classes[at])
		training.Indices = append(training.Indices, all.Indices[at])
	}
	return training, test, err
}

func pickClassed(all steps.ClassedImages, positions []int) steps.ClassedImages {
	set := steps.ClassedImages{Images: pickImages(all.Images, positions)}
	for _, at := range positions {
		set.Classes = append(set.Classes, all.Classes[at])
		set.Indices = append(set.Indices, all.Indices[at])
	}
	return set
}

func warnOfCopies(ctx task.Context, copies zeromode.Copies) {
	if n := copies.Count(); n > 0 {
		ctx.Warn("%d of the images repeat an earlier one, or nearly; each stays on the same side of the split as that one", n)
	}
}

// raiseToLight subtracts the black level of the training images from both sets, in place, and returns it.
func raiseToLight(ctx task.Context, training, test h5.Array[float64]) []float64 {
	black := zeromode.Black(training.Rows())
	if black != nil {
		ctx.Warn("the images have values down to %.3g, and a pump cannot tell an image from its negative; each pixel is raised so that its least training value is 0", slices.Min(black))
		subtractBlack(training, black)
		subtractBlack(test, black)
	}
	return black
}

func subtractBlack(images h5.Array[float64], black []float64) {
	for _, image := range images.Rows() {
		floats.Sub(image, black)
	}
}

func checkLabelled(classes []int) error {
	if len(classes) == 0 {
		return errors.New("the images have no classes to learn: load them without `unlabelled`, or give them to classify-images")
	}
	return nil
}

func pickImages(images h5.Array[float64], positions []int) h5.Array[float64] {
	picked := h5.NewArray[float64](append([]int{len(positions)}, images.Shape[1:]...)...)
	for i, at := range positions {
		copy(picked.Row(i), images.Row(at))
	}
	return picked
}

func imageFingerprint(labels []byte, images h5.Array[float64]) (string, error) {
	hash := sha256.New()
	hash.Write(labels)
	for _, image := range images.Rows() {
		if err := binary.Write(hash, binary.LittleEndian, image); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
