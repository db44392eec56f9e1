package labfile

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/laseflow/laseflow/internal/lazy"
)

// A header is what the lines above a table's rows say.
type header struct {
	// titles are the lines of words, with one for each column, that stand last above the rows.
	// One of them names the columns, and the others hold units or groups.
	titles [][]string
	// names are that line, by cell, and roles what they say. Both are nil without titles.
	names []string
	roles []role
	// titlesAbove counts the lines of titles above the names. They may be settings, such as "Frequency mode,auto".
	titlesAbove int
	// lastLines are the last two lines, whole, for titles that are not separated as the rows are.
	lastLines []string

	heading *heading // nil without one

	// The rest comes from settings, which are lines of a name and a value.

	points   int          // in a spectrum; 0 where it is not stated
	segment  int          // the rows in each of LabVIEW's segments
	scale    scale        // of the values
	exposure float64      // 0 where it is not stated
	axisText string       // what the axis is, or its unit
	axisEnds axisSettings // where the axis starts, and stops or how it steps
}

var (
	// pointCount matches how Ocean, Thorlabs and optical spectrum analysers state the length of a spectrum.
	pointCount = lazy.Regexp(`^(?:Number of Pixels in (?:Processed )?Spectrum:|Length|(?i:length \(pts\)|sampling points:?)) +(\d+) *$`)
	// valueUnit matches Thorlabs' "YAxisUnit dBm", Agilent's "VERTICAL SCALE dBm" and LabVIEW's "Y_Unit_Label Volts".
	valueUnit = lazy.Regexp(`(?i)^(?:(?:y|y.?axis|level|power|intensity)?.?units?(?:_label)?|vertical scale)[\s:=;,(\[]+(.*)`)
	// axisUnit matches the same for the axis, and OceanView's "XAxis mode: Pixels" and Horiba's "AxisUnit[1]=eV".
	axisUnit = lazy.Regexp(`(?i)^(?:(?:x|x.?axis|axis|wavelength).?(?:units?(?:_label)?|mode|dimension)|axisunit\[1\]|horizontal scale)[\s:=;,(\[]+(.*)`)
	// numericSetting matches a name, a number and any unit: "START 620.000" or "Stop wavelength: 1560 nm".
	numericSetting = lazy.Regexp(`^(\pL[^:=]*?)[\s:=;,]+(\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?)(?:\s*(\pL\S*))?(?:\s|$)`)
)

// addToHeader notes what a line above the rows says.
func (t *table) addToHeader(l *line) {
	const longest = 200 // bytes of a setting; a heading is far longer
	whole := bytes.Join(l.cells[:min(len(l.cells), longest)], []byte(" "))
	text := toUTF8(whole[:min(len(whole), longest)])
	t.lastLines = append(t.lastLines[max(0, len(t.lastLines)-1):], text)
	if mayBeUsedSetting(text) {
		t.noteSetting(text, l.comment)
	}
	t.noteTitles(l)
}

// settingWords are those of which every setting that is used holds one.
var settingWords = strings.Fields("pixels length sampl unit scale mode dimension start stop end step offset delta increment x0 time exposure integration")

// mayBeUsedSetting spares most lines the regular expressions, which would double the time to read a file a shot.
func mayBeUsedSetting(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(settingWords, func(word string) bool { return strings.Contains(lower, word) })
}

func (t *table) noteSetting(text string, comment bool) {
	if match := pointCount().FindStringSubmatch(text); match != nil {
		// A bare "Length" may be the cavity's, but Thorlabs writes its own as a comment.
		if comment || strings.Fields(text)[1] != match[1] {
			t.points, _ = strconv.Atoi(match[1])
		}
	}
	t.exposure = cmp.Or(t.exposure, exposureIn(text))
	if match := valueUnit().FindStringSubmatch(text); match != nil {
		t.scale = max(t.scale, scaleOf("("+match[1]+")"))
	}
	if match := axisUnit().FindStringSubmatch(text); match != nil {
		t.axisText += " " + match[1]
	}
	if match := numericSetting().FindStringSubmatch(text); match != nil {
		name, unit := match[1], match[3]
		value, _ := strconv.ParseFloat(strings.Replace(match[2], ",", ".", 1), 64)
		t.axisEnds.note(name, value, unit)
		if t.labVIEW && name == "Samples" {
			t.segment = int(min(value, maxValues))
		}
	}
}

func (t *table) noteTitles(l *line) {
	const mostTitles = 3
	words := make([]string, len(l.cells))
	for cell, text := range l.cells {
		words[cell] = string(text)
	}
	width := len(t.numeric)
	reachesLastColumn := len(words) >= width && words[width-1] != ""
	switch {
	case reachesLastColumn && !slices.ContainsFunc(words, isNoTitle):
		t.titles = append(t.titles[max(0, len(t.titles)-mostTitles+1):], words)
	case width <= 2 || l.hasNumber():
		// This is a setting, so the lines of words above it were settings too.
		t.titles = nil
	}
}

