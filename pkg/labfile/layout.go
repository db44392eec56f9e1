package labfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// A layout is one way in which a text holds spectra.
type layout struct {
	fits  func(*reading) bool
	parts func(*reading) ([]part, error) // the main one first
}

// layouts are tried in this order, and the first that fits is read.
var layouts = []layout{
	// A shot in each row, with named conditions. A sweep that pandas saved:
	//
	//	current,temperature,1525.00,1525.01,…
	{(*reading).isWide, (*reading).shotsWithConditions},

	// Wavelengths on top, and a frame in each row. Horiba's series and maps, OceanView's
	// time series and LightField's matrix:
	//
	//	      620.00  620.01  …
	//	5.83  606     598     …
	{(*reading).hasAxisOnTop, (*reading).framesInRows},

	// Wavelengths down a column, and a frame in each other column. Andor, Ocean, Thorlabs and
	// AvaSoft. Where the wavelengths start again, as in LightField's table, another frame follows:
	//
	//	620.00  606  603  …
	//	620.01  598  598  …
	{(*reading).hasAxisOnTheSide, (*reading).framesInColumns},

	// No wavelengths among the rows, and a frame in each channel and segment. LabVIEW's .lvm.
	{(*reading).hasSegments, (*reading).framesInChannels},

	// Values alone, perhaps with the numbers of the rows or columns. NumPy's savetxt and pandas.
	{func(*reading) bool { return true }, (*reading).valuesAlone},
}

// hints are what the user has said about spectra.
type hints struct {
	frames Layout
	unit   string // of the axis, as in Format.AxisUnit
	points int    // in the axis that replaces the file's own; 0 without one
}

// A reading is a table with the two series that could be its axis.
type reading struct {
	*table
	hints

	top  series
	side series
	// skip is 1 where top is the first row of numbers, and 0 otherwise.
	skip int
}

// A series is numbers that rise or fall steadily along the top of a table or down its side.
type series struct {
	values []float64 // nil where there is none
	cell   int       // its column, or the one under its first value
}

// spectra finds the axis, and gives the rest as frames. The main part comes first.
func (t *table) spectra(ctx context.Context, h hints) ([]part, error) {
	if t.unreadCell != nil && len(t.numericCells()) == 1 {
		return nil, t.unreadCell
	}
	if len(t.regions) < 2 {
		return t.readLayout(h)
	}
	var parts []part
	for i, value := range t.regions {
		region := *t
		region.region = &cellValue{t.regionCell, value}
		if err := region.takeSurvey(ctx); err != nil {
			return nil, err
		}
		found, err := region.readLayout(h)
		if err != nil {
			return nil, err
		}
		found[0].name = "roi" + strconv.Itoa(i)
		parts = append(parts, found[0])
	}
	return parts, nil
}

func (t *table) readLayout(h hints) ([]part, error) {
	r := &reading{table: t, hints: h}
	r.findTop()
	r.findSide()
	if r.isAmbiguous() {
		return nil, errors.New("both the first row and the first column could hold the wavelengths; set `frames` to rows or columns, whichever holds a spectrum each, or name that column in `conditions`")
	}
	chosen := layouts[slices.IndexFunc(layouts, func(l layout) bool { return l.fits(r) })]
	parts, err := chosen.parts(r)
	if err != nil {
		return nil, err
	}
	for i := range parts {
		if err := r.addAxisFromHeader(&parts[i]); err != nil {
			return nil, err
		}
	}
	if axis := parts[0].axis; axis != nil && len(axis) < t.points {
		return nil, fmt.Errorf("the header claims %d points, and the file holds %d: it is truncated. If it was cropped on purpose, set `skip_lines` to pass over the header", t.points, len(axis))
	}
	return parts, nil
}

// findTop takes the heading or, without one, a first row that is an even series after at most two other cells.
func (r *reading) findTop() {
	const widestCorner = 2 // the x and y of a map
	if r.heading != nil {
		r.top = series{r.heading.values, r.heading.start}
		return
	}
	if r.rows < 2 || r.axisCell() >= 0 || r.hasSegments() {
		return
	}
	cells := r.numericCells()
	firstColumnIsSeries := even(r.column(cells[0], 0)) && r.firstRow()[cells[0]] != 0
	for i, cell := range cells[:min(len(cells), widestCorner+1)] {
		values := r.firstRow()[cell:]
		isLongEnough := len(values) >= sureLength || len(values) > r.rows
		if !isLongEnough || !even(values) {
			continue
		}
		if i == 0 || !firstColumnIsSeries { // or else the corner belongs to that series, and the row is data
			r.top = series{values, cell}
			r.skip = 1
		}
		return
	}
}

