package labfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/h5"
)

// Images are grey images, each with a class.
type Images struct {
	Pixels     h5.Array[float64] // [n, rows, cols]
	Classes    []int
	ClassNames []string // by class; nil where the classes are numbers
	Files      []string // of each image, where they came from several
}

// Labelling says how a file holds images. The zero value reads a row as a square image and then its class.
type Labelling struct {
	Rows, Cols  int    // of an image that is stored flat
	ClassColumn string // "first", "last" or a column's name
	ClassFile   string // a list of the classes, where the images come without
	Unlabelled  bool   // there are no classes
}

// ReadImages reads a table or an array or, from several files, a folder of images for each class.
func ReadImages(ctx context.Context, src Source, l Labelling) (set Images, err error) {
	if len(src.Files) != 1 {
		set, err = readClassFolders(ctx, src, l)
	} else {
		set, err = readImageFile(ctx, src, l)
	}
	if lone := set.loneClasses(); err == nil && len(lone) > 0 && len(set.Classes) >= 3*len(set.ClassNames) {
		src.warn("the classes %s have only one image each; see that they are not others, spelt differently", list(lone))
	}
	return set, err
}

// readImageFile reads a table a second time if a column of numbers turns out to hold words too. That is no damage where they are the classes.
func readImageFile(ctx context.Context, src Source, l Labelling) (Images, error) {
	read := func() (set Images, err error) {
		err = withFile(ctx, src.Files[0], src.Format, func(f *file) error {
			set, err = f.images(ctx, src, l)
			return err
		})
		return set, err
	}
	set, err := read()
	damage, isDamage := errors.AsType[*rowError](err)
	if !isDamage || l.Unlabelled || l.ClassFile != "" {
		return set, err
	}
	src.classWords = damage.cell + 1
	if mixed, again := read(); again == nil {
		return mixed, nil
	}
	return set, err
}

// loneClasses quotes the names that only one image has.
func (set Images) loneClasses() (lone []string) {
	members := map[int]int{}
	for _, class := range set.Classes {
		members[class]++
	}
	for class, name := range set.ClassNames {
		if members[class] == 1 {
			lone = append(lone, strconv.Quote(name))
		}
	}
	return lone
}

// DecodeImages is [ReadImages] for a file in memory, other than HDF5.
func DecodeImages(ctx context.Context, content []byte) (Images, error) {
	var f file
	if err := f.read(ctx, "", io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), Format{}); err != nil {
		return Images{}, err
	}
	return f.images(ctx, Source{}, Labelling{})
}

func (f *file) images(ctx context.Context, src Source, l Labelling) (Images, error) {
	if splits := f.splitImages(); src.Part == "" && len(splits) > 1 {
		return f.joinSplits(ctx, src, l, splits)
	}
	p, err := f.chooseArray(src.Part, imagesRole, "part")
	if err != nil {
		return Images{}, err
	}
	var set Images
	switch classes := f.classesFor(p.name); {
	case l.Unlabelled:
	case l.ClassFile != "":
		set, err = readClassFile(ctx, l.ClassFile, p.name)
	case len(classes) == 1 && classes[0].name != p.name:
		set.Classes, err = classes[0].classes(ctx)
	case len(p.stored) == 2:
		set, err = f.splitClasses(ctx, &p, src.Frames, l)
	default:
		err = fmt.Errorf("its size is %s, and it holds no classes; name a file with them in `classes`, or set `unlabelled`", sizeText(p.shape()))
	}
	if err != nil {
		return set, err
	}
	n := len(set.Classes)
	if l.Unlabelled && src.Frames == Columns {
		n = p.length(len(p.stored) - 1)
	} else if l.Unlabelled {
		n = p.length(0)
	}
	s, err := l.stack(p, n, src.Frames)
	if err != nil {
		return set, err
	}
	if product(s.count(), s.rows, s.cols) > maxValues/4 {
		return set, fmt.Errorf("its %d images of %d×%d go past the limit of %d pixels in all", s.count(), s.rows, s.cols, maxValues/4)
	}
	set.Pixels = h5.NewArray[float64](s.count(), s.rows, s.cols)
	return set, s.readImages(ctx, set.Pixels.Data)
}

func (s stack) readImages(ctx context.Context, dst []float64) error {
	return gather(ctx, s.part, dst, s.places(s.rows*s.cols, ramp(s.rows, 0, s.cols), ramp(s.cols, 0, 1)), finite)
}

