package gain

import (
	"math"
	"slices"
)

// A table holds shots for a fit. Most modes are dark in most shots, so it lists only the peaks.
type table struct {
	Setup
	*pumps
	shots   []Shot
	floors  []float64 // counts, of each shot, as [Setup.Floor] has it
	ofMode  [][]peak  // the peaks of each mode
	inShot  [][]peak  // the same peaks, by shot
	lasings []float64 // the shots in which each mode lases
	typical []float64 // counts, each mode's mean height when it lases
	age     int       // of the latest shot
	span    float64   // shots from the first to the latest
	times   []float64 // of each shot, from −1 at the first to 0 at the latest
}

// A peak is a height above 0.
type peak struct {
	shot, mode int32
	counts     float32
	clipped    bool
}

func (p peak) height() float64 { return float64(p.counts) }

func newTable(setup Setup, shots []Shot) *table {
	return newPumps(shots, setup.Rows*setup.Cols).table(setup, shots)
}

// table takes shots that have these pumps.
func (p *pumps) table(setup Setup, shots []Shot) *table {
	t := &table{Setup: setup, shots: shots, pumps: p, ofMode: make([][]peak, len(setup.Limits)), inShot: make([][]peak, len(shots))}
	first := math.MaxInt
	var own []peak
	for i, shot := range shots {
		t.floors = append(t.floors, setup.Floor(shot.Pattern))
		own = own[:0]
		for m, height := range shot.Heights {
			if height > 0 {
				found := peak{shot: int32(i), mode: int32(m), counts: height, clipped: shot.isClipped(m)}
				t.ofMode[m] = append(t.ofMode[m], found)
				own = append(own, found)
			}
		}
		t.inShot[i] = slices.Clone(own)
		first, t.age = min(first, shot.Age), max(t.age, shot.Age)
	}
	t.span = float64(t.age-first) + 1
	for _, shot := range shots {
		t.times = append(t.times, float64(shot.Age-t.age)/t.span)
	}
	for m, limit := range t.Limits {
		sum, count := limit, 1.0
		for _, p := range t.ofMode[m] {
			if p.height() >= limit {
				sum += p.height()
				count++
			}
		}
		t.lasings, t.typical = append(t.lasings, count-1), append(t.typical, sum/count)
	}
	return t
}
