package spectra

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
)

// The unknowns by which the residual around a line is explained.
const (
	byCentre = iota // in line widths
	byWidth         // relative
	byLorentz
	unknowns
)

// evidence is the normal equations of one line's unknowns, summed over frames. The
// last column is the right-hand side.
type evidence [unknowns][unknowns + 1]float64

// refine fits each line's centre and width, and the shape that all share, to a
// sample of the frames. Peaks only hint at those where lines overlap.
func (d *detector) refine(ctx context.Context, frames []frame, lines []line) (table, error) {
	const rounds, sampled = 8, 8
	sample := stretches(frames)
	sample = sample[:min(len(sample), sampled)]
	t := table{lines: lines}
	for range rounds {
		m := d.newModel(t)
		parts := make([][]evidence, len(sample))
		err := parallel.With(ctx, len(sample), m.newFitter, func(f *fitter, s int) error {
			parts[s] = make([]evidence, len(lines))
			for _, fr := range sample[s] {
				f.fit(fr)
				f.weigh(parts[s])
			}
			return nil
		})
		if err != nil {
			return table{}, err
		}
		for _, part := range parts[1:] {
			for i := range part {
				parts[0][i].add(&part[i], 1)
			}
		}
		var moved float64
		if t, moved = d.improve(t, lines, parts[0]); moved < 0.02 {
			break
		}
	}
	return t, nil
}

func (e *evidence) add(other *evidence, weight float64) {
	for j := range e {
		for k := range e[j] {
			e[j][k] += weight * other[j][k]
		}
	}
}

// weigh adds the last fit to the evidence of each line that lased in it.
func (f *fitter) weigh(all []evidence) {
	for i := range f.basis.columns {
		c := &f.basis.columns[i]
		if c.slope == nil {
			continue
		}
		height, clipped := f.height(i)
		if height == 0 {
			continue
		}
		weight := height * height / f.noise.variance(f.fitted[c.centre])
		if clipped {
			weight /= 100 // flanks alone confuse height with width
		}
		all[c.line].add(f.evidenceOf(c, height), weight)
	}
}

// evidenceOf returns the last fit's evidence on one line, as if that were of unit height.
func (f *fitter) evidenceOf(c *column, height float64) *evidence {
	// The frame's own height and offset come first, and are eliminated.
	const own = 2
	var normal [own + unknowns][own + unknowns + 1]float64
	l := f.lines[c.line]
	centre := l.centre + f.basis.shift
	for s, end := f.index(centre-2.5*l.width), f.index(centre+2.5*l.width); s < end; s++ {
		if len(f.masked) > 0 && f.hidden(s) {
			continue
		}
		u := (f.axis[s] - centre) / l.width
		g, lorentz, gSlope, lSlope := shapes(u)
		slope := gSlope + f.lorentz*(lSlope-gSlope)
		row := [...]float64{c.at(s), 1, -slope, -u * slope, lorentz - g, f.residual[s] / height}
		for j := range normal {
			for k := j; k < len(row); k++ {
				normal[j][k] += row[j] * row[k]
			}
		}
	}
	for pivot := range own {
		for j := pivot + 1; j < len(normal); j++ {
			for k := j; k < len(normal[j]); k++ {
				normal[j][k] -= normal[pivot][j] * normal[pivot][k] / (normal[pivot][pivot] + 1e-12)
			}
		}
	}
	var e evidence
	for j := range e {
		copy(e[j][:], normal[own+j][own:])
	}
	return &e
}

// solve returns the step in the first n unknowns and its standard errors, given
// the step in the Lorentzian share if that is not among them.
func (e *evidence) solve(n int, lorentz float64) (step, errs []float64, ok bool) {
	normal, right := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for j := range n {
		for k := j; k < n; k++ {
			normal.SetSym(j, k, e[j][k])
		}
		right.SetVec(j, e[j][unknowns]-lorentz*e[j][byLorentz])
	}
	var (
		factor  mat.Cholesky
		inverse mat.SymDense
		x       mat.VecDense
	)
	if !factor.Factorize(normal) || factor.InverseTo(&inverse) != nil {
		return nil, nil, false
	}
	x.MulVec(&inverse, right)
	for j := range n {
		errs = append(errs, math.Sqrt(inverse.At(j, j)))
	}
	return x.RawVector().Data, errs, true
}

// improve takes one Gauss–Newton step from a table whose lines began at start. A line
// with little evidence keeps its centre, and takes the others' width. It also
// returns the largest change, in line widths or as a share.
func (d *detector) improve(t table, start []line, all []evidence) (next table, moved float64) {
	next = table{lines: slices.Clone(t.lines), lorentz: t.lorentz}
	var votes []vote
	for i := range all {
		if step, errs, ok := all[i].solve(unknowns, 0); ok {
			votes = append(votes, vote{step[byLorentz], 1 / errs[byLorentz]})
		}
	}
	if len(votes) > 0 {
		next.lorentz = min(max(t.lorentz+weightedMedian(votes), 0), 1)
	}
	moved = math.Abs(next.lorentz - t.lorentz)

	var widths []float64
	var unsure []*line
	for i := range all {
		l := &next.lines[i]
		step, errs, ok := all[i].solve(byLorentz, next.lorentz-t.lorentz)
		if !ok || errs[byWidth] > 0.03 {
			unsure = append(unsure, l)
			continue
		}
		l.centre = min(max(l.centre+step[byCentre]*l.width, start[i].centre-d.width/3), start[i].centre+d.width/3)
		l.width = min(max(l.width*(1+step[byWidth]), d.width/2), 2.5*d.width)
		moved = max(moved, math.Abs(l.centre-t.lines[i].centre)/d.width, math.Abs(l.width-t.lines[i].width)/d.width)
		widths = append(widths, l.width)
	}
	if len(widths) > 0 {
		typical := statistic.Median(widths)
		for _, l := range unsure {
			l.width = typical
		}
	}
	return next, moved
}
