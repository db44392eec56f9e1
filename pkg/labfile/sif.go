package labfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/internal/lazy"
)

// An Andor SIF file is a header of lines, and then the frames as 32-bit floats. Andor does not
// publish the format, and each version of Solis adds lines. So the header is read from its end,
// which public readers such as sif_parser find the same in all versions:
//
//	529.938 0.0617 -2.28e-07 -5.07e-11    the polynomial of the x axis; those of y and z follow
//	…
//	10                                    the length of each of three labels, and that label
//	Wavelength6
//	Counts12
//	Pixel number65541 1 1024 1024 1 20 1 20480 1024
//	                                      the sensor's corners, frames, regions, values in all and in a frame
//	65538 1 1024 1024 1 1024 1 0          a region: left, top, right, bottom, vertical and horizontal binning
//	0                                     a time stamp for each frame
//
// Any background and reference follow the signal, and are not read.
const (
	sifMagic      = "Andor Technology Multi-Channel File\n"
	sifHeaderRoom = 1 << 20
)

var (
	sifLabels      = lazy.Regexp(`\n(\d{1,3})\n([^\n]*)\n[^\n]*\n[^\n]*?655\d\d(?: -?\d+){4} (\d+) (\d+) (\d+) (\d+) *\n`)
	sifPolynomials = lazy.Regexp(`(?m)^(` + sifCubic + `)\n` + sifCubic + `\n` + sifCubic + `$`)
	// sifSensor is the line with the sensor's width and height, and the length of the file's name.
	sifSensor = lazy.Regexp(`\n (\d+) \d+ \d+\n`)
	// sifSpectrograph is the line with the wavelength to which the spectrograph was set.
	sifSpectrograph = lazy.Regexp(`\n655\d\d [01] [01] (\d+(?:\.\d+)?) `)
	// sifExposure is the third line as far as the exposure in seconds, which follows the sensor's temperature, ten bytes and a number.
	sifExposure = lazy.Regexp(`\A.*\n.*\n655\d\d(?: \S+){5} (?s:.{10})\S+ ([-+.\de]+) `)

	errSIFHeader = errors.New("the SIF header is truncated, damaged or of an unknown version; export the file from Solis as ASCII")
)

const sifCubic = `[-+.\deE]+ [-+.\deE]+ [-+.\deE]+ [-+.\deE]+ *`

func readSIF(src *io.SectionReader) ([]part, error) {
	head, at := findSIFLabels(src)
	if at == nil {
		return nil, errSIFHeader
	}
	field := func(i int) []byte { return head[at[2*i]:at[2*i+1]] }
	number := func(i int) int {
		n, _ := strconv.Atoi(string(field(i))) // one that is too large fails the checks below
		return n
	}
	xLabel := field(2)[:min(number(1), len(field(2)))]
	frames, regions, inAll, inFrame := number(3), number(4), number(5), number(6)
	calibration := readSIFCalibration(head[:at[0]+1], labelOf(string(xLabel)))

	rest := sifLines{Reader: bufio.NewReader(from(src, int64(at[1]))), offset: int64(at[1])}
	layout := frameLayout{frames: frames, element: element{code: "f4"}}
	if stated := sifExposure().FindSubmatch(head); stated != nil {
		layout.exposure, _ = strconv.ParseFloat(string(stated[1]), 64) // what is no number states none
	}
	for range min(regions, maxLength) {
		var version, left, top, right, bottom, verticalBin, bin int
		_, err := fmt.Sscan(rest.next(), &version, &left, &top, &right, &bottom, &verticalBin, &bin)
		width, height := (right-left+1)/max(1, bin), (top-bottom+1)/max(1, verticalBin)
		if err != nil || min(width, height) < 1 || max(width, height) > maxLength {
			return nil, errSIFHeader
		}
		layout.regions = append(layout.regions, sensorRegion{offset: layout.stride, width: width, height: height, axis: calibration.axis(left, bin, width)})
		layout.stride += width * height * layout.element.size()
	}
	if inFrame == 0 || layout.stride != inFrame*layout.element.size() || product(frames, inFrame) != inAll {
		return nil, errSIFHeader
	}
	if err := checkClaim([]int{frames, inFrame}, product(frames, layout.stride), src.Size()-rest.offset); err != nil {
		return nil, err
	}
	if !rest.skipTimeStamps(frames) || !endsFrames(src, rest.offset+int64(frames*layout.stride)) {
		return nil, errSIFHeader
	}
	return layout.parts(from(src, rest.offset))
}

