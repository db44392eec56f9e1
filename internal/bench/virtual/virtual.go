// Package virtual is an instrument without a laboratory: a simulated array of microrings that speaks the protocol.
//
// Its modulator has 256 levels, its settings are power and exposure, and it reads each pulse's energy.
// Its lines move with the pump and drift with age, as those of a real laser do.
package virtual

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/pattern"
)

const (
	rows, cols = 20, 24
	levels     = 256
	maxBatch   = 100
)

// Instrument says which chip lies on the table, and how.
type Instrument struct {
	Seed  int           // draws the chip and the noise
	Move  [2]float64    // how far the chip has moved, in rows and cols of the pump
	Turn  float64       // how far it has turned, in degrees anticlockwise
	Pace  time.Duration // that each shot takes, beyond its computation
	State string        // the file that keeps the chip's age from one start to the next; without it, each start has a fresh chip
}

type setting struct {
	Value float64 `json:"value"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Unit  string  `json:"unit"`
}

var settings = map[string]setting{"power": {1, 0, 2, "relative"}, "exposure": {1, 0.01, 20, "relative"}}

type request struct {
	Op       string             `json:"op"`
	Patterns [][]float32        `json:"patterns"`
	Settings map[string]float64 `json:"settings"`
}

type hello struct {
	Protocol    int                `json:"protocol"`
	Rows        int                `json:"rows"`
	Cols        int                `json:"cols"`
	MaxBatch    int                `json:"max_batch"`
	Saturation  float64            `json:"saturation"`
	Wavelengths []float64          `json:"wavelengths_nm"`
	Levels      int                `json:"levels"`
	Settings    map[string]setting `json:"settings"`
}

type shots struct {
	Spectra  [][]float32          `json:"spectra"`
	Readings map[string][]float64 `json:"readings"`
}

// table is an instrument that has been started.
type table struct {
	Instrument
	bench *laser.Bench
	age   int // the shots that the chip has taken
}

// Serve answers requests until they end.
func (in Instrument) Serve(ctx context.Context, requests io.Reader, replies io.Writer) (err error) {
	t := table{Instrument: in}
	if t.age, err = in.readAge(); err != nil {
		return err
	}
	if t.bench, err = in.setUp(); err != nil {
		return err
	}
	decoder, encoder := json.NewDecoder(requests), json.NewEncoder(replies)
	for {
		var r request
		if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("a request is not one of the instrument protocol: %w", err)
		}
		reply, err := t.answer(ctx, r)
		if err != nil {
			reply = map[string]string{"error": err.Error()}
		}
		if err := encoder.Encode(reply); err != nil {
			return err
		}
	}
}

func (in Instrument) setUp() (*laser.Bench, error) {
	array := laser.Array{
		Seed: in.Seed, Rings: 7, Diameter: 10, Spread: 0.12, RingWidth: 2, Coupling: 0.4, BandStart: 622, BandEnd: 634,
		Modes: 16, Chips: 8, Rows: rows, Cols: cols, PixelWidth: 3.6, PixelHeight: 4.2, Pump: 1, Blur: 1,
	}
	chip, err := array.Build()
	if err != nil {
		return nil, err
	}
	bench := &laser.Bench{
		Modes: chip.Modes, Seed: in.Seed, Background: 300, Jitter: 0.02, Drift: -0.03, Bleaching: 0.003,
		Effects: laser.Effects{CarrierShift: -0.05, ThermalShift: 0.05, Spontaneous: 1e-4, Partition: 0.05, CavityWidths: chip.CavityWidths(0.1)},
		Spectrometer: laser.Spectrometer{
			First: 619, Last: 637, Points: 1024, LineWidth: 0.05, Saturation: 65535, Bias: 600, ReadNoise: 6, CosmicRays: 0.02,
		},
	}
	if err := bench.Expose(0.6); err != nil {
		return nil, err
	}
	bench.Modes = array.Moved(chip, in.Move[0], in.Move[1], in.Turn).Modes
	return bench, nil
}

func (t *table) answer(ctx context.Context, r request) (any, error) {
	switch r.Op {
	case "hello":
		s := t.bench.Spectrometer
		return hello{1, rows, cols, maxBatch, s.Saturation, s.Axis(), levels, settings}, nil
	case "measure":
		return t.measure(ctx, r)
	}
	return nil, fmt.Errorf("unknown op %q", r.Op)
}

func (t *table) measure(ctx context.Context, r request) (shots, error) {
	if n := len(r.Patterns); n < 1 || n > maxBatch {
		return shots{}, fmt.Errorf("a batch holds 1 to %d patterns, not %d", maxBatch, n)
	}
	inForce, err := settle(r.Settings)
	if err != nil {
		return shots{}, err
	}
	energies := make([]float64, len(r.Patterns))
	reply := shots{Readings: map[string][]float64{"pulse_energy": energies}}
	frames := make([]laser.Frame, len(r.Patterns))
	for i, asked := range r.Patterns {
		pump, err := pattern.FromLevels(asked)
		if err != nil || pump.Len() != rows*cols {
			return shots{}, fmt.Errorf("a pattern is %d values from 0 to 1", rows*cols)
		}
		reply.Spectra = append(reply.Spectra, make([]float32, t.bench.Spectrometer.Points))
		frames[i] = laser.Frame{
			Pattern: pump.Rounded(levels), Age: t.age + i, Noise: uint64(t.age + i),
			Settings: &inForce, Spectrum: reply.Spectra[i], PulseEnergy: &energies[i],
		}
	}
	if err := t.bench.Record(ctx, frames, 1); err != nil {
		return shots{}, err
	}
	time.Sleep(time.Duration(len(frames)) * t.Pace)
	t.age += len(frames)
	return reply, t.writeAge()
}

// settle gives each setting the value that was asked for, or its own.
func settle(asked map[string]float64) (laser.Settings, error) {
	values := map[string]float64{}
	for name, s := range settings {
		values[name] = s.Value
	}
	for name, value := range asked {
		if s, known := settings[name]; !known || value < s.Min || value > s.Max {
			return laser.Settings{}, fmt.Errorf("%s cannot be %g: the hello lists the settings and their ranges", name, value)
		}
		values[name] = value
	}
	return laser.Settings{Power: values["power"], Exposure: values["exposure"]}, nil
}

func (in Instrument) readAge() (int, error) {
	text, err := os.ReadFile(in.State)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	age, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || age < 0 {
		return 0, fmt.Errorf("%s holds no count of shots: name a file of its own for the state", in.State)
	}
	return age, nil
}

func (t *table) writeAge() error {
	if t.State == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(t.State), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteCopy(t.State, fmt.Appendln(nil, t.age))
}
