package spectra

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A block is neighbouring lines that are fitted together, and the samples that they are fitted to.
type block struct {
	lines      []line
	first, end int
	crowded    bool // its window is cut short by another block
	strongest  float64
}

// blockLength returns how many lines belong with the first. A long chain of them is cut at its widest gap.
func blockLength(lines []line) int {
	const linked, most = 2.2, 5 // widths; lines
	cut, widest := 1, 0.0
	for i := 1; i < len(lines); i++ {
		gap := 2 * (lines[i].centre - lines[i-1].centre) / (lines[i].width + lines[i-1].width)
		if gap > linked {
			return i
		}
		if gap > widest {
			cut, widest = i, gap
		}
		if i == most {
			return cut
		}
	}
	return len(lines)
}

// addBlock appends a block. Where its window would overlap the last one's, both end at the valley between them.
func (r *reader) addBlock(lines []line) {
	const margin = 2 // widths
	s, count := r.scanner, len(r.blocks)
	r.blocks = slices.Grow(r.blocks, 1)[:count+1]
	b := &r.blocks[count]
	*b = block{lines: append(b.lines[:0], lines...), first: len(s.y)}
	for _, l := range lines {
		b.first = min(b.first, max(s.index(l.centre-margin*l.width)-1, 0))
		b.end = max(b.end, min(s.index(l.centre+margin*l.width)+1, len(s.y)))
		b.strongest = max(b.strongest, l.height())
	}
	if count == 0 {
		return
	}
	if before := &r.blocks[count-1]; before.end > b.first {
		from, to := s.nearest(before.lines[len(before.lines)-1].centre), s.nearest(lines[0].centre)
		valley := from + floats.MinIdx(s.y[from:to+1])
		valley = min(max(valley, from+(to-from)/3), to-(to-from)/3)
		before.end = max(min(before.end, valley+1), before.first+1)
		b.first = min(max(b.first, valley), b.end-1)
		before.crowded, b.crowded = true, true
	}
}
