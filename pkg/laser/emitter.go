package laser

import (
	"errors"
	"math"
	"slices"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// An emitter gives the lines of a bench's laser, one shot after another.
// It holds scratch space, so each goroutine needs its own.
type emitter struct {
	bench    *Bench
	solver   *Solver
	reshaper *reshaper // nil where the modes keep their shapes
	state
	dose        float64   // the pump's energy over that of the nominal uniform pump
	intensities []float64 // the steady ones
	lines       []Line
}

func newEmitter(b *Bench) *emitter {
	n := len(b.Wavelengths)
	e := &emitter{bench: b, intensities: make([]float64, n), lines: make([]Line, n)}
	modes := b.Modes
	if len(b.Effects.Reshaping.Amplitudes) > 0 {
		e.reshaper = newReshaper(b)
		modes.Competition = make([][]float64, n) // every shot writes its own
		for m, row := range b.Competition {
			modes.Competition[m] = slices.Clone(row)
		}
	}
	e.solver = NewSolver(modes)
	e.state = state{
		shift: make([]float64, n), drive: e.solver.drive, gain: make([]float64, n), span: make([]float64, n),
		cavityWidth: make([]float64, n), competition: modes.Competition,
	}
	return e
}

// emit fills lines, free of noise, for a pattern at a multiple of the nominal power on a sample of some age.
func (e *emitter) emit(pump pattern.Pump, power float64, age int) error {
	b, effects := e.bench, &e.bench.Effects
	if needsWidths := effects.Spontaneous > 0 || e.reshaper != nil; needsWidths && len(effects.CavityWidths) != len(e.lines) {
		return errors.New("spontaneous emission and reshaping need the modes' widths: give one for each in CavityWidths")
	}
	if err := e.pump(pump, power, age); err != nil {
		return err
	}
	if err := e.solver.competition.Solve(e.intensities, e.drive); err != nil {
		return err
	}
	for m, intensity := range e.intensities {
		line := &e.lines[m]
		*line = Line{}
		line.Shift = e.shift[m]
		line.Drive = e.drive[m]
		line.Lasing = intensity > 0
	}
	if effects.Spontaneous > 0 {
		if err := e.addSpontaneous(e.intensities, effects.Spontaneous); err != nil {
			return err
		}
	}
	for m, intensity := range e.intensities {
		if intensity == 0 {
			continue
		}
		line := &e.lines[m]
		ownSaturation := e.competition[m][m] * intensity
		line.Power = intensity * b.Brightness
		if effects.Spontaneous > 0 {
			netLoss := effects.Spontaneous * e.gain[m] / ownSaturation
			line.Width = e.cavityWidth[m] * netLoss
		}
		if effects.Chirp != 0 {
			line.Tail = effects.Chirp * ownSaturation / e.span[m]
		}
	}
	return nil
}

// pump sets the state and the dose.
func (e *emitter) pump(pump pattern.Pump, power float64, age int) error {
	b := e.bench
	absorbed := power * math.Exp(-b.Bleaching*wear(age)) // by the dots that still give gain
	if err := e.solver.pump(pump, absorbed); err != nil {
		return err
	}
	e.dose = power * pump.Mean()
	if b.Effects.leaveLinesAlone() {
		return nil
	}
	copy(e.cavityWidth, b.Effects.CavityWidths)
	for m := range e.lines {
		carriers := absorbed * b.saturated(e.solver.shares[m])
		e.shift[m] = b.Effects.CarrierShift*carriers + b.Effects.ThermalShift*e.dose
		e.gain[m] = b.Gain[m] * carriers
		e.span[m] = b.Gain[m] + b.Absorption[m]
	}
	if e.reshaper == nil {
		return nil
	}
	return e.reshaper.reshape(&e.state, levelsOf(pump), e.solver.shares, absorbed)
}
