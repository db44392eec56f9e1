package analysis

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

// checkOrder fails where the spectra do not belong to their patterns. Found is the run's break, or nil.
func checkOrder(ctx task.Context, a *spectra.Analysis, patterns []pattern.Pump, conditions map[string][]float64, found *spectra.Break) error {
	if len(patterns) == 0 {
		return nil
	}
	err := a.CheckOrder(ctx, patterns)
	if errors.Is(err, spectra.ErrUnrelated) {
		ctx.Warn("%v", err)
		return nil
	}
	stall, stalls := errors.AsType[*spectra.Stall](err)
	if stalls && found != nil && found.Moved {
		return nil // they follow the patterns still, at other pixels
	}
	if stalls && stall.Dark && len(inputs.SweptConditions(conditions)) > 0 {
		return nil // the sweep took the pump below threshold
	}
	return err
}

// checkBreak fails where the set-up changed within a run, unless the user asks to join its parts.
func checkBreak(ctx task.Context, found *spectra.Break, join bool) error {
	switch {
	case found == nil:
		return nil
	case join:
		ctx.Warn("%v", found)
		return nil
	}
	return fmt.Errorf("%w: import one of them alone, or measure again. To use them together all the same, set `breaks: join`", found)
}

// diagnose warns of what would waste a day of training or measuring.
func diagnose(ctx task.Context, a *spectra.Analysis, run spectra.Run) steps.Health {
	h := a.Health(run)
	var rare, constant []string
	for m, rate := range h.Rates {
		mode := fmt.Sprintf("%.3f nm (%.2f%%)", a.Wavelengths[m], 100*rate)
		if rate < 0.01 {
			rare = append(rare, mode)
		} else if rate > 0.99 {
			constant = append(constant, mode)
		}
	}
	hasPatterns := len(run.Patterns) > 0
	if hasPatterns && len(rare) > 0 {
		ctx.Warn("some modes almost never lase, so little can be learnt of them: %s. Pump harder, take more shots, or list them under drop", strings.Join(rare, ", "))
	}
	if hasPatterns && len(constant) > 0 {
		ctx.Warn("some modes almost always lase, so their labels teach nothing: %s. Pump less, or list them under drop if they are stray light", strings.Join(constant, ", "))
	}
	if a.Speckled {
		ctx.Warn("the spikes stand somewhere else in every shot, so they are no modes that can be followed. Together they count as one mode, a band about %.3g nm wide", a.LineWidth)
	}
	if len(a.Fixed) > 0 {
		ctx.Warn("the lines at %s nm have no threshold or do not drift with the modes, so they count as stray light or fringes. Block that light, since it would lower a measured SMSR", strings.Trim(fmt.Sprintf("%.3f", a.Fixed), "[]"))
	}
	if len(a.Echoes) > 0 {
		ctx.Warn("the lines at %s nm hold a small and constant share of a stronger line's light, so they count as the spectrometer's side lobes or ghosts. If they are modes, list them under add", strings.Trim(fmt.Sprintf("%.3f", a.Echoes), "[]"))
	}
	if h.Saturated >= 0.01 {
		ctx.Warn("%.0f%% of the shots have a saturated peak, clipped at %.6g. Their labels hold, but those powers come from the peaks' flanks: shorten the exposure", 100*h.Saturated, a.Saturation)
	}
	if widths := math.Abs(h.Drift) / a.LineWidth; widths > 1 {
		ctx.Warn("the lines drifted by %.3g nm, or %.1f line widths. That is corrected, and wavelengths are as they stood at the start", h.Drift, widths)
	}
	if h.Bleaching > max(0.15, 3*h.BleachingError) {
		if hasPatterns {
			ctx.Warn("the sample is bleaching: it lost %.0f%% of its light over the run. Use `split: time` to see how well a model holds on later shots", 100*h.Bleaching)
		} else {
			ctx.Warn("the light fell by %.0f%% over the run. If the pump was swept, name it under `conditions` in import-shots; if not, the sample is bleaching", 100*h.Bleaching)
		}
	}
	if h.Unlisted >= 0.01 {
		ctx.Warn("in %.0f%% of the shots the strongest line is not in the mode table, so no model will know to suppress it", 100*h.Unlisted)
	}
	if a.Explained < 0.85 {
		ctx.Warn("the modes explain only %.0f%% of the light above the background: look at this step's figure for lines that have no track", 100*a.Explained)
	}
	return steps.Health{
		ModeCount: len(h.Rates), RareModes: len(rare), ConstantModes: len(constant), Explained: a.Explained,
		LargestDrift: h.Drift, Bleaching: h.Bleaching, BleachingError: h.BleachingError, SaturatedShare: h.Saturated,
	}
}
