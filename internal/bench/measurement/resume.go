package measurement

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
)

// probeCount is how many of a record's newest shots are repeated before it is resumed. A reference
// alone would not do: it scatters from shot to shot, and a uniform pump hides where the sample lies.
const probeCount = 12

// sameSetUp refuses to add to a record if its newest patterns no longer give what they gave.
// The spectra of this check are not kept, so a set-up that is put right resumes a clean record.
func (j *job) sameSetUp(ctx context.Context, in *instrument.Instrument) error {
	probes, before := j.latestShots(probeCount)
	if len(probes) == 0 || len(in.Wavelengths) < spectra.FewestSetUpPoints {
		return nil
	}
	now, err := fire(ctx, in, probes)
	if err != nil || j.describeChange(spectra.CompareSetUp(before, now, nil)) == "" {
		return err
	}
	again, err := fire(ctx, in, probes)
	if err != nil {
		return err
	}
	change := j.describeChange(spectra.CompareSetUp(before, now, again))
	if change == "" {
		return nil
	}
	return fmt.Errorf(`the set-up has changed since this measurement last took shots, so nothing was added to it. Its last %d shots were repeated, and %s. You can:
  set the exposure, the pump's power and the sample's position back, and run again;
  start afresh, with another take or another name for the sample, and give both runs to join-shots;
  use the shots that there are, with {use: import-shots, with: {measurement: %s}};
  or join the two all the same, by raising the instrument's tolerance`, len(probes), change, cmp.Or(j.inherited, j.folder))
}

// describeChange is empty where there is none to speak of.
func (j *job) describeChange(change spectra.SetUpChange) string {
	switch {
	case change.Brightness(j.Tolerance):
		return fmt.Sprintf("they now give %.3g times the light", math.Exp(change.Light))
	case change.Reshaped(j.Tolerance):
		return fmt.Sprintf("%.0f%% of their light is now in other lines", 100*change.Shape)
	}
	return ""
}

// probe is a shot to repeat.
type probe struct {
	pump     pattern.Pump
	settings map[string]float64
}

// latestShots gives a record's last shots, references among them, and their spectra. It gives none if no shot would be joined.
func (j *job) latestShots(count int) (probes []probe, counts [][]float32) {
	if len(j.stretches()) == 0 {
		return nil, nil
	}
	for _, b := range slices.Backward(j.batches) {
		for i, pump := range slices.Backward(b.pumps()) {
			if len(probes) == count {
				return probes, counts
			}
			probes = append(probes, probe{pump, j.settingsFor(b)})
			counts = append(counts, b.Spectra.Row(i))
		}
	}
	return probes, counts
}

// fire repeats shots in as many batches as it takes, and keeps nothing.
func fire(ctx context.Context, in *instrument.Instrument, probes []probe) ([][]float32, error) {
	var all [][]float32
	for len(all) < len(probes) {
		rest := probes[len(all):]
		var pumps []pattern.Pump
		for _, p := range rest {
			if len(pumps) == in.Batch() || !maps.Equal(p.settings, rest[0].settings) {
				break
			}
			pumps = append(pumps, p.pump)
		}
		shots, err := in.Measure(ctx, pumps, rest[0].settings)
		if err != nil {
			return nil, err
		}
		all = append(all, shots.Spectra...)
	}
	return all, nil
}
