package labfile

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/laseflow/laseflow/internal/lazy"
)

// array gives the table as it stands, without the row and the column that only count.
func (t *table) array() part {
	cells := t.numericCells()
	skip := 0
	if t.heading == nil && t.rows > 1 && len(cells) >= sureLength && counts(pick(t.firstRow(), cells)) {
		skip = 1
	}
	if len(cells) > 1 && t.isIndex(cells[0], skip) {
		cells = cells[1:]
	}
	t.sortSeries(cells)
	return t.part(soleName, skip, cells)
}

// isIndex reports whether a column only numbers the rows, as the first that pandas writes does.
func (t *table) isIndex(cell, skip int) bool {
	if t.heading != nil {
		return cell < t.heading.start
	}
	if t.role(cell) == indexRole {
		return true
	}
	column := t.column(cell, skip)
	hasEmptyName := t.names != nil && t.names[cell] == ""
	return counts(column) && (hasEmptyName || len(column) >= sureLength)
}

// part is the given cells of the rows after the first skip.
func (t *table) part(name string, skip int, cells []int) part {
	p := part{name: name, stored: []int{t.rows, len(t.numeric)}, kept: [][]int{nil, cells}, fetch: t.rowFetcher()}
	if skip > 0 {
		p.kept[0] = ramp(min(t.rows, maxLength)-skip, skip, 1)
	}
	p.scale = max(t.scale, scaleOf(joinTitles(t.titles, cells[0])))
	p.watts = wattsOf(t.caption(cells[0]))
	if p.watts == 0 && t.exposure > 0 && !isRate().MatchString(t.caption(cells[0])) {
		p.exposure = t.exposure
	}
	if scaleOf(t.heading.corner()) == decibels {
		p.scale = decibels
	}
	return p
}

// sortSeries puts columns that are named as one numbered series, such as shot1 and shot2, in its order.
func (t *table) sortSeries(cells []int) {
	if t.names == nil {
		return
	}
	if !slices.ContainsFunc(cells, func(cell int) bool { return t.seriesName(cell) != t.seriesName(cells[0]) }) {
		sortNaturally(cells, t.name)
	}
}

// seriesName is "shot" of "shot_12".
func (t *table) seriesName(cell int) string { return strings.TrimRight(t.name(cell), "0123456789_ ") }

// checkFramesAreWhole refuses a column without numbers that is named as a frame. Passing over it would shift the later ones.
func (r *reading) checkFramesAreWhole(frames []int) error {
	series := r.seriesName(frames[0])
	for cell, name := range r.names {
		isOfSeries := series != "" && name != series && r.seriesName(cell) == series
		if !r.holdsNumbers(cell) && (isOfSeries || r.isEmptyFrame(cell, frames[0])) {
			return fmt.Errorf("column %d, %.40q, holds no numbers; fill it in, or remove it with any pattern of its own. If it holds formulas, save the workbook from a spreadsheet program, which stores their values", cell+1, name)
		}
	}
	return nil
}

// The names of columns that stand beside frames and are none.
var (
	namesRemark  = lazy.Regexp(`(?i)^(comment|note|remark)`)
	namesAverage = lazy.Regexp(`(?i)^(mean|average|avg|median|sum|total)$`)
	namesScatter = lazy.Regexp(`(?i)^(min|max)$|(^|[^a-z])(std|std?dev|stderr|sd|sem|err|error|deviation|variance|uncertainty)([^a-z]|$)`)
)

// isEmptyFrame reports whether a column without numbers holds no words either, and would be a frame if it were filled in.
func (r *reading) isEmptyFrame(cell, firstFrame int) bool {
	hasWords, isInRows := r.filled[cell]
	// A sheet's rows end at their last value. A sentence with commas may reach past them too.
	isTitle := isInRows || namesAxis(r.name(r.side.cell)) && !slices.Contains(r.names[:cell], "")
	name := strings.TrimSpace(withoutUnit(r.name(cell)))
	if hasWords || !isTitle || name == "" || cell < r.side.cell || r.role(cell) != r.role(firstFrame) {
		return false
	}
	return !namesRemark().MatchString(name) && !namesAverage().MatchString(name) && !namesScatter().MatchString(name)
}

