package labfile

import (
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/lazy"
)

// inWatts matches the unit of "Power (mW)", "P_uW" and "Level [dBm]". Its group is the prefix, or the m of dBm.
var inWatts = lazy.Regexp(`[(\[/_] *(?:(?:dB)?([munpµμ]?)W|dB(m))(?:[^A-Za-z]|$)`)

var prefixes = map[string]float64{"": 1, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12}

// wattsOf is the power that a title's unit stands for, or that 0 dB does. It is 0 for a title that states none.
func wattsOf(title string) float64 {
	match := inWatts().FindStringSubmatch(title)
	if match == nil {
		return 0
	}
	return prefixes[match[1]+match[2]]
}

// inUnitOf gives a part's values in units of so many watts. A power meter that finds its own range writes files that differ in that.
func (p part) inUnitOf(watts float64) part {
	if p.watts == 0 || p.watts == watts {
		return p
	}
	return p.scaled(p.watts / watts)
}

// checkUnitsAgree refuses to take columns in different units for frames. They may well be one spectrum, given twice.
func (t *table) checkUnitsAgree(frames []int) error {
	if t.names == nil {
		return nil
	}
	type valueUnit struct {
		scale scale
		watts float64
	}
	unitOf := func(cell int) valueUnit { return valueUnit{scaleOf(t.caption(cell)), wattsOf(t.caption(cell))} }
	stated := slices.DeleteFunc(slices.Clone(frames), func(cell int) bool { return unitOf(cell) == valueUnit{} })
	for _, cell := range stated {
		if unitOf(cell) != unitOf(stated[0]) {
			return fmt.Errorf("the columns %.40q and %.40q are in different units; set `spectra_part` to the name of one, or write them in one unit", t.name(stated[0]), t.name(cell))
		}
	}
	return nil
}
