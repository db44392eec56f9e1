package labfile

import (
	"bufio"
	"bytes"
	"io"
	"strings"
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
func (t *table) dataLines(text []byte) [][]byte {
	var likely, possible [][]byte
	for number := 1; len(text) > 0 && len(likely) < 4*sampleRows; number++ {
		n, content, _ := t.splitLine(text, true)
		text = text[n:]
		digits, letters := census(content[:min(len(content), 1024)])
		switch {
		case number <= t.skip || digits == 0 || content[0] == '#' || content[0] == '%':
		case t.labVIEW && isLabVIEWHeader(content):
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

var truthValues = strings.NewReplacer("True", "1", "TRUE", "1", "true", "1", "False", "0", "FALSE", "0", "false", "0")

// endsInTruths reports whether a text ends mostly in True and False, as pandas and spreadsheets save patterns.
func endsInTruths(text []byte) bool {
	end := string(text[max(0, len(text)-128):])
	return 5*len(truthValues.Replace(end)) < 3*len(end)
}

// lines scans the text from its start.
func (t *table) lines() (*bufio.Scanner, error) {
	r, err := t.open()
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, t.chunk), maxLine)
	lines.Split(t.splitLine)
	return lines, damaged(err)
}

// splitLine is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func (t *table) splitLine(text []byte, atEOF bool) (advance int, content []byte, err error) {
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
	if len(text) == 0 || !atEOF && end >= len(text)-1 {
		return 0, nil, nil
	}
	if advance, content = min(end+1, len(text)), text[:end]; bytes.HasPrefix(text[end:], []byte("\r\n")) {
		advance++
	}
	if t.truths {
		content = []byte(truthValues.Replace(string(content)))
	}
	return advance, content, nil
}