// findSIFLabels returns the start of the file, and the places of sifLabels' groups in it.
func findSIFLabels(src *io.SectionReader) (head []byte, at []int) {
	for _, room := range []int64{8 << 10, sifHeaderRoom} { // the first is enough without long notes
		head, _ = io.ReadAll(io.NewSectionReader(src, 0, room)) // a short one has no labels
		if at = sifLabels().FindSubmatchIndex(head); at != nil {
			break
		}
	}
	return head, at
}

// sifLines reads the lines before the frames, and keeps their end.
type sifLines struct {
	*bufio.Reader
	offset int64
}

func (l *sifLines) next() string {
	line, _ := l.ReadSlice('\n') // what is no line is no number either
	l.offset += int64(len(line))
	return string(line)
}

func (l *sifLines) skipNumbers(count int) bool {
	for count > 0 {
		line := l.next()
		if line == "\n" {
			continue
		}
		if _, err := strconv.ParseFloat(strings.TrimSpace(line), 64); err != nil {
			return false
		}
		count--
	}
	return true
}

// skipTimeStamps goes on to the frames. Newer versions add a flag, which is 1 where a second number follows for each frame.
func (l *sifLines) skipTimeStamps(frames int) bool {
	if !l.skipNumbers(frames) {
		return false
	}
	flag, _ := l.Peek(2)
	switch string(flag) {
	case "0\n":
		return l.skipNumbers(1)
	case "1\n":
		return l.skipNumbers(1 + frames)
	}
	return true
}

// endsFrames reports whether the file ends at an offset or goes on with a line, as it does after the last frame.
// If it does neither, the frames do not start where they were thought to.
func endsFrames(src *io.SectionReader, offset int64) bool {
	var next [2]byte
	n, _ := src.ReadAt(next[:], offset)
	return len(bytes.Trim(next[:n], "0123456789 \r\n")) == 0
}

// A sifCalibration gives the x axis as a cubic in the pixel's number, counted from 1.
type sifCalibration struct {
	coefficients []float64 // nil without a calibration
	isWavelength bool      // by its label
	centre       float64   // the spectrograph's setting in nm; 0 where unknown
	sensorWidth  int
}

func readSIFCalibration(head []byte, label axisLabel) sifCalibration {
	c := sifCalibration{isWavelength: label.quantity == wavelength}
	// Step and glue keeps one for each frame among the notes, so no axis holds for all.
	if bytes.Contains(head, []byte("Calibration data for frame 2")) {
		return c
	}
	if all := sifPolynomials().FindAllSubmatch(head, -1); all != nil {
		for text := range bytes.FieldsSeq(all[len(all)-1][1]) {
			coefficient, _ := strconv.ParseFloat(string(text), 64)
			c.coefficients = append(c.coefficients, coefficient)
		}
	}
	sensor := sifSensor().FindSubmatchIndex(head)
	if sensor == nil {
		return c
	}
	c.sensorWidth, _ = strconv.Atoi(string(head[sensor[2]:sensor[3]]))
	if match := sifSpectrograph().FindSubmatch(head[sensor[1]:]); match != nil {
		c.centre, _ = strconv.ParseFloat(string(match[1]), 64)
	}
	return c
}

func (c sifCalibration) at(pixel float64) float64 {
	value := 0.0
	for _, coefficient := range slices.Backward(c.coefficients) {
		value = value*pixel + coefficient
	}
	return value
}

// axis gives the wavelengths of a region, or nil. The file does not say whether the cubic counts the
// sensor's pixels or the region's own, nor whether it gives nm under another label. Where that
// matters, the cubic must give the spectrograph's setting at the middle of the sensor.
func (c sifCalibration) axis(left, bin, width int) []float64 {
	if c.coefficients == nil {
		return nil
	}
	firstOnSensor := float64(left) + float64(bin-1)/2
	middle := float64(c.sensorWidth+1) / 2
	missOnSensor := math.Abs(c.at(middle) - c.centre)
	missInRegion := math.Abs(c.at(1+(middle-firstOnSensor)/float64(bin)) - c.centre)
	const leeway = 10 // pixels, for the offsets of the detector and the grating
	isCentred := c.centre > 0 && min(missOnSensor, missInRegion) < leeway*math.Abs(c.at(middle+1)-c.at(middle))
	isWholeSensor := left == 1 && bin == 1
	isPlainAxis := isWholeSensor && c.isWavelength
	if !isCentred && !isPlainAxis {
		return nil
	}
	axis := make([]float64, width)
	if missInRegion < missOnSensor {
		fill(axis, func(i int) float64 { return c.at(float64(1 + i)) })
	} else {
		fill(axis, func(i int) float64 { return c.at(firstOnSensor + float64(i*bin)) })
	}
	return axis
}
