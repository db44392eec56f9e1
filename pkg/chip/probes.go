package chip

import "math/rand/v2"

// mostLit is the most cavities that a probe pumps.
const mostLit = 4

// Probes returns the pumps with which to calibrate a chip, each a level for every cavity. A probe lights
// one to four cavities, the first of them fully and the others in grey. The cavities take turns, so that
// all are lit about equally often in any run of probes.
func Probes(cavities, count, seed int) [][]float64 {
	const dimmest = 0.5
	rng := rand.New(rand.NewPCG(uint64(seed), probeStream))
	probes := make([][]float64, count)
	var waiting []int
	for s := range probes {
		probes[s] = make([]float64, cavities)
		for turn := range 1 + s%mostLit {
			if len(waiting) == 0 {
				waiting = rng.Perm(cavities)
			}
			level := 1.0
			if turn > 0 {
				level = dimmest + (1-dimmest)*rng.Float64()
			}
			probes[s][waiting[0]] = max(probes[s][waiting[0]], level)
			waiting = waiting[1:]
		}
	}
	return probes
}

// The streams of random numbers.
const (
	probeStream = iota
	startStream
	restartStream
)
