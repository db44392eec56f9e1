package gain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/vector"
)

// pumps is the matrix of each shot's level at each pixel. The binary shots,
// which allow much faster products, are held apart from the grey ones.
type pumps struct {
	pixels int
	grey   [][]float32 // for each shot, the pattern's own levels; nil for a binary shot
	place  []int       // of each shot, among those of its kind

	binaryShots []int
	onOff       [][]uint8 // [pixels, binary shots]
	byPixel     binary    // the same
	byShot      binary    // its transpose

	// greyByPixel has each pixel's levels in 16 bits, two to a word. The lower halves
	// of the words hold the first half of the grey shots, and the upper ones the rest.
	greyShots   []int
	greyByPixel [][]uint32
}

// white is the full level in 16 bits.
const white = math.MaxUint16

func newPumps(shots []Shot, pixels int) *pumps {
	p := &pumps{pixels: pixels, grey: make([][]float32, len(shots)), place: make([]int, len(shots))}
	var rows [][]uint8
	for i, shot := range shots {
		if row, err := shot.Pattern.Binary(); err == nil {
			p.place[i] = len(p.binaryShots)
			p.binaryShots = append(p.binaryShots, i)
			rows = append(rows, row)
		} else {
			p.place[i] = len(p.greyShots)
			p.greyShots = append(p.greyShots, i)
			p.grey[i] = shot.Pattern.Levels()
		}
	}
	if len(rows) > 0 {
		p.onOff = matrix[uint8](pixels, len(rows))
		for place, row := range rows {
			for j, on := range row {
				p.onOff[j][place] = on
			}
		}
		p.byPixel, p.byShot = newBinary(p.onOff), newBinary(rows)
	}
	if words := (len(p.greyShots) + 1) / 2; words > 0 {
		p.greyByPixel = matrix[uint32](pixels, words)
		for place, i := range p.greyShots {
			word, shift := place%words, place/words*16
			for j, level := range p.grey[i] {
				p.greyByPixel[j][word] |= uint32(level*white+0.5) << shift
			}
		}
	}
	return p
}

func (p *pumps) levelAt(shot, pixel int) float64 {
	if p.grey[shot] != nil {
		return float64(p.grey[shot][pixel])
	}
	return float64(p.onOff[pixel][p.place[shot]])
}

// overPixels sets, for each shot, the sum of some values of the pixels times their levels.
func (p *pumps) overPixels(sums, values []float64) {
	for place, sum := range p.byShot.times(values) {
		sums[p.binaryShots[place]] = sum
	}
	if len(p.greyShots) == 0 {
		return
	}
	unit := largest(values) // which keeps single precision in its range
	grey := make([]float32, 2*len(p.greyByPixel[0]))
	for j, value := range values {
		if value != 0 {
			vector.AddScaledHalves(grey, float32(value/unit), p.greyByPixel[j])
		}
	}
	for place, i := range p.greyShots {
		sums[i] = unit / white * float64(grey[place])
	}
}

// overShots gives, for each pixel, the sum of some values of the shots times its levels.
func (p *pumps) overShots(values []float64) []float64 {
	sums := make([]float64, p.pixels)
	if len(p.binaryShots) > 0 {
		own := make([]float64, len(p.binaryShots))
		for place, i := range p.binaryShots {
			own[place] = values[i]
		}
		sums = p.byPixel.times(own)
	}
	if len(p.greyShots) == 0 {
		return sums
	}
	unit := largest(values)
	var factors []float32
	var rows [][]float32
	for _, i := range p.greyShots {
		if values[i] != 0 {
			factors = append(factors, float32(values[i]/unit))
			rows = append(rows, p.grey[i])
		}
	}
	grey := make([]float32, p.pixels)
	vector.AddRows(grey, factors, rows)
	for j, sum := range grey {
		sums[j] += unit * float64(sum)
	}
	return sums
}

func largest(values []float64) float64 { return max(floats.Max(values), -floats.Min(values)) }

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
