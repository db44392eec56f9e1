package project

import (
	"archive/zip"
	"context"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/pkg/flow"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/store"
)

// Export copies the named datasets of a result (with none, all) to a file whose
// extension gives the format: .h5, .csv, .npy or .npz. With no names, it may also be
// that of a file which the step makes, such as a figure's .pdf.
// The only file that it replaces is an earlier export, unedited.
func (p *Project) Export(ctx context.Context, result store.Result, to string, names ...string) error {
	all, err := result.Load()
	if err != nil {
		return err
	}
	chosen, err := Choose(all, names...)
	if err != nil {
		return err
	}
	var write func(*os.File) error
	extension := strings.ToLower(filepath.Ext(to))
	made := slices.IndexFunc(result.Outputs, func(o store.Output) bool { return o.Suffix == extension })
	switch {
	case made >= 0 && len(names) == 0:
		file, err := Choose(all, result.Outputs[made].Dataset)
		if err != nil {
			return err
		}
		write = func(w *os.File) error { _, err := w.Write(file[0].Bytes()); return err }
	case (extension == ".h5" || extension == ".hdf5") && len(names) == 0:
		write = func(w *os.File) error { return copyFrom(w, result.Path) }
	case extension == ".h5" || extension == ".hdf5":
		write = func(w *os.File) error {
			return h5.Write(w, h5.Contents{Datasets: chosen, Attributes: map[string]string{
				"part_of": result.Key.String(), "kind": result.Recipe.Kind, "simulated": fmt.Sprint(result.Simulated),
			}})
		}
	case extension == ".npz":
		write = func(w *os.File) error { return writeNPZ(w, chosen) }
	case extension == ".npy" && len(chosen) == 1:
		write = func(w *os.File) error { return writeNPY(w, chosen[0]) }
	case extension == ".csv" && len(chosen) > 0 && !slices.ContainsFunc(chosen, func(d h5.Dataset) bool { return rows(d) != rows(chosen[0]) }):
		write = func(w *os.File) error { return writeCSV(w, chosen) }
	case extension == ".npy" || extension == ".csv":
		return flow.Problems{{Text: fmt.Sprintf("an NPY file holds one dataset, and a CSV file those with as many rows; with --dataset, choose from %s", shapes(all))}}
	default:
		return flow.Problems{{Text: fmt.Sprintf("%s: name a file that ends in .h5, .csv, .npy or .npz", to)}}
	}
	return store.WriteFile(to, func(file *os.File) error {
		if err := write(file); err != nil {
			return err
		}
		return p.mayReplace(ctx, to, file.Name())
	})
}

// mayReplace notes a new export's hash in the cache, which later tells it from a file of the user's.
func (p *Project) mayReplace(ctx context.Context, path, export string) error {
	notes := filepath.Join(p.Engine.Store.Dir(), "exports")
	written, err := p.Engine.Store.Snapshot(ctx, []string{export})
	if err != nil {
		return err
	}
	if old, err := p.Engine.Store.Snapshot(ctx, []string{path}); !errors.Is(err, fs.ErrNotExist) && old.Sum != written.Sum {
		if _, unknown := os.Stat(filepath.Join(notes, old.Sum)); err != nil || unknown != nil {
			return flow.Problems{{Text: path + " is already there, and is not known to be an earlier export; remove it, or name another file"}}
		}
	}
	_ = os.Mkdir(notes, 0o777) // a cache that takes no note only makes a later export refuse
	_ = os.WriteFile(filepath.Join(notes, written.Sum), nil, 0o666)
	return nil
}

// Choose returns the datasets of the given names or, with none, all.
func Choose(all []h5.Dataset, names ...string) ([]h5.Dataset, error) {
	if len(names) == 0 {
		return all, nil
	}
	known := make([]string, len(all))
	for i, d := range all {
		known[i] = d.Name
	}
	var chosen []h5.Dataset
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, flow.Problems{{Text: fmt.Sprintf("unknown dataset %q%s", name, flow.Suggest(name, known))}}
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func shapes(datasets []h5.Dataset) string {
	parts := make([]string, len(datasets))
	for i, d := range datasets {
		parts[i] = fmt.Sprint(d.Name, " ", d.Shape)
	}
	return strings.Join(parts, ", ")
}

func rows(d h5.Dataset) int {
	if len(d.Shape) == 0 {
		return 1
	}
	return d.Shape[0]
}

// writeCSV sets datasets side by side under a header. Axes after the first are flattened into columns.
func writeCSV(w io.Writer, datasets []h5.Dataset) error {
	table := csv.NewWriter(w)
	width := func(d h5.Dataset) int { return h5.Info{Shape: d.Shape[min(1, len(d.Shape)):]}.Len() }
	var line []string
	for _, d := range datasets {
		for column := range width(d) {
			name := d.Name
			if len(d.Shape) > 1 {
				name += fmt.Sprint("_", column)
			}
			if d.Unit != "" {
				name += " (" + d.Unit + ")"
			}
			line = append(line, spreadsheet.Text(name))
		}
	}
	_ = table.Write(line) // Error reports it
	for row := range rows(datasets[0]) {
		line = line[:0]
		for _, d := range datasets {
			for column, n := 0, width(d); column < n; column++ {
				cell := d.Text(row*n + column)
				if d.Type == h5.String {
					cell = spreadsheet.Text(cell)
				}
				line = append(line, cell)
			}
		}
		_ = table.Write(line)
	}
	table.Flush()
	return table.Error()
}

// writeNPY writes version 1.0 of the format. The npyio package cannot be given a shape.
func writeNPY(w io.Writer, d h5.Dataset) error {
	var descr string
	data := d.Bytes()
	if texts, ok := d.Values().([]string); ok {
		longest := 1
		for _, text := range texts {
			longest = max(longest, len([]rune(text)))
		}
		for _, text := range texts {
			padded := make([]rune, longest)
			copy(padded, []rune(text))
			data, _ = binary.Append(data, binary.LittleEndian, padded)
		}
		descr = fmt.Sprint("<U", longest)
	} else {
		descr = fmt.Sprintf("<%c%d", d.Type[0], d.Type.Size()) // int, uint, float
	}
	shape := ""
	for _, n := range d.Shape {
		shape += fmt.Sprint(n, ",")
	}
	const prefix, alignment = 10, 64
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	header += strings.Repeat(" ", alignment-1-(prefix+len(header))%alignment) + "\n"
	_, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...))
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func writeNPZ(w io.Writer, datasets []h5.Dataset) error {
	archive := zip.NewWriter(w)
	for _, d := range datasets {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: d.Name + ".npy"})
		if err == nil {
			err = writeNPY(entry, d)
		}
		if err != nil {
			return errors.Join(err, archive.Close())
		}
	}
	return archive.Close()
}
