package spectra

import (
	"math"
	"testing"
)

func TestAnAddedLineHasItsShapeInTheTailsToo(t *testing.T) {
	shape, l := Shape{Lorentz: 0.4}, line{area: 3, centre: 5, width: 0.3, skew: -0.5}
	axis, light := make([]float64, 1000), make([]float32, 1000)
	for i := range axis {
		axis[i] = float64(i) / 100
	}
	shape.addLine(light, axis, l)
	for i, nm := range axis {
		if want := shape.at(l, nm); math.Abs(float64(light[i])-want) > 1e-6*want {
			t.Fatalf("at %g nm: got %g, want %g", nm, light[i], want)
		}
	}
}
