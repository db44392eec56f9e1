package figure

import (
	"math"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

func TestAPointBetweenGapsInALineIsSeen(t *testing.T) {
	paths := func(y ...float64) int {
		panel := Panel{Y: Axis{Max: 4}, Layers: []Layer{Line{X: []float64{1, 2, 3, 4, 5, 6}, Y: y, Colour: Nth(0)}}}
		return strings.Count(strings.ToLower(string(render(t, Figure{Blocks: []Block{{Panels: []Panel{panel}}}}, Style{DPI: 30}).SVG)), "#0072b2")
	}
	gap := math.NaN()
	if with, without := paths(1, 1, gap, 3, gap, gap), paths(1, 1, gap, gap, gap, gap); with != without+1 {
		t.Errorf("the line has %d marks with the point, and %d without", with, without)
	}
}

func TestChromiumSetsSpacesWhereTheyStand(t *testing.T) {
	const unit = "10⁻³ mW cm⁻² s  ℏ ω"
	svg := string(render(t, Figure{Blocks: []Block{{Panels: []Panel{{Title: unit}}}}}, Style{DPI: 30}).SVG)
	got := testenv.InBrowser(t, svg[max(strings.Index(svg, "<svg"), 0):], 600, `
		const spaced = [...document.querySelectorAll("text")].filter(text => text.textContent.includes(" "));
		return spaced.map(text => text.textContent.length - text.getNumberOfChars()).join()`)
	if got != "0,0,0" {
		t.Errorf("the three runs of text with spaces lose %s of their characters", got)
	}
}
