package labfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// array gives the table as it stands, without the row and the column that only count.
func (t *table) array() part {
	cells, skip := t.numericCells(), 0
	if t.heading == nil && t.rows > 1 && len(cells) >= sureLength && counts(pick(t.first, cells)) {
		skip = 1
	}
	if cell := cells[0]; len(cells) > 1 && t.isIndex(cell, skip) {
		cells = cells[1:]
	}
	t.sortSeries(cells)
	return t.part(soleName, skip, cells)
}

func (t *table) isIndex(cell, skip int) bool {
	if t.heading != nil {
		return cell < t.headingStart
	}
	column := t.column(cell, skip)
	if t.names != nil && (roleOf(t.names[cell]) == indexRole || t.names[cell] == "" && counts(column)) {
		return true
	}
	return len(column) >= sureLength && counts(column)
}

// part is the given cells of the rows after the first skip.
func (t *table) part(name string, skip int, cells []int) part {
	p := part{name: name, stored: []int{t.rows, len(t.numeric)}, kept: [][]int{nil, cells}, fetch: t.rowFetcher()}
	if skip > 0 {
		p.kept[0] = ramp(min(t.rows, maxLength)-skip, skip, 1)
	}
	p.decibels = t.decibels || inDecibels.MatchString(t.corner) || slices.ContainsFunc(t.titles, func(names []string) bool {
		return inDecibels.MatchString(names[cells[0]])
	})
	return p
}

// sortSeries puts columns that are named as one numbered series, such as shot1 and shot2, in its order.
func (t *table) sortSeries(cells []int) {
	prefix := func(cell int) string { return strings.TrimRight(t.names[cell], "0123456789_ ") }
	if t.names == nil || slices.ContainsFunc(cells, func(cell int) bool { return prefix(cell) != prefix(cells[0]) }) {
		return
	}
	slices.SortStableFunc(cells, func(a, b int) int { return compareNatural(t.names[a], t.names[b]) })
}

// column is what the survey kept of a cell's values, if anything.
func (t *table) column(cell, skip int) []float64 {
	return t.columns[cell][min(skip, len(t.columns[cell])):]
}

// spectra finds the axis, and gives the rest as frames. The main part comes first.
func (t *table) spectra(ctx context.Context, frames Layout) ([]part, error) {
	if t.unread != nil && len(t.numericCells()) == 1 {
		return nil, t.unread
	}
	if len(t.regions) < 2 {
		return t.regionSpectra(frames)
	}
	var parts []part
	for i, value := range t.regions {
		region := *t
		region.region = &cellValue{t.regionCell, value}
		if err := region.takeSurvey(ctx); err != nil {
			return nil, err
		}
		found, err := region.regionSpectra(frames)
		if err != nil {
			return nil, err
		}
		found[0].name = "roi" + strconv.Itoa(i)
		parts = append(parts, found[0])
	}
	return parts, nil
}

func (t *table) regionSpectra(frames Layout) ([]part, error) {
	if t.isWide() {
		p, err := t.widePart()
		return []part{p}, err
	}
	top, skip := t.topAxis()
	cell, side := t.sideAxis(skip)
	if top != nil && cell >= t.topStart(top) {
		side = nil
	}
	across := top != nil && likeness(top) > 0 && frames != Columns
	down := side != nil && frames != Rows
	if across && down {
		switch a, d := likeness(top), likeness(side); {
		case d > a, d > 0 && roleOf(t.corner) == axisRole:
			across = false
		case a == d:
			return nil, errors.New("both the first row and the first column could hold the wavelengths; set `frames` to rows or columns, whichever holds a spectrum each, or name that column in `conditions`")
		}
	}
	var parts []part
	var err error
	switch {
	case across:
		if err := t.checkHeadingEnds(); err != nil {
			return nil, err
		}
		parts = []part{t.acrossPart(top, skip)}
	case down:
		parts, err = t.downParts(cell, side, skip)
	default:
		parts, err = t.bareParts(top, side != nil, skip)
	}
	if err != nil {
		return nil, err
	}
	if p := parts[0]; p.axis != nil && len(p.axis) < t.claimed {
		return nil, fmt.Errorf("the header claims %d points, and the file holds %d: it is truncated. If it was cropped on purpose, set `skip_lines` to pass over the header", t.claimed, len(p.axis))
	}
	return parts, nil
}

// checkHeadingEnds refuses a column of numbers next to the heading's wavelengths whose label may be one
// more of them, damaged. Passing over that column would lose a point of every spectrum.
func (t *table) checkHeadingEnds() error {
	if t.heading == nil {
		return nil
	}
	before, after := t.headingStart-1, t.headingStart+len(t.heading)
	for _, cell := range []int{before, after} {
		if !slices.Contains(t.measuredCells(), cell) || !t.mayBeWavelength(cell) {
			continue
		}
		if _, against, _ := trend(t.column(cell, 0)); cell == before && against == 0 {
			continue // it counts or times the rows
		}
		return fmt.Errorf("line %d has %.40q in column %d, where a wavelength belongs; if that column is no part of the spectra, give it a name without digits, or list it in `conditions`", t.headingLine, t.labels[cell], cell+1)
	}
	return nil
}

