// Package sketch draws any array as lines, images or a histogram.
package sketch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/figure"
)

// Array is numbers in row-major order, with the words for them.
type Array struct {
	Name, Unit string
	Shape      []int
	Values     []float64
	// Numbers has, for each entry along the first axis, its number in the array that it was taken from. It is nil for 1, 2, ….
	Numbers []int
}

// Label is the name with the unit.
func (a Array) Label() string {
	if a.Name == "" || a.Unit == "" {
		return a.Name + a.Unit
	}
	return a.Name + " (" + a.Unit + ")"
}

func (a Array) subject() string { return cmp.Or(a.Name, "the array") }

func (a Array) number(entry int) int {
	if a.Numbers == nil {
		return entry + 1
	}
	return a.Numbers[entry]
}

// Pick keeps the entries along the first axis that have the given numbers, counted from 1. Without any, it keeps all.
func (a Array) Pick(numbers []int) (Array, error) {
	if len(numbers) == 0 {
		return a, nil
	}
	if len(a.Shape) == 0 {
		return a, fmt.Errorf("%s is a single number, and has no rows", a.subject())
	}
	picked := Array{Name: a.Name, Unit: a.Unit, Shape: slices.Concat([]int{len(numbers)}, a.Shape[1:]), Numbers: numbers}
	for _, number := range numbers {
		if number < 1 || number > a.Shape[0] {
			return a, fmt.Errorf("%s has no row %d: they go from 1 to %d", a.subject(), number, a.Shape[0])
		}
		size := len(a.Values) / a.Shape[0]
		picked.Values = append(picked.Values, a.Values[(number-1)*size:number*size]...)
	}
	return picked, nil
}

// PickRows is [Array.Pick] for y. Where x has a value for each row, it loses those of the rows that are left out.
func PickRows(x, y Array, numbers []int) (pickedX, pickedY Array, err error) {
	pickedY, err = y.Pick(numbers)
	alongRows := len(y.Shape) == 1 || len(y.Shape) == 2 && len(x.Values) != y.Shape[1]
	if err != nil || !alongRows || len(x.Values) != y.Shape[0] {
		return x, pickedY, err
	}
	pickedX, err = x.Pick(numbers)
	return pickedX, pickedY, err
}

// The most that one sketch holds.
const (
	MostLines  = 200
	MostImages = 48
)

// Lines draws lists as lines, and a table as a line for each row. They are drawn against x or, where
// that is empty, against 1, 2, …. A table whose rows do not fit x, but whose columns do, gives a line for each column.
func Lines(x Array, arrays []Array, asPoints bool) (figure.Panel, error) {
	const mostNamed = 8 // lines, each in a colour of its own
	var lines []figure.Line
	for _, a := range arrays {
		own, err := linesOf(a, x)
		if err != nil {
			return figure.Panel{}, err
		}
		lines = append(lines, own...)
	}
	if len(lines) > MostLines {
		return figure.Panel{}, fmt.Errorf("that makes %d lines, and one panel holds %d: choose some rows, or draw an image", len(lines), MostLines)
	}
	panel := figure.Panel{X: figure.Axis{Label: cmp.Or(x.Label(), "Number"), Whole: x.Values == nil}, Y: figure.Axis{Label: commonLabel(arrays)}}
	panel.Caption = gapsIn(arrays...)
	if len(lines) > mostNamed {
		key := fmt.Sprintf("The %d series run from %s, the lightest, to %s, the darkest.", len(lines), lines[0].Name, lines[len(lines)-1].Name)
		panel.Caption = strings.TrimSpace(key + " " + panel.Caption)
	}
	for i, line := range lines {
		line.Colour = figure.Nth(i)
		line.Quiet = len(lines) == 1 || len(lines) > mostNamed
		if len(lines) > mostNamed {
			line.Colour = figure.Ramp(float64(i) / float64(len(lines)-1))
			line.Thin = true
		}
		if asPoints {
			panel.Layers = append(panel.Layers, figure.Points{Name: line.Name, Quiet: line.Quiet, X: line.X, Y: line.Y, Colour: line.Colour, Size: 0.7})
		} else {
			panel.Layers = append(panel.Layers, line)
		}
	}
	return panel, nil
}

