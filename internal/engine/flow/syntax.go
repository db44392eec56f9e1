package flow

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/lazy"
)

var syntaxError = lazy.Regexp(`^yaml: (?:line (\d+): )?(.*)`)

// syntax words the YAML library's error for those who have not written YAML before.
func (p *parser) syntax(err error, text []byte) {
	place, cause := p.place, err.Error()
	if match := syntaxError().FindStringSubmatch(cause); match != nil {
		line, _ := strconv.Atoi(match[1])
		place, cause = place.at(&yaml.Node{Line: cmp.Or(failingLine(text, err), line)}), match[2]
	}
	switch {
	case strings.Contains(cause, "UTF-8"):
		cause += "; save the file as UTF-8"
	case regexp.MustCompile(`(?m)^ *\t`).Match(text):
		cause += "; indent with spaces, not tabs"
	case bytes.ContainsRune(text, '\u00a0'):
		cause += "; replace the non-breaking spaces, which come of pasting, with plain ones"
	case strings.Contains(cause, "anchor") || strings.Contains(cause, "alphabetic"):
		cause += "; put quotes around a value that starts with * or &"
	case strings.Contains(cause, "escape") || strings.Contains(cause, "hexdecimal"):
		cause += `; write a path with / or in single quotes`
	case strings.Contains(cause, "expected ','") && bytes.Contains(text, []byte("${")):
		cause += "; put quotes around text with ${NAME} or [ ] in it, and close the bracket that opens on this line"
	case strings.Contains(cause, "expected ','"):
		cause += "; close the bracket that opens on this line, put a comma between its entries, and quotes around text with [ ] or { } in it"
	default:
		cause += "; check this line's indentation, brackets and quotes"
	}
	p.problems.add(place, "this is not YAML: %s", cause)
}

// failingLine is the first line up to which a text gives err, or 0 for a text that is long or in UTF-16.
// The library's own line is mostly the one before the enclosing mapping starts.
func failingLine(text []byte, err error) int {
	const longest = 100_000 // bytes, since it is parsed many times
	if len(text) > longest || slices.Contains(text, 0) {
		return 0
	}
	lines := slices.Collect(bytes.Lines(text))
	first := sort.Search(len(lines), func(last int) bool {
		sofar := yaml.Unmarshal(slices.Concat(lines[:last+1]...), new(yaml.Node))
		return sofar != nil && sofar.Error() == err.Error()
	})
	if first == len(lines) { // it lies in a second document
		return 0
	}
	return first + 1
}
