package measurement

import (
	"cmp"
	"slices"
)

// stretch is a reference, an unbroken run of shots, and the reference after them.
// Only a record's newest stretch can be open, without that second reference.
type stretch []*batch

func (s stretch) start() int { return s[0].First }
func (s stretch) end() int   { return s[len(s)-1].end() }
func (s stretch) open() bool { return !s[len(s)-1].Reference }

// stretches gives the record's usable stretches, in the order of their shots.
// Where shots were taken twice, as when a damaged file has been restored, the first stand.
func (r *record) stretches() []stretch {
	var found []stretch
	keep := func(s stretch) {
		overlaps := func(other stretch) bool { return s.start() < other.end() && other.start() < s.end() }
		if len(s) > 0 && s.end() > s.start() && !slices.ContainsFunc(found, overlaps) {
			found = append(found, s)
		}
	}
	var current stretch
	for _, b := range r.batches {
		if len(current) > 0 && current.end() == b.First {
			current = append(current, b)
		} else {
			current = nil
		}
		if b.Reference {
			keep(current)
			current = stretch{b}
		}
	}
	keep(current)
	slices.SortFunc(found, func(a, b stretch) int { return cmp.Compare(a.start(), b.start()) })
	return found
}

// span is the shots from start up to end, with a reference on either side. An empty one is one reference.
type span struct{ start, end int }

// missing gives what is still to be measured of count shots, in the order in which to take it.
func missing(stretches []stretch, count int) []span {
	var spans []span
	at, resumed := 0, false
	reach := func(next int) {
		switch gap := (span{at, next}); {
		case resumed: // its first reference closes the open stretch, so nothing may come before it
			spans = slices.Insert(spans, 0, gap)
		case next > at:
			spans = append(spans, gap)
		}
	}
	for _, s := range stretches {
		reach(s.start())
		at, resumed = s.end(), s.open()
	}
	reach(count)
	return spans
}

// legs cuts a span at each multiple of every, where a reference is due. At 0 it stays whole.
func (s span) legs(every int) []span {
	var legs []span
	for start := s.start; start < s.end; {
		end := s.end
		if every > 0 {
			end = min(end, start-start%every+every)
		}
		legs = append(legs, span{start, end})
		start = end
	}
	return legs
}

// cost counts the shots and the references that some spans take.
func cost(spans []span, every int) (shots, references int) {
	for _, s := range spans {
		shots += s.end - s.start
		references += 1 + len(s.legs(every))
	}
	return shots, references
}