// mayBeWavelength reports whether a label beside the heading looks like a damaged or missing number.
func (t *table) mayBeWavelength(cell int) bool {
	const nameDigits = 2                // as in T1 or µJ/cm2; a wavelength has more
	if len(t.labels) < len(t.numeric) { // the heading has no corner, as in R
		return false
	}
	label := t.labels[cell]
	switch {
	case label == "": // a map's positions have several empty corners
		return cell == 0 || t.labels[cell-1] != ""
	case isName([]byte(label)):
		digits, _ := census([]byte(label))
		return digits > nameDigits
	}
	return missing.MatchString(label) || strings.ContainsFunc(label, unicode.IsDigit)
}

// topStart is the cell under the first value of the series that topAxis found.
func (t *table) topStart(top []float64) int {
	if t.heading != nil {
		return t.headingStart
	}
	return len(t.numeric) - len(top)
}

// topAxis returns the series that heads the columns, and 1 if that is the first row of numbers.
func (t *table) topAxis() (top []float64, skip int) {
	cells := t.numericCells()
	if t.heading != nil {
		return t.heading, 0
	}
	if t.rows < 2 || t.axisCell() >= 0 {
		return nil, 0
	}
	for corner := range min(3, len(cells)) {
		top := t.first[cells[corner]:]
		if !even(top) || len(top) < sureLength && len(top) <= t.rows {
			continue
		}
		if corner > 0 && even(t.column(cells[0], 0)) && t.first[cells[0]] != 0 {
			break // the corner belongs to the first column
		}
		return top, 1
	}
	return nil, 0
}

// sideAxis returns the column that rises or falls steadily, up to where it starts again.
func (t *table) sideAxis(skip int) (cell int, side []float64) {
	cells := t.numericCells()
	if named := t.axisCell(); named >= 0 {
		cells = []int{named}
	} else if len(cells) == 1 {
		return 0, nil
	} else if len(cells) > keptColumns {
		if cells = []int{cells[0], cells[1], cells[len(cells)-1]}; t.rows < sureLength {
			cells = cells[:2]
		}
	}
	for _, c := range cells {
		values := t.column(c, skip)
		if len(values) < 2 {
			continue
		}
		if again := slices.Index(values[2:], values[0]); again >= 0 && values[1] != values[0] {
			values = values[:again+2]
		}
		whole := len(values) == t.rows-skip
		sure := len(values) >= sureLength || even(values) || whole && (len(cells) == 1 || c == cells[0] && len(values) >= len(t.numeric))
		if sure && monotonic(values) && (side == nil || counts(side) && likeness(values) > 0 && even(values)) {
			cell, side = c, values
		}
	}
	return cell, side
}

// acrossPart reads a table with a spectrum in each row. Where the wavelengths head
// each block of numbered rows, as in LightField's matrix, a block is one frame of the sensor.
func (t *table) acrossPart(top []float64, skip int) part {
	cells := ramp(len(top), t.topStart(top), 1)
	p := t.part(soleName, skip, cells)
	if t.headings > 1 && t.rows%t.headings == 0 && cells[0] > 0 {
		if height := t.rows / t.headings; height < len(t.columns[0]) && t.columns[0][height] == t.first[0] {
			p.stored, p.kept = []int{t.headings, height, len(t.numeric)}, [][]int{nil, nil, cells}
		}
	}
	p.axis, p.along = top, len(p.stored)
	return p
}

// downParts reads a table whose axis runs down a column: once, with a frame in
// each other column, or again for each frame.
func (t *table) downParts(axisCell int, axis []float64, skip int) ([]part, error) {
	stacked := len(axis) < t.rows-skip
	main, extra := t.valueCells(axisCell, axis, skip, stacked)
	if len(main) == 0 { // the table is an axis and no more
		p := t.part(soleName, skip, []int{axisCell})
		p.along = 1
		return []part{p}, nil
	}
	t.sortSeries(main)
	parts := []part{t.part(soleName, skip, main)}
	if len(extra) > 0 && len(main) == 1 {
		parts[0].name = t.names[main[0]]
	}
	for _, cell := range extra {
		parts = append(parts, t.part(t.names[cell], skip, []int{cell}))
	}
	for i := range parts {
		p := &parts[i]
		if counts(axis) || axis[0] == 0 && len(main) > keptColumns {
			// It numbers the pixels or the shots, so the frames may be either way round.
			if len(axis) >= len(main) {
				p.along = 1
			}
		} else {
			p.axis, p.along = axis, 1
		}
		if stacked {
			if err := t.stack(p, axisCell, axis, skip); err != nil {
				return nil, err
			}
		}
	}
	return parts, nil
}

