// Package phrase words the parts that many messages share.
package phrase

import (
	"fmt"
	"strings"
	"unicode"
)

// List joins items with commas, and past the most that it may show, counts the rest.
func List(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// Capitalised starts a text with a capital, unless its first letter is a symbol such as δ.
func Capitalised(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// InWords turns a name such as pump_noise into words.
func InWords(name string) string { return strings.ReplaceAll(name, "_", " ") }

// WithoutControls puts a space for each control character, so that another program's text cannot steer a terminal.
func WithoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
