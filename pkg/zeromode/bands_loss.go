package zeromode

import (
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// The cost of an image is the softmax of the net gains of all modes at threshold, less that of the
// modes that resolve its class:
//
//	log Σ exp(β·Im ε) − log Σ_own exp(β·Im ε).
//
// GoMLX has no eigensolver, so each net gain enters as a linear function of the pump,
//
//	Im εₖ = α·(wₖ·p) − lossₖ,    with α such that the highest is 0.
//
// The two graphs differ only in where w and the losses come from. Rates are in units of γ.

// bandCost builds the graphs. Their inputs begin with the transform, the images, each cavity's
// factor of pump noise, and 0 or excluded for each image and mode by whether that is one of its own.
// Their outputs are the mean cost, and the gradient of the summed cost by the transform.
type bandCost struct {
	sharpness float64 // β·γ
}

// firstOrder takes w [mode, cavity] and the losses [1, mode] from the cold modes, which all images share.
func (c bandCost) firstOrder(inputs []*graph.Node) []*graph.Node {
	slopes, losses := inputs[4], inputs[5]
	return c.differentiate(inputs, func(pump *graph.Node) *graph.Node {
		overlaps := backend.Product(pump, slopes, 1)
		return atThreshold(overlaps, losses, graph.ReduceAndKeep(graph.Div(overlaps, losses), graph.ReduceMax, 1))
	})
}

// exact takes w [image, mode, cavity] and the losses [image, mode] from the tangent to each image's own
// spectrum, so it is exact in value and slope. The mode that lases comes first.
func (c bandCost) exact(inputs []*graph.Node) []*graph.Node {
	slopes, losses := inputs[4], inputs[5]
	return c.differentiate(inputs, func(pump *graph.Node) *graph.Node {
		overlaps := graph.Einsum("bmc,bc->bm", slopes, pump)
		lead := func(x *graph.Node) *graph.Node { return graph.SliceAxis(x, 1, graph.AxisElem(0)) }
		return atThreshold(overlaps, losses, graph.Div(lead(overlaps), lead(losses)))
	})
}

// negligible keeps a blank pump from dividing by 0.
const negligible = 1e-12

// atThreshold returns the net gains, given 1/α.
func atThreshold(overlaps, losses, inverseAlpha *graph.Node) *graph.Node {
	return graph.Sub(graph.Mul(overlaps, graph.Reciprocal(graph.AddScalar(inverseAlpha, negligible))), losses)
}

func (c bandCost) differentiate(inputs []*graph.Node, netGains func(pump *graph.Node) *graph.Node) []*graph.Node {
	transform, images, flicker, own := inputs[0], inputs[1], inputs[2], inputs[3]
	sums := backend.Product(images, transform, 1)
	logits := graph.MulScalar(netGains(graph.Mul(graph.Abs(sums), flicker)), c.sharpness)
	costs := graph.Sub(logSumExp(logits), logSumExp(graph.Add(logits, own)))
	slopes := autodiff.Gradient(graph.ReduceAllSum(costs), sums)[0]

	// Near an exceptional point the slopes diverge, so each image's has a bound. That is on the
	// change in its cost for a relative change in its pump.
	const steepest = 3 // times the sharpness
	length := func(x *graph.Node) *graph.Node {
		return graph.Sqrt(graph.ReduceAndKeep(graph.Square(x), graph.ReduceSum, 1))
	}
	excess := graph.DivScalar(graph.Mul(length(slopes), length(sums)), steepest*c.sharpness)
	slopes = graph.Mul(slopes, graph.Reciprocal(graph.MaxScalar(excess, 1)))
	return []*graph.Node{backend.Mean(costs), byWeights(slopes, images)}
}

// logSumExp reduces each row to log Σ exp.
func logSumExp(x *graph.Node) *graph.Node {
	highest := graph.StopGradient(graph.ReduceAndKeep(x, graph.ReduceMax, 1))
	return graph.Add(highest, graph.Log(graph.ReduceAndKeep(graph.Exp(graph.Sub(x, highest)), graph.ReduceSum, 1)))
}

// byWeights is the last link of the chain rule, from the slopes by inputs·Wᵀ to those by W. GoMLX's
// own would round differently at each number of threads.
func byWeights(slopes, inputs *graph.Node) *graph.Node {
	return backend.Product(graph.Transpose(slopes, 0, 1), inputs, 0)
}

// gainModel is w, the losses and the choice of own modes, as a graph of [bandCost] takes them.
type gainModel struct {
	own, slopes, losses []float32
}

// coldModel has the w and the losses of first-order theory, and a row of own for each class.
func coldModel(l lattice.Lattice, cold lattice.ColdModes, bands Bands) gainModel {
	var m gainModel
	for k := range cold.Frequencies {
		loss := 0.0
		for j, intensity := range cold.Intensities.RawRowView(k) {
			loss += intensity * l.Loss(j) / l.Gamma()
			if intensity < negligible { // and its products would be denormal, which is slow
				intensity = 0
			}
			m.slopes = append(m.slopes, float32(intensity*l.Efficiency(j)))
		}
		m.losses = append(m.losses, float32(loss))
	}
	for class := range bands.Classes() {
		for _, frequency := range cold.Frequencies {
			m.own = append(m.own, ownOrExcluded(bands.Resolves(frequency, class)))
		}
	}
	return m
}

func ownOrExcluded(isOwn bool) float32 {
	if isOwn {
		return 0
	}
	return excluded
}

// The exact graph sees only the highest modes of an image, since the others have no weight in a softmax.
const (
	ownModes     = 12
	rivalModes   = 20
	tangentModes = ownModes + rivalModes
)

// setTangent enters image i into a model for the exact graph. Where nothing lases, no mode resolves the class, or
// more pump would not raise the lasing mode, as at an exceptional point, the image has no cost and no slope.
func (m gainModel) setTangent(i int, s lattice.Spectrum, pump []float64, gamma float64, isOwn func(frequency float64) bool) {
	const unusedLoss = 1e3
	n := len(pump)
	own, losses := m.own[i*tangentModes:][:tangentModes], m.losses[i*tangentModes:][:tangentModes]
	slopes := m.slopes[i*tangentModes*n:][:tangentModes*n]
	reset := func() {
		clear(slopes)
		clear(own)
		for k := range losses {
			losses[k] = unusedLoss
		}
	}
	reset()
	w := make([]float64, n)
	room, slot := map[bool]int{true: ownModes, false: rivalModes}, 0
	for k, e := range s.Modes {
		resolves := isOwn(real(e))
		if room[resolves] == 0 {
			continue
		}
		room[resolves]--
		s.GainSlopes(w, k)
		for j, slope := range w {
			slopes[slot*n+j] = float32(slope)
		}
		own[slot] = ownOrExcluded(resolves)
		losses[slot] = float32((s.Scale*floats.Dot(w, pump) - imag(e)) / gamma)
		slot++
	}
	if room[true] == ownModes || !(losses[0] > 1e-3) {
		reset()
	}
}
