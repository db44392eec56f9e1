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
