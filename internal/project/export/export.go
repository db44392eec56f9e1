// Package export copies a result out of the cache as HDF5, MAT, CSV, NPY or NPZ.
package export

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// Result copies the named datasets of a result (with none, all) to a file whose
// extension gives the format: .h5, .mat, .csv, .npy or .npz. With no names, it may also be
// that of a file which the step makes, such as a figure's .pdf.
// The only file that it replaces is an empty one, or an earlier export that is unedited. It returns the new file's hash.
func Result(ctx context.Context, cache *store.Store, result store.Result, to string, names ...string) (sum string, err error) {
	file, err := hdf5.OpenSealed(result.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	ctx, closeSpace := cache.Spill(ctx)
	defer closeSpace()
	write, err := exporter(ctx, result, file, to, names)
	if err != nil {
		return "", err
	}
	notes := Notes{Cache: cache}
	err = atomicfile.Write(to, func(export *os.File) error {
		hash := sha256.New()
		if err := write(io.MultiWriter(export, hash)); err != nil {
			return err
		}
		sum = hex.EncodeToString(hash.Sum(nil))
		if !notes.MayReplace(ctx, to, sum, store.Sum(nil)) {
			return flow.Problemf("%s is already there, and is not known to be an earlier export; remove it, or name another file", to)
		}
		notes.Add(sum)
		return nil
	})
	return sum, err
}

// exporter returns what writes the format that a file's name asks for.
func exporter(ctx context.Context, result store.Result, file *hdf5.Sealed, to string, names []string) (func(io.Writer) error, error) {
	chosen, err := hdf5.Choose(file.Entries, names...)
	if err != nil {
		return nil, flow.Problemf("%v", err)
	}
	extension := strings.ToLower(filepath.Ext(to))
	isHDF5 := extension == ".h5" || extension == ".hdf5"
	switch made := slices.IndexFunc(result.Outputs, func(o store.Output) bool { return o.Suffix == extension }); {
	case made >= 0 && len(names) == 0:
		content, err := result.Outputs[made].Read(file)
		return func(w io.Writer) error { _, err := w.Write(content); return err }, err
	case isHDF5 && len(names) == 0:
		return func(w io.Writer) error { return atomicfile.FillFrom(w, result.Path) }, nil
	case isHDF5:
		datasets, err := hdf5.MapEntries(ctx, chosen...)
		about := map[string]string{"part_of": result.Key.String(), "kind": result.Recipe.Kind, "simulated": fmt.Sprint(result.Simulated)}
		return func(w io.Writer) error { return hdf5.Write(w, hdf5.Contents{Datasets: datasets, Attributes: about}) }, err
	case extension == ".mat":
		return func(w io.Writer) error { return writeMAT(ctx, w, result, chosen) }, nil
	case extension == ".npz":
		return func(w io.Writer) error { return writeNPZ(w, chosen) }, nil
	case extension == ".npy" && len(chosen) == 1:
		return func(w io.Writer) error { return writeNPY(w, chosen[0]) }, nil
	case extension == ".csv" && len(chosen) > 0 && !slices.ContainsFunc(chosen, func(d hdf5.Entry) bool { return rows(d) != rows(chosen[0]) }):
		return func(w io.Writer) error { return writeCSV(ctx, w, chosen) }, nil
	case extension == ".npy" || extension == ".csv":
		return nil, flow.Problemf("an NPY file holds one dataset, and a CSV file those with as many rows; as the dataset, choose from %s", shapes(file.Entries))
	}
	return nil, flow.Problemf("%s: name a file that ends in .h5, .mat, .csv, .npy or .npz or, for a figure, .pdf, .svg or .png", to)
}

func shapes(datasets []hdf5.Entry) string {
	parts := make([]string, len(datasets))
	for i, d := range datasets {
		parts[i] = fmt.Sprint(d.Name, " ", d.Shape)
	}
	return strings.Join(parts, ", ")
}

func rows(d hdf5.Entry) int {
	if len(d.Shape) == 0 {
		return 1
	}
	return d.Shape[0]
}
