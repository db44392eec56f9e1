package notebook

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/sketch"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Numbers is any array that can be drawn.
type Numbers interface {
	[]float64 | []float32 | []int | []uint8 | [][]float64 | [][]float32 |
		h5.Array[float64] | h5.Array[float32] | h5.Array[uint8] | *mat.Dense | *mat.VecDense
}

// Lines draws a list as a line, and a table as a line for each row.
func Lines[N Numbers](y N, styles ...Style) { drawLines(arrayOf(y), styles, false) }

// Points is [Lines] with a dot for each value.
func Points[N Numbers](y N, styles ...Style) { drawLines(arrayOf(y), styles, true) }

func drawLines(y sketch.Array, styles []Style, asPoints bool) {
	l := lookOf(styles)
	x, y, err := sketch.PickRows(l.x, y, l.rows)
	check(err)
	panel, err := sketch.Lines(x, []sketch.Array{y}, asPoints)
	check(err)
	l.show("lines", panel)
}

// Image draws a table as an image, and a stack of tables as an image each.
func Image[N Numbers](values N, styles ...Style) {
	l := lookOf(styles)
	picked, err := arrayOf(values).Pick(l.rows)
	check(err)
	panels, err := sketch.Images(l.x, picked)
	check(err)
	l.show("image", panels...)
}

// Histogram counts the finite values of an array.
func Histogram[N Numbers](values N, styles ...Style) {
	l := lookOf(styles)
	if l.x.Values != nil {
		check(errors.New("a histogram counts its values, and has no use for Against"))
	}
	picked, err := arrayOf(values).Pick(l.rows)
	check(err)
	panel, err := sketch.Histogram([]sketch.Array{picked}, 0)
	check(err)
	l.show("histogram", panel)
}

// Style changes what [Lines], [Points], [Image] or [Histogram] draws.
type Style func(*look)

// Against gives the values along the x axis. Without it, they are numbered from 1.
func Against[N Numbers](x N) Style {
	return func(l *look) {
		l.x = arrayOf(x)
		l.x.Name = "x"
	}
}

// Rows draws only the entries along the first axis, such as shots or modes, that have these numbers. They are counted from 1.
func Rows(numbers ...int) Style { return func(l *look) { l.rows = numbers } }

// Labels names the axes, each with its unit.
func Labels(x, y string) Style { return func(l *look) { l.xLabel, l.yLabel = x, y } }

// Title stands above the first panel.
func Title(title string) Style { return func(l *look) { l.title = title } }

// LogY gives the y axis a logarithmic scale.
func LogY() Style { return func(l *look) { l.edits.Y.Log = map[string]bool{figure.All: true} } }

// Between shows a part of the x axis.
func Between(from, to float64) Style {
	return func(l *look) { l.edits.X.Range = map[string][2]float64{figure.All: {from, to}} }
}

type look struct {
	x                     sketch.Array
	rows                  []int
	xLabel, yLabel, title string
	edits                 figure.Edits
}

func lookOf(styles []Style) (l look) {
	for _, style := range styles {
		style(&l)
	}
	return l
}

func (l look) show(name string, panels ...figure.Panel) {
	const columns = 6
	first := &panels[0]
	if l.title != "" && first.Title != "" { // an image of a stack keeps its number
		first.Title = ", " + first.Title
	}
	first.Title = l.title + first.Title
	first.X.Label = cmp.Or(l.xLabel, first.X.Label)
	first.Y.Label = cmp.Or(l.yLabel, first.Y.Label)
	style := figure.Style{Edits: l.edits}
	if len(panels) == 1 && first.Exact {
		style.Width = figure.SingleColumn // or else it would fill the screen
	} else if len(panels) == 1 {
		first.Aspect = 2.2
	}
	drawn := figure.Figure{Blocks: []figure.Block{{Columns: min(columns, len(panels)), Panels: panels}}}
	if readSimulated {
		drawn.Note = "This cell reads simulated data"
	}
	showDrawn(drawn, style, cmp.Or(l.title, name))
}

// readSimulated says that this cell has taken numbers from a simulated result. They carry no mark of their own.
var readSimulated bool

func showDrawn(drawn figure.Figure, style figure.Style, name string) {
	drawing, err := cell.DrawingOf(drawn, style, name)
	check(err)
	ask(cell.Call{Verb: cell.Draw, Drawing: drawing})
}

// Plot shows a figure of package figure, or a gonum plot.
func Plot[P figure.Figure | *figure.Figure | *plot.Plot](p P) {
	switch p := any(p).(type) {
	case figure.Figure:
		showDrawn(p, figure.Style{}, "figure")
	case *figure.Figure:
		showDrawn(*p, figure.Style{}, "figure")
	case *plot.Plot:
		canvas, err := p.WriterTo(14*vg.Centimeter, 9*vg.Centimeter, "svg")
		check(err)
		var svg bytes.Buffer
		_, _ = canvas.WriteTo(&svg) // a buffer cannot fail
		drawing := cell.Drawing{Name: strings.TrimSpace("plot " + p.Title.Text), SVG: svg.Bytes()}
		ask(cell.Call{Verb: cell.Draw, Drawing: drawing})
	}
}

func arrayOf[N Numbers](numbers N) sketch.Array {
	switch a := any(numbers).(type) {
	case []float64:
		return shaped(a, len(a))
	case []float32:
		return shaped(a, len(a))
	case []int:
		return shaped(a, len(a))
	case []uint8:
		return shaped(a, len(a))
	case [][]float64:
		return stacked(a)
	case [][]float32:
		return stacked(a)
	case h5.Array[float64]:
		return shaped(a.Data, a.Shape...)
	case h5.Array[float32]:
		return shaped(a.Data, a.Shape...)
	case h5.Array[uint8]:
		return shaped(a.Data, a.Shape...)
	case *mat.VecDense:
		return shaped(mat.Col(nil, 0, a), a.Len())
	}
	matrix := any(numbers).(*mat.Dense)
	rows := make([][]float64, matrix.RawMatrix().Rows)
	for i := range rows {
		rows[i] = matrix.RawRowView(i)
	}
	return stacked(rows)
}

func shaped[T float64 | float32 | int | uint8](values []T, shape ...int) sketch.Array {
	a := sketch.Array{Shape: shape, Values: make([]float64, len(values))}
	for i, value := range values {
		a.Values[i] = float64(value)
	}
	return a
}

func stacked[T float64 | float32](rows [][]T) sketch.Array {
	if len(rows) == 0 {
		return sketch.Array{}
	}
	if slices.ContainsFunc(rows, func(row []T) bool { return len(row) != len(rows[0]) }) {
		check(errors.New("the rows differ in length, so they make no table"))
	}
	return shaped(slices.Concat(rows...), len(rows), len(rows[0]))
}
