package steps

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/spectra"
)

func init() {
	ship(task.Define("preprocess", "Find the modes in raw spectra, and label each shot with those that lase.", preprocess))
}

type preprocessInputs struct{ Shots Shots }

type preprocessParams struct {
	// Which shots are held out: random ones, or the latest. A random split keeps
	// repeats of one pattern together.
	Split              string  `default:"random" oneof:"random time"`
	TestFraction       float64 `default:"0.15" above:"0" below:"1"` // The share of the shots that is kept for testing.
	ValidationFraction float64 `default:"0.1" above:"0" below:"1"`  // The share of the other shots on which training decides when to stop.
	Seed               int     `default:"1"`                        // Draws the random split.

	// The whole mode table, in nm as at the first reference, in place of the modes found.
	Wavelengths []float64 `above:"0"`
	// A file that lists the whole mode table in nm, such as an edited export of wavelengths.
	Table task.Path
	Add   []float64 `above:"0"` // Modes to add to the table, in nm.
	Drop  []float64 `above:"0"` // Modes to leave out of the table, in nm.
}

func (p preprocessParams) Check() error {
	if len(p.Wavelengths) > 0 && p.Table.Written != "" {
		return errors.New("wavelengths and table both give the whole mode table: keep one")
	}
	return nil
}

func (p preprocessParams) edits(ctx task.Context) (e spectra.Edits, err error) {
	e = spectra.Edits{Only: p.Wavelengths, Add: p.Add, Drop: p.Drop}
	table, err := p.Table.One("table")
	if table != "" {
		e.Only, err = labfile.ReadWavelengths(ctx, table)
	}
	return e, err
}

func preprocess(ctx task.Context, in preprocessInputs, p preprocessParams) (Modes, error) {
	shots, run := in.Shots, spectraOf(in.Shots)
	if dropped := run.Dropped(); len(dropped) > 0 && shots.Patterns.Len() == len(run.Spectra) {
		ctx.Warn("%s. Those shots are left out", run.DescribeDropped(dropped))
		run, shots.Patterns = run.Without(dropped), h5.Stack(spectra.Omit(shots.Patterns.Rows(), dropped), shots.Patterns.Shape[1:]...)
	}
	roles, err := p.roles(shots.Patterns.Rows())
	if err != nil {
		return Modes{}, err
	}
	edits, err := p.edits(ctx)
	if err != nil {
		return Modes{}, err
	}
	a, err := spectra.Analyse(ctx, run, edits)
	if err != nil {
		return Modes{}, err
	}
	if err := a.CheckOrder(ctx, shots.Patterns.Rows()); errors.Is(err, spectra.ErrUnrelated) {
		ctx.Warn("%v", err)
	} else if err != nil {
		return Modes{}, err
	}

	n, m := len(a.Shots), len(a.Wavelengths)
	modes := Modes{
		Wavelengths: a.Wavelengths, Patterns: shots.Patterns, Limit: a.Limits, Role: roles,
		Labels: h5.NewArray[uint8](n, m), Intensities: h5.NewArray[float32](n, m), Saturated: h5.NewArray[uint8](n, m),
		Origin: Origin{Axis: a.Axis, LineWidth: a.LineWidth, Shots: shots.Spectra.Len(), Drift: a.Shots[n-1].Drift, Simulated: shots.Simulated},
		Drift:  make([]float64, n), References: h5.NewArray[float32](len(a.References), len(a.Axis)), ReferenceShots: run.ReferenceShots,
	}
	for i, shot := range a.Shots {
		modes.Drift[i] = shot.Drift
		copy(modes.Intensities.Row(i), shot.Heights)
		for j, clipped := range shot.Clipped {
			if a.Lases(i, j) {
				modes.Labels.Data[i*m+j] = 1
			}
			if clipped {
				modes.Saturated.Data[i*m+j] = 1
			}
		}
	}
	for i, reference := range a.References {
		copy(modes.References.Row(i), run.Ascending(run.References[i]))
		modes.ReferenceDrift = append(modes.ReferenceDrift, reference.Drift)
	}
	if len(a.References) > 0 {
		modes.Origin.Reference = modes.References.Row(0)
	}
	modes.Health = diagnose(ctx, a, a.Health(run))
	return modes, nil
}

