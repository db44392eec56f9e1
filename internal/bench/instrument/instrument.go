// Package instrument drives a pump and a spectrometer through the instrument protocol, version 1.
//
// An instrument is any program that answers JSON lines on its standard input and output:
//
//	→ {"op": "hello"}
//	← {"protocol": 1, "rows": 26, "cols": 30, "max_batch": 100, "saturation": 65535, "wavelengths_nm": [...]}
//	→ {"op": "measure", "patterns": [[0, 1, ...], ...]}
//	← {"spectra": [[...], ...]}   or   {"error": "why"}
//
// Its standard error is its log, and the end of its input tells it to shut down.
// Nothing that it says is trusted: every reply has a deadline, a length limit and a shape.
package instrument

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/laseflow/laseflow/internal/decibel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// protocolVersion is the version of the protocol that this package speaks.
const protocolVersion = 1

// Bridge is the source of a Python instrument with two functions left to fill in.
//
//go:embed bridge.py
var Bridge string

const (
	maxPixels      = 1 << 24
	maxPoints      = 1 << 20
	maxShots       = 1000    // in a batch, which is what a crash can lose
	maxBatchValues = 1 << 24 // of a batch's patterns, and of its spectra
	numberBytes    = 32      // room for one number in JSON
	slowdown       = 3       // how much slower than the last a batch may be before the time-out starts to count
)

// Description is what an instrument says of itself.
type Description struct {
	Protocol    int       `json:"protocol"`
	Rows        int       `json:"rows"`
	Cols        int       `json:"cols"`
	MaxBatch    int       `json:"max_batch"`
	Saturation  float64   `json:"saturation"`     // in counts; 0 where unknown
	Wavelengths []float64 `json:"wavelengths_nm"` // ascending or descending
}

// Batch is the most patterns to measure at once.
func (d Description) Batch() int {
	return min(d.MaxBatch, maxShots, maxBatchValues/max(d.Rows*d.Cols, len(d.Wavelengths)))
}

func (d Description) check() error {
	switch points := len(d.Wavelengths); {
	case d.Protocol != protocolVersion:
		return fmt.Errorf(`its hello gives "protocol" as %d, but laseflow speaks version %d`, d.Protocol, protocolVersion)
	case d.Rows < 1 || d.Cols < 1 || d.Rows > maxPixels/d.Cols:
		return fmt.Errorf(`its hello gives "rows" as %d and "cols" as %d, but a grid has 1 to %d pixels`, d.Rows, d.Cols, maxPixels)
	case d.MaxBatch < 1:
		return fmt.Errorf(`its hello gives "max_batch" as %d, but that is at least 1`, d.MaxBatch)
	case d.Saturation < 0:
		return fmt.Errorf(`its hello gives "saturation" as %g, but that is the detector's highest count, or 0`, d.Saturation)
	case points < 2 || points > maxPoints:
		return fmt.Errorf(`its hello gives %d "wavelengths_nm", but a spectrum has 2 to %d points`, points, maxPoints)
	}
	axis := d.Wavelengths
	for i, wavelength := range axis {
		if wavelength <= 0 || i > 0 && (wavelength-axis[i-1])*(axis[1]-axis[0]) <= 0 {
			return fmt.Errorf(`its hello gives %g at index %d of "wavelengths_nm", but those are positive and rise or fall throughout`, wavelength, i)
		}
	}
	return nil
}

// Instrument is a running instrument. After an error it has been shut down.
type Instrument struct {
	Description
	process *process
	perShot time.Duration                     // in the last batch
	linear  bool                              // a spectrum under uniform pump has shown it
	last    struct{ request, spectra []byte } // the batch before
}

// Start runs the program and greets it. The caller closes it.
func (p Program) Start(ctx context.Context) (*Instrument, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	process, err := p.launch()
	if err != nil {
		return nil, err
	}
	in := &Instrument{process: process}
	err = process.exchange(ctx, []byte(`{"op": "hello"}`), &in.Description, maxPoints*numberBytes, 0)
	if err == nil {
		err = in.check()
	}
	if err != nil {
		return nil, process.fail(ctx, err)
	}
	return in, nil
}

