package figure

import (
	"slices"
	"strings"
)

// caption describes what is drawn: the figure as a whole, each part after its letter, and what the axes hide.
func (p *page) caption(letter func(place int) string) string {
	var captions []string // of each part
	for _, part := range partsOf(p.Blocks) {
		var own []string
		for _, panel := range panelsOf(p.Blocks) {
			if panel.Part == part && panel.Caption != "" && !slices.Contains(own, panel.Caption) {
				own = append(own, panel.Caption)
			}
		}
		captions = append(captions, strings.Join(own, " "))
	}
	sentences := []string{p.Caption}
	for first := 0; first < len(captions); {
		last := first
		for last+1 < len(captions) && captions[last+1] == captions[first] {
			last++
		}
		if captions[first] != "" {
			sentences = append(sentences, cite(letter(first), letter(last), last-first+1), captions[first])
		}
		first = last + 1
	}
	sentences = append(sentences, strings.TrimSpace(p.offScaleCaption()))
	if p.Note != "" {
		sentences = append(sentences, p.Note+".")
	}
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// cite names a stretch of parts by the letters that are printed on the first and the last: (a), (a, b) or (a–c).
func cite(first, last string, count int) string {
	const brackets = "()[]."
	first, last = strings.Trim(first, brackets), strings.Trim(last, brackets)
	switch {
	case first == "":
		return ""
	case count == 1:
		return "(" + first + ")"
	case count == 2:
		return "(" + first + ", " + last + ")"
	}
	return "(" + first + "–" + last + ")"
}