func spectraOf(shots Shots) spectra.Run {
	return spectra.Run{
		Axis: shots.Axis, Spectra: shots.Spectra.Rows(), Saturation: shots.Saturation,
		References: shots.References.Rows(), ReferenceShots: shots.ReferenceShots,
	}
}

// roles deals the shots out for training, validation and testing.
func (p preprocessParams) roles(patterns [][]uint8) ([]uint8, error) {
	// The groups of shots that share a role, in the order in which they are held out.
	var groups [][]int
	seed, groupOf := maphash.MakeSeed(), map[uint64]int{}
	for i := len(patterns) - 1; i >= 0; i-- {
		hash := maphash.Bytes(seed, patterns[i])
		if g, seen := groupOf[hash]; seen && p.Split == "random" {
			groups[g] = append(groups[g], i)
			continue
		}
		groupOf[hash], groups = len(groups), append(groups, []int{i})
	}
	if p.Split == "random" {
		rand.New(rand.NewPCG(uint64(p.Seed), 0)).Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	}
	roles, left := make([]uint8, len(patterns)), len(patterns)
	holdOut := func(role uint8, share float64) {
		for keep := left - max(int(math.Round(share*float64(left))), 1); left > keep && len(groups) > 0; groups = groups[1:] {
			for _, i := range groups[0] {
				roles[i] = role
				left--
			}
		}
	}
	holdOut(roleTest, p.TestFraction)
	holdOut(roleValidation, p.ValidationFraction)
	if left == 0 {
		return nil, fmt.Errorf("%d shots of %d different patterns leave none for training: take more, or lower test_fraction and validation_fraction", len(patterns), len(groupOf))
	}
	return roles, nil
}

// diagnose warns of what would waste a day of training or measuring.
func diagnose(ctx task.Context, a *spectra.Analysis, h spectra.Health) Health {
	var rare, constant []string
	for m, rate := range h.Rates {
		mode := fmt.Sprintf("%.3f nm (%.2f%%)", a.Wavelengths[m], 100*rate)
		if rate < 0.01 {
			rare = append(rare, mode)
		} else if rate > 0.99 {
			constant = append(constant, mode)
		}
	}
	if len(rare) > 0 {
		ctx.Warn("some modes almost never lase, so little can be learnt of them: %s. Pump harder, take more shots, or list them under drop", strings.Join(rare, ", "))
	}
	if len(constant) > 0 {
		ctx.Warn("some modes almost always lase, so their labels teach nothing: %s. Pump less, or list them under drop if they are stray light", strings.Join(constant, ", "))
	}
	if len(a.Fixed) > 0 {
		ctx.Warn("the lines at %.3f nm stood still while the modes drifted, so they count as stray light. Block it, since it would lower a measured SMSR", a.Fixed)
	}
	if h.Saturated >= 0.01 {
		ctx.Warn("%.0f%% of the shots have a saturated peak, clipped at %g. Their labels hold, but those heights come from the peaks' flanks: shorten the exposure", 100*h.Saturated, a.Saturation)
	}
	if widths := math.Abs(h.Drift) / a.LineWidth; widths > 1 {
		ctx.Warn("the lines drifted by %.3g nm, or %.1f line widths. That is corrected, and wavelengths are as they stood at the start", h.Drift, widths)
	}
	if h.Bleaching > max(0.15, 3*h.BleachingError) {
		ctx.Warn("the sample is bleaching: it lost %.0f%% of its light over the run. Use `split: time` to see how well a model holds on later shots", 100*h.Bleaching)
	}
	if h.Unlisted >= 0.01 {
		ctx.Warn("in %.0f%% of the shots the strongest line is not in the mode table, so no model will know to suppress it", 100*h.Unlisted)
	}
	return Health{
		ModeCount: len(h.Rates), RareModes: len(rare), ConstantModes: len(constant),
		LargestDrift: h.Drift, Bleaching: h.Bleaching, SaturatedShare: h.Saturated,
	}
}
