package labfile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/h5"
)

// nowhere is the place of a value that is left out. Any sum of places that holds it is negative.
const nowhere = math.MinInt / (2 * maxRank)

// A box is some of a part's values. Its dimensions are in the file's order, the
// slowest first, and a line of values along the fastest is a run.
type box struct {
	origin, shape []int
	offset        int // of its first value among all
}

// A buffer holds one box on its way from the file.
type buffer struct {
	raw    []byte
	lines  []int // the numbers of those in raw
	values []float64
	times  []int // if not empty, how often each run in values stands in a row
	runs   []run
}

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// A run is the values from at on, which count weight times at base plus their own places.
type run struct{ at, base, weight int }

// A filter converts values in place up to the first that it refuses, whose
// index it returns with the reason. The reason is empty if it takes all.
type filter func(values []float64) (refused int, reason string)

// from filters the values from start on, and returns the index of the one refused, or their number.
func (accept filter) from(values []float64, start int) (refused int, reason string) {
	if refused, reason = accept(values[start:]); reason == "" {
		return len(values), ""
	}
	return start + refused, reason
}

func finite(values []float64) (int, string) {
	const piece = 128
	for start := 0; start < len(values); start += piece {
		some := values[start:min(start+piece, len(values))]
		if floats.Dot(some, some) <= math.MaxFloat32*math.MaxFloat32 { // in vector instructions
			continue
		}
		if i := slices.IndexFunc(some, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat32) }); i >= 0 {
			return start + i, "is no measured value; correct it, or leave that frame out"
		}
	}
	return 0, ""
}

// gather adds the value at index (i, j, …) to dst[places[0][i] + places[1][j] + …].
// The tables thus transpose, reverse, crop and bin. A nil table sums over its dimension.
func gather[T h5.Number](ctx context.Context, p part, dst []T, places [][]int, accept filter) error {
	if blocks := len(dst) / blockValues; blocks > 2 && p.framesRunFastest(places, len(dst)) {
		return gatherInBlocks(ctx, p, dst, places, accept, blocks)
	}
	return gatherBoxes(ctx, p, dst, places, accept, p.fills(len(dst)))
}

// fills reports whether a part has just so many values, so that each has a place of its own among them.
func (p part) fills(values int) bool { return product(p.shape()...) == values }

// gatherBoxes does the work of [gather], on every core if no two values share a place.
func gatherBoxes[T h5.Number](ctx context.Context, p part, dst []T, places [][]int, accept filter, ownPlaces bool) error {
	tables, whole := p.storedPlaces(places), p.slowestFirst(p.stored)
	tile := p.tile
	if tile == nil {
		tile = tileShape(whole, nil)
	}
	count := 1
	for d, n := range whole {
		count *= (n + tile[d] - 1) / tile[d]
	}
	var (
		turn   sync.Mutex
		next   int
		faults = make([]error, count)
		broken error
	)
	fetch := func(buf *buffer) (i int, b box, decode func() error, err error) {
		turn.Lock()
		defer turn.Unlock()
		i, b = next, nthBox(next, whole, tile)
		if next++; broken == nil {
			decode, broken = p.fetch(b, buf)
		}
		return i, b, decode, broken
	}
	work := func(int) error {
		buf := buffers.Get().(*buffer)
		defer buffers.Put(buf)
		buf.times = buf.times[:0]
		i, b, decode, err := fetch(buf)
		if err == nil {
			err = decode()
		}
		if err == nil {
			err = p.listRuns(b, buf, tables, accept)
		}
		if faults[i] = err; err == nil {
			scatter(dst, buf.values, buf.runs, b.within(tables, len(tables)-1))
		}
		return err
	}
	if count > 1 && ownPlaces {
		err := parallel.For(ctx, count, work)
		return cmp.Or(cmp.Or(faults...), err)
	}
	for i := range count {
		if err := cmp.Or(ctx.Err(), work(i)); err != nil {
			return err
		}
	}
	return nil
}

// tileShape gives boxes that fit in a core's cache, of whole chunks where the file has
// those. Without, their values follow each other in the file.
func tileShape(whole, chunk []int) []int {
	const runs = 16 // fill a cache line where they are transposed
	tile, last := slices.Repeat([]int{1}, len(whole)), len(whole)-1
	copy(tile, chunk)
	size := 1 << 15
	if product(tile[:last]...) < runs {
		size = max(size, min(runs*whole[last], maxLength))
	}
	for d := last; d >= 0; d-- {
		if tile[d] = min(whole[d], tile[d]*max(1, size/product(tile...))); tile[d] < whole[d] {
			break
		}
	}
	return tile
}

