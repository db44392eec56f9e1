package inputs

import (
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/pkg/steps"
)

// ModesAt finds the modes that a user means by some wavelengths: for each, the nearest, within a line width.
func ModesAt(wavelengths []float64, origin steps.Origin, wanted []float64) ([]int, error) {
	var modes []int
	for _, w := range wanted {
		nearest := 0
		for m, wavelength := range wavelengths {
			if math.Abs(wavelength-w) < math.Abs(wavelengths[nearest]-w) {
				nearest = m
			}
		}
		if found := wavelengths[nearest]; !(math.Abs(found-w) <= origin.LineWidth) {
			return nil, fmt.Errorf("no mode lies within %.2g nm of %g nm; the nearest is at %.3f nm, and the modes are at %.3f", origin.LineWidth, w, found, wavelengths)
		}
		if slices.Contains(modes, nearest) {
			return nil, fmt.Errorf("two wavelengths stand for the mode at %.3f nm; name each mode once", wavelengths[nearest])
		}
		modes = append(modes, nearest)
	}
	return modes, nil
}
