package models

import (
	"fmt"
	"maps"
	"math"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

// The conditions that a gain model allows for.
const (
	powerSetting    = "power"
	exposureSetting = "exposure"
	energyReading   = "pulse_energy"
)

func conditionsAt(conditions map[string][]float64, shot int) gain.Conditions {
	value := func(name string) float64 {
		if values, ok := conditions[name]; ok {
			return values[shot]
		}
		return math.NaN()
	}
	return gain.Conditions{Power: value(powerSetting), Exposure: value(exposureSetting), Energy: value(energyReading)}
}

func usualOf(u steps.UsualConditions) gain.Usual {
	return gain.Usual{Conditions: gain.Conditions{Power: u.Power, Exposure: u.Exposure, Energy: u.PulseEnergy}, MeterBehind: u.MeterBehind}
}

// A survey is preprocessed shots as a gain model takes them.
type survey struct {
	setup gain.Setup
	usual gain.Usual
	shots []gain.Shot
}

func newSurvey(scope steps.DesignScope, limits []float64, shots []gain.Shot, conditions []gain.Conditions) survey {
	usual, readJitter := gain.NewUsual(scope.Origin.Settings[powerSetting], scope.Origin.Settings[exposureSetting], shots, conditions)
	s := survey{setup: gainSetup(scope, limits, readJitter), usual: usual}
	for i, shot := range shots {
		s.shots = append(s.shots, usual.Relate(shot, conditions[i]))
	}
	return s
}

func surveyOf(data steps.Modes) survey {
	var shots []gain.Shot
	var conditions []gain.Conditions
	for i, pump := range inputs.Pumps(data.Pumps) {
		shots = append(shots, gain.Shot{Pattern: pump, Heights: data.Intensities.Row(i), Clipped: data.Saturated.Row(i), Age: data.AgeOf(i)})
		conditions = append(conditions, conditionsAt(data.Conditions, i))
	}
	return newSurvey(steps.DesignScope{Rows: data.Shape()[1], Cols: data.Shape()[2], Origin: data.Origin}, data.Limit, shots, conditions)
}

// withRole gives the shots for training, for validation or for testing.
func (s survey) withRole(roles []uint8, role uint8) (shots []gain.Shot) {
	for i, shot := range s.shots {
		if roles[i] == role {
			shots = append(shots, shot)
		}
	}
	return shots
}

// settings adds, to those that the shots were asked for, the usual value of one that varied among them. Later shots then have it too.
func (s survey) settings(data steps.Modes) map[string]float64 {
	settings := map[string]float64{}
	maps.Copy(settings, data.Origin.Settings)
	for name, usual := range map[string]float64{powerSetting: s.usual.Power, exposureSetting: s.usual.Exposure} {
		if _, settable := data.Origin.Ranges[name]; settable && inputs.CountValues(data.Conditions[name]) > 1 {
			settings[name] = usual
		}
	}
	return settings
}

// A rereading is later shots, read against a model's mode table.
type rereading struct {
	*spectra.Analysis
	shots   []gain.Shot // as at the model's usual conditions
	dropped []int       // frames
}

// reread takes the first shot to come right after those of the model's origin. It warns of dropped frames.
// Targets is as in [spectra.Run].
func reread(ctx task.Context, shots steps.Shots, targets [][]uint8, scope steps.DesignScope, usual gain.Usual) (rereading, error) {
	run := readings.RunOf(shots)
	run.Targets = targets
	a, err := spectra.Remeasure(ctx, run, readings.KnownLaser(scope.Wavelengths, scope.Origin))
	if err != nil {
		return rereading{}, err
	}
	r := rereading{Analysis: a, dropped: run.Dropped()}
	for i, reading := range a.Shots {
		shot := gain.Shot{Pattern: run.Patterns[i].Over(scope.Rows * scope.Cols), Heights: reading.Heights, Clipped: clippedOf(reading), Age: scope.Origin.Shots + i}
		r.shots = append(r.shots, usual.Relate(shot, conditionsAt(shots.Conditions, i)))
	}
	if len(r.dropped) > 0 {
		ctx.Warn("%s. Those shots are left out", run.DescribeDropped(r.dropped))
	}
	return r, nil
}

func clippedOf(reading spectra.Reading) []uint8 {
	flags := make([]uint8, len(reading.Clipped))
	for m, clipped := range reading.Clipped {
		if clipped {
			flags[m] = 1
		}
	}
	return flags
}

// A closedLoop fires rounds of shots for a model, and follows the sample's age and drift from one to the next.
type closedLoop struct {
	rounds inputs.Rounds
	scope  steps.DesignScope
	usual  gain.Usual
}

func newClosedLoop(device steps.Device, scope steps.DesignScope, usual steps.UsualConditions, take int) *closedLoop {
	return &closedLoop{
		rounds: inputs.Rounds{Device: device, Rows: scope.Rows, Cols: scope.Cols, Take: take, Settings: scope.Origin.Settings, Fired: scope.Origin.Shots},
		scope:  scope, usual: usualOf(usual),
	}
}

func (l *closedLoop) fire(ctx task.Context, pumps []pattern.Pump, targets [][]uint8) (rereading, error) {
	shots, err := l.rounds.Fire(ctx, pumps)
	if err != nil {
		return rereading{}, err
	}
	r, err := reread(ctx, shots, targets, l.scope, l.usual)
	if err != nil {
		return rereading{}, err
	}
	origin := &l.scope.Origin
	origin.Shots = l.rounds.Fired
	origin.Drift = r.Shots[len(pumps)-1].Drift
	origin.Simulated = origin.Simulated || shots.Simulated
	return r, nil
}

// movedAdvice tells of a sample that has moved.
func movedAdvice(p gain.Placement) string {
	return fmt.Sprintf("the sample has moved, and lies at about %v from where the model was fitted. Give the device and the model to register-sample, and design again from its result", p)
}
