package chip

import (
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
)

// lineParts counts the real numbers of a line: Re ε, Im ε, Re w and Im w, in that order.
const lineParts = 4

// degreesOfFreedom is ν of Student's distribution, which gives little weight to residuals beyond √ν.
const degreesOfFreedom = 25

// The inputs of the graphs, for a batch of shots. The first graph takes those before inSlopes.
const (
	inLines       = iota // [shot, part, mode]
	inDetector           // [detectorSize]
	inFrequencies        // [bin]
	inSpreads            // [bin]
	inBroadening         // a scalar
	inGains              // [shot]: G·Σp
	inCounts             // [shot, bin]
	inPrecisions         // [shot, bin]
	inSlopes             // [shot, part·mode, rate]
	inLit                // [shot, lit, unknown]: 1 at the efficiency of each cavity that the shot pumps
	inputCount
)

// binModel is the light in each bin. Every bin has its own copy of the lines and of the detector, so
// that the gradient of one sum by the copies holds the slopes of all the bins apart.
type binModel struct {
	lines    []*graph.Node // for each part, [shot, bin, mode]
	detector []*graph.Node // for each unknown, [shot, bin, 1]
	counts   *graph.Node   // [shot, bin]
	residual *graph.Node   // [shot, bin], in standard deviations
}

func newBinModel(in []*graph.Node) binModel {
	shots, bins := in[inCounts].Shape().Dim(0), in[inCounts].Shape().Dim(1)
	var m binModel
	for _, part := range graph.Split(in[inLines], 1, lineParts) {
		m.lines = append(m.lines, graph.BroadcastToDims(part, shots, bins, part.Shape().Dim(2)))
	}
	for _, unknown := range graph.Split(in[inDetector], 0, detectorSize) {
		m.detector = append(m.detector, graph.BroadcastToDims(graph.Reshape(unknown, 1, 1, 1), shots, bins, 1))
	}
	density := m.density(graph.Reshape(in[inFrequencies], 1, bins, 1), graph.Reshape(in[inSpreads], 1, bins, 1), in[inBroadening])
	light := graph.Mul(graph.Exp(m.detector[logBrightness]), density)
	background := graph.Add(m.detector[bias], graph.Mul(m.detector[luminescence], graph.Reshape(in[inGains], shots, 1, 1)))
	m.counts = graph.Reshape(graph.Add(light, background), shots, bins)
	m.residual = graph.Mul(graph.Sub(m.counts, in[inCounts]), in[inPrecisions])
	return m
}

// density is Σ Re i·w/z over the modes, for z = x + iy = f − ε + iρ/2. The bin's width and the
// spectrometer's blur add up to a variance v, which the mean of two points at ±√v stands for:
//
//	Re i·w·z/(z² − v) = (Re w·y·(|z|² + v) − Im w·x·(|z|² − v))/((|z|² + v)² − 4v·x²).
func (m binModel) density(frequencies, spreads, broadening *graph.Node) *graph.Node {
	frequency, netGain, weightRe, weightIm := m.lines[0], m.lines[1], m.lines[2], m.lines[3]
	v := graph.Add(spreads, m.detector[blur])
	resolution := graph.Add(graph.Exp(m.detector[logResolution]), broadening)
	x := graph.Sub(frequencies, frequency)
	y := graph.Sub(graph.MulScalar(resolution, 0.5), netGain)
	xSquared := graph.Square(x)
	norm := graph.Add(xSquared, graph.Square(y))
	above, below := graph.Add(norm, v), graph.Sub(norm, v)
	numerator := graph.Sub(graph.Mul(graph.Mul(weightRe, y), above), graph.Mul(graph.Mul(weightIm, x), below))
	denominator := graph.Sub(graph.Square(above), graph.Mul(graph.MulScalar(v, 4), xSquared))
	return graph.ReduceAndKeep(graph.Div(numerator, denominator), graph.ReduceSum, 2)
}

// countsGraph gives the counts that the model expects, [shot, bin].
func countsGraph(in []*graph.Node) []*graph.Node { return []*graph.Node{newBinModel(in).counts} }

// normalGraph gives the normal equations of the residuals r, each with its weight ν/(ν + r²). For their
// Jacobian J, and its columns L that belong to a shot's flickers, the outputs are JᵀJ and Jᵀr over
// the whole batch, and LᵀJ and Lᵀr for each shot.
func normalGraph(in []*graph.Node) []*graph.Node {
	m := newBinModel(in)
	rootWeight := graph.StopGradient(graph.Rsqrt(graph.OnePlus(graph.DivScalar(graph.Square(m.residual), degreesOfFreedom))))
	residual := graph.Mul(m.residual, rootWeight)
	slopes := autodiff.Gradient(graph.ReduceAllSum(residual), append(m.lines, m.detector...)...)

	byRates := graph.Einsum("sbl,slr->sbr", graph.Concatenate(slopes[:lineParts], 2), in[inSlopes])
	jacobian := graph.Concatenate(append([]*graph.Node{byRates}, slopes[lineParts:]...), 2)
	byFlickers := graph.Einsum("sbu,sfu->sbf", jacobian, in[inLit])
	rows := graph.Reshape(jacobian, -1, jacobian.Shape().Dim(2))
	return []*graph.Node{
		graph.Einsum("ru,rv->uv", rows, rows),
		graph.Einsum("ru,r->u", rows, graph.Reshape(residual, -1)),
		graph.Einsum("sbf,sbu->sfu", byFlickers, jacobian),
		graph.Einsum("sbf,sb->sf", byFlickers, residual),
	}
}