func linesOf(a, x Array) ([]figure.Line, error) {
	if len(a.Shape) == 0 || len(a.Shape) > 2 || len(a.Values) == 0 {
		return nil, fmt.Errorf("%s has the shape %v, and lines need a list or a table of numbers", a.subject(), a.Shape)
	}
	if len(a.Shape) == 2 && a.Shape[1] == 1 { // a column vector
		a.Shape = a.Shape[:1]
	}
	points := a.Shape[len(a.Shape)-1]
	count := len(a.Values) / points
	along := x.Values
	if along == nil {
		along = floats.Span(make([]float64, points+1), 1, float64(points+1))[:points]
		for i := 0; i < points && len(a.Shape) == 1; i++ {
			along[i] = float64(a.number(i))
		}
	}
	switch {
	case len(a.Shape) == 1 && len(along) == points:
		return []figure.Line{{Name: a.Name, X: along, Y: a.Values}}, nil
	case len(along) == points:
		lines := make([]figure.Line, count)
		for row := range lines {
			lines[row] = figure.Line{Name: fmt.Sprint(cmp.Or(a.Name, "Row"), " ", a.number(row)), X: along, Y: a.Values[row*points:][:points]}
		}
		return lines, nil
	case len(a.Shape) == 2 && len(along) == count:
		lines := make([]figure.Line, points)
		for column := range lines {
			lines[column] = figure.Line{Name: fmt.Sprint(cmp.Or(a.Name, "Column"), " ", column+1), X: along, Y: make([]float64, count)}
			for row := range count {
				lines[column].Y[row] = a.Values[row*points+column]
			}
		}
		return lines, nil
	}
	return nil, fmt.Errorf("%s has the shape %v, which does not fit the %d values of %s", a.subject(), a.Shape, len(along), cmp.Or(x.Name, "x"))
}

// commonLabel is that of a lone array, or else the unit that all share.
func commonLabel(arrays []Array) string {
	if len(arrays) == 1 {
		return cmp.Or(arrays[0].Label(), "Value")
	}
	if unit := arrays[0].Unit; unit != "" && !slices.ContainsFunc(arrays, func(a Array) bool { return a.Unit != unit }) {
		return "Value (" + unit + ")"
	}
	return "Value"
}

// Images draws a table as one image with its axes, and a stack of tables as a picture each. X places a table's columns, unless it is empty.
func Images(x, a Array) ([]figure.Panel, error) {
	if len(a.Shape) < 2 || len(a.Shape) > 3 || len(a.Values) == 0 {
		return nil, fmt.Errorf("%s has the shape %v, and an image needs a table of numbers or a stack of them", a.subject(), a.Shape)
	}
	rows, cols := a.Shape[len(a.Shape)-2], a.Shape[len(a.Shape)-1]
	scale := scaleOf(a)
	if len(a.Shape) == 3 {
		if x.Values != nil {
			return nil, fmt.Errorf("%s is a stack of images, which have no axis for %s", a.subject(), cmp.Or(x.Name, "x"))
		}
		if a.Shape[0] > MostImages {
			return nil, fmt.Errorf("%s holds %d images, and one figure holds %d: choose some rows", a.subject(), a.Shape[0], MostImages)
		}
		var panels []figure.Panel
		for values := range slices.Chunk(a.Values, rows*cols) {
			title := fmt.Sprint(a.number(len(panels)))
			panels = append(panels, figure.Map{Name: title, Rows: rows, Cols: cols, Values: values, Scale: scale}.Picture("images", title))
		}
		panels[0].Caption = gapsIn(a)
		return panels, nil
	}
	image := figure.Map{Rows: rows, Cols: cols, Values: a.Values, Scale: scale, Left: 0.5, Right: float64(cols) + 0.5, Top: 0.5, Bottom: float64(rows) + 0.5}
	panel := figure.Panel{X: figure.Axis{Label: "Column", Whole: true}, Y: figure.Axis{Label: "Row", Whole: true}}
	panel.Caption = gapsIn(a)
	if aspect := float64(cols) / float64(rows); x.Values == nil && 0.5 <= aspect && aspect <= 3 { // square cells, as in a pump pattern
		panel.Aspect = aspect
		panel.Exact = true
	}
	for row, number := range a.Numbers {
		panel.Y.Ticks = append(panel.Y.Ticks, figure.Tick{Value: float64(row + 1), Label: fmt.Sprint(number)})
	}
	if x.Values != nil {
		if len(x.Values) != cols {
			return nil, fmt.Errorf("%s has %d columns, which does not fit the %d values of %s", a.subject(), cols, len(x.Values), cmp.Or(x.Name, "x"))
		}
		panel.X = figure.Axis{Label: cmp.Or(x.Label(), "Column")}
		if err := spread(&image, x); err != nil {
			return nil, err
		}
	}
	panel.Layers = []figure.Layer{image}
	return []figure.Panel{panel}, nil
}

