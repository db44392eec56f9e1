package labfile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
)

// A container is an open HDF5 file.
type container struct {
	*hdf5.File
	hdf5.Listing
	path string
}

func (f *file) openContainer(name string) (*container, error) {
	opened, err := hdf5.Open(name)
	if err != nil {
		return nil, fmt.Errorf("the HDF5 file cannot be opened: %w", err)
	}
	f.closers = append(f.closers, opened)
	listing, err := opened.List()
	return &container{opened, listing, name}, err
}

// readHDF5 lists the datasets of numbers. Whatever cannot be read is noted, so that no other takes its place.
func (f *file) readHDF5(name string, matlab bool, format Format) error {
	c, err := f.openContainer(name)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Unopened)) {
		f.skipArray(name, fmt.Sprintf("it cannot be opened: %v; save it again", c.Unopened[name]))
	}
	if matlab {
		return f.addMATLABVariables(c)
	}
	for _, d := range c.Datasets {
		f.addDataset(c, d, part{name: d.Name})
	}
	linked := map[string]*container{}
	for _, link := range c.Links {
		if link.File != "" {
			f.followExternalLink(link, link.Beside(name), linked, format)
		}
	}
	for _, link := range c.Links {
		if link.File == "" {
			f.followSoftLink(c, link)
		}
	}
	return f.addAxesInAttributes(c)
}

// addMATLABVariables reads a v7.3 file, in which the dimensions are reversed.
func (f *file) addMATLABVariables(c *container) error {
	for _, d := range c.Datasets {
		if strings.HasPrefix(d.Name, "#") { // the contents of cells and objects
			continue
		}
		attributes, err := c.Attributes(d.Name)
		if err != nil {
			return err
		}
		class := attributes.Texts["MATLAB_class"]
		name := strings.ReplaceAll(d.Name, "/", ".")
		switch {
		case d.Type == hdf5.Other && class != "double":
			f.skip(name, "cells are read only from a file saved with -v7; or join them with cat")
		case len(d.Shape) < 2 || !matlabNumbers(class): // an empty array is stored as the list of its sizes
			f.skip(name, notNumbers)
		default:
			f.addDataset(c, d, part{name: name, columnMajor: true})
		}
	}
	return nil
}

func matlabNumbers(class string) bool {
	return slices.Contains([]string{"", "double", "single", "logical"}, class) || strings.HasPrefix(strings.TrimPrefix(class, "u"), "int")
}

// addDataset adds p, with the size and the values of a dataset.
func (f *file) addDataset(c *container, d hdf5.Info, p part) {
	if d.Type == hdf5.Other && product(d.Shape...) > 1 { // complex numbers or records
		f.skipArray(p.name, notNumbers)
		return
	}
	if d.Type == hdf5.String && product(d.Shape...) == 1 && namesUnit(p.name) {
		text, _ := c.Text(d.Name) // one that cannot be read states nothing
		f.noteUnit(p.name, toUTF8([]byte(text)))
	}
	if d.Type == hdf5.String || d.Type == hdf5.Other || product(d.Shape...) == 0 {
		f.skip(p.name, notNumbers)
		return
	}
	dataset, err := c.Boxes(d.Name)
	if strings.HasPrefix(dataset.Attributes.Texts["NAME"], "This is a netCDF dimension but not") {
		return
	}
	if err != nil {
		f.skipArray(p.name, strings.TrimPrefix(err.Error(), fmt.Sprintf("%s: reading %q: ", c.path, d.Name)))
		return
	}
	f.noteUnitsIn(dataset.Attributes)
	p.caption = captionOf(dataset.Attributes)
	p.scale = scaleOf(p.caption)
	p.attributes = dataset.Attributes.Numbers
	f.parts = append(f.parts, p.fromBoxes(dataset).unpacked())
}

// noteUnitsIn keeps attributes such as wavelength_units. A bare one is that of its own dataset or group.
func (f *file) noteUnitsIn(a hdf5.Attributes) {
	for _, name := range slices.Sorted(maps.Keys(a.Texts)) {
		if !isUnitWord(strings.ToLower(name)) {
			f.noteUnit(name, toUTF8([]byte(a.Texts[name])))
		}
	}
}

