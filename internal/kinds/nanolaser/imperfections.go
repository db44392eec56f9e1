package nanolaser

import (
	"errors"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

// imperfectionParams are the parameters that choose the [steps.Imperfections].
type imperfectionParams struct {
	ImageNoise       float64 `min:"0" max:"100"`                       // the standard deviation of each pixel, over the image's root mean square
	Levels           int     `min:"0" max:"65536"`                     // of the modulator, from dark to a pattern's brightest cavity; 0 for a continuous one
	PumpNoise        float64 `min:"0" max:"100"`                       // each cavity's pump is multiplied by max(0, 1 + pump_noise·normal), afresh for each shot
	Detuning         float64 `min:"0" max:"1e30" unit:"lattice units"` // the standard deviation of a chip's cavity frequencies, in the couplings' unit
	CouplingDisorder float64 `min:"0" max:"2"`                         // that of the logarithm of its couplings
	LossDisorder     float64 `min:"0" max:"2"`                         // that of the logarithm of its losses
}

func (p imperfectionParams) imperfections() steps.Imperfections {
	return steps.Imperfections{
		ImageNoise: p.ImageNoise, Levels: p.Levels, PumpNoise: p.PumpNoise,
		Detuning: p.Detuning, CouplingDisorder: p.CouplingDisorder, LossDisorder: p.LossDisorder,
	}
}

func checkImperfections(i steps.Imperfections) error {
	if i.Levels == 1 {
		return errors.New("a modulator with one level shows nothing: set levels to 2 or more, or to 0 for a continuous one")
	}
	return nil
}

func zeroModeNoise(i steps.Imperfections) zeromode.Noise {
	return zeromode.Noise{
		Image: i.ImageNoise, Levels: i.Levels, Pump: i.PumpNoise,
		Chip: lattice.Spread{Detuning: i.Detuning, Coupling: i.CouplingDisorder, Loss: i.LossDisorder},
	}
}

// trialParams hold the parameters of an evaluation on imperfect chips.
type trialParams struct {
	imperfectionParams
	Chips int `default:"20" min:"1" max:"10000"` // where anything is random, every test image is shown to this many chips
	Seed  int `default:"1"`                      // chooses the chips and the noise
}

func (p trialParams) Check() error { return checkImperfections(p.imperfections()) }

func (p trialParams) trial(chip int) zeromode.Trial {
	return zeromode.Trial{Noise: zeroModeNoise(p.imperfections()), Seed: p.Seed, Number: chip}
}

// eachChip calls try for every chip, or once where they would all be alike.
func (p trialParams) eachChip(ctx task.Context, try func(zeromode.Trial) error) error {
	if p.imperfections() == (steps.Imperfections{Levels: p.Levels}) {
		p.Chips = 1
	}
	for chip := range p.Chips {
		if err := try(p.trial(chip)); err != nil {
			return err
		}
		ctx.Progress(chip+1, p.Chips)
	}
	return nil
}

func checkTrainedOn(model, data string) error {
	if model != data {
		return errors.New("the model was trained on other data, and may have seen these test images: give it the data that it was trained on")
	}
	return nil
}
