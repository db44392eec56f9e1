//go:build goexperiment.simd

package emission

import (
	"simd"

	"github.com/laseflow/laseflow/internal/vector"
)

// These are the loops of nosimd.go, a vector at a time.

func laneCount() int { return simd.VectorBitSize() / 64 }

func load(from *lanes) simd.Float64s { return simd.LoadFloat64s(from[:]) }

func couple(turns []turn) {
	for i := range turns {
		t := &turns[i]
		if t.within {
			vector.Leave()
			t.applyByLane()
			continue
		}
		p, q, sin, cos := t.p, t.q, load(&t.sin), load(&t.cos)
		pr, pi, qr, qi := load(p.re), load(p.im), load(q.re), load(q.im)
		cos.MulAdd(qr, sin.Mul(pi)).Store(q.re[:])
		cos.Mul(qi).Sub(sin.Mul(pr)).Store(q.im[:])
		// Idle lanes of q may reach into p, so p is stored last.
		cos.MulAdd(pr, sin.Mul(qi)).Store(p.re[:])
		cos.Mul(pi).Sub(sin.Mul(qr)).Store(p.im[:])
	}
}

func amplify(groups []group) {
	one, six, twelve := simd.BroadcastFloat64s(1), simd.BroadcastFloat64s(6), simd.BroadcastFloat64s(12)
	for i := range groups {
		g := &groups[i]
		re, im, gain, loss := load(g.re), load(g.im), load(&g.gain), load(&g.loss)
		now := re.MulAdd(re, im.Mul(im))
		x := gain.Div(one.Add(now)).Sub(loss)
		x = gain.Div(now.MulAdd(one.Add(x), one)).Sub(loss)
		growth := x.MulAdd(x.Add(six), twelve).Div(x.MulAdd(x.Sub(six), twelve))
		sin, cos := load(&g.sin), load(&g.cos)
		growth.Mul(cos.Mul(re).Sub(sin.Mul(im))).Store(g.re[:])
		growth.Mul(cos.MulAdd(im, sin.Mul(re))).Store(g.im[:])
	}
}

func combine(sum, factors, table []float64) {
	var zero simd.Float64s
	width, lanes := len(sum), laneCount()
	for i := 0; i < width; i += 4 * lanes {
		a, b, c, d := zero, zero, zero, zero
		for k, factor := range factors {
			by, row := simd.BroadcastFloat64s(factor), table[k*width+i:][:4*lanes]
			a = by.MulAdd(simd.LoadFloat64s(row), a)
			b = by.MulAdd(simd.LoadFloat64s(row[lanes:]), b)
			c = by.MulAdd(simd.LoadFloat64s(row[2*lanes:]), c)
			d = by.MulAdd(simd.LoadFloat64s(row[3*lanes:]), d)
		}
		a.Store(sum[i:])
		b.Store(sum[i+lanes:])
		c.Store(sum[i+2*lanes:])
		d.Store(sum[i+3*lanes:])
	}
	vector.Leave()
}
