package report

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
	"unicode/utf8"
)

// The drawing's measures, in pixels. Its font is monospaced, so that a label's width is known.
const (
	boxHeight   = 36
	layerPitch  = 66
	margin      = 8
	legendWidth = 170
	nameSize    = 12
	kindSize    = 10
	advance     = 0.61 // of a letter, over the font's size
)

const (
	cachedStyle  = `fill="#dcebf7" stroke="#0072b2"`
	pendingStyle = `fill="#fff6e5" stroke="#b86e00" stroke-dasharray="4 2"`
)

// Graph draws a workflow as SVG, from the top down, and marks what is cached.
func Graph(boxes []Box) (Picture, error) {
	const mostBoxes = 300
	if len(boxes) > mostBoxes {
		return Picture{}, fmt.Errorf("a drawing holds at most %d steps, and this workflow has %d; name the steps to draw", mostBoxes, len(boxes))
	}
	layers := arrange(boxes, boxWidth)
	places := slices.Concat(layers...)
	left, right := math.Inf(1), 0.0
	for _, p := range places {
		left = min(left, p.x-p.width/2)
	}
	for _, p := range places {
		p.x += margin - left
		right = max(right, p.x+p.width/2)
	}
	width, height := int(max(right, legendWidth))+margin+1, len(layers)*layerPitch+margin
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="%d" text-anchor="middle" fill="#444">`, width, height, kindSize)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/><path fill="none" stroke="#8a939c" d="`)
	for _, p := range places {
		drawLines(&svg, p)
	}
	svg.WriteString(`"/>`)
	for _, p := range places {
		if p.box != nil {
			drawBox(&svg, p)
		}
	}
	for i, entry := range [][2]string{{cachedStyle, "cached"}, {pendingStyle, "to run"}} {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)"><rect width="18" height="11" rx="2" %s/><text x="42" y="9">%s</text></g>`, margin+80*i, height-margin-11, entry[0], entry[1])
	}
	svg.WriteString("</svg>\n")
	return Picture{Type: SVG, Data: svg.Bytes(), Width: width}, nil
}

// kindLabel stands under a step's name.
func kindLabel(b Box) string {
	if b.Points > 1 {
		return b.Use + ", " + b.State()
	}
	return b.Use
}

func boxWidth(b Box) float64 {
	const padding = 16
	return padding + advance*float64(max(nameSize*utf8.RuneCountInString(b.Step), kindSize*utf8.RuneCountInString(kindLabel(b))))
}

func (p *place) top() int { return margin + p.layer*layerPitch }

// drawLines writes the path data of the lines that arrive at p.
func drawLines(svg *bytes.Buffer, p *place) {
	const bend, head = (layerPitch - boxHeight) * 2 / 3, 4
	for _, from := range p.above {
		start := from.top() + boxHeight
		fmt.Fprintf(svg, "M%.0f %dC%.0[1]f %[3]d %.0[4]f %[5]d %.0[4]f %[6]d", from.x, start, start+bend, p.x, p.top()-bend-head, p.top()-head)
	}
	if p.box == nil {
		fmt.Fprintf(svg, "v%d", boxHeight+head)
	} else if len(p.above) > 0 {
		fmt.Fprintf(svg, "v%dm-3 -%[1]dl3 %[1]dl3 -%[1]d", head)
	}
}

func drawBox(svg *bytes.Buffer, p *place) {
	style := pendingStyle
	if p.box.Cached == p.box.Points {
		style = cachedStyle
	}
	fmt.Fprintf(svg, `<g transform="translate(%.0f %d)"><rect x="%.0f" width="%.0f" height="%d" rx="5" %s/>`, p.x, p.top(), -p.width/2, p.width, boxHeight, style)
	fmt.Fprintf(svg, `<text y="15" font-size="%d" font-weight="bold" fill="#111">%s</text><text y="29">%s</text></g>`,
		nameSize, html.EscapeString(p.box.Step), html.EscapeString(kindLabel(*p.box)))
}
