package script

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/h5"
)

// anyLength stands for a length that no other dataset fixes. It must still be at least 1.
const anyLength = -1

// axis is one dimension of a dataset: what it counts, and how many of those there are.
type axis struct {
	counts string
	length int
}

// need checks the shape of a dataset that must be there.
func need(name string, shape []int, axes ...axis) error {
	var names, lengths []string
	fits := len(shape) == len(axes)
	for i, a := range axes {
		names = append(names, a.counts)
		if a.length != anyLength {
			lengths = append(lengths, fmt.Sprintf("%d %s", a.length, a.counts))
		}
		fits = fits && shape[i] > 0 && (a.length == anyLength || a.length == shape[i])
	}
	wanted := "[" + strings.Join(names, ", ") + "]"
	if len(lengths) > 0 {
		wanted += ", with " + strings.Join(lengths, " and ")
	}
	switch {
	case fits:
		return nil
	case isEmpty(shape):
		return fmt.Errorf("it needs the dataset %s, of the shape %s", name, wanted)
	}
	return fmt.Errorf("%s has the shape %v, but must be %s", name, shape, wanted)
}

// allow checks the shape of a dataset that may be left out.
func allow(name string, shape []int, axes ...axis) error {
	if isEmpty(shape) {
		return nil
	}
	return need(name, shape, axes...)
}

// isEmpty reports whether a dataset was left out.
func isEmpty(shape []int) bool { return len(shape) == 0 || slices.Contains(shape, 0) }

func shapeOf[T any](list []T) []int { return []int{len(list)} }

func finite[T float32 | float64](name string, values []T) error {
	if i := slices.IndexFunc(values, func(v T) bool { return !(math.Abs(float64(v)) <= math.MaxFloat64) }); i >= 0 {
		return fmt.Errorf("%s holds %g, at place %d of %d; every value must be finite", name, values[i], i+1, len(values))
	}
	return nil
}

func within[T h5.Number | int](name string, values []T, least, most T) error {
	if i := slices.IndexFunc(values, func(v T) bool { return v < least || v > most }); i >= 0 {
		return fmt.Errorf("%s holds %v, but its values lie from %v to %v", name, values[i], least, most)
	}
	return nil
}

func notNegative[T h5.Number | int](name string, values []T) error {
	if i := slices.IndexFunc(values, func(v T) bool { return v < 0 }); i >= 0 {
		return fmt.Errorf("%s holds %v, but no value may be below 0", name, values[i])
	}
	return nil
}

// ascending checks wavelengths, which are in nm and never repeat.
func ascending(name string, wavelengths []float64) error {
	const shortest = 10 // nm; anything less is in metres, µm or eV
	for i, wavelength := range wavelengths {
		if !(wavelength >= shortest) || math.IsInf(wavelength, 0) {
			return fmt.Errorf("%s holds %g, which is no wavelength in nm", name, wavelength)
		}
		if i > 0 && wavelength <= wavelengths[i-1] {
			return fmt.Errorf("%s must be in order, with no value twice, but %g stands beside %g", name, wavelength, wavelengths[i-1])
		}
	}
	return nil
}
