package labfile

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/lazy"
)

// timeUnit matches s, ms, usec, seconds and the like. Its group is the prefix.
const timeUnit = `(?:(?:([munµμ])(?:illi)?)?s(?:ec(?:ond)?s?)?\b)?`

var (
	// exposureSetting matches Ocean's "Integration Time (sec): 0.1", Horiba's "Acq. time (s)= 1" and "exposure = 20 ms".
	exposureSetting = lazy.Regexp(`^(?:(?:integration|exposure|exp\.?|int\.?)[ _]?time|exposure|integration|acq\. time)[ _(\[]*` +
		timeUnit + `[)\]]?[\s:=;,]+(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*` + timeUnit)
	// isRate matches the units of values that are divided by the exposure already.
	isRate = lazy.Regexp(`(?i)(/ *|per )s(ec(ond)?)?\b|\bcps\b`)
)

// exposureIn is the exposure that a line of a header states, or 0. It is in seconds where the line has a unit.
func exposureIn(text string) float64 {
	match := exposureSetting().FindStringSubmatch(strings.ReplaceAll(strings.ToLower(text), "micros", "us"))
	if match == nil {
		return 0
	}
	value, _ := strconv.ParseFloat(strings.Replace(match[2], ",", ".", 1), 64)
	return value * prefixes[cmp.Or(match[1], match[3])]
}

// An exposure is that of the first file to state one.
type exposure struct {
	time float64
	path string
}

// match holds a file's part to the exposure, in the way that Source.Exposures says. Scaling is
// no default, since a detector's offset and its saturation do not grow with the exposure.
func (e *exposure) match(p part, path, choice string) (part, error) {
	const tolerance = 1e-3 // for rounding in the header
	if p.exposure == 0 || choice == "keep" {
		return p, nil
	}
	if e.time == 0 {
		*e = exposure{p.exposure, path}
	}
	factor := e.time / p.exposure
	switch {
	case math.Abs(factor-1) <= tolerance:
		return p, nil
	case choice == "scale":
		return p.scaled(factor), nil
	}
	return p, fmt.Errorf("its header states %.4g times the exposure of %s, so their counts cannot be compared; "+
		"import each exposure by itself, or set `exposures` to scale if the dark is subtracted and no peak is clipped, or to keep if the values allow for it already", 1/factor, e.path)
}

// scaled multiplies the light that a part's values stand for.
func (p part) scaled(factor float64) part {
	return p.afterDecode(func(_ box, values []float64) error {
		if p.scale == decibels {
			floats.AddConst(10*math.Log10(factor), values)
		} else {
			floats.Scale(factor, values)
		}
		return nil
	})
}
