package script

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/steps"
)

// A program that replaces one dataset of an input takes over others that described the old values.
// The functions here renew those, or refuse them. They take results whose shapes have been checked.

// givenAs lists the inputs that are of one type.
func givenAs[T any](inputs dynamic.Inputs) []T {
	var given []T
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		for _, source := range inputs[name].Sources {
			var result T
			if hdf5.Unmarshal(source.Datasets, &result) == nil {
				given = append(given, result)
			}
		}
	}
	return given
}

// renewSaturation lets the level at which the detector clips follow the spectra. It
// becomes unknown, and is then found from them, where the old one would cut into sound peaks.
func renewSaturation(s *steps.Shots, given steps.Shots) {
	if s.Saturation == 0 || s.Saturation != given.Saturation || slices.Equal(s.Spectra.Data, given.Spectra.Data) {
		return
	}
	if level, found := clippedLevel(s.Spectra.Data, given); found {
		s.Saturation = float64(level)
	} else if slices.Max(s.Spectra.Data) > float32(s.Saturation) {
		s.Saturation = 0
	}
}

// clippedLevel finds the level that parts the samples which were clipped in the given shots from all others.
func clippedLevel(samples []float32, given steps.Shots) (level float32, found bool) {
	if len(samples) != len(given.Spectra.Data) {
		return 0, false
	}
	lowestClipped := float32(math.Inf(1))
	highestSound := float32(math.Inf(-1))
	for i, before := range given.Spectra.Data {
		if before >= float32(given.Saturation) {
			lowestClipped = min(lowestClipped, samples[i])
		} else {
			highestSound = max(highestSound, samples[i])
		}
	}
	anyClipped := !math.IsInf(float64(lowestClipped), 1)
	return lowestClipped, anyClipped && lowestClipped > max(highestSound, 0)
}

// dropOutdatedLabels removes an input's labels from modes that have a new limit, so that they are made anew.
// With the old limit, it refuses intensities that the labels no longer fit: only their author knows which is right.
func dropOutdatedLabels(m *steps.Modes, given steps.Modes) error {
	if len(m.Limit) == 0 || len(m.Labels.Data) == 0 || !slices.Equal(m.Labels.Data, given.Labels.Data) {
		return nil
	}
	if !slices.Equal(m.Limit, given.Limit) {
		m.Labels.Data = nil
		return nil
	}
	crossed := 0
	for i, intensity := range m.Intensities.Data {
		if lases(m, i, intensity) != lases(m, i, given.Intensities.Data[i]) {
			crossed++
		}
	}
	if crossed > 0 {
		return fmt.Errorf("%d of its intensities have crossed their mode's limit, but limit and labels are still the input's. "+
			"If you rescaled them, save limit rescaled too; otherwise save labels=[], to have the modes labelled anew", crossed)
	}
	return nil
}
