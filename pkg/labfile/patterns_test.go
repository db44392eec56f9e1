package labfile

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func pngFile(picture image.Image) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, picture)
	return file.Bytes()
}

func TestPatternsInEveryFormGiveTheCleanResult(t *testing.T) {
	want, folder := cleanPatterns(), t.TempDir()
	flat := lines(5, func(i int) string { return join(want.Row(i), ",") })
	var texts, pictures []string
	for i, pattern := range want.Rows() {
		texts = append(texts, write(t, folder, fmt.Sprint(i, ".txt"), lines(3, func(r int) string { return join(pattern[4*r:][:4], " ") })))
		picture := image.NewRGBA(image.Rect(0, 0, 4, 3))
		for at, on := range pattern {
			picture.Set(at%4, at/4, color.Gray{255 * on})
		}
		pictures = append(pictures, write(t, folder, fmt.Sprint(i, ".png"), pngFile(picture)))
	}
	five := func(n int) bool { return n == 5 }
	shaped, sized := Grid{Likely: five}, Grid{Rows: 3, Cols: 4, Likely: five}
	for _, c := range []struct {
		files []string
		grid  Grid
	}{
		{[]string{"testdata/patterns_bool.npy"}, shaped},
		{[]string{"testdata/patterns_flat_255.npy"}, sized},
		{[]string{"testdata/patterns_stack.tif"}, shaped},
		{[]string{"testdata/run.npz"}, shaped},
		{[]string{"testdata/run.h5"}, shaped},
		{[]string{"testdata/run_v5.mat"}, shaped},
		{[]string{"testdata/struct_v7.mat"}, shaped},
		{[]string{"testdata/run_v73.mat"}, sized},
		{[]string{write(t, folder, "flat.csv", flat)}, sized},
		{[]string{write(t, folder, "numbered.csv", join(ramp(12, 0, 1), ",")+"\n"+flat)}, sized},
		{[]string{write(t, folder, "stacked.csv", lines(15, func(r int) string { return join(want.Data[4*r:][:4], ";") }))}, sized},
		{[]string{write(t, folder, "truths.csv", join(ramp(12, 0, 1), ",")+"\n"+strings.NewReplacer("0", "False", "1", "True").Replace(flat))}, sized},
		{[]string{write(t, folder, "excel.csv", strings.NewReplacer("0", "FALSE", "1", "TRUE", ",", ";").Replace(flat))}, sized},
		{[]string{write(t, folder, "sorted.csv", "p0,p1,p10,p11,p2,p3,p4,p5,p6,p7,p8,p9\n"+lines(5, func(i int) string {
			return join(slices.Concat(want.Row(i)[:2], want.Row(i)[10:], want.Row(i)[2:10]), ",")
		}))}, sized},
		{[]string{"testdata/groups.h5"}, shaped},
		{[]string{"testdata/attribute.h5"}, shaped},
		{[]string{"testdata/cells.mat"}, shaped},
		{[]string{"testdata/structs.mat"}, shaped},
		{texts, shaped},
		{pictures, shaped},
	} {
		if got, err := ReadPatterns(t.Context(), source(c.files...), c.grid); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", c.files[0], got, err)
		}
	}
	_, err := ReadPatterns(t.Context(), source("testdata/patterns_flat_255.npy"), shaped)
	wantError(t, err, "12 pixels", "`rows` and `cols`")
}

func TestOneBitImagesReadAsTheirLibrariesDecodeThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := 1; width < 70; width += 3 {
		picture := image.NewPaletted(image.Rect(0, 0, width, 9), color.Palette{color.Black, color.White})
		for i := range picture.Pix {
			if picture.Pix[i] = uint8(random.IntN(2)); i/width%3 == 2 {
				picture.Pix[i] = picture.Pix[i-width]
			}
		}
		inverted := *picture
		inverted.Palette = color.Palette{color.White, color.Black}
		for _, content := range [][]byte{pngFile(picture), pngFile(&inverted), EncodeBMP(picture)} {
			decoded, _, err := image.Decode(bytes.NewReader(content))
			if err != nil {
				t.Fatal(err)
			}
			got, err := ReadImages(t.Context(), source(write(t, t.TempDir(), "a.png", content), write(t, t.TempDir(), "a.png", content)), Labelling{Unlabelled: true})
			for i := 0; err == nil && i < len(picture.Pix); i++ {
				if want := grey(decoded.At(i%width, i/width)); got.Pixels.Data[i] != want {
					err = fmt.Errorf("pixel %d is %g, want %g", i, got.Pixels.Data[i], want)
				}
			}
			if err != nil {
				t.Errorf("%.3q, %d wide: %v", content, width, err)
			}
		}
	}
}

