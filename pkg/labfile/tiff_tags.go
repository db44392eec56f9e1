package labfile

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
)

// The tags of TIFF 6.0 that are used.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagDescription     = 270
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagPlanar          = 284
	tagPredictor       = 317
	tagColourMap       = 320
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagExtraSamples    = 338
	tagSampleFormat    = 339
)

var usedTags = []uint16{
	tagSubfileType, tagWidth, tagHeight, tagBitsPerSample, tagCompression, tagPhotometric, tagFillOrder, tagDescription,
	tagStripOffsets, tagSamplesPerPixel, tagRowsPerStrip, tagStripByteCounts, tagPlanar, tagPredictor, tagColourMap,
	tagTileWidth, tagTileHeight, tagTileOffsets, tagTileByteCounts, tagExtraSamples, tagSampleFormat,
}

// tiffTags describe one page. A text is the list of its bytes.
type tiffTags map[uint16][]int

// value is a tag's first, or the given default.
func (t tiffTags) value(tag uint16, otherwise int) int {
	if len(t[tag]) == 0 {
		return otherwise
	}
	return t[tag][0]
}

// A tiffFile is TIFF, or BigTIFF, whose counts and offsets take 8 bytes.
type tiffFile struct {
	*io.SectionReader
	bigEndian bool
	word      int // the bytes of an offset
}

func (f tiffFile) bytes(offset, n int) ([]byte, error) {
	if offset < 0 || n < 0 || int64(n) > f.Size()-int64(offset) {
		return nil, io.ErrUnexpectedEOF
	}
	data := make([]byte, n)
	_, err := io.ReadFull(from(f.SectionReader, int64(offset)), data)
	return data, err
}

// integer reads an unsigned number of any length up to 8 bytes.
func (f tiffFile) integer(data []byte) int {
	n := 0
	for i := range data {
		if f.bigEndian {
			n = n<<8 | int(data[i])
		} else {
			n |= int(data[i]) << (8 * i)
		}
	}
	return n
}

// readTIFFTags reads the directory of every page. Package tiff keeps the tags to itself, and reads only the first.
func readTIFFTags(src *io.SectionReader) (tiffFile, []tiffTags, error) {
	f := tiffFile{SectionReader: src, word: 4}
	header, err := f.bytes(0, 16)
	if err != nil {
		return f, nil, err
	}
	f.bigEndian = header[0] == 'M'
	if f.integer(header[2:4]) == '+' {
		f.word = 8
	}
	var pages []tiffTags
	seen := map[int]bool{}
	for at := f.integer(header[f.word : 2*f.word]); at != 0; {
		if seen[at] {
			return f, nil, errors.New("its pages form a loop")
		}
		seen[at] = true
		var tags tiffTags
		tags, at, err = f.directory(at)
		if err != nil {
			return f, nil, err
		}
		pages = append(pages, tags)
	}
	return f, pages, nil
}

// directory reads a count of entries, the entries, and the offset of the next directory.
func (f tiffFile) directory(at int) (tags tiffTags, next int, err error) {
	countSize, entrySize := 2, 4+2*f.word
	if f.word == 8 {
		countSize = 8
	}
	count, err := f.bytes(at, countSize)
	if err != nil {
		return nil, 0, err
	}
	size := product(f.integer(count), entrySize)
	entries, err := f.bytes(at+countSize, size+f.word)
	if err != nil {
		return nil, 0, err
	}
	tags = tiffTags{}
	for entry := range slices.Chunk(entries[:size], entrySize) {
		if err := f.addEntry(tags, entry); err != nil {
			return nil, 0, err
		}
	}
	return tags, f.integer(entries[size:]), nil
}

// tiffTypeSizes are those of a byte, a character, and the integers of 16, 32 and 64 bits, by their codes.
var tiffTypeSizes = map[int]int{1: 1, 2: 1, 3: 2, 4: 4, 16: 8}

// addEntry reads a tag, a type, a count, and the values or, where they do not fit, their offset.
func (f tiffFile) addEntry(tags tiffTags, entry []byte) (err error) {
	const longestText = 1024 // of which ImageJ's settings take the start
	tag, size := uint16(f.integer(entry[:2])), tiffTypeSizes[f.integer(entry[2:4])]
	if size == 0 || !slices.Contains(usedTags, tag) {
		return nil
	}
	length := product(f.integer(entry[4:4+f.word]), size)
	if tag == tagDescription {
		length = min(length, longestText)
	}
	data := entry[4+f.word:]
	if length > len(data) {
		data, err = f.bytes(f.integer(data), length)
		if err != nil {
			return err
		}
	}
	for value := range slices.Chunk(data[:length], size) {
		tags[tag] = append(tags[tag], f.integer(value))
	}
	return nil
}

// encode appends a directory to a little-endian file that has room for its header, and completes that.
func (t tiffTags) encode(file []byte) []byte {
	const long = 4 // the type of every value
	order := binary.LittleEndian
	var entries []byte
	for _, tag := range slices.Sorted(maps.Keys(t)) {
		entries = order.AppendUint16(entries, tag)
		entries = order.AppendUint16(entries, long)
		entries = order.AppendUint32(entries, uint32(len(t[tag])))
		if len(t[tag]) == 1 {
			entries = order.AppendUint32(entries, uint32(t[tag][0]))
			continue
		}
		entries = order.AppendUint32(entries, uint32(len(file)))
		for _, value := range t[tag] {
			file = order.AppendUint32(file, uint32(value))
		}
	}
	copy(file, "II*\x00")
	order.PutUint32(file[4:], uint32(len(file)))
	file = order.AppendUint16(file, uint16(len(t)))
	file = append(file, entries...)
	return order.AppendUint32(file, 0)
}
