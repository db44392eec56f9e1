package script

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/holdout"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

// completeModes makes a whole mode table of no more than wavelengths and intensities.
func completeModes(ctx task.Context, m *steps.Modes, given []steps.Modes) error {
	if len(m.ReferenceDrift) == 0 { // references that came with the shots say nothing until they are aligned
		m.References, m.ReferenceShots = h5.Array[float32]{}, nil
	}
	if err := checkModes(m); err != nil {
		return err
	}
	for _, input := range given {
		if err := dropOutdatedLabels(m, input); err != nil {
			return err
		}
	}
	shots, modes := m.Intensities.Len(), len(m.Wavelengths)
	if len(m.Labels.Data) == 0 {
		label(ctx, m)
	}
	if len(m.Limit) == 0 {
		m.Limit = weakestLasing(m)
	}
	if math.IsInf(m.Limit[0], 1) {
		return errors.New("no mode lases in any shot, so nothing says what counts as lasing; check the intensities, or save limit")
	}
	if slices.Contains(m.Limit, 0) {
		return errors.New("limit holds 0, but it is the least intensity at which a mode lases, and so is above 0")
	}
	if len(m.Saturated.Data) == 0 {
		m.Saturated = h5.NewArray[uint8](shots, modes)
	}
	if len(m.Drift) == 0 {
		m.Drift = make([]float64, shots)
	}
	if len(m.Centres.Data) > 0 && len(m.Widths.Data) == 0 {
		m.Widths = h5.Array[float32]{Shape: m.Centres.Shape, Data: slices.Repeat([]float32{float32(math.NaN())}, shots*modes)}
	}
	m.Origin.Shots = max(m.Origin.Shots, m.AgeOf(shots-1)+1)
	countModes(m)
	if len(m.Role) > 0 {
		return nil
	}
	return dealRoles(m)
}

func checkModes(m *steps.Modes) error {
	shots, modes := axis{"shots", m.Intensities.Len()}, axis{"modes", len(m.Wavelengths)}
	return cmp.Or(
		checkModeList(m.Wavelengths, m.Origin),
		need("intensities", m.Intensities.Shape, axis{"shots", anyLength}, modes),
		finite("intensities", m.Intensities.Data),
		notNegative("intensities", m.Intensities.Data),
		completeFiring(&m.Pumps, m.Conditions, shots),
		allow("labels", m.Labels.Shape, shots, modes),
		within("labels", m.Labels.Data, 0, 1),
		allow("saturated", m.Saturated.Shape, shots, modes),
		within("saturated", m.Saturated.Data, 0, 1),
		allow("centres", m.Centres.Shape, shots, modes),
		allow("widths", m.Widths.Shape, shots, modes),
		allow("limit", shapeOf(m.Limit), modes),
		finite("limit", m.Limit),
		notNegative("limit", m.Limit),
		allow("role", shapeOf(m.Role), shots),
		within("role", m.Role, steps.RoleTraining, steps.RoleTest),
		allow("age", shapeOf(m.Age), shots),
		notNegative("age", m.Age),
		allow("drift", shapeOf(m.Drift), shots),
		finite("drift", m.Drift),
		checkReferences(m.References, m.ReferenceShots, axis{"shots", max(shots.length, m.Origin.Shots)}, axis{"points", len(m.Origin.Axis)}),
		allow("reference_drift", shapeOf(m.ReferenceDrift), axis{"references", m.References.Len()}),
	)
}

// lases counts the intensity at place i of the table as lasing from its mode's limit up or, without limits, wherever it is seen.
func lases(m *steps.Modes, i int, intensity float32) bool {
	return intensity > 0 && (len(m.Limit) == 0 || float64(intensity) >= m.Limit[i%len(m.Limit)])
}

func label(ctx task.Context, m *steps.Modes) {
	m.Labels = h5.NewArray[uint8](m.Intensities.Shape...)
	for i, intensity := range m.Intensities.Data {
		if lases(m, i, intensity) {
			m.Labels.Data[i] = 1
		}
	}
	if !slices.Contains(m.Labels.Data, 0) && len(m.Limit) == 0 {
		ctx.Warn("no intensity is 0, so every mode counts as lasing in every shot; save limit, the intensity from which each mode lases, or labels")
	}
}

// weakestLasing is each mode's least intensity among the shots in which it lases. One that never does gets the others' least,
// which is +Inf if none does.
func weakestLasing(m *steps.Modes) []float64 {
	weakest := slices.Repeat([]float64{math.Inf(1)}, len(m.Wavelengths))
	for i, intensity := range m.Intensities.Data {
		if mode := i % len(weakest); m.Labels.Data[i] == 1 && intensity > 0 {
			weakest[mode] = min(weakest[mode], float64(intensity))
		}
	}
	least := slices.Min(weakest)
	for mode, intensity := range weakest {
		if math.IsInf(intensity, 1) {
			weakest[mode] = least
		}
	}
	return weakest
}

// countModes renews the figures of health that follow from the table.
func countModes(m *steps.Modes) {
	shots := float64(m.Labels.Len())
	lasing := make([]float64, len(m.Wavelengths))
	clipped := 0.0
	for shot, labels := range m.Labels.Rows() {
		for mode, lases := range labels {
			lasing[mode] += float64(lases)
		}
		clipped += float64(slices.Max(m.Saturated.Row(shot)))
	}
	m.ModeCount, m.RareModes, m.ConstantModes = len(lasing), 0, 0
	for _, count := range lasing {
		if count < 0.01*shots {
			m.RareModes++
		} else if count > 0.99*shots {
			m.ConstantModes++
		}
	}
	m.SaturatedShare = clipped / shots
}

// dealRoles holds shots out as preprocess does by default.
func dealRoles(m *steps.Modes) error {
	m.Role = slices.Repeat([]uint8{steps.RoleTraining}, m.Intensities.Len())
	if m.Count() == 0 {
		return nil
	}
	held, err := holdout.Split{TestShare: 0.15, ValidationShare: 0.1, Seed: 1}.HoldOut(inputs.Pumps(m.Pumps))
	if err != nil {
		return fmt.Errorf("%w; give more, or save each one's role", err)
	}
	for _, shot := range held.Validation {
		m.Role[shot] = steps.RoleValidation
	}
	for _, shot := range held.Test {
		m.Role[shot] = steps.RoleTest
	}
	return nil
}
