package spectra

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// notchesPerWidth is the number of shifts in a line width for which a model keeps a basis.
const notchesPerWidth = 40

// A model describes a frame as a smooth background plus the table's lines, all shifted alike.
type model struct {
	*detector
	table
	background []column
	bases      sync.Map // notch → func() *basis
}

// padding is the number of zeros that follow a column's values and a fitter's residual,
// beyond their length, so that vectors need not stop short of the end.
const padding = 16

func newPadded(n int) []float64 { return make([]float64, n, n+padding) }

// A column is one term of the model. It is zero outside its samples.
type column struct {
	first  int
	values []float64
	slope  []float64 // of a line: the derivative of values by its centre
	line   int       // the line's place in the table, or one of the constants below
	centre int       // of a line: the sample at its centre
}

// The columns that are not lines.
const (
	backgroundColumn = -1 - iota
	twinColumn
)

func (c *column) end() int { return c.first + len(c.values) }

// of returns the part of a frame that the column covers.
func (c *column) of(y []float64) []float64 { return y[c.first:c.end()] }

// at returns the column's value at any sample.
func (c *column) at(i int) float64 {
	if i < c.first || i >= c.end() {
		return 0
	}
	return c.values[i-c.first]
}

// newModel takes quadratic B-splines for the background, with knots many line widths apart.
func (d *detector) newModel(t table) *model {
	n := float64(len(d.axis))
	pieces := max(int(n/max(8*d.span(), n/24, minPoints)), 1)
	spacing := n / float64(pieces)
	m := &model{detector: d, table: t}
	if len(t.lines) > 0 {
		refined := *d
		refined.width, m.detector = typicalWidth(t.lines), &refined
	}
	for knot := -2; knot < pieces; knot++ {
		c := column{first: max(int(math.Ceil(float64(knot)*spacing)), 0), line: backgroundColumn}
		c.values = newPadded(min(int(math.Ceil(float64(knot+3)*spacing)), len(d.axis)) - c.first)
		for i := range c.values {
			u := math.Abs(float64(c.first+i)/spacing - float64(knot) - 1.5)
			if c.values[i] = 0.75 - u*u; u > 0.5 {
				c.values[i] = (1.5 - u) * (1.5 - u) / 2
			}
		}
		m.background = append(m.background, c)
	}
	for _, nm := range d.fixed {
		c := m.lineColumn(backgroundColumn, nm, m.width)
		c.slope = nil
		m.background = append(m.background, c)
	}
	return m
}

// shapes returns a Gaussian and a Lorentzian of unit height and width, and their
// slopes, at u line widths from the centre.
func shapes(u float64) (gauss, lorentz, gaussSlope, lorentzSlope float64) {
	lorentz = 1 / (1 + 4*u*u)
	if u*u < 9 {
		gauss = math.Exp(-4 * math.Ln2 * u * u)
	}
	return gauss, lorentz, -8 * math.Ln2 * u * gauss, -8 * u * lorentz * lorentz
}

// lineColumn samples a pseudo-Voigt line. Its far wings are left to the background.
func (m *model) lineColumn(index int, centre, width float64) column {
	reach := min(max(math.Sqrt(m.lorentz/1e-3), 2), 16)
	_, edge, _, _ := shapes(reach)
	c := column{first: m.index(centre - reach*width), line: index, centre: m.nearest(centre)}
	n := m.index(centre+reach*width) - c.first
	c.values, c.slope = newPadded(n), make([]float64, n)
	for i := range n {
		g, l, gSlope, lSlope := shapes((m.axis[c.first+i] - centre) / width)
		c.values[i] = g + m.lorentz*(l-edge-g)
		c.slope[i] = -(gSlope + m.lorentz*(lSlope-gSlope)) / width
	}
	return c
}

// twinColumn moves light from a line to its twin, so that the line's own weight is the sum of both.
func (m *model) twinColumn(own, twin column) column {
	c := column{first: min(own.first, twin.first), line: twinColumn}
	c.values = newPadded(max(own.end(), twin.end()) - c.first)
	for i := range c.values {
		c.values[i] = twin.at(c.first+i) - own.at(c.first+i)
	}
	return c
}

// A basis is a model's columns at one shift, ready for least squares. They are
// sorted by their first sample, which makes their Gram matrix banded.
type basis struct {
	shift   float64
	columns []column
	gram    blas64.SymmetricBand
	factor  blas64.TriangularBand
	reach   []int     // the length of each of the factor's rows, up to its last nonzero
	spread  []float64 // of each line's height, under unit noise
}

