// Package lazy compiles a regular expression when it is first used. One with
// Unicode classes takes up to a millisecond, which every start would otherwise pay.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that gives the compiled pattern.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
