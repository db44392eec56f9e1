package nanolaser

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type optimiseBandsInputs struct {
	Data    steps.ClassSplit
	Lattice steps.AnyLattice `optional:""` // without it, the paper's
}

type optimiseBandsParams struct {
	// Passes over the training images, in first-order theory. At 0, as many as show three million images, up to 300.
	Epochs int `min:"0" max:"100000"`
	// How many images training then solves exactly. At -1, about a minute's worth on one core, up to 40 passes, and a quarter of that
	// where the detunings were chosen.
	ExactImages int `default:"-1" min:"-1" max:"1000000000"`
	// `choose` designs the detunings of a chip that is yet to be made, and `keep` takes the lattice as it is.
	// `auto` chooses them where the lattice has none.
	Detunings string `default:"auto" oneof:"auto choose keep"`
	// The least distance in nm between the lines of two classes. Give at least twice the spectrometer's resolution.
	MarginNM  float64 `default:"0.1" min:"0" max:"1000" name:"margin_nm" unit:"nm"`
	Batch     int     `default:"128" min:"1" max:"4096"`     // images a step
	Rate      float64 `default:"0.04" above:"0" max:"10"`    // Adam's rate, which falls to 0 along a cosine
	Decay     float64 `default:"0.05" min:"0" max:"10"`      // each step shrinks the transform by this times the rate
	Sharpness float64 `default:"30" min:"0.001" max:"10000"` // β of the softmax over the modes, times gamma
	Jitter    float64 `default:"0.3" min:"0" max:"100"`      // noise added to every other training image against overfitting, over its root mean square
	Warp      float64 `default:"0.07" min:"0" max:"1"`       // its random shift, turn and stretch, as a share of half an image; 0 for data that are no pictures
	PumpNoise float64 `default:"0.1" min:"0" max:"100"`      // in training, each cavity's pump is multiplied by max(0, 1 + pump_noise·normal)
	validationParams
	Seed int `default:"1"` // chooses the detunings, the first transform, the batches and the noise
}

func optimiseBands(ctx task.Context, in optimiseBandsInputs, p optimiseBandsParams) (m steps.BandModel, err error) {
	data, classes := in.Data.Training, len(in.Data.ClassNames)
	m = steps.BandModel{ImageShape: data.Images.Shape[1:], Black: in.Data.Black, TrainedOn: in.Data.Fingerprint, Simulated: true}
	m.Lattice, err = inputLattice(in.Lattice)
	if err != nil {
		return m, err
	}
	cavities, pixels := m.Lattice.Cavities(), len(data.Images.Row(0))
	if max(cavities, p.Batch)*pixels > maxTransformEntries {
		return m, fmt.Errorf("%d cavities, or a batch of %d images, by %d pixels have over %d entries: use a smaller lattice, batch or images", cavities, p.Batch, pixels, maxTransformEntries)
	}
	m.ChoseDetunings = p.choosesDetunings(m.Lattice)
	if m.ChoseDetunings {
		m.Lattice, err = p.detune(ctx, m.Lattice, classes)
		if err != nil {
			return m, err
		}
	}
	array := solvable(m.Lattice)
	if zeromode.IsNearlyMirrored(array) {
		ctx.Warn("the cavities' detunings scatter by only %.2g, so a pump can hardly choose between the modes at ±f and the accuracy will suffer; for a chip that is yet to be made, set `detunings: choose`",
			stat.PopStdDev(m.Lattice.Detunings, nil))
	}

	m.Schedule, err = p.schedule(data)
	if err != nil {
		return m, err
	}
	training, validation := separate(data, m.Schedule.HeldOut)
	m.Schedule.ExactImages = p.exactImages(len(training.Images), cavities, m.ChoseDetunings)
	recipe := zeromode.BandRecipe{
		Schedule: bandSchedule(m), ExactImages: m.Schedule.ExactImages, Sharpness: p.Sharpness, PumpNoise: p.PumpNoise, Margin: p.MarginNM / m.Lattice.Unit,
	}
	trainer, err := zeromode.NewBandTrainer(ctx.Backend(), array, training, classes, recipe)
	if err != nil {
		return m, err
	}
	defer trainer.Close()
	if err := optimise(ctx, trainer, &trainer.State); err != nil {
		return m, err
	}
	classifier := trainer.Classifier()
	m.ClassNames, m.Cost = in.Data.ClassNames, trainer.Costs()
	m.Transform, m.Edges, m.Margin = classifier.Transform, classifier.Bands.Edges, p.MarginNM
	for _, edge := range m.Edges {
		m.EdgeWavelengths = append(m.EdgeWavelengths, scaleOf(m.Lattice).WavelengthOf(edge))
	}
	m.Validation = unvalidated()
	if p.Validate {
		m.Validation.Accuracy, m.Validation.Cost, err = classifier.Validate(ctx, validation, p.Sharpness)
	}
	return m, err
}

