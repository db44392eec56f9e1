package figure

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"
)

// page is a figure that has been laid out.
type page struct {
	Figure
	typeface
	width, height vg.Length
	frames        []*frame
	colourings    map[*Scale]*colouring
	tallest       vg.Length // the height that it aims to keep within
	remark        string    // what its height has cost, for a warning
}

// Distances, in ems.
const (
	pageMargin = 0.3
	gutter     = 1.1
	noteRoom   = 1.2
)

// pageHeight is the most that a figure grows to by itself: a journal's page, in mm.
const pageHeight = 235

// Font sizes, in pt.
const (
	usualFontSize = 8
	leastFontSize = 6 // to which text shrinks so that a figure fits a page
)

// grid is a block's frames in rows.
type grid struct {
	frames  []*frame
	columns int
	indent  vg.Length // the least margin of a y axis in the first column, which aligns it with other grids'
}

// newPage chooses and edits the panels, and gives each a frame that has no place yet.
func newPage(f Figure, style Style) (_ *page, grids []*grid, err error) {
	p := &page{Figure: f, width: vg.Length(cmp.Or(style.Width, SingleColumn)) * vg.Millimeter}
	if p.typeface, err = newTypeface(style); err != nil {
		return nil, nil, err
	}
	if p.Blocks, err = choose(f.Blocks, style.Parts); err != nil {
		return nil, nil, err
	}
	if err = style.apply(p.Blocks); err != nil {
		return nil, nil, err
	}
	if p.colourings, err = colouringsOf(p.Blocks, style.Edits); err != nil {
		return nil, nil, err
	}
	parts, lettered := partsOf(p.Blocks), map[string]bool{}
	letter, err := style.lettering(len(parts))
	if err != nil {
		return nil, nil, err
	}
	for _, block := range p.Blocks {
		g := &grid{columns: min(cmp.Or(block.Columns, len(block.Panels)), len(block.Panels))}
		for _, panel := range block.Panels {
			fr, place := newFrame(panel, p.typeface), slices.Index(parts, panel.Part)
			if m, ok := mapOf(panel); ok {
				fr.colouring = p.colourings[m.Scale]
			}
			if fr.name = cmp.Or(letter(place), Letter(place)); !lettered[panel.Part] {
				fr.letter, lettered[panel.Part] = letter(place), true
			}
			g.frames = append(g.frames, fr)
		}
		grids, p.frames = append(grids, g), append(p.frames, g.frames...)
	}
	p.Caption = p.caption(letter)
	return p, grids, p.rename(style.Rename)
}

// layOut fits a figure on a page, unless its height is given. Smaller text lets more panels stand in a row.
func layOut(f Figure, style Style) (*page, error) {
	style.FontSize = cmp.Or(style.FontSize, usualFontSize)
	tallest := vg.Length(pageHeight*max(1, style.Width/DoubleColumn)) * vg.Millimeter // a poster's figure grows in proportion
	asked, err := layOutWithin(f, style, tallest)
	if err != nil || style.Height > 0 || asked.height <= tallest {
		return asked, err
	}
	const wayOut = "draw fewer panels, raise width, or give a height"
	for smaller := style; smaller.FontSize > leastFontSize; {
		smaller.FontSize = max(leastFontSize, smaller.FontSize-0.5)
		if p, err := layOutWithin(f, smaller, tallest); err == nil && p.height <= tallest {
			p.remark = fmt.Sprintf("its text is %g pt and not %g, so that it fits a page of %.0f mm: %s", smaller.FontSize, style.FontSize, tallest/vg.Millimeter, wayOut)
			return p, nil
		}
	}
	asked.remark = fmt.Sprintf("it is %.0f mm tall, since no legible size fits a page of %.0f mm: %s", asked.height/vg.Millimeter, tallest/vg.Millimeter, wayOut)
	return asked, nil
}

