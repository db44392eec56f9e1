package notebook

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/png"
	"maps"
	"slices"

	"golang.org/x/image/draw"
)

// smallPNG has the given width and few colours, and is a fraction of a printed figure's size.
func smallPNG(file []byte, width int) ([]byte, error) {
	full, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	size := full.Bounds().Size()
	width = min(cmp.Or(width, size.X), size.X)
	scaled := image.NewRGBA(image.Rect(0, 0, width, max(1, size.Y*width/size.X)))
	draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src)
	draw.CatmullRom.Scale(scaled, scaled.Rect, full, full.Bounds(), draw.Over, nil)

	var small bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, posterised(scaled))
	return small.Bytes(), err
}

// posterised rounds each channel to one of 16 levels, and keeps the commonest colours.
func posterised(picture *image.RGBA) *image.Paletted {
	const step, mostColours = 17, 256
	round := func(channel uint8) uint8 { return uint8((int(channel) + step/2) / step * step) }
	counts := map[color.RGBA]int{}
	pixels := make([]color.RGBA, 0, len(picture.Pix)/4)
	for p := range slices.Chunk(picture.Pix, 4) {
		c := color.RGBA{round(p[0]), round(p[1]), round(p[2]), 0xff}
		pixels = append(pixels, c)
		counts[c]++
	}
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b color.RGBA) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.R, b.R), cmp.Compare(a.G, b.G), cmp.Compare(a.B, b.B))
	})
	poster, nearest := image.NewPaletted(picture.Rect, nil), map[color.RGBA]uint8{}
	for _, c := range colours {
		if len(poster.Palette) < mostColours {
			poster.Palette = append(poster.Palette, c)
		}
		nearest[c] = uint8(poster.Palette.Index(c))
	}
	for i, c := range pixels {
		poster.Pix[i] = nearest[c]
	}
	return poster
}
