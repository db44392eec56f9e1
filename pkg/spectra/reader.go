package spectra

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
)

// A readout is the lines of one frame.
type readout struct {
	lines       []line  // in ascending order
	unexplained float64 // counts·nm, the light around them that they miss, beyond the noise
	noise       float64 // the standard deviation of the background under the strongest line
}

// A reader takes frames apart into lines, one after another. Each goroutine needs its own.
type reader struct {
	scanner    *scanner
	background background
	identifier

	seeds     []line
	found     []line
	blocks    []block
	order     []int
	beneath   []float64 // the window's background
	envelope  []float64
	wings     []float64
	wingReach int // samples, beyond which no line of this frame has light that counts
}

func (d *detector) newReader(lines *Lines, e effort) *reader {
	r := &reader{scanner: d.newScanner()}
	r.width, r.effort = d.width, e
	r.use(lines)
	return r
}

// readAll reads frames whose peaks and shifts are known.
func (d *detector) readAll(ctx context.Context, frames []frame, lines *Lines, e effort) ([]readout, error) {
	readouts := make([]readout, len(frames))
	parts := (len(frames) + stretchLength - 1) / stretchLength
	err := parallel.With(ctx, parts, func() *reader { return d.newReader(lines, e) }, func(r *reader, part int) error {
		for i := part * stretchLength; i < min((part+1)*stretchLength, len(frames)); i++ {
			out := r.read(frames[i], r.found)
			r.found = out.lines
			kept, err := spill.Clone(ctx, out.lines)
			if err != nil {
				return err
			}
			out.lines = kept
			readouts[i] = out
		}
		return nil
	})
	return readouts, err
}

// read fits a frame's lines, and gives each the track that it most probably belongs to. For the lines it reuses memory, which may be nil.
func (r *reader) read(f frame, memory []line) readout {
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
	out.lines = memory[:0]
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
	r.targets = f.targets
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

	reach := 0.0
	for _, l := range r.seeds {
		reach = max(reach, r.Shape.reach(l, math.Sqrt(s.noise.floor)/3))
	}
	r.wingReach = int(min(reach*s.density, float64(len(s.y))))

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
