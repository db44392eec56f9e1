package spectra

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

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
func (a *Analysis) findMove(run Run) *Break {
	const (
		shortestBlock = 25 // shots
		mostBlocks    = 64
		reach         = 16  // blocks to each side, over which bleaching changes a footprint little
		alike         = 0.9 // about a pixel, under patterns with a grain of five
		certain       = 6   // standard errors, for the largest of many
	)
	blocks := min(len(a.Shots)/shortestBlock, mostBlocks)
	if blocks < 8 {
		return nil
	}
	start := func(block int) int { return block * len(a.Shots) / blocks }
	modes := a.brightestModes()
	footprints := mat.NewDense(blocks, len(modes)*run.Patterns[0].Len(), nil)
	inParallel(blocks, func(block int) {
		from, to := start(block), start(block+1)
		setFootprint(footprints.RawRowView(block), a.Shots[from:to], run.Patterns[from:to], modes)
	})
	products := mat.NewSymDense(blocks, nil)
	inParallel(blocks, func(block int) { // gonum's own product of this kind has neither vectors nor threads
		for other := range block {
			products.SetSym(block, other, floats.Dot(footprints.RawRowView(block), footprints.RawRowView(other)))
		}
	})
	omitShared(products, run.Patterns)
	scatter := pairScatter(products)

	var clearest *Break
	best := float64(certain)
	for split := 2; split <= blocks-2; split++ {
		from, to := max(split-reach, 0), min(split+reach, blocks)
		before, pairsBefore := meanProduct(products, from, split, from, split)
		after, pairsAfter := meanProduct(products, split, to, split, to)
		across, pairsAcross := meanProduct(products, from, split, split, to)
		if !(min(before, after) > max(before, after, 0)/4) {
			continue // one side hardly follows its patterns, which is for the check of order to explain
		}
		within := math.Sqrt(before * after)
		standardError := scatter * math.Sqrt(1/(2*pairsBefore)+1/(2*pairsAfter)+1/pairsAcross)
		significance := (within - across) / standardError
		if across < alike*within && significance > best && run.pumpedAlike(start(from), start(split), start(to)) {
			clearest = &Break{Shot: start(split), Moved: true, Likeness: across / within}
			best = significance
		}
	}
	return clearest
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
func setFootprint(footprint []float64, shots []Reading, patterns []pattern.Pump, modes []int) {
	const enough = 128 // shots
	count := min(len(shots), enough)
	amplitudes := make([][]float64, len(modes))
	for k, m := range modes {
		amplitudes[k] = make([]float64, count)
		for i := range count {
			amplitudes[k][i] = math.Sqrt(float64(shots[i].Heights[m]))
		}
		floats.AddConst(-stat.Mean(amplitudes[k], nil), amplitudes[k])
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
	for i, pump := range patterns[:count] {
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
