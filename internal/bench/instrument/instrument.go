// Package instrument drives a pump and a spectrometer through the instrument protocol, version 1.
//
// An instrument is any program that answers JSON lines on its standard input and output:
//
//	→ {"op": "hello"}
//	← {"protocol": 1, "rows": 26, "cols": 30, "max_batch": 100, "saturation": 65535, "wavelengths_nm": [...]}
//	→ {"op": "measure", "patterns": [[0, 1, ...], ...]}
//	← {"spectra": [[...], ...]}   or   {"error": "why"}
//
// Its hello may also give grey "levels" and "settings", a request may set those, and a reply may hold "readings".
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
	"maps"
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
	maxLevels      = 1 << 16
	maxReadings    = 64      // that a reply has room for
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

	Levels   int                `json:"-"` // the even grey levels of the modulator, 2 or more
	Settings map[string]Setting `json:"-"`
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
	Warnings []string // of what it said that was passed over

	process  *process
	perShot  time.Duration                     // in the last batch
	slowest  time.Duration                     // the longest that a shot has taken
	settings map[string]float64                // of the last batch
	linear   bool                              // a spectrum under uniform pump has shown it
	last     struct{ request, spectra []byte } // the batch before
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
	var hello struct {
		Description
		Levels   json.RawMessage `json:"levels"`
		Settings json.RawMessage `json:"settings"`
	}
	err = process.exchange(ctx, []byte(`{"op": "hello"}`), &hello, maxPoints*numberBytes, 0)
	if err == nil {
		err = hello.check()
	}
	if err != nil {
		return nil, process.fail(ctx, err)
	}
	in.Description = hello.Description
	in.Levels = in.readLevels(hello.Levels)
	in.Settings = in.readSettings(hello.Settings)
	return in, nil
}

// Shots are an instrument's answer to one request.
type Shots struct {
	Pumps      []pattern.Pump       // as they were shown, in the instrument's grey levels
	Spectra    [][]float32          // in counts
	Conditions map[string][]float64 // each setting and reading, in each shot
}

// Measure takes a shot with each pump, of which there are 1 to Batch, under some settings. A pump of one
// pixel lights the whole grid. If ctx ends meanwhile, the instrument has a few seconds to finish, and the shots are returned all the
// same: they have been fired.
func (in *Instrument) Measure(ctx context.Context, pumps []pattern.Pump, settings map[string]float64) (Shots, error) {
	if err := ctx.Err(); err != nil {
		return Shots{}, in.process.fail(ctx, err)
	}
	shots, err := in.measure(ctx, pumps, settings)
	if err != nil {
		return Shots{}, in.process.fail(ctx, err)
	}
	return shots, nil
}

func (in *Instrument) measure(ctx context.Context, pumps []pattern.Pump, settings map[string]float64) (Shots, error) {
	shown, err := in.shown(pumps)
	if err != nil {
		return Shots{}, err
	}
	request, err := in.encode(shown, settings)
	if err != nil {
		return Shots{}, err
	}
	var reply struct {
		Spectra  json.RawMessage `json:"spectra"`
		Readings json.RawMessage `json:"readings"`
	}
	pace := in.perShot
	if !maps.Equal(settings, in.settings) { // the exposure may be longer than in the last batch
		pace = in.slowest
	}
	shots, start := len(pumps), time.Now()
	size := shots * (len(in.Wavelengths) + maxReadings) * numberBytes
	if err := in.process.exchange(ctx, request, &reply, size, slowdown*time.Duration(shots)*pace); err != nil {
		return Shots{}, err
	}
	in.perShot = time.Since(start) / time.Duration(shots)
	in.slowest = max(in.slowest, in.perShot)
	in.settings = settings

	spectra, err := in.readSpectra(request, reply.Spectra, shown)
	if err != nil {
		return Shots{}, err
	}
	return Shots{Pumps: shown, Spectra: spectra, Conditions: in.readConditions(settings, reply.Readings, shots)}, nil
}

func (in *Instrument) readSpectra(request []byte, field json.RawMessage, pumps []pattern.Pump) ([][]float32, error) {
	if field == nil {
		return nil, errors.New(`its reply has neither "spectra" nor "error"`)
	}
	if bytes.Contains(field, []byte("null")) { // which would decode as a count of 0
		return nil, errors.New(`its "spectra" hold null where numbers belong`)
	}
	var spectra [][]float32
	if err := json.Unmarshal(field, &spectra); err != nil {
		return nil, fmt.Errorf(`its "spectra" are not lists of numbers: %w`, err)
	}
	// A second copy of a reply may arrive only after the next request, and would put every later batch out of step.
	varied := slices.ContainsFunc(spectra, func(s []float32) bool { return !slices.Equal(s, spectra[0]) })
	if varied && bytes.Equal(field, in.last.spectra) && !bytes.Equal(request, in.last.request) {
		return nil, errors.New("it wrote the same spectra again after its reply: standard output is for one line a request")
	}
	in.last.request, in.last.spectra = request, field
	if len(spectra) != len(pumps) {
		return nil, fmt.Errorf("it returned %d spectra for %d patterns", len(spectra), len(pumps))
	}
	points := len(in.Wavelengths)
	if i := slices.IndexFunc(spectra, func(s []float32) bool { return len(s) != points }); i >= 0 {
		return nil, fmt.Errorf("it returned a spectrum of %d points, but its hello gave %d wavelengths", len(spectra[i]), points)
	}
	if i := slices.IndexFunc(pumps, func(p pattern.Pump) bool { return p.Mean() == 1 }); i >= 0 && !in.linear {
		if decibel.Likely(spectra[i]) {
			return nil, errors.New("its spectra seem to be in dB or dBm, since most values lie below -10 and none above 60: return linear power, 10 ** (level / 10)")
		}
		in.linear = true
	}
	return spectra, nil
}

// shown rounds pumps to the instrument's grey levels.
func (in *Instrument) shown(pumps []pattern.Pump) ([]pattern.Pump, error) {
	if len(pumps) < 1 || len(pumps) > in.Batch() {
		return nil, fmt.Errorf("it takes 1 to %d patterns at once, not %d", in.Batch(), len(pumps))
	}
	shown := make([]pattern.Pump, len(pumps))
	for i, pump := range pumps {
		if pump.Len() != in.Rows*in.Cols && pump.Len() != 1 {
			return nil, fmt.Errorf("it takes patterns of %d×%d values, not of %d", in.Rows, in.Cols, pump.Len())
		}
		if pump.IsGrey() && in.Levels == 2 {
			return nil, errors.New("it takes patterns of 0 and 1, and no grey levels")
		}
		shown[i] = pump.Rounded(in.Levels)
	}
	return shown, nil
}

func (in *Instrument) encode(pumps []pattern.Pump, settings map[string]float64) ([]byte, error) {
	for name, value := range settings {
		if err := in.CheckSetting(name, value); err != nil {
			return nil, err
		}
	}
	patterns := make([][]float32, len(pumps))
	for i, pump := range pumps {
		patterns[i] = pump.Over(in.Rows * in.Cols).Levels()
	}
	return json.Marshal(struct {
		Op       string             `json:"op"`
		Patterns [][]float32        `json:"patterns"` // 0 and 1 are written without a point
		Settings map[string]float64 `json:"settings,omitempty"`
	}{"measure", patterns, settings})
}

// Close ends the instrument's input, waits for it to shut down, and reports if it
// did not do so cleanly. One that lingers is terminated. Close may be called again.
func (in *Instrument) Close() error {
	if err := in.process.stop(); err != nil {
		return in.process.explain(err)
	}
	return nil
}
