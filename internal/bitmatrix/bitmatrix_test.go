package bitmatrix

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func randomFactors(rows, cols int) (bits, transposed []pattern.Binary, strip []float32) {
	random := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	bits, transposed = make([]pattern.Binary, rows), make([]pattern.Binary, cols)
	for r := range rows {
		for c := range cols {
			bit := uint8(random.IntN(2))
			bits[r], transposed[c] = append(bits[r], bit), append(transposed[c], bit)
		}
	}
	for range cols * Width() {
		strip = append(strip, float32(random.NormFloat64()))
	}
	return bits, transposed, strip
}

func TestAProductIsTheSumOfItsTerms(t *testing.T) {
	const centre = 0.3
	var x Matrix // is used again, at smaller sizes too
	for _, size := range [][2]int{{70, 131}, {1, 1}, {5, 32}, {33, 3}, {2, 64}} {
		rows, cols := size[0], size[1]
		bits, transposed, strip := randomFactors(rows, cols)
		product := make([]float32, rows*Width())
		check := func(how string) {
			for i, got := range product {
				want := 0.0
				for c, bit := range bits[i/Width()] {
					want += (float64(bit) - centre) * float64(strip[c*Width()+i%Width()])
				}
				if !(math.Abs(float64(got)-want) < 1e-4) {
					t.Fatalf("%v %s: value %d is %g, want %g", size, how, i, got, want)
				}
				product[i] = float32(math.NaN())
			}
		}
		x.SetRows(bits)
		x.multiplyPlainly(product, strip, centre)
		check("plainly")
		x.Multiply(product, strip, centre)
		check("by rows")
		x.SetColumns(transposed)
		x.Multiply(product, strip, centre)
		check("by columns")
	}
}

func BenchmarkBatch(b *testing.B) {
	bits, _, strip := randomFactors(256, 780)
	var x Matrix
	b.Run("SetColumns", func(b *testing.B) {
		for b.Loop() {
			x.SetColumns(bits)
		}
	})
	b.Run("SetRows", func(b *testing.B) {
		for b.Loop() {
			x.SetRows(bits)
		}
	})
	b.Run("Multiply", func(b *testing.B) {
		x.SetRows(bits)
		product := make([]float32, len(bits)*Width())
		for b.Loop() {
			x.Multiply(product, strip, 0.5)
		}
	})
}
