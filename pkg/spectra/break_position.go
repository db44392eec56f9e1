package spectra

import (
	"cmp"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// findMove returns the clearest place from which the modes answer to other pixels, or nil.
//
// The run is cut into blocks, and each gives a footprint: the covariance of every mode's amplitude with every pixel.
// The product of two blocks' footprints holds no noise's own square. So its means over the pairs before a place,
// after it and across it give the cosine between the true footprints on the two sides:
//
//	likeness = across/√(before·after)
//
// Near copies of a pattern do share their noise, so blocks that hold such copies look more alike than the rest.
// A laser that cannot move shows that too. Where it does, the products of blocks that lie close in time are left out,
// ever more of them, until one laser shows a move and the other does not, or neither does.
func (a *Analysis) findMove(run Run) *Break {
	const (
		shortestBlock = 25 // shots
		mostBlocks    = 64
		beyondStill   = 4   // a move's fall is so many times the still laser's
		otherDesigns  = 2.5 // standard errors, from which the patterns may favour other modes on the two sides
	)
	blocks := min(len(a.Shots)/shortestBlock, mostBlocks)
	if blocks < 8 {
		return nil
	}
	start := func(block int) int { return block * len(a.Shots) / blocks }
	modes := a.brightestModes()
	products := footprintProducts(run.Patterns, blocks, len(modes), func(k, shot int) float64 {
		return math.Sqrt(float64(a.Shots[shot].Heights[modes[k]]))
	})
	stillProducts := sync.OnceValue(func() *mat.SymDense {
		return footprintProducts(run.Patterns, blocks, len(modes), stillLaser(len(modes), run.Patterns))
	})
	for gap := 1; gap <= footprintReach; gap *= 2 {
		seemCopied := false
		for _, s := range unlikeSides(products) {
			if s.fall() < beyondStill*compareSides(stillProducts(), s.split).fall() {
				seemCopied = true
				continue
			}
			from, split, to := start(s.from), start(s.split), start(s.to)
			if run.pumpedAlike(from, split, to) && patternsDiffer(run.Patterns[from:to], split-from) < otherDesigns {
				return &Break{Shot: split, Moved: true, Likeness: s.likeness()}
			}
		}
		if !seemCopied {
			break
		}
		omitNeighbours(products, gap)
		omitNeighbours(stillProducts(), gap)
	}
	return nil
}

// footprintReach is the blocks to each side of a place that are compared. Bleaching changes a footprint little over so many.
const footprintReach = 16

// unlikeSides lists the places at which the footprints clearly change, the clearest first.
func unlikeSides(products *mat.SymDense) []twoSides {
	const (
		alike   = 0.9 // about a pixel, under patterns with a grain of five
		certain = 6   // standard errors, for the largest of many
	)
	scatter := pairScatter(products)
	significance := func(s twoSides) float64 { return s.fall() / (scatter * s.uncertainty) }
	var unlike []twoSides
	for split := 2; split <= products.SymmetricDim()-2; split++ {
		s := compareSides(products, split)
		if !(min(s.before, s.after) > max(s.before, s.after, 0)/4) {
			continue // one side hardly follows its patterns, which is for the check of order to explain
		}
		if s.likeness() < alike && significance(s) > certain {
			unlike = append(unlike, s)
		}
	}
	slices.SortStableFunc(unlike, func(s, t twoSides) int { return cmp.Compare(significance(t), significance(s)) })
	return unlike
}

// twoSides holds the mean products of the footprints around a place.
type twoSides struct {
	from, split, to       int // blocks
	before, after, across float64
	uncertainty           float64 // the standard error of the fall, over the scatter of one product
}

func compareSides(products *mat.SymDense, split int) twoSides {
	from, to := max(split-footprintReach, 0), min(split+footprintReach, products.SymmetricDim())
	before, pairsBefore := meanProduct(products, from, split, from, split)
	after, pairsAfter := meanProduct(products, split, to, split, to)
	across, pairsAcross := meanProduct(products, from, split, split, to)
	return twoSides{
		from: from, split: split, to: to, before: before, after: after, across: across,
		uncertainty: math.Sqrt(1/(2*pairsBefore) + 1/(2*pairsAfter) + 1/pairsAcross),
	}
}

func (s twoSides) within() float64   { return math.Sqrt(max(s.before, 0) * max(s.after, 0)) }
func (s twoSides) likeness() float64 { return s.across / s.within() }
func (s twoSides) fall() float64     { return s.within() - s.across }

// An amplitudeFunc gives a mode's amplitude in a shot.
type amplitudeFunc func(mode, shot int) float64

// stillLaser has modes whose amplitudes are sums of the pixels, with random weights that never change.
func stillLaser(modes int, patterns []pattern.Pump) amplitudeFunc {
	random := rand.New(rand.NewPCG(1, 1))
	weights := mat.NewDense(modes, patterns[0].Len(), nil)
	weights.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, weights)
	return func(mode, shot int) float64 {
		sum, row := 0.0, weights.RawRowView(mode)
		for pixel, level := range patterns[shot].Levels() {
			sum += row[pixel] * float64(level)
		}
		return sum
	}
}

