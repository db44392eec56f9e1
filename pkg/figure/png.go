package figure

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// keyName is what the files call the key.
const keyName = "laseflow-key"

// pngCanvas gives maps hard edges, which vgimg would blur.
type pngCanvas struct{ *vgimg.Canvas }

func (c pngCanvas) DrawImage(box vg.Rectangle, img image.Image) {
	dots := func(l vg.Length) int { return int(math.Round(l.Dots(c.DPI()))) }
	height := c.Image().Bounds().Dy()
	to := image.Rect(dots(box.Min.X), height-dots(box.Max.Y), dots(box.Max.X), height-dots(box.Min.Y))
	draw.Draw(c.Image(), to, enlarged(img, to.Dx(), to.Dy()), image.Point{}, draw.Src)
}

// FillString sets one character at a time, and so without kerning, as the other formats do.
func (c pngCanvas) FillString(face font.Face, at vg.Point, text string) {
	for _, char := range text {
		c.Canvas.FillString(face, at, string(char))
		at.X += face.Width(string(char))
	}
}

func (p *page) png(dpi int) ([]byte, error) {
	c := pngCanvas{vgimg.NewWith(vgimg.UseWH(p.width, p.height), vgimg.UseDPI(dpi))}
	p.draw(c)
	var file bytes.Buffer
	if err := png.Encode(&file, c.Image()); err != nil {
		return nil, err
	}
	const header, inMetres = 33, 1 // the signature and the IHDR chunk; the unit in pHYs
	density := binary.BigEndian.AppendUint32(nil, uint32(math.Round(float64(dpi)/0.0254)))
	return slices.Concat(file.Bytes()[:header],
		chunk("pHYs", slices.Concat(density, density, []byte{inMetres})),
		chunk("tEXt", []byte(keyName+"\x00"+p.Key)),
		file.Bytes()[header:]), nil
}

func chunk(name string, data []byte) []byte {
	c := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte(name), data)
	return binary.BigEndian.AppendUint32(c, crc32.ChecksumIEEE(c[4:]))
}
