package figure

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"
	"time"
	"unicode"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas stands in for gonum's vgpdf, whose text is Latin-1 only, and whose files
// carry the time and whole fonts. It draws in PDF's own coordinates, which are vg's.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height float64
	fonts  map[string]bool
	widths map[int]bool // of the images so far
}

func (p *page) pdf() ([]byte, error) {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: p.width.Points(), Ht: p.height.Points()}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCreator("laseflow", false)
	doc.SetSubject(basicPlane(p.Caption), true)
	doc.SetKeywords(keyName+"="+p.Key, false)
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	p.draw(&pdfCanvas{doc, p.height.Points(), map[string]bool{}, map[int]bool{}})
	var file bytes.Buffer
	err := doc.Output(&file)
	return file.Bytes(), err
}

// basicPlane replaces the characters that fpdf cannot encode in metadata.
func basicPlane(text string) string {
	return strings.Map(func(r rune) rune {
		if r > 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (c *pdfCanvas) op(format string, args ...any) { c.doc.RawWriteStr(fmt.Sprintf(format, args...)) }

func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.op("%.2f w", width) }
func (c *pdfCanvas) Translate(by vg.Point)        { c.op("1 0 0 1 %.2f %.2f cm", by.X, by.Y) }
func (c *pdfCanvas) Scale(x, y float64)           { c.op("%f 0 0 %f 0 0 cm", x, y) }
func (c *pdfCanvas) Push()                        { c.op("q") }
func (c *pdfCanvas) Pop()                         { c.op("Q") }
func (c *pdfCanvas) Stroke(path vg.Path)          { c.trace(path, "S") }
func (c *pdfCanvas) Fill(path vg.Path)            { c.trace(path, "f") }

func (c *pdfCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	c.op("%.2f %.2f d", dashes, offset)
}

func (c *pdfCanvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.op("%f %f %f %f 0 0 cm", cos, sin, -sin, cos)
}

func (c *pdfCanvas) SetColor(colour color.Color) {
	n := color.NRGBAModel.Convert(colour).(color.NRGBA)
	r, g, b := int(n.R), int(n.G), int(n.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	if alpha, _ := c.doc.GetAlpha(); alpha != float64(n.A)/255 {
		c.doc.SetAlpha(float64(n.A)/255, "Normal")
	}
}

// trace paints a path. Its curves are cubic.
func (c *pdfCanvas) trace(path vg.Path, paint string) {
	if len(path) == 0 {
		return
	}
	for _, step := range path {
		switch step.Type {
		case vg.MoveComp:
			c.op("%.2f %.2f m", step.Pos.X, step.Pos.Y)
		case vg.LineComp:
			c.op("%.2f %.2f l", step.Pos.X, step.Pos.Y)
		case vg.CurveComp:
			c.op("%.3f %.3f %.3f %.3f %.3f %.3f c", step.Control[0].X, step.Control[0].Y, step.Control[1].X, step.Control[1].Y, step.Pos.X, step.Pos.Y)
		case vg.ArcComp:
			c.arc(step)
		case vg.CloseComp:
			c.op("h")
		}
	}
	c.op("%s", paint)
}

// arc continues a path along four cubic curves.
func (c *pdfCanvas) arc(a vg.PathComp) {
	quarter := a.Angle / 4
	handle := 4.0 / 3 * math.Tan(quarter/4)
	point := func(angle, along float64) string {
		sin, cos := math.Sincos(angle)
		return fmt.Sprintf("%.2f %.2f", a.Pos.X+a.Radius*vg.Length(cos-along*sin), a.Pos.Y+a.Radius*vg.Length(sin+along*cos))
	}
	for i := range 4 {
		from := a.Start + float64(i)*quarter
		c.op("%s %s %s c", point(from, handle), point(from+quarter, -handle), point(from+quarter, 0))
	}
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	if !c.fonts[face.Name()] {
		file, err := fontFile(face)
		c.doc.SetError(err)
		c.doc.AddUTF8FontFromBytes(face.Name(), "", file)
		c.fonts[face.Name()] = true
	}
	c.doc.SetFont(face.Name(), "", face.Font.Size.Points())
	c.doc.Text(at.X.Points(), c.height-at.Y.Points(), text)
}

func (c *pdfCanvas) DrawImage(box vg.Rectangle, img image.Image) {
	// fpdf writes images in order of width, and those of one width in random order.
	width, height := vectorSize(box, img)
	for c.widths[width] {
		width++
	}
	c.widths[width] = true
	var file bytes.Buffer
	c.doc.SetError(png.Encode(&file, enlarged(img, width, height)))
	name, options := fmt.Sprint(width), fpdf.ImageOptions{ImageType: "png"}
	c.SetColor(Black) // ends any translucency
	c.doc.RegisterImageOptionsReader(name, options, &file)
	c.doc.ImageOptions(name, box.Min.X.Points(), c.height-box.Max.Y.Points(), box.Size().X.Points(), box.Size().Y.Points(), false, options, 0, "")
}
