package steps

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"strconv"

	"github.com/laseflow/laseflow/data"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
)

func init() { ship(task.Define("load-images", "Load images and their classes.", loadImages)) }

// Images are grey images, each with a class.
type Images struct {
	Images     h5.Array[float64] // [n, rows, cols], the values as in the file
	Classes    []int             // [n]
	ClassNames []string          // indexed by class; empty where the classes are numbers
}

func loadImages(_ task.Context, _ task.None, _ task.None) (Images, error) {
	const side = 8
	text, err := gzip.NewReader(bytes.NewReader(data.Digits))
	if err != nil {
		return Images{}, err
	}
	rows, err := csv.NewReader(text).ReadAll()
	if err != nil {
		return Images{}, err
	}
	set := Images{Images: h5.NewArray[float64](len(rows), side, side), Classes: make([]int, len(rows))}
	for i, row := range rows {
		for j := range side * side {
			if set.Images.Row(i)[j], err = strconv.ParseFloat(row[j], 64); err != nil {
				return Images{}, err
			}
		}
		if set.Classes[i], err = strconv.Atoi(row[side*side]); err != nil {
			return Images{}, err
		}
	}
	return set, nil
}
