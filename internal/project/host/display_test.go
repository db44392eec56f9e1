package host

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"
	"testing"
)

func TestTextStaysText(t *testing.T) {
	const markup = "<script>"
	page := render("table", table{Name: markup, Caption: markup, Notes: []string{markup}, Header: []string{markup},
		Rows: []row{{Cells: []string{markup}}}, Text: markup, Footer: markup})
	if strings.Count(page, "&lt;script&gt;") != 7 {
		t.Error(page)
	}
}

func TestALossCurveSpansItsLosses(t *testing.T) {
	for want, losses := range map[string][]float64{
		"0,2.0 90,22.0 180,42.0": {100, 10, math.NaN(), 1},
		"0,2.0 90,32.0 180,42.0": {3, 0, -1},
		"0,2.0 180,2.0":          {5, 5},
	} {
		if svg := string(row{Losses: losses}.Curve().Data); !strings.Contains(svg, want) {
			t.Errorf("want %s in %s", want, svg)
		}
	}
}

func TestASmallPictureKeepsItsShapeAndColours(t *testing.T) {
	full := image.NewRGBA(image.Rect(0, 0, 400, 200)) // the right half is clear
	for i := range 200 * 200 {
		full.Set(i%200, i/200, color.RGBA{0, 0x72, 0xb2, 0xff})
	}
	var file bytes.Buffer
	_ = png.Encode(&file, full)
	shrunk, err := smallPNG(file.Bytes(), 100)
	if err != nil {
		t.Fatal(err)
	}
	got, err := png.Decode(bytes.NewReader(shrunk))
	if err != nil || got.Bounds().Max != image.Pt(100, 50) || got.At(10, 10) != (color.RGBA{0, 0x77, 0xaa, 0xff}) || got.At(90, 10) != (color.RGBA{0xff, 0xff, 0xff, 0xff}) {
		t.Errorf("%v, %v, %v, %v", err, got.Bounds(), got.At(10, 10), got.At(90, 10))
	}
}
