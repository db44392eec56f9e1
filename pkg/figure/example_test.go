package figure_test

import (
	"fmt"
	"log"

	"github.com/laseflow/laseflow/pkg/figure"
)

func Example() {
	panel := figure.Panel{
		X:      figure.Axis{Label: "Pump (mW)"},
		Y:      figure.Axis{Label: "Light (counts)"},
		Layers: []figure.Layer{figure.Line{Name: "ring 1", X: []float64{0, 1, 2}, Y: []float64{0, 5, 900}, Colour: figure.Blue}},
	}
	files, err := figure.Figure{Blocks: []figure.Block{{Panels: []figure.Panel{panel}}}, Key: "k1"}.Render(figure.Style{Width: figure.SingleColumn})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%s", files.PDF[:4], files.CSV)
	// Output:
	// %PDF
	// panel,title,series,Pump (mW),Light (counts),note,key
	// a,,ring 1,0,0,,k1
	// a,,ring 1,1,5,,
	// a,,ring 1,2,900,,
}
