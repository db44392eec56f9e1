package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// Each function here checks one type of result for all that later steps take for granted, and fills in what follows from the rest.

var (
	rows = axis{"rows", anyLength}
	cols = axis{"cols", anyLength}
)

// completePumps also stores as binary the patterns that were only saved as floats.
func completePumps(p *steps.Pumps, count int) error {
	if err := need("patterns", p.Shape(), axis{"patterns", count}, rows, cols); err != nil {
		return err
	}
	if err := p.CheckLevels(); err != nil {
		return err
	}
	if p.IsGrey() {
		*p = inputs.StoredPumps(pattern.GreyPumps(p.Grey.Rows()), p.Shape()[1], p.Shape()[2])
	}
	return nil
}

// completeFiring checks how each of some shots was taken.
func completeFiring(p *steps.Pumps, conditions map[string][]float64, shots axis) error {
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		if err := need("conditions/"+name, shapeOf(conditions[name]), shots); err != nil {
			return err
		}
	}
	if isEmpty(p.Shape()) {
		*p = steps.Pumps{}
		return nil
	}
	return completePumps(p, shots.length)
}

func checkReferences(references h5.Array[float32], before []int, shots, points axis) error {
	if isEmpty(references.Shape) && len(before) == 0 {
		return nil
	}
	err := cmp.Or(
		need("references", references.Shape, axis{"references", anyLength}, points),
		finite("references", references.Data),
	)
	if err != nil {
		return fmt.Errorf("%w; references are spectra too, so treat them as you do the others", err)
	}
	if err := need("reference_shots", shapeOf(before), axis{"references", references.Len()}); err != nil {
		return err
	}
	if err := within("reference_shots", before, 0, shots.length); err != nil {
		return fmt.Errorf("%w; it says how many shots came before each reference, so count it anew if you drop shots, as shots.take(kept) does in Python", err)
	}
	if !slices.IsSorted(before) {
		return errors.New("reference_shots must not fall: it says how many shots came before each reference")
	}
	return nil
}

func completeShots(s *steps.Shots, given []steps.Shots) error {
	shots, points := axis{"shots", s.Spectra.Len()}, axis{"points", len(s.Axis)}
	rising := slices.Clone(s.Axis)
	if len(rising) > 1 && rising[0] > rising[len(rising)-1] {
		slices.Reverse(rising)
	}
	err := cmp.Or(
		need("axis", shapeOf(s.Axis), axis{"points", anyLength}),
		ascending("axis", rising),
		need("spectra", s.Spectra.Shape, axis{"shots", anyLength}, points),
		finite("spectra", s.Spectra.Data),
		completeFiring(&s.Pumps, s.Conditions, shots),
		checkReferences(s.References, s.ReferenceShots, shots, points),
		finite("saturation", []float64{s.Saturation}),
		notNegative("saturation", []float64{s.Saturation}),
	)
	if err != nil {
		return err
	}
	for _, input := range given {
		renewSaturation(s, input)
	}
	return nil
}

// checkModeList checks the wavelengths of a result's modes, and its origin.
func checkModeList(wavelengths []float64, o steps.Origin) error {
	tracks := axis{"lines", len(o.Lines.Rate)}
	err := cmp.Or(
		need("wavelengths", shapeOf(wavelengths), axis{"modes", anyLength}),
		ascending("wavelengths", wavelengths),
		ascending("origin/axis", o.Axis),
		allow("origin/reference", shapeOf(o.Reference), axis{"points", len(o.Axis)}),
		finite("origin/line_width", []float64{o.LineWidth}),
		notNegative("origin/line_width", []float64{o.LineWidth}),
		notNegative("origin/shots", []int{o.Shots}),
	)
	for _, length := range []int{len(o.Lines.Centre), len(o.Lines.LogWidth), len(o.Lines.Skew), len(o.Lines.Area), len(o.Lines.Wavelength)} {
		if err == nil && length != tracks.length {
			return errors.New("the datasets in origin/lines differ in length; leave that group as it came")
		}
	}
	return err
}

func completeProfiles(p *steps.Profiles) error {
	modes := len(p.Wavelengths)
	err := cmp.Or(
		checkModeList(p.Wavelengths, p.Origin),
		need("profiles", p.Profiles.Shape, axis{"modes", modes}, rows, cols),
		finite("profiles", p.Profiles.Data),
	)
	if err == nil {
		p.Similarity = h5.Array[float64]{Shape: []int{modes, modes}, Data: statistic.Cosines(p.Profiles.Rows())}
	}
	return err
}

func completeDesign(d *steps.Design) error {
	targets := axis{"targets", d.Targets.Len()}
	err := cmp.Or(
		checkModeList(d.Wavelengths, d.Origin),
		need("targets", d.Targets.Shape, axis{"targets", anyLength}, axis{"modes", len(d.Wavelengths)}),
		within("targets", d.Targets.Data, 0, 1),
		completePumps(&d.Pumps, targets.length),
		allow("predicted_smsr_db", shapeOf(d.PredictedSMSR), targets),
		allow("reachable", shapeOf(d.Reachable), targets),
		allow("obstacle", shapeOf(d.Obstacle), targets),
		allow("predicted_ratio_error", shapeOf(d.PredictedRatioError), targets),
		allow("ratios", d.Ratios.Shape, targets, axis{"modes", len(d.Wavelengths)}),
		finite("ratios", d.Ratios.Data),
		notNegative("ratios", d.Ratios.Data),
		within("levels", []int{d.GreyLevels}, 2, 1<<16),
	)
	if err != nil {
		return err
	}
	for t, target := range d.Targets.Rows() {
		if !slices.Contains(target, 1) {
			return fmt.Errorf("row %d of targets names no mode; put a 1 for each mode that should lase", t+1)
		}
	}
	if d.IsGrey() && d.GreyLevels == 2 {
		d.GreyLevels = 256 // those of an 8-bit modulator
	}
	levels := d.Pumps.Levels().Data
	d.MeanPump = 0
	for _, level := range levels {
		d.MeanPump += float64(level)
	}
	d.MeanPump /= float64(len(levels))
	return nil
}

func checkImages(m *steps.Images) error {
	images := axis{"images", m.Images.Len()}
	highest := math.MaxInt
	if len(m.ClassNames) > 0 {
		highest = len(m.ClassNames) - 1
	}
	return cmp.Or(
		need("images", m.Images.Shape, axis{"images", anyLength}, rows, cols),
		finite("images", m.Images.Data),
		allow("classes", shapeOf(m.Classes), images),
		notNegative("classes", m.Classes),
		within("classes", m.Classes, 0, highest),
		allow("files", shapeOf(m.Files), images),
	)
}