func (p optimiseBandsParams) choosesDetunings(l steps.Lattice) bool {
	if p.Detunings == "auto" {
		return slices.Min(l.Detunings) == slices.Max(l.Detunings)
	}
	return p.Detunings == "choose"
}

// detune designs a chip with a region for each class.
func (p optimiseBandsParams) detune(ctx task.Context, l steps.Lattice, classes int) (steps.Lattice, error) {
	array, err := zeromode.Detune(solvable(l), classes, p.MarginNM/l.Unit, p.Seed)
	if err != nil {
		return l, err
	}
	l = withRates(l, array, scaleOf(l))
	shortest, longest := slices.Min(l.Wavelengths), slices.Max(l.Wavelengths)
	if shortest < l.Wavelength/2 {
		return l, errors.New("the bands would span more than the lattice's own wavelength: use fewer classes, weaker couplings or a narrower margin")
	}
	ctx.Warn("the model is for a chip that is yet to be made, with its cavities detuned to between %.1f and %.1f nm; for one that exists, give its calibration as `lattice`", shortest, longest)
	return l, nil
}

func (p optimiseBandsParams) schedule(data steps.ClassedImages) (s steps.BandSchedule, err error) {
	s = steps.BandSchedule{Batch: p.Batch, Rate: p.Rate, Decay: p.Decay, Jitter: p.Jitter, Warp: p.Warp, Seed: p.Seed}
	s.HeldOut, err = p.holdOut(data, p.Seed)
	if err != nil {
		return s, err
	}
	s.Epochs = cmp.Or(p.Epochs, zeromode.UsualEpochs(len(data.Classes)-len(s.HeldOut)))
	return s, nil
}

func (p optimiseBandsParams) exactImages(images, cavities int, choseDetunings bool) int {
	switch {
	case p.ExactImages >= 0:
		return p.ExactImages
	case choseDetunings: // which leave first-order theory little to be corrected in
		return zeromode.UsualExactImages(images, cavities) / 4
	}
	return zeromode.UsualExactImages(images, cavities)
}

// separate parts the images at some ascending positions from the others, without copying them.
func separate(set steps.ClassedImages, positions []int) (others, chosen zeromode.Classed) {
	for i, class := range set.Classes {
		side := &others
		if _, found := slices.BinarySearch(positions, i); found {
			side = &chosen
		}
		side.Images = append(side.Images, set.Images.Row(i))
		side.Classes = append(side.Classes, class)
	}
	return others, chosen
}

func bandSchedule(m steps.BandModel) zeromode.Schedule {
	s := m.Schedule
	return zeromode.Schedule{
		Epochs: s.Epochs, Batch: s.Batch, Rate: s.Rate, Decay: s.Decay, Jitter: s.Jitter, Seed: s.Seed,
		Warp: zeromode.Warp{Cols: m.ImageShape[1], Strength: s.Warp},
	}
}

func bandClassifier(b steps.Bands) zeromode.BandClassifier {
	return zeromode.BandClassifier{
		Lattice: solvable(b.Lattice), Transform: b.Transform, Bands: zeromode.Bands{Edges: b.Edges, Margin: b.Margin / b.Lattice.Unit},
	}
}
