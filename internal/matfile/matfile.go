// Package matfile writes arrays as a MAT-file of level 5, which MATLAB, Octave and SciPy all load.
//
// An array keeps its shape and its indices: a[i, j] is a(i+1, j+1). One of a single axis is a column.
// Text is a character array, and several texts are a cell array. A name such as
// "conditions/power" is a field of a structure.
//
// The layout is that of "MATLAB MAT-File Format", from MathWorks.
package matfile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/laseflow/laseflow/internal/dims"
	"github.com/laseflow/laseflow/internal/lazy"
)

// Array is a named array of numbers or of texts, in row-major order.
type Array struct {
	Name  string // its parts, between slashes, are made into names that MATLAB takes
	Shape []int  // empty for a scalar
	Type  string // of the numbers, as NumPy names it: "float32", "uint8"; anything else means Texts
	Texts []string
	// Numbers gives them as little-endian bytes. It is called when the array's turn
	// comes, so that only one need be in memory.
	Numbers func() ([]byte, error)
}

// The types of data elements.
const (
	miInt8   = 1
	miInt32  = 5
	miUint32 = 6
	miMatrix = 14
	miUTF16  = 17
)

// The classes of arrays that hold no numbers.
const (
	mxCell   = 1
	mxStruct = 2
	mxChar   = 4
)

// numeric gives each type of number its array class, its element type and its size.
var numeric = map[string]struct{ class, element, size int }{
	"float64": {6, 9, 8}, "float32": {7, 7, 4},
	"int8": {8, 1, 1}, "uint8": {9, 2, 1}, "int16": {10, 3, 2}, "uint16": {11, 4, 2},
	"int32": {12, 5, 4}, "uint32": {13, 6, 4}, "int64": {14, 12, 8}, "uint64": {15, 13, 8},
}

const (
	longestName = 63
	maxVariable = math.MaxInt32 // bytes
)

// Write writes a variable for each array or group of arrays, under a line that describes the file.
func Write(w io.Writer, about string, arrays []Array) error {
	var variables []element
	for _, m := range members(arrays) {
		variable := m.matrix(m.name)
		if variable.size() > maxVariable {
			return fmt.Errorf("%s has over 2 GiB, which a .mat file cannot hold; use an .h5 file, which MATLAB reads with h5read", m.name)
		}
		variables = append(variables, variable)
	}
	const textLength, version = 116, 0x0100
	out := bufio.NewWriterSize(w, 256<<10)
	header := []byte("MATLAB 5.0 MAT-file, " + about + strings.Repeat(" ", textLength))[:textLength]
	header = binary.LittleEndian.AppendUint16(append(header, make([]byte, 8)...), version)
	_, _ = out.Write(append(header, "IM"...)) // Flush reports it
	for _, variable := range variables {
		if err := variable.write(out); err != nil {
			return err
		}
	}
	return out.Flush()
}

// member is a variable or a field: one array, or a structure of others.
type member struct {
	name    string
	written string // the name as it was given
	array   *Array
	fields  []Array
}

var foreign = lazy.Regexp(`[^A-Za-z0-9_]`)

// members groups arrays by the first part of their names. The names are mended as MATLAB's makeValidName would.
func members(arrays []Array) []*member {
	var all []*member
	groups, taken := map[string]*member{}, map[string]bool{}
	for _, a := range arrays {
		first, rest, inGroup := strings.Cut(a.Name, "/")
		if !inGroup {
			all = append(all, &member{written: first, array: &a})
			continue
		}
		if groups[first] == nil {
			groups[first] = &member{written: first}
			all = append(all, groups[first])
		}
		a.Name = rest
		groups[first].fields = append(groups[first].fields, a)
	}
	for _, m := range all { // a sound name is never given to another
		if m.written == validName(m.written) && !taken[m.written] {
			m.name, taken[m.written] = m.written, true
		}
	}
	for _, m := range all {
		for n, name := 1, validName(m.written); m.name == ""; n++ {
			if !taken[name] {
				m.name, taken[name] = name, true
			}
			suffix := fmt.Sprint("_", n)
			name = validName(m.written)
			name = name[:min(len(name), longestName-len(suffix))] + suffix
		}
	}
	return all
}

func validName(name string) string {
	name = foreign().ReplaceAllString(name, "_")
	if name == "" || strings.ContainsAny(name[:1], "0123456789_") {
		name = "x" + name
	}
	return name[:min(len(name), longestName)]
}

// matrix is the member as an element of the given name, which is empty within a structure.
func (m *member) matrix(name string) element {
	if m.array == nil {
		return structure(name, members(m.fields))
	}
	a := m.array
	if number, ok := numeric[a.Type]; ok {
		return matrix(name, number.class, a.Shape, element{
			kind: number.element, length: dims.Size(a.Shape) * number.size,
			load: func() ([]byte, error) {
				data, err := a.Numbers()
				if err != nil {
					return nil, err
				}
				return columnMajor(data, a.Shape, number.size), nil
			},
		})
	}
	if len(a.Shape) == 0 {
		return text(name, a.Texts[0])
	}
	var cells []element
	for _, s := range columnMajor(a.Texts, a.Shape, 1) {
		cells = append(cells, text("", s))
	}
	return matrix(name, mxCell, a.Shape, cells...)
}

func structure(name string, fields []*member) element {
	const width = longestName + 1
	names := make([]byte, width*len(fields))
	parts := []element{integers(miInt32, width), plain(miInt8, names)}
	parts[0].small = true // MATLAB reads the width in no other form
	for i, f := range fields {
		copy(names[i*width:], f.name)
		parts = append(parts, f.matrix(""))
	}
	return matrix(name, mxStruct, nil, parts...)
}

func text(name, s string) element {
	units := utf16.Encode([]rune(s))
	data, _ := binary.Append(nil, binary.LittleEndian, units) // their size is fixed
	return matrix(name, mxChar, []int{min(len(units), 1), len(units)}, plain(miUTF16, data))
}

func matrix(name string, class int, shape []int, content ...element) element {
	dimensions := slices.Concat(shape, []int{1, 1})[:max(len(shape), 2)]
	e := element{kind: miMatrix, parts: []element{integers(miUint32, class, 0), integers(miInt32, dimensions...), plain(miInt8, []byte(name))}}
	e.parts = append(e.parts, content...)
	for _, part := range e.parts {
		e.length += part.size()
	}
	return e
}

// columnMajor reorders row-major values, each of so many items, so that the first index runs fastest.
func columnMajor[T any](values []T, shape []int, width int) []T {
	if len(shape) < 2 || len(values) == 0 {
		return values
	}
	reordered := make([]T, len(values))
	// place copies the part of the array that has the axes from one on.
	var place func(part []T, axis, offset, stride int)
	place = func(part []T, axis, offset, stride int) {
		each := len(part) / shape[axis]
		for i := range shape[axis] {
			if axis == len(shape)-1 {
				copy(reordered[offset+i*stride:][:width], part[i*each:])
			} else {
				place(part[i*each:][:each], axis+1, offset+i*stride, stride*shape[axis])
			}
		}
	}
	place(values, 0, 0, width)
	return reordered
}
