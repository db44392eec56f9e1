package labfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A text holds conditions as named columns, in one of two layouts.
//
// In a wide table a row is a shot. Its conditions stand before or after its spectrum:
//
//	current,temperature,1525.00,1525.01,…
//
// In a long table a row is a point, and a condition repeats for every point of its frame:
//
//	current,wavelength,intensity

// candidates are the columns of numbers that have a name.
func (t *table) candidates() []candidate {
	names := t.names
	if t.heading != nil {
		names = t.heading.labels
	}
	var all []candidate
	for _, cell := range t.numericCells() {
		if cell < len(names) && names[cell] != "" {
			short := withoutUnit(strings.TrimPrefix(names[cell], conditionsGroup))
			all = append(all, candidate{condition{name: names[cell], cell: cell}, short})
		}
	}
	return all
}

// measuredCells are the cells that hold numbers, other than conditions and clocks.
func (t *table) measuredCells() []int {
	return slices.DeleteFunc(t.numericCells(), func(cell int) bool {
		return slices.Contains(t.conditionCells, cell) || slices.Contains(t.clockCells, cell)
	})
}

// isWide reports whether a table with conditions has a shot in each row.
func (t *table) isWide() bool {
	return len(t.conditionCells) > 0 && t.axisCell() < 0
}

// readConditions gives each condition's value in each frame. The frames share the rows evenly,
// unless they stand side by side, and then all the rows belong to each.
func (t *table) readConditions(ctx context.Context, conditions []condition, frames int) (map[string][]float64, error) {
	if len(t.regions) > 1 {
		return nil, errors.New("conditions are not read from a table of several regions; export one region to a file")
	}
	columns := t.part(soleName, 0, t.conditionCells)
	if err := columns.checkSize(); err != nil {
		return nil, err
	}
	all := make([]float64, len(conditions)*t.rows)
	places := [][]int{ramp(t.rows, 0, 1), ramp(len(conditions), 0, t.rows)}
	if err := gather(ctx, columns, all, places, finite); err != nil {
		return nil, err
	}
	blocks := frames
	if !t.isWide() && !t.axisRepeats() {
		blocks = 1
	}
	if t.rows%blocks != 0 {
		return nil, errors.New("conditions are not read from a table with several frames both side by side and one under another; export one channel to a file")
	}
	values := map[string][]float64{}
	for i, c := range conditions {
		byBlock, err := t.onePerBlock(c.name, all[i*t.rows:][:t.rows], t.rows/blocks)
		if err != nil {
			return nil, err
		}
		values[c.key] = slices.Repeat(byBlock, frames/blocks)
	}
	return values, nil
}

// axisRepeats reports whether the frames of a long table stand one under another.
func (t *table) axisRepeats() bool {
	r := reading{table: t}
	r.findSide()
	return r.side.values != nil && r.isStacked()
}

// onePerBlock gives the value that a column holds throughout each block of rows.
func (t *table) onePerBlock(name string, column []float64, rows int) ([]float64, error) {
	var values []float64
	for row, value := range column {
		if row%rows == 0 {
			values = append(values, value)
		}
		if first := values[len(values)-1]; value != first {
			return nil, fmt.Errorf("line %d: the condition %q changes from %g to %g within one spectrum; it needs one value for each", t.lineOf(row), name, first, value)
		}
	}
	return values, nil
}
