package nanolaser

import (
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

// unseenPositions lists the training images that copy no image of an official test set. That set stays
// whole, so that its figures compare with published ones.
func unseenPositions(ctx task.Context, training, test h5.Array[float64]) ([]int, error) {
	if !slices.Equal(training.Shape[1:], test.Shape[1:]) {
		return nil, fmt.Errorf("the test images are %d×%d, and the others %d×%d: bring them to one size",
			test.Shape[1], test.Shape[2], training.Shape[1], training.Shape[2])
	}
	unseen := zeromode.Unseen(training.Rows(), test.Rows())
	if len(unseen) == 0 {
		return nil, errors.New("every image is also in `test`, so none is left to train on: load the test set from its own file")
	}
	if repeated := training.Len() - len(unseen); repeated > 0 {
		ctx.Warn("%d of the training images repeat a test image, or nearly, and are left out", repeated)
	}
	return unseen, nil
}
