package script

import (
	"maps"
	"slices"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

// ancestry is what a result takes over from its step's inputs, unless the program says otherwise.
// Later measurements align to its origin, and fire at its settings.
type ancestry struct {
	origin steps.Origin
	shots  steps.Shots // that start the origin, where no input has one of its own
}

// ancestryOf takes the input that has seen the most shots, and of two such the one that was analysed.
func ancestryOf(inputs dynamic.Inputs) ancestry {
	var oldest ancestry
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		for _, source := range inputs[name].Sources {
			a := ancestryIn(source.Datasets)
			knowsMore := a.origin.Shots == oldest.origin.Shots && a.origin.LineWidth > 0 && oldest.origin.LineWidth == 0
			if a.origin.Shots > oldest.origin.Shots || knowsMore {
				oldest = a
			}
		}
	}
	return oldest
}

// ancestryIn finds the origin that a result holds or, for shots, the one that they start. It is empty for any other.
func ancestryIn(datasets []hdf5.Dataset) ancestry {
	var derived struct{ Origin steps.Origin }
	if hdf5.Unmarshal(datasets, &derived) == nil {
		return ancestry{origin: derived.Origin}
	}
	var shots steps.Shots
	if hdf5.Unmarshal(datasets, &shots) != nil || len(shots.Axis) == 0 {
		return ancestry{}
	}
	origin := steps.Origin{
		Axis: slices.Clone(shots.Axis), Shots: shots.Spectra.Len(),
		Settings: shots.Settings, Ranges: shots.Ranges, Saturation: shots.Saturation,
	}
	if shots.References.Len() > 0 {
		origin.Reference = slices.Clone(shots.References.Row(0))
	}
	if !slices.IsSorted(origin.Axis) {
		slices.Reverse(origin.Axis)
		slices.Reverse(origin.Reference)
	}
	return ancestry{origin: origin, shots: shots}
}

// completeOrigin gives an origin its mark, and the line width by which later steps find a mode and read new spectra.
func (a ancestry) completeOrigin(ctx task.Context, origin *steps.Origin, wavelengths []float64, simulated bool) {
	origin.Simulated = origin.Simulated || simulated
	if origin.LineWidth == 0 && a.shots.Spectra.Len() > 0 {
		origin.LineWidth, _ = spectra.LineWidth(ctx, readings.RunOf(a.shots)) // 0 if they show none
	}
	if origin.LineWidth > 0 {
		return
	}
	origin.LineWidth = 0.1 // nm, as a laboratory's spectrometer resolves
	for i := 1; i < len(wavelengths); i++ {
		origin.LineWidth = min(origin.LineWidth, (wavelengths[i]-wavelengths[i-1])/2)
	}
	ctx.Warn("no input shows how wide the lines are, so %.2g nm is assumed; to state it, save origin/line_width", origin.LineWidth)
}
