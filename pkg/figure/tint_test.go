package figure

import (
	"bytes"
	"image/png"
	"testing"
)

func TestATintGivesAHueAndKeepsTheDarkness(t *testing.T) {
	cells := Map{Rows: 1, Cols: 4, Values: []float64{0, 1, 0, 1}, Scale: &Scale{Grey: true}, Tints: []Colour{Vermilion}, Tinted: []uint8{0, 0, 1, 1}}
	file, err := Figure{Blocks: []Block{{Panels: []Panel{cells.Picture("", "")}}}}.Preview(Style{DPI: 100})
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	var red, blue [4]uint32
	for i := range 4 { // the colour bar takes the last tenth or so
		red[i], _, blue[i], _ = picture.At(picture.Bounds().Dx()*(2*i+1)/9, picture.Bounds().Dy()/3).RGBA()
	}
	plain := red[0] == blue[0] && red[1] == blue[1] && red[0] > red[1]
	tinted := red[2] > blue[2] && red[3] > blue[3] && red[2] > red[3]
	if !plain || !tinted {
		t.Errorf("the cells have the reds %v and the blues %v", red, blue)
	}
}
