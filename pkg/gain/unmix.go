package gain

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// unmixed returns the model with up to three parts for each entry that turns out to be a blend.
func (m *Model) unmixed(ctx context.Context, shots []Shot) (*Model, error) {
	model := m
	for range 2 {
		wider, err := model.withNewParts(ctx, shots)
		if err != nil {
			return nil, err
		}
		if len(wider.Modes) == len(model.Modes) {
			break
		}
		model = wider
	}
	return model, nil
}

// withNewParts tries a further part for each mode that the model follows poorly. It shares out the heights and
// fits the parts in turn, as expectation maximisation does, and keeps the parts that become modes of their own.
func (m *Model) withNewParts(ctx context.Context, shots []Shot) (*Model, error) {
	const turns, unchecked, passesPerTurn = 10, 6, 2
	model, shared := m.withTrialParts(m.shareOutAll(shots))
	for turn := range turns {
		if len(model.Modes) == len(m.Modes) {
			return m, nil
		}
		passes := passesPerTurn
		if turn == 0 {
			passes = warmPasses // in which the new parts take shape
		}
		l, g, err := model.resume(ctx, shared, passes)
		if err != nil {
			return nil, err
		}
		model = g.onPixels(l.model())
		for part := len(model.Modes) - 1; turn >= unchecked && part >= len(m.Modes); part-- {
			if !model.isDistinct(part) {
				model = model.without(part)
			}
		}
		shared = model.shareOutAll(shots)
	}
	return model.refitted(ctx, shots)
}

// refitted returns the model after some more passes, over shots that may include new ones.
func (m *Model) refitted(ctx context.Context, shots []Shot) (*Model, error) {
	const passes = 3 // the shots have changed little, and the next refit goes on from this one
	l, g, err := m.resume(ctx, m.shareOutAll(shots), passes)
	if err != nil {
		return nil, err
	}
	if err := l.each(ctx, (*regression).assess); err != nil {
		return nil, err
	}
	return g.onPixels(l.model()), nil
}

// withTrialParts adds a blank part for each mode that is often much higher than the model has it, and moves some of its heights to it.
func (m *Model) withTrialParts(shots []Shot) (*Model, []Shot) {
	const (
		explained   = 0.8  // the share of a height that the net gain must reach
		fewestShots = 10   // in which it does not
		leastShare  = 0.35 // of the mode's light, that those shots hold
	)
	surprises := make([][]int, len(m.Modes))
	light, unexplained := make([]float64, len(m.Modes)), make([]float64, len(m.Modes))
	for i, shot := range shots {
		for k, gain := range m.gainsIn(shot) {
			height := float64(shot.Heights[k])
			light[k] += height
			if height > 2*m.Limits[k] && m.netGainBeside(shot.Heights, k, gain) < explained*height {
				surprises[k] = append(surprises[k], i)
				unexplained[k] += height
			}
		}
	}
	wider := m
	shots = slices.Clone(shots)
	for k, own := range surprises {
		if len(own) < fewestShots || unexplained[k] < leastShare*light[k] {
			continue
		}
		wider = wider.with(m.entry(k), Mode{Gain: make([]float64, m.Rows*m.Cols), Noise: unexplained[k] / float64(len(own))})
		for i := range shots {
			shots[i].Heights = slices.Concat(shots[i].Heights, []float32{0})
			if clipped := shots[i].Clipped; clipped != nil {
				shots[i].Clipped = slices.Concat(clipped, clipped[k:k+1])
			}
		}
		for _, i := range oneSide(shots, own, k, m.Modes[k].Gain) {
			heights := shots[i].Heights
			heights[len(heights)-1] = heights[k]
			heights[k] = 0
		}
	}
	return wider, shots
}

// oneSide lists the shots in which one part of a blend is likely to be the one that lases. A blend surprises the model
// where one part is pumped and another is not. So the first principal component of the pumped profiles in those
// shots is the difference of two parts, and the sign of a shot's projection on it says which of them the shot favours.
func oneSide(shots []Shot, surprises []int, mode int, profile []float64) (side []int) {
	const iterations = 20
	pumped := func(i int) []float64 {
		pump := levels(shots[i].Pattern)
		return floats.MulTo(pump, pump, profile)
	}
	var rows [][]float64
	mean := make([]float64, len(profile))
	for k, i := range surprises {
		rows = append(rows, pumped(i))
		floats.AddScaled(mean, 1/float64(len(surprises)), rows[k])
	}
	for _, row := range rows {
		floats.Sub(row, mean)
	}
	component := rows[0]
	for range iterations {
		next := make([]float64, len(profile))
		for _, row := range rows {
			floats.AddScaled(next, floats.Dot(row, component), row)
		}
		floats.Scale(share(1, floats.Norm(next, 2)), next)
		component = next
	}
	middle := floats.Dot(mean, component)
	for i, shot := range shots {
		if shot.Heights[mode] > 0 && floats.Dot(pumped(i), component) > middle {
			side = append(side, i)
		}
	}
	return side
}

// isDistinct says whether a part is a mode of its own: one that can lase, in another place than the entry's earlier parts.
func (m *Model) isDistinct(part int) bool {
	const alike = 0.6 // a cosine
	mode := m.Modes[part]
	if !(mode.Loss > 0 && floats.Sum(mode.Gain) > mode.Loss) {
		return false
	}
	return !slices.ContainsFunc(m.parts(m.entry(part)), func(other int) bool {
		return other < part && statistic.Cosine(mode.Gain, m.Modes[other].Gain) > alike
	})
}
