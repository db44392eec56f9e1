package labfile

import (
	"math"
	"regexp"
)

var (
	// inDecibels matches a name or a unit such as "Level (dBm)" or "power_db", and no quantity such as "10 dB".
	inDecibels = regexp.MustCompile(`(?i)(^|[^a-z0-9 ]|[^0-9 ] +)dBm?([^a-z]|$)`)
	// statesDecibels matches a line of a header, such as Thorlabs' "YAxisUnit dBm".
	statesDecibels = regexp.MustCompile(`(?i)^(y|y.?axis|level|power|intensity)?.?units?\W+dBm?([^a-z]|$)`)
)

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
