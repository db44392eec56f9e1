package live

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/pkg/spectra"
)

// survey is what the analysis of preprocess makes of the shots so far. The zero value is none.
type survey struct {
	shots       int
	failure     error
	wavelengths []float64 // nm
	lineWidth   float64   // nm
	drifts      []float64 // nm, of each shot
	spectra.Health
}

func surveyOf(ctx context.Context, shots measurement.Shots) (s survey) {
	s.shots = shots.Spectra.Len()
	defer func() {
		if cause := recover(); cause != nil { // it would end the program, and the measurement with it
			s.failure = fmt.Errorf("the analysis failed: %v", cause)
		}
	}()
	run := spectra.Run{
		Axis: shots.Axis, Spectra: shots.Spectra.Rows(), Saturation: shots.Saturation, Patterns: shots.Pumps,
		References: shots.References.Rows(), ReferenceShots: shots.ReferenceShots,
	}
	for _, name := range slices.Sorted(maps.Keys(shots.Ranges)) {
		if values := shots.Conditions[name]; slices.Min(values) < slices.Max(values) {
			run.Conditions = append(run.Conditions, values)
		}
	}
	run = run.Without(run.Dropped())
	a, err := spectra.Analyse(ctx, run, spectra.Edits{})
	if err != nil {
		s.failure = err
		return s
	}
	s.wavelengths, s.lineWidth, s.Health = a.Wavelengths, a.LineWidth, a.Health(run)
	for _, shot := range a.Shots {
		s.drifts = append(s.drifts, shot.Drift)
	}
	return s
}
