package steps

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Device is a laser, simulated or real, that can be pumped with patterns.
type Device interface {
	// Shoot takes one run of shots, with a reference before the first, after every
	// ReferenceEvery and after the last. Asking again gives the same shots: a real
	// device answers from its record of the same patterns, settings and take. So a step that
	// measures in rounds resumes by replaying them, and a round that repeats an
	// earlier one's patterns must be TiedToAge.
	//
	// The shots hold the pumps as they were shown, which is to the nearest of the device's grey
	// levels, and as conditions every setting and reading. A setting that the device lacks, a value
	// outside its range, and grey on a binary device are refused before anything fires.
	Shoot(ctx task.Context, request ShotRequest) (Shots, error)
}

// ShotRequest is a run of shots to take.
type ShotRequest struct {
	Pumps              // patterns of a single pixel light the device's whole grid at that level
	ReferenceEvery int // 0 for none between the first and the last
	Take           int // another take gives fresh shots
	Fired          int // the shots that the sample has taken before, references aside

	// Settings hold for the whole run, references included. One that is left out has the device's own value.
	Settings map[string]float64
	// Swept are settings with a value for each shot, which takes the place of that in Settings.
	Swept map[string][]float64

	// TiedToAge asks for the sample as it is after Fired shots, as a round of a closed loop does.
	// Shots of the same patterns and take from any other age then do not answer.
	TiedToAge bool
}

// Check refuses a request that no device can serve.
func (r ShotRequest) Check() error {
	if len(r.Shape()) != 3 || slices.Contains(r.Shape(), 0) {
		return errors.New("there are no patterns to fire")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Swept)) {
		if len(r.Swept[name]) != r.Count() {
			return fmt.Errorf("the setting %s has %d values for %d patterns", name, len(r.Swept[name]), r.Count())
		}
	}
	return r.CheckLevels()
}

// Setting gives a setting's value in one shot, and whether the request has one.
func (r ShotRequest) Setting(name string, shot int) (value float64, asked bool) {
	if values, swept := r.Swept[name]; swept {
		return values[shot], true
	}
	value, asked = r.Settings[name]
	return value, asked
}

// Range is the values that a device allows for one of its settings.
type Range struct {
	Min, Max float64
	Unit     string
}

// Instrument is a real laser, and goes wherever a [Device] does. Its shots are kept in measurements/, beside the workflow.
type Instrument struct {
	Command   []string // the program that speaks the instrument protocol, as a list of words
	Sample    string   // the name of the chip and its alignment
	Timeout   float64  `unit:"s"` // how long to wait for the hello and the first shot
	Simulated bool     // the program is a virtual rig
	Tolerance float64  `added:"0.1"`  // the share by which the light may have changed when a measurement resumes
	Watchdog  bool     `added:"true"` // measuring stops if the camera freezes or the pump dies
}
