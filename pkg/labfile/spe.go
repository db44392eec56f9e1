package labfile

import (
	"bufio"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
)

const (
	speHeaderSize = 4100
	speMagicAt    = 2996
	speMagic      = "\x67\x45\x23\x01"
)

// speHeader holds the fields that are used of the binary header, at their offsets.
type speHeader struct {
	_          [10]byte
	Exposure   float32 // at 10, in seconds
	_          [28]byte
	Width      uint16 // at 42
	_          [64]byte
	DataType   int16 // at 108
	_          [546]byte
	Height     uint16 // at 656
	_          [20]byte
	Footer     int64 // at 678
	_          [760]byte
	Frames     int32 // at 1446
	_          [60]byte
	Regions    int16 // at 1510
	Region     [10]struct{ X, Y speSpan }
	_          [360]byte
	Version    float32 // at 1992
	_          [1104]byte
	Unit       uint8 // at 3100, of the polynomial
	Order      uint8 // at 3101
	_          uint8
	Pixels     [10]float64 // at 3103, where the calibration was taken
	_          [80]byte
	Polynomial [6]float64 // at 3263
}

// speSpan is a range of sensor pixels, counted from 1, and their binning.
type speSpan struct{ First, Last, Bin uint16 }

func (s speSpan) length() int {
	return max(0, int(s.Last)-int(s.First)+1) / max(1, int(s.Bin))
}

// speFooter is the XML that follows the data in version 3.
type speFooter struct {
	Frame struct {
		Count   int    `xml:"count,attr"`
		Format  string `xml:"pixelFormat,attr"`
		Stride  int    `xml:"stride,attr"`
		Regions []struct {
			Width        int    `xml:"width,attr"`
			Height       int    `xml:"height,attr"`
			Stride       int    `xml:"stride,attr"`
			Calibrations string `xml:"calibrations,attr"`
		} `xml:"DataBlock"`
	} `xml:"DataFormat>DataBlock"`
	Calibration struct {
		Orientation string `xml:"orientation,attr"` // of the sensor, when it was calibrated
		Wavelengths string `xml:"Wavelength"`
		WithErrors  string `xml:"WavelengthError"` // each is followed by its error
	} `xml:"Calibrations>WavelengthMapping"`
	Sensor struct {
		Orientation string `xml:"orientation,attr"` // when the frames were taken
	} `xml:"Calibrations>SensorInformation"`
	Mappings []struct {
		ID  string `xml:"id,attr"`
		X   int    `xml:"x,attr"`
		Bin int    `xml:"xBinning,attr"`
	} `xml:"Calibrations>SensorMapping"`
	Exposure string `xml:"DataHistories>DataHistory>Origin>Experiment>Devices>Cameras>Camera>ShutterTiming>ExposureTime"` // ms
}

// A frameLayout is what both versions come down to, and SIF too.
type frameLayout struct {
	frames, stride int
	element        element
	regions        []sensorRegion
	label          axisLabel // of the regions' axes
	exposure       float64   // seconds; 0 where it is not stated
}

type sensorRegion struct {
	offset, width, height int   // in bytes from the start of a frame, and in pixels
	columns               []int // its own, where it shares its rows with other regions
	axis                  []float64
}

func readSPE(src *io.SectionReader) ([]part, error) {
	var h speHeader
	if err := binary.Read(from(src, 0), binary.LittleEndian, &h); err != nil {
		return nil, damaged(err)
	}
	layout, end := h.layout(), src.Size()
	if h.Version >= 3 {
		if h.Footer < speHeaderSize || h.Footer >= end {
			return nil, errors.New("the SPE footer is missing: the file is truncated, or LightField has not finished it")
		}
		var footer speFooter
		if err := xml.NewDecoder(from(src, h.Footer)).Decode(&footer); err != nil {
			return nil, fmt.Errorf("the SPE footer is truncated or damaged: %w", err)
		}
		layout, end = footer.layout(), h.Footer
	}
	return layout.parts(io.NewSectionReader(src, speHeaderSize, max(0, end-speHeaderSize)))
}

