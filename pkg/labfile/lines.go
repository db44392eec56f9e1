package labfile

import (
	"bytes"
	"io"
)

// filling is a reader without short reads. After each one, a bufio.Scanner would
// search its line again from the start, and a line may be megabytes long.
type filling struct{ io.Reader }

func (f filling) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = f.Reader.Read(p[n:])
		n += more
	}
	return n, err
}

// dataLines picks the lines with more digits than letters or, failing that, with any digits.
func dataLines(text []byte, skip int) [][]byte {
	var likely, possible [][]byte
	for number := 1; len(text) > 0 && len(likely) < 4*sampleRows; number++ {
		n, content, _ := splitLine(text, true)
		text = text[n:]
		digits, letters := census(content[:min(len(content), 1024)])
		switch {
		case number <= skip || digits == 0 || content[0] == '#' || content[0] == '%':
		case digits > letters:
			likely = append(likely, content)
		case len(possible) < sampleRows:
			possible = append(possible, content)
		}
	}
	if len(likely) == 0 {
		return possible
	}
	return likely
}

// splitLine is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func splitLine(text []byte, atEOF bool) (advance int, content []byte, err error) {
	end := len(text)
	for at := 0; at < end; at += 128 { // in pieces, so that neither search runs far past the other's hit
		piece := text[at:min(at+128, end)]
		if i := bytes.IndexByte(piece, '\n'); i >= 0 {
			piece, end = piece[:i], at+i
		}
		if i := bytes.IndexByte(piece, '\r'); i >= 0 {
			end = at + i
		}
	}
	switch {
	case len(text) == 0 || !atEOF && end >= len(text)-1:
		return 0, nil, nil
	case bytes.HasPrefix(text[end:], []byte("\r\n")):
		return end + 2, text[:end], nil
	}
	return min(end+1, len(text)), text[:end], nil
}
