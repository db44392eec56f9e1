package labfile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	maxRank   = 8
	maxLength = 1 << 22 // of one dimension
	maxValues = 1 << 30 // of a result in memory
	maxSeries = 1 << 34 // the values of a run's spectra or patterns, which may lie on disk: see package spill
)

// A part is one array in a file.
type part struct {
	name        string
	stored      []int   // the lengths in the file, in the order in which its writer shows them
	isScalar    bool    // the file gives it no dimension, and stored gives it one
	columnMajor bool    // the first index runs fastest
	kept        [][]int // by dimension, the entries that belong to the part; nil for all

	// Fetch is called for one box after another, from the first on. It takes from the file
	// what must be taken in order, and leaves the filling of buf.values to decode.
	fetch func(b box, buf *buffer) (decode func() error, err error)
	tile  []int // the shape of a box; nil where any will do whose values follow each other

	// What the file says of the values, other than by the part's name:
	knownRole  role
	caption    string // the quantity and its unit
	scale      scale
	watts      float64              // that their unit stands for; 0 where it is no stated power
	exposure   float64              // to which they are proportional; 0 where it is not stated
	unitFault  error                // why its columns cannot be frames of one run
	attributes map[string][]float64 // of an HDF5 dataset

	// Where the file says that the part holds spectra:
	axis      []float64 // their axis as it is written, if any
	label     axisLabel // of that axis
	axisFault error     // why the axis that the file's settings describe does not fit
	along     int       // the dimension that their points run along, counted from 1; 0 where unknown
	isMap     bool      // every other dimension counts frames, and none is summed
}

func (p part) role() role {
	if p.knownRole != unknownRole {
		return p.knownRole
	}
	return partRole(p.name)
}

// afterDecode has the values of each box checked or changed once they are decoded.
func (p part) afterDecode(treat func(b box, values []float64) error) part {
	fetch := p.fetch
	p.fetch = func(b box, buf *buffer) (func() error, error) {
		decode, err := fetch(b, buf)
		return func() error {
			if err := decode(); err != nil {
				return err
			}
			return treat(b, buf.values)
		}, err
	}
	return p
}

// decoded is the decode of a fetch that has done all the work.
func decoded() error { return nil }

// slowestFirst turns lengths or indices from the writer's order to the file's, or back.
func (p part) slowestFirst(byDimension []int) []int {
	turned := slices.Clone(byDimension)
	if p.columnMajor {
		slices.Reverse(turned)
	}
	return turned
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
