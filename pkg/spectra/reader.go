package spectra

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
)

// A readout is the lines of one frame.
type readout struct {
	lines       []line  // in ascending order
	unexplained float64 // counts·nm, the light around them that they miss, beyond the noise
	noise       float64 // the standard deviation of the background under the strongest line
}

// A block is neighbouring lines that are fitted together, and the samples that they are fitted to.
type block struct {
	lines      []line
	first, end int
	crowded    bool // its window is cut short by another block
	strongest  float64
}

// A reader takes frames apart into lines, one after another. Each goroutine needs its own.
type reader struct {
	scanner    *scanner
	background background
	identifier

	seeds    []line
	blocks   []block
	order    []int
	beneath  []float64 // the window's background
	envelope []float64
	wings    []float64
}

func (d *detector) newReader(lines *Lines, e effort) *reader {
	r := &reader{scanner: d.newScanner()}
	r.Lines, r.width, r.effort = lines, d.width, e
	return r
}

// readAll reads frames whose peaks and shifts are known.
func (d *detector) readAll(ctx context.Context, frames []frame, lines *Lines, e effort) ([]readout, error) {
	readouts := make([]readout, len(frames))
	parts := (len(frames) + stretchLength - 1) / stretchLength
	err := parallel.With(ctx, parts, func() *reader { return d.newReader(lines, e) }, func(r *reader, part int) error {
		for i := part * stretchLength; i < min((part+1)*stretchLength, len(frames)); i++ {
			readouts[i] = r.read(frames[i])
		}
		return nil
	})
	return readouts, err
}

// read fits a frame's lines, and gives each the track that it most probably belongs to.
func (r *reader) read(f frame) readout {
	r.prepare(f)
	// A block's neighbours must be known well before it can be searched for more lines.
	// The longer the wings, the more passes it takes.
	for range 1 + int(3*r.Shape.Lorentz) {
		settled := false
		for _, b := range r.order {
			if block := &r.blocks[b]; block.crowded {
				r.open(f, block)
				block.lines = append(block.lines[:0], r.settle(block.lines).lines...)
				settled = true
			}
		}
		if settled {
			r.background.discount(r.scanner, r.blocks)
		}
	}
	var out readout
	for _, b := range r.order {
		block := &r.blocks[b]
		r.open(f, block)
		best := r.search(block.lines)
		block.lines = append(block.lines[:0], best.lines...)
		for i, l := range block.lines {
			block.lines[i].clipped = r.isClipped(l)
		}
		out.unexplained += r.unexplained(best)
	}
	count := 0
	for _, block := range r.blocks {
		count += len(block.lines)
	}
	out.lines = make([]line, 0, count)
	for _, block := range r.blocks {
		out.lines = append(out.lines, block.lines...)
	}
	slices.SortFunc(out.lines, byCentre)
	out.noise = r.noiseUnder(out.lines)
	return out
}

