package measurement

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/bench/watchdog"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// watch is a job's watchdog, and what it has been shown.
type watch struct {
	watchdog.Watchdog
	batches  []*batch           // of this session
	settings map[string]float64 // of the latest shots
}

// oversee shows the watchdog a batch that has been saved. If the instrument has failed, it withdraws the shots that
// were fired since, and returns the cause. A probe's shots are not kept.
func (j *job) oversee(ctx context.Context, in *instrument.Instrument, b *batch) error {
	if j.watch == nil || !j.watch.suspects(b, j.settingsFor(b)) {
		return nil
	}
	dark, uniform := pattern.Binary{0}.Pump(), pattern.Uniform(1).Pump()
	fault, err := j.watch.Examine(func() ([]float32, []float32, error) {
		frames, err := fire(ctx, in, []probe{{dark, j.Settings}, {uniform, j.Settings}})
		if err != nil {
			return nil, nil, err
		}
		return frames[0], frames[1], nil
	})
	if fault == nil {
		return err
	}
	if fault.Cause == watchdog.NeverLight && j.mayMeanDarkness(in.Description) {
		j.watch = nil
		return nil
	}
	withdrawn, err := j.withdraw(b, fault)
	if err != nil {
		return err
	}
	return fmt.Errorf("instrument %v: %v. Measuring has stopped, and the last %d shots are withdrawn: their files are kept, but not used. "+
		"Put that right, and run again; or, if it is as you meant it, give the instrument `watchdog: false`", j.Program, fault.Cause, withdrawn)
}

func (w *watch) suspects(b *batch, settings map[string]float64) bool {
	w.batches = append(w.batches, b)
	if b.Reference {
		return w.Reference(b.Spectra.Data)
	}
	if !maps.Equal(settings, w.settings) {
		w.settings = settings
		w.NewSettings()
	}
	for i, pump := range b.pumps() {
		w.Shot(b.Spectra.Row(i), pump.Mean() > 0)
	}
	return w.Suspect()
}

// mayMeanDarkness reports whether references without any light may be what was wanted: a background, with a
// setting turned right down; one short step of a threshold curve; or a sweep whose highest value is its darkest.
func (j *job) mayMeanDarkness(d instrument.Description) bool {
	const shortRun = 100 // shots
	for name, value := range j.Settings {
		if value == 0 || value == d.Settings[name].Min {
			return true
		}
	}
	for name := range j.Swept {
		if name != "power" && name != "exposure" { // it may be an attenuation, or a temperature
			return true
		}
	}
	return len(j.Settings) > 0 && len(j.Pumps) <= shortRun
}

// withdraw adds a file to the record which says that its latest batches do not count. It returns how many shots they hold.
func (j *job) withdraw(latest *batch, fault *watchdog.Fault) (shots int, err error) {
	notice := *latest
	notice.Format, notice.Fault = fullFormat, fault.String()
	frames := 0
	for _, b := range slices.Backward(j.watch.batches) {
		if frames >= fault.Frames {
			break
		}
		frames += b.Spectra.Len()
		shots += b.end() - b.First
		notice.Withdraws = b.number
	}
	return shots, j.add(&notice)
}
