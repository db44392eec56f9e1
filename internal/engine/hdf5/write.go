package hdf5

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"gonum.org/v1/hdf5"
)

// unitAttribute is the name that NeXus and CF readers look for.
const unitAttribute = "units"

// isBulky reports whether a dataset's values are kept out of the file's image in memory.
func (d Dataset) isBulky() bool { return len(d.Bytes()) > 1<<20 }

// Contents are what a file holds.
type Contents struct {
	Datasets   []Dataset
	Attributes map[string]string // of the root
	Note       []byte            // kept in the seal, where [ReadSeal] finds it without the HDF5 library
}

// Write writes a sealed HDF5 file to w. The bulky datasets are placed last, and go
// to w straight from their slices, so that a large result is not held twice.
func Write(w io.Writer, c Contents) error {
	const headerBytes, fileBytes = 1 << 10, 16 << 10 // generous, so that the image seldom has to grow
	var bulky []Dataset
	expected := fileBytes
	for _, d := range c.Datasets {
		expected += headerBytes
		if d.isBulky() {
			bulky = append(bulky, d)
		} else {
			expected += len(d.Bytes())
		}
	}
	var placed []placedValues
	place := func(file *hdf5.File) error {
		for _, d := range bulky {
			offset, err := reserve(file, d)
			if err != nil {
				return fmt.Errorf("dataset %q: %w", d.Name, err)
			}
			placed = append(placed, placedValues{offset, d.Bytes()})
		}
		return nil
	}
	return inMemory(expected, c.build, place, func(image []byte, length int) error {
		return writeSealed(w, c.Note, overlay(image, length, placed)...)
	})
}

// placedValues are a bulky dataset's bytes, with their place in the file.
type placedValues struct {
	offset int
	values []byte
}

// overlay lists the parts of a file of some length: the placed values, and around them the image or, past its end, zeros.
func overlay(image []byte, length int, placed []placedValues) (parts [][]byte) {
	slices.SortFunc(placed, func(a, b placedValues) int { return a.offset - b.offset })
	end := 0
	for _, p := range append(placed, placedValues{offset: length}) {
		known := image[min(end, len(image)):min(p.offset, len(image))]
		zeros := make([]byte, p.offset-end-len(known))
		parts = append(parts, known, zeros, p.values)
		end = p.offset + len(p.values)
	}
	return parts
}

// build makes everything but the values of the bulky datasets.
func (c Contents) build(file *hdf5.File) error {
	root, err := file.OpenGroup("/")
	if err != nil {
		return explain(err)
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(c.Attributes)) {
		if err := writeAttribute(root, name, c.Attributes[name]); err != nil {
			return fmt.Errorf("attribute %q: %w", name, err)
		}
	}
	groups := map[string]bool{".": true}
	for _, d := range c.Datasets {
		if err := errors.Join(makeGroup(root, path.Dir(d.Name), groups), writeDataset(root, d)); err != nil {
			return fmt.Errorf("dataset %q: %w", d.Name, err)
		}
	}
	return nil
}

func makeGroup(root *hdf5.Group, name string, made map[string]bool) error {
	if made[name] {
		return nil
	}
	made[name] = true
	if err := makeGroup(root, path.Dir(name), made); err != nil {
		return err
	}
	group, err := root.CreateGroup(name)
	if err != nil {
		return explain(err)
	}
	return group.Close()
}

func newSpace(shape []int) (*hdf5.Dataspace, error) {
	if len(shape) == 0 {
		return hdf5.CreateDataspace(hdf5.S_SCALAR)
	}
	dims := make([]uint, len(shape))
	for i, n := range shape {
		dims[i] = uint(n)
	}
	return hdf5.CreateSimpleDataspace(dims, nil)
}

func writeDataset(root *hdf5.Group, d Dataset) error {
	space, err := newSpace(d.Shape)
	if err != nil {
		return explain(err)
	}
	defer space.Close()
	datatype := datatypeOf(d.Type)
	if d.Type == String {
		datatype = textType()
		defer datatype.Close()
	}
	dataset, err := root.CreateDataset(d.Name, datatype, space)
	if err != nil {
		return explain(err)
	}
	defer dataset.Close()
	switch raw := d.Bytes(); {
	case d.Len() == 0 || d.isBulky():
	case d.Type == String:
		err = writeTexts(dataset.Identifier, d.Values().([]string))
	default:
		err = explain(dataset.Write(&raw))
	}
	if err != nil || d.Unit == "" {
		return err
	}
	return writeAttribute(dataset, unitAttribute, d.Unit)
}

// holder is a group or a dataset.
type holder interface {
	CreateAttribute(name string, datatype *hdf5.Datatype, space *hdf5.Dataspace) (*hdf5.Attribute, error)
	OpenAttribute(name string) (*hdf5.Attribute, error)
}

func writeAttribute(on holder, name, text string) error {
	if err := checkText(name, text); err != nil {
		return err
	}
	space, err := newSpace(nil)
	if err != nil {
		return explain(err)
	}
	defer space.Close()
	datatype := textType()
	defer datatype.Close()
	attribute, err := on.CreateAttribute(name, datatype, space)
	if err != nil {
		return explain(err)
	}
	defer attribute.Close()
	return writeTexts(attribute.Identifier, []string{text})
}
