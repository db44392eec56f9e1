package labfile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	maxRank   = 8
	maxLength = 1 << 22 // of one dimension
	maxValues = 1 << 30 // of a result in memory

	// nowhere is the place of a value that is left out. Any sum of places that holds it is negative.
	nowhere = math.MinInt / (2 * maxRank)
)

// A part is one array in a file.
type part struct {
	name        string
	stored      []int   // the lengths in the file, in the order in which its writer shows them
	columnMajor bool    // the first index runs fastest
	kept        [][]int // by dimension, the entries that belong to the part; nil for all

	// scan yields every value in the file's order. A block holds whole runs of the
	// fastest dimension, and may be overwritten.
	scan func(yield func(block []float64) error) error
	// load, which may be nil, returns them all at once, at no greater cost in memory.
	load func() ([]float32, error)

	// Where the file says that the part holds spectra:
	axis  []float64 // their wavelengths, if any
	along int       // the dimension that their points run along, counted from 1; 0 where unknown
}

// length is the number of entries along dimension d.
func (p part) length(d int) int {
	if p.kept != nil && p.kept[d] != nil {
		return len(p.kept[d])
	}
	return p.stored[d]
}

func (p part) shape() []int {
	shape := make([]int, len(p.stored))
	for d := range shape {
		shape[d] = p.length(d)
	}
	return shape
}

// spread lists the dimensions that are longer than 1.
func (p part) spread() []int {
	var long []int
	for d := range p.stored {
		if p.length(d) > 1 {
			long = append(long, d)
		}
	}
	return long
}

// checkSize refuses a part whose index tables alone would be huge.
func (p part) checkSize() error {
	if len(p.stored) > maxRank || slices.Max(p.stored) > maxLength {
		return fmt.Errorf("its size is %s, and the limit is %d dimensions of %d", sizeText(p.stored), maxRank, maxLength)
	}
	return nil
}

// vector reads a part with at most one dimension longer than 1.
func (p part) vector(ctx context.Context) ([]float64, error) {
	long := p.spread()
	if len(long) > 1 {
		return nil, fmt.Errorf("%q is %s, not a list of numbers", p.name, sizeText(p.shape()))
	}
	return p.edge(ctx, append(long, 0)[0])
}

// edge reads the values along dimension d at which every other index is 0.
func (p part) edge(ctx context.Context, d int) ([]float64, error) {
	if err := p.checkSize(); err != nil {
		return nil, err
	}
	places := make([][]int, len(p.stored))
	for other := range places {
		places[other] = slices.Repeat([]int{nowhere}, p.length(other))
		places[other][0] = 0
	}
	places[d] = ramp(p.length(d), 0, 1)
	values := make([]float64, p.length(d))
	return values, gather(ctx, p, values, places, finite)
}

// A filter converts values in place up to the first that it refuses, whose
// index it returns with the reason. The reason is empty if it takes all.
type filter func(values []float64) (refused int, reason string)

const notFinite = "is no measured value; correct it, or leave that frame out"

func finite(values []float64) (int, string) {
	for i, v := range values {
		if !(math.Abs(v) <= math.MaxFloat32) {
			return i, notFinite
		}
	}
	return 0, ""
}

// gather adds the value at index (i, j, …) to dst[places[0][i] + places[1][j] + …].
// The tables thus transpose, reverse, crop and bin. A nil table sums over its dimension.
func gather[T uint16 | float32 | float64](ctx context.Context, p part, dst []T, places [][]int, accept filter) error {
	tables := p.storedPlaces(places)
	outer, inner := tables[:len(tables)-1], tables[len(tables)-1]
	n := len(inner)
	index := make([]int, len(outer))
	var bases []int
	done := 0
	return p.scan(func(block []float64) error {
		bases = bases[:0]
		for range len(block) / n {
			bases = append(bases, advance(index, outer))
		}
		for at := 0; ; at++ {
			refused, reason := accept(block[at:])
			if reason == "" {
				break
			}
			if at += refused; bases[at/n]+inner[at%n] >= 0 {
				return p.refusal(done+at, block[at], reason)
			}
		}
		done += len(block)
		scatter(dst, block, bases, inner)
		return ctx.Err()
	})
}

// scatter goes through a block in tiles. Where it transposes, a tile's cache
// misses overlap in its first run, and the other runs find those lines in cache.
func scatter[T uint16 | float32 | float64](dst []T, block []float64, bases, inner []int) {
	const tile = 64
	for start := 0; start < len(inner); start += tile {
		places := inner[start:min(start+tile, len(inner))]
		for r, base := range bases {
			if base < 0 {
				continue
			}
			for j, v := range block[r*len(inner)+start:][:len(places)] {
				if places[j] >= 0 {
					dst[base+places[j]] += T(v)
				}
			}
		}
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

// advance returns the place of index, and moves index on.
func advance(index []int, tables [][]int) (place int) {
	for d, i := range index {
		place += tables[d][i]
	}
	for d := len(index) - 1; d >= 0; d-- {
		if index[d]++; index[d] < len(tables[d]) {
			break
		}
		index[d] = 0
	}
	return place
}

// refusal names the value that comes at offset in the file.
func (p part) refusal(offset int, value float64, reason string) error {
	index := make([]int, len(p.stored))
	for i := range index {
		d := len(index) - 1 - i
		if p.columnMajor {
			d = i
		}
		index[d], offset = offset%p.stored[d]+1, offset/p.stored[d]
	}
	return fmt.Errorf("the value %g at index %v, counted from 1, %s", value, index, reason)
}

// runsPerBlock is how many runs of n values a scan should yield at once.
func runsPerBlock(n int) int {
	return max(1, 1<<13/n, min(16, maxLength/n))
}

// ramp is start, start+step, … with n entries.
func ramp(n, start, step int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = start + i*step
	}
	return values
}

// product multiplies lengths, and saturates rather than overflow. A negative length counts as huge.
func product(lengths ...int) int {
	const huge = 1 << 56
	total := 1
	for _, n := range lengths {
		if n < 0 || n > 0 && total > huge/n {
			return huge
		}
		total *= n
	}
	return total
}

func sizeText(shape []int) string {
	return cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "×"), "1")
}
