package notebook

import (
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/laseflow/laseflow/internal/kernel/cellfiles"
)

// GoNB compiles each cell with the declarations of all earlier ones. So the value of a variable
// such as `var run = notebook.Run(…)` is computed again at the start of every later cell.

// earlierDeclaration returns the line of an earlier cell's variable, if its value is what is being computed now.
func earlierDeclaration() string {
	typed, err := os.ReadFile(os.Getenv(cellfiles.Code))
	if err != nil || cellSource() == nil {
		return ""
	}
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if frame.Function == "main.init" {
			return lineUnlessTyped(string(cellSource()["main.go"].Data), frame.Line, string(typed))
		}
	}
	return ""
}

// lineUnlessTyped returns a line of the program, unless the cell holds it too. Formatting changes only its spaces.
func lineUnlessTyped(program string, number int, typed string) string {
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	lines := strings.Split(program, "\n")
	if number > len(lines) || strings.Contains(squeezed(typed), squeezed(lines[number-1])) {
		return ""
	}
	return strings.Join(strings.Fields(lines[number-1]), " ")
}

// programLine matches a place in the program, which GoNB takes for part of a stack trace. It crashes on one that follows a colon.
var programLine = regexp.MustCompile(`(?:[^\s("]*/)?(main(?:_test)?\.go):(\d+)(?::\d+)?`)

// forGoNB rewrites such places in a message, and adds each in the form that GoNB turns into a cell's line.
func forGoNB(message, programDir string) string {
	places := ""
	for _, match := range programLine.FindAllStringSubmatch(message, 3) {
		places += "\n\t" + programDir + "/" + match[1] + ":" + match[2]
	}
	return programLine.ReplaceAllString(message, "line $2 of $1") + places
}
