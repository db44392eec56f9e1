// Package watchdog notices, while shots are being fired, that the camera has frozen or the pump has died.
//
// Either fault makes each frame look like the one before, whatever the patterns. But so do dark
// patterns, and a pump below threshold. So frames that have stopped changing only raise a suspicion.
// It is settled by a probe: a dark shot and a uniform one, which must differ about as much
// as the dark one does from the last reference. No level of light is assumed anywhere.
package watchdog

import (
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
)

// FewestPoints is how long a spectrum must be to show its own noise.
const FewestPoints = 32

const (
	stillShots = 16   // in a row without a change beyond the noise are suspect; and so many pass between two probes
	memory     = 1000 // shots against which the latest are ranked
	fadedShare = 0.2  // of the last reference's light, under which the pump counts as dead
)

// Cause is what a probe found.
type Cause int

// The causes.
const (
	Frozen     Cause = iota + 1 // a dark shot and a uniform one gave the same frame, noise and all
	Faded                       // the uniform shot has lost nearly all the light of the last reference
	NeverLight                  // neither it nor that reference differs from a dark shot
)

func (c Cause) String() string {
	return [...]string{
		Frozen:     "the camera has frozen: a dark shot and a uniform one gave the very same frame",
		Faded:      "the pump has died, or the modulator or the camera has stuck: a uniform shot now differs from a dark one by under a fifth of what the last reference did",
		NeverLight: "no light arrives: a uniform shot looks like a dark one, so the pump is off or blocked, or the modulator or the camera is stuck",
	}[c]
}

// Fault is a confirmed fault.
type Fault struct {
	Cause
	Frames int // how many of the latest frames, references among them, may have been taken under it
}

// Watchdog follows the frames of one session in order, from a reference. The zero value is ready.
type Watchdog struct {
	previous  []float32 // the latest frame
	reference []float32 // the latest that raised no suspicion
	pending   []float32 // one that did

	changes []float64 // of each frame from the one before, since the last that is known to be sound
	ranked  []step    // of the latest lit shots under the present settings
	unsure  int       // how many of those came after the last probe
	probed  bool

	repeated  bool // since the last probe, a noisy frame has come twice in a row
	mayRepeat bool // that has happened with a sound camera, as in a simulation without noise
}

// step is how a lit shot differs from the frame before.
type step struct {
	change float64
	still  bool // by nothing but noise
}

// Reference takes a frame under uniform pump, and reports whether it calls for a probe.
func (w *Watchdog) Reference(frame []float32) (suspect bool) {
	repeated := slices.Equal(frame, w.previous)
	w.note(frame)
	if w.reference != nil && (repeated || brightness(frame) < 2*fadedShare*brightness(w.reference)) {
		w.pending = frame
		return true
	}
	w.reference = frame
	return false
}

// Shot takes a shot's frame. One whose pump is dark all over is expected to show nothing, and is not lit.
func (w *Watchdog) Shot(frame []float32, lit bool) {
	if !w.mayRepeat && slices.Equal(frame, w.previous) && noiseOf(frame) > 0 {
		w.repeated = true
	}
	d := w.note(frame)
	if lit {
		w.ranked = append(w.ranked[max(0, len(w.ranked)-memory):], step{d.broad, !d.standsOut})
		w.unsure++
	}
}

// NewSettings says that the shots from here on cannot be compared with those before.
func (w *Watchdog) NewSettings() { w.ranked, w.unsure = nil, 0 }

func (w *Watchdog) note(frame []float32) difference {
	var d difference
	if w.previous != nil {
		d = compare(frame, w.previous)
	}
	w.previous = frame
	w.changes = append(w.changes, d.broad)
	return d
}