// sideColumns are the columns beside an axis that runs down the side.
type sideColumns struct {
	frames     []int
	others     []int // named spectra that are no frames, such as the dark and the reference
	axisCopies []int // the wavelengths again, before each frame
}

// sortColumns takes for frames the columns that are named as the signal or, without such a name, all that hold spectra.
// A mean, a dark or a standard deviation is a frame only where there is nothing better.
func (r *reading) sortColumns() sideColumns {
	var signals, unnamed, averages, darks, scatters, copies []int
	paired := r.isPaired()
	for _, cell := range r.measuredCells() {
		name := strings.TrimSpace(withoutUnit(r.name(cell)))
		switch {
		case cell == r.side.cell, r.isAxisInOtherUnit(cell):
		case r.repeatsAxis(cell), paired && (cell-r.side.cell)%2 == 0:
			copies = append(copies, cell)
		case name != "" && namesScatter().MatchString(name):
			scatters = append(scatters, cell)
		case namesAverage().MatchString(name):
			averages = append(averages, cell)
		case r.role(cell) == spectraRole:
			signals = append(signals, cell)
		case r.isBookkeeping(cell):
		case r.role(cell) == darkRole:
			darks = append(darks, cell)
		default:
			unnamed = append(unnamed, cell)
		}
	}
	columns := sideColumns{axisCopies: copies}
	for _, cells := range [][]int{signals, unnamed, averages, darks, scatters} {
		if len(columns.frames) == 0 {
			columns.frames = cells
		} else {
			columns.others = append(columns.others, cells...)
		}
	}
	slices.Sort(columns.others)
	return columns
}

// halfStep is how far a frame's own wavelengths may lie from the axis.
func halfStep(axis []float64) float64 {
	return math.Abs(axis[len(axis)-1]-axis[0]) / float64(len(axis)-1) / 2
}

// repeatsAxis reports whether a column starts as the axis does, or is a series under the same kind of name.
func (r *reading) repeatsAxis(cell int) bool {
	tolerance := 0.0
	if even(r.columnStart(r.side.cell, r.skip)) && !r.sideCounts() {
		tolerance = halfStep(r.side.values)
	}
	differs := func(row []float64) bool { return math.Abs(row[cell]-row[r.side.cell]) > tolerance }
	if !slices.ContainsFunc(r.firstRows[r.skip:], differs) {
		return true
	}
	sameName := r.name(cell) != "" && stem(r.name(cell)) == stem(r.name(r.side.cell))
	return sameName && r.role(cell) == axisRole && even(r.columnStart(cell, r.skip))
}

// isPaired reports whether every other column steps as the axis does: x, y, x, y, as Origin exports.
func (r *reading) isPaired() bool {
	columns := len(r.numeric) - r.side.cell
	if columns < 4 || columns%2 != 0 || len(r.side.values) < sureLength {
		return false
	}
	step := halfStep(r.columnStart(r.side.cell, r.skip))
	stepsAlike := func(cell int) bool {
		values := r.columnStart(cell, r.skip)
		return even(values) && halfStep(values) > step/2 && halfStep(values) < 2*step
	}
	for cell := r.side.cell + 2; cell < len(r.numeric); cell += 2 {
		if !stepsAlike(cell) || stepsAlike(cell+1) {
			return false
		}
	}
	return true
}

// isAxisInOtherUnit finds "Energy (eV)" beside "Wavelength (nm)".
func (r *reading) isAxisInOtherUnit(cell int) bool {
	if r.names == nil || strings.ContainsFunc(withoutUnit(r.name(cell)), unicode.IsDigit) || !even(r.columnStart(cell, r.skip)) {
		return false
	}
	label := labelOf(r.caption(cell))
	return label != axisLabel{} && label != labelOf(r.caption(r.side.cell))
}

