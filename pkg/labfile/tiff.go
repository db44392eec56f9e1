package labfile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/tiff"
	"gonum.org/v1/gonum/floats"
)

// Package tiff undoes the compressions and joins the strips or tiles, but it knows only unsigned
// samples of up to 16 bits. So each page is handed to it as a wider page of bytes, and those
// are then read as the integers or floats that they are.

// The values of tagPhotometric.
const (
	whiteIsZero = 0
	blackIsZero = 1
	rgb         = 2
	paletted    = 3
)

// readTIFF gives a stack as the part [pages, rows, columns], or one such part for each of ImageJ's channels.
func readTIFF(src *io.SectionReader) ([]part, error) {
	file, all, err := readTIFFTags(src)
	if err != nil {
		return nil, damaged(err)
	}
	all = slices.DeleteFunc(all, func(tags tiffTags) bool { return tags.value(tagSubfileType, 0)&1 != 0 }) // thumbnails
	if len(all) == 0 {
		return nil, damaged(errors.New("it has no pages"))
	}
	width, height := all[0].value(tagWidth, 0), all[0].value(tagHeight, 0)
	imageJ := imageJSettings(all[0])
	if images := imageJ["images"]; images > float64(len(all)) {
		all, err = unlistedPages(file, all, images)
		if err != nil {
			return nil, err
		}
	}
	channels := 1
	if n := int(min(imageJ["channels"], maxRegions)); n > 1 && len(all)%n == 0 && all[0].value(tagSamplesPerPixel, 1) == 1 {
		channels = n
	}
	pages := make([][]page, channels)
	for i, tags := range all {
		if tags.value(tagWidth, 0) != width || tags.value(tagHeight, 0) != height {
			return nil, fmt.Errorf("page %d differs in size from the first; save a stack of one size", i+1)
		}
		pages[i%channels] = append(pages[i%channels], func(*buffer) (raster, error) { return file.decode(tags) })
	}
	var parts []part
	for channel := range pages {
		p, err := stackOf(pages[channel], width, height, src.Size())
		if err != nil {
			return nil, err
		}
		if channels > 1 {
			p.name = "channel" + strconv.Itoa(channel+1)
		}
		parts = append(parts, p.calibrated(imageJ))
	}
	return parts, nil
}

// imageJSettings are the numbers in ImageJ's description of a file, such as images=300.
func imageJSettings(first tiffTags) map[string]float64 {
	var text []byte
	for _, c := range first[tagDescription] {
		text = append(text, byte(c))
	}
	settings := map[string]float64{}
	if !bytes.HasPrefix(text, []byte("ImageJ=")) {
		return settings
	}
	for line := range strings.Lines(string(text)) {
		name, number, _ := strings.Cut(strings.TrimRight(line, "\r\n\x00"), "=")
		if value, err := strconv.ParseFloat(number, 64); err == nil {
			settings[name] = value
		}
	}
	return settings
}

// calibrated applies ImageJ's straight line, c0 + c1 × value, by which it also keeps signed 16-bit images.
func (p part) calibrated(imageJ map[string]float64) part {
	if function, ok := imageJ["cf"]; !ok || function != 0 {
		return p
	}
	offset, slope := imageJ["c0"], imageJ["c1"]
	return p.afterDecode(func(_ box, values []float64) error {
		fill(values, func(i int) float64 { return offset + float64(slope*values[i]) })
		return nil
	})
}

// unlistedPages describes a stack of which ImageJ lists only the first page, as it does with large ones. The others follow that.
func unlistedPages(file tiffFile, listed []tiffTags, images float64) ([]tiffTags, error) {
	first := listed[0]
	if len(listed) > 1 || first.value(tagCompression, 1) != 1 || images > maxLength {
		return nil, fmt.Errorf("it has %d of the %g images that ImageJ describes; save the stack again", len(listed), images)
	}
	shape := []int{int(images), first.value(tagHeight, 0), first.value(tagWidth, 0)}
	size := max(1, product(shape[1], shape[2], first.value(tagSamplesPerPixel, 1), first.value(tagBitsPerSample, 1)/8))
	if err := checkClaim(shape, product(shape[0], size), file.Size()-int64(first.value(tagStripOffsets, 0))); err != nil {
		return nil, err
	}
	pages := make([]tiffTags, shape[0])
	for i := range pages {
		pages[i] = maps.Clone(first)
		pages[i][tagStripOffsets] = []int{first.value(tagStripOffsets, 0) + i*size}
		pages[i][tagStripByteCounts] = []int{size}
		delete(pages[i], tagRowsPerStrip)
	}
	return pages, nil
}

