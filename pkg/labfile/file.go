package labfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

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
}

func (f Format) decimalMark() byte { return map[string]byte{"point": '.', "comma": ','}[f.Decimal] }

// Source is one file, or a series of files that are read in natural order: 2 before 10.
type Source struct {
	Files []string
	Part  string // the region, variable, dataset or column; may be empty where the file leaves no doubt
	Format

	Conditions []string // of spectra: the arrays or columns that hold a value for each frame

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
	parts      []part
	joined     []part // that are frames of others, and are found only by name
	table      *table // of a text, whose parts depend on what it is read for
	skipped    []skipped
	conditions []condition // that were taken out of the parts
	closers    []io.Closer
}

const notNumbers = "empty, or no plain array of real numbers; save it as one"

// skipped is something else that a file holds.
type skipped struct{ name, reason string }

func (f *file) skip(name, reason string) {
	if name != "" {
		f.skipped = append(f.skipped, skipped{name, reason})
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
	f := &file{closers: []io.Closer{handle}}
	if err := f.read(ctx, path, io.NewSectionReader(handle, 0, info.Size()), format); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// read lists the parts, in the format that the first bytes name.
func (f *file) read(ctx context.Context, path string, src *io.SectionReader, format Format) (err error) {
	const hdf5Magic = "\x89HDF\r\n\x1a\n"
	head := make([]byte, min(src.Size(), speHeaderSize))
	if len(head) == 0 {
		return errors.New("the file is empty")
	}
	if _, err := src.ReadAt(head, 0); err != nil {
		return err
	}
	has := func(offset int, magics ...string) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head[min(offset, len(head)):], []byte(magic)) })
	}
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case has(0, "\x93NUMPY"):
		err = f.readNPY(src)
	case has(0, "PK\x03\x04"):
		err = f.readNPZ(src)
	case has(0, "MATLAB 7.3"):
		err = f.readHDF5(path, true)
	case has(0, hdf5Magic), has(512, hdf5Magic), has(1024, hdf5Magic), has(2048, hdf5Magic):
		err = f.readHDF5(path, false)
	case has(124, "\x00\x01IM", "\x01\x00MI") && !has(speMagicAt, speMagic):
		err = f.readMAT5(src, has(126, "MI"))
	case has(0, "MATLAB") && extension == ".mat":
		err = damaged(io.ErrUnexpectedEOF)
	case has(0, "\x89PNG", "II*\x00", "MM\x00*", "\xff\xd8\xff"), has(0, "BM") && has(6, "\x00\x00\x00\x00"):
		f.parts, err = readPicture(src)
	case has(speMagicAt, speMagic), extension == ".spe":
		f.parts, err = readSPE(src)
		return err // its numbered parts are regions, not frames
	case has(0, "\x1f\x8b"):
		f.table, err = readTable(ctx, func() (io.Reader, error) { return gzip.NewReader(from(src, 0)) }, src.Size(), format)
	default:
		f.table, err = readTable(ctx, func() (io.Reader, error) { return from(src, 0), nil }, src.Size(), format)
	}
	if f.joinNumbered(); err == nil && f.table == nil && len(f.parts) == 0 {
		return fmt.Errorf("the file holds no array of numbers%s", f.besides())
	}
	return err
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
	for _, p := range slices.Concat(f.parts, f.joined) {
		if name != "" && p.name == strings.TrimPrefix(name, "/") {
			return p, p.checkSize()
		}
	}
	if len(f.parts) == 0 && len(f.conditions) > 0 {
		return part{}, errors.New("every array is a condition, so there are no spectra; take some out of `conditions`")
	}
	var named, possible []part
	var all []string
	for _, p := range f.parts {
		all = append(all, fmt.Sprintf("%q (%s)", p.name, sizeText(p.shape())))
		switch role := partRole(p.name); {
		case name != "":
		case len(f.parts) == 1 && (role != axisRole || len(f.skipped) == 0):
			named = append(named, p)
		case len(p.spread()) == 0:
		case role == want:
			named = append(named, p)
		case role == unknownRole, role == spectraRole && want == referencesRole, role == classesRole && want != imagesRole && want != axisRole:
			possible = append(possible, p)
		}
	}
	meant := slices.IndexFunc(f.skipped, func(s skipped) bool { return partRole(s.name) == want })
	if name == "" && meant >= 0 && (len(named) != 1 || partRole(named[0].name) != want) {
		return part{}, fmt.Errorf("%q cannot be read: %s. To read another part, set `%s`", f.skipped[meant].name, f.skipped[meant].reason, setting)
	}
	if len(named) == 0 {
		named = possible
	}
	if len(named) == 1 {
		return named[0], named[0].checkSize()
	}
	if name != "" {
		return part{}, fmt.Errorf("there is no part %q; set `%s` to one of %s%s", name, setting, list(all), f.besides())
	}
	return part{}, fmt.Errorf("the file has several parts; set `%s` to one of %s%s", setting, list(all), f.besides())
}

// chooseArray is choose where a text is one array, as it stands.
func (f *file) chooseArray(name string, want role, setting string) (part, error) {
	if f.table != nil {
		f.parts = []part{f.table.array()}
	}
	return f.choose(name, want, setting)
}

// withRole lists the parts whose names give them a role.
func (f *file) withRole(want role) []part {
	return slices.DeleteFunc(slices.Clone(f.parts), func(p part) bool { return partRole(p.name) != want })
}

func list(items []string) string { return phrase.List(items, 12) }