// valueCells sorts the columns beside an axis into frames and, where one column is
// named as the signal, others such as the dark and the reference.
func (t *table) valueCells(axisCell int, axis []float64, skip int, stacked bool) (main, extra []int) {
	var signals []int
	for _, cell := range t.measuredCells() {
		column := t.column(cell, skip)
		column = column[:min(len(column), len(axis))]
		copyOfAxis := !slices.ContainsFunc(t.top, func(row []float64) bool { return row[cell] != row[axisCell] })
		steady := (stacked || cell < axisCell) && len(column) > 0 && slices.Min(column) == slices.Max(column)
		name := unknownRole
		if t.names != nil {
			name = roleOf(t.names[cell])
		}
		switch {
		case cell == axisCell || copyOfAxis:
		case name == spectraRole:
			signals = append(signals, cell)
		case name == indexRole && len(t.numeric) > 2:
		case len(t.numeric) > 2 && (steady || len(column) >= sureLength && counts(column)):
		case name == darkRole:
			extra = append(extra, cell)
		default:
			main = append(main, cell)
		}
	}
	if len(signals) > 0 {
		return signals, slices.Sorted(slices.Values(append(extra, main...)))
	}
	if len(main) == 0 {
		return extra, nil
	}
	return main, extra
}

// stack reshapes p for an axis that repeats: to [frames, sensor rows, points, columns].
func (t *table) stack(p *part, axisCell int, axis []float64, skip int) error {
	if skip > 0 || t.rows%len(axis) != 0 {
		return fmt.Errorf("the wavelengths start again after %d rows, but the table has %d: a frame is incomplete, or the file is truncated", len(axis), t.rows)
	}
	spectra, height := t.rows/len(axis), 1
	if cell := t.named(func(name string) bool { return strings.EqualFold(name, "frame") }); cell >= 0 {
		column := t.column(cell, 0)
		switch end := slices.IndexFunc(column, func(frame float64) bool { return frame != t.first[cell] }); {
		case t.first[cell] == t.last[cell]:
			height = spectra
		case end >= 0:
			height = max(1, end/len(axis))
		case column != nil:
			return fmt.Errorf("a frame has %d values or more, past the limit for text; import the SPE file itself", keptRows)
		}
		if spectra%height != 0 {
			return fmt.Errorf("the first frame has %d sensor rows, but the table has %d: a frame is incomplete, or the file is truncated", height, spectra)
		}
	}
	width, fetch := len(t.numeric), p.fetch
	p.stored, p.kept, p.along = []int{spectra / height, height, len(axis), width}, [][]int{nil, nil, nil, p.kept[1]}, 3
	p.fetch = func(b box, buf *buffer) (func() error, error) {
		decode, err := fetch(b, buf)
		return func() error {
			err := decode()
			for at := axisCell; at < len(buf.values) && err == nil; at += width {
				if row := (b.offset + at) / width; buf.values[at] != axis[row%len(axis)] {
					err = fmt.Errorf("line %d has the wavelength %g, where the first frame has %g", t.lineOf(row), buf.values[at], axis[row%len(axis)])
				}
			}
			return err
		}, err
	}
	return nil
}

// bareParts reads a table without wavelengths. If indexed, its first column counts or times the rows.
func (t *table) bareParts(top []float64, indexed bool, skip int) ([]part, error) {
	cells := t.measuredCells()
	named := t.axisCell()
	if cell := max(named, cells[0]); len(cells) > 1 && !indexed {
		if named >= 0 && named+1 < len(t.numeric) && roleOf(t.names[named+1]) == axisRole && t.names[named] != t.names[named+1] {
			return nil, fmt.Errorf("the wavelengths seem to stand in titles such as %.40q; leave only their numbers there, or pass over that line with `skip_lines` and name a list of them in `axis`", t.names[named])
		}
		// An axis with a flaw must not pass for a frame.
		column := t.column(cell, skip)
		with, against, at := trend(column)
		if against > 0 && (named >= 0 || with >= 2*sureLength && with >= 9*against) {
			return nil, fmt.Errorf("line %d: the wavelengths in column %d turn back, from %g to %g; sort the rows, or remove those that do not belong", t.lineOf(skip+at), cell+1, column[at-1], column[at])
		}
	}
	switch {
	case top != nil:
		cells = ramp(len(top), t.topStart(top), 1)
	case len(cells) > 1 && (indexed || t.isIndex(cells[0], skip)):
		cells = cells[1:]
	}
	p := t.part(soleName, skip, cells)
	if len(cells) == 1 {
		p.along = 1
	}
	return []part{p}, nil
}

func pick(values []float64, indices []int) []float64 {
	picked := make([]float64, len(indices))
	fill(picked, func(i int) float64 { return values[indices[i]] })
	return picked
}
