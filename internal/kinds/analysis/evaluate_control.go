package analysis

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

// ControlInputs are the inputs of evaluate-control.
type ControlInputs struct {
	Device steps.Device
	Design steps.Designed
}

// ControlParams are the parameters of evaluate-control.
type ControlParams struct {
	// Another take asks for fresh shots of the same patterns.
	Take int `default:"1" min:"1" max:"1000000"`
	// Shots of each pattern, of which the one with the median SMSR counts. At 0 it is
	// one, or three where lines are under four points wide and a cosmic ray could pass for one.
	// For a design with ratios it is eight, whose mean gives the ratio.
	Repeats int `default:"0" min:"0" max:"100"`
}

// EvaluateControl is the kind evaluate-control.
func EvaluateControl(ctx task.Context, in ControlInputs, p ControlParams) (steps.Control, error) {
	design := in.Design.AsDesign()
	count := design.Count()
	if count == 0 {
		return steps.Control{}, errors.New("the design has no patterns")
	}
	repeats := cmp.Or(p.Repeats, usualRepeats(design))
	patterns := inputs.StoredPumps(slices.Repeat(inputs.Pumps(design.Pumps), repeats), design.Shape()[1], design.Shape()[2])
	shots, err := in.Device.Shoot(ctx, steps.ShotRequest{Pumps: patterns, Settings: design.Origin.Settings, ReferenceEvery: 1000, Take: p.Take, Fired: design.Origin.Shots})
	if err != nil {
		return steps.Control{}, err
	}
	tries := make([][]int, count)
	for i := range patterns.Count() {
		tries[i%count] = append(tries[i%count], i)
	}
	return readControl(ctx, design, shots, tries)
}

func usualRepeats(design steps.Design) int {
	const forRatios = 8 // since modes trade their power from shot to shot
	if design.Ratios.Len() > 0 {
		return forRatios
	}
	return readings.KnownLaser(design.Wavelengths, design.Origin).Repeats()
}

// readControl judges each target by the one of its tries, which are shots, with the median SMSR.
func readControl(ctx task.Context, design steps.Design, shots steps.Shots, tries [][]int) (steps.Control, error) {
	run, count := readings.RunOf(shots), len(tries)
	run.Targets = slices.Repeat([][]uint8{make([]uint8, len(design.Wavelengths))}, len(run.Spectra))
	for t, own := range tries {
		for _, i := range own {
			run.Targets[i] = design.Targets.Row(t)
		}
	}
	a, err := spectra.Remeasure(ctx, run, readings.KnownLaser(design.Wavelengths, design.Origin))
	if err != nil {
		return steps.Control{}, err
	}

	control := steps.Control{
		Wavelengths: design.Wavelengths, Targets: design.Targets, Pumps: design.Pumps, Axis: a.Axis, Origin: design.Origin,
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
	measureRatios(&control, design.Aim, a, tries, dropped)
	warnOfShortfall(ctx, design, control)
	single := spectra.SummariseSMSR(design.Targets.Rows(), control.SMSR, 1)
	control.SingleBest, control.SingleMedian, control.SingleShare = single.Best, single.Median, single.From10dB
	dual := spectra.SummariseSMSR(design.Targets.Rows(), control.SMSR, 2)
	control.DualBest, control.DualMedian, control.DualShare = dual.Best, dual.Median, dual.From10dB
	if share := a.Health(run).Saturated; share > 0 {
		ctx.Warn("%.1f%% of the shots have a saturated peak, whose power comes from its flanks: shorten the exposure for an exact SMSR", 100*share)
	}
	return control, nil
}

// measureRatios judges each target's ratios by the mean of its tries.
func measureRatios(control *steps.Control, aim steps.Aim, a *spectra.Analysis, tries [][]int, dropped []int) {
	control.MeanIntensities = h5.NewArray[float32](control.Intensities.Shape...)
	var asked []float64
	for t, modes := range control.Targets.Rows() {
		mean := a.MeanHeights(tries[t], dropped)
		for m, height := range mean {
			control.MeanIntensities.Row(t)[m] = float32(height)
		}
		miss := gain.Target{Modes: modes, Ratios: aim.RatiosOf(t)}.RatioError(mean)
		control.RatioError = append(control.RatioError, miss)
		if aim.RatiosOf(t) != nil && !math.IsNaN(miss) {
			asked = append(asked, miss)
		}
	}
	control.MedianRatioError = math.NaN()
	if len(asked) > 0 {
		control.MedianRatioError = statistic.Median(asked)
	}
}

// warnOfShortfall notices patterns that no longer fit the sample. A design without a forecast shows that only when most of them miss their modes.
func warnOfShortfall(ctx task.Context, design steps.Design, control steps.Control) {
	const few = 5 // targets, of which a sound model may well have most wrong
	advice := "The sample may have moved since the model's shots: check the model on fresh shots with predict, or find the move with register-sample"
	if design.Count() <= few {
		advice += ". With so few targets the model may just be wrong about them, which refine-patterns mends"
	}
	if len(design.PredictedSMSR) > 0 {
		if shortfall, beyondChance := gain.Shortfall(design.PredictedSMSR, control.SMSR); beyondChance {
			ctx.Warn("the SMSR of the median reachable target is %.0f dB under its forecast. %s", shortfall, advice)
		}
		return
	}
	missed := 0
	for t, heights := range control.Intensities.Rows() {
		strongest := slices.Index(heights, slices.Max(heights))
		if heights[strongest] == 0 || control.Targets.Row(t)[strongest] == 0 {
			missed++
		}
	}
	if count := design.Count(); 2*missed > count {
		ctx.Warn("under %d of the %d patterns the strongest line is none of the target's. Either the design is poor, or it no longer fits. %s", missed, count, advice)
	}
}