// layOutWithin flattens the panels somewhat, where that keeps the figure within a height.
func layOutWithin(f Figure, style Style, tallest vg.Length) (*page, error) {
	p, grids, err := newPage(f, style)
	if err != nil {
		return nil, err
	}
	p.tallest = tallest
	height := vg.Length(style.Height) * vg.Millimeter
	for p.arrange(grids, height); ; p.arrange(grids, height) {
		crowded := slices.IndexFunc(grids, func(g *grid) bool { return g.columns > 1 && g.crowded(p.width) })
		if crowded < 0 {
			break
		}
		g := grids[crowded] // takes one more row, and fills its rows evenly
		rows := (len(g.frames) + g.columns - 2) / (g.columns - 1)
		g.columns = (len(g.frames) + rows - 1) / rows
	}
	for _, fr := range p.frames {
		if size := fr.Size(); !(size.X > 0 && size.Y > 0) || max(size.X, size.Y) < 2*p.em {
			return nil, fmt.Errorf("%.0f × %.0f mm leaves the panels no room beside their labels: raise width or height, or lower font_size",
				p.width/vg.Millimeter, p.height/vg.Millimeter)
		}
	}
	return p, nil
}

func (f *frame) aspect() vg.Length { return vg.Length(cmp.Or(f.panel.Aspect, 4.0/3)) }

// columnAspect is the aspect by which a frame claims room. A very wide or tall picture claims less than its own.
func (f *frame) columnAspect() vg.Length {
	if f.panel.Exact {
		return max(0.5, min(3, f.aspect()))
	}
	return f.aspect()
}

// crowded reports whether a panel is too narrow for its text.
func (g *grid) crowded(page vg.Length) bool {
	widths, _ := g.across(page)
	for i, f := range g.frames {
		least := 8.5 * f.em
		if f.x.Hidden {
			least = 4.5 * f.em
		}
		if widths[i%g.columns] < least {
			return true
		}
	}
	return false
}

// placeBars puts each scale's colour bar beside the last panel that uses it, in the first row that does.
func (g *grid) placeBars(placed map[*colouring]bool) {
	for row := range slices.Chunk(g.frames, g.columns) {
		for _, f := range slices.Backward(row) {
			f.bar, placed[f.colouring] = f.colouring != nil && !placed[f.colouring], true
		}
	}
}

// hangsBar reports whether one colour bar serves several rows of pictures, and so may reach down beside them all.
func (g *grid) hangsBar() bool {
	return len(g.frames) > g.columns && !slices.ContainsFunc(g.frames, func(f *frame) bool { return f.colouring != g.frames[0].colouring })
}

// across shares a page's width among the columns, and returns the data's width and the margins in each.
func (g *grid) across(page vg.Length) ([]vg.Length, []margins) {
	widths, sides := make([]vg.Length, g.columns), make([]margins, g.columns)
	for i, f := range g.frames {
		c, m := i%g.columns, f.reserved
		if c == 0 && !f.y.Hidden {
			m.left = max(m.left, g.indent)
		}
		widths[c] = max(widths[c], f.columnAspect())
		sides[c].left, sides[c].right = max(sides[c].left, m.left), max(sides[c].right, m.right)
	}
	free, claimed := page-(2*pageMargin+gutter*vg.Length(g.columns-1))*g.frames[0].em, vg.Length(0)
	for c := range widths {
		free -= sides[c].left + sides[c].right
		claimed += widths[c]
	}
	for c := range widths {
		widths[c] *= free / claimed
	}
	return widths, sides
}

// row is frames side by side, with the height of their data and the margins above and below that.
type row struct {
	frames      []*frame
	widths      []vg.Length
	sides       []margins
	height      vg.Length
	top, bottom vg.Length
}

func (g *grid) rows(page vg.Length) []row {
	widths, sides := g.across(page)
	var rows []row
	for frames := range slices.Chunk(g.frames, g.columns) {
		r := row{frames: frames, widths: widths, sides: sides}
		for c, f := range frames {
			m, height := f.reserved, widths[c]/max(f.columnAspect(), f.aspect())
			if !f.y.Hidden || f.bar && !g.hangsBar() {
				height = max(height, uprightLabel*f.em)
			}
			r.height, r.top, r.bottom = max(r.height, height), max(r.top, m.top), max(r.bottom, m.bottom)
		}
		rows = append(rows, r)
	}
	return rows
}