// scaleOf begins at 0, unless the values lie so far above it that all would look alike, as wavelengths do.
func scaleOf(a Array) *figure.Scale {
	scale := &figure.Scale{Label: a.Label()}
	if values := finiteOf(a.Values); len(values) > 0 {
		low, high := slices.Min(values), slices.Max(values)
		scale.Signed = low < 0
		if low > high/2 && high-low > 1e-6*high {
			scale.Min = low
		}
	}
	return scale
}

func finiteOf(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

// gapsIn is a sentence about the values that cannot be drawn, or nothing.
func gapsIn(arrays ...Array) string {
	all, drawn := 0, 0
	for _, a := range arrays {
		all += len(a.Values)
		drawn += len(finiteOf(a.Values))
	}
	if drawn == all {
		return ""
	}
	return fmt.Sprintf("Values that are NaN or infinite are left blank (%d of %d).", all-drawn, all)
}

// spread lays an image along an axis that need not be evenly spaced: each of its even columns shows the nearest of the old ones.
func spread(image *figure.Map, x Array) error {
	places, cols := slices.Clone(x.Values), image.Cols
	descends := places[0] > places[cols-1]
	if descends {
		slices.Reverse(places)
	}
	step := (places[cols-1] - places[0]) / float64(cols-1)
	if !slices.IsSorted(places) || !(step > 0) || math.IsInf(step, 0) {
		return fmt.Errorf("%s must rise or fall all the way to serve as an image's axis", cmp.Or(x.Name, "x"))
	}
	values := make([]float64, len(image.Values))
	nearest := 0
	for column := range cols {
		for at := places[0] + step*float64(column); nearest+1 < cols && places[nearest+1]-at < at-places[nearest]; {
			nearest++
		}
		old := nearest
		if descends {
			old = cols - 1 - nearest
		}
		for row := range image.Rows {
			values[row*cols+column] = image.Values[row*cols+old]
		}
	}
	image.Values = values
	image.Left, image.Right = places[0]-step/2, places[cols-1]+step/2
	return nil
}

// Histogram counts the finite values of each array in the same equal bins. With 0 bins, it takes about the root of their number.
func Histogram(arrays []Array, bins int) (figure.Panel, error) {
	const fewest, most = 5, 60
	finite := make([][]float64, len(arrays))
	for i, a := range arrays {
		finite[i] = finiteOf(a.Values)
	}
	all := slices.Concat(finite...)
	if len(all) == 0 {
		return figure.Panel{}, errors.New("there is no finite value to count")
	}
	if bins == 0 {
		bins = min(max(int(math.Sqrt(float64(len(all)))), fewest), most)
	}
	low, high := slices.Min(all), slices.Max(all)
	if math.IsInf(high-low, 0) {
		return figure.Panel{}, fmt.Errorf("the values run from %g to %g, which is too far to count: scale them down", low, high)
	}
	areWhole := !slices.ContainsFunc(all, func(v float64) bool { return v != math.Round(v) })
	if areWhole || low == high {
		// Each bin holds as many whole numbers as the next, or else some would stand out for no reason.
		width := math.Ceil((high - low + 1) / float64(bins))
		bins = int(math.Ceil((high - low + 1) / width))
		low -= 0.5
		high = low + width*float64(bins)
	}
	panel := figure.Panel{X: figure.Axis{Label: commonLabel(arrays), Whole: areWhole}, Y: figure.Axis{Label: "Count", Whole: true}}
	for i, values := range finite {
		bars := figure.Histogram(values, low, high, bins)
		bars.Colour = figure.Nth(i)
		if len(arrays) > 1 {
			bars.Name = arrays[i].Name
		}
		panel.Layers = append(panel.Layers, bars)
	}
	return panel, nil
}