// captionOf is what netCDF, NeXus, PyMoDAQ and HyperSpy call a quantity, and its unit.
func captionOf(a hdf5.Attributes) string {
	name := cmp.Or(a.Texts["long_name"], a.Texts["label"], a.Texts["name"])
	unit := cmp.Or(a.Texts["units"], a.Texts["unit"], a.Texts["Units"], a.Texts["Unit"])
	if unit == "" {
		return name
	}
	return toUTF8([]byte(name + " (" + unit + ")"))
}

func (p part) fromBoxes(dataset *hdf5.Boxes) part {
	rank := len(dataset.Shape)
	whole := dataset.Shape
	p.isScalar = rank == 0
	if p.isScalar {
		whole = []int{1}
	}
	e := element{code: fmt.Sprintf("%.1s%d", dataset.Type, dataset.Type.Size())}
	p.stored = p.slowestFirst(whole)
	p.tile = tileShape(whole, dataset.Chunk)
	p.fetch = func(b box, buf *buffer) (func() error, error) {
		buf.raw = resize(buf.raw, product(b.shape...)*e.size())
		err := dataset.Read(b.origin[:rank], b.shape[:rank], buf.raw)
		return func() error { e.decodeAll(buf); return nil }, err
	}
	return p
}

// unpacked follows the CF conventions, as netCDF and xarray do: a value is stored × scale_factor + add_offset,
// and one that is stored as _FillValue or missing_value was not measured.
func (p part) unpacked() part {
	factor, offset := 1.0, 0.0
	if values := p.attributes["scale_factor"]; len(values) == 1 {
		factor = values[0]
	}
	if values := p.attributes["add_offset"]; len(values) == 1 {
		offset = values[0]
	}
	unmeasured := slices.Concat(p.attributes["_FillValue"], p.attributes["missing_value"])
	if factor == 1 && offset == 0 && len(unmeasured) == 0 {
		return p
	}
	return p.afterDecode(func(_ box, values []float64) error {
		for i, stored := range values {
			values[i] = float64(stored*factor) + offset
			if slices.Contains(unmeasured, stored) {
				values[i] = math.NaN()
			}
		}
		return nil
	})
}

// within gives the rest of a path that is root or lies under it: "" or "/counts".
func within(name, root string) (rest string, ok bool) {
	root = strings.Trim(root, "/")
	if root == "" {
		return "/" + name, true
	}
	rest, ok = strings.CutPrefix(name, root)
	return rest, ok && (rest == "" || rest[0] == '/')
}

// followExternalLink adds the dataset, or the datasets in the group, under the link's name.
// Linked has the files that are open already.
func (f *file) followExternalLink(link hdf5.Link, target string, linked map[string]*container, format Format) {
	about := fmt.Sprintf("it is a link to %q in %s", link.Target, link.File)
	if format.inSeries { // the engine keys a step by linked files only where it names one file
		f.skipArray(link.Name, about+", and links are followed only where one file is named; name the files that hold the values")
		return
	}
	c := linked[target]
	if c == nil {
		var err error
		if c, err = f.openContainer(target); err != nil {
			f.skipArray(link.Name, fmt.Sprintf("%s, which cannot be opened; put that file at %s", about, filepath.Clean(target)))
			return
		}
		linked[target] = c
	}
	before := len(f.parts) + len(f.skipped)
	for _, d := range c.Datasets {
		if rest, ok := within(d.Name, link.Target); ok {
			f.addDataset(c, d, part{name: link.Name + rest})
		}
	}
	unread := slices.Sorted(maps.Keys(c.Unopened))
	for _, further := range c.Links {
		unread = append(unread, further.Name)
	}
	for _, name := range unread {
		if rest, ok := within(name, link.Target); ok {
			f.skipArray(link.Name+rest, about+", where it is a link again or damaged; name that file itself")
		}
	}
	if len(f.parts)+len(f.skipped) == before {
		f.skipArray(link.Name, about+", which has no such dataset")
	}
}

// followSoftLink gives a part a second name. It becomes the first if it tells a role, and the part's own does not.
func (f *file) followSoftLink(c *container, link hdf5.Link) {
	target := link.Target
	if !path.IsAbs(target) {
		target = path.Join(path.Dir(link.Name), target)
	}
	target = strings.Trim(target, "/")
	i := slices.IndexFunc(f.parts, func(p part) bool { return p.name == target })
	if i >= 0 {
		alias := f.parts[i]
		alias.name = link.Name
		if f.parts[i].role() == unknownRole && alias.role() != unknownRole {
			f.parts[i], alias = alias, f.parts[i]
		}
		f.joined = append(f.joined, alias)
		return
	}
	isNoArray := func(s skipped) bool { return s.name == target && !s.isArray }
	if target != "" && !slices.Contains(c.Groups, target) && !slices.ContainsFunc(f.skipped, isNoArray) {
		f.skipArray(link.Name, fmt.Sprintf("it is a link to %q, which is missing, unreadable or a link itself; name the dataset", link.Target))
	}
}