func TestGreyPatternsNeedAThreshold(t *testing.T) {
	src := source(write(t, t.TempDir(), "p.csv", "0,200,40,255\n"))
	_, err := ReadPatterns(t.Context(), src, Grid{})
	wantError(t, err, "200", "`threshold`")
	if got, err := ReadPatterns(t.Context(), src, Grid{Threshold: 127}); err != nil || !slices.Equal(got.Data, []uint8{0, 1, 0, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMirrorsPlaceAPatternAsStated(t *testing.T) {
	pattern := []uint8{1, 1, 0, 0, 0, 1} // two rows of three
	corner := &image.Point{}
	for want, m := range map[string]Mirrors{
		"1100 0010 0000": {Offset: corner},
		"0000 0110 0001": {Offset: &image.Point{1, 1}},
		"0110 1000 0000": {Offset: corner, FlipHorizontal: true},
		"0010 1100 0000": {Offset: corner, FlipVertical: true},
		"0010 0010 0100": {QuarterTurns: 1},
		"0100 1000 1000": {Offset: corner, QuarterTurns: 3},
		"0000 0000 0000": {Superpixel: image.Pt(2, 1)}, // does not fit
		"1000 0100 0100": {Offset: corner, FlipHorizontal: true, QuarterTurns: 1},
		"0011 1101 1111": {Offset: corner, Invert: true},
	} {
		picture, err := m.Draw(image.Pt(4, 3), pattern, 3)
		if m.Superpixel.X > 0 {
			wantError(t, err, "do not fit")
		} else if got := join(picture.Pix, ""); got != strings.ReplaceAll(want, " ", "") {
			t.Errorf("%+v gave %s, want %s", m, got, want)
		}
	}
}

func TestMisalignedSuperpixelsAreReported(t *testing.T) {
	m := Mirrors{Superpixel: image.Pt(5, 5), Offset: &image.Point{1, 0}}
	picture, err := m.Draw(image.Pt(21, 15), cleanPatterns().Row(0), 4)
	if err != nil {
		t.Fatal(err)
	}
	src, warning := source(write(t, t.TempDir(), "p.bmp", EncodeBMP(picture))), ""
	src.Warn = func(format string, _ ...any) { warning = format }
	got, err := ReadPatterns(t.Context(), src, Grid{Mirrors: Mirrors{Superpixel: m.Superpixel}})
	if err != nil || !slices.Equal(got.Data, cleanPatterns().Row(0)) || !strings.Contains(warning, "`offset`") {
		t.Errorf("got %v, %v, and the warning %q", got, err, warning)
	}
}

func TestSuperpixelsAreSquareOnEveryDMD(t *testing.T) {
	for name, want := range map[string]image.Point{"dlp4500": {21, 42}, "dlp3000": {13, 26}, "dlp7000": {29, 29}} {
		if _, _, got, err := (Mirrors{}).places(DMDs[name].Mirrors, 26, 30); err != nil || got != want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestImagesForDiamondMirrorsAreReadInTheLayoutThatTheyHave(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		rows, cols int
		superpixel image.Point
		warned     bool
		offset     *image.Point
	}{
		{26, 30, image.Pt(21, 42), false, nil},
		{26, 30, image.Pt(30, 30), true, nil}, // of release 0.1.0
		{60, 50, image.Pt(9, 18), false, nil},
		{60, 50, image.Pt(18, 18), true, nil}, // its lines are also those of the square grid
		{30, 16, image.Pt(57, 38), true, nil}, // it fills the frame
		{26, 30, image.Pt(30, 30), true, &image.Point{0, 300}},
		{26, 30, image.Pt(21, 42), false, &image.Point{200, 0}},
	} {
		pixels := make([]uint8, c.rows*c.cols)
		for i := range pixels {
			pixels[i] = uint8(random.IntN(2))
		}
		picture, err := Mirrors{Superpixel: c.superpixel, Offset: c.offset}.Draw(DMDs["dlp4500"].Mirrors, pixels, c.cols)
		if err != nil {
			t.Fatal(err)
		}
		src, warned := source(write(t, t.TempDir(), "p.bmp", EncodeBMP(picture))), false
		src.Warn = func(string, ...any) { warned = true }
		got, err := ReadPatterns(t.Context(), src, Grid{Rows: c.rows, Cols: c.cols, Mirrors: Mirrors{Offset: c.offset}})
		if err != nil || !slices.Equal(got.Data, pixels) || warned != c.warned {
			t.Errorf("%+v: misread, with the error %v; warned: %v", c, err, warned)
		}
	}
}

func TestImagesInEveryFormGiveTheCleanResult(t *testing.T) {
	folder := t.TempDir()
	pixels := []float64{0, 9, 3, 16, 7, 0, 0, 2, 5, 5, 11, 1}
	grey := func(name string, i int) string {
		picture := image.NewGray(image.Rect(0, 0, 2, 2))
		for at := range picture.Pix {
			picture.Pix[at] = uint8(pixels[4*i+at])
		}
		return write(t, folder, name, pngFile(picture))
	}
	file := func(name, content string) []string { return []string{write(t, folder, name, content)} }
	for _, c := range []struct {
		files []string
		how   Labelling
		names []string
	}{
		{files: file("plain.csv", "0,9,3,16,0\n7,0,0,2,1\n5,5,11,1,1\n")},
		{files: file("excel.csv", "\ufeffMy digits\r\n\r\n0;9,0;3;16;0;ok\r\n7;0;0;2;1;ok\r\n5;5;11;1;1;ok\r\n;;;;\r\n")},
		{files: file("named.csv", "label,p3,p2,p1,p0\n0,16,3,9,0\n1,2,0,0,7\n1,1,11,5,5\n")},
		{files: file("index.csv", ",a,b,c,d,class\n0,0,9,3,16,0\n1,7,0,0,2,1\n2,5,5,11,1,1\n")},
		{files: file("first.csv", "0,0,9,3,16\n1,7,0,0,2\n1,5,5,11,1\n"), how: Labelling{ClassColumn: "first"}},
		{files: file("words.csv", "0,9,3,16,cat\n7,0,0,2,dog\n5,5,11,1,dog\n"), names: []string{"cat", "dog"}},
		{files: file("mixed.csv", "0,9,3,16,0\n7,0,0,2,other\n5,5,11,1,other\n"), names: []string{"0", "other"}},
		{files: file("mixed too.csv", "label,a,b,c,d\n1a,0,9,3,16\n7,7,0,0,2\n7,5,5,11,1\n"), names: []string{"1a", "7"}},
		{files: file("quotes.csv", "0,9,3,16,\"2\"\", flat\"\n7,0,0,2,dog\n5,5,11,1,dog\n"), names: []string{`2", flat`, "dog"}},
		{files: []string{"testdata/keras.npz"}},
		{files: file("rows.npy", string(npyFile("3, 5", []float32{0, 9, 3, 16, 0, 7, 0, 0, 2, 1, 5, 5, 11, 1, 1})))},
		{files: file("stack.npy", string(npyFile("3, 2, 2", []float32{0, 9, 3, 16, 7, 0, 0, 2, 5, 5, 11, 1}))), how: Labelling{ClassFile: file("y.txt", "0\n1\n1\n")[0]}},
		{files: []string{grey("dog/10.png", 2), grey("dog/2.png", 1), grey("cat/1.png", 0), file("README", "?")[0]}, names: []string{"cat", "dog"}},
	} {
		got, err := ReadImages(t.Context(), source(c.files...), c.how)
		if err != nil || !slices.Equal(got.Pixels.Shape, []int{3, 2, 2}) || !slices.Equal(got.Pixels.Data, pixels) ||
			!slices.Equal(got.Classes, []int{0, 1, 1}) || !slices.Equal(got.ClassNames, c.names) {
			t.Errorf("%s: got %v, %v", c.files[0], got, err)
		}
	}
	for content, want := range map[string]string{
		"3,0,9,3,0\n7,7,0,1,0\n":    "`class_column`",
		"0,9,3,16,0.5\n7,0,0,2,1\n": "not a whole number",
		"0,9,3,16,0\n7,x,0,2,1\n":   "line 2",
		"0,9,3,16,0\n7,0,0,2,NaN\n": "line 2",
		"0,9,3,0\n7,0,0,1\n":        "`rows` and `cols`",
		"0,9,3,16,0\n7,0,0,2\n":     "line 2",
	} {
		_, err := ReadImages(t.Context(), source(file("bad.csv", content)...), Labelling{})
		wantError(t, err, "bad.csv", want)
	}
}

func TestAWordAmongManyNumberedClassesIsAClass(t *testing.T) {
	row := strings.Repeat("3,0,1,", 11) + "3,0,1,"
	for _, c := range []struct{ many, few string }{{"4", "blank"}, {"blank", "4"}} {
		text := strings.Repeat(row+c.many+"\n", 300) + strings.Repeat(row+c.few+"\n", 2)
		got, err := ReadImages(t.Context(), source(write(t, t.TempDir(), "i.csv", text)), Labelling{})
		if err != nil || len(got.Classes) != 302 || got.ClassNames[got.Classes[0]] != c.many || got.ClassNames[got.Classes[301]] != c.few {
			t.Errorf("got the classes %q, %v", got.ClassNames, err)
		}
	}
}

func TestOneSplitOfAKerasFileFindsItsClasses(t *testing.T) {
	for _, l := range []Labelling{{}, {ClassFile: "testdata/keras.npz"}} {
		got, err := ReadImages(t.Context(), Source{Files: []string{"testdata/keras.npz"}, Part: "x_train"}, l)
		if err != nil || !slices.Equal(got.Classes, []int{0, 1}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestAMisspeltClassIsReported(t *testing.T) {
	src, warning := source(write(t, t.TempDir(), "i.csv", strings.Repeat("0,9,3,16,cat\n7,0,0,2,dog\n", 4)+"5,5,11,1,Dog\n")), ""
	src.Warn = func(format string, args ...any) { warning = fmt.Sprintf(format, args...) }
	if _, err := ReadImages(t.Context(), src, Labelling{}); err != nil || !strings.Contains(warning, `classes "Dog" have`) {
		t.Errorf("got %q, %v", warning, err)
	}
}

// blobs are 50 smooth patterns of 10 rows of 16, and the same at a size, a pixel at a time in some order.
func blobs(height, width int, byColumn bool) (patterns []uint8, values []float32) {
	pixel := func(n, y, x int) uint8 { return uint8((n + (y+n)/4 + (x+2*n)/5) % 2) }
	for n := range 50 {
		for i := range 160 {
			patterns = append(patterns, pixel(n, i/16, i%16))
		}
		for i := range height * width {
			y, x := i/width, i%width
			if byColumn {
				y, x = i%height, i/height
			}
			values = append(values, float32(pixel(n, y*10/height, x*16/width)))
		}
	}
	return patterns, values
}

func TestFlatPatternsAreNeverScrambled(t *testing.T) {
	want, values := blobs(10, 16, true)
	src := source(write(t, t.TempDir(), "p.npy", npyFile("50, 160", values)))
	_, err := ReadPatterns(t.Context(), src, Grid{Rows: 10, Cols: 16})
	wantError(t, err, "`pixel_order`", "swap `rows` and `cols`")
	if got, err := ReadPatterns(t.Context(), src, Grid{Rows: 10, Cols: 16, Order: Columns}); err != nil || !slices.Equal(got.Data, want) {
		t.Errorf("by columns, the patterns differ, or: %v", err)
	}
	for _, g := range []Grid{{Rows: 10, Cols: 16, Order: Rows}, {Rows: 16, Cols: 10}, {Rows: 1, Cols: 160}, {Rows: 10, Cols: 16, Order: Columns, Mirrors: Mirrors{FlipVertical: true}}} {
		if _, err := ReadPatterns(t.Context(), src, g); err != nil {
			t.Error(err)
		}
	}
}

func TestOblongSuperpixelsThatFillTheFrame(t *testing.T) {
	want, values := blobs(30, 80, false)
	src := source(write(t, t.TempDir(), "p.npy", npyFile("50, 30, 80", values)))
	src.Warn = t.Errorf
	if got, err := ReadPatterns(t.Context(), src, Grid{Rows: 10, Cols: 16}); err != nil || !slices.Equal(got.Data, want) {
		t.Errorf("the patterns differ, or: %v", err)
	}
}
