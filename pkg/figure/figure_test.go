package figure

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"codeberg.org/go-fonts/dejavu/dejavuserif"
	"golang.org/x/image/font/sfnt"
	"gonum.org/v1/gonum/floats"
)

const userText = `=SUM(A1) <script>"&` + "\x00\nЖℏ"

// sample has every kind of layer, and several maps of one size.
func sample() Figure {
	signed := &Scale{Label: "ε (µm⁻¹)", Signed: true}
	x := []float64{1, 2, 3, 4}
	panels := []Panel{{
		Part: "curves", Title: userText, X: Axis{Label: "δ₂ (nm)"}, Y: Axis{Label: userText},
		Layers: []Layer{
			Band{Name: "band", From: 1, To: 2, Colour: LightGrey}, Bars{Name: "bars", X: x, Y: x, Width: 1}, Rule{At: 2},
			Line{Name: userText, X: x, Y: []float64{-1, math.NaN(), 2, math.Inf(1)}}, Points{X: x, Y: x, Error: x, Labels: []string{"A", "B", "C", "D"}},
		},
	}}
	for i := range 3 {
		cells := Map{Rows: 1, Cols: 3, Values: []float64{-1, 0, float64(i + 2)}, Scale: signed}
		panels = append(panels, cells.Picture("maps", "", Circles{X: x[:1], Y: []float64{0}, Diameters: x[:1]}, ScaleBar{"µm"}))
	}
	return Figure{Blocks: []Block{{Panels: panels[:1]}, {Panels: panels[1:]}}, Caption: userText, Note: "Simulated data", Key: "abc123"}
}

