package spectra

import "context"

// LineWidth measures the usual full width at half maximum of a run's lines, in nm, as [Analyse] first does.
func LineWidth(ctx context.Context, run Run) (float64, error) {
	frames, err := run.frames(ctx)
	if err != nil {
		return 0, err
	}
	d, err := newDetector(ctx, run.Axis, frames, run.Saturation)
	if err != nil {
		return 0, err
	}
	if err := d.measureLines(ctx, frames, Edits{}); err != nil {
		return 0, err
	}
	return d.width, nil
}
