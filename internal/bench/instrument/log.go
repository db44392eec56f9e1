package instrument

import (
	"strings"

	"github.com/laseflow/laseflow/internal/phrase"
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
		out.WriteString("\n  " + phrase.WithoutControls(line))
	}
	return out.String()
}
