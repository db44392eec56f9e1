package nanolaser

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type optimiseCommitteeInputs struct {
	Data    steps.ClassSplit
	Lattice steps.AnyLattice `optional:""`
}

type optimiseCommitteeParams struct {
	nanolaserParams
	Against   string  `default:"rest" oneof:"rest one"`        // a contest for each class against the rest, or for each pair of classes
	Epochs    int     `default:"20" min:"1" max:"100000"`      // for each contest
	Negatives int     `default:"10" min:"0" max:"1000000"`     // an epoch draws at most this many images to say no to for each yes; 0 takes all
	Batch     int     `default:"30" min:"1" max:"1000000"`     // images a step
	Rate      float64 `default:"0.03" above:"0" max:"1000"`    // Adam's rate, which falls to 0 along a cosine
	Sharpness float64 `default:"20" min:"0.001" max:"1000000"` // β of the softmax over the modes, times gamma
	Steepness float64 `default:"40" min:"0.001" max:"1000000"` // η of the cost log(1 + exp(∓η·gap)), times gamma
	Jitter    float64 `default:"0.15" min:"0" max:"100"`       // noise added to the training images against overfitting, over their root mean square
	Warp      float64 `default:"0.06" min:"0" max:"1"`         // their random shift, turn and stretch, as a share of half an image; 0 for data that are no pictures
	validationParams
	imperfectionParams
	Seed int `default:"1"` // chooses the first transforms, the batches and the noise
}

func (p optimiseCommitteeParams) Check() error {
	return cmp.Or(p.checkRectangle(), checkImperfections(p.imperfections()))
}

func optimiseCommittee(ctx task.Context, in optimiseCommitteeInputs, p optimiseCommitteeParams) (steps.Committee, error) {
	const maxClasses = 1000
	array, err := p.nanolasers(in.Lattice)
	if err != nil {
		return steps.Committee{}, err
	}
	if err := warnOfEmptyFilter(ctx, array); err != nil {
		return steps.Committee{}, err
	}
	training, classes := in.Data.Training, len(in.Data.ClassNames)
	if classes > maxClasses {
		return steps.Committee{}, fmt.Errorf("the images have %d classes, and the limit is %d: check that the right column was read as the class", classes, maxClasses)
	}
	contests := zeromode.AgainstRest(classes)
	if p.Against == "one" {
		contests = zeromode.AgainstOne(classes)
	}
	cavities, pixels := array.Lattice.Cavities(), len(training.Images.Row(0))
	if len(contests)*cavities*pixels > maxTransformEntries {
		return steps.Committee{}, fmt.Errorf("%d transforms of %d cavities by %d pixels have over %d entries: use a smaller lattice, smaller images or fewer contests",
			len(contests), cavities, pixels, maxTransformEntries)
	}
	heldOut, err := p.holdOut(training, p.Seed)
	if err != nil {
		return steps.Committee{}, err
	}
	kept, validation := separate(training, heldOut)
	cost := zeromode.Cost{Sharpness: p.Sharpness, Steepness: p.Steepness}
	trainer, err := zeromode.NewCommitteeTrainer(ctx.Backend(), zeromode.Course{
		Lattice: solvable(array.Lattice), Delta: array.Delta, Contests: contests, Images: kept.Images, Classes: kept.Classes,
		Recipe: zeromode.Recipe{
			Cost:   cost,
			Epochs: p.Epochs, Negatives: p.Negatives, Batch: p.Batch, Rate: p.Rate, Seed: p.Seed,
			Jitter: p.Jitter, Warp: zeromode.Warp{Cols: training.Images.Shape[2], Strength: p.Warp}, Noise: zeroModeNoise(p.imperfections()),
		},
	})
	if err != nil {
		return steps.Committee{}, err
	}
	defer trainer.Close()
	if err := optimise(ctx, trainer, &trainer.State); err != nil {
		return steps.Committee{}, err
	}
	c := steps.Committee{
		Nanolasers: array, ClassNames: in.Data.ClassNames, ImageShape: training.Images.Shape[1:],
		Cost: trainer.State.Costs, Black: in.Data.Black, TrainedOn: in.Data.Fingerprint, Simulated: true,
		Transforms: h5.Array[float64]{Shape: []int{len(contests), cavities, pixels}, Data: slices.Concat(trainer.State.Transforms...)},
	}
	for _, contest := range contests {
		c.Positive, c.Negative = append(c.Positive, contest.Positive), append(c.Negative, contest.Negative)
	}
	c.Validation = unvalidated()
	if p.Validate {
		c.Validation.Accuracy, c.Validation.Cost, err = zeroModeCommittee(c).Validate(ctx, validation, cost)
	}
	return c, err
}

func zeroModeCommittee(c steps.Committee) zeromode.Committee {
	var committee zeromode.Committee
	array := solvable(latticeOf(c.Nanolasers))
	for k, entries := range c.Transforms.Rows() {
		committee.Contests = append(committee.Contests, zeromode.Contest{Positive: c.Positive[k], Negative: c.Negative[k]})
		transform := mat.NewDense(c.Transforms.Shape[1], c.Transforms.Shape[2], entries)
		committee.Members = append(committee.Members, zeromode.Classifier{Lattice: array, Delta: c.Delta, Transform: transform})
	}
	return committee
}
