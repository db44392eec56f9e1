package labfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// read lists the parts, in the format that the first bytes name.
func (f *file) read(ctx context.Context, path string, src *io.SectionReader, format Format) (err error) {
	const hdf5Magic = "\x89HDF\r\n\x1a\n"
	head := make([]byte, min(src.Size(), speHeaderSize))
	if len(head) == 0 {
		return errors.New("the file is empty")
	}
	if _, err := src.ReadAt(head, 0); err != nil {
		return err
	}
	has := func(offset int, magics ...string) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head[min(offset, len(head)):], []byte(magic)) })
	}
	extension := strings.ToLower(filepath.Ext(path))
	plain := func() (io.Reader, error) { return from(src, 0), nil }
	unzipped := func() (io.Reader, error) { return gzip.NewReader(from(src, 0)) }
	switch {
	case has(0, "\x93NUMPY"):
		err = f.readNPY(src)
	case has(0, "PK\x03\x04"):
		err = f.readArchive(ctx, src, format)
	case has(0, "MATLAB 7.3"):
		err = f.readHDF5(path, true, format)
	case has(0, hdf5Magic), has(512, hdf5Magic), has(1024, hdf5Magic), has(2048, hdf5Magic):
		err = f.readHDF5(path, false, format)
	case has(124, "\x00\x01IM", "\x01\x00MI") && !has(speMagicAt, speMagic):
		err = f.readMAT5(src, has(126, "MI"))
	case has(0, "MATLAB") && extension == ".mat":
		err = damaged(io.ErrUnexpectedEOF)
	case has(0, "\x89PNG", "\xff\xd8\xff"), has(0, "BM") && has(6, "\x00\x00\x00\x00"):
		f.parts, err = readPicture(src)
	case has(0, "II*\x00", "MM\x00*", "II+\x00", "MM\x00+"):
		f.parts, err = readTIFF(src)
		return err // its numbered parts are channels, not frames
	case has(0, sifMagic):
		f.parts, err = readSIF(src)
		return err // and these are regions
	case has(speMagicAt, speMagic), extension == ".spe":
		f.parts, err = readSPE(src)
		return err
	case isIDX(plain):
		err = f.readIDX(plain, src.Size())
	case has(0, "\x1f\x8b") && isIDX(unzipped):
		err = f.readIDX(unzipped, src.Size()*maxInflation)
	case has(0, "\x1f\x8b"):
		f.table, err = readTable(ctx, unzipped, src.Size(), format)
	default:
		f.table, err = readTable(ctx, plain, src.Size(), format)
	}
	if errors.Is(err, errBinary) || errors.Is(err, errOtherArchive) {
		return nameForeignFormat(head, extension, err)
	}
	if err != nil {
		return err
	}
	if format.asStored {
		return nil
	}
	f.joinNumbered()
	if f.table == nil && len(f.sheets) == 0 && len(f.parts) == 0 {
		return fmt.Errorf("the file holds no array of numbers%s", f.besides())
	}
	return nil
}

var errBinary = errors.New("the file is binary, but no SPE, SIF, NumPy, MATLAB v5 or v7.3, HDF5, IDX, Excel or image file; export it as one of those, or as text in UTF-8")

// isBinary reports whether the start of a file holds what no text does: a NUL, or many control characters.
func isBinary(start []byte) bool {
	start = bytes.TrimRight(start, padding)
	if bytes.IndexByte(start, 0) >= 0 {
		return true
	}
	start = start[:min(len(start), 1024)]
	controls := 0
	for _, c := range start {
		if c < ' ' && (c < '\t' || c > '\r') {
			controls++
		}
	}
	return controls > 1+len(start)/100
}

// padding may follow a text: NULs to fill a block, or the end-of-file mark of DOS.
const padding = "\x00\x1a"

func isPadding(text []byte) bool { return len(bytes.Trim(text, padding)) == 0 }

// foreignFormats are binary formats that are not read. Each is known by its first bytes or by its extension.
var foreignFormats = []struct{ name, magic, extensions, wayOut string }{
	{"a Hamamatsu image", "IM", ".img .his", "export it from HPD-TA or HiPic as TIFF or ASCII"},
	{"a Hamamatsu DCIMG recording", "DCIMG", ".dcimg", "export it from HCImage as TIFF"},
	{"a Renishaw WiRE file", "WDF1", ".wdf", "save it from WiRE as text"},
	{"a Horiba LabSpec file", "", ".l6s .l6m .ngs .ngc", "save it from LabSpec as text"},
	{"a Thorlabs OSA file", "", ".spf2", "save it from Thorlabs' program as CSV"},
	{"an Avantes file", "AVS", ".raw8 .rwd8 .abs8 .trm8 .irr8 .roh", "convert it to ASCII in AvaSoft"},
	{"an Ocean processed spectrum", "", ".procspec", "save it from SpectraSuite or OceanView as tab-delimited text"},
	{"a GRAMS SPC file", "", ".spc", "export it as text from the program that wrote it"},
	{"a Bruker OPUS file", "\x0a\x0a\xfe\xfe", "", "save it from OPUS as a data point table"},
	{"a WITec project", "WIT_", ".wip .wid", "export its spectra as a table or to MATLAB"},
	{"a LabVIEW TDMS file", "TDSm", ".tdms", "write it as .lvm, or convert it to HDF5 with npTDMS"},
	{"a FITS file", "SIMPLE  =", ".fits .fit .fts", "read it with astropy and save it with numpy.savez"},
	{"an Igor Pro file", "", ".ibw .pxp", "save its waves as delimited text or HDF5"},
	{"an Origin project", "CPY", ".opj .opju", "export its worksheet as CSV"},
	{"a netCDF-3 file", "CDF", "", "convert it with nccopy -k nc4"},
	{"a MATLAB v4 file", "", ".mat", "save it with -v7"},
	{"a Python pickle", "", ".pkl .pickle", "save its arrays with numpy.savez"},
	{"a Parquet table", "PAR1", ".parquet", "save it as CSV"},
	{"an old or a protected Excel workbook", "\xd0\xcf\x11\xe0", ".xls .xlsb", "save it as .xlsx without a password, or as CSV"},
	{"an OpenDocument spreadsheet", "", ".ods", "save it as .xlsx or CSV"},
	{"a GIF or WebP image", "GIF8", ".gif .webp", "save it as PNG"},
	{"a PDF document", "%PDF", ".pdf", "name the file with the data"},
	{"compressed, and no gzipped text", "", ".gz .bz2 .xz .zst .7z .rar .tar", "unpack it"},
}

// nameForeignFormat says what a file is and how to export it, or returns the fault where it is none that is known.
func nameForeignFormat(head []byte, extension string, fault error) error {
	for _, format := range foreignFormats {
		hasMagic := format.magic != "" && bytes.HasPrefix(head, []byte(format.magic))
		if hasMagic || slices.Contains(strings.Fields(format.extensions), extension) {
			return fmt.Errorf("this is %s, which is not read; %s", format.name, format.wayOut)
		}
	}
	return fault
}
