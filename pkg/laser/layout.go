package laser

import (
	"math"
	"math/rand/v2"
)

// Layout is where an array's rings lie under the pump. Positions are measured from
// the outer corner of pixel [0, 0], X along a row and Y down the rows.
type Layout struct {
	X, Y        []float64 // µm, each ring's centre, row by row
	Diameters   []float64 // µm, to the middle of the waveguide
	RingWidth   float64   // µm
	Gaps        []float64 // nm
	Neighbours  [][]int   // [gaps, 2], the rings on either side of each gap
	PixelWidth  float64   // µm
	PixelHeight float64   // µm
}

// Pitch is the distance between neighbouring rings' centres in µm, at which the widest two would touch.
func (a Array) Pitch() float64 { return a.Diameter + a.Spread + a.RingWidth }

// layOut centres a square lattice of rings under the pump. Their diameters vary, and so the gaps do.
func (a Array) layOut(random *rand.Rand) Layout {
	l := Layout{RingWidth: a.RingWidth, PixelWidth: a.PixelWidth, PixelHeight: a.PixelHeight}
	join := func(i, j int) {
		l.Neighbours = append(l.Neighbours, []int{i, j})
		l.Gaps = append(l.Gaps, 1000*(a.Pitch()-a.RingWidth-(l.Diameters[i]+l.Diameters[j])/2))
	}
	middle := float64(a.Rings-1) / 2
	for ring := range a.Rings * a.Rings {
		row, col := ring/a.Rings, ring%a.Rings
		l.X = append(l.X, float64(a.Cols)*a.PixelWidth/2+(float64(col)-middle)*a.Pitch())
		l.Y = append(l.Y, float64(a.Rows)*a.PixelHeight/2+(float64(row)-middle)*a.Pitch())
		l.Diameters = append(l.Diameters, a.Diameter+a.Spread*(2*random.Float64()-1))
		if col > 0 {
			join(ring-1, ring)
		}
		if row > 0 {
			join(ring-a.Rings, ring)
		}
	}
	return l
}

// footprint is the share of one ring's light under each pixel that it touches.
type footprint struct {
	pixels []int
	shares []float64
}

// footprints integrates each ring's intensity, cos² across the waveguide and even
// along it, over pixels whose edges a Gaussian of the given width in µm has blurred.
func (l Layout) footprints(rows, cols int, blur float64) []footprint {
	const radii, angles = 8, 240
	prints := make([]footprint, len(l.X))
	grid := make([]float64, rows*cols)
	var across, down []float64
	for ring := range prints {
		clear(grid)
		for j := range angles {
			sin, cos := math.Sincos(2 * math.Pi * (float64(j) + 0.5) / angles)
			for i := range radii {
				u := (float64(i)+0.5)/radii - 0.5
				radius := l.Diameters[ring]/2 + u*l.RingWidth
				weight := (1 + math.Cos(2*math.Pi*u)) / (radii * angles)
				var left, top int
				left, across = reach(across[:0], (l.X[ring]+radius*cos)/l.PixelWidth, blur/l.PixelWidth, cols)
				top, down = reach(down[:0], (l.Y[ring]+radius*sin)/l.PixelHeight, blur/l.PixelHeight, rows)
				for r, y := range down {
					for c, x := range across {
						grid[(top+r)*cols+left+c] += weight * x * y
					}
				}
			}
		}
		for pixel, share := range grid {
			if share > 0 {
				prints[ring].pixels = append(prints[ring].pixels, pixel)
				prints[ring].shares = append(prints[ring].shares, share)
			}
		}
	}
	return prints
}

// reach appends how much light the point x gets from each pixel near it, on an axis
// of the given length, and returns the first of those pixels. All lengths are in pixels.
func reach(shares []float64, x, blur float64, length int) (int, []float64) {
	first := max(0, int(math.Floor(x-5*blur)))
	last := min(length-1, int(math.Floor(x+5*blur)))
	for pixel := first; pixel <= last; pixel++ {
		share := 1.0
		if blur > 0 {
			edge := (float64(pixel) - x) / (math.Sqrt2 * blur)
			share = (math.Erf(edge+1/(math.Sqrt2*blur)) - math.Erf(edge)) / 2
		}
		shares = append(shares, share)
	}
	return first, shares
}

// project gives the share of a mode under each pixel, from its share in each ring.
func project(rings []float64, prints []footprint, pixels int) []float64 {
	profile := make([]float64, pixels)
	for ring, weight := range rings {
		for i, pixel := range prints[ring].pixels {
			profile[pixel] += weight * prints[ring].shares[i]
		}
	}
	return profile
}