// findSide takes the first column that rises or falls steadily, up to where it starts
// again. Wavelengths further right take the place of a column that only counts.
func (r *reading) findSide() {
	cells := r.sideCandidates()
	for _, cell := range cells {
		values := untilRepeat(r.column(cell, r.skip))
		if !monotonic(values) {
			continue
		}
		// Few values may rise by chance, unless they are a whole column where an axis belongs.
		isWhole := len(values) == r.rows-r.skip
		isInPlace := len(cells) == 1 || cell == cells[0] && len(values) >= len(r.numeric)
		isPlacedAsAxis := isWhole && isInPlace
		if len(values) < sureLength && !even(values) && !isPlacedAsAxis {
			continue
		}
		if r.side.values == nil || r.sideCounts() && likeness(values) > 0 && even(values) {
			r.side = series{values, cell}
		}
	}
	if r.top.values != nil && r.side.cell >= r.top.cell { // it stands under the top series, and so is data
		r.side = series{}
	}
}

// sideCandidates are the cells in which an axis may run down.
func (r *reading) sideCandidates() []int {
	if named := r.axisCell(); named >= 0 {
		return []int{named}
	}
	cells := r.measuredCells()
	switch {
	case len(cells) <= 1:
		return nil
	case len(cells) <= keptColumns:
		return cells
	case r.rows < sureLength:
		return cells[:2]
	}
	return []int{cells[0], cells[1], cells[len(cells)-1]}
}

// untilRepeat cuts values off where the first comes again.
func untilRepeat(values []float64) []float64 {
	if len(values) < 2 || values[1] == values[0] {
		return values
	}
	if again := slices.Index(values[2:], values[0]); again >= 0 {
		return values[:again+2]
	}
	return values
}

// sideCounts reports whether the side series numbers pixels or shots, or times them.
func (r *reading) sideCounts() bool {
	return counts(r.side.values) || namesCount(r.name(r.side.cell))
}

// topScore and sideScore rank the two series as the axis. The score is -1 where a series cannot be it.
func (r *reading) topScore() int {
	if r.top.values == nil || r.frames == Columns || likeness(r.top.values) == 0 {
		return -1
	}
	return likeness(r.top.values)
}

func (r *reading) sideScore() int {
	const named = 3 // above any likeness
	if r.side.values == nil || r.frames == Rows {
		return -1
	}
	score := likeness(r.side.values)
	if score > 0 && namesAxis(r.heading.corner()) {
		return named
	}
	return score
}

func (r *reading) isAmbiguous() bool {
	return !r.isWide() && r.topScore() >= 0 && r.topScore() == r.sideScore()
}

func (r *reading) hasAxisOnTop() bool { return r.topScore() > r.sideScore() }

func (r *reading) hasAxisOnTheSide() bool { return r.sideScore() >= 0 }

func (r *reading) hasSegments() bool { return r.segment > 1 }

// shotsWithConditions reads the columns under the heading or, without one, all that are
// neither conditions nor counts of the rows.
func (r *reading) shotsWithConditions() ([]part, error) {
	cells := slices.DeleteFunc(r.measuredCells(), func(cell int) bool {
		if r.heading != nil {
			return cell < r.heading.start || cell >= r.heading.end()
		}
		return r.name(cell) == "" || r.role(cell) == indexRole
	})
	if len(cells) == 0 {
		return nil, errors.New("every column is a condition, so there are no spectra; take some out of `conditions`")
	}
	p := r.part(soleName, 0, cells)
	p.along = 2
	if r.heading != nil && likeness(r.heading.values) > 0 {
		p.axis = r.heading.values
		p.label = r.headingLabel(p.axis)
	}
	return []part{p}, r.checkHeadingEnds()
}

func (r *reading) framesInRows() ([]part, error) {
	cells := ramp(len(r.top.values), r.top.cell, 1)
	p := r.part(soleName, r.skip, cells)
	if height := r.blockHeight(); height > 0 {
		p.stored = []int{r.rows / height, height, len(r.numeric)}
		p.kept = [][]int{nil, nil, cells}
	}
	p.axis = r.top.values
	p.label = r.headingLabel(p.axis)
	p.along = len(p.stored)
	return []part{p}, r.checkHeadingEnds()
}

// blockHeight is the number of sensor rows in a frame of LightField's matrix, where the wavelengths
// head each block of rows, and the rows' numbers start again. It is 0 for any other table.
func (r *reading) blockHeight() int {
	if r.heading == nil || r.heading.repeats < 2 || r.heading.start == 0 || r.rows%r.heading.repeats != 0 {
		return 0
	}
	height := r.rows / r.heading.repeats
	rowNumbers := r.column(0, 0)
	if height >= len(rowNumbers) || rowNumbers[height] != rowNumbers[0] {
		return 0
	}
	return height
}

