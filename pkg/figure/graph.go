package figure

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Graph is nodes that lie anywhere, with links between them. Y runs downwards.
type Graph struct {
	X, Y     []float64 // of each node
	From, To []int     // of each link
	Weights  []float64 // a link's width is in proportion to the size of its weight
}

// Map shows a value for each node, as a disc of its colour.
func (g Graph) Map(values []float64, scale *Scale) Map {
	const flattest = 0.15 // height over width, which leaves a row of nodes room for its colour bar
	margin := g.spacing() / 2
	m := Map{
		Rows: 1, Cols: len(values), Values: values, Scale: scale, graph: &g,
		Left: slices.Min(g.X) - margin, Right: slices.Max(g.X) + margin, Top: slices.Min(g.Y) - margin, Bottom: slices.Max(g.Y) + margin,
	}
	lack := max(flattest*(m.Right-m.Left)-(m.Bottom-m.Top), 0)
	m.Top, m.Bottom = m.Top-lack/2, m.Bottom+lack/2
	return m
}

// spacing is the least distance between two nodes that lie apart, or 1 where none do.
func (g Graph) spacing() float64 {
	least := math.Inf(1)
	for i := range g.X {
		for j := range i {
			if distance := math.Hypot(g.X[i]-g.X[j], g.Y[i]-g.Y[j]); distance > 0 {
				least = min(least, distance)
			}
		}
	}
	if math.IsInf(least, 1) {
		return 1
	}
	return least
}

func (g Graph) draw(f *frame, values []float64) {
	const radiusShare, widestShare = 0.36, 0.16 // of the spacing
	spacing := f.Size().X * vg.Length(g.spacing()/math.Abs(f.x.Max-f.x.Min))
	heaviest := 0.0
	for _, weight := range g.Weights {
		heaviest = max(heaviest, math.Abs(weight))
	}
	for k, weight := range g.Weights {
		if weight != 0 {
			ends := []vg.Point{f.at(g.X[g.From[k]], g.Y[g.From[k]]), f.at(g.X[g.To[k]], g.Y[g.To[k]])}
			style := draw.LineStyle{Color: Grey, Width: widestShare * spacing * vg.Length(math.Abs(weight)/heaviest)}
			f.StrokeLines(style, f.ClipLinesXY(ends)...)
		}
	}
	for j, value := range values {
		at := f.at(g.X[j], g.Y[j])
		if !f.Contains(at) {
			continue
		}
		disc := draw.GlyphStyle{Color: f.colouring.blank, Radius: radiusShare * spacing, Shape: draw.CircleGlyph{}}
		if finite(value) {
			disc.Color = f.colouring.colours[f.colouring.shade(value)]
			f.DrawGlyphNoClip(draw.GlyphStyle{Color: Grey, Radius: disc.Radius + min(hairline, disc.Radius/8), Shape: disc.Shape}, at)
		}
		f.DrawGlyphNoClip(disc, at)
	}
}
