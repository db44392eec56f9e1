package gain

import (
	"math"
	"slices"
)

// A blend is an entry of the mode table that holds several modes, too close for the spectrometer to tell apart.
// One profile cannot follow it: it lases when any of its parts is pumped, and each part competes with other modes.
// The pump can tell the parts apart, since they answer to different pixels. Refine therefore works with a model
// that has a mode for each part. The table's entries keep their places, and the further parts come after them.

// entry is the place in the mode table of one of the model's modes, or Unlisted.
func (m *Model) entry(mode int) int {
	if first := len(m.Modes) - len(m.further); mode >= first {
		return m.further[mode-first]
	}
	return mode
}

// wanted says whether a mode adds to the height of one of a target's entries.
func (m *Model) wanted(mode int, target []uint8) bool {
	entry := m.entry(mode)
	return entry != Unlisted && target[entry] != 0
}

// parts lists the modes of an entry.
func (m *Model) parts(entry int) []int {
	parts := []int{entry}
	for k, e := range m.further {
		if e == entry {
			parts = append(parts, len(m.Modes)-len(m.further)+k)
		}
	}
	return parts
}

// with returns the model with some further modes of one entry, which take nothing from the rest.
func (m *Model) with(entry int, modes ...Mode) *Model {
	if len(modes) == 0 {
		return m
	}
	wider := *m
	wider.Modes = slices.Concat(m.Modes, modes)
	wider.further = slices.Concat(m.further, slices.Repeat([]int{entry}, len(modes)))
	if entry != Unlisted {
		wider.Limits = slices.Concat(m.Limits, slices.Repeat(m.Limits[entry:entry+1], len(modes)))
	}
	for n := range wider.Modes {
		competition := make([]float64, len(wider.Modes))
		copy(competition, wider.Modes[n].Competition)
		competition[n] = 1
		wider.Modes[n].Competition = competition
	}
	return &wider
}

// without returns the model less one of its further parts.
func (m *Model) without(part int) *Model {
	cut := func(values []float64) []float64 { return slices.Concat(values[:part], values[part+1:]) }
	k := part - (len(m.Modes) - len(m.further))
	narrower := *m
	narrower.Modes = slices.Concat(m.Modes[:part], m.Modes[part+1:])
	narrower.further = slices.Concat(m.further[:k], m.further[k+1:])
	narrower.Limits = cut(m.Limits)
	for n := range narrower.Modes {
		narrower.Modes[n].Competition = cut(narrower.Modes[n].Competition)
	}
	return &narrower
}

// shareOut returns a shot with each blend's height shared among its parts. Each part gets its net gain
// under the model, with all of them raised or lowered alike until they add up to the blend.
func (m *Model) shareOut(shot Shot) Shot {
	if len(m.further) == 0 {
		return shot
	}
	shared := shot
	shared.Heights = slices.Concat(shot.Heights, make([]float32, len(m.further)))
	if shot.Clipped != nil {
		shared.Clipped = slices.Clone(shot.Clipped)
		for _, entry := range m.further {
			shared.Clipped = append(shared.Clipped, shot.Clipped[entry])
		}
	}
	gains := m.gainsIn(shot)
	for entry, height := range shot.Heights {
		if height == 0 || !slices.Contains(m.further, entry) {
			continue
		}
		shared.Heights[entry] = 0 // so that the parts do not compete with their own sum
		parts := m.parts(entry)
		var nets []float64
		for _, part := range parts {
			nets = append(nets, m.netGainBeside(shared.Heights, part, gains[part]))
		}
		for k, own := range levelled(nets, float64(height)) {
			shared.Heights[parts[k]] = float32(own)
		}
	}
	return shared
}

func (m *Model) shareOutAll(shots []Shot) []Shot {
	shared := make([]Shot, len(shots))
	for i, shot := range shots {
		shared[i] = m.shareOut(shot)
	}
	return shared
}

// levelled returns max(value − c, 0) for each value, with the c that makes them add up to a total.
func levelled(values []float64, total float64) []float64 {
	c, sum := math.Inf(-1), 0.0
	for k, at := range ranked(len(values), func(k int) float64 { return -values[k] }) {
		sum += values[at]
		c = max(c, (sum-total)/float64(k+1))
	}
	parts := make([]float64, len(values))
	for k, value := range values {
		parts[k] = max(value-c, 0)
	}
	return parts
}
