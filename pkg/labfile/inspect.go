package labfile

import (
	"context"
	"errors"
	"fmt"
)

// Summary describes one part of a file.
type Summary struct {
	Name   string `json:"name"`
	Frames int    `json:"frames"`
	Rows   int    `json:"rows_per_frame"` // of the sensor or the image
	Points int    `json:"points"`

	// The ends of the axis in the file's order, in nm; nil without an axis.
	FirstWavelength *float64 `json:"first_wavelength"`
	LastWavelength  *float64 `json:"last_wavelength"`
	// AxisProblem says why the axis cannot be converted to nm. Its ends are then as the file has them.
	AxisProblem string `json:"axis_problem,omitempty"`

	SumFirstFrame float64 `json:"sum_first_frame"`
	SumLastFrame  float64 `json:"sum_last_frame"`
}

// Inspect reads every value of a file. It describes the parts that can be read,
// even where it returns an error for others.
func Inspect(ctx context.Context, path string, format Format) (parts []Summary, err error) {
	err = withFile(ctx, path, format, func(f *file) error {
		parts, err = f.inspect(ctx, format.Frames)
		return err
	})
	return parts, err
}

func (f *file) inspect(ctx context.Context, frames Layout) ([]Summary, error) {
	if len(f.sheets) > 0 {
		return f.inspectSheets(ctx, frames)
	}
	if err := f.findSpectra(ctx, hints{frames: frames}); err != nil {
		return nil, err
	}
	var summaries []Summary
	var faults []error
	for _, s := range f.skipped {
		if s.isArray {
			faults = append(faults, fmt.Errorf("%q cannot be read: %s", s.name, s.reason))
		}
	}
	for _, p := range f.parts {
		summary, err := p.summarise(ctx, frames)
		switch {
		case err == nil:
			summaries = append(summaries, summary)
		case len(f.parts) == 1 || ctx.Err() != nil:
			return nil, err
		default:
			faults = append(faults, fmt.Errorf("%q: %w", p.name, err))
		}
	}
	return summaries, errors.Join(faults...)
}

// inspectSheets describes the main part of each sheet, under the sheet's name.
func (f *file) inspectSheets(ctx context.Context, frames Layout) ([]Summary, error) {
	var summaries []Summary
	var faults []error
	for _, s := range f.sheets {
		var parts []Summary
		err := s.fault
		if err == nil {
			parts, err = (&file{table: s.table}).inspect(ctx, frames)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("sheet %q: %w", s.name, err))
			continue
		}
		parts[0].Name = s.name
		summaries = append(summaries, parts[0])
	}
	return summaries, errors.Join(faults...)
}

func (p part) summarise(ctx context.Context, frames Layout) (Summary, error) {
	if err := p.checkSize(); err != nil {
		return Summary{}, err
	}
	if p.along == 0 {
		p.along = len(p.stored)
		if frames == Columns || frames != Rows && p.axis != nil && p.length(p.along-1) != len(p.axis) {
			p.along = 1
		}
	}
	s := Summary{Name: p.name, Frames: p.frames(), Points: p.length(p.along - 1)}
	s.Rows = product(p.shape()...) / s.Frames / s.Points
	if len(p.axis) == s.Points {
		axis, err := p.label.nanometres(p.axis, "")
		if err != nil {
			axis = p.axis
			s.AxisProblem = err.Error()
		}
		s.FirstWavelength = &axis[0]
		s.LastWavelength = &axis[s.Points-1]
	}
	sums := make([]float64, s.Frames)
	err := gather(ctx, p, sums, p.framePlaces(1), finite)
	s.SumFirstFrame, s.SumLastFrame = sums[0], sums[len(sums)-1]
	return s, err
}
