package labfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/h5"
)

// ReadArrays reads every array of real numbers in an HDF5, MATLAB or NPZ file as it stands, and guesses
// nothing of its meaning. A field of a MATLAB structure is named "structure/field". It also
// lists what else the file holds.
func ReadArrays(ctx context.Context, path string) (arrays map[string]h5.Array[float64], unread []string, err error) {
	arrays = map[string]h5.Array[float64]{}
	err = withFile(ctx, path, Format{asStored: true}, func(f *file) error {
		if f.table != nil || len(f.sheets) > 0 {
			return errors.New("this is a table, and no file of named arrays; in Octave, save it with -v7")
		}
		for _, p := range f.parts {
			array, err := p.whole(ctx)
			if err != nil {
				return fmt.Errorf("%q: %w", p.name, err)
			}
			if p.isScalar {
				array.Shape = nil
			}
			arrays[slashed(path, p.name)] = array
		}
		for _, s := range f.skipped {
			unread = append(unread, slashed(path, s.name))
		}
		return nil
	})
	return arrays, unread, err
}

func slashed(path, name string) string {
	if strings.HasSuffix(path, ".mat") {
		return strings.ReplaceAll(name, ".", "/")
	}
	return name
}

// whole reads a part in row-major order, whatever its values.
func (p part) whole(ctx context.Context) (h5.Array[float64], error) {
	shape := p.shape()
	if product(shape...) > maxValues {
		return h5.Array[float64]{}, fmt.Errorf("its size is %s, and the limit is %d values", sizeText(shape), maxValues)
	}
	array := h5.NewArray[float64](shape...)
	places := make([][]int, len(shape))
	stride := 1
	for d, length := range slices.Backward(shape) {
		places[d] = ramp(length, 0, stride)
		stride *= length
	}
	return array, gather(ctx, p, array.Data, places, func([]float64) (int, string) { return 0, "" })
}