func (l frameLayout) parts(data *io.SectionReader) ([]part, error) {
	if l.element.size() == 0 {
		return nil, errors.New("the SPE header names no known pixel type: the file is damaged, or no SPE file")
	}
	var parts []part
	for i, region := range l.regions {
		shape := []int{l.frames, region.height, region.width}
		size := product(region.height, region.width, l.element.size())
		if slices.Min(shape) <= 0 || region.offset < 0 || size > l.stride || region.offset > l.stride-size {
			return nil, fmt.Errorf("the header is damaged: it describes %s values in frames of %d bytes", sizeText(shape), l.stride)
		}
		if err := checkClaim(shape, product(l.frames, l.stride), data.Size()); err != nil {
			return nil, err
		}
		p := packed("roi"+strconv.Itoa(i), shape, false, l.element, func() (io.Reader, error) {
			return &strided{r: bufio.NewReader(from(data, int64(region.offset))), size: size, gap: l.stride - size, frames: l.frames - 1, left: size}, nil
		})
		p.scale = linear
		if l.exposure > 0 && !math.IsInf(l.exposure, 0) {
			p.exposure = l.exposure
		}
		if region.columns != nil {
			p.kept = [][]int{nil, nil, region.columns}
		}
		if p.along = len(shape); monotonic(region.axis) && !counts(region.axis) {
			p.axis = region.axis
			p.label = l.label
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// strided reads one region of each frame, and skips the other regions and the frame's metadata.
type strided struct {
	r            *bufio.Reader
	size, gap    int
	frames, left int // frames after this one, and bytes in this one
}

func (s *strided) Read(p []byte) (int, error) {
	if s.left == 0 {
		if s.frames == 0 {
			return 0, io.EOF
		}
		if _, err := s.r.Discard(s.gap); err != nil {
			return 0, err
		}
		s.frames, s.left = s.frames-1, s.size
	}
	n, err := s.r.Read(p[:min(len(p), s.left)])
	s.left -= n
	return n, err
}

// speUnits are those of WinSpec's calibrations that are no wavelengths, by their codes.
var speUnits = map[uint8]axisLabel{5: {wavenumber, "cm-1"}, 6: {quantity: ramanShift}, 7: {photonEnergy, "ev"}}

func (h *speHeader) layout() frameLayout {
	code := map[int16]string{0: "f4", 1: "i4", 2: "i2", 3: "u2", 5: "f8", 6: "u1", 8: "u4"}[h.DataType]
	l := frameLayout{frames: int(h.Frames), element: element{code: code}, label: speUnits[h.Unit], exposure: float64(h.Exposure)}
	size := l.element.size()
	l.stride = int(h.Width) * int(h.Height) * size

	// Many programs leave the table of regions stale, so it counts only if it adds up to the frame.
	total, across := 0, 0
	for _, r := range h.Region[:min(max(0, int(h.Regions)), len(h.Region))] {
		width, height := r.X.length(), r.Y.length()
		region := sensorRegion{offset: total, width: width, height: height, axis: h.axis(r.X)}
		if height == int(h.Height) && width < int(h.Width) && across+width <= int(h.Width) { // they stand side by side
			region = sensorRegion{width: int(h.Width), height: height, columns: ramp(width, across, 1), axis: region.axis}
		}
		l.regions = append(l.regions, region)
		total, across = total+width*height*size, across+width
	}
	if total != l.stride || len(l.regions) == 0 || len(l.regions) == 1 && l.regions[0].width != int(h.Width) {
		l.regions = []sensorRegion{{width: int(h.Width), height: int(h.Height), axis: h.axis(speSpan{1, h.Width, 1})}}
	}
	return l
}

// axis evaluates the calibration polynomial, whose pixels count from 1. They are the
// sensor's where the calibration reaches past the region, and else the region's own.
func (h *speHeader) axis(span speSpan) []float64 {
	axis := make([]float64, span.length())
	first, step := 1.0, 1.0
	if slices.Max(h.Pixels[:]) > float64(len(axis)) {
		step = float64(max(1, span.Bin))
		first = float64(span.First) + (step-1)/2
	}
	for i := range axis {
		for _, coefficient := range slices.Backward(h.Polynomial[:min(int(h.Order)+1, len(h.Polynomial))]) {
			axis[i] = axis[i]*(first+float64(i)*step) + coefficient
		}
	}
	return axis
}

func (f *speFooter) layout() frameLayout {
	code := map[string]string{"MonochromeUnsigned16": "u2", "MonochromeUnsigned32": "u4", "MonochromeFloating32": "f4"}[f.Frame.Format]
	l := frameLayout{frames: f.Frame.Count, stride: f.Frame.Stride, element: element{code: code}}
	if milliseconds, err := strconv.ParseFloat(f.Exposure, 64); err == nil {
		l.exposure = milliseconds / 1000
	}
	sensor, offset := f.sensorAxis(), 0
	for _, r := range f.Frame.Regions {
		l.regions = append(l.regions, sensorRegion{offset: offset, width: r.Width, height: r.Height, axis: f.regionAxis(sensor, r.Width, r.Calibrations)})
		offset += r.Stride
	}
	return l
}

// sensorAxis gives the wavelengths of the sensor's columns, as the frames have them.
func (f *speFooter) sensorAxis() []float64 {
	list, step := f.Calibration.Wavelengths, 1
	if f.Calibration.WithErrors != "" {
		list, step = f.Calibration.WithErrors, 2
	}
	var axis []float64
	for texts := range slices.Chunk(strings.Fields(strings.ReplaceAll(list, ",", " ")), step) {
		nm, err := strconv.ParseFloat(texts[0], 64)
		if err != nil {
			return nil
		}
		axis = append(axis, nm)
	}
	turned, mirrored := speOrientation(f.Sensor.Orientation)
	wasTurned, wasMirrored := speOrientation(f.Calibration.Orientation)
	if turned != wasTurned { // the calibration runs across the rows
		return nil
	}
	if mirrored != wasMirrored {
		slices.Reverse(axis)
	}
	return axis
}

// speOrientation reads flags such as "FlippedVertically, RotatedClockwise". Flips come
// before the turn, so after one it is the vertical flip that mirrors a row.
func speOrientation(flags string) (turned, mirrored bool) {
	if strings.Contains(flags, "Rotate") {
		return true, strings.Contains(flags, "Vertical")
	}
	return false, strings.Contains(flags, "Horizontal")
}

// regionAxis crops and bins the sensor's wavelengths to a region.
func (f *speFooter) regionAxis(sensor []float64, width int, calibrations string) []float64 {
	if len(sensor) == width {
		return sensor
	}
	for _, m := range f.Mappings {
		bin := max(1, m.Bin)
		if !slices.Contains(strings.Split(calibrations, ","), m.ID) || m.X < 0 || product(width, bin) > len(sensor)-m.X {
			continue
		}
		axis := make([]float64, width)
		fill(axis, func(i int) float64 { return stat.Mean(sensor[m.X+i*bin:][:bin], nil) })
		return axis
	}
	return nil
}
