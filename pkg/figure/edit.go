package figure

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Edits are the changes that a referee asks for, which suit any figure.
//
// The keys of Title and of the axes' maps are parts' names, their letters as counted from
// "a" among the parts that are drawn, or [All].
type Edits struct {
	Title map[string]string // goes to the first panel that its key names; "" takes it from each
	X, Y  AxisEdits

	Rename    map[string]string // replaces whole titles, labels, names in legends and names on axes
	Letters   string            // the first panel's, such as "(a)" or "C", or "none"; "" for a, b, c where there are several
	ColourMap string            // grey, viridis, inferno or purple-orange, for every map; "" for the usual ones
	ColourMax float64           // the end of every continuous colour bar; 0 for its own
}

// AxisEdits change one axis. Of the panels that a key names, each goes to the first
// that shows this axis, and to the others that have the same quantity on it.
type AxisEdits struct {
	Label map[string]string     // also makes a hidden axis show
	Range map[string][2]float64 // a map is cropped to the cells that it touches
	Log   map[string]bool
}

// All is the key of an edit to the whole figure.
const All = "all"

// apply edits the titles and the axes, in place.
func (e Edits) apply(blocks []Block) error {
	retitle := func(panels []*Panel, title string) error {
		for i, panel := range panels {
			if i == 0 || title == "" {
				panel.Title = title
			}
		}
		return nil
	}
	return cmp.Or(forEachKey(blocks, "title", e.Title, retitle), e.X.apply(blocks, alongX), e.Y.apply(blocks, alongY))
}

// forEachKey hands each value the panels that its key names. That for All goes first, so that the others override it.
func forEachKey[T any](blocks []Block, parameter string, values map[string]T, edit func([]*Panel, T) error) error {
	keys := slices.Sorted(maps.Keys(values))
	if i := slices.Index(keys, All); i > 0 {
		keys[0], keys[i] = keys[i], keys[0]
	}
	for _, key := range keys {
		panels := panelsOf(blocks)
		if key != All {
			part, err := partCalled(partsOf(blocks), key)
			if err != nil {
				return fmt.Errorf("%s: %w", parameter, err)
			}
			panels = slices.DeleteFunc(panels, func(p *Panel) bool { return p.Part != part })
		}
		if err := edit(panels, values[key]); err != nil {
			return fmt.Errorf("%s: %w", parameter, err)
		}
	}
	return nil
}

// direction picks one of a panel's axes.
type direction string

const alongX, alongY direction = "x", "y"

func (d direction) of(p *Panel) *Axis {
	if d == alongX {
		return &p.X
	}
	return &p.Y
}

