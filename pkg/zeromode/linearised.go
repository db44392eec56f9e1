package zeromode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// linearised holds the spectra of a batch to first order in the pump, in units of γ.
type linearised struct {
	images, cavities int

	scale    []float64 // [image]: α
	lead     []float64 // [image, cavity]: w/(w·p), for the lasing mode's slopes w
	gains    []float64 // [image, mode]: Im ε
	jacobian []float64 // [image, mode, cavity]: ∂(Im ε)/∂g
	sets     []float64 // [image, set, mode]: 0 or excluded, for the selected modes and the others
	labels   []float64 // [image, set]: y and −y
	rounding []float64 // [image, cavity]: as in a shot
	flicker  []float64 // [image, cavity]
}

// excluded is a logit that has no weight.
const excluded = -1e30

// reset makes room for a batch, with every entry 0.
func (l *linearised) reset(images, n int) {
	l.images, l.cavities = images, n
	for _, part := range l.parts() {
		size := part.shape.Size()
		*part.values = slices.Grow((*part.values)[:0], size)[:size]
		clear(*part.values)
	}
}

func (l *linearised) parts() []array[float64] {
	b, n := l.images, l.cavities
	return []array[float64]{
		newArray(&l.scale, b, 1), newArray(&l.lead, b, n), newArray(&l.gains, b, n),
		newArray(&l.jacobian, b, n, n), newArray(&l.sets, b, 2, n), newArray(&l.labels, b, 2, 1),
		newArray(&l.rounding, b, n), newArray(&l.flicker, b, n),
	}
}

// set enters image i. A blank pump is left at zero: it has a fixed cost and no slope.
func (l *linearised) set(i int, c Classifier, shown shot, s lattice.Spectrum, label bool) {
	if len(s.Modes) == 0 {
		return
	}
	n, pump := l.cavities, shown.pump
	row := func(of []float64, index int) []float64 { return of[index*n : (index+1)*n] }
	copy(row(l.rounding, i), shown.rounding)
	copy(row(l.flicker, i), shown.flicker)
	l.scale[i] = s.Scale / c.Lattice.Gamma()
	l.labels[2*i], l.labels[2*i+1] = sign(label), -sign(label)
	for k, e := range s.Modes {
		l.gains[i*n+k] = imag(e) / c.Lattice.Gamma()
		s.GainSlopes(row(l.jacobian, i*n+k), k)
	}
	// At an exceptional point w·p can vanish, and α is then held fixed.
	if w := row(l.jacobian, i*n); floats.Dot(w, pump) > 1e-6*floats.Max(pump) {
		floats.ScaleTo(row(l.lead, i), 1/floats.Dot(w, pump), w)
	}
	divide(row(l.sets, 2*i), row(l.sets, 2*i+1), s.Modes, c.Delta)

	// A stand-in for the wanted set would give the wrong answer if it lased. So it pays
	// for its distance from the band's edge, and training draws it across.
	wanted := row(l.sets, 2*i+1)
	if label {
		wanted = row(l.sets, 2*i)
	}
	for k, e := range s.Modes {
		if distance := sign(label) * (math.Abs(real(e)) - c.Delta); wanted[k] != excluded && distance > 0 {
			slopes := make([]float64, n)
			s.FrequencySlopes(slopes, k)
			l.gains[i*n+k] -= distance / c.Lattice.Gamma()
			floats.AddScaled(row(l.jacobian, i*n+k), -sign(label)*math.Copysign(1, real(e)), slopes)
		}
	}
}

// divide excludes each mode from one of the two sets. Where a set would be empty,
// the modes nearest to the band's edge make it up. If that is all of them, they
// are in both, and the gap is 0.
func divide(selected, others []float64, modes []complex128, delta float64) {
	inmost, outmost := math.Inf(1), 0.0
	for _, e := range modes {
		inmost, outmost = min(inmost, math.Abs(real(e))), max(outmost, math.Abs(real(e)))
	}
	if inmost == outmost {
		return
	}
	for k, e := range modes {
		if offset := math.Abs(real(e)); offset <= max(delta, inmost) && offset < outmost {
			others[k] = excluded
		} else {
			selected[k] = excluded
		}
	}
}
