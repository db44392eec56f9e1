package host

import (
	"bytes"
	"cmp"
	"image"
	"image/png"

	"golang.org/x/image/draw"
)

// smallPNG has the given width, and is a fraction of a printed figure's size.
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
	// Sixteen levels a channel look the same on a screen, and compress far better.
	const step = 255 / 15
	for i, channel := range scaled.Pix {
		scaled.Pix[i] = uint8((int(channel) + step/2) / step * step)
	}

	var small bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, scaled)
	return small.Bytes(), err
}