// Measure returns a spectrum for each pattern, of which there are 1 to Batch, each
// row-major. If ctx ends meanwhile, the instrument has a few seconds to finish, and
// the spectra are returned all the same: their shots have been fired.
func (in *Instrument) Measure(ctx context.Context, patterns []pattern.Binary) ([][]float32, error) {
	if err := ctx.Err(); err != nil {
		return nil, in.process.fail(ctx, err)
	}
	spectra, err := in.measure(ctx, patterns)
	if err != nil {
		return nil, in.process.fail(ctx, err)
	}
	return spectra, nil
}

func (in *Instrument) measure(ctx context.Context, patterns []pattern.Binary) ([][]float32, error) {
	request, err := in.encode(patterns)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Spectra json.RawMessage `json:"spectra"`
	}
	shots, points, start := len(patterns), len(in.Wavelengths), time.Now()
	if err := in.process.exchange(ctx, request, &reply, shots*points*numberBytes, slowdown*time.Duration(shots)*in.perShot); err != nil {
		return nil, err
	}
	in.perShot = time.Since(start) / time.Duration(shots)

	if reply.Spectra == nil {
		return nil, errors.New(`its reply has neither "spectra" nor "error"`)
	}
	if bytes.Contains(reply.Spectra, []byte("null")) { // which would decode as a count of 0
		return nil, errors.New(`its "spectra" hold null where numbers belong`)
	}
	var spectra [][]float32
	if err := json.Unmarshal(reply.Spectra, &spectra); err != nil {
		return nil, fmt.Errorf(`its "spectra" are not lists of numbers: %w`, err)
	}
	// A second copy of a reply may arrive only after the next request, and would put every later batch out of step.
	varied := slices.ContainsFunc(spectra, func(s []float32) bool { return !slices.Equal(s, spectra[0]) })
	if varied && bytes.Equal(reply.Spectra, in.last.spectra) && !bytes.Equal(request, in.last.request) {
		return nil, errors.New("it wrote the same spectra again after its reply: standard output is for one line a request")
	}
	in.last.request, in.last.spectra = request, reply.Spectra
	if len(spectra) != shots {
		return nil, fmt.Errorf("it returned %d spectra for %d patterns", len(spectra), shots)
	}
	if i := slices.IndexFunc(spectra, func(s []float32) bool { return len(s) != points }); i >= 0 {
		return nil, fmt.Errorf("it returned a spectrum of %d points, but its hello gave %d wavelengths", len(spectra[i]), points)
	}
	if i := slices.IndexFunc(patterns, func(p pattern.Binary) bool { return !slices.Contains(p, 0) }); i >= 0 && !in.linear {
		if in.linear = !decibel.Likely(spectra[i]); !in.linear {
			return nil, errors.New("its spectra seem to be in dB or dBm, since most values lie below -10 and none above 60: return linear power, 10 ** (level / 10)")
		}
	}
	return spectra, nil
}

func (in *Instrument) encode(patterns []pattern.Binary) ([]byte, error) {
	if len(patterns) < 1 || len(patterns) > in.Batch() {
		return nil, fmt.Errorf("it takes 1 to %d patterns at once, not %d", in.Batch(), len(patterns))
	}
	numbers := make([][]uint16, len(patterns)) // bytes would be encoded as base 64
	for i, pixels := range patterns {
		if len(pixels) != in.Rows*in.Cols || slices.Max(pixels) > 1 {
			return nil, fmt.Errorf("it takes patterns of %d×%d values, each 0 or 1", in.Rows, in.Cols)
		}
		for _, pixel := range pixels {
			numbers[i] = append(numbers[i], uint16(pixel))
		}
	}
	return json.Marshal(struct {
		Op       string     `json:"op"`
		Patterns [][]uint16 `json:"patterns"`
	}{"measure", numbers})
}

// Close ends the instrument's input, waits for it to shut down, and reports if it
// did not do so cleanly. One that lingers is terminated. Close may be called again.
func (in *Instrument) Close() error {
	if err := in.process.stop(); err != nil {
		return in.process.explain(err)
	}
	return nil
}
