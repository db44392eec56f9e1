package chip

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// The detector's unknowns, in order.
const (
	logBrightness = iota // of the counts for a spectral density of 1
	bias                 // the counts in the dark
	luminescence         // the counts, at every wavelength, for a unit of gain
	logResolution        // of the width of the spectrometer's Lorentzian
	blur                 // the variance of the rest of its instrument function
	detectorSize
)

// layout places the unknowns that all shots share in one vector. The rates come first, in the order of
// [emission.Spontaneous.Slopes]: detunings, and the logarithms of losses, efficiencies and couplings.
type layout struct{ cavities, bonds int }

func (l layout) rates() int { return 3*l.cavities + l.bonds }
func (l layout) size() int  { return l.rates() + detectorSize }

// efficiencyAt is the place of one cavity's efficiency, whose slopes are those of its flicker too.
func (l layout) efficiencyAt(cavity int) int { return 2*l.cavities + cavity }

func (l layout) detunings(x []float64) []float64    { return x[:l.cavities] }
func (l layout) losses(x []float64) []float64       { return x[l.cavities : 2*l.cavities] }
func (l layout) efficiencies(x []float64) []float64 { return x[2*l.cavities : 3*l.cavities] }
func (l layout) couplings(x []float64) []float64    { return x[3*l.cavities : l.rates()] }
func (l layout) detector(x []float64) []float64     { return x[l.rates():] }

// latticeAt is the design with other detunings, and with its other rates multiplied by the exponentials of x.
func (l layout) latticeAt(design lattice.Lattice, x []float64) lattice.Lattice {
	cavities, bonds := design.CavityList(), design.Bonds()
	for j := range cavities {
		cavities[j].Detuning = l.detunings(x)[j]
		cavities[j].Loss *= math.Exp(l.losses(x)[j])
		cavities[j].Efficiency *= math.Exp(l.efficiencies(x)[j])
	}
	for b := range bonds {
		bonds[b].Kappa *= math.Exp(l.couplings(x)[b])
	}
	return lattice.New(cavities, bonds)
}

// prior is a normal distribution of the shared unknowns. It is wide, and holds only what no spectrum shows.
type prior struct {
	mean      []float64
	precision *mat.SymDense
}

// newPrior is centred on x. Its scales are a lattice's typical rate and loss, and the light's typical count.
func (l layout) newPrior(x []float64, rate, gamma, count float64) prior {
	const logWidth = 0.5
	widths := make([]float64, l.size())
	for i := range widths {
		widths[i] = logWidth
	}
	for j := range l.cavities {
		l.detunings(widths)[j] = rate
	}
	detector := l.detector(widths)
	detector[logBrightness] = 10
	detector[bias] = 10 * count
	detector[luminescence] = 10 * count / gamma
	detector[logResolution] = 2
	detector[blur] = gamma * gamma

	p := prior{mean: x, precision: mat.NewSymDense(l.size(), nil)}
	for i, width := range widths {
		p.precision.SetSym(i, i, 1/(width*width))
	}
	// The efficiencies' common factor also turns the gain reading into a rate, so it is all but free.
	common := mat.NewVecDense(l.size(), nil)
	for j := range l.cavities {
		common.SetVec(l.efficiencyAt(j), 1)
	}
	p.precision.SymRankOne(p.precision, -0.999/(logWidth*logWidth*float64(l.cavities)), common)
	return p
}

// at returns the prior's part of the cost, and that part's gradient.
func (p prior) at(x []float64) (cost float64, gradient *mat.VecDense) {
	var departure mat.VecDense
	departure.SubVec(mat.NewVecDense(len(x), x), mat.NewVecDense(len(x), p.mean))
	gradient = mat.NewVecDense(len(x), nil)
	gradient.MulVec(p.precision, &departure)
	return mat.Dot(gradient, &departure) / 2, gradient
}

// Flicker is the relative standard deviation of the pump's gain from shot to shot.
type Flicker struct {
	Shared float64 // of what all cavities share, beyond what a gain reading tells
	Own    float64 // of each cavity alone
}

// precision is the inverse of the covariance Own²·I + Shared²·11ᵀ, for a shot with so many lit cavities.
func (f Flicker) precision(lit int) *mat.SymDense {
	own, shared := f.Own*f.Own, f.Shared*f.Shared
	p := mat.NewSymDense(lit, nil)
	for a := range lit {
		for b := range a + 1 {
			p.SetSym(a, b, -shared/(own*(own+float64(lit)*shared)))
		}
		p.SetSym(a, a, p.At(a, a)+1/own)
	}
	return p
}

// cost is the prior's part of it for one shot's flickers.
func (f Flicker) cost(flickers []float64) float64 {
	u := mat.NewVecDense(len(flickers), flickers)
	return mat.Inner(u, f.precision(len(flickers)), u) / 2
}