// onAlike makes an edit go to the first panel that shows an axis, and to those with the same quantity on it.
func onAlike[T any](d direction, edit func(*Panel, T) error) func([]*Panel, T) error {
	return func(panels []*Panel, value T) error {
		first := max(0, slices.IndexFunc(panels, func(p *Panel) bool { return !d.of(p).Hidden }))
		quantity := d.of(panels[first]).Label
		for _, panel := range panels {
			if d.of(panel).Label == quantity {
				if err := edit(panel, value); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// apply changes the labels last, since they tell which axes are alike.
func (e AxisEdits) apply(blocks []Block, d direction) error {
	return cmp.Or(
		forEachKey(blocks, string(d)+"_scale", e.Log, onAlike(d, d.setLog)),
		forEachKey(blocks, string(d)+"_range", e.Range, onAlike(d, d.setRange)),
		forEachKey(blocks, string(d)+"_label", e.Label, onAlike(d, d.setLabel)),
	)
}

func (d direction) setLabel(p *Panel, text string) error {
	d.of(p).Label, d.of(p).Hidden = text, false
	return nil
}

func (d direction) setLog(p *Panel, log bool) error {
	a := d.of(p)
	if log && (p.Exact || holds[Map](*p) || a.Ticks != nil) {
		return fmt.Errorf("the axis %q of panel %q is a picture's, or has names on it, and cannot be log", a.Label, p.Part)
	}
	if a.Log = log; log && min(a.Min, a.Max) <= 0 {
		a.Min, a.Max = 0, 0
	}
	return nil
}

func (d direction) setRange(p *Panel, ends [2]float64) error {
	a, low, high := d.of(p), min(ends[0], ends[1]), max(ends[0], ends[1])
	switch {
	case !finite(low) || !finite(high) || high-low <= narrowest(low, high):
		return fmt.Errorf("%g is no range: give two different numbers", ends)
	case a.Log && low < 1/huge:
		return fmt.Errorf("the axis %q is log, and cannot reach %g: raise that, or make %s_scale linear", a.Label, low, d)
	}
	stretch := 1.0
	if i := slices.IndexFunc(p.Layers, is[Map]); i >= 0 {
		from, to, err := a.placesOf(low, high)
		if err != nil {
			return err
		}
		cropped, share, err := p.Layers[i].(Map).cropped(d, from, to)
		if err != nil {
			return err
		}
		p.Layers = slices.Clone(p.Layers)
		p.Layers[i], stretch = cropped, share
	} else if a.Min != a.Max {
		stretch = (high - low) / math.Abs(a.Max-a.Min)
	}
	if a.Min, a.Max = ends[0], ends[1]; d == alongY {
		stretch = 1 / stretch
	}
	if p.Exact {
		p.Aspect *= stretch
	}
	return nil
}

// placesOf finds a range on an axis. Where the ticks name a map's cells by numbers, such as wavelengths, the range is in those.
func (a Axis) placesOf(low, high float64) (from, to float64, err error) {
	ticks := labelled(a.Ticks)
	if len(ticks) == 0 {
		return low, high, nil
	}
	places := noExtent()
	for _, tick := range ticks {
		number, err := strconv.ParseFloat(strings.ReplaceAll(tick.Label, "−", "-"), 64)
		if err != nil {
			return low, high, nil
		}
		if low <= number && number <= high {
			places.add(tick.Value)
		}
	}
	if places.low > places.high {
		return 0, 0, fmt.Errorf("the axis %q runs from %s to %s, and has no cell from %g to %g", a.Label, ticks[0].Label, ticks[len(ticks)-1].Label, low, high)
	}
	return places.low, places.high, nil
}

// lettering returns what is printed for the part at a place.
func (e Edits) lettering(parts int) (func(place int) string, error) {
	if e.Letters == "none" || e.Letters == "" && parts == 1 {
		return func(int) string { return "" }, nil
	}
	first := regexp.MustCompile(`^([(\[]?)([a-zA-Z])([)\].]?)$`).FindStringSubmatch(cmp.Or(e.Letters, "a"))
	if first == nil {
		return nil, fmt.Errorf("letters cannot be %q: give the first panel's letter as it is to be printed, such as a, (a) or C, or else none", e.Letters)
	}
	small := strings.ToLower(first[2])
	return func(place int) string {
		letter := Letter(int(small[0]-'a') + place)
		if small != first[2] {
			letter = strings.ToUpper(letter)
		}
		return first[1] + letter + first[3]
	}, nil
}

// rename replaces whole texts.
func (p *page) rename(names map[string]string) error {
	found := map[string]bool{}
	visit := func(text *string) {
		if *text == "" {
			return
		}
		found[*text] = true
		if name, ok := names[*text]; ok {
			*text = name
		}
	}
	for _, c := range p.colourings {
		visit(&c.Label)
		c.Levels = slices.Clone(c.Levels)
		for i := range c.Levels {
			visit(&c.Levels[i])
		}
	}
	for _, f := range p.frames {
		visit(&f.panel.Title)
		for i := range f.series {
			visit(&f.series[i].name)
			visit(&f.series[i].zLabel)
		}
		for _, a := range []*Axis{&f.x, &f.y} {
			visit(&a.Label)
			a.Ticks = slices.Clone(a.Ticks)
			for i := range a.Ticks {
				visit(&a.Ticks[i].Label)
			}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(names)) {
		if !found[text] {
			known := slices.SortedFunc(maps.Keys(found), func(a, b string) int { // those that hold it first
				return cmp.Or(strings.Count(b, text)-strings.Count(a, text), cmp.Compare(a, b))
			})
			return fmt.Errorf("rename: %q is not the whole of any text in the figure: choose from %s", text, someOf(known))
		}
	}
	return nil
}
