package instrument

import (
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// Report is what [Program.Check] saw of an instrument that keeps to the protocol.
type Report struct {
	Description
	PerShot time.Duration // in a full batch
	// Light is the mean count of three shots in a row: dark, uniform, and dark again.
	Light    [3]float64
	Peak     float64            // the highest count of the uniform shot
	Clipped  int                // how many of its points the detector clipped
	Readings map[string]float64 // of the uniform shot
	Warnings []string
}

// InStep reports whether the uniform shot was the brightest. It is not where the
// camera hands over the frame before, or where no light arrives.
func (r Report) InStep() bool { return r.Light[1] > max(r.Light[0], r.Light[2]) }

// Fault says why an instrument that keeps to the protocol is not fit to measure, or returns nil.
func (r Report) Fault() error {
	const mostClipped = 0.02 // of the points; the tips of a few lines can still be read from their flanks
	if float64(r.Clipped) > max(1, mostClipped*float64(len(r.Wavelengths))) {
		return fmt.Errorf("the detector clips %d of the %d points of the uniform shot, at %g counts: shorten the exposure, or lower the pump's power", r.Clipped, len(r.Wavelengths), r.Peak)
	}
	return nil
}

// Check takes an instrument through the protocol under some settings: its hello, one uniform
// pattern between two dark ones, a full batch of dark patterns, and its shutdown.
func (p Program) Check(ctx context.Context, settings map[string]float64) (Report, error) {
	in, err := p.Start(ctx)
	if err != nil {
		return Report{}, err
	}
	report := Report{Description: in.Description, Readings: map[string]float64{}}
	dark, uniform := pattern.Binary{0}.Pump(), pattern.Uniform(1).Pump()
	var spectra [][]float32
	for batch := range slices.Chunk([]pattern.Pump{dark, uniform, dark}, in.Batch()) {
		shots, err := in.Measure(ctx, batch, settings)
		if err != nil {
			return Report{}, err
		}
		spectra = append(spectra, shots.Spectra...)
		if i := slices.IndexFunc(batch, uniform.Equal); i >= 0 {
			for name, values := range shots.Conditions {
				report.Readings[name] = values[i]
			}
		}
	}
	maps.DeleteFunc(report.Readings, func(name string, _ float64) bool {
		_, isSetting := in.Settings[name]
		return isSetting
	})
	if _, err := in.Measure(ctx, slices.Repeat([]pattern.Pump{dark}, in.Batch()), settings); err != nil {
		return Report{}, err
	}
	report.PerShot, report.Warnings = in.perShot, in.Warnings
	report.judge(spectra)
	return report, in.Close()
}

// judge looks at the spectra of the dark, the uniform and the second dark shot.
func (r *Report) judge(spectra [][]float32) {
	for shot, spectrum := range spectra {
		for _, counts := range spectrum {
			r.Light[shot] += float64(counts) / float64(len(spectrum))
		}
	}
	r.Peak, r.Clipped = float64(slices.Max(spectra[1])), clippedPoints(spectra[1], r.Saturation)
	if !r.InStep() {
		r.Warnings = append(r.Warnings, "the uniform shot is not the brightest: either no light arrives, or the camera returns the frame of an earlier pattern")
	}
	if r.Clipped > 0 && r.Peak < r.Saturation {
		r.Warnings = append(r.Warnings, fmt.Sprintf(`the detector seems to clip at %g counts, but its hello gives "saturation" as %g: mend that`, r.Peak, r.Saturation))
	}
	if r.Clipped > 0 && r.Fault() == nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the uniform shot is clipped at %d of its points: shorten the exposure", r.Clipped))
	}
}

// clippedPoints counts those at the stated saturation or, where that is unknown or too high, on a flat top.
func clippedPoints(spectrum []float32, saturation float64) int {
	ascending := slices.Sorted(slices.Values(spectrum))
	top, median := ascending[len(ascending)-1], ascending[len(ascending)/2]
	from := func(level float32) int {
		i, _ := slices.BinarySearch(ascending, level)
		return len(ascending) - i
	}
	if saturation > 0 && float64(top) >= saturation {
		return from(float32(saturation))
	}
	isFullScale := top >= 255 && top < 1<<24 && bits.OnesCount32(uint32(top)+1) == 1 // of a converter of 8 bits or more
	standsHigh := median > 0 && top > 2*median+20
	if flat := from(top); isFullScale && flat >= 2 || standsHigh && flat >= 5 {
		return flat
	}
	return 0
}
