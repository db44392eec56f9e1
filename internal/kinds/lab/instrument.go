package lab

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type instrumentParams struct {
	// The program that speaks the instrument protocol, as a list of words. It runs in
	// the workflow's folder, and no shell reads it.
	Command []string `required:""`
	// A name for the chip and its alignment. Change it when either changes, since
	// recorded shots answer for a sample of the same name.
	Sample string `required:""`
	// Seconds to wait for the hello and the first shot. A later batch may take this
	// much longer than three times the pace of the one before.
	Timeout   float64 `default:"60" min:"0.01" max:"1000000" unit:"s"`
	Simulated bool    // The program is a virtual rig, so its results are marked as simulated.
	// The share by which the light may have changed when an interrupted measurement
	// resumes. A change that the scatter from shot to shot explains always passes.
	Tolerance float64 `default:"0.1" min:"0" max:"1000000"`
	// Stop measuring if the camera freezes or the pump dies. Where the frames stop changing,
	// a dark shot and a uniform one are fired to tell.
	Watchdog bool `default:"true"`
}

func (p instrumentParams) Check() error {
	if len(p.Command) == 0 || p.Command[0] == "" {
		return errors.New("command names no program: write a list of words, such as [python3, bridge.py]")
	}
	if strings.TrimSpace(p.Sample) == "" {
		return errors.New("sample is empty: name the chip and its alignment, such as chip-3-monday")
	}
	return nil
}

func describeInstrument(_ task.Context, _ task.None, p instrumentParams) (steps.Instrument, error) {
	return steps.Instrument{Command: p.Command, Sample: p.Sample, Timeout: p.Timeout, Simulated: p.Simulated, Tolerance: p.Tolerance, Watchdog: p.Watchdog}, nil
}

// recorder fires a real instrument, and keeps its shots.
type recorder struct {
	steps.Instrument
	session *measurement.Session // nil unless it is held
}

// RealDevice is the adapter that lets an instrument be fired.
func RealDevice(i steps.Instrument) steps.Device { return recorder{Instrument: i} }

// Hold gives a device whose instrument stays running from one round to the next, until it is released.
func (d recorder) Hold(ctx task.Context) (held steps.Device, release func()) {
	d.session = new(measurement.Session)
	return d, func() {
		for _, warning := range d.session.Close() {
			ctx.Warn("%s", warning)
		}
	}
}

// Shoot answers from the recorded measurement, and starts the instrument for what that lacks.
func (d recorder) Shoot(ctx task.Context, request steps.ShotRequest) (steps.Shots, error) {
	if err := request.Check(); err != nil {
		return steps.Shots{}, err
	}
	lab := ctx.Lab()
	archive := measurement.Archive{
		Dir: filepath.Join(lab.Dir, task.Measurements), Measure: lab.Measure, Session: d.session,
		Progress: ctx.Progress, Notice: ctx.Notice, Used: lab.Used, Firing: lab.Firing,
	}
	shots, err := archive.Shots(ctx, measurement.Request{
		Program: instrument.Program{Command: d.Command, Dir: lab.Dir, Timeout: time.Duration(d.Timeout * float64(time.Second))},
		Sample:  d.Sample, Simulated: d.Simulated, Tolerance: d.Tolerance, Watchdog: d.Watchdog,
		Take: inputs.TakeNumber(request), ReferenceEvery: request.ReferenceEvery,
		Rows: request.Shape()[1], Cols: request.Shape()[2], Pumps: inputs.Pumps(request.Pumps),
		Settings: request.Settings, Swept: request.Swept,
	})
	if err != nil {
		return steps.Shots{}, err
	}
	return measuredShots(ctx, shots)
}

// readMeasurement gives what is intact of the measurement in a folder.
func readMeasurement(ctx task.Context, folder task.Path) (steps.Shots, error) {
	shots, err := measurement.Read(ctx, folder.Files)
	if err != nil {
		return steps.Shots{}, fmt.Errorf("measurement %s: %w", folder.Written, err)
	}
	return measuredShots(ctx, shots)
}

func measuredShots(ctx task.Context, s measurement.Shots) (steps.Shots, error) {
	for _, warning := range s.Warnings {
		ctx.Warn("%s", warning)
	}
	ranges := map[string]steps.Range{}
	for name, r := range s.Ranges {
		ranges[name] = steps.Range(r)
	}
	pumps, err := inputs.LargePumps(ctx, s.Pumps, s.Rows, s.Cols)
	return steps.Shots{
		Pumps: pumps, Settings: s.Settings, Ranges: ranges, Conditions: s.Conditions,
		Spectra: s.Spectra, Axis: s.Axis, References: s.References,
		ReferenceShots: s.ReferenceShots, Saturation: s.Saturation, Simulated: s.Simulated,
	}, err
}