// addAxesInAttributes finds the axis where no dataset is named as one: in an attribute
// that lists it, in those that give its start and step, or in HyperSpy's groups.
func (f *file) addAxesInAttributes(c *container) error {
	if err := f.addHyperSpyAxes(c); err != nil {
		return err
	}
	for _, group := range append([]string{"."}, c.Groups...) {
		if attributes, err := c.Attributes(group); err == nil {
			f.noteUnitsIn(attributes)
		}
	}
	if len(f.withRole(axisRole)) > 0 {
		return nil
	}
	numbers := map[string]map[string][]float64{} // by the dataset or group that holds them
	for _, p := range f.parts {
		numbers[p.name] = p.attributes
	}
	captions := map[string]string{} // of the groups
	for _, group := range append([]string{"."}, c.Groups...) {
		if strings.HasPrefix(path.Base(group), hyperSpyAxis) {
			continue
		}
		attributes, err := c.Attributes(group)
		if err != nil {
			return err
		}
		numbers[group] = attributes.Numbers
		captions[group] = captionOf(attributes)
	}
	for _, holder := range slices.Sorted(maps.Keys(numbers)) {
		for _, name := range slices.Sorted(maps.Keys(numbers[holder])) {
			values := numbers[holder][name]
			switch {
			case len(values) > 1 && namesAxis(name):
				f.parts = append(f.parts, listed(strings.TrimLeft(holder+"."+name, "."), values))
			case len(values) > 1:
			case roleOf(path.Base(holder)) == axisRole: // its bare offset and scale are those of the axis
				f.axisSettings.note(path.Base(holder)+" "+name, values[0], captions[holder])
			default:
				f.axisSettings.note(name, values[0], "")
			}
		}
	}
	return nil
}

// listed is a part whose values are in memory.
func listed(name string, values []float64) part {
	return part{name: name, stored: []int{len(values)}, fetch: func(b box, buf *buffer) (func() error, error) {
		buf.values = append(buf.values[:0], values[b.offset:][:b.shape[0]]...)
		return decoded, nil
	}}
}

// hyperSpyAxis starts the name of the group that describes a dimension of the dataset "data" beside it.
const hyperSpyAxis = "axis-"

// addHyperSpyAxes gives each dataset the last of its axes that does not navigate among the frames.
func (f *file) addHyperSpyAxes(c *container) error {
	for _, group := range c.Groups {
		number, isAxis := strings.CutPrefix(path.Base(group), hyperSpyAxis)
		d, err := strconv.Atoi(number)
		if !isAxis || err != nil {
			continue
		}
		i := slices.IndexFunc(f.parts, func(p part) bool { return p.name == path.Join(path.Dir(group), "data") })
		if i < 0 || d < 0 || d >= len(f.parts[i].stored) || f.parts[i].checkSize() != nil {
			continue
		}
		attributes, err := c.Attributes(group)
		if err != nil {
			return err
		}
		p := &f.parts[i]
		p.knownRole = spectraRole
		if slices.Contains(attributes.Numbers["navigate"], 1) {
			p.isMap = d == len(p.stored)-2 // or else a frame has rows, which are summed
			continue
		}
		p.along = d + 1
		p.label = labelOf(captionOf(attributes))
		p.axis = hyperSpyValues(attributes.Numbers, p.stored[d])
		if j := slices.IndexFunc(f.parts, func(p part) bool { return p.name == group+"/axis" }); j >= 0 {
			f.parts[j].caption = captionOf(attributes)
		}
	}
	return nil
}

// hyperSpyValues gives the n values of an axis, or nil where it only counts.
func hyperSpyValues(attributes map[string][]float64, n int) []float64 {
	if len(attributes["axis"]) == n {
		return attributes["axis"]
	}
	offset, scale := attributes["offset"], attributes["scale"]
	if len(offset) != 1 || len(scale) != 1 {
		return nil
	}
	axis := axisSettings{start: offset[0], step: scale[0]}.values(n)
	if counts(axis) {
		return nil
	}
	return axis
}