// basisAt returns the basis nearest to a shift. It is safe from any goroutine.
func (m *model) basisAt(shift float64) *basis {
	notch := math.Round(shift / m.width * notchesPerWidth)
	build, ok := m.bases.Load(int(notch))
	if !ok {
		build, _ = m.bases.LoadOrStore(int(notch), sync.OnceValue(func() *basis {
			shift := notch * m.width / notchesPerWidth
			return newBasis(shift, m.columnsAt(shift))
		}))
	}
	return build.(func() *basis)()
}

func (m *model) columnsAt(shift float64) []column {
	columns := slices.Grow(slices.Clip(m.background), len(m.lines)+1) // a copy
	for i, l := range m.lines {
		centre := l.centre + shift
		if centre < m.axis[0] || centre > m.axis[len(m.axis)-1] {
			continue
		}
		own := m.lineColumn(i, centre, l.width)
		if l.twin != 0 {
			own.slope = nil // its centre wanders, and says nothing of the shift
			columns = append(columns, m.twinColumn(own, m.lineColumn(i, centre+l.twin, l.width)))
		}
		columns = append(columns, own)
	}
	return columns
}

func newBasis(shift float64, columns []column) *basis {
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(a.first, b.first) })
	n, end := len(columns), 0
	b := &basis{shift: shift, columns: columns, reach: make([]int, n), spread: make([]float64, n)}
	for i := range columns {
		for end = max(end, i+1); end < n && columns[end].first < columns[i].end(); {
			end++
		}
		b.reach[i] = end - i
	}
	band := slices.Max(b.reach) - 1
	b.gram = blas64.SymmetricBand{Uplo: blas.Upper, N: n, K: band, Stride: band + 1, Data: make([]float64, n*(band+1))}
	for i := range columns {
		p := &columns[i]
		for j := i; j < n && columns[j].first < p.end(); j++ {
			q := &columns[j]
			shared := min(p.end(), q.end()) - q.first
			b.gram.Data[i*(band+1)+j-i] = floats.Dot(p.values[q.first-p.first:][:shared], q.values[:shared])
		}
	}
	b.factor = b.without(nil, nil)
	scratch := make([]float64, n)
	for i := range columns {
		if columns[i].line >= 0 {
			b.spread[i] = spread(b.factor, i, scratch)
		}
	}
	return b
}

// without returns the Cholesky factor of the Gram matrix with some samples left
// out, which must ascend. It stores the factor in buffer if that has room.
func (b *basis) without(samples []int, buffer []float64) blas64.TriangularBand {
	// A slight ridge keeps the matrix definite where a column has no sample left.
	const ridge = 1e-9
	gram := b.gram
	gram.Data = append(buffer[:0], gram.Data...)
	for i := range b.columns {
		p, row := &b.columns[i], gram.Data[i*gram.Stride:]
		row[0] += ridge * (1 + row[0])
		from, _ := slices.BinarySearch(samples, p.first)
		for _, s := range samples[from:] {
			if s >= p.end() {
				break
			}
			value := p.at(s)
			for j := i; j < gram.N && b.columns[j].first <= s; j++ {
				row[j-i] -= value * b.columns[j].at(s)
			}
		}
	}
	factor, _ := lapack64.Pbtrf(gram)
	return factor
}

// substitute solves UᵀU·x = b in place. It runs for every frame, where Tbsv would
// wait on each division and work through the band's zeros.
func (b *basis) substitute(u blas64.TriangularBand, x []float64) {
	for i, reach := range b.reach {
		row := u.Data[i*u.Stride:][:reach]
		solved, rest := x[i]*(1/row[0]), x[i:][:reach]
		rest[0] = solved
		for j := 1; j < reach; j++ {
			rest[j] -= solved * row[j]
		}
	}
	for i, reach := range slices.Backward(b.reach) {
		row, rest := u.Data[i*u.Stride:][:reach], x[i:][:reach]
		sum := rest[0]
		for j := reach - 1; j > 0; j-- {
			sum -= row[j] * rest[j]
		}
		rest[0] = sum * (1 / row[0])
	}
}

// spread returns √(G⁻¹)ᵢᵢ = |U⁻ᵀeᵢ|, where G = UᵀU.
func spread(u blas64.TriangularBand, i int, scratch []float64) float64 {
	u.N, u.Data = u.N-i, u.Data[i*u.Stride:]
	x := scratch[:u.N]
	clear(x)
	x[0] = 1
	blas64.Tbsv(blas.Trans, u, blas64.Vector{N: u.N, Inc: 1, Data: x})
	return math.Sqrt(floats.Dot(x, x))
}
