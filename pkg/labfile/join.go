package labfile

import (
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/lazy"
)

var digitRuns = lazy.Regexp(`\d+(\.\d+)?`)

// joinNumbered makes one part of three or more small ones that are alike but for the
// numbers in their names: shot_*/spectrum, or cells{*}. Each is a frame of it, in natural order.
func (f *file) joinNumbered() {
	if len(f.parts) < 3 {
		return
	}
	families := map[string][]part{}
	var names []string
	for _, p := range f.parts {
		name := digitRuns().ReplaceAllString(p.name, "*")
		if p.axis != nil { // it is whole as it is
			name = p.name
		}
		if families[name] = append(families[name], p); len(families[name]) == 1 {
			names = append(names, name)
		}
	}
	unreadable := map[string]string{} // a member of each family that has one
	for _, s := range f.skipped {
		if s.isArray {
			unreadable[digitRuns().ReplaceAllString(s.name, "*")] = s.name
		}
	}
	f.parts = nil
	for _, name := range names {
		members := families[name]
		first := members[0]
		unlike := func(p part) bool {
			return !slices.Equal(p.stored, first.stored) || p.columnMajor != first.columnMajor || p.scale != first.scale
		}
		frames, odd := len(members) >= 3 && len(first.spread()) <= 2 && product(first.stored...) <= maxLength, slices.IndexFunc(members, unlike)
		if frames && odd >= 0 {
			f.skip(name, fmt.Sprintf("%q of size %s is unlike %q of size %s; make them alike", members[odd].name, sizeText(members[odd].stored), first.name, sizeText(first.stored)))
		}
		if lost := unreadable[name]; frames && lost != "" { // without it, every later frame would be out of place
			f.skipArray(name, fmt.Sprintf("%q is one of its frames, and cannot be read", lost))
			f.joined = append(f.joined, members...)
			continue
		}
		if !frames || odd >= 0 {
			f.parts = append(f.parts, members...)
			continue
		}
		sortNaturally(members, func(p part) string { return p.name })
		f.parts, f.joined = append(f.parts, joinParts(name, members)), append(f.joined, members...)
	}
}

func joinParts(name string, members []part) part {
	first := members[0]
	whole := first.slowestFirst(first.stored)
	frame := slices.DeleteFunc(slices.Clone(whole), func(n int) bool { return n == 1 })
	p := part{name: name, columnMajor: first.columnMajor && len(frame) > 1, scale: first.scale, caption: first.caption, tile: append([]int{1}, frame...)}
	p.stored = p.slowestFirst(append([]int{len(members)}, frame...))
	p.fetch = func(b box, buf *buffer) (func() error, error) {
		return members[b.origin[0]].fetch(box{origin: make([]int, len(whole)), shape: whole}, buf)
	}
	return p
}
