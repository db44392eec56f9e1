package gain

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/vector"
)

// pumps is the matrix of each shot's level at each pixel. The binary shots, which allow much faster
// products, are held apart from the grey ones. In the binary forms a grey shot counts as dark.
type pumps struct {
	pixels  [][]uint8   // [pixels, shots]
	byPixel binary      // the same
	byShot  binary      // its transpose
	grey    [][]float64 // [shots, pixels]; nil for a binary shot
}

func newPumps(shots []Shot, pixels int) pumps {
	p := pumps{pixels: matrix[uint8](pixels, len(shots)), grey: make([][]float64, len(shots))}
	rows, dark := make([][]uint8, len(shots)), make([]uint8, pixels)
	for i, shot := range shots {
		row, err := shot.Pattern.Binary()
		if err != nil {
			row, p.grey[i] = dark, levels(shot.Pattern)
		}
		rows[i] = row
		for j, on := range row {
			p.pixels[j][i] = on
		}
	}
	p.byPixel, p.byShot = newBinary(p.pixels), newBinary(rows)
	return p
}

func (p pumps) levelAt(shot, pixel int) float64 {
	if p.grey[shot] != nil {
		return p.grey[shot][pixel]
	}
	return float64(p.pixels[pixel][shot])
}

// overPixels gives, for each shot, the sum of some values of the pixels times their levels.
func (p pumps) overPixels(values []float64) []float64 {
	sums := p.byShot.times(values)
	for i, levels := range p.grey {
		if levels != nil {
			sums[i] = floats.Dot(levels, values)
		}
	}
	return sums
}

// overShots gives, for each pixel, the sum of some values of the shots times its levels.
func (p pumps) overShots(values []float64) []float64 {
	sums := p.byPixel.times(values)
	for i, levels := range p.grey {
		if levels != nil && values[i] != 0 {
			vector.AddScaled(sums, values[i], levels)
		}
	}
	return sums
}

// A binary is a matrix of 0 and 1. A byte holds eight columns of a row, so a product
// takes one look-up for each of them, in a table of the 256 sums that they can pick.
type binary struct {
	rows   int
	groups [][][4]uint8 // [columns/32, rows]
}

func newBinary(rows [][]uint8) binary {
	b := binary{len(rows), matrix[[4]uint8]((len(rows[0])+31)/32, len(rows))}
	for i, row := range rows {
		for j, on := range row {
			b.groups[j/32][i][j/8%4] |= on << (j % 8)
		}
	}
	return b
}

// times returns the product with a vector.
func (b binary) times(x []float64) []float64 {
	product := make([]float64, b.rows)
	var sums [4][256]float64
	for g, picks := range b.groups {
		values := x[32*g : min(32*g+32, len(x))]
		if !slices.ContainsFunc(values, func(value float64) bool { return value != 0 }) {
			continue
		}
		for j, value := range values {
			known := 1 << (j % 8)
			with := sums[j/8][known:][:known]
			for k, without := range sums[j/8][:len(with)] {
				with[k] = without + value
			}
		}
		for i := range product {
			pick := &picks[i]
			product[i] += (sums[0][pick[0]] + sums[1][pick[1]]) + (sums[2][pick[2]] + sums[3][pick[3]])
		}
	}
	return product
}

func matrix[T any](rows, cols int) [][]T {
	return slices.Collect(slices.Chunk(make([]T, rows*cols), cols))
}
