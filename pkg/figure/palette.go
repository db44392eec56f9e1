package figure

import (
	"cmp"
	"encoding/binary"
	"image"
	"image/color"
	"maps"
	"slices"
)

// paletted reduces an opaque picture to 256 colours, which makes its PNG a third of the size.
// The commonest colours stay exact, and the shades of smoothed edges move to their nearest.
func paletted(img *image.RGBA) *image.Paletted {
	pixel := func(i int) Colour { return Colour(binary.BigEndian.Uint32(img.Pix[4*i:]) >> 8) }
	small := image.NewPaletted(img.Rect, nil)
	// runs calls visit for each run of pixels of one colour.
	runs := func(visit func(c Colour, pixels []uint8)) {
		for from, to := 0, 0; from < len(small.Pix); from = to {
			c := pixel(from)
			for to++; to < len(small.Pix) && pixel(to) == c; {
				to++
			}
			visit(c, small.Pix[from:to])
		}
	}
	counts := map[Colour]int{}
	runs(func(c Colour, pixels []uint8) { counts[c] += len(pixels) })
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b Colour) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })

	chosen := apart(colours, 2)
	for distance := 3; len(chosen) > 256; distance++ {
		chosen = apart(colours, distance)
	}
	for _, c := range chosen {
		small.Palette = append(small.Palette, color.RGBAModel.Convert(c))
	}
	index := make(map[Colour]uint8, len(colours))
	for _, c := range colours {
		index[c] = uint8(small.Palette.Index(c))
	}
	runs(func(c Colour, pixels []uint8) {
		for i, shade := 0, index[c]; i < len(pixels); i++ {
			pixels[i] = shade
		}
	})
	return small
}

// apart keeps each colour that differs from all those kept by more than a distance, in some channel. It gives up beyond 256.
func apart(colours []Colour, distance int) []Colour {
	var kept []Colour
	for _, c := range colours {
		near := func(k Colour) bool {
			r, g, b := int(uint8(c>>16))-int(uint8(k>>16)), int(uint8(c>>8))-int(uint8(k>>8)), int(uint8(c))-int(uint8(k))
			return max(r, -r, g, -g, b, -b) <= distance
		}
		if !slices.ContainsFunc(kept, near) {
			if kept = append(kept, c); len(kept) > 256 {
				break
			}
		}
	}
	return kept
}
