// Package draw holds what the kinds that draw share: the parameters of every figure, and its files.
package draw

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

// Params are the parameters of every figure.
type Params struct {
	// `single` (86 mm), `double` (178 mm) or a number of mm. Without it, the column width that suits the figure.
	Width string
	// In mm; 0 for what the panels need, up to a journal's page.
	Height float64 `min:"0" max:"2000" unit:"mm"`
	// Liberation Sans or Serif, which have the metrics of Arial and Times.
	Font     string   `default:"sans" oneof:"sans serif"`
	FontSize float64  `default:"8" min:"3" max:"72" unit:"pt"`       // Of the axes' labels, in pt.
	DPI      int      `default:"300" min:"30" max:"2400" name:"dpi"` // The PNG's resolution.
	Panels   []string // The panels to draw, by name or letter. Without it, all.
	// A .ttf, .otf or .ttc file for characters that the built-in fonts lack, such as Chinese ones.
	FallbackFont task.Path
	EditParams
}

// Check refuses a width or a scale that cannot be drawn.
func (p Params) Check() error {
	_, err := p.Millimetres()
	return cmp.Or(err, p.checkScales())
}

// Millimetres is the width, or 0 where the figure chooses.
func (p Params) Millimetres() (float64, error) {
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

// Drawing is a figure before its style is known.
type Drawing struct {
	Width     float64 // that suits it, in mm
	Simulated bool
	Caption   string // of the whole figure; what one panel shows goes in that panel's own
	Blocks    []figure.Block
}

// Figure marks simulated data as such.
func (d Drawing) Figure() figure.Figure {
	f := figure.Figure{Blocks: d.Blocks, Caption: d.Caption}
	if d.Simulated {
		f.Note = "Simulated data"
	}
	return f
}

// widestOnAPhone is the width in mm up to which a figure's text can be read when it is shrunk to a phone's screen.
const widestOnAPhone = 100

// Render makes the files of a drawing, in the style of the parameters.
func (p Params) Render(ctx task.Context, d Drawing) (steps.Figure, error) {
	width, err := p.Millimetres()
	if err != nil {
		return steps.Figure{}, err
	}
	f := d.Figure()
	f.Key = ctx.Key()
	style := figure.Style{
		Width: cmp.Or(width, d.Width), Height: p.Height, Serif: p.Font == "serif", FontSize: p.FontSize, DPI: p.DPI, Parts: p.Panels, Edits: p.edits(),
	}
	font, err := p.FallbackFont.One("fallback_font")
	if font != "" {
		style.FallbackFont, err = os.ReadFile(font)
	}
	if err != nil {
		return steps.Figure{}, err
	}
	files, err := f.Render(style)
	if err != nil {
		return steps.Figure{}, err
	}
	for _, warning := range files.Warnings {
		ctx.Warn("%s", warning)
	}
	var narrow []byte
	if style.Width > widestOnAPhone {
		narrow, _ = f.Narrow(style) // without one, the report lets its reader pan across the wide figure
	}
	return steps.Figure{Caption: files.Caption, Simulated: d.Simulated, NarrowSVG: narrow, Outputs: []task.Output{
		{Suffix: ".pdf", Data: files.PDF}, {Suffix: ".svg", Data: files.SVG}, {Suffix: ".png", Data: files.PNG}, {Suffix: ".csv", Data: files.CSV},
	}}, nil
}

// Captioned gives some panels one caption.
func Captioned(caption string, panels ...figure.Panel) []figure.Panel {
	for i := range panels {
		panels[i].Caption = caption
	}
	return panels
}

// SideBySide is one row of panels.
func SideBySide(panels ...figure.Panel) []figure.Block { return []figure.Block{{Panels: panels}} }

// Plotted converts numbers to those that a figure takes.
func Plotted[T int | uint8 | float32](values []T) []float64 {
	converted := make([]float64, len(values))
	for i, v := range values {
		converted[i] = float64(v)
	}
	return converted
}

// Ordinals counts from 1 to n.
func Ordinals(n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(i + 1)
	}
	return numbers
}

// EvenColumns shares panels among the fewest rows that hold at most so many each.
func EvenColumns(panels, most int) int {
	rows := max(1, (panels+most-1)/most)
	return (panels + rows - 1) / rows
}

// Nanometres names a mode, with as many decimals as tell all the modes apart.
func Nanometres(wavelengths []float64, mode int) string {
	decimals := 2
	for i := 1; i < len(wavelengths); i++ {
		for decimals < 5 && math.Abs(wavelengths[i]-wavelengths[i-1]) < math.Pow10(-decimals) {
			decimals++
		}
	}
	return fmt.Sprintf("%.*f nm", decimals, wavelengths[mode])
}
