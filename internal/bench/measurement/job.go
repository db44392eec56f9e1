package measurement

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/bench/watchdog"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// job is a request with its record.
type job struct {
	Archive
	Request // in the order of the record
	*record
	asked         Request  // in its own order
	identity      Identity // of what was asked
	earlierPasses []int    // as in a batch
	folder        string
	missing       []span
	others        []entry // the sample's other measurements, where this one has no files
	inherited     string  // the folder of a shorter measurement, whose batches this one begins with
	watch         *watch  // nil without a watchdog
	warnings      []string
}

// measure takes what is missing. It starts the instrument if the lease has none, and leaves it running.
func (j *job) measure(ctx context.Context, held *lease) (err error) {
	if held.instrument == nil {
		held.instrument, err = j.Program.Start(ctx)
		if err != nil {
			return err
		}
	}
	in := held.instrument
	err = j.fits(in.Description)
	if err == nil {
		err = j.sameSetUp(ctx, in)
	}
	if err == nil && j.inherited != "" {
		err = j.copyInherited()
	}
	if err == nil {
		err = j.drive(ctx, in)
	}
	j.warnings = append(j.warnings, in.Warnings...)
	in.Warnings = nil
	if err != nil && j.last > 0 {
		left, _ := cost(missing(j.stretches(), len(j.Pumps)), 0)
		return fmt.Errorf("%w\n%s keeps %d of the %d shots, and a run with --measure goes on from there", err, j.folder, len(j.Pumps)-left, len(j.Pumps))
	}
	return err
}

func (j *job) fits(d instrument.Description) error {
	if err := j.servable(d); err != nil {
		return err
	}
	if len(j.batches) == 0 {
		return nil
	}
	const remedy = "set it back to resume, or ask for another take"
	first := j.batches[0]
	switch {
	case !sameAxis(d.Wavelengths, first.Axis):
		return fmt.Errorf("the wavelength axis of instrument %v has changed from %s to %s: %s", j.Program, describe(first.Axis), describe(d.Wavelengths), remedy)
	case d.Saturation != first.Saturation:
		return fmt.Errorf("the saturation of instrument %v has changed from %g to %g counts: %s", j.Program, first.Saturation, d.Saturation, remedy)
	}
	inForce := d.InForce(j.Settings)
	for _, name := range slices.Sorted(maps.Keys(inForce)) {
		if was := first.Conditions[name]; first.Reference && was != nil && was[0] != inForce[name] {
			return fmt.Errorf("the %s of instrument %v has changed from %g to %g: %s", name, j.Program, was[0], inForce[name], remedy)
		}
	}
	return nil
}

// sameAxis allows for rounding in an instrument's calibration.
func sameAxis(a, b []float64) bool { return floats.EqualApprox(a, b, 1e-9) }

func describe(axis []float64) string {
	return fmt.Sprintf("%d points over %.9g to %.9g nm", len(axis), axis[0], axis[len(axis)-1])
}

func (j *job) drive(ctx context.Context, in *instrument.Instrument) error {
	uniform := []pattern.Pump{pattern.Uniform(j.Rows * j.Cols).Pump()}
	total, _ := cost(j.missing, 0)
	done := 0
	advance := func(shots int) {
		done += shots
		if j.Progress != nil {
			j.Progress(done, total)
		}
	}
	advance(0)
	if j.Firing != nil {
		j.Firing(j.folder)
	}
	if j.Watchdog && len(in.Wavelengths) >= watchdog.FewestPoints {
		j.watch = &watch{}
	}
	for _, s := range j.missing {
		if err := j.take(ctx, in, batch{First: s.start, Reference: true}, uniform); err != nil {
			return err
		}
		for _, leg := range s.legs(j.ReferenceEvery) {
			for first := leg.start; first < leg.end; {
				end := j.sameSettingsUntil(first, min(first+in.Batch(), leg.end))
				if err := j.take(ctx, in, batch{First: first}, j.Pumps[first:end]); err != nil {
					return err
				}
				advance(end - first)
				first = end
			}
			if err := j.take(ctx, in, batch{First: leg.end, Reference: true}, uniform); err != nil {
				return err
			}
		}
	}
	return nil
}

// settingsFor gives what is asked of the instrument for a batch whose place is set.
func (j *job) settingsFor(b *batch) map[string]float64 {
	if b.Reference {
		return j.Settings
	}
	return j.settingsOf(b.First)
}

// take measures a batch whose place is set, and makes it durable.
func (j *job) take(ctx context.Context, in *instrument.Instrument, b batch, pumps []pattern.Pump) error {
	shots, err := in.Measure(ctx, pumps, j.settingsFor(&b))
	if err != nil {
		return err
	}
	b.Identity = j.identity
	b.Time = time.Now().Format(time.RFC3339Nano)
	b.Simulated = j.Simulated
	b.EarlierPasses = j.earlierPasses
	b.hold(shots, in.Description)
	if err := j.add(&b); err != nil {
		return err
	}
	if err := b.setAside(ctx); err != nil {
		return err
	}
	if len(j.batches) == 1 {
		if err := j.report(); err != nil {
			return err
		}
	}
	return j.oversee(ctx, in, &b)
}

// add saves a batch as the record's next file.
func (j *job) add(b *batch) error {
	b.number = j.last + 1
	if err := b.save(filepath.Join(j.folder, batchName(b.number))); err != nil {
		return fmt.Errorf("a batch could not be saved, so measuring has stopped: %w", err)
	}
	j.last = b.number
	j.accept(b)
	return nil
}

// answer gives the shots of a job that lacks nothing.
func (j *job) answer(ctx context.Context) (Shots, error) {
	if j.Measure { // nothing else writes to the archive
		markWhole(j.folder, j.last)
	}
	stretches := j.stretches()
	shots, err := j.shots(ctx, stretches)
	if err != nil {
		return Shots{}, err
	}
	shots.Simulated = shots.Simulated || j.Simulated
	shots.Warnings = append(shots.Warnings, j.warnings...)
	if change := largestChange(j.Pumps, shots.Pumps); change > 0.01 {
		shots.Warnings = append(shots.Warnings, fmt.Sprintf("the instrument has fewer grey levels than the patterns, and showed pixels up to %.2g from their levels. The shots hold what was shown", change))
	}
	sparse := func(s stretch) bool { return j.ReferenceEvery > 0 && s.end()-s.start() > j.ReferenceEvery }
	if i := slices.IndexFunc(stretches, sparse); i >= 0 {
		shots.Warnings = append(shots.Warnings, fmt.Sprintf("the record has %d shots between two references, not at most %d: another take would measure again",
			stretches[i].end()-stretches[i].start(), j.ReferenceEvery))
	}
	return shots, j.report()
}

// largestChange is the most by which a pixel was shown at another level than was asked for.
func largestChange(asked, shown []pattern.Pump) (largest float32) {
	for i, pump := range asked {
		if !pump.IsGrey() {
			continue
		}
		levels := shown[i].Levels()
		for pixel, level := range pump.Levels() {
			largest = max(largest, level-levels[pixel], levels[pixel]-level)
		}
	}
	return largest
}
