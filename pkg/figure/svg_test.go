package figure

import (
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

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