// footprintProducts cuts a run into blocks, and gives the product of the footprints of every two that share no pattern.
func footprintProducts(patterns []pattern.Pump, blocks, modes int, amplitude amplitudeFunc) *mat.SymDense {
	const enough = 128 // shots of a block
	footprints := mat.NewDense(blocks, modes*patterns[0].Len(), nil)
	inParallel(blocks, func(block int) {
		from, to := block*len(patterns)/blocks, (block+1)*len(patterns)/blocks
		to = min(to, from+enough)
		amplitudes := make([][]float64, modes)
		for mode := range amplitudes {
			for shot := from; shot < to; shot++ {
				amplitudes[mode] = append(amplitudes[mode], amplitude(mode, shot))
			}
		}
		setFootprint(footprints.RawRowView(block), amplitudes, patterns[from:to])
	})
	products := mat.NewSymDense(blocks, nil)
	inParallel(blocks, func(block int) { // gonum's own product of this kind has neither vectors nor threads
		for other := range block {
			products.SetSym(block, other, floats.Dot(footprints.RawRowView(block), footprints.RawRowView(other)))
		}
	})
	omitShared(products, patterns)
	return products
}

// brightestModes returns the dozen modes with the most light, which are enough to show a move.
func (a *Analysis) brightestModes() []int {
	const most = 12
	modes, light := make([]int, len(a.Wavelengths)), make([]float64, len(a.Wavelengths))
	for m := range modes {
		modes[m] = m
	}
	for _, shot := range a.Shots {
		for m, height := range shot.Heights {
			light[m] += math.Sqrt(float64(height))
		}
	}
	slices.SortStableFunc(modes, func(m, k int) int { return cmp.Compare(light[k], light[m]) })
	return modes[:min(most, len(modes))]
}

// setFootprint fills in a block's footprint, a mode after another. Each mode is scaled by its own
// scatter, so that one which fades keeps its footprint. The pattern's mean level is left out, since all modes answer to that.
func setFootprint(footprint []float64, amplitudes [][]float64, patterns []pattern.Pump) {
	for _, amplitude := range amplitudes {
		floats.AddConst(-stat.Mean(amplitude, nil), amplitude)
	}
	usual := stat.PopStdDev(slices.Concat(amplitudes...), nil)
	if usual == 0 {
		return
	}
	for _, amplitude := range amplitudes {
		floats.Scale(1/(stat.PopStdDev(amplitude, nil)+usual/3), amplitude)
	}
	pixels := patterns[0].Len()
	levels := make([]float64, pixels)
	for i, pump := range patterns {
		clear(levels)
		pump.AddTo(levels)
		floats.AddConst(-pump.Mean(), levels)
		for k, amplitude := range amplitudes {
			floats.AddScaled(footprint[k*pixels:][:pixels], amplitude[i], levels)
		}
	}
}

// omitShared sets to NaN the products of blocks that have a pattern in common, and so some noise. Each block has with itself.
func omitShared(products *mat.SymDense, patterns []pattern.Pump) {
	seed, blocks := maphash.MakeSeed(), products.SymmetricDim()
	holders := map[uint64][]int{}
	for block := range blocks {
		for _, pump := range patterns[block*len(patterns)/blocks : (block+1)*len(patterns)/blocks] {
			hash := pump.Hash(seed)
			if slices.Contains(holders[hash], block) {
				continue
			}
			holders[hash] = append(holders[hash], block)
			for _, other := range holders[hash] {
				products.SetSym(block, other, math.NaN())
			}
		}
	}
}

// omitNeighbours sets to NaN the products of blocks that are at most gap blocks apart.
func omitNeighbours(products *mat.SymDense, gap int) {
	for block := range products.SymmetricDim() {
		for other := max(block-gap, 0); other < block; other++ {
			products.SetSym(block, other, math.NaN())
		}
	}
}

// meanProduct is the mean product of two blocks, one from each range, and how many ordered pairs there are.
func meanProduct(products *mat.SymDense, fromRow, toRow, fromColumn, toColumn int) (mean, pairs float64) {
	for row := fromRow; row < toRow; row++ {
		for column := fromColumn; column < toColumn; column++ {
			if !math.IsNaN(products.At(row, column)) {
				mean += products.At(row, column)
				pairs++
			}
		}
	}
	return mean / pairs, pairs
}

// pairScatter is the standard deviation of a product, less what each of its blocks brings to all its products.
// That part cancels in the difference of the means.
func pairScatter(products *mat.SymDense) float64 {
	n := products.SymmetricDim()
	means := make([]float64, n)
	for block := range means {
		means[block], _ = meanProduct(products, block, block+1, 0, n)
	}
	var residuals []float64
	for row := range n {
		for column := range row {
			if residual := products.At(row, column) - means[row] - means[column]; !math.IsNaN(residual) {
				residuals = append(residuals, residual)
			}
		}
	}
	return stat.StdDev(residuals, nil)
}
