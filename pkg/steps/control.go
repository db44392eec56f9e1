package steps

import (
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Design holds patterns that are meant to make chosen modes lase alone.
type Design struct {
	Wavelengths []float64       `unit:"nm"`
	Targets     h5.Array[uint8] // [t, m] of 0 and 1
	Pumps                       // one for each target
	Origin      Origin

	Aim
	// Mean pump level (share): the designed patterns' mean, where a pump that is fully on everywhere is the whole.
	MeanPump float64 `metric:"" added:"NaN"`

	// What a gain model expects. A TNN leaves these empty.
	PredictedSMSR       []float64 `unit:"dB" name:"predicted_smsr_db"` // [t]
	Reachable           []uint8   // [t]; 1 from 10 dB up
	Obstacle            []float64 `unit:"nm"` // [t], the side mode that is in the way, or else the target that is too weak
	PredictedRatioError []float64 `added:""`  // [t], as in a [Control]; empty where no ratio is asked
	// A table with a row for each target: its modes, and the side-mode suppression (SMSR) that the model predicts.
	Outputs []task.Output
}

// Aim is what a design asks beyond its modes.
type Aim struct {
	GreyLevels int               `name:"levels" added:"2"`                  // that a pixel may take
	Ratios     h5.Array[float64] `added:""`                                 // [t, m], of the targets' heights; 0 where any will do, and empty where none is asked
	EnoughSMSR float64           `unit:"dB" name:"enough_smsr_db" added:""` // for which the least pump is wanted; 0 for the highest SMSR
}

// RatiosOf gives one target's ratios, or nil if it has none.
func (a Aim) RatiosOf(t int) []float64 {
	if a.Ratios.Len() == 0 || slices.Max(a.Ratios.Row(t)) == 0 {
		return nil
	}
	return a.Ratios.Row(t)
}

// AsDesign gives the design, also of a result that embeds it.
func (d Design) AsDesign() Design { return d }

// Fireable makes a design a [task.Fireable].
func (Design) Fireable() {}

// TargetWavelengths writes out the modes of one target.
func (d Design) TargetWavelengths(t int) []string {
	var names []string
	for m, wavelength := range d.Wavelengths {
		if d.Targets.Row(t)[m] != 0 {
			names = append(names, fmt.Sprintf("%.3f", wavelength))
		}
	}
	return names
}

// Designed is a result with patterns for targets: a [Design] or a [RefinedDesign].
type Designed interface{ AsDesign() Design }

// RefinedDesign is a design whose patterns were improved on the device. It goes wherever a [Design] does.
type RefinedDesign struct {
	Design
	// The mean measured SMSR of each start and of the pattern that stands for it now.
	// They are NaN where the start was never fired.
	Before []float64 `unit:"dB" name:"start_smsr_db"` // [t]
	After  []float64 `unit:"dB" name:"smsr_db"`       // [t]

	// Patterns improved (patterns): those for which trials on the laser found a better one.
	Replaced int `metric:""`
	// Shots used (shots): how many the refinement fired, references included.
	Shots int `metric:""`
}

// Designer is a model that turns wanted modes into pump patterns.
type Designer interface {
	Scope() DesignScope
	// Design gives a binary pattern for each row of targets, [t, m] of 0 and 1.
	Design(ctx task.Context, targets h5.Array[uint8]) (Design, error)
}

// DesignScope is what a [Designer] knows of its laser.
type DesignScope struct {
	Wavelengths []float64 // nm
	Rows, Cols  int       // of a pattern
	Origin      Origin
}

// Showable is a result with patterns for a DMD: a [Design] or [Patterns].
type Showable interface{ ToShow() Design }

// ToShow gives the design itself.
func (d Design) ToShow() Design { return d }

// ToShow gives the patterns as a design without targets.
func (p Patterns) ToShow() Design { return Design{Pumps: p.Pumps} }

// Exported are images in a folder, and a table of the modes that each is meant for.
type Exported struct {
	// Images written (images): how many files the folder holds for the modulator.
	Images  int `metric:""`
	Outputs []task.Output
}

// Control is what a design's patterns did on the device. A metric is NaN where the design has no target of its sort.
type Control struct {
	Wavelengths []float64       `unit:"nm"`
	Targets     h5.Array[uint8] // [t, m] of 0 and 1
	Pumps                       // one for each target

	Axis        []float64         `unit:"nm"`                // ascending, as measured
	Spectra     h5.Array[float32] `unit:"counts"`            // [t, points], raw
	Drift       []float64         `unit:"nm"`                // [t], since the first reference, apart from what the pump does
	Intensities h5.Array[float32] `unit:"counts"`            // [t, m], each mode's power, as in preprocess
	Centres     h5.Array[float32] `unit:"nm" added:""`       // [t, m], where each line stood; NaN where it is not seen
	SMSR        []float64         `unit:"dB" name:"smsr_db"` // [t]
	Origin      Origin

	// Side-mode suppression, best single mode: how far the wanted mode stands above the strongest unwanted one.
	SingleBest float64 `metric:"" unit:"dB" name:"smsr_best_db"`
	// Side-mode suppression, median single mode: how far the wanted mode stands above the strongest unwanted one, over all the targets.
	SingleMedian float64 `metric:"" unit:"dB" name:"smsr_median_db"`
	// Modes that can be made to lase alone (share): the single-mode targets whose side modes are at least 10 dB weaker.
	SingleShare float64 `metric:"" name:"single_10db"`
	// Side-mode suppression, best pair: how far the weaker of two wanted modes stands above the strongest unwanted one.
	DualBest float64 `metric:"" unit:"dB" name:"dual_best_db"`
	// Side-mode suppression, median pair: how far the weaker of two wanted modes stands above the strongest unwanted one, over all the pairs.
	DualMedian float64 `metric:"" unit:"dB" name:"dual_median_db"`
	// Pairs that can be made to lase alone (share): the two-mode targets whose side modes are at least 10 dB weaker.
	DualShare float64 `metric:"" name:"dual_10db"`

	MeanIntensities h5.Array[float32] `unit:"counts" added:""` // [t, m], over the repeated shots
	// The share by which the ratio of two of those exceeds the asked one, in the order that makes it
	// positive. It is 0 for a target without ratios, and infinite where one of its modes is dark.
	RatioError []float64 `added:""` // [t]
	// Error of the asked ratios (share): the median by which the ratio of two wanted modes' heights misses the one that was asked.
	MedianRatioError float64 `metric:"" name:"ratio_error_median" added:"NaN"`
}
