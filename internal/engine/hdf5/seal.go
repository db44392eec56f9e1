package hdf5

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"
)

// ErrDamaged is wrapped by every error that says that a file is not as it was written.
var ErrDamaged = errors.New("damaged")

// trailer ends a sealed file: the HDF5 image, the note, and this, little-endian.
type trailer struct {
	ImageBytes, NoteBytes uint64
	ImageSum, NoteSum     uint32 // CRC-32C
	Magic                 [8]byte
}

var (
	magic        = [8]byte([]byte("LFSEAL01"))
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
	trailerBytes = int64(binary.Size(trailer{}))
)

// writeSealed writes the parts of an image, and then its seal.
func writeSealed(w io.Writer, note []byte, image ...[]byte) error {
	t := trailer{NoteBytes: uint64(len(note)), NoteSum: crc32.Checksum(note, castagnoli), Magic: magic}
	for _, part := range image {
		for piece := range slices.Chunk(part, 2<<20) { // which is summed while it is in the processor's cache
			if _, err := w.Write(piece); err != nil {
				return err
			}
			t.ImageBytes += uint64(len(piece))
			t.ImageSum = crc32.Update(t.ImageSum, castagnoli, piece)
		}
	}
	seal, _ := binary.Append(bytes.Clone(note), binary.LittleEndian, t) // fails only on a type of unknown size
	_, err := w.Write(seal)
	return err
}

// Seal is the end of a file that [Write] wrote.
type Seal struct {
	Note    []byte
	trailer trailer
	file    io.ReaderAt
}

// Readable is an open file, or its bytes.
type Readable interface {
	io.ReaderAt
	io.Seeker
}

// errUnsealed marks another program's file, or one of ours that lost its end.
var errUnsealed = fmt.Errorf("%w: its end is missing", ErrDamaged)

// ReadSeal reads and checks only the end of a file, whatever its size.
func ReadSeal(file Readable) (Seal, error) {
	s := Seal{file: file}
	length, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return s, err
	}
	if length -= trailerBytes; length < 0 {
		return s, errUnsealed
	}
	t := &s.trailer
	if err := binary.Read(io.NewSectionReader(file, length, trailerBytes), binary.LittleEndian, t); err != nil {
		return s, err
	}
	if t.Magic != magic {
		return s, errUnsealed
	}
	if t.NoteBytes > uint64(length) || t.ImageBytes != uint64(length)-t.NoteBytes {
		return s, fmt.Errorf("%w: its length is wrong", ErrDamaged)
	}
	s.Note = make([]byte, t.NoteBytes)
	if _, err := file.ReadAt(s.Note, int64(t.ImageBytes)); err != nil {
		return s, err
	}
	return s, matches(crc32.Checksum(s.Note, castagnoli), t.NoteSum)
}

// Size is the length of the HDF5 image, in bytes.
func (s Seal) Size() int64 { return int64(s.trailer.ImageBytes) }

type checkBuffer [256 << 10]byte

var checkBuffers = sync.Pool{New: func() any { return new(checkBuffer) }}

// Check reads the whole file, which must still be open, and compares it with the seal.
func (s Seal) Check() error {
	sum := crc32.New(castagnoli)
	buffer := checkBuffers.Get().(*checkBuffer)
	defer checkBuffers.Put(buffer)
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(s.file, 0, s.Size()), buffer[:]); err != nil {
		return err
	}
	return matches(sum.Sum32(), s.trailer.ImageSum)
}

func matches(sum, sealed uint32) error {
	if sum != sealed {
		return fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}
	return nil
}

// checkSeal checks the whole file at path. On success the caller closes the file.
func checkSeal(path string) (Seal, *os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return Seal{}, nil, err
	}
	s, err := ReadSeal(file)
	if err == nil {
		err = s.Check()
	}
	if err != nil {
		_ = file.Close()
		return s, nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, file, nil
}
