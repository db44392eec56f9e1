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

const (
	bulkyBytes = 1 << 20
	sieveBytes = 64 << 10 // the library writes this much around a single value
)

// Contents are what a file holds.
type Contents struct {
	Datasets   []Dataset
	Attributes map[string]string // of the root
	Note       []byte            // kept in the seal, where [ReadSeal] finds it without the HDF5 library
}

// Write writes a sealed HDF5 file to w. The largest dataset, if it is bulky, is placed last and
// goes to w straight from its slice, so that a large result is not held twice.
func Write(w io.Writer, c Contents) error {
	const headerBytes, fileBytes = 1 << 10, 16 << 10 // generous, so that the image seldom has to grow
	var bulk Dataset
	var raw []byte
	expected := fileBytes
	for _, d := range c.Datasets {
		expected += headerBytes + len(d.Bytes())
		if len(d.Bytes()) > max(bulkyBytes, len(raw)) {
			bulk, raw = d, d.Bytes()
		}
	}
	if raw != nil {
		expected += sieveBytes - len(raw)
	}
	offset := 0
	build := func(file *hdf5.File) error {
		// The flush gives all else its place. A later one would grow the image to the file's length.
		if err := errors.Join(c.build(file, bulk.Name), explain(file.Flush(hdf5.F_SCOPE_LOCAL))); err != nil || raw == nil {
			return err
		}
		dataset, err := file.OpenDataset(bulk.Name)
		if err != nil {
			return explain(err)
		}
		defer dataset.Close()
		offset, err = reserve(dataset, bulk)
		return err
	}
	return inMemory(expected, build, func(image []byte, length int) error {
		if raw == nil {
			return writeSealed(w, c.Note, image)
		}
		end := offset + len(raw)
		rest := make([]byte, length-end)
		copy(rest, image[min(end, len(image)):])
		return writeSealed(w, c.Note, image[:offset], raw, rest)
	})
}

// build makes everything but the values of the dataset named unwritten.
func (c Contents) build(file *hdf5.File, unwritten string) error {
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
		if err := errors.Join(makeGroup(root, path.Dir(d.Name), groups), writeDataset(root, d, d.Name != unwritten)); err != nil {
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

func writeDataset(root *hdf5.Group, d Dataset, withValues bool) error {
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
	case d.Len() == 0 || !withValues:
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
