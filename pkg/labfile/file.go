package labfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/phrase"
)

// soleName is the name of a part that its file does not name.
const soleName = "data"

// Layout says which way the frames of a table or an array lie.
type Layout string

// The layouts. With any other value, the file's axis and sizes decide.
const (
	Rows    Layout = "rows"    // a frame is a row: its index comes first
	Columns Layout = "columns" // a frame is a column: its index comes last
)

// Format settles what a file leaves open. The zero value suits nearly all.
type Format struct {
	Decimal   string // "point" or "comma", where a text can be read with both
	SkipLines int    // lines to pass over at the start of a text
	Frames    Layout
	Unit      string // of spectra: "linear" or "db", whatever the file says
	AxisUnit  string // of their axis, whatever the file says: "nm", "um", "thz", "ev", "cm-1" and so on

	asStored   bool // parts with numbered names stay apart
	inSeries   bool // the file is one of several
	classWords int  // the column of a text, counted from 1, whose cells are classes even where they are numbers
}

func (f Format) decimalMark() byte { return map[string]byte{"point": '.', "comma": ','}[f.Decimal] }

// Source is one file, or a series of files that are read in natural order: 2 before 10.
type Source struct {
	Files []string
	Part  string // the region, variable, dataset or column; may be empty where the file leaves no doubt
	Format

	Conditions []string // of spectra: the arrays or columns that hold a value for each frame

	// Exposures says what to do with spectra whose headers state different exposures: "scale" them
	// to the first, or "keep" their values. With anything else they are refused.
	Exposures string

	Warn     func(format string, args ...any) // hears what was assumed or left out; may be nil
	Progress func(done, total int)            // counts files; may be nil
}

func (s Source) warn(format string, args ...any) {
	if s.Warn != nil {
		s.Warn(format, args...)
	}
}

// A file is open, and its parts can be read until it is closed.
type file struct {
	path         string
	parts        []part
	joined       []part  // that are frames or other names of parts, and are found only by name
	table        *table  // of a text, whose parts depend on what it is read for
	sheets       []sheet // of a workbook, until one of them becomes the table
	skipped      []skipped
	conditions   []condition  // that were taken out of the parts
	axisSettings axisSettings // from an HDF5 file's attributes
	unitNotes    []unitNote
	closers      []io.Closer
}

const notNumbers = "empty, or no plain array of real numbers; save it as one"

// skipped is something else that a file holds.
type skipped struct {
	name, reason string
	isArray      bool // it is or may be an array of numbers, and no note or setting
}

func (f *file) skipArray(name, reason string) {
	f.skipped = append(f.skipped, skipped{name, reason, true})
}

func (f *file) skip(name, reason string) {
	if name != "" {
		f.skipped = append(f.skipped, skipped{name, reason, false})
	}
}

func (f *file) close() {
	for _, c := range f.closers {
		_ = c.Close() // nothing was written
	}
}

// withFile opens a file for use, and puts its name before any error.
func withFile(ctx context.Context, path string, format Format, use func(*file) error) error {
	f, err := open(ctx, path, format)
	if err == nil {
		defer f.close()
		err = use(f)
	}
	return inFile(path, err)
}

func inFile(path string, err error) error {
	if err == nil || strings.Contains(err.Error(), path) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func open(ctx context.Context, path string, format Format) (*file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("this is a folder; name one of its files")
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("this is not a plain file")
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, closers: []io.Closer{handle}}
	if err := f.read(ctx, path, io.NewSectionReader(handle, 0, info.Size()), format); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) besides() string {
	if len(f.skipped) == 0 {
		return ""
	}
	var all []string
	for _, s := range f.skipped {
		all = append(all, fmt.Sprintf("%q (%s)", s.name, s.reason))
	}
	return "; it also has " + list(all) + ", which cannot be read"
}

// from reads src from an offset on, with a position of its own.
func from(src *io.SectionReader, offset int64) *io.SectionReader {
	return io.NewSectionReader(src, offset, src.Size()-offset)
}

// choose picks the part of the given name. Without one, it is the part that is named
// for its role, or else the only one that can play it. Setting is how a user chooses.
func (f *file) choose(name string, want role, setting string) (part, error) {
	if len(f.parts) == 0 && len(f.conditions) > 0 {
		return part{}, errors.New("every array is a condition, so there are no spectra; take some out of `conditions`")
	}
	if name != "" {
		return f.chooseByName(name, setting)
	}
	var named, possible []part
	for _, p := range f.parts {
		// A lone list of wavelengths is the axis of whatever could not be read.
		isAlone := len(f.parts) == 1 && (p.role() != axisRole || len(f.skipped) == 0)
		isArray := len(p.spread()) > 0
		switch {
		case p.role() == want && (isArray || isAlone):
			named = append(named, p)
		case isAlone, isArray && canPlay(p.role(), want):
			possible = append(possible, p)
		}
	}
	// What cannot be read is chosen as if it could be, so that a pump monitor never stands in for it.
	for _, s := range f.skipped {
		role := partRole(s.name)
		isMeant := role == want && (s.isArray || len(named) != 1)
		mayBeMeant := s.isArray && len(named) == 0 && canPlay(role, want)
		if isMeant || mayBeMeant {
			return part{}, fmt.Errorf("%q cannot be read: %s. To read another part, set `%s`", s.name, s.reason, setting)
		}
	}
	if len(named) == 0 {
		named = possible
	}
	if len(named) != 1 {
		return part{}, fmt.Errorf("the file has several parts; set `%s` to one of %s%s", setting, f.partNames(), f.besides())
	}
	return named[0], named[0].checkSize()
}

// canPlay reports whether a part of one role may serve for another, where none is named for that.
func canPlay(has, want role) bool {
	switch has {
	case spectraRole:
		return want == referencesRole
	case classesRole: // y is also what people call counts
		return want != imagesRole && want != axisRole
	}
	return has == unknownRole
}

func (f *file) chooseByName(name, setting string) (part, error) {
	name = strings.TrimPrefix(name, "/")
	for _, p := range slices.Concat(f.parts, f.joined) {
		if p.name == name {
			return p, p.checkSize()
		}
	}
	return part{}, fmt.Errorf("there is no part %q; set `%s` to one of %s%s", name, setting, f.partNames(), f.besides())
}

func (f *file) partNames() string {
	var names []string
	for _, p := range f.parts {
		names = append(names, fmt.Sprintf("%q (%s)", p.name, sizeText(p.shape())))
	}
	return list(names)
}

// chooseArray is choose where a text is one array, as it stands.
func (f *file) chooseArray(name string, want role, setting string) (part, error) {
	name, err := f.openSheet(name, want, setting)
	if err != nil {
		return part{}, err
	}
	if f.table != nil {
		f.parts = []part{f.table.array()}
	}
	return f.choose(name, want, setting)
}

// withRole lists the parts whose names give them a role.
func (f *file) withRole(want role) []part {
	return slices.DeleteFunc(slices.Clone(f.parts), func(p part) bool { return p.role() != want })
}

func list(items []string) string { return phrase.List(items, 12) }