func (r *reading) framesInColumns() ([]part, error) {
	columns := r.sortColumns()
	label := r.axisLabel(r.caption(r.side.cell))
	if len(columns.frames) == 0 { // the table is an axis and no more
		p := r.part(soleName, r.skip, []int{r.side.cell})
		p.along = 1
		p.label = label
		return []part{p}, nil
	}
	if err := r.checkFramesAreWhole(columns.frames); err != nil {
		return nil, err
	}
	r.sortSeries(columns.frames)
	parts := []part{r.part(soleName, r.skip, columns.frames)}
	parts[0].unitFault = r.checkUnitsAgree(columns.frames)
	if parts[0].unitFault != nil { // each can still be chosen by its name
		columns.others = append(columns.others, columns.frames...)
	}
	if len(columns.others) > 0 && len(columns.frames) == 1 {
		parts[0].name = r.name(columns.frames[0])
	}
	for _, cell := range columns.others {
		parts = append(parts, r.part(r.name(cell), r.skip, []int{cell}))
	}

	axis := r.side.values
	timesManyRows := axis[0] == 0 && len(columns.frames) > keptColumns
	for i := range parts {
		p := &parts[i]
		switch {
		case !r.sideCounts() && !timesManyRows:
			p.axis = axis
			p.label = label
			p.along = 1
		case len(axis) >= len(columns.frames):
			// It may number the pixels or the shots. An axis from elsewhere can still turn the table round.
			p.along = 1
		}
		if r.isStacked() {
			if err := r.unstack(p, len(axis)); err != nil {
				return nil, err
			}
		}
		r.holdToAxis(p, columns.axisCopies)
	}
	return parts, nil
}

// isStacked reports whether the side series starts again, for another frame.
func (r *reading) isStacked() bool { return len(r.side.values) < r.rows-r.skip }

func (r *reading) framesInChannels() ([]part, error) {
	cells := r.measuredCells()
	if err := r.checkFlawedAxis(cells); err != nil {
		return nil, err
	}
	p := r.part(soleName, 0, cells)
	p.along = 1
	p.label = r.axisLabel(r.caption(cells[0]))
	if r.rows <= r.segment {
		return []part{p}, nil
	}
	err := r.unstack(&p, r.segment)
	return []part{p}, err
}

func (r *reading) valuesAlone() ([]part, error) {
	cells := r.measuredCells()
	firstColumnIsSeries := r.side.values != nil // and `frames` says that it is no axis
	if !firstColumnIsSeries {
		if err := r.checkFlawedAxis(cells); err != nil {
			return nil, err
		}
	}
	switch {
	case r.top.values != nil: // it numbers the columns
		cells = ramp(len(r.top.values), r.top.cell, 1)
	case len(cells) > 1 && (firstColumnIsSeries || r.isIndex(cells[0], r.skip)):
		cells = cells[1:]
	}
	p := r.part(soleName, r.skip, cells)
	if len(cells) == 1 { // one spectrum, or a list of wavelengths
		p.along = 1
		p.label = r.axisLabel(r.caption(cells[0]))
	}
	return []part{p}, nil
}

// checkFlawedAxis keeps wavelengths that were not recognised from passing for a frame.
func (r *reading) checkFlawedAxis(cells []int) error {
	if len(cells) < 2 {
		return nil
	}
	named := r.axisCell()
	next := named + 1
	if named >= 0 && next < len(r.numeric) && r.role(next) == axisRole && r.name(next) != r.name(named) {
		return fmt.Errorf("the wavelengths seem to stand in titles such as %.40q; leave only their numbers there, or pass over that line with `skip_lines` and name a list of them in `axis`", r.name(named))
	}
	cell := max(named, cells[0])
	column := r.column(cell, r.skip)
	with, against, at := trend(column)
	nearlyMonotonic := with >= 2*sureLength && with >= 9*against
	if against > 0 && (named >= 0 || nearlyMonotonic) {
		return fmt.Errorf("line %d: the wavelengths in column %d turn back, from %g to %g; sort the rows, or remove those that do not belong", r.lineOf(r.skip+at), cell+1, column[at-1], column[at])
	}
	return nil
}

// addAxisFromHeader serves a part without wavelengths whose header says where they start
// and stop, as an optical spectrum analyser's does, or start and step, as LabVIEW's does.
func (r *reading) addAxisFromHeader(p *part) error {
	ends := r.axisEnds
	ends.label = ends.label.or(labelOf(r.axisText))
	ends.points = r.header.points
	return ends.apply(p, r.hints, false)
}