// arrange places the frames. Margins follow from ticks and legends, and those from the frames' sizes, so it takes a few passes.
func (p *page) arrange(grids []*grid, height vg.Length) {
	placed := map[*colouring]bool{}
	for _, g := range grids {
		g.placeBars(placed)
		for _, f := range g.frames {
			side := p.width / vg.Length(g.columns)
			f.Rectangle = vg.Rectangle{Max: vg.Point{X: side, Y: side / f.aspect()}}
			f.cell = f.Max
		}
	}
	const guesses, passes = 3, 12
	for pass := range passes {
		grew := false
		for _, f := range p.frames {
			if pass < guesses { // after those, margins only grow, so that they settle
				f.reserved = margins{}
			}
			grew = f.reserve() || grew
		}
		if !grew {
			return
		}
		var indent vg.Length
		for _, g := range grids {
			for row := range slices.Chunk(g.frames, g.columns) {
				indent = max(indent, row[0].reserved.left)
			}
		}
		var rows []row
		for _, g := range grids {
			g.indent = indent
			rows = append(rows, g.rows(p.width)...)
		}
		fixed, data := (2*pageMargin-gutter)*p.em, vg.Length(0)
		if p.Note != "" {
			fixed += noteRoom * p.em
		}
		for i, r := range rows {
			if len(rows) > 1 { // a lone picture must not dwarf the other rows
				rows[i].height = min(r.height, max(24*p.em, p.width/3))
			}
			fixed, data = fixed+r.top+r.bottom+gutter*p.em, data+rows[i].height
		}
		p.height = cmp.Or(height, min(fixed+data, max(p.tallest, fixed+p.flattest(rows)*data)))
		top := p.height - pageMargin*p.em
		for _, r := range rows {
			r.height *= (p.height - fixed) / data
			r.place(top)
			top -= r.top + r.height + r.bottom + gutter*p.em
		}
		for _, g := range grids {
			if f := g.frames[g.columns-1]; g.hangsBar() {
				f.barRoom = f.Max.Y - g.frames[len(g.frames)-1].Min.Y
			}
		}
	}
}

// flattest is the share of their height to which rows may be flattened to fit a page. Their axes' labels need about 6 ems.
func (p *page) flattest(rows []row) vg.Length {
	lowest := slices.MinFunc(rows, func(a, b row) int { return cmp.Compare(a.height, b.height) })
	return min(0.7, 6*p.em/lowest.height)
}

func (r row) place(top vg.Length) {
	left := pageMargin * r.frames[0].em
	for c, f := range r.frames {
		f.cell, f.barRoom = vg.Point{X: r.widths[c], Y: r.height}, r.height
		size := f.cell
		if f.panel.Exact {
			size = vg.Point{X: min(size.X, size.Y*f.aspect()), Y: min(size.Y, size.X/f.aspect())}
		}
		spare := (r.widths[c] - size.X) / 2
		f.Min = vg.Point{X: left + r.sides[c].left + spare, Y: top - r.top - size.Y}
		f.Max = f.Min.Add(size)
		f.letterAt = vg.Point{X: left + spare, Y: top - 0.95*f.em}
		left += r.sides[c].left + r.widths[c] + r.sides[c].right + gutter*f.em
	}
}

func (p *page) draw(c vg.Canvas) {
	c.SetColor(White)
	c.Fill(vg.Rectangle{Max: vg.Point{X: p.width, Y: p.height}}.Path())
	for _, f := range p.frames {
		f.draw(c)
	}
	note := label{text: p.Note, face: p.small(), colour: Grey}.within(p.width - 2*pageMargin*p.em)
	note.draw(c, vg.Point{X: p.width - pageMargin*p.em, Y: (pageMargin + 0.2) * p.em}, end, start)
}
