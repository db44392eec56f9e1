package export

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/matfile"
	"github.com/laseflow/laseflow/internal/spreadsheet"
)

// writeCSV sets datasets side by side under a header. Axes after the first are flattened into columns.
func writeCSV(ctx context.Context, w io.Writer, entries []hdf5.Entry) error {
	datasets, err := hdf5.MapEntries(ctx, entries...)
	if err != nil {
		return err
	}
	width := func(d hdf5.Dataset) int { return hdf5.Info{Shape: d.Shape[min(1, len(d.Shape)):]}.Len() }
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
			line = append(line, name)
		}
	}
	header, err := spreadsheet.CSV([][]string{line})
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 256<<10)
	_, _ = buffered.Write(header) // Error reports it
	table := csv.NewWriter(buffered)
	for row := range rows(entries[0]) {
		line = line[:0]
		for _, d := range datasets {
			for column, n := 0, width(d); column < n; column++ {
				cell := d.Text(row*n + column)
				if d.Type == hdf5.String {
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

// writeMAT names the result in the file's header, which is all the room that the format has for that.
func writeMAT(ctx context.Context, w io.Writer, result store.Result, entries []hdf5.Entry) error {
	arrays := make([]matfile.Array, len(entries))
	for i, e := range entries {
		arrays[i] = matfile.Array{Name: e.Name, Shape: e.Shape, Type: string(e.Type), Texts: e.Texts, Numbers: func() ([]byte, error) {
			datasets, err := hdf5.MapEntries(ctx, e)
			if err != nil {
				return nil, err
			}
			return datasets[0].Bytes(), nil
		}}
	}
	about := "laseflow " + result.Key.String()
	if result.Simulated {
		about += ", simulated"
	}
	return matfile.Write(w, about, arrays)
}

// writeNPY writes version 1.0 of the format. The npyio package cannot be given a shape.
func writeNPY(w io.Writer, d hdf5.Entry) error {
	var descr string
	var text []byte
	if d.Type == hdf5.String {
		longest := 1
		for _, s := range d.Texts {
			longest = max(longest, len([]rune(s)))
		}
		for _, s := range d.Texts {
			padded := make([]rune, longest)
			copy(padded, []rune(s))
			text, _ = binary.Append(text, binary.LittleEndian, padded)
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
	start := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	_, err := io.Copy(w, io.MultiReader(bytes.NewReader(slices.Concat(start, []byte(header), text)), d.Bytes()))
	return err
}

func writeNPZ(w io.Writer, datasets []hdf5.Entry) error {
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