// stack sees p as n images.
func (l Labelling) stack(p part, n int, frames Layout) (s stack, err error) {
	s = stack{part: p, tall: 1}
	if last := len(p.stored) - 1; frames == Columns || frames != Rows && p.length(0) != n && p.length(last) == n {
		s.frame = last
	}
	s.plane = slices.DeleteFunc(p.spread(), func(d int) bool { return d == s.frame })
	switch {
	case s.count() != n:
		return s, fmt.Errorf("its size is %s, but there are %d classes: give one class for each image", sizeText(p.shape()), n)
	case len(s.plane) == 1:
		s.rows, s.cols, err = unflatten(p.length(s.plane[0]), l.Rows, l.Cols)
	case len(s.plane) == 2:
		s.rows, s.cols = p.length(s.plane[0]), p.length(s.plane[1])
	default:
		err = fmt.Errorf("its size is %s, but grey images are [n, rows, cols] or [n, pixels]", sizeText(p.shape()))
	}
	return s, err
}

// classes reads a list of numbers, or rows with a 1 in the column of the class, as Keras' to_categorical makes.
func (p part) classes(ctx context.Context) ([]int, error) {
	if len(p.stored) == 2 && len(p.spread()) == 2 && p.checkSize() == nil && product(p.shape()...) <= maxValues/4 {
		return p.oneHotClasses(ctx)
	}
	values, err := p.vector(ctx)
	if err != nil {
		return nil, err
	}
	return wholeNumbers(values, "the classes")
}

func (p part) oneHotClasses(ctx context.Context) ([]int, error) {
	rows := h5.NewArray[float64](p.shape()...)
	places := [][]int{ramp(p.length(0), 0, p.length(1)), ramp(p.length(1), 0, 1)}
	if err := gather(ctx, p, rows.Data, places, finite); err != nil {
		return nil, err
	}
	classes := make([]int, rows.Len())
	for i, row := range rows.Rows() {
		classes[i] = slices.Index(row, 1)
		if classes[i] < 0 || floats.Norm(row, 1) != 1 {
			return nil, fmt.Errorf("%q is %s, and its row %d is not one 1 among zeros; give a list with the class of each image", p.name, sizeText(p.shape()), i+1)
		}
	}
	return classes, nil
}

// readClassFile reads the classes of the images in the part of the given name.
func readClassFile(ctx context.Context, path, images string) (set Images, err error) {
	err = withFile(ctx, path, Format{}, func(f *file) error {
		name := ""
		if own := f.classesFor(images); len(own) == 1 {
			name = own[0].name
		} else if len(f.parts) > 1 || len(f.sheets) > 1 {
			if _, err := f.chooseArray("", classesRole, "classes"); err != nil {
				return errors.New("it holds several arrays, and not one that is named as the classes; call theirs `labels`, or save it in a file of its own")
			}
		}
		p, err := f.chooseArray(name, classesRole, "classes")
		if err == nil {
			set.Classes, err = p.classes(ctx)
		}
		return err
	})
	return set, err
}

// splitClasses takes the column of classes out of p, and reads it.
func (f *file) splitClasses(ctx context.Context, p *part, frames Layout, l Labelling) (set Images, err error) {
	across := 1
	if frames == Columns {
		across = 0
	}
	p.kept = append(slices.Clone(p.kept), nil, nil)[:2]
	cells := p.kept[across]
	if cells == nil {
		cells = ramp(p.stored[across], 0, 1)
	}
	class, chosen, err := f.classCell(cells, frames, l)
	if err != nil {
		return set, err
	}
	column := func(cell int) part {
		one := *p
		one.kept = slices.Clone(p.kept)
		one.kept[across] = []int{cell}
		return one
	}
	if f.table != nil && f.table.classCell >= 0 {
		isInPlace := chosen || class > slices.Max(cells)
		if f.table.classCell != class || !isInPlace {
			return set, errors.New("the column with words holds pixels")
		}
	}
	if slices.Contains(cells, class) {
		if set.Classes, err = column(class).classes(ctx); err != nil {
			return set, fmt.Errorf("%w; if they are not in column %d, set `class_column`", err, class+1)
		}
	} else if set, err = f.table.wordClasses(ctx, class, p.length(0)); err != nil {
		return set, err
	}
	if !chosen && len(set.Classes) > 1 && slices.Min(set.Classes) == slices.Max(set.Classes) {
		return set, fmt.Errorf("column %d gives every image the same class; set `class_column` to first or last, or set `unlabelled`", class+1)
	}
	p.kept[across] = slices.DeleteFunc(slices.Clone(cells), func(cell int) bool { return cell == class })
	if f.table != nil && across == 1 {
		f.table.sortSeries(p.kept[1])
	}
	return set, nil
}

