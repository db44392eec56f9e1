package h5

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

var datatypes = map[Type]*hdf5.Datatype{
	Int8: hdf5.T_NATIVE_INT8, Int16: hdf5.T_NATIVE_INT16, Int32: hdf5.T_NATIVE_INT32, Int64: hdf5.T_NATIVE_INT64,
	Uint8: hdf5.T_NATIVE_UINT8, Uint16: hdf5.T_NATIVE_UINT16, Uint32: hdf5.T_NATIVE_UINT32, Uint64: hdf5.T_NATIVE_UINT64,
	Float32: hdf5.T_NATIVE_FLOAT, Float64: hdf5.T_NATIVE_DOUBLE,
}

// Contents are what a file holds.
type Contents struct {
	Datasets   []Dataset
	Attributes map[string]string // of the root
	Note       []byte            // kept in the seal, where [ReadSeal] finds it without the HDF5 library
}

// Write writes a sealed HDF5 file to w.
func Write(w io.Writer, c Contents) error {
	const headerBytes, fileBytes = 1 << 10, 16 << 10 // generous, so that the image seldom has to grow
	expected := fileBytes
	for _, d := range c.Datasets {
		expected += headerBytes + len(d.Bytes())
	}
	return inMemory(expected, c.build, func(image []byte) error {
		if _, err := w.Write(image); err != nil {
			return err
		}
		_, err := w.Write(seal(image, c.Note))
		return err
	})
}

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
	datatype := datatypes[d.Type]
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
	case d.Len() == 0:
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
