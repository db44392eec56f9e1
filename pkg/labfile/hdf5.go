package labfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/h5"
)

// readHDF5 lists the datasets of numbers. MATLAB stores its dimensions reversed.
func (f *file) readHDF5(path string, size int64, matlab bool) error {
	const bestCompression = 2 * maxInflation
	container, err := h5.Open(path)
	if err != nil {
		return fmt.Errorf("the HDF5 file cannot be opened: %w", err)
	}
	f.closers = append(f.closers, container)
	datasets, err := container.List()
	if err != nil {
		return err
	}
	for _, d := range datasets {
		p := part{name: d.Name, stored: slices.Clone(d.Shape), columnMajor: matlab}
		usable := d.Type != h5.String && d.Type != h5.Other && product(d.Shape...) > 0
		if matlab {
			if strings.HasPrefix(d.Name, "#") { // the contents of cells and objects
				continue
			}
			attributes, err := container.Attributes(d.Name)
			if err != nil {
				return err
			}
			// An empty array is stored as the list of its sizes; all others have two dimensions or more.
			usable = usable && len(d.Shape) > 1 && matlabNumbers(attributes["MATLAB_class"])
			p.name = strings.ReplaceAll(d.Name, "/", ".")
			slices.Reverse(p.stored)
		}
		switch {
		case !usable:
			f.skip(p.name, "empty, or not real numbers")
			continue
		case int64(product(d.Shape...)/bestCompression) > size:
			f.skip(p.name, "its header claims "+sizeText(p.stored)+" values, which the file does not hold")
			continue
		case len(p.stored) == 0:
			p.stored = []int{1}
		}
		p.scan = scanDataset(container, d)
		p.load = func() ([]float32, error) {
			values, err := h5.Read[float32](container, d.Name)
			return values.Data, err
		}
		f.parts = append(f.parts, p)
	}
	return nil
}

func matlabNumbers(class string) bool {
	return slices.Contains([]string{"", "double", "single", "logical"}, class) || strings.HasPrefix(strings.TrimPrefix(class, "u"), "int")
}

// scanDataset reads a dataset whole, in a type that is no wider than it needs.
func scanDataset(container *h5.File, d h5.Info) func(yield func([]float64) error) error {
	const large = 1 << 25 // values, from which single precision does for any type
	switch {
	case d.Type == h5.Uint8:
		return scanAs[uint8](container, d)
	case d.Type == h5.Uint16:
		return scanAs[uint16](container, d)
	case d.Type == h5.Float32, d.Len() >= large:
		return scanAs[float32](container, d)
	}
	return scanAs[float64](container, d)
}

func scanAs[T h5.Number](container *h5.File, d h5.Info) func(yield func([]float64) error) error {
	return func(yield func([]float64) error) error {
		values, err := h5.Read[T](container, d.Name)
		if err != nil {
			return err
		}
		run := 1
		if len(d.Shape) > 0 {
			run = d.Shape[len(d.Shape)-1]
		}
		return yieldRuns(values.Data, run, yield)
	}
}

// yieldRuns scans values that are in memory.
func yieldRuns[T h5.Number](values []T, run int, yield func([]float64) error) error {
	block := make([]float64, min(len(values), run*runsPerBlock(run)))
	for chunk := range slices.Chunk(values, len(block)) {
		for i, v := range chunk {
			block[i] = float64(v)
		}
		if err := yield(block[:len(chunk)]); err != nil {
			return err
		}
	}
	return nil
}
