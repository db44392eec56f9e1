package script

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/laseflow/laseflow/internal/phrase"
)

// readLog gives the log, or its start and its end where it is longer than limit bytes.
func (j *job) readLog(limit int64) []byte {
	file, err := os.Open(j.log)
	if err != nil {
		return nil
	}
	defer file.Close()
	part := func(offset, length int64) []byte {
		text, _ := io.ReadAll(io.NewSectionReader(file, offset, length)) // a log is worth no failure
		return text
	}
	size, _ := file.Seek(0, io.SeekEnd)
	if size <= limit {
		return part(0, size)
	}
	return fmt.Appendf(part(0, limit/2), "\n[%d bytes are left out]\n%s", size-limit, part(size-limit/2, limit/2))
}

// failure explains why a program failed, by its own account if it gave one, and otherwise by the end of its log.
func (j *job) failure(program string, ended error, account string) error {
	const mostLines, tailBytes = 30, 8 << 10
	if j.Err() != nil {
		return j.Err()
	}
	headline, details, _ := strings.Cut(strings.ReplaceAll(account, j.used.Dir()+"/", ""), "\n")
	if account == "" {
		headline = fmt.Sprintf("%s: %v", program, ended)
		details = string(j.readLog(tailBytes))
	}
	lines := strings.FieldsFunc(details, func(r rune) bool { return r == '\n' || r == '\r' })
	text := printable(headline)
	for _, line := range lines[max(0, len(lines)-mostLines):] {
		text += "\n  " + printable(line)
	}
	if j.log == j.path("log") {
		return fmt.Errorf("%s", text)
	}
	return fmt.Errorf("%s\nits log is %s", text, j.log)
}

// printable keeps a program's text from steering the terminal.
func printable(text string) string {
	const longest = 2000
	return phrase.WithoutControls(fmt.Sprintf("%.*s", longest, text))
}