// isBookkeeping reports whether a column numbers the pixel, the row or the frame, as some of
// LightField's do with or without their names.
func (r *reading) isBookkeeping(cell int) bool {
	if len(r.numeric) <= 2 { // it is the only column beside the axis
		return false
	}
	if r.role(cell) == indexRole {
		return true
	}
	inFirstFrame := r.column(cell, r.skip)
	inFirstFrame = inFirstFrame[:min(len(inFirstFrame), len(r.side.values))]
	if len(inFirstFrame) >= sureLength && counts(inFirstFrame) {
		return true
	}
	isConstant := len(inFirstFrame) > 0 && slices.Min(inFirstFrame) == slices.Max(inFirstFrame)
	return isConstant && (r.isStacked() || cell < r.side.cell)
}

// unstack reshapes p, whose spectra of so many points stand one under another, to [frames, sensor rows, points, columns].
func (r *reading) unstack(p *part, points int) error {
	if r.skip > 0 || r.rows%points != 0 {
		return fmt.Errorf("a spectrum ends after %d rows, but the table has %d: a frame is incomplete, or the file is truncated", points, r.rows)
	}
	spectra := r.rows / points
	height, err := r.sensorRows(points)
	if err != nil {
		return err
	}
	if spectra%height != 0 {
		return fmt.Errorf("the first frame has %d sensor rows, but the table has %d: a frame is incomplete, or the file is truncated", height, spectra)
	}
	p.stored = []int{spectra / height, height, points, len(r.numeric)}
	p.kept = [][]int{nil, nil, nil, p.kept[1]}
	p.along = 3
	p.isMap = r.labVIEW // its columns are channels, where Andor's are rows of the sensor
	return nil
}

// sensorRows is the number of spectra that share a number in LightField's column Frame.
func (r *reading) sensorRows(points int) (int, error) {
	cell := r.findCell(func(cell int) bool { return strings.EqualFold(r.name(cell), "frame") })
	if cell < 0 {
		return 1, nil
	}
	first := r.firstRow()[cell]
	if r.lastRow[cell] == first {
		return r.rows / points, nil
	}
	column := r.column(cell, 0)
	end := slices.IndexFunc(column, func(frame float64) bool { return frame != first })
	if end < 0 && column != nil {
		return 0, fmt.Errorf("a frame has %d values or more, past the limit for text; import the SPE file itself", keptRows)
	}
	return max(1, end/points), nil
}

// holdToAxis makes p refuse, as it is read, a frame whose wavelengths are not the first's.
func (r *reading) holdToAxis(p *part, copies []int) {
	if r.points > 0 || p.axis == nil { // another axis replaces them all, or they only count
		copies = nil
	}
	stacked := r.isStacked()
	if !stacked && len(copies) == 0 {
		return
	}
	axis := r.side.values
	tolerance := halfStep(axis)
	checkRow := func(row int, values []float64) error {
		wavelength := values[r.side.cell]
		if want := axis[(row-r.skip)%len(axis)]; stacked && wavelength != want {
			return fmt.Errorf("line %d has the wavelength %g, where the first frame has %g", r.lineOf(row), wavelength, want)
		}
		for _, cell := range copies {
			if math.Abs(values[cell]-wavelength) > tolerance {
				return fmt.Errorf("line %d has the wavelength %g in column %d, where the first spectrum has %g; if the spectrometer was not moved, name one calibration for all in `axis`", r.lineOf(row), values[cell], cell+1, wavelength)
			}
		}
		return nil
	}
	width := len(r.numeric)
	*p = p.afterDecode(func(b box, values []float64) error {
		row := b.offset / width
		for cells := range slices.Chunk(values, width) {
			if row >= r.skip {
				if err := checkRow(row, cells); err != nil {
					return err
				}
			}
			row++
		}
		return nil
	})
}

func pick(values []float64, indices []int) []float64 {
	picked := make([]float64, len(indices))
	fill(picked, func(i int) float64 { return values[indices[i]] })
	return picked
}
