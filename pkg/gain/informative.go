package gain

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/vector"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Informative picks, of some candidate patterns, those that would teach the model most about its profiles.
//
// A shot that shows a mode measures x·θ with the variance σ², where θ holds the mode's terms and x their slopes.
// Under the posterior's covariance Σ, that lowers the summed variance of the pixels by |Σx|²/(σ² + xᵀΣx).
// The pattern that lowers it by the largest share, summed over the modes, is picked first. Shares, and not amounts,
// keep a few hopeless modes from taking every shot.
// Σ then takes up that shot, and the next is picked. This is a greedy A-optimal design.
func (m *Model) Informative(ctx context.Context, shots []Shot, candidates []pattern.Pump, count int) ([]pattern.Pump, error) {
	if err := m.check(shots); err != nil {
		return nil, err
	}
	l, g, err := m.resume(ctx, shots, 1)
	if err != nil {
		return nil, err
	}
	foreseen := make([]foresight, len(candidates))
	err = parallel.With(ctx, len(candidates), m.newBalance, func(b *balance, c int) error {
		gains := m.gains(candidates[c])
		foreseen[c] = foresight{pump: levels(g.pump(candidates[c])), net: b.netGains(gains), gains: gains}
		return nil
	})
	if err != nil {
		return nil, err
	}
	lessons := make([][]lesson, len(m.Modes))
	err = l.each(ctx, func(r *regression) { lessons[r.mode] = r.lessons(m.Modes[r.mode], foreseen) })
	if err != nil {
		return nil, err
	}

	var picked []pattern.Pump
	taken := make([]bool, len(candidates))
	for range min(count, len(candidates)) {
		values := make([]float64, len(candidates))
		for _, own := range lessons {
			for _, lesson := range own {
				values[lesson.candidate] += lesson.value
			}
		}
		for c := range values {
			if taken[c] {
				values[c] = -1
			}
		}
		best := floats.MaxIdx(values)
		taken[best] = true
		picked = append(picked, candidates[best])
		if err := parallel.For(ctx, len(lessons), func(n int) error { learnFrom(lessons[n], best); return nil }); err != nil {
			return nil, err
		}
	}
	return picked, nil
}

// A foresight is what a model expects of a candidate.
type foresight struct {
	pump       []float64 // of each node of the model's grid
	gains, net []float64 // of each mode
}

// A lesson is what a shot of one candidate would say of one mode.
type lesson struct {
	candidate int
	slopes    []float64 // x
	reach     []float64 // Σx
	variance  float64   // σ², over the chance that the mode is seen at all
	pixels    int       // how many of the terms, from the first, are pixels
	scale     float64   // the inverse of the pixels' summed variance
	value     float64
}

func (l *lesson) evaluate() {
	reach := l.reach[:l.pixels]
	l.value = l.scale * floats.Dot(reach, reach) / (l.variance + floats.Dot(l.slopes, l.reach))
}

// lessons lists the candidates under which the mode may well be seen.
func (r *regression) lessons(mode Mode, foreseen []foresight) (lessons []lesson) {
	const unlikely = 0.2
	working, q, covariance := r.posterior()
	pixels, _ := slices.BinarySearch(working, r.pixels)
	if pixels == 0 {
		return nil
	}
	rows := matrix[float64](len(working), len(working))
	for k, row := range rows {
		for j := range row {
			row[j] = covariance.At(k, j)
		}
	}
	spread := 0.0
	for k := range pixels {
		spread += rows[k][k]
	}
	for c, f := range foreseen {
		net := f.net[r.mode]
		chance := 1 / (1 + math.Exp((r.Limits[r.mode]-net)/(logisticScale*mode.Margin)))
		if !(chance > unlikely) {
			continue
		}
		l := lesson{candidate: c, slopes: make([]float64, len(working)), reach: make([]float64, len(working)), pixels: pixels, scale: 1 / spread}
		exposure := square(max(net, 0))
		for k, term := range working {
			switch {
			case k < pixels:
				l.slopes[k] = f.pump[term] - q.means[k]
			case term < r.bleachingTerm():
				rival := max(f.net[term-r.pixels], 0)
				l.slopes[k] = -rival - q.means[k]
				exposure += square(r.terms[term] * rival)
			}
			vector.AddScaled(l.reach, l.slopes[k], rows[k])
		}
		noise := square(r.noise) * (1 + max(net, 0)/r.typical[r.mode]) / 2
		l.variance = (noise + square(r.scatter)*exposure + square(r.jitter*f.gains[r.mode])/2) / chance
		l.evaluate()
		lessons = append(lessons, l)
	}
	return lessons
}

// learnFrom updates one mode's lessons as if a candidate had been fired.
func learnFrom(lessons []lesson, candidate int) {
	at := slices.IndexFunc(lessons, func(l lesson) bool { return l.candidate == candidate })
	if at < 0 {
		return
	}
	reach := slices.Clone(lessons[at].reach)
	variance := lessons[at].variance + floats.Dot(lessons[at].slopes, reach)
	for k := range lessons {
		l := &lessons[k]
		vector.AddScaled(l.reach, -floats.Dot(l.slopes, reach)/variance, reach)
		l.evaluate()
	}
}