// decode reads one page as grey levels.
func (f tiffFile) decode(tags tiffTags) (raster, error) {
	bits, photometric := tags.value(tagBitsPerSample, 1), tags.value(tagPhotometric, blackIsZero)
	if bits == 1 || photometric == paletted {
		picture, err := f.throughLibrary(maps.Clone(tags), 0, 1)
		return rasterOf(picture), err
	}
	kind := map[int]string{1: "u", 2: "i", 3: "f"}[tags.value(tagSampleFormat, 1)]
	e := element{code: kind + strconv.Itoa(bits/8)}
	samples := tags.value(tagSamplesPerPixel, 1)
	colours := 1
	if photometric == rgb {
		colours = 3
	}
	hasAlpha := samples == colours+1 && (tags.value(tagExtraSamples, 0) != 0 || photometric == rgb)
	if e.size() == 0 || bits%8 != 0 || photometric > rgb || samples != colours && !hasAlpha {
		return raster{}, fmt.Errorf("%w: %d samples of %d bits in colour space %d", errPixelKind, samples, bits, photometric)
	}
	planes, err := f.readPlanes(tags, e.size(), samples)
	if err != nil {
		return raster{}, err
	}
	var r raster
	if len(planes) == 1 {
		r.bytes = func(y int) []byte { return planes[0].Pix[y*planes[0].Stride:][:planes[0].Stride] }
	}
	switch {
	case samples == 1 && (photometric != whiteIsZero || kind != "u"):
		r.grey = func(row []float64, y int) { e.decode(row, r.bytes(y)) }
	case colours == 1:
		r.grey = func(row []float64, y int) {
			copy(row, sampleRow(planes, e, samples, 0, y))
			if photometric == whiteIsZero && kind == "u" {
				white := math.Ldexp(1, bits) - 1
				fill(row, func(x int) float64 { return white - row[x] })
			}
		}
	default:
		r.grey = func(row []float64, y int) {
			clear(row)
			for colour, weight := range lumaWeights {
				floats.AddScaled(row, weight, sampleRow(planes, e, samples, colour, y)[:len(row)])
			}
			if kind != "f" {
				fill(row, func(x int) float64 { return math.Round(row[x]) })
			}
		}
	}
	return r, nil
}

// lumaWeights are those of red, green and blue in grey, as the standard library has them.
var lumaWeights = [3]float64{19595.0 / 65536, 38470.0 / 65536, 7471.0 / 65536}

// sampleRow gives one of the samples of each pixel in a row.
func sampleRow(planes []*image.Gray, e element, samples, sample, y int) []float64 {
	together := samples / len(planes)
	plane := planes[sample/together]
	values := make([]float64, plane.Stride/e.size())
	e.decode(values, plane.Pix[y*plane.Stride:])
	row := values[:len(values)/together]
	fill(row, func(x int) float64 { return values[x*together+sample%together] })
	return row
}

// readPlanes gives the little-endian bytes of a page whose pixels have so many samples of the given size.
// There is one plane, or one for each sample.
func (f tiffFile) readPlanes(tags tiffTags, size, samples int) ([]*image.Gray, error) {
	planes := 1
	if tags.value(tagPlanar, 1) == 2 { // each colour has strips of its own
		planes = samples
	}
	together := samples / planes
	width, height := tags.value(tagWidth, 0), tags.value(tagHeight, 0)
	// A predictor starts again in each tile, and tiles are padded to their full size.
	run, rows := tags.value(tagTileWidth, width), tags.value(tagTileHeight, height)
	if min(run, rows) < 1 || product(run, rows) > maxPixels {
		return nil, errors.New("its tiles have no possible size")
	}
	paddedWidth, paddedHeight := (width+run-1)/run*run, (height+rows-1)/rows*rows
	pixelSize := together * size

	asBytes := maps.Clone(tags)
	for _, tag := range []uint16{tagSamplesPerPixel, tagPlanar, tagPredictor, tagExtraSamples, tagSampleFormat, tagColourMap} {
		delete(asBytes, tag)
	}
	asBytes[tagBitsPerSample] = []int{8}
	asBytes[tagPhotometric] = []int{blackIsZero}
	asBytes[tagWidth] = []int{paddedWidth * pixelSize}
	asBytes[tagHeight] = []int{paddedHeight}
	if tags[tagTileWidth] != nil {
		asBytes[tagTileWidth] = []int{run * pixelSize}
	}

	var all []*image.Gray
	for plane := range planes {
		picture, err := f.throughLibrary(maps.Clone(asBytes), plane, planes)
		if err != nil {
			return nil, err
		}
		grey := picture.(*image.Gray)
		for stretch := range slices.Chunk(grey.Pix, run*pixelSize) {
			f.restore(stretch, tags.value(tagPredictor, 1), size, together)
		}
		all = append(all, grey)
	}
	return all, nil
}

