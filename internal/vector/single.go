package vector

// The loops in this file work in single precision, for tables that are too large for the cache.

// AddRows adds each row, times its factor, to sum. It takes four at a time, whose reads from memory then overlap.
func AddRows(sum, factors []float32, rows [][]float32) {
	for ; len(rows) >= 4; factors, rows = factors[4:], rows[4:] {
		done := addFourVectors(sum, [4]float32(factors), (*[4][]float32)(rows))
		addPlainRows(sum, factors[:4], rows, done)
	}
	addPlainRows(sum, factors, rows, 0)
}

func addPlainRows(sum, factors []float32, rows [][]float32, from int) {
	for k, factor := range factors {
		for i, value := range rows[k][from:len(sum)] {
			sum[from+i] += factor * value
		}
	}
}

// AddScaledHalves takes each word as two integers of 16 bits. It adds factor
// times the lower ones to the first half of sum, and the upper ones to the second.
func AddScaledHalves(sum []float32, factor float32, words []uint32) {
	lower, upper := sum[:len(words)], sum[len(words):]
	for i := addVectorHalves(lower, upper, factor, words); i < len(words); i++ {
		lower[i] += factor * float32(words[i]&0xffff)
		upper[i] += factor * float32(words[i]>>16)
	}
}

// Gram sets the first rows of the lower triangle of a square matrix to those of XᵀX. The rows
// of both have one width, which is [Padded]. What it leaves in the rest of the square has no meaning.
func Gram(square, x []float32, rows, width int) {
	if !gramVectors(square, x, rows, width) {
		plainGram(square, x, rows, width)
	}
}

func plainGram(square, x []float32, rows, width int) {
	clear(square)
	for ; len(x) > 0; x = x[width:] {
		for k, value := range x[:rows] {
			for j, other := range x[:k+1] {
				square[k*width+j] += value * other
			}
		}
	}
}
