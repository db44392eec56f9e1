package instrument

import (
	"strings"
	"unicode"
)

const (
	logBytes = 4096
	logLines = 20
)

// logTail keeps the end of an instrument's log, however much it writes.
type logTail struct{ text []byte }

func (l *logTail) Write(text []byte) (int, error) {
	l.text = append(l.text, text...)
	l.text = l.text[max(0, len(l.text)-logBytes):]
	return len(text), nil
}

// String sets the last lines out to follow an error.
func (l *logTail) String() string {
	lines := strings.FieldsFunc(string(l.text), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("\nits log ends:")
	for _, line := range lines[max(0, len(lines)-logLines):] {
		out.WriteString("\n  " + printable(line))
	}
	return out.String()
}

// printable keeps an instrument's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
