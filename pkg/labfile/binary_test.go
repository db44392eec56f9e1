package labfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"
)

// A sifFile holds the clean spectra. Its zero value is a whole sensor of 12 pixels, as Solis 4.32 writes it.
type sifFile struct {
	sensor, centre, cubic, label, region, flag string
}

func (s sifFile) bytes() []byte {
	_, frames := cleanSpectra()
	label := cmp.Or(s.label, "Wavelength")
	header := sifMagic + "65538 1\n65567 0 0 1 1690545064 -25 \x00 \x00\nDU920\n " + cmp.Or(s.sensor, "12") + " 255 5\na.sif \n65538 4\n\x00\n1\n\n" +
		"65540 1 1 " + cmp.Or(s.centre, "0") + " 1 1 599.566 650NM\n1 1 0 10000\n0 1 0 2000\n0 1 0 2000\n-1\n65540 \x02 \x00 \x01 \x00 \x01 \x00\n" +
		cmp.Or(s.cubic, "627 0.25 0 0") + "\n0 1 0 0\n0 1 0 0\n422\n13\n13\n1\n" +
		fmt.Sprintf("%d\n%s6\nCounts12\nPixel number65541 1 255 12 1 5 1 60 12\n65538 %s 0\n", len(label), label, cmp.Or(s.region, "1 255 12 1 255 1")) +
		strings.Repeat("         0\n", 5) + strings.TrimPrefix(cmp.Or(s.flag, "0\n"), "none")
	file, _ := binary.Append([]byte(header), binary.LittleEndian, slices.Concat(frames...))
	return append(file, "0\n0\n0\n"...)
}

func TestSIFOfEachVersionGivesTheCleanResult(t *testing.T) {
	const cropped = "41 255 64 1 255 2" // in bins of 2, on a sensor of 100
	for name, file := range map[string]sifFile{
		"new":                {},
		"old":                {flag: "none"},
		"more stamps":        {flag: "1\n" + strings.Repeat("1234567\n", 5)},
		"shown as Raman":     {label: "Raman shift", centre: "628.6"},
		"pixels of a sensor": {sensor: "100", region: cropped, centre: "628.4", cubic: "622.0625 0.125 0 0"},
		"pixels of a region": {sensor: "100", region: cropped, centre: "628.4"},
	} {
		t.Run(name, func(t *testing.T) { wantClean(t, source(write(t, t.TempDir(), "a.sif", file.bytes())), nil, 5) })
	}
	for _, file := range []sifFile{{label: "Pixel number", cubic: "0 1 0 0"}, {label: "Raman shift"}, {sensor: "100", region: cropped}} {
		_, err := ReadSpectra(t.Context(), source(write(t, t.TempDir(), "a.sif", file.bytes())), nil)
		wantError(t, err, "no wavelengths")
	}
	_, err := Inspect(t.Context(), write(t, t.TempDir(), "a.sif", sifFile{flag: "0\nnews\n"}.bytes()), Format{})
	wantError(t, err, "unknown version")
}

func TestTIFFOfEveryKindGivesTheCleanResult(t *testing.T) {
	axis, _ := cleanSpectra()
	for _, name := range []string{"int16", "big", "tiles", "float_lzw", "imagej", "imagej_signed", "rgb16", "planes"} {
		t.Run(name, func(t *testing.T) { wantClean(t, source("testdata/"+name+".tif"), axis, 5) })
	}
	wantClean(t, Source{Files: []string{"testdata/channels.tif"}, Part: "channel2"}, axis, 5)
}

func TestAColourPNGKeepsItsSixteenBits(t *testing.T) {
	axis, frames := cleanSpectra()
	picture := image.NewRGBA64(image.Rect(0, 0, 12, 1))
	for x, v := range frames[0] {
		picture.Set(x, 0, color.Gray16{uint16(v)})
	}
	wantClean(t, source(write(t, t.TempDir(), "s.png", pngFile(picture))), axis, 1)
}

func TestAWorkbooksSheetsAreItsParts(t *testing.T) {
	src := source("testdata/run.xlsx")
	wantClean(t, src, nil, 5)
	if got, err := ReadPatterns(t.Context(), src, Grid{Rows: 3, Cols: 4}); err != nil || !slices.Equal(got.Data, cleanPatterns().Data) {
		t.Errorf("got %v, %v", got, err)
	}
	src.Part = "Sheet2"
	_, err := ReadSpectra(t.Context(), src, nil)
	wantError(t, err, "`spectra_part`", `"Spectra"`, `"Masks"`)
}

func TestNothingBinaryIsReadAsText(t *testing.T) {
	table := byColumn(",")
	for name, c := range map[string]struct{ content, want string }{
		"streak.img": {"IM\x10\x00\x00\x04[Application]\n" + table, "Hamamatsu"},
		"map.dat":    {"WDF1\x00\x00\n" + table, "WiRE as text"},
		"old.xls":    {"\xd0\xcf\x11\xe0\x00\n" + table, ".xlsx"},
		"osa.spf2":   {table + "\x00\x00\x80\x3f", "Thorlabs"},
		"counts.raw": {table + strings.Repeat("\x58\x02\x5a\x02", 20), "binary"},
		"utf16.txt":  {strings.Join(strings.Split(table, ""), "\x00"), "UTF-8"},
	} {
		_, err := Inspect(t.Context(), write(t, t.TempDir(), name, c.content), Format{})
		wantError(t, err, name, c.want)
	}
}
