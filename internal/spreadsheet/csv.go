package spreadsheet

import (
	"bytes"
	"encoding/csv"
	"unicode/utf8"
)

// CSV encodes a table, each cell as [Text]. A file that is not plain ASCII starts with
// a byte order mark, without which Excel misreads µm.
func CSV(rows [][]string) ([]byte, error) {
	safe := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			safe[i] = append(safe[i], Text(cell))
		}
	}
	var file bytes.Buffer
	err := csv.NewWriter(&file).WriteAll(safe)
	if utf8.RuneCount(file.Bytes()) < file.Len() {
		return append([]byte("\ufeff"), file.Bytes()...), err
	}
	return file.Bytes(), err
}
