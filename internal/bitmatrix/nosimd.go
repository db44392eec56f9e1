//go:build !goexperiment.simd

package bitmatrix

// Width is the number of columns in a strip.
func Width() int { return 16 }

// Multiply sets product to (X − centre)·strip. Both have rows of [Width] values, one after another.
func (x *Matrix) Multiply(product, strip []float32, centre float32) {
	x.multiplyPlainly(product, strip, centre)
}
