package steps

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Figure is the result of every plot- kind.
type Figure struct {
	Outputs   []task.Output // ".pdf", ".svg", ".png", and the plotted data as ".csv"
	Caption   string
	Simulated bool
}

type figureParams struct {
	// `single` (86 mm), `double` (178 mm) or a number of mm. Without it, the column width that suits the figure.
	Width string
	// In mm; 0 for what the panels need.
	Height float64 `min:"0" max:"2000"`
	// Liberation Sans or Serif, which have the metrics of Arial and Times.
	Font     string   `default:"sans" oneof:"sans serif"`
	FontSize float64  `default:"8" min:"3" max:"72"`                 // Of the axes' labels, in pt.
	DPI      int      `default:"300" min:"30" max:"2400" name:"dpi"` // The PNG's resolution.
	Panels   []string // The panels to draw, by name or letter. Without it, all.
	// A .ttf, .otf or .ttc file for characters that the built-in fonts lack, such as Chinese ones.
	FallbackFont task.Path
	editParams
}

func (p figureParams) Check() error {
	_, err := p.millimetres()
	return cmp.Or(err, p.checkScales())
}

// millimetres is the width, or 0 where the figure chooses.
func (p figureParams) millimetres() (float64, error) {
	switch p.Width {
	case "":
		return 0, nil
	case "single":
		return figure.SingleColumn, nil
	case "double":
		return figure.DoubleColumn, nil
	}
	width, err := strconv.ParseFloat(p.Width, 64)
	if err != nil || !(20 <= width && width <= 2000) {
		return 0, fmt.Errorf("width cannot be %q: use single, double, or a number of mm from 20 to 2000", p.Width)
	}
	return width, nil
}

// drawing is a figure before its style is known.
type drawing struct {
	width     float64 // that suits it, in mm
	simulated bool
	caption   string
	blocks    []figure.Block
}

// figure marks simulated data as such.
func (d drawing) figure() figure.Figure {
	f := figure.Figure{Blocks: d.blocks, Caption: d.caption}
	if d.simulated {
		f.Note, f.Caption = "Simulated data", d.caption+" Simulated data."
	}
	return f
}

func (p figureParams) render(ctx task.Context, d drawing) (Figure, error) {
	width, err := p.millimetres()
	if err != nil {
		return Figure{}, err
	}
	if len(p.Panels) > 0 {
		d.caption += " Only these panels are drawn: " + strings.Join(p.Panels, ", ") + "."
	}
	f := d.figure()
	f.Key = ctx.Key()
	style := figure.Style{
		Width: cmp.Or(width, d.width), Height: p.Height, Serif: p.Font == "serif", FontSize: p.FontSize, DPI: p.DPI, Parts: p.Panels, Edits: p.edits(),
	}
	font, err := p.FallbackFont.One("fallback_font")
	if font != "" {
		style.FallbackFont, err = os.ReadFile(font)
	}
	if err != nil {
		return Figure{}, err
	}
	files, err := f.Render(style)
	if err != nil {
		return Figure{}, err
	}
	for _, warning := range files.Warnings {
		ctx.Warn("%s", warning)
	}
	return Figure{Caption: f.Caption, Simulated: d.simulated, Outputs: []task.Output{
		{Suffix: ".pdf", Data: files.PDF}, {Suffix: ".svg", Data: files.SVG}, {Suffix: ".png", Data: files.PNG}, {Suffix: ".csv", Data: files.CSV},
	}}, nil
}

// sideBySide is one row of panels.
func sideBySide(panels ...figure.Panel) []figure.Block { return []figure.Block{{Panels: panels}} }

// plotted converts numbers to those that a figure takes.
func plotted[T int | uint8 | float32](values []T) []float64 {
	converted := make([]float64, len(values))
	for i, v := range values {
		converted[i] = float64(v)
	}
	return converted
}

// ordinals counts from 1 to n.
func ordinals(n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(i + 1)
	}
	return numbers
}

// spreadOut picks up to count of n places, evenly from the first to the last.
func spreadOut(n, count int) []int {
	places := make([]int, min(n, count))
	for i := range places {
		places[i] = i * (n - 1) / max(len(places)-1, 1)
	}
	return places
}

// evenColumns shares panels among the fewest rows that hold at most so many each.
func evenColumns(panels, most int) int {
	rows := max(1, (panels+most-1)/most)
	return (panels + rows - 1) / rows
}