// classCell finds the column of classes, and reports whether a name or the user said so.
func (f *file) classCell(cells []int, frames Layout, l Labelling) (cell int, chosen bool, err error) {
	first, last := cells[0], cells[len(cells)-1]
	var names []string
	if t := f.table; t != nil && frames != Columns {
		names = t.names
		// Words are the classes where the numbers make an image by themselves.
		if _, _, err := unflatten(len(cells), l.Rows, l.Cols); err == nil && len(t.wordCells) > 0 {
			first, last = t.wordCells[0], t.wordCells[len(t.wordCells)-1]
		}
	}
	switch l.ClassColumn {
	case "first":
		return first, true, nil
	case "last":
		return last, true, nil
	case "":
		if cell := slices.IndexFunc(names, func(name string) bool { return roleOf(name) == classesRole && !strings.ContainsAny(name, "0123456789") }); cell >= 0 {
			return cell, true, nil
		}
		return last, false, nil
	}
	if cell = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, l.ClassColumn) }); cell < 0 {
		return 0, false, fmt.Errorf("no column is called %q; set `class_column` to first, last or a name in the header", l.ClassColumn)
	}
	return cell, true, nil
}

// wordClasses reads a column of names from the last n rows.
func (t *table) wordClasses(ctx context.Context, cell, n int) (Images, error) {
	var words []string
	err := t.walk(ctx, nil, func(l *line) error {
		if !l.data {
			return nil
		}
		cells := t.split(nil, l.text)
		if cell >= len(cells) || len(cells[cell]) == 0 || cell == t.classCell && missing().Match(cells[cell]) {
			return fmt.Errorf("line %d has no class in column %d", l.number, cell+1)
		}
		words = append(words, string(cells[cell]))
		return nil
	})
	return classify(words[max(0, len(words)-n):]), err
}

// classify numbers names in their natural order. Names that are all numbers stand for themselves.
func classify(words []string) Images {
	names := slices.Compact(slices.Sorted(slices.Values(words)))
	sortNaturally(names, itself)
	classOf := map[string]int{}
	for class, name := range names {
		classOf[name] = class
	}
	set := Images{Classes: make([]int, len(words))}
	if slices.ContainsFunc(names, func(name string) bool { _, err := strconv.Atoi(name); return err != nil }) {
		set.ClassNames = names
	}
	for i, word := range words {
		if set.ClassNames == nil {
			set.Classes[i], _ = strconv.Atoi(word)
		} else {
			set.Classes[i] = classOf[word]
		}
	}
	return set
}

// readClassFolders gives each image the class that its folder is named for.
func readClassFolders(ctx context.Context, src Source, l Labelling) (set Images, err error) {
	paths := slices.DeleteFunc(slices.Clone(src.Files), func(path string) bool {
		return !slices.Contains([]string{".png", ".bmp", ".tif", ".tiff", ".jpg", ".jpeg"}, strings.ToLower(filepath.Ext(path)))
	})
	if len(paths) == 0 {
		return set, errors.New("there are no PNG, BMP, TIFF or JPEG images among the files; name one table or array, or a folder with a folder of images for each class")
	}
	if others := len(src.Files) - len(paths); others > 0 {
		src.warn("left out %d files that are no PNG, BMP, TIFF or JPEG images", others)
	}
	sortNaturally(paths, itself)
	var first stack
	var files, folders []string
	seen := 0
	data, err := concatenate(ctx, src, paths, func(f *file) (part, error) {
		if len(f.parts) != 1 || len(f.parts[0].stored) != 3 {
			return part{}, errors.New("this is no image")
		}
		return f.parts[0], f.parts[0].checkSize()
	}, func(p part) (share[float64], error) {
		s := stack{part: p, plane: []int{1, 2}, rows: p.stored[1], cols: p.stored[2], tall: 1}
		if seen == 0 {
			first = s
		}
		if s.rows != first.rows || s.cols != first.cols {
			return share[float64]{}, fmt.Errorf("it has %d rows of %d pixels, but %s has %d of %d; bring all images to one size", s.rows, s.cols, paths[0], first.rows, first.cols)
		}
		folders = append(folders, slices.Repeat([]string{filepath.Base(filepath.Dir(paths[seen]))}, s.count())...)
		files = append(files, slices.Repeat(paths[seen:seen+1], s.count())...)
		seen++
		return share[float64]{frames: s.count(), width: s.rows * s.cols, read: func(dst []float64) error { return s.readImages(ctx, dst) }}, nil
	})
	if err != nil {
		return set, err
	}
	pixels := h5.Array[float64]{Shape: []int{len(files), first.rows, first.cols}, Data: data}
	if l.Unlabelled {
		return Images{Pixels: pixels, Files: files}, nil
	}
	if set = classify(folders); l.ClassFile != "" {
		if set, err = readClassFile(ctx, l.ClassFile, ""); err != nil {
			return set, err
		}
	} else if slices.Min(set.Classes) == slices.Max(set.Classes) {
		return set, fmt.Errorf("every image is in a folder called %q; make a folder for each class, name a list of them in `classes`, or set `unlabelled`", folders[0])
	}
	if len(set.Classes) != len(folders) {
		return set, fmt.Errorf("there are %d images, but %d classes in %s", len(folders), len(set.Classes), l.ClassFile)
	}
	set.Pixels, set.Files = pixels, files
	return set, nil
}
