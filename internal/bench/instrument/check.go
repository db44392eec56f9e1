package instrument

import (
	"context"
	"slices"
	"time"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// Report is what [Program.Check] saw of an instrument that keeps to the protocol.
type Report struct {
	Description
	PerShot time.Duration // in a full batch
	// Light is the mean count of three shots in a row: dark, uniform, and dark again.
	Light [3]float64
}

// InStep reports whether the uniform shot was the brightest. It is not where the
// camera hands over the frame before, or where no light arrives.
func (r Report) InStep() bool { return r.Light[1] > max(r.Light[0], r.Light[2]) }

// Check takes an instrument through the protocol: its hello, one uniform pattern
// between two dark ones, a full batch of dark patterns, and its shutdown.
func (p Program) Check(ctx context.Context) (Report, error) {
	in, err := p.Start(ctx)
	if err != nil {
		return Report{}, err
	}
	dark, uniform := make(pattern.Binary, in.Rows*in.Cols).Pump(), pattern.Uniform(in.Rows*in.Cols).Pump()
	var spectra [][]float32
	for batch := range slices.Chunk([]pattern.Pump{dark, uniform, dark}, in.Batch()) {
		measured, err := in.Measure(ctx, batch, nil)
		if err != nil {
			return Report{}, err
		}
		spectra = append(spectra, measured.Spectra...)
	}
	if _, err := in.Measure(ctx, slices.Repeat([]pattern.Pump{dark}, in.Batch()), nil); err != nil {
		return Report{}, err
	}
	report := Report{Description: in.Description, PerShot: in.perShot}
	for shot, spectrum := range spectra {
		for _, counts := range spectrum {
			report.Light[shot] += float64(counts) / float64(len(spectrum))
		}
	}
	return report, in.Close()
}
