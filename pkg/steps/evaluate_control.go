package steps

import (
	"cmp"
	"errors"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/spectra"
)

func init() {
	ship(task.Define("evaluate-control", "Fire a design's patterns, and measure how well each suppresses the side modes.", evaluateControl))
}

// Control is what a design's patterns did on the device.
type Control struct {
	Wavelengths []float64       `unit:"nm"`
	Targets     h5.Array[uint8] // [t, m] of 0 and 1
	Patterns    h5.Array[uint8] // [t, rows, cols]

	Axis        []float64         `unit:"nm"`                // ascending, as measured
	Spectra     h5.Array[float32] `unit:"counts"`            // [t, points], raw
	Drift       []float64         `unit:"nm"`                // [t], since the first reference, apart from what the pump does
	Intensities h5.Array[float32] `unit:"counts"`            // [t, m], each mode's power, as in preprocess
	Centres     h5.Array[float32] `unit:"nm" added:""`       // [t, m], where each line stood; NaN where it is not seen
	SMSR        []float64         `unit:"dB" name:"smsr_db"` // [t]
	Origin      Origin

	// For targets of one mode and of two. They are NaN where the design has none.
	SingleBest   float64 `metric:"" unit:"dB" name:"smsr_best_db"`
	SingleMedian float64 `metric:"" unit:"dB" name:"smsr_median_db"`
	SingleShare  float64 `metric:"" name:"single_10db"`
	DualBest     float64 `metric:"" unit:"dB" name:"dual_best_db"`
	DualMedian   float64 `metric:"" unit:"dB" name:"dual_median_db"`
	DualShare    float64 `metric:"" name:"dual_10db"`
}

type controlInputs struct {
	Device Device
	Design Designed
}

type controlParams struct {
	// Another take asks for fresh shots of the same patterns.
	Take int `default:"1" min:"1" max:"1000000"`
	// Shots of each pattern, of which the one with the median SMSR counts. At 0 it is
	// one, or three where lines are under four points wide and a cosmic ray could pass for one.
	Repeats int `default:"0" min:"0" max:"100"`
}

func evaluateControl(ctx task.Context, in controlInputs, p controlParams) (Control, error) {
	design := in.Design.design()
	count := design.Patterns.Len()
	if count == 0 {
		return Control{}, errors.New("the design has no patterns")
	}
	repeats := cmp.Or(p.Repeats, knownLaser(design.Wavelengths, design.Origin).Repeats())
	patterns := h5.Stack(slices.Repeat(design.Patterns.Rows(), repeats), design.Patterns.Shape[1:]...)
	shots, err := in.Device.Shoot(ctx, ShotRequest{Patterns: patterns, ReferenceEvery: 1000, Take: p.Take, Fired: design.Origin.Shots})
	if err != nil {
		return Control{}, err
	}
	tries := make([][]int, count)
	for i := range patterns.Len() {
		tries[i%count] = append(tries[i%count], i)
	}
	return readControl(ctx, design, shots, tries)
}

// readControl judges each target by the one of its tries, which are shots, with the median SMSR.
func readControl(ctx task.Context, design Design, shots Shots, tries [][]int) (Control, error) {
	run, count := spectraOf(shots), len(tries)
	a, err := spectra.Remeasure(ctx, run, knownLaser(design.Wavelengths, design.Origin))
	if err != nil {
		return Control{}, err
	}

	control := Control{
		Wavelengths: design.Wavelengths, Targets: design.Targets, Patterns: design.Patterns, Axis: a.Axis, Origin: design.Origin,
		Spectra: h5.NewArray[float32](count, len(a.Axis)), Intensities: h5.NewArray[float32](count, len(a.Wavelengths)),
		Centres: h5.NewArray[float32](count, len(a.Wavelengths)),
	}
	control.Origin.Shots += len(a.Shots)
	control.Origin.Drift = a.Shots[len(a.Shots)-1].Drift
	control.Origin.Simulated = design.Origin.Simulated || shots.Simulated
	dropped := run.Dropped()
	if len(dropped) > 0 {
		ctx.Warn("%s. A target that has no other shot has an SMSR of NaN, and counts in no metric", run.DescribeDropped(dropped))
	}
	for t, target := range design.Targets.Rows() {
		i, smsr := a.MedianTry(target, tries[t], dropped)
		copy(control.Spectra.Row(t), run.Ascending(run.Spectra[i]))
		copy(control.Intensities.Row(t), a.Shots[i].Heights)
		copy(control.Centres.Row(t), a.Shots[i].Centres)
		control.Drift, control.SMSR = append(control.Drift, a.Shots[i].Drift), append(control.SMSR, smsr)
	}
	single := spectra.SummariseSMSR(design.Targets.Rows(), control.SMSR, 1)
	control.SingleBest, control.SingleMedian, control.SingleShare = single.Best, single.Median, single.From10dB
	dual := spectra.SummariseSMSR(design.Targets.Rows(), control.SMSR, 2)
	control.DualBest, control.DualMedian, control.DualShare = dual.Best, dual.Median, dual.From10dB
	if share := a.Health(run).Saturated; share > 0 {
		ctx.Warn("%.1f%% of the shots have a saturated peak, whose power comes from its flanks: shorten the exposure for an exact SMSR", 100*share)
	}
	return control, nil
}
