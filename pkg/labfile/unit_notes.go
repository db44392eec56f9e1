package labfile

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// maxNoteBytes bounds a text that is read as the name of a unit.
const maxNoteBytes = 256

// A unitNote is a text beside the arrays that states a unit, such as axis_unit = "THz".
// NumPy and MATLAB files have no attributes, and so no other place for it.
type unitNote struct {
	subject string // what its name says that it is the unit of: "axis", or "" for a bare "units"
	label   axisLabel
}

func isUnitWord(word string) bool { return word == "unit" || word == "units" }

func namesUnit(name string) bool { return slices.ContainsFunc(wordsOf(baseName(name)), isUnitWord) }

// noteUnit keeps a text if it is named as a unit, and is one that an axis may have.
func (f *file) noteUnit(name, text string) {
	label := labelOf(text)
	if !namesUnit(name) || label.unit == "" {
		return
	}
	subject := slices.DeleteFunc(wordsOf(baseName(name)), isUnitWord)
	f.unitNotes = append(f.unitNotes, unitNote{strings.Join(subject, " "), label})
}

// describes reports whether the note is about a part that serves as the axis.
func (n unitNote) describes(axis part) bool {
	switch n.subject {
	case "axis", "x axis", "xaxis", strings.Join(wordsOf(baseName(axis.name)), " "):
		return true
	case "", "x": // which may as well be a stage's, in µm or mm
		return n.label.isOnlySpectral() || n.label.unit == "angstrom"
	}
	of := quantityWords[n.subject]
	return of != unknownQuantity && of == cmp.Or(axis.ownLabel().quantity, wavelength)
}

// axisLabelOf is what a part says of itself as an axis, and else what the file's notes say of it.
func (f *file) axisLabelOf(axis part) axisLabel {
	label := axis.ownLabel()
	for _, note := range f.unitNotes {
		if note.describes(axis) {
			label = label.or(note.label)
		}
	}
	return label
}

// decodeNote reads text whose characters take one, two or four bytes each. One means UTF-8.
func decodeNote(raw []byte, width int, order binary.ByteOrder) string {
	if width == 1 {
		return toUTF8(raw)
	}
	var text []rune
	for ; len(raw) >= width; raw = raw[width:] {
		if width == 2 {
			text = append(text, rune(order.Uint16(raw)))
		} else {
			text = append(text, rune(order.Uint32(raw)))
		}
	}
	return string(text)
}
