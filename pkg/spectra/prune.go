package spectra

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// prune removes the tracks that turn out to be no lines of their own, and hands their lines in the readouts to others.
func (l *Lines) prune(shots []frame, readouts []readout, width float64) {
	lit, resolved := make([][]bool, len(l.Tracks)), make([]float64, len(l.Tracks))
	for t := range lit {
		lit[t] = make([]bool, len(shots))
	}
	for i, out := range readouts {
		for j, seen := range out.lines {
			if seen.track == stray {
				continue
			}
			lit[seen.track][i] = seen.area > glowShare*l.Tracks[seen.track].Area
			if out.standsAlone(j, resolution) {
				resolved[seen.track]++
			}
		}
	}

	heirs := make([]int, len(l.Tracks))
	var kept []Track
	order := make([]int, len(l.Tracks))
	for t := range order {
		order[t] = t
	}
	slices.SortStableFunc(order, func(s, t int) int { return cmp.Compare(l.Tracks[t].Rate, l.Tracks[s].Rate) })
	var survivors []int
	for _, t := range order {
		track := l.Tracks[t]
		expected := track.Rate * float64(len(shots))
		isBlend := expected >= 5 && resolved[t] < expected/5 // its peaks were those of its neighbours together
		heir := slices.IndexFunc(survivors, func(s int) bool {
			return l.coincide(l.Tracks[s], track, width) || l.mayBeOne(l.Tracks[s], track, width) && takeTurns(shots, lit[s], lit[t])
		})
		switch {
		case heir >= 0:
			heirs[t] = heir
			kept[heir].absorb(track)
			for i, isLit := range lit[t] {
				lit[survivors[heir]][i] = lit[survivors[heir]][i] || isLit
			}
		case isBlend && !track.fixed:
			heirs[t] = stray
		default:
			heirs[t] = len(kept)
			kept, survivors = append(kept, track), append(survivors, t)
		}
	}
	l.Tracks = kept
	for _, out := range readouts {
		for j, seen := range out.lines {
			if seen.track != stray {
				out.lines[j].track = heirs[seen.track]
			}
		}
	}
}

// separation is the distance between two tracks' lines, and the sum of their scatters, at a power that both reach.
func (l *Lines) separation(a, b Track) (distance, scatter float64) {
	if a.fixed || b.fixed {
		return math.Inf(1), 0
	}
	x := l.x(min(a.Area, b.Area))
	return math.Abs(a.Centre.mean(x) - b.Centre.mean(x)), a.Centre.scatter(x) + b.Centre.scatter(x)
}

// coincide reports whether two tracks have come too close to be told apart.
func (l *Lines) coincide(a, b Track, width float64) bool {
	distance, _ := l.separation(a, b)
	return distance < 0.8*l.finestSpacing(width)
}

// mayBeOne reports whether the lines of two tracks wander into each other's places, or
// may be the weak and the strong end of a line that moves further with its power than the rest.
func (l *Lines) mayBeOne(a, b Track, width float64) bool {
	distance, scatter := l.separation(a, b)
	areEnds := max(a.Area, b.Area) > 1.5*min(a.Area, b.Area) && math.Abs(l.Usual.Centre.change(1)) > width/4
	return distance < 4*scatter || areEnds && distance < 1.5*width
}

func (t *Track) absorb(other Track) {
	t.Area = (t.Rate*t.Area + other.Rate*other.Area) / (t.Rate + other.Rate)
	t.Rate += other.Rate
}

// takeTurns reports whether two tracks answer to the same pixels, and yet are hardly ever lit together. Then they are one mode
// whose line wanders, as it does where the pump mixes it with another. Two modes of like profile would lase together.
func takeTurns(shots []frame, a, b []bool) bool {
	const seldom, alike = 0.25, 0.5 // of what chance gives; a cosine
	var inA, inB, inBoth float64
	for i := range shots {
		if a[i] {
			inA++
		}
		if b[i] {
			inB++
		}
		if a[i] && b[i] {
			inBoth++
		}
	}
	if shots[0].pattern.Len() == 0 || inBoth >= seldom*inA*inB/float64(len(shots)) {
		return false
	}
	// Products across the two halves of the shots hold no noise's own square, which would hide the likeness.
	ofA, ofB := favouredPixels(shots, a, b), favouredPixels(shots, b, a)
	ownA, ownB := floats.Dot(ofA[0], ofA[1]), floats.Dot(ofB[0], ofB[1])
	shared := (floats.Dot(ofA[0], ofB[1]) + floats.Dot(ofA[1], ofB[0])) / 2
	return min(ownA, ownB) > 0 && shared > alike*math.Sqrt(ownA*ownB)
}

// favouredPixels returns the mean pattern of the shots in which one track is lit, less that of those in
// which neither it nor its rival is. It does so for the even shots and for the odd ones.
func favouredPixels(shots []frame, lit, rival []bool) (halves [2][]float64) {
	pixels := shots[0].pattern.Len()
	for half := range halves {
		on, off := make([]float64, pixels), make([]float64, pixels)
		var countOn, countOff float64
		for i := half; i < len(shots); i += 2 {
			if rival[i] {
				continue
			}
			sum := off
			if lit[i] {
				sum = on
				countOn++
			} else {
				countOff++
			}
			shots[i].pattern.AddTo(sum)
		}
		floats.Scale(1/countOn, on)
		floats.AddScaled(on, -1/countOff, off)
		halves[half] = on
	}
	return halves
}
