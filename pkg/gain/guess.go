package gain

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// ampleLasings is the number of shots with a mode from which its pixels stand out well.
// From fewer, a guess is a poor one, to which the fit could keep.
const ampleLasings = 50

// guess is a model to start from, which knows nothing of competition. A mode that lased in too few shots starts blank.
func (t *table) guess(fewestLasings float64) *Model {
	// While κ is unknown, a part of each change in the power counts as jitter.
	// The profiles would otherwise take it up, and be slow to let it go.
	var powers []float64
	for _, shot := range t.shots {
		powers = append(powers, shot.ExtraPower)
	}
	jitter := min(max(stat.PopStdDev(powers, nil)/2, 0.01), mostJitter)
	model := &Model{Setup: t.Setup, Age: t.age, Jitter: jitter, PowerResponse: 1, Regularisation: 1}
	meanLevels := t.meanLevels()
	for m, typical := range t.typical {
		mode := Mode{Gain: make([]float64, t.pixels), Competition: make([]float64, len(t.typical)), Noise: typical}
		if t.lasings[m] >= fewestLasings {
			mode = t.guessMode(m, meanLevels)
		}
		model.Modes = append(model.Modes, mode)
	}
	return model
}

// meanLevels gives each pixel's mean over the shots.
func (t *table) meanLevels() []float64 {
	return t.overShots(slices.Repeat([]float64{1 / float64(len(t.shots))}, len(t.shots)))
}

func (t *table) guessMode(m int, meanLevels []float64) Mode {
	mode := Mode{Gain: t.brightPixels(m, meanLevels), Competition: make([]float64, len(t.typical)), Noise: t.typical[m] / 2}
	t.scaleToPeaks(&mode, m)
	return mode
}

// revive starts again from a guess for each mode that has lased, but has found too little gain to lase under any pattern.
// A mode that is spread over many pixels can stay blank for good, since no one of them stands out alone.
func (l *learner) revive(ctx context.Context) error {
	const fewestLasings = 10
	meanLevels := l.meanLevels()
	var revived []*regression
	for m, r := range l.modes {
		if l.lasings[m] >= fewestLasings && floats.Sum(r.gain()) <= r.loss {
			l.modes[m] = l.newRegression(m, l.guessMode(m, meanLevels))
			revived = append(revived, l.modes[m])
		}
	}
	if len(revived) == 0 {
		return nil
	}
	if err := l.start(ctx, revived); err != nil {
		return err
	}
	return l.runAlone(ctx, revived, coldPasses)
}

// brightPixels is a blurred profile in any unit. It is the covariance of each pixel's level with the mode's height.
func (t *table) brightPixels(mode int, meanLevels []float64) []float64 {
	const outlier = 3 // typical heights
	const most = 100  // pixels, since the first step costs as their square
	heights := make([]float64, len(t.shots))
	for _, p := range t.ofMode[mode] {
		heights[p.shot] = min(p.height(), outlier*t.typical[mode])
	}
	covariance := t.overShots(heights)
	floats.AddScaled(covariance, -floats.Sum(heights), meanLevels)

	// Patterns that differ in their lit share raise every pixel's covariance, so only the highest count.
	// A guess that is too wide soon narrows, but one that is too narrow can stay so.
	ranked := slices.Sorted(slices.Values(covariance))
	cut := ranked[max(len(ranked)/4, len(ranked)-most-1)]
	for j, own := range covariance {
		covariance[j] = max(own-cut, 0)
	}
	return covariance
}

// scaleToPeaks gives a mode the loss and the scale of gain with which it lases as often and as high as it did.
func (t *table) scaleToPeaks(guessed *Mode, mode int) {
	pumped := make([]float64, len(t.shots))
	t.overPixels(pumped, guessed.Gain)
	slices.Sort(pumped)
	dark := max(len(pumped)-int(t.lasings[mode]), 1)
	threshold, above := pumped[dark-1], pumped[dark:]
	excess := floats.Sum(above) - threshold*float64(len(above))
	const leastExcess = 0.02 // of the threshold; less would make the gain out of all proportion to the heights
	scale := share(t.typical[mode]*float64(len(above)), max(excess, leastExcess*threshold*float64(len(above))))
	floats.Scale(scale, guessed.Gain)
	guessed.Loss = scale * threshold
}
