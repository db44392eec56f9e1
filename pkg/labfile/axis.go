package labfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ReadAxis reads wavelengths in nm: a file's calibration, or a list of numbers.
func ReadAxis(ctx context.Context, path, name string, format Format) (axis []float64, err error) {
	err = withFile(ctx, path, format, func(f *file) error {
		values, label, err := f.readAxis(ctx, Source{Part: name, Format: format})
		if err != nil {
			return err
		}
		if err := checkAxis(values); err != nil {
			return err
		}
		axis, err = label.nanometres(values, format.AxisUnit)
		return err
	})
	return axis, err
}

// ReadWavelengths reads a list of any length and in any order, such as a table of modes.
// It is in nm unless the file says what else it is in.
func ReadWavelengths(ctx context.Context, path string) (wavelengths []float64, err error) {
	err = withFile(ctx, path, Format{}, func(f *file) error {
		values, label, err := f.readAxis(ctx, Source{})
		wavelengths = values
		if err != nil || label == (axisLabel{}) {
			return err
		}
		if wavelengths, err = label.nanometres(values, ""); err != nil {
			return fmt.Errorf("its values, from %g to %g, give no wavelengths; list them in nm", slices.Min(values), slices.Max(values))
		}
		return nil
	})
	return wavelengths, err
}

func (f *file) readAxis(ctx context.Context, src Source) ([]float64, axisLabel, error) {
	p, err := f.spectraPart(ctx, src, src.hints(), axisRole, "axis_part")
	if err != nil || p.axis != nil {
		return p.axis, p.label, err
	}
	values, err := p.vector(ctx)
	return values, p.label.or(f.axisLabelOf(p)), err
}

func checkAxis(axis []float64) error {
	if strictlyMonotonic(axis) {
		return nil
	}
	for i := 1; i < len(axis); i++ {
		if (axis[i]-axis[i-1])*(axis[len(axis)-1]-axis[0]) <= 0 {
			return fmt.Errorf("the wavelengths must rise or fall throughout, but points %d and %d are %g and %g; give an `axis` that does, with more digits if these are rounded", i, i+1, axis[i-1], axis[i])
		}
	}
	return errors.New("an axis needs at least two wavelengths")
}

func descends(axis []float64) bool { return axis[0] > axis[len(axis)-1] }

// ownLabel is what a part's name and attributes say of its values, were they an axis.
func (p part) ownLabel() axisLabel { return labelOf(p.caption).or(labelOf(baseName(p.name))) }

// attachAxes gives each array the list that is named as an axis and fits it, or else the axis that settings describe.
func (f *file) attachAxes(ctx context.Context, h hints) error {
	if len(f.withRole(axisRole)) == 0 {
		f.findOtherAxes(ctx, h)
	}
	byLength := map[int][]part{}
	for _, p := range f.withRole(axisRole) {
		// An array may repeat the axis in a row for each frame.
		if long := p.spread(); len(long) == 1 || len(long) == 2 && !p.columnMajor {
			n := p.length(long[len(long)-1])
			byLength[n] = append(byLength[n], p)
		}
	}
	for n, axes := range byLength {
		best := likeliestAxes(axes)
		byLength[n] = best[:min(2, len(best))] // two are as ambiguous as a thousand
	}
	settings := f.readAxisSettings(ctx)
	for i := range f.parts {
		p := &f.parts[i]
		if role := p.role(); p.axis != nil || role == axisRole || role == patternsRole {
			continue
		}
		var fitting []part
		for _, n := range slices.Compact(slices.Sorted(slices.Values(p.stored))) {
			fitting = append(fitting, byLength[n]...)
		}
		fitting = likeliestAxes(fitting)
		if len(fitting) == 1 {
			axis, err := fitting[0].commonRow(ctx)
			if err != nil {
				return fmt.Errorf("%q: %w", fitting[0].name, err)
			}
			p.axis = axis
			p.label = f.axisLabelOf(fitting[0])
		} else if len(fitting) == 0 {
			p.axisFault = settings.apply(p, h, !p.columnMajor)
		}
	}
	return nil
}

// likeliestAxes keeps those that are called wavelengths, if any are, and not wavenumbers or just an axis.
func likeliestAxes(axes []part) []part {
	if len(axes) < 2 {
		return axes
	}
	named := slices.DeleteFunc(slices.Clone(axes), func(p part) bool { return p.ownLabel().quantity != wavelength })
	if len(named) > 0 {
		return named
	}
	return axes
}

// findOtherAxes marks lists such as "frequency" and PyMoDAQ's "X_axis" as axes. Those names
// may as well belong to a pump or a stage, so the values must be those of light.
func (f *file) findOtherAxes(ctx context.Context, h hints) {
	_, unitIsChosen := unitNamed(h.unit)
	for i, p := range f.parts {
		label := p.ownLabel()
		isCalledAxis := slices.Contains(wordsOf(baseName(p.name)), "axis") || baseName(p.name) == "xaxis"
		// A pulse's energy in µJ could pass for a photon's in eV.
		isEnergy := label.quantity == photonEnergy && (label.unit != "" || unitIsChosen)
		mayBeAxis := isCalledAxis || isEnergy || label.quantity == frequency || label.quantity == wavelength || label.isOnlySpectral() || label.unit == "nm"
		if !mayBeAxis || len(p.spread()) != 1 || h.points > 0 && product(p.shape()...) != h.points {
			continue
		}
		values, err := p.vector(ctx) // one that cannot be read is no axis
		if err == nil && strictlyMonotonic(values) && (unitIsChosen || label.isOnlySpectral() || f.axisLabelOf(p).givesLight(values)) {
			f.parts[i].knownRole = axisRole
		}
	}
}

// readAxisSettings adds single numbers, such as wl_start and wl_step, to what the file's attributes say.
func (f *file) readAxisSettings(ctx context.Context) axisSettings {
	settings := f.axisSettings
	for _, p := range f.parts {
		if len(p.spread()) > 0 || p.ownLabel().quantity == unknownQuantity {
			continue
		}
		if value, err := p.vector(ctx); err == nil {
			settings.note(baseName(p.name), value[0], p.caption)
		}
	}
	return settings
}

// commonRow reads a list, or the row that an array repeats for every frame. It is nil where the rows differ.
func (p part) commonRow(ctx context.Context) ([]float64, error) {
	long := p.spread()
	along := long[len(long)-1]
	row, err := p.edge(ctx, along)
	if err != nil || len(long) == 1 {
		return row, err
	}
	mean := make([]float64, len(row))
	places := make([][]int, len(p.stored))
	places[along] = ramp(len(row), 0, 1)
	if err := gather(ctx, p, mean, places, finite); err != nil {
		return nil, err
	}
	floats.Scale(1/float64(p.length(long[0])), mean)
	if !floats.EqualApprox(mean, row, 1e-10) {
		return nil, nil
	}
	return row, nil
}