// prepare holds a frame, and divides its peaks and faint lines into blocks.
func (r *reader) prepare(f frame) {
	s := r.scanner
	s.hold(f)
	r.background.measure(s, f.peaks)
	r.shift = f.shift()
	r.taken = resized(r.taken, len(r.Tracks))
	clear(r.taken)

	r.seeds = append(r.seeds[:0], f.peaks...)
	for t := range r.Tracks {
		track, shift := r.expected(line{track: t})
		nm := track.Centre.Base + shift
		height := s.faintLine(nm)
		covers := func(l line) bool { return math.Abs(l.centre-nm) < l.width }
		if height > 0 && !slices.ContainsFunc(r.seeds, covers) {
			width := math.Exp(track.Width.Base)
			r.seeds = append(r.seeds, line{area: height * width, centre: nm, width: width, track: stray})
		}
	}
	slices.SortFunc(r.seeds, byCentre)

	r.blocks = r.blocks[:0]
	for rest := r.seeds; len(rest) > 0; {
		count := blockLength(rest)
		r.addBlock(rest[:count])
		rest = rest[count:]
	}
	r.background.discount(s, r.blocks)
	r.order = r.order[:0]
	for b := range r.blocks {
		r.order = append(r.order, b)
	}
	slices.SortStableFunc(r.order, func(a, b int) int { return cmp.Compare(r.blocks[b].strongest, r.blocks[a].strongest) })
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

// open makes a block's samples the window.
func (r *reader) open(f frame, b *block) {
	s, w, n := r.scanner, &r.window, b.end-b.first
	w.first, w.axis = b.first, s.axis[b.first:b.end]
	r.beneath = resized(r.beneath, n)
	r.background.fill(r.beneath, b.first)
	w.y = floats.SubTo(resized(w.y, n), s.y[b.first:b.end], r.beneath)
	level := s.level[b.first:b.end]
	sigma := s.noise.sigma(level[0] - w.y[0])
	r.weigh(level, b)
	for _, i := range f.rays {
		if i >= b.first && i < b.end {
			w.weights[i-b.first] = 0
		}
	}
	// The background is only as sure as the wings that were taken from it.
	w.offsetError = sigma/3 + r.subtractWings(b, sigma)/3 + b.strongest*(0.03*r.Shape.Lorentz+r.Shape.Misfit/5)
	if b.crowded {
		w.offsetError += 0.05 * b.strongest
	}
	w.offsetError = min(w.offsetError, r.deepestOffset())
	w.highest = max(floats.Max(w.y), significance*sigma)
}

// deepestOffset bounds the background's error by the least light in the window,
// so that no line is paid for by a background below the dark level.
func (r *reader) deepestOffset() float64 {
	s := r.scanner
	if !math.IsInf(s.bottom, -1) {
		return math.MaxFloat32 // the dark level was cut away
	}
	level := s.level[r.first:][:len(r.y)]
	least := max(min(level[0], level[len(level)-1]), 0)
	return least + 3*s.noise.sigma(least)
}

// weigh sets the window's weights. The line shape's misfit is a share of the light nearby,
// which is the same across a fraction of a width, however many samples that has.
func (r *reader) weigh(level []float64, b *block) {
	const fallPerWidth, independent = 6, 4 // and errors in a width
	// A chirp may have any form, which two flanks describe only so well.
	const chirpMisfit = 0.045 // for each width that it adds
	area := 0.0
	for _, l := range b.lines {
		area = max(area, l.area)
	}
	broadening := max(math.Exp(r.Usual.Width.change(r.x(area))), 1)
	s, w, n := r.scanner, &r.window, len(level)
	span := broadening * r.width / s.step(w.first)
	misfit := (square(r.Shape.Misfit) + square(chirpMisfit*(broadening-1))) * max(span/independent, 1)

	decay := math.Exp(-math.Log(fallPerWidth) / span)
	r.envelope = resized(r.envelope, n)
	light := 0.0
	for i, y := range w.y {
		light = max(light*decay, y)
		r.envelope[i] = light
	}
	w.weights, w.clipped = resized(w.weights, n), w.clipped[:0]
	for i := n - 1; i >= 0; i-- {
		light = max(light*decay, r.envelope[i])
		w.weights[i] = 1 / math.Sqrt(s.noise.variance(level[i])+misfit*light*light)
		if level[i] >= s.ceiling {
			w.clipped = append(w.clipped, i)
		}
	}
}

// subtractWings takes the wings of other blocks' lines from the window, and returns their mean.
// The line shape is known only near the top, so wings are never taken to hold more light than there is.
func (r *reader) subtractWings(own *block, sigma float64) float64 {
	w := &r.window
	r.wings = resized(r.wings, len(w.y))
	clear(r.wings)
	for b := range r.blocks {
		for _, l := range r.blocks[b].lines {
			distance := max(w.axis[0]-l.centre, l.centre-w.axis[len(w.axis)-1])
			if &r.blocks[b] == own || distance > r.Shape.reach(l, sigma/3) {
				continue
			}
			for i, nm := range w.axis {
				r.wings[i] += r.Shape.at(l, nm)
			}
		}
	}
	share := 1.0
	for i, wing := range r.wings {
		if light := max(r.scanner.level[w.first+i], 0) + 5*sigma; share*wing > light {
			share = light / wing
		}
	}
	floats.AddScaled(w.y, -share, r.wings)
	return share * floats.Sum(r.wings) / float64(len(r.wings))
}

// unexplained is the area of what a hypothesis leaves over in the window, beyond the noise.
func (r *reader) unexplained(h *hypothesis) float64 {
	s, sum := r.scanner, 0.0
	for i, z := range h.residual {
		if z == 0 {
			continue
		}
		miss := z / r.weights[i]
		if variance := s.noise.variance(s.level[r.first+i]); miss*miss > 9*variance {
			sum += math.Abs(miss) - 3*math.Sqrt(variance)
		}
	}
	return sum * s.step(r.first) / r.Shape.integral()
}

// noiseUnder returns the standard deviation of the background under the strongest line, or at the middle of the axis.
func (r *reader) noiseUnder(lines []line) float64 {
	s := r.scanner
	at := len(s.y) / 2
	if len(lines) > 0 {
		at = s.nearest(slices.MaxFunc(lines, byArea).centre)
	}
	r.beneath = resized(r.beneath, 1)
	r.background.fill(r.beneath, at)
	return s.noise.sigma(r.beneath[0] + s.level[at] - s.y[at])
}
