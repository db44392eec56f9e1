// Package emission follows a nanolaser array in time, and takes the spectrum of its light.
// The fields obey the coupled-mode equations with a gain that saturates,
//
//	daⱼ/dt = −i·Σₖ (K + diag Δ)ⱼₖ·aₖ + (gⱼ/(1 + |aⱼ|²) − γⱼ)·aⱼ + √D·ξⱼ(t),
//
// where |a|² is in units of the saturation intensity, and the complex white noise ξ
// stands for spontaneous emission. The array starts dark. No eigenvalue enters, so
// the result is an independent check on those of package lattice.
package emission

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Exposure says how the array is watched. Rates and times are in the lattice's units.
type Exposure struct {
	Wait        float64 // from switching the pump on until the detector opens
	Resolution  float64 // the widest spacing of the spectrum's frequencies; the detector stays open for at least 2π over it
	Spontaneous float64 // D, the power that spontaneous emission adds to a cavity in unit time
}

// Light is what the array emitted, summed over its cavities.
type Light struct {
	Times, Power []float64 // Σ|a|² from the start, at no more than 1000 times
	Frequencies  []float64 // ascending
	Spectrum     []float64 // the power at each frequency; the sum is the mean power in the open detector
}

// Within is the share of the spectrum's power at frequencies within δ of 0, and 0 in the dark.
func (l Light) Within(delta float64) float64 {
	passed := 0.0
	for k, frequency := range l.Frequencies {
		if math.Abs(frequency) <= delta {
			passed += l.Spectrum[k]
		}
	}
	if passed == 0 {
		return 0
	}
	return passed / floats.Sum(l.Spectrum)
}

// Observe pumps the array, and records its light. Each cavity takes the given gain times its efficiency.
func Observe(ctx context.Context, l lattice.Lattice, gain []float64, e Exposure, rng *rand.Rand) (Light, error) {
	const (
		maxRecord = 1 << 24 // complex numbers held
		maxWork   = 1 << 31 // samples times cavities: some minutes
		maxTimes  = 1000
	)
	if err := l.Check(); err != nil {
		return Light{}, err
	}
	if len(gain) != l.Cavities() || !(floats.Min(gain) >= 0 && floats.Sum(gain) < math.Inf(1)) {
		return Light{}, fmt.Errorf("the gain must be finite and not negative in each of the %d cavities", l.Cavities())
	}
	if !(e.Wait >= 0 && e.Resolution > 0 && e.Spontaneous > 0) {
		return Light{}, errors.New("the resolution and the spontaneous emission must be positive, and the wait not negative")
	}
	gain = slices.Clone(gain)
	for j := range gain {
		gain[j] *= l.Efficiency(j)
	}
	array := newArray(l, gain, e.Spontaneous)
	n := float64(len(gain))
	waiting, open := math.Ceil(e.Wait/array.interval), quickLength(2*math.Pi/e.Resolution/array.interval)
	if !(open*n <= maxRecord) {
		return Light{}, fmt.Errorf("a resolution of %.3g takes %.3g samples of each cavity, and %.3g is the limit: ask for a coarser one", e.Resolution, open, maxRecord/n)
	} else if waiting*n > maxWork {
		return Light{}, fmt.Errorf("a wait of %.3g takes %.3g samples, and %.3g is the limit: shorten it", e.Wait, waiting, maxWork/n)
	}
	skipped, samples := int(waiting), int(open)
	record := make([]complex128, len(gain)*samples) // [cavity, sample]
	stride := (skipped+samples)/maxTimes + 1
	var light Light
	for sample := range skipped + samples {
		array.advance(rng)
		if sample%stride == 0 {
			light.Times, light.Power = append(light.Times, float64(sample+1)*array.interval), append(light.Power, array.power())
		}
		if sample >= skipped {
			for j := range gain {
				record[j*samples+sample-skipped] = array.field(j)
			}
		}
		if sample%64 == 0 && ctx.Err() != nil {
			return Light{}, ctx.Err()
		}
	}
	light.Frequencies, light.Spectrum = periodogram(record, samples, array.interval)
	return light, nil
}

// quickLength rounds a number of samples up to one that a Fourier transform is quick at: 4, 5 or 6 times a power of two.
func quickLength(samples float64) float64 {
	unit := math.Exp2(max(math.Ceil(math.Log2(samples/6)), 2))
	return unit * max(math.Ceil(samples/unit), 4)
}

// periodogram adds up the cavities' power spectra, each under a Hann window, as a
// spectrometer does that collects all their light. It overwrites the record.
func periodogram(record []complex128, samples int, interval float64) (frequencies, spectrum []float64) {
	fft, taper := fourier.NewCmplxFFT(samples), window.NewValues(window.Hann, samples)
	scale := 1 / (float64(samples) * floats.Dot(taper, taper))
	frequencies, spectrum = make([]float64, samples), make([]float64, samples)
	for field := range slices.Chunk(record, samples) {
		taper.TransformComplex(field)
		fft.Sequence(field, field) // the inverse transform, since a mode goes as exp(−iεt)
		for k := range spectrum {
			a := field[fft.ShiftIdx(k)]
			spectrum[k] += scale * (real(a)*real(a) + imag(a)*imag(a))
		}
	}
	for k := range frequencies {
		frequencies[k] = 2 * math.Pi * fft.Freq(fft.ShiftIdx(k)) / interval
	}
	return frequencies, spectrum
}
