package nanolaser

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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
	array, margin := solvable(m.Lattice), p.MarginNM/m.Lattice.Unit
	isDetuned := slices.Min(m.Lattice.Detunings) < slices.Max(m.Lattice.Detunings)
	m.ChoseDetunings = p.Detunings == "choose" || p.Detunings == "auto" && !isDetuned
	if m.ChoseDetunings {
		array, err = zeromode.Detune(array, classes, margin, p.Seed)
		if err != nil {
			return m, err
		}
		m.Lattice = withRates(m.Lattice, array, scaleOf(m.Lattice))
		if slices.Min(m.Lattice.Wavelengths) < m.Lattice.Wavelength/2 {
			return m, errors.New("the bands would span more than the lattice's own wavelength: use fewer classes, weaker couplings or a narrower margin")
		}
		ctx.Warn("the model is for a chip that is yet to be made, with its cavities detuned to between %.1f and %.1f nm; for one that exists, give its calibration as `lattice`",
			slices.Min(m.Lattice.Wavelengths), slices.Max(m.Lattice.Wavelengths))
	}

	m.Schedule, err = p.schedule(data)
	if err != nil {
		return m, err
	}
	training, validation := separate(data, m.Schedule.HeldOut)
	recipe := zeromode.BandRecipe{
		Schedule: bandSchedule(m), ExactImages: p.ExactImages, Sharpness: p.Sharpness, PumpNoise: p.PumpNoise, Margin: margin,
	}
	if p.ExactImages < 0 {
		recipe.ExactImages = zeromode.UsualExactImages(len(training.Images), cavities)
		if m.ChoseDetunings { // which leave first-order theory little to be corrected in
			recipe.ExactImages /= 4
		}
	}
	trainer, err := zeromode.NewBandTrainer(ctx.Backend(), array, training, classes, recipe)
	if err != nil {
		return m, err
	}
	defer trainer.Close()
	if err := runTransformTrainer(ctx, trainer, &trainer.State); err != nil {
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

func (p optimiseBandsParams) schedule(data steps.ClassedImages) (s steps.BandSchedule, err error) {
	s = steps.BandSchedule{Batch: p.Batch, Rate: p.Rate, Decay: p.Decay, Jitter: p.Jitter, Warp: p.Warp, Seed: p.Seed}
	s.HeldOut, err = p.holdOut(data, p.Seed)
	if err != nil {
		return s, err
	}
	s.Epochs = cmp.Or(p.Epochs, zeromode.UsualEpochs(len(data.Classes)-len(s.HeldOut)))
	return s, nil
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