func render(t *testing.T, f Figure, style Style) Files {
	t.Helper()
	files, err := f.Render(style)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestAnotherProcessWritesTheSameBytes(t *testing.T) {
	files := render(t, sample(), Style{DPI: 100})
	sum := fmt.Sprintf("%x", sha256.Sum256(slices.Concat(files.PDF, files.SVG, files.PNG, files.CSV)))
	if want := os.Getenv("FIGURE_SUM"); want != "" {
		if sum != want {
			t.Fatalf("the files hash to %s, and those of the first process to %s", sum, want)
		}
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.count=6")
	child.Env = append(os.Environ(), "FIGURE_SUM="+sum, "TZ=Asia/Tokyo", "GOMAXPROCS=1")
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if !bytes.Contains(files.PDF, []byte("/CreationDate (D:1970")) {
		t.Error("the PDF carries the time")
	}
}

func TestEveryFileCarriesTheKey(t *testing.T) {
	files := render(t, sample(), Style{DPI: 100})
	for format, file := range map[string][]byte{"PDF": files.PDF, "SVG": files.SVG, "PNG": files.PNG, "CSV": files.CSV} {
		if !bytes.Contains(file, []byte("abc123")) {
			t.Errorf("the %s lacks the key", format)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	files := render(t, sample(), Style{DPI: 100})
	var text string
	for decoder := xml.NewDecoder(bytes.NewReader(files.SVG)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "script" {
			t.Error("the SVG has a script")
		} else if data, ok := token.(xml.CharData); ok {
			text += string(data)
		}
	}
	if !strings.Contains(text, `=SUM(A1) <script>"&  Ж`) {
		t.Error("the SVG lacks the user's text")
	}
	rows, err := csv.NewReader(bytes.NewReader(files.CSV)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if cells := slices.Concat(rows...); slices.Contains(cells, userText) || !slices.Contains(cells, "'"+userText) {
		t.Error("the CSV holds a formula")
	}
}

func TestTheSVGEmbedsTheGlyphsThatItUses(t *testing.T) {
	for _, serif := range []bool{false, true} {
		svg := render(t, sample(), Style{Serif: serif, DPI: 30}).SVG
		file, _ := base64.StdEncoding.DecodeString(string(regexp.MustCompile(`font/ttf;base64,([^)]+)`).FindSubmatch(svg)[1]))
		subset, err := sfnt.Parse(file)
		if err != nil || len(file) > 50_000 {
			t.Fatalf("the font has %d bytes: %v", len(file), err)
		}
		for _, r := range "εδµ₂−1S" {
			if glyph, _ := subset.GlyphIndex(nil, r); glyph == 0 {
				t.Errorf("the embedded font lacks %c", r)
			}
		}
	}
}

func TestASignedMapIsCrispAndWhiteAtZero(t *testing.T) {
	cells := Map{Rows: 2, Cols: 2, Values: []float64{-1, 0, 0, 5}, Scale: &Scale{Signed: true}}
	f := Figure{Blocks: []Block{{Panels: []Panel{cells.Picture("", "")}}}}
	img, err := png.Decode(bytes.NewReader(render(t, f, Style{Width: 25.4 * 3, DPI: 72}).PNG))
	if err != nil || img.Bounds().Dx() != 216 {
		t.Fatalf("3 inches at 72 dpi give %v: %v", img.Bounds(), err)
	}
	p, _ := layOut(f, Style{Width: 25.4 * 3})
	at := func(x, y float64) color.RGBA {
		point := p.frames[0].at(x, y)
		return color.RGBAModel.Convert(img.At(int(point.X), int(p.height-point.Y))).(color.RGBA)
	}
	if zero, negative, positive := at(1, 0), at(0, 0), at(1, 1); zero != (color.RGBA{255, 255, 255, 255}) || negative.B <= negative.R || positive.R <= positive.B {
		t.Errorf("0, −1 and 5 are %v, %v and %v", zero, negative, positive)
	}
	if edge, centre := at(0.53, 0.53), at(1, 1); edge != centre {
		t.Errorf("a cell is %v at its corner and %v in its middle", edge, centre)
	}
}

func TestThePNGHasEveryShadeOfAColourMap(t *testing.T) {
	for _, name := range []string{blues, grey, "viridis", "inferno", blueRed, purpleOrange} {
		cells := Map{Rows: 1, Cols: shades, Scale: &Scale{Signed: name == blueRed}}
		for i := range shades {
			cells.Values = append(cells.Values, float64(i-shades/2))
		}
		panel := Panel{Layers: []Layer{cells}}
		img, err := png.Decode(bytes.NewReader(render(t, Figure{Blocks: []Block{{Panels: []Panel{panel}}}}, Style{DPI: 150, Edits: Edits{ColourMap: name}}).PNG))
		if err != nil {
			t.Fatal(err)
		}
		drawn := map[color.Color]bool{}
		for x := range img.Bounds().Dx() {
			drawn[color.RGBAModel.Convert(img.At(x, img.Bounds().Dy()/2))] = true
		}
		for i, shade := range colourMap(name) {
			if !drawn[color.RGBAModel.Convert(shade)] {
				t.Fatalf("shade %d of %s is not in the PNG", i, name)
			}
		}
	}
}

func TestADenseLineKeepsItsCourseAndItsSpikes(t *testing.T) {
	const points, dpi = 40_000, 72
	line := Line{X: floats.Span(make([]float64, points), 0, 1), Y: floats.Span(make([]float64, points), 0, 1)}
	line.Y[points/4] = 1
	f := Figure{Blocks: []Block{{Panels: []Panel{{Layers: []Layer{line}}}}}}
	files := render(t, f, Style{DPI: dpi})
	img, err := png.Decode(bytes.NewReader(files.PNG))
	if rows := bytes.Count(files.CSV, []byte("\n")) - 1; err != nil || len(files.SVG) > 150_000 || rows != points {
		t.Fatalf("the SVG has %d bytes, and the CSV %d rows: %v", len(files.SVG), rows, err)
	}
	p, _ := layOut(f, Style{})
	for _, on := range [][2]float64{{0.1, 0.1}, {0.25, 0.9}, {0.8, 0.8}} {
		at, darkest := p.frames[0].at(on[0], on[1]), uint8(255)
		for dx := -1; dx <= 1; dx++ {
			darkest = min(darkest, color.GrayModel.Convert(img.At(int(at.X)+dx, int(p.height-at.Y))).(color.Gray).Y)
		}
		if darkest > 200 {
			t.Errorf("the PNG has no line at %v", on)
		}
	}
}

func titled(text string) Figure {
	return Figure{Blocks: []Block{{Panels: []Panel{{Title: text}}}}}
}

func TestCharactersThatLiberationLacksComeFromOtherFonts(t *testing.T) {
	style := Style{DPI: 100}
	builtIn, blank := render(t, titled("ℏ"), style), render(t, titled(" "), style)
	style.FallbackFont = dejavuserif.TTF
	given := render(t, titled("ℏ"), style)
	for _, other := range []Files{blank, given} {
		if bytes.Equal(builtIn.PDF, other.PDF) || bytes.Equal(builtIn.SVG, other.SVG) || bytes.Equal(builtIn.PNG, other.PNG) {
			t.Error("in some format, the character is not drawn from the first font that has it")
		}
	}
	if joined := render(t, titled("e\u0301"), Style{DPI: 30}); !bytes.Contains(joined.SVG, []byte(">é<")) {
		t.Error("an accent is apart from its letter")
	}
}

func TestTextThatWouldBeDrawnWronglyIsRefused(t *testing.T) {
	for text, want := range map[string]string{"Class 猫": `no font has U+732B '猫', so "Class 猫"`, "שלום": "letter by letter", "कि": "letter by letter"} {
		if _, err := titled(text).Render(Style{DPI: 30}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
		render(t, titled(text), Style{DPI: 30, Edits: Edits{Rename: map[string]string{text: "Cat"}}})
	}
}

func TestPartsAreChosenByNameOrLetter(t *testing.T) {
	byName, byLetter := render(t, sample(), Style{DPI: 30, Parts: []string{"maps"}}), render(t, sample(), Style{DPI: 30, Parts: []string{"b"}})
	if !bytes.Equal(byName.SVG, byLetter.SVG) || bytes.Contains(byName.CSV, []byte("bars")) || !bytes.Contains(byName.CSV, []byte("Column")) {
		t.Errorf("choosing the maps gave\n%s", byName.CSV)
	}
}

func TestImpossibleStylesAreRefused(t *testing.T) {
	for want, style := range map[string]Style{
		`["curves" "maps"]`: {Parts: []string{"z"}},
		"no room":           {Height: 5},
		"lower font_size":   {Width: 20, FontSize: 72},
		"give a .ttf":       {FallbackFont: []byte("no font")},
		"lower dpi":         {Width: 2000, DPI: 2400},
	} {
		if _, err := sample().Render(style); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", style, err, want)
		}
	}
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	for _, values := range [][]float64{
		{}, {0, 0}, {-3, -3}, {math.NaN(), math.Inf(1)}, {-math.MaxFloat64, math.MaxFloat64}, {0, math.SmallestNonzeroFloat64}, {1e-99, 1e99}, {1e17, 1e17 + 16},
	} {
		panels := []Panel{{X: Axis{Whole: true}, Y: Axis{Log: true}, Layers: []Layer{Line{X: values, Y: values}, Points{X: values, Y: values, Error: values}}}}
		if len(values) > 0 {
			panels = append(panels, Panel{Layers: []Layer{Map{Rows: 1, Cols: 2, Values: values, Scale: &Scale{}}}})
		}
		svg := render(t, Figure{Blocks: []Block{{Columns: 1, Panels: panels}}}, Style{DPI: 30}).SVG
		if regexp.MustCompile(`[ML,"][-+]?(NaN|Inf)[,"]`).Match(svg) {
			t.Errorf("%v puts a point nowhere", values)
		}
	}
}

func TestAMapSetsItsAxes(t *testing.T) {
	f := newFrame(Panel{Layers: []Layer{Map{Rows: 2, Cols: 3, Values: make([]float64, 6), Scale: &Scale{}}}}, typeface{})
	if got := []float64{f.x.Min, f.x.Max, f.y.Min, f.y.Max}; !slices.Equal(got, []float64{-0.5, 2.5, 1.5, -0.5}) {
		t.Errorf("the axes of 2 rows and 3 columns span %v", got)
	}
}
