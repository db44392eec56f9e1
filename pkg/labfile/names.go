package labfile

import (
	"slices"
	"strings"
	"unicode"
)

// A role is what the name of a part or a column says that it holds.
type role int

const (
	unknownRole role = iota
	axisRole
	spectraRole
	referencesRole
	darkRole
	patternsRole
	imagesRole
	classesRole
	indexRole // numbers or times the rows of a table
	settingRole
	conditionRole
)

func roleOf(name string) role {
	switch stem(name) {
	case "wavelength", "wavelengths", "wave", "wl", "wavelen", "lambda", "lam", "λ", "nm", "axis", "wavenumber", "wavenumbers", "raman":
		return axisRole
	case "spectra", "spectrum", "intensity", "intensities", "counts", "sample", "signal":
		return spectraRole
	case "references", "reference", "refs", "ref":
		return referencesRole
	case "dark", "background":
		return darkRole
	case "patterns", "pattern", "masks", "mask":
		return patternsRole
	case "images", "image", "x":
		return imagesRole
	case "classes", "class", "labels", "label", "targets", "target", "digit", "y":
		return classesRole
	}
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "roi", "region", "frame", "row", "column", "pixel", "index", "id", "shot", "time", "timestamp", "unnamed: 0":
		return indexRole
	}
	return unknownRole
}

// namesCount reports whether a column's title says that it numbers or times the rows, as "Pixel" and "Time (s)" do.
func namesCount(title string) bool {
	isSeries := strings.ContainsFunc(withoutUnit(title), unicode.IsDigit)
	return !isSeries && (roleOf(stem(title)) == indexRole || slices.Contains([]string{"pixels", "px", "channel", "point"}, stem(title)))
}

// partRole is the role of a variable or dataset, wherever it lies in its file.
func partRole(path string) role {
	name := baseName(path)
	if strings.HasPrefix(path, conditionsGroup) {
		return conditionRole
	}
	if name == "reference_shots" || name == "reference_every" || name == "saturation" {
		return settingRole
	}
	return roleOf(name)
}

// baseName is the last step of a path, other than the number of a frame.
func baseName(path string) string {
	path = strings.TrimSuffix(path, "/*")
	return path[strings.LastIndexAny(path, "/.")+1:]
}

// stem is the first word of a name, in lower case: "wavelength" of "Wavelength (nm)".
func stem(name string) string {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return strings.ToLower(word)
	}
	return ""
}

func leadingDigits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}
