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

// pngCanvas mends what vgimg would draw badly or slowly.
type pngCanvas struct {
	*vgimg.Canvas
	dashed bool
}

func (c *pngCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	c.dashed = len(dashes) > 0
	c.Canvas.SetLineDash(dashes, offset)
}

// Stroke draws a long line in pieces that overlap, since vgimg takes quadratic time over a jagged one.
func (c *pngCanvas) Stroke(path vg.Path) {
	const longest = 64 // segments
	var piece vg.Path
	for _, step := range path {
		if last := len(piece) - 1; last >= longest && step.Type == vg.LineComp && !c.dashed {
			c.Canvas.Stroke(piece)
			piece = vg.Path{{Type: vg.MoveComp, Pos: piece[last-1].Pos}, piece[last]}
		}
		piece = append(piece, step)
	}
	c.Canvas.Stroke(piece)
}

// DrawImage gives maps hard edges.
func (c *pngCanvas) DrawImage(box vg.Rectangle, img image.Image) {
	dots := func(l vg.Length) int { return int(math.Round(l.Dots(c.DPI()))) }
	height := c.Image().Bounds().Dy()
	to := image.Rect(dots(box.Min.X), height-dots(box.Max.Y), dots(box.Max.X), height-dots(box.Min.Y))
	draw.Draw(c.Image(), to, enlarged(img, to.Dx(), to.Dy()), image.Point{}, draw.Src)
}

// FillString sets one character at a time, and so without kerning, as the other formats do.
func (c *pngCanvas) FillString(face font.Face, at vg.Point, text string) {
	for _, char := range text {
		c.Canvas.FillString(face, at, string(char))
		at.X += face.Width(string(char))
	}
}

func (p *page) png(dpi int) ([]byte, error) {
	c := &pngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(p.width, p.height), vgimg.UseDPI(dpi))}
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
