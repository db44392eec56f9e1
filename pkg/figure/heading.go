package figure

import (
	"strings"

	"gonum.org/v1/plot/vg"
)

// title is no line, or one, or two where it is too long: broken after a comma, or else at the space nearest its middle.
func (f *frame) title() []label {
	title := f.panel.Title
	if title == "" {
		return nil
	}
	room, width, texts := (f.cell.X+f.Size().X)/2, label{text: title, face: f.regular}.width(), []string{title}
	if words := strings.Fields(title); width > room && strings.Contains(title, ", ") {
		texts = strings.SplitAfterN(title, ", ", 2)
		texts[0] = strings.TrimSpace(texts[0])
	} else if width > 1.2*room && len(words) > 2 {
		first := 1
		for first < len(words)-1 && len(strings.Join(words[:first], " "))+len(words[first])/2 < len(title)/2 {
			first++
		}
		texts = []string{strings.Join(words[:first], " "), strings.Join(words[first:], " ")}
	}
	var lines []label
	for _, text := range texts {
		lines = append(lines, label{text: text, face: f.regular, whole: title}.within(room))
	}
	return lines
}

// legendEntry is a series and its place in the legend, which stands above the data and so hides none.
type legendEntry struct {
	series
	text label
	x    vg.Length
	line int
}

func (f *frame) legend() (entries []legendEntry, lines int) {
	x := f.Size().X
	for _, s := range f.series {
		if s.name == "" || s.unnamed || s.swatch == nil {
			continue
		}
		text := label{text: s.name, face: f.small()}.within(f.Size().X - swatchRoom*f.em)
		width := swatchRoom*f.em + text.width()
		if x+width > f.Size().X {
			x, lines = 0, lines+1
		}
		entries = append(entries, legendEntry{s, text, x, lines - 1})
		x += width + 0.8*f.em
	}
	return entries, lines
}

// drawHeading draws what stands above the data: the letter, the title and the legend.
func (f *frame) drawHeading() {
	entries, lines := f.legend()
	baseline := func(line int) vg.Length { return f.Max.Y + (0.45+vg.Length(lines-1-line)*lineHeight)*f.em }
	for _, e := range entries {
		e.swatch(f, vg.Point{X: f.Min.X + e.x + 0.65*f.em, Y: baseline(e.line) + e.text.height()/2})
		e.text.draw(f, vg.Point{X: f.Min.X + e.x + swatchRoom*f.em, Y: baseline(e.line)}, start, start)
	}
	for i, line := range f.title() {
		line.draw(f, vg.Point{X: f.Min.X, Y: f.letterAt.Y - vg.Length(i)*lineHeight*f.em}, start, start)
	}
	label{text: f.letter, face: f.bold}.draw(f, f.letterAt, start, start)
}