// Suspect reports whether the latest shots call for a probe.
func (w *Watchdog) Suspect() bool {
	if w.repeated {
		return true
	}
	unsure := min(w.unsure, len(w.ranked))
	if w.probed && unsure < stillShots {
		return false
	}
	if unsure >= stillShots {
		// The second test finds a pump that has been dim since before there were shots to compare with.
		latest := w.ranked[len(w.ranked)-stillShots:]
		if mostlyStill(latest) || unsure == len(w.ranked) && largestChange(latest) < fadedShare/4*brightness(w.reference) {
			return true
		}
	}
	for latest := 2; latest <= unsure && latest < len(w.ranked); latest += (latest + 1) / 2 {
		split := len(w.ranked) - latest
		if hasDropped(w.ranked[:split], w.ranked[split:]) {
			return true
		}
	}
	return false
}

// mostlyStill allows for a few cosmic rays, each of which spoils two steps.
func mostlyStill(steps []step) bool {
	moving := 0
	for _, s := range steps {
		if !s.still {
			moving++
		}
	}
	return 4*moving <= len(steps)
}

func largestChange(steps []step) (largest float64) {
	for _, s := range steps {
		largest = max(largest, s.change)
	}
	return largest
}

// hasDropped reports whether the latest changes are all much smaller than many earlier ones, beyond chance.
//
// With r of n earlier changes at most twice the largest of the k latest, shots in a random
// order would do so with a probability below C(r + k, k) / C(n + k, k).
func hasDropped(earlier, latest []step) bool {
	const unlikely = 1e-3
	largest, alike := largestChange(latest), 0
	for _, s := range earlier {
		if s.change <= 2*largest {
			alike++
		}
	}
	chance := 1.0
	for k := range latest {
		chance *= float64(alike+k+1) / float64(len(earlier)+k+1)
	}
	return chance < unlikely
}

// Probe fires a dark shot and then a uniform one, under the settings of the references.
type Probe func() (dark, uniform []float32, err error)

// Examine settles a suspicion, and returns nil if the instrument is sound. It takes three faulty probes to
// stop, since a pulse may misfire. It takes three sound ones to go on, unless the light is too broad for a cosmic ray.
func (w *Watchdog) Examine(probe Probe) (*Fault, error) {
	var cause Cause
	var residual []float64 // how much frames still change under the fault
	for sound := 0; len(residual) < 3; {
		dark, uniform, err := probe()
		if err != nil {
			return nil, err
		}
		light := compare(uniform, dark)
		if found := w.judge(dark, uniform); found != 0 {
			cause = found
			residual = append(residual, light.broad)
			continue
		}
		sound++
		if sound == 3 || light.broad > light.all/4 {
			w.clear()
			return nil, nil
		}
	}
	if cause == NeverLight {
		return &Fault{cause, len(w.changes)}, nil
	}
	return &Fault{cause, w.affected(statistic.Median(residual))}, nil
}

// judge gives the cause that one probe shows, or 0.
func (w *Watchdog) judge(dark, uniform []float32) Cause {
	now, then := compare(uniform, dark), compare(w.reference, dark)
	// A cosmic ray adds to all the light of the reference, and a narrow line may drop out of the broad light.
	hasFaded := now.all < fadedShare*then.all && now.broad <= fadedShare*then.broad
	switch {
	case slices.Equal(dark, uniform) && noiseOf(dark) > 0:
		return Frozen
	case !now.isLight() && !then.isLight():
		return NeverLight
	case !now.isLight(), hasFaded:
		return Faded
	}
	return 0
}

// clear takes all the frames so far as sound.
func (w *Watchdog) clear() {
	if w.pending != nil {
		w.reference = w.pending
	}
	w.mayRepeat = w.mayRepeat || w.repeated
	w.repeated = false
	w.pending, w.changes = nil, nil
	w.unsure = 0
	w.probed = true
}

// affected counts the latest frames that change no more than those of a faulty probe, and the one that led into them.
func (w *Watchdog) affected(residual float64) int {
	const stray = 3 // larger changes in a row, as around a reference or a flash, that do not end the stretch
	limit := 3*residual + compare(w.reference, w.previous).broad/1000
	affected := 1
	for back, change := range slices.Backward(w.changes) {
		frames := len(w.changes) - back
		if change <= limit {
			affected = frames + 1
		} else if frames-affected >= stray {
			break
		}
	}
	return min(affected, len(w.changes))
}