func nthBox(i int, whole, tile []int) box {
	b, stride := box{origin: make([]int, len(whole)), shape: make([]int, len(whole))}, 1
	for d, n := range slices.Backward(whole) {
		across := (n + tile[d] - 1) / tile[d]
		b.origin[d], i = i%across*tile[d], i/across
		b.shape[d] = min(tile[d], n-b.origin[d])
		b.offset, stride = b.offset+b.origin[d]*stride, stride*n
	}
	return b
}

// within is the box's share of the table for dimension d.
func (b box) within(tables [][]int, d int) []int { return tables[d][b.origin[d]:][:b.shape[d]] }

// listRuns finds the runs of a box that have a place, and filters their values.
func (p part) listRuns(b box, buf *buffer, tables [][]int, accept filter) error {
	last := len(tables) - 1
	inner, index := b.within(tables, last), slices.Clone(b.origin)
	refused, reason := accept.from(buf.values, 0)
	buf.runs = buf.runs[:0]
	for k, at := 0, 0; at < len(buf.values); k, at = k+1, at+len(inner) {
		times := 1
		if len(buf.times) > 0 {
			times = buf.times[k]
		}
		for range times {
			base := 0
			for d, i := range index[:last] {
				base += tables[d][i]
			}
			if n := len(buf.runs) - 1; n >= 0 && buf.runs[n].at == at && buf.runs[n].base == base {
				buf.runs[n].weight++
			} else if base >= 0 {
				buf.runs = append(buf.runs, run{at, base, 1})
			}
			for base >= 0 && refused < at+len(inner) {
				if j := refused - at; j >= 0 && inner[j] >= 0 {
					index[last] += j
					return p.refusal(index, buf.values[refused], reason)
				}
				refused, reason = accept.from(buf.values, max(at, refused+1))
			}
			for d := last - 1; d >= 0; d-- {
				if index[d]++; index[d] < b.origin[d]+b.shape[d] {
					break
				}
				index[d] = b.origin[d]
			}
		}
	}
	return nil
}

func (p part) refusal(index []int, value float64, reason string) error {
	for d := range index {
		index[d]++
	}
	return fmt.Errorf("the value %g at index %v, counted from 1, %s", value, p.slowestFirst(index), reason)
}

// scatter takes the places of a run in stretches of one step.
func scatter[T h5.Number](dst []T, values []float64, runs []run, inner []int) {
	var end int
	for start := 0; start < len(inner); start = end {
		place, step := inner[start], nowhere
		if end = start + 1; place < 0 {
			continue
		}
		for ; end < len(inner) && inner[end] >= 0 && (end == start+1 || inner[end]-inner[end-1] == step); end++ {
			step = inner[end] - inner[end-1]
		}
		if step < -1 || step > 1 {
			transpose(dst, values[start:], runs, inner[start:end])
			continue
		}
		for _, r := range runs {
			addStretch(dst, r.base+place, step, values[r.at+start:r.at+end], T(r.weight))
		}
	}
}

// transpose takes a few places at a time. Their cache misses overlap in the first run, and the other runs find those lines in cache.
func transpose[T h5.Number](dst []T, values []float64, runs []run, places []int) {
	const few = 8 // frames often lie 4 kB apart, and so share a set of the cache
	for start := 0; start < len(places); start += few {
		some := places[start:min(start+few, len(places))]
		for _, r := range runs {
			for j, v := range values[r.at+start:][:len(some)] {
				dst[r.base+some[j]] += T(r.weight) * T(v)
			}
		}
	}
}

// addStretch adds values from dst[at] on, in steps of 1, 0 or −1.
func addStretch[T h5.Number](dst []T, at, step int, values []float64, weight T) {
	switch step {
	case 1:
		dst = dst[at:][:len(values)]
		for i, v := range values {
			dst[i] += weight * T(v)
		}
	case -1:
		for i, v := range values {
			dst[at-i] += weight * T(v)
		}
	default:
		sum := 0.0
		for _, v := range values { // floats.Sum rounds by their place in memory
			sum += v
		}
		dst[at] += weight * T(sum)
	}
}

// storedPlaces gives a place to every stored entry, slowest dimension first.
func (p part) storedPlaces(places [][]int) [][]int {
	tables := make([][]int, len(p.stored))
	for d, table := range places {
		if table == nil {
			table = make([]int, p.length(d))
		}
		tables[d] = table
		if p.kept != nil && p.kept[d] != nil {
			tables[d] = slices.Repeat([]int{nowhere}, p.stored[d])
			for i, entry := range p.kept[d] {
				tables[d][entry] = table[i]
			}
		}
	}
	if p.columnMajor {
		slices.Reverse(tables)
	}
	return tables
}

// resize gives s the length n, with any contents.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
