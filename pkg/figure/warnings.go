package figure

import (
	"fmt"
	"maps"
	"slices"
)

// warnings tells what a page that has been drawn leaves out.
func (p *page) warnings() []string {
	var all []string
	if p.remark != "" {
		all = append(all, p.remark)
	}
	for _, f := range p.frames {
		for _, warning := range f.warnings() {
			if warning = fmt.Sprintf("panel %s: %s", f.name, warning); !slices.Contains(all, warning) {
				all = append(all, warning)
			}
		}
	}
	if cut := slices.Sorted(maps.Keys(p.regular.cut)); len(cut) > 0 {
		all = append(all, "there is no room for the whole of "+someOf(cut)+": raise width or height, lower font_size, or give shorter words with rename")
	}
	return all
}

// warnings tells of data that has no place on the axes.
func (f *frame) warnings() (all []string) {
	points, shown, offLog := 0, 0, 0
	for i, s := range f.series {
		for j := range min(len(s.x), len(s.y)) {
			x, y := s.x[j], s.y[j]
			if f.x.Log && x <= 0 || f.y.Log && y <= 0 && !is[Bars](f.panel.Layers[i]) {
				offLog++
			} else if !f.y.excludes(y) || is[Bars](f.panel.Layers[i]) {
				shown++
			}
		}
		points += s.dropped + min(len(s.x), len(s.y))
	}
	if f.panel.X.Log != f.x.Log || f.panel.Y.Log != f.y.Log {
		all = append(all, "an axis has no value above 0, so it is linear and not log")
	}
	if offLog > 0 {
		all = append(all, fmt.Sprintf("a log axis leaves out the points that are not above 0, which are %d", offLog))
	}
	if shown == 0 && points > 0 {
		all = append(all, "none of its data lies within the ranges of its axes")
	}
	return all
}
