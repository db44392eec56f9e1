package labfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"
)

var errOtherArchive = errors.New("the archive holds neither NumPy arrays nor an Excel workbook; unpack it")

// readArchive reads the two formats that are zip files: NPZ and XLSX.
func (f *file) readArchive(ctx context.Context, src *io.SectionReader, format Format) error {
	archive, err := zip.NewReader(src, src.Size())
	if err != nil {
		return fmt.Errorf("the archive is truncated or damaged: %w", err)
	}
	if slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == "xl/workbook.xml" }) {
		return f.readWorkbook(ctx, src, format)
	}
	return f.readNPZ(archive, src.Size())
}

// A sheet of a workbook is read as the text that saving it with tabs would give.
type sheet struct {
	name  string
	table *table
	fault error // of a sheet that has rows of numbers, but cannot be read
}

// readWorkbook lists the sheets that hold rows of numbers.
func (f *file) readWorkbook(ctx context.Context, src *io.SectionReader, format Format) error {
	workbook, err := excelize.OpenReader(from(src, 0), excelize.Options{UnzipSizeLimit: 4 << 30})
	if err != nil {
		return damaged(err)
	}
	defer workbook.Close()
	if format.decimalMark() == 0 {
		format.Decimal = "point" // as a workbook stores its numbers in any language
	}
	for _, name := range workbook.GetSheetList() {
		text, err := sheetText(ctx, workbook, name)
		if err != nil {
			return fmt.Errorf("sheet %q: %w", name, err)
		}
		t, err := readTable(ctx, func() (io.Reader, error) { return bytes.NewReader(text), nil }, int64(len(text)), format)
		if !errors.Is(err, errNoRows) {
			f.sheets = append(f.sheets, sheet{name, t, err})
		}
	}
	return nil
}

var withinCell = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ", "\x00", " ")

// sheetText has a line for each row, so that an error's line is the row's number.
// Numbers are as they are stored, and not as the cell's format rounds them.
func sheetText(ctx context.Context, workbook *excelize.File, name string) ([]byte, error) {
	rows, err := workbook.Rows(name)
	if err != nil {
		return nil, damaged(err)
	}
	defer rows.Close()
	var text []byte
	for rows.Next() && ctx.Err() == nil {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, damaged(err)
		}
		for i, cell := range cells {
			cells[i] = withinCell.Replace(cell)
			if strings.Contains(cell, `"`) {
				cells[i] = `"` + strings.ReplaceAll(cells[i], `"`, `""`) + `"`
			}
		}
		text = append(text, strings.Join(cells, "\t")...)
		text = append(text, '\n')
	}
	return text, errors.Join(ctx.Err(), damaged(rows.Error()))
}

// openSheet makes one sheet of a workbook the file's table: the one of the given name, or else the only
// one, or the one that is named for the role. It returns the name if that is left to name a column.
func (f *file) openSheet(name string, want role, setting string) (column string, err error) {
	if len(f.sheets) == 0 {
		return name, nil
	}
	chosen := f.sheetsThat(func(s sheet) bool { return s.name == name })
	switch {
	case len(chosen) > 0:
	case len(f.sheets) == 1:
		chosen = f.sheets
		column = name
	case name == "":
		chosen = f.sheetsThat(func(s sheet) bool { return roleOf(s.name) == want })
	}
	if len(chosen) != 1 {
		var names []string
		for _, s := range f.sheets {
			names = append(names, strconv.Quote(s.name))
		}
		return "", fmt.Errorf("the workbook has several sheets of numbers; set `%s` to one of %s", setting, list(names))
	}
	if chosen[0].fault != nil {
		return "", fmt.Errorf("sheet %q: %w", chosen[0].name, chosen[0].fault)
	}
	f.table = chosen[0].table
	f.sheets = nil
	return column, nil
}

func (f *file) sheetsThat(match func(sheet) bool) []sheet {
	return slices.DeleteFunc(slices.Clone(f.sheets), func(s sheet) bool { return !match(s) })
}
