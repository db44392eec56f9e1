package labfile

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/laseflow/laseflow/internal/decibel"
	"github.com/laseflow/laseflow/internal/lazy"
)

// A scale is what a file says of its values. Of two statements, the greater holds.
type scale int

const (
	unstatedScale scale = iota
	linear
	decibels
)

var (
	// inDecibels matches a name or a unit such as "Level (dBm)" or "power_db", and no quantity such as "10 dB".
	inDecibels = lazy.Regexp(`(?i)(^|[^a-z0-9 ]|[^0-9 ] +)(dB([mc]|[muµμ]?W)?|decibels?)([^a-z]|$)`)
	// inLinearUnit matches a unit such as those of "Power (mW)", "counts/s" and "power_uW".
	inLinearUnit = lazy.Regexp(`(?i)[(\[/_] *(counts?|cts|cnt|cps|adu|[munpµμ]?w|watts?|m?v|volts?|a\.? ?u|arb|linear)([^a-z]|$)`)
)

func scaleOf(title string) scale {
	switch {
	case strings.ContainsAny(title, "bB") && inDecibels().MatchString(title):
		return decibels
	case strings.ContainsAny(title, "([/_") && inLinearUnit().MatchString(title):
		return linear
	}
	return unstatedScale
}

// fromDecibels turns levels into linear power: dBm into mW.
func fromDecibels(values []float64) (int, string) {
	for i, v := range values {
		if !(v <= 100) { // −∞ is no light
			return i, "is no level in dB; if the spectra are linear, set `unit` to linear"
		}
		values[i] = math.Exp(v * (math.Ln10 / 10))
	}
	return 0, ""
}

// checkScale stops where spectra may be levels that were not converted. Files has the first file of each scale.
func (src Source) checkScale(values []float32, files map[scale]string) error {
	const remedy = "set `unit` to db to convert them, or to linear if they are not"
	if src.Unit == "db" || src.Unit == "linear" {
		return nil
	}
	converted, silent := files[decibels], files[unstatedScale]
	switch {
	case converted != "" && silent != "":
		return fmt.Errorf("%s says that it is in dB or dBm, and %s does not say whether its values are; %s", converted, silent, remedy)
	case converted != "":
		src.warn("%s says that it is in dB or dBm, so its values were converted to linear power; `unit` settles that", filepath.Base(converted))
	case decibel.Likely(values):
		return fmt.Errorf("%s: most values lie below -10 and none above 60, so the spectra seem to be in dB or dBm; %s", max(silent, files[linear]), remedy)
	case silent != "" && decibel.Possible(values):
		return fmt.Errorf("%s: the values have a floor away from 0 and no peak above 100, so they may be in dB or dBm, and the file does not say; %s", silent, remedy)
	}
	return nil
}
