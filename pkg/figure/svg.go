package figure

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"slices"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgCanvas notes which characters each face has drawn, so that only those are embedded.
type svgCanvas struct {
	*vgsvg.Canvas
	drawn map[string][]rune
}

func (c svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.drawn[face.Name()] = append(c.drawn[face.Name()], []rune(text)...)
	c.Canvas.FillString(face, at, text)
}

func (c svgCanvas) DrawImage(box vg.Rectangle, img image.Image) {
	width, height := vectorSize(box, img)
	c.Canvas.DrawImage(box, enlarged(img, width, height))
}

func (p *page) svg() ([]byte, error) {
	c := svgCanvas{vgsvg.New(p.width, p.height), map[string][]rune{}}
	p.draw(c)

	head := fmt.Appendf(nil, "<desc>%s</desc>\n<metadata>%s=%s</metadata>\n<style>\n",
		html.EscapeString(printable(p.Caption)), keyName, html.EscapeString(p.Key))
	for i, face := range []font.Face{p.regular.Face, p.bold.Face} {
		runes := slices.Compact(slices.Sorted(slices.Values(c.drawn[face.Name()])))
		if len(runes) == 0 {
			continue
		}
		file, err := fontFile(face)
		if err != nil {
			return nil, err
		}
		// The ranges let several figures, each with its own subset, stand in one page.
		ranges := bytes.ReplaceAll(bytes.Trim(fmt.Appendf(nil, "%U", runes), "[]"), []byte(" "), []byte(","))
		head = fmt.Appendf(head, "@font-face{font-family:'Liberation %s';font-weight:%d;unicode-range:%s;src:url(data:font/ttf;base64,%s)}\n",
			face.Font.Variant, 400+300*i, ranges, base64.StdEncoding.EncodeToString(fpdf.UTF8CutFont(file, string(runes))))
	}
	head = append(head, "</style>\n"+`<g stroke-linejoin="round" text-rendering="geometricPrecision">`+"\n"...)

	var drawing bytes.Buffer
	_, err := c.WriteTo(&drawing)
	// vgsvg calls its PNGs JPEGs, and lets them keep their own proportions. Text holds no bare < or ".
	body := bytes.ReplaceAll(drawing.Bytes(), []byte(`"data:image/jpg`), []byte(`"data:image/png`))
	body = bytes.ReplaceAll(body, []byte("<image "), []byte(`<image preserveAspectRatio="none" style="image-rendering:pixelated" `))
	// A run of text may start with a space. Chromium keeps that only if the element itself says so.
	body = bytes.ReplaceAll(body, []byte("<text "), []byte(`<text xml:space="preserve" `))
	first, last := bytes.Index(body, []byte("<g ")), bytes.LastIndex(body, []byte("</svg>"))
	return slices.Concat(body[:first], head, body[first:last], []byte("</g>\n"), body[last:]), err
}