// restore undoes the predictor and the file's byte order in a row of samples of
// the given size, of which so many stand together in a pixel.
func (f tiffFile) restore(row []byte, predictor, size, together int) {
	const differences, floatDifferences = 2, 3
	if predictor == floatDifferences { // the row's most significant bytes come first, and each byte is a difference
		sorted := slices.Clone(row)
		for i := together; i < len(sorted); i++ {
			sorted[i] += sorted[i-together]
		}
		count := len(row) / size
		for i, b := range sorted {
			row[i%count*size+size-1-i/count] = b
		}
		return
	}
	if f.bigEndian && size > 1 {
		for sample := range slices.Chunk(row, size) {
			slices.Reverse(sample)
		}
	}
	if predictor == differences { // each sample is the difference from the one in the pixel before
		step := size * together
		for at := step; at < len(row); at += size {
			carry := 0
			for i := at; i < at+size; i++ {
				sum := int(row[i]) + int(row[i-step]) + carry
				row[i] = byte(sum)
				carry = sum >> 8
			}
		}
	}
}

// throughLibrary makes a file of one plane of a page, under tags that it changes, and has package tiff decode that.
func (f tiffFile) throughLibrary(tags tiffTags, plane, planes int) (image.Image, error) {
	offsetTag, lengthTag := uint16(tagStripOffsets), uint16(tagStripByteCounts)
	if tags[tagTileWidth] != nil {
		offsetTag, lengthTag = tagTileOffsets, tagTileByteCounts
	}
	offsets, lengths := tags[offsetTag], tags[lengthTag]
	count := len(offsets) / planes
	if count == 0 || len(lengths) != len(offsets) {
		return nil, errors.New("its strips are not listed in full")
	}
	offsets, lengths = offsets[plane*count:][:count], lengths[plane*count:][:count]
	const header, room = 8, 1024 // for the directory
	moved := make([]int, count)
	end := header
	for i, length := range lengths {
		moved[i] = end
		end += length
		if length < 0 || int64(length) > f.Size() || int64(end) > header+f.Size() || offsets[i] < 0 {
			return nil, io.ErrUnexpectedEOF
		}
	}
	file := make([]byte, end, end+room+8*count)
	for i, offset := range offsets {
		if _, err := io.ReadFull(from(f.SectionReader, int64(offset)), file[moved[i]:][:lengths[i]]); err != nil {
			return nil, err
		}
	}
	// Uncompressed strips of grey bytes are the picture already.
	width, height := tags.value(tagWidth, 0), tags.value(tagHeight, 0)
	isGrey := tags.value(tagBitsPerSample, 1) == 8 && tags.value(tagPhotometric, 0) == blackIsZero
	isPlain := tags.value(tagCompression, 1) == 1 && offsetTag == tagStripOffsets
	if isGrey && isPlain && end-header == product(width, height) {
		return &image.Gray{Pix: file[header:], Stride: width, Rect: image.Rect(0, 0, width, height)}, nil
	}
	tags[offsetTag], tags[lengthTag] = moved, lengths
	delete(tags, tagDescription)
	picture, err := tiff.Decode(bytes.NewReader(tags.encode(file)))
	if unsupported, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		return nil, fmt.Errorf("%w: %s", errPixelKind, string(unsupported))
	}
	return picture, err
}
