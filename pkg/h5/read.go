package h5

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"gonum.org/v1/hdf5"
)

// File is an HDF5 file that is open for reading. It is safe for concurrent use.
type File struct {
	path string
	file *hdf5.File
}

// Open opens any HDF5 file. One that has a seal is checked against it.
func Open(path string) (*File, error) {
	if seal, err := checkSeal(path); err == nil {
		_ = seal.file.Close()
	} else if !errors.Is(err, errUnsealed) {
		return nil, err
	}
	return open(path)
}

func open(path string) (*File, error) {
	f := &File{path: path}
	return f, f.do(func() (err error) {
		f.file, err = openUnlocked(path)
		return err
	})
}

// Close releases the file.
func (f *File) Close() error { return f.do(f.file.Close) }

func (f *File) do(calls func() error) error {
	if err := locked(calls); err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// List describes every dataset, in the order of their names. Links are not followed.
func (f *File) List() (infos []Info, err error) {
	err = f.each(func(_ *hdf5.Dataset, info Info, _ storage) error {
		infos = append(infos, info)
		return nil
	})
	return infos, err
}

func (f *File) each(visit func(*hdf5.Dataset, Info, storage) error) error {
	return f.do(func() error {
		names, err := listLinks(f.file)
		for _, name := range names {
			if dataset, notOne := f.file.OpenDataset(name); notOne == nil {
				info, s, failure := inspect(name, dataset)
				if failure == nil {
					failure = visit(dataset, info, s)
				}
				err = errors.Join(err, failure, dataset.Close())
			}
		}
		return err
	})
}

// Attributes returns those attributes of a dataset or group ("/" is the root) that are one text.
func (f *File) Attributes(name string) (texts map[string]string, err error) {
	err = f.onObject(name, func(on holder, id hdf5.Identifier) error {
		texts, err = attributes(on, id)
		return err
	})
	return texts, err
}

// Lists returns those attributes of a dataset or group ("/" is the root) that are several numbers.
func (f *File) Lists(name string) (map[string][]float64, error) {
	lists := map[string][]float64{}
	read := func(on holder, id hdf5.Identifier) error {
		names, err := listAttributes(id)
		for _, name := range names {
			attribute, failure := on.OpenAttribute(name)
			if failure != nil {
				return explain(failure)
			}
			shape, failure := shapeOf(attribute.Space())
			s := describe(attribute.Identifier)
			if n := size(shape); n > 1 && n <= s.stored && datatypes[s.element] != nil {
				list := make([]float64, n)
				lists[name], failure = list, readFloats(attribute, list)
			}
			err = errors.Join(err, failure, attribute.Close())
		}
		return err
	}
	return lists, f.onObject(name, read)
}

// with lends a dataset to calls into the library.
func (f *File) with(name string, calls func(*hdf5.Dataset) error) error {
	return f.do(func() error {
		dataset, err := f.file.OpenDataset(name)
		if err != nil {
			return fmt.Errorf("there is no dataset %q", name)
		}
		defer dataset.Close()
		if err := calls(dataset); err != nil {
			return fmt.Errorf("reading %q: %w", name, err)
		}
		return nil
	})
}

// onObject lends a dataset or a group to calls into the library.
func (f *File) onObject(name string, calls func(holder, hdf5.Identifier) error) error {
	return f.do(func() error {
		if group, notOne := f.file.OpenGroup(name); notOne == nil {
			defer group.Close()
			return calls(group, group.Identifier)
		}
		dataset, err := f.file.OpenDataset(name)
		if err != nil {
			return explain(err)
		}
		defer dataset.Close()
		return calls(dataset, dataset.Identifier)
	})
}

// holds refuses a shape that is too large, or that the file's bytes cannot account for.
func (s storage) holds(shape []int, as reflect.Type) error {
	const bestCompression = 2000 // deflate's is 1032
	count, room := 1.0, float64(s.stored)
	for _, n := range shape {
		count *= float64(n)
	}
	if s.filtered {
		room *= bestCompression
	}
	switch {
	case s.elsewhere:
		return errors.New("its values lie in other files; copy them into this one with h5repack")
	case count*float64(max(s.width, int(as.Size()))) > maxBytes:
		return fmt.Errorf("its shape %v is past the limit of %d GiB", shape, maxBytes>>30)
	case count*float64(s.width) > room:
		return fmt.Errorf("its shape is %v, but the file holds only %d bytes of it", shape, s.stored)
	}
	return nil
}

func inspect(name string, dataset *hdf5.Dataset) (Info, storage, error) {
	s := describe(dataset.Identifier)
	shape, err := shapeOf(dataset.Space())
	if err != nil {
		return Info{}, s, err
	}
	texts, err := attributes(dataset, dataset.Identifier)
	return Info{Name: name, Type: s.element, Shape: shape, Unit: texts[unitAttribute]}, s, err
}

// shapeOf closes the space.
func shapeOf(space *hdf5.Dataspace) ([]int, error) {
	if space == nil {
		return nil, explain(errors.New("a shape cannot be read"))
	}
	defer space.Close()
	if space.SimpleExtentType() == hdf5.S_NULL {
		return []int{0}, nil
	}
	if space.SimpleExtentNDims() <= 0 {
		return nil, nil
	}
	dims, _, err := space.SimpleExtentDims()
	shape := make([]int, len(dims))
	for i, n := range dims {
		shape[i] = int(min(n, math.MaxInt))
	}
	return shape, explain(err)
}

func attributes(on holder, id hdf5.Identifier) (map[string]string, error) {
	names, err := listAttributes(id)
	texts := map[string]string{}
	for _, name := range names {
		attribute, failure := on.OpenAttribute(name)
		if failure != nil {
			return nil, explain(failure)
		}
		if shape, _ := shapeOf(attribute.Space()); size(shape) == 1 && describe(attribute.Identifier).element == String {
			if text, failure := readTexts(attribute.Identifier, 1); failure == nil {
				texts[name] = text[0]
			}
		}
		err = errors.Join(err, attribute.Close())
	}
	return texts, err
}
