package hdf5

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"unsafe"

	"gonum.org/v1/hdf5"

	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Sealed is an open file that [Write] wrote. Its numbers stay on disk until they are asked
// for, and are then read without the C library, and so by any number of goroutines at once.
type Sealed struct {
	Entries    []Entry // in the order of their names
	Attributes map[string]string
	Note       []byte
	file       *os.File
}

// Entry is a dataset in a [Sealed] file.
type Entry struct {
	Info
	Texts  []string // its values, if they are text
	file   *os.File
	offset int64
}

// OpenSealed checks a file against its seal, and lists what it holds. The caller closes it.
func OpenSealed(path string) (*Sealed, error) {
	seal, file, err := checkSeal(path)
	if err != nil {
		return nil, err
	}
	s := &Sealed{Note: seal.Note, file: file}
	if err := s.list(path); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sealed) list(path string) error {
	f, err := open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	root, err := f.Attributes("/")
	if err != nil {
		return err
	}
	s.Attributes = root.Texts
	err = f.each(func(dataset *hdf5.Dataset, info Info, stored storage) error {
		e := Entry{Info: info, file: s.file, offset: stored.offset}
		if info.Type == Other || stored.holds(info.Shape, info.Type.element()) != nil || stored.offset < 0 && info.Len() > 0 {
			return fmt.Errorf("%w: dataset %q is not stored as laseflow stores one", ErrDamaged, info.Name)
		}
		if info.Type == String {
			var err error
			if e.Texts, err = readTexts(dataset.Identifier, info.Len()); err != nil {
				return fmt.Errorf("reading %q: %w", info.Name, err)
			}
		}
		s.Entries = append(s.Entries, e)
		return nil
	})
	slices.SortFunc(s.Entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

// Close releases the file, after which its entries cannot be read.
func (s *Sealed) Close() error { return s.file.Close() }

// Bytes reads what [Dataset.Bytes] would hold.
func (e Entry) Bytes() *io.SectionReader {
	if e.Type == String {
		return io.NewSectionReader(e.file, 0, 0)
	}
	return io.NewSectionReader(e.file, max(e.offset, 0), int64(e.Len()*e.Type.Size()))
}

// Slice reads at most n values from the place first on, as a flat dataset.
func (e Entry) Slice(first, n int) (Dataset, error) {
	n = min(n, e.Len()-first)
	e.Shape, e.offset = []int{n}, e.offset+int64(first*e.Type.Size())
	if e.Type == String {
		return newDataset(e.Info, reflect.ValueOf(e.Texts[first:][:n])), nil
	}
	d := newDataset(e.Info, reflect.MakeSlice(reflect.SliceOf(e.Type.element()), n, n))
	if _, err := io.ReadFull(e.Bytes(), d.Bytes()); err != nil {
		return d, fmt.Errorf("%s: reading %q: %w", e.file.Name(), e.Name, err)
	}
	return d, nil
}

// Floats converts an entry's numbers piece by piece, so that they are not held twice.
func (e Entry) Floats() (h5.Array[float64], error) {
	const pieceLength = 1 << 16
	all, from := h5.NewArray[float64](e.Shape...), e.Bytes()
	piece, err := e.Slice(0, pieceLength)
	if err != nil || e.Len() <= pieceLength {
		return all, cmp.Or(err, piece.floatsInto(all.Data))
	}
	for into := range slices.Chunk(all.Data, pieceLength) {
		piece.values = piece.values.Slice(0, len(into))
		if _, err := io.ReadFull(from, piece.Bytes()); err != nil {
			return all, err
		}
		if err := piece.floatsInto(into); err != nil {
			return all, err
		}
	}
	return all, nil
}

// LoadEntries reads the whole of some entries into the context's space: see package spill.
func LoadEntries(ctx context.Context, entries ...Entry) ([]Dataset, error) {
	return wholeEntries(ctx, entries, spill.Read)
}

// MapEntries is [LoadEntries] for values that are only read. Large ones then stay in their file.
func MapEntries(ctx context.Context, entries ...Entry) ([]Dataset, error) {
	return wholeEntries(ctx, entries, spill.Map)
}

func wholeEntries(ctx context.Context, entries []Entry, fetch func(context.Context, *os.File, int64, int) ([]byte, error)) ([]Dataset, error) {
	datasets := make([]Dataset, len(entries))
	for i, e := range entries {
		if e.Type == String {
			datasets[i] = newDataset(e.Info, reflect.ValueOf(e.Texts))
			continue
		}
		raw, err := fetch(ctx, e.file, e.offset, e.Len()*e.Type.Size())
		if err != nil {
			return nil, fmt.Errorf("%s: reading %q: %w", e.file.Name(), e.Name, err)
		}
		datasets[i] = newDataset(e.Info, reflect.SliceAt(e.Type.element(), unsafe.Pointer(unsafe.SliceData(raw)), e.Len()))
	}
	return datasets, nil
}

// Load reads the whole of a file that [Write] wrote onto the heap, after checking its seal.
func Load(path string) (Contents, error) {
	s, err := OpenSealed(path)
	if err != nil {
		return Contents{}, err
	}
	defer s.Close()
	datasets, err := LoadEntries(context.Background(), s.Entries...)
	return Contents{datasets, s.Attributes, s.Note}, err
}
