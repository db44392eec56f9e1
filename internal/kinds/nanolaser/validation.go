package nanolaser

import (
	"fmt"
	"math"

	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

// validationParams let a training step keep some of its images to judge itself by.
type validationParams struct {
	Validate           bool    // hold training images out, and report the accuracy and the cost on them
	ValidationFraction float64 `default:"0.15" above:"0" below:"1"` // the share of the training images that are then held out
}

// holdOut gives the ascending positions of the validation images. Copies of an image stay together.
func (p validationParams) holdOut(set steps.ClassedImages, seed int) ([]int, error) {
	if !p.Validate {
		return nil, nil
	}
	copies := zeromode.FindCopies(set.Images.Rows(), func(int) bool { return true })
	_, held, err := copies.Split(set.Classes, func(classes []int) (kept, held []int, err error) {
		return zeromode.SplitClasses(classes, p.ValidationFraction, seed)
	})
	if err != nil {
		return nil, fmt.Errorf("`validate` needs images to hold out: %w", err)
	}
	return held, nil
}

func unvalidated() steps.Validation { return steps.Validation{Accuracy: math.NaN(), Cost: math.NaN()} }
