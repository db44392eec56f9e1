package labfile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
)

// readHDF5 lists the datasets of numbers. MATLAB stores its dimensions reversed.
func (f *file) readHDF5(name string, matlab bool) error {
	container, err := hdf5.Open(name)
	if err != nil {
		return fmt.Errorf("the HDF5 file cannot be opened: %w", err)
	}
	f.closers = append(f.closers, container)
	listing, err := container.List()
	if err != nil {
		return err
	}
	holders := map[string]bool{} // of attributes
	for _, d := range listing.Datasets {
		p := part{name: d.Name, columnMajor: matlab, decibels: inDecibels.MatchString(d.Unit)}
		usable := d.Type != hdf5.String && d.Type != hdf5.Other && product(d.Shape...) > 0
		if matlab {
			if strings.HasPrefix(d.Name, "#") { // the contents of cells and objects
				continue
			}
			attributes, err := container.Attributes(d.Name)
			if err != nil {
				return err
			}
			if p.name = strings.ReplaceAll(d.Name, "/", "."); d.Type == hdf5.Other && attributes.Texts["MATLAB_class"] != "double" {
				f.skip(p.name, "cells are read only from a file saved with -v7; or join them with cat")
				continue
			}
			// An empty array is stored as the list of its sizes; all others have two dimensions or more.
			usable = usable && len(d.Shape) > 1 && matlabNumbers(attributes.Texts["MATLAB_class"])
		}
		if !usable {
			f.skip(p.name, notNumbers)
			continue
		}
		boxes, err := container.Boxes(d.Name)
		if err != nil {
			f.skip(p.name, strings.TrimPrefix(err.Error(), fmt.Sprintf("%s: reading %q: ", name, d.Name)))
			continue
		}
		f.parts = append(f.parts, p.fromBoxes(boxes))
		for holder := d.Name; !matlab && !holders[holder]; holder = path.Dir(holder) {
			holders[holder] = true
		}
	}
	if len(f.withRole(axisRole)) > 0 {
		return nil
	}
	return f.addAxisAttributes(container, slices.Sorted(maps.Keys(holders)))
}

func matlabNumbers(class string) bool {
	return slices.Contains([]string{"", "double", "single", "logical"}, class) || strings.HasPrefix(strings.TrimPrefix(class, "u"), "int")
}

// fromBoxes gives p the size and the values of a dataset.
func (p part) fromBoxes(dataset *hdf5.Boxes) part {
	rank, whole := len(dataset.Shape), dataset.Shape
	if rank == 0 {
		whole = []int{1}
	}
	e := element{code: fmt.Sprintf("%.1s%d", dataset.Type, dataset.Type.Size())}
	p.stored, p.tile = p.slowestFirst(whole), tileShape(whole, dataset.Chunk)
	p.fetch = func(b box, buf *buffer) (func() error, error) {
		buf.raw = resize(buf.raw, product(b.shape...)*e.size())
		err := dataset.Read(b.origin[:rank], b.shape[:rank], buf.raw)
		return func() error { e.decodeAll(buf); return nil }, err
	}
	return p
}

// addAxisAttributes adds the attributes that are named as an axis, as holder.name.
func (f *file) addAxisAttributes(container *hdf5.File, holders []string) error {
	for _, holder := range holders {
		attributes, err := container.Attributes(holder)
		lists := attributes.Numbers
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(lists)) {
			if values := lists[name]; len(values) > 1 && roleOf(name) == axisRole {
				fetch := func(b box, buf *buffer) (func() error, error) {
					buf.values = append(buf.values[:0], values[b.offset:][:b.shape[0]]...)
					return decoded, nil
				}
				f.parts = append(f.parts, part{name: strings.TrimLeft(holder+"."+name, "."), stored: []int{len(values)}, fetch: fetch})
			}
		}
	}
	return nil
}
