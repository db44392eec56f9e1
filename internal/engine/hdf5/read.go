package hdf5

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"gonum.org/v1/hdf5"

	"github.com/laseflow/laseflow/internal/dims"
)

// File is an HDF5 file that is open for reading. It is safe for concurrent use.
type File struct {
	path string
	file *hdf5.File
}

// Open opens any HDF5 file. One that has a seal is checked against it.
func Open(path string) (*File, error) {
	if _, file, err := checkSeal(path); err == nil {
		_ = file.Close()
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

// A Listing is what a file holds, in the order of the names.
type Listing struct {
	Datasets []Info
	Groups   []string
	Links    []Link           // soft and external ones, which are not followed
	Unopened map[string]error // objects that cannot be opened, with the reason
}

// List describes everything in the file.
func (f *File) List() (Listing, error) {
	listing := Listing{Unopened: map[string]error{}}
	err := f.do(func() error {
		names, links, err := listLinks(f.file)
		listing.Links = links
		for _, name := range names {
			if err := listing.add(f.file, name); err != nil {
				listing.Unopened[name] = err
			}
		}
		return err
	})
	return listing, err
}

func (l *Listing) add(file *hdf5.File, name string) error {
	dataset, err := file.OpenDataset(name)
	if err != nil {
		return l.addOther(file, name, explain(err))
	}
	defer dataset.Close()
	info, _, err := inspect(name, dataset)
	if err == nil {
		l.Datasets = append(l.Datasets, info)
	}
	return err
}

// addOther adds a group, and passes over a named type. Anything else is a dataset that gave the fault.
func (l *Listing) addOther(file *hdf5.File, name string, fault error) error {
	if group, err := file.OpenGroup(name); err == nil {
		l.Groups = append(l.Groups, name)
		return group.Close()
	}
	if isNamedType(file, name) {
		return nil
	}
	return fault
}

// each visits the datasets of a file whose seal vouches for it.
func (f *File) each(visit func(*hdf5.Dataset, Info, storage) error) error {
	return f.do(func() error {
		names, _, err := listLinks(f.file)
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

// Attributes are those of a dataset or a group that hold one text, or any numbers.
type Attributes struct {
	Texts   map[string]string
	Numbers map[string][]float64
}

// Attributes reads those of a dataset or group; "/" is the root.
func (f *File) Attributes(name string) (all Attributes, err error) {
	err = f.onObject(name, func(on holder, id hdf5.Identifier) error {
		all, err = readAttributes(on, id)
		return err
	})
	return all, err
}

// Text reads a dataset that holds one string.
func (f *File) Text(name string) (text string, err error) {
	err = f.with(name, func(dataset *hdf5.Dataset) error {
		info, _, err := inspect(name, dataset)
		if err != nil {
			return err
		}
		if info.Type != String || info.Len() != 1 {
			return errors.New("it is not one string")
		}
		texts, err := readTexts(dataset.Identifier, 1)
		if err == nil {
			text = texts[0]
		}
		return err
	})
	return text, err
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
	attributes, err := readAttributes(dataset, dataset.Identifier)
	return Info{Name: name, Type: s.element, Shape: shape, Unit: attributes.Texts[unitAttribute]}, s, err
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

func readAttributes(on holder, id hdf5.Identifier) (Attributes, error) {
	all := Attributes{Texts: map[string]string{}, Numbers: map[string][]float64{}}
	names, err := listAttributes(id)
	for _, name := range names {
		attribute, failure := on.OpenAttribute(name)
		if failure != nil {
			return all, explain(failure)
		}
		err = errors.Join(err, all.add(name, attribute), attribute.Close())
	}
	return all, err
}

func (a Attributes) add(name string, attribute *hdf5.Attribute) error {
	shape, err := shapeOf(attribute.Space())
	if err != nil {
		return err
	}
	s, count := describe(attribute.Identifier), dims.Size(shape)
	switch {
	case s.element == String && count == 1:
		if text, err := readTexts(attribute.Identifier, 1); err == nil {
			a.Texts[name] = text[0]
		}
	case datatypeOf(s.element) != nil && count > 0 && count <= s.stored:
		a.Numbers[name] = make([]float64, count)
		return readFloats(attribute, a.Numbers[name])
	}
	return nil
}
