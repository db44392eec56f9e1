package gain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// An objective is a smooth SMSR, as a function of each mode's sum over the pumped pixels. It blurs the
// thresholds, so it prefers side modes well below threshold to those just below.
//
// In a useful design the targets T lase and the side modes hardly do. So with the drives
// d = G − loss and the competition C, the steady state needs no search for the modes that lase:
//
//	I_T = C_TT⁻¹·d_T                     the targets alone
//	Iₘ  = rounded(aₘ·(dₘ − C_mT·I_T))    each side mode, with aₘ = 1/(1 − C_mT·C_TT⁻¹·C_Tm)
//	I_T −= Σ C_TT⁻¹·C_Tm·Iₘ              what the side modes take back
//
// This is exact while at most one side mode lases. Where ratios are asked, a penalty on the heights' departure from them is taken off.
type objective struct {
	model      *Model
	targets    []int     // the modes that should lase
	ratios     []float64 // of their heights, with the least at 1; nil where any will do
	strictness float64   // the weight of the ratios against the suppression
	totals     []float64 // counts, of each mode's gain
	losses     []float64 // counts
	floor      float64   // counts, which is added to each side mode's height
	widths     []float64 // counts, over which each mode's threshold is blurred

	inverse       [][]float64 // [targets, targets], C_TT⁻¹
	quenching     [][]float64 // [targets, modes], C_mT
	backAction    [][]float64 // [targets, modes], C_TT⁻¹·C_Tm
	amplification []float64   // aₘ, and 0 for a target

	// suppression is the last value without that penalty.
	suppression float64

	// These are left by value, for gradient. All but the last four have a value for each mode.
	dGainDPumped    []float64
	net             []float64 // counts, with the targets alone
	sides           []float64 // counts, each side mode's height
	dSideDNet       []float64
	dValueDSide     []float64
	heights         []float64 // counts, of each target before its threshold is rounded
	dValueDHeight   []float64
	departures      []float64 // of the logarithm of each target's height from its share
	dPenaltyDHeight []float64
}

func (m *Model) newObjective(target Target, modes []int) objective {
	o := objective{model: m, floor: m.highestFloor(), targets: modes}
	for _, mode := range m.Modes {
		o.totals = append(o.totals, mode.total())
		o.losses = append(o.losses, mode.Loss)
	}
	for _, perMode := range []*[]float64{&o.widths, &o.amplification, &o.dGainDPumped, &o.net, &o.sides, &o.dSideDNet, &o.dValueDSide} {
		*perMode = make([]float64, len(m.Modes))
	}
	o.heights = make([]float64, len(o.targets))
	o.dValueDHeight = make([]float64, len(o.targets))
	o.departures = make([]float64, len(o.targets))
	o.dPenaltyDHeight = make([]float64, len(o.targets))
	if target.Ratios != nil {
		for _, t := range modes {
			o.ratios = append(o.ratios, target.Ratios[m.entry(t)])
		}
		floats.Scale(1/slices.Min(o.ratios), o.ratios)
	}
	o.inverse = m.inverseCompetition(o.targets)
	o.quenching = matrix[float64](len(o.targets), len(m.Modes))
	o.backAction = matrix[float64](len(o.targets), len(m.Modes))

	const mostAmplified = 5 // a side mode beyond this would take over at once, which gives no slope to climb
	for n, side := range m.Modes {
		if m.wanted(n, target.Modes) {
			continue
		}
		returned := 0.0
		for a, t := range o.targets {
			o.quenching[a][n] = side.Competition[t]
			for b, other := range o.targets {
				o.backAction[a][n] += o.inverse[a][b] * m.Modes[other].Competition[n]
			}
			returned += o.quenching[a][n] * o.backAction[a][n]
		}
		o.amplification[n] = 1 / max(1-returned, 1.0/mostAmplified)
	}
	return o
}

// inverseCompetition is C⁻¹ over some modes. Where they could not lase together, their competition is weakened until they can.
func (m *Model) inverseCompetition(modes []int) [][]float64 {
	const mostAmplified = 10
	k := len(modes)
	for strength := 1.0; ; strength *= 0.8 {
		c := mat.NewDense(k, k, nil)
		for a, n := range modes {
			for b, other := range modes {
				c.Set(a, b, strength*m.Modes[n].Competition[other])
			}
			c.Set(a, a, 1)
		}
		var inverse mat.Dense
		stable := inverse.Inverse(c) == nil
		rows := matrix[float64](k, k)
		for a := 0; stable && a < k; a++ {
			mat.Row(rows[a], a, &inverse)
			stable = rows[a][a] > 0 && rows[a][a] <= mostAmplified
		}
		if stable || strength < 1e-6 {
			return rows
		}
	}
}

