package figure

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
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
	cells, page := enlarged(img, to.Dx(), to.Dy()), c.Image().(*image.RGBA)
	var colours [256]color.RGBA
	for i, colour := range cells.Palette {
		colours[i] = color.RGBAModel.Convert(colour).(color.RGBA)
	}
	for y := range to.Dy() {
		for x, cell := range cells.Pix[y*to.Dx():][:to.Dx()] {
			page.SetRGBA(to.Min.X+x, to.Min.Y+y, colours[cell])
		}
	}
}

// FillString sets one character at a time, and so without kerning, as the other formats do.
func (c *pngCanvas) FillString(face font.Face, at vg.Point, text string) {
	for _, char := range text {
		c.Canvas.FillString(face, at, string(char))
		at.X += face.Width(string(char))
	}
}

func (p *page) raster(dpi int) *image.RGBA {
	c := &pngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(p.width, p.height), vgimg.UseDPI(dpi))}
	p.draw(c)
	return c.Image().(*image.RGBA)
}

// inFewColours keeps an image's 256 commonest colours, and replaces each of the others by the nearest of those.
func inFewColours(full *image.RGBA) *image.Paletted {
	// A figure is mostly runs of one colour, and each is looked up once.
	forEachRun := func(do func(colour color.RGBA, first, end int)) {
		pixel := func(i int) uint32 { return binary.LittleEndian.Uint32(full.Pix[4*i:]) }
		for first, pixels := 0, len(full.Pix)/4; first < pixels; {
			end, rgba := first+1, pixel(first)
			for end < pixels && pixel(end) == rgba {
				end++
			}
			do(color.RGBA{uint8(rgba), uint8(rgba >> 8), uint8(rgba >> 16), uint8(rgba >> 24)}, first, end)
			first = end
		}
	}
	var colours []color.RGBA
	counts := map[color.RGBA]int{}
	forEachRun(func(colour color.RGBA, first, end int) {
		if counts[colour] == 0 {
			colours = append(colours, colour)
		}
		counts[colour] += (end - first) * (end - first) // a small patch matters more than the edges of letters
	})
	slices.SortStableFunc(colours, func(a, b color.RGBA) int { return counts[b] - counts[a] })

	few := image.NewPaletted(full.Rect, nil)
	places := map[color.RGBA]uint8{}
	for _, colour := range colours {
		if len(few.Palette) < 256 {
			few.Palette = append(few.Palette, colour)
		}
		places[colour] = uint8(few.Palette.Index(colour))
	}
	forEachRun(func(colour color.RGBA, first, end int) {
		place := places[colour]
		for i := first; i < end; i++ {
			few.Pix[i] = place
		}
	})
	return few
}

func (p *page) png(picture image.Image, dpi int, level png.CompressionLevel) ([]byte, error) {
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: level}
	if err := encoder.Encode(&file, picture); err != nil {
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
