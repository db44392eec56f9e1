package nanolaser

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type splitClassesInputs struct{ Data steps.Splittable }

type splitClassesParams struct {
	TestFraction float64 `default:"0.25" above:"0" below:"1"` // the share of each class that is kept for testing
	Seed         int     `default:"1"`                        // chooses the images
}

func splitClasses(ctx task.Context, in splitClassesInputs, p splitClassesParams) (steps.ClassSplit, error) {
	all, names := in.Data.Pool()
	if err := checkLabelled(all.Classes); err != nil {
		return steps.ClassSplit{}, err
	}
	copies := zeromode.FindCopies(all.Images.Rows(), func(int) bool { return true })
	training, test, err := copies.Split(all.Classes, func(classes []int) (training, test []int, err error) {
		return zeromode.SplitClasses(classes, p.TestFraction, p.Seed)
	})
	if err != nil {
		return steps.ClassSplit{}, err
	}
	pick := func(positions []int) steps.ClassedImages {
		set := steps.ClassedImages{Images: pickImages(all.Images, positions)}
		for _, at := range positions {
			set.Classes, set.Indices = append(set.Classes, all.Classes[at]), append(set.Indices, all.Indices[at])
		}
		return set
	}
	split := steps.ClassSplit{ClassNames: names, Training: pick(training), Test: pick(test)}
	warnOfCopies(ctx, copies)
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
	err := binary.Write(hash, binary.LittleEndian, images.Data)
	return hex.EncodeToString(hash.Sum(nil)), err
}