// isNoTitle reports whether a cell holds something, but neither a word nor a per cent sign.
func isNoTitle(cell string) bool {
	return cell != "" && cell != "%" && cell != "[%]" && !strings.ContainsFunc(cell, isLetterOrForeign)
}

// isLetterOrForeign allows for a lone Å in another encoding than UTF-8.
func isLetterOrForeign(r rune) bool { return unicode.IsLetter(r) || r == utf8.RuneError }

// chooseNames takes for the columns' names the line of titles with most known words. A row has the given number of cells.
func (t *table) chooseNames(cells int) {
	// Between spaces, "Wavelength (nm)" is two cells, and so no title stands over its column.
	isAskew := func(words []string) bool { return t.separator == ' ' && len(words) != cells }
	if n := len(t.titles); n > 0 && isAskew(t.titles[n-1]) {
		if whole := strings.Join(t.titles[n-1], " "); !strings.ContainsAny(whole, ":=") {
			t.scale = max(t.scale, scaleOf(whole))
		}
	}
	t.titles = slices.DeleteFunc(t.titles, isAskew)
	most, first := -1, 0
	for i, words := range t.titles {
		roles := columnRoles(words)
		known := slices.Compact(slices.Sorted(slices.Values(append([]role{unknownRole}, roles...))))
		if len(known) > most {
			t.names = words
			first = i
			t.roles = roles
			most = len(known)
		}
	}
	t.titlesAbove = first
}

// jazRoles are the titles of an Ocean Jaz file: wavelength, dark, reference and sample. P is what was made of them.
var jazRoles = map[string]role{"w": axisRole, "d": darkRole, "r": referencesRole, "s": spectraRole}

func columnRoles(names []string) []role {
	has := func(letter string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, letter) })
	}
	isJaz := has("w") && has("s")
	roles := make([]role, len(names))
	for cell, name := range names {
		if isJaz {
			roles[cell] = jazRoles[strings.ToLower(name)]
		} else {
			roles[cell] = roleOf(name)
		}
	}
	return roles
}

func (h *header) name(cell int) string {
	if h.names == nil {
		return ""
	}
	return h.names[cell]
}

func (h *header) role(cell int) role {
	if h.roles == nil {
		return unknownRole
	}
	return h.roles[cell]
}

// caption is a cell's name and the titles under that, such as "(Wavelength) (nm)".
func (h *header) caption(cell int) string { return joinTitles(h.titles[h.titlesAbove:], cell) }

func joinTitles(lines [][]string, cell int) string {
	var words []string
	for _, line := range lines {
		words = append(words, "("+toUTF8([]byte(line[cell]))+")")
	}
	return strings.Join(words, " ")
}

// findCell returns the first cell of measured numbers that has a name and matches, or -1.
func (t *table) findCell(matches func(cell int) bool) int {
	if t.names == nil {
		return -1
	}
	for _, cell := range t.measuredCells() {
		if matches(cell) {
			return cell
		}
	}
	return -1
}

// axisCell returns the cell that is named as the axis, or -1.
func (t *table) axisCell() int {
	if cell := t.findCell(func(cell int) bool { return t.role(cell) == axisRole }); cell >= 0 {
		return cell
	}
	return t.findCell(func(cell int) bool { return cell < keptColumns && labelOf(t.caption(cell)).isOnlySpectral() })
}

var (
	// titleWithUnit matches "Frequency (THz)" and "wavelength in um" within a line.
	titleWithUnit = lazy.Regexp(`(?i)raman.?shift|(wave.?length|lambda|freq[a-z]*|energy|wave.?number)s?[ _]*(in )?([(\[][^)\]]*|[^\s,;]+)`)
	loneNumber    = lazy.Regexp(`(^|[\s:=,;])\d+([\s.,;]|$)`)
)

// axisLabel is what the header says of an axis that has the given title.
func (h *header) axisLabel(title string) axisLabel {
	label := labelOf(title).or(labelOf(h.axisText))
	// Values in THz and in nm look alike, so "Frequency mode" is not enough to tell them apart.
	isDoubtful := len(wordsOf(title)) > 1 && labelOf(title).quantity == frequency
	for _, text := range slices.Backward(h.lastLines) {
		if loneNumber().MatchString(text) { // a setting, such as Andor's "Frequency (Hz): 8.5"
			continue
		}
		inLine := labelOf(titleWithUnit().FindString(text))
		isOfThisAxis := h.names == nil || inLine.quantity == label.quantity
		if isOfThisAxis && inLine.isDefinite() && !label.isDefinite() {
			label = inLine
		}
	}
	if isDoubtful && label.unit == "" {
		label.unit = strings.Trim(title, "()")
	}
	return label
}