// sharpness is the power in the means that stand in for the weakest target and the strongest side mode.
const sharpness = 8

func toSharpness(x float64) float64 { return square(square(square(x))) }

// value is the natural logarithm of the ratio.
func (o *objective) value(pumped []float64) float64 {
	bend := newBend(o.model.Saturation)
	for m, x := range pumped {
		gain, slope := bend.at(x, o.totals[m])
		o.net[m] = gain - o.losses[m]
		o.dGainDPumped[m] = slope
	}
	for a, row := range o.inverse {
		o.heights[a] = 0
		for b, t := range o.targets {
			o.heights[a] += row[b] * o.net[t]
		}
	}
	for a, height := range o.heights {
		floats.AddScaled(o.net, -height, o.quenching[a])
	}
	side := o.sumSides()
	weak := o.sumTargets()
	floats.Scale(1/side, o.dValueDSide)
	floats.Scale(1/weak, o.dValueDHeight)
	o.suppression = -math.Log(weak*side) / sharpness
	if o.ratios == nil {
		return o.suppression
	}
	return o.suppression - o.ratioPenalty()
}

// ratioPenalty is strictness·(√(d² + slack²) − slack), where for a pair d is the logarithm of its ratio over the
// asked one. It takes the heights of the targets alone, or a side mode could be let lase to balance them.
func (o *objective) ratioPenalty() float64 {
	const slack = 0.1
	source := func(a int) float64 { return square(o.widths[o.targets[a]]) / 4 }
	for a, height := range o.heights {
		o.departures[a] = math.Log(rounded(height, source(a)) / o.ratios[a])
	}
	floats.AddConst(-stat.Mean(o.departures, nil), o.departures)
	root := math.Sqrt(2*floats.Dot(o.departures, o.departures) + slack*slack)
	for a, height := range o.heights {
		o.dPenaltyDHeight[a] = o.strictness * 2 * o.departures[a] / root / math.Sqrt(square(height)+4*source(a))
	}
	return o.strictness * (root - slack)
}

// sumSides returns 1 + Σ ((1 + Iₘ/floor)^sharpness − 1) over the side modes.
func (o *objective) sumSides() float64 {
	const farBelow = 20 // widths under its threshold, from where a side mode does not count
	sum := 1.0
	for m, amplification := range o.amplification {
		if amplification == 0 || o.net[m] < -farBelow*o.widths[m] {
			o.sides[m], o.dSideDNet[m], o.dValueDSide[m] = 0, 0, 0
			continue
		}
		net := amplification * o.net[m]
		source := amplification*o.model.Spontaneous*max(o.losses[m], 0) + square(amplification*o.widths[m])/2
		root := math.Sqrt(net*net + 4*source)
		height := (net + root) / 2
		power := toSharpness(1 + height/o.floor)
		sum += power - 1
		o.sides[m] = height
		o.dSideDNet[m] = amplification * height / root
		o.dValueDSide[m] = -power / (o.floor + height)
	}
	return sum
}

// sumTargets returns Σ (floor/I)^sharpness over the targets, each taken to be one width lower than the model has it.
// Where ratios are asked, the weakest target is the one that is lowest beside its own.
func (o *objective) sumTargets() (sum float64) {
	for a, t := range o.targets {
		net := o.heights[a] - floats.Dot(o.backAction[a], o.sides) - o.widths[t]
		// Far below threshold the height falls as 1/|net|, which keeps a slope to climb.
		source := square(o.widths[t]) / 4
		height := rounded(net, source)
		if o.ratios != nil {
			height /= o.ratios[a]
		}
		power := toSharpness(o.floor / height)
		sum += power
		o.dValueDHeight[a] = power / math.Sqrt(net*net+4*source)
	}
	return sum
}

// gradient fills slopes with those of the last value against each mode's sum.
func (o *objective) gradient(slopes []float64) {
	copy(slopes, o.dValueDSide)
	for a, slope := range o.dValueDHeight {
		floats.AddScaled(slopes, -slope, o.backAction[a])
	}
	floats.Mul(slopes, o.dSideDNet)
	// A target's drive raises its height, and through that holds the side modes down.
	for a, row := range o.inverse {
		slope := o.dValueDHeight[a] - o.dPenaltyDHeight[a] - floats.Dot(o.quenching[a], slopes)
		for b, t := range o.targets {
			slopes[t] += slope * row[b]
		}
	}
	floats.Mul(slopes, o.dGainDPumped)
}
