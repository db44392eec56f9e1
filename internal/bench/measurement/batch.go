package measurement

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/lazy"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// The versions of a batch file. A reader of the first would take a record with settings for one without.
const (
	plainFormat = 1 // binary patterns, no setting asked for, and no fault
	fullFormat  = 2
)

// digest hashes a list of texts, each after its length.
func digest(texts ...string) string {
	var data []byte
	for _, text := range texts {
		data = append(binary.BigEndian.AppendUint64(data, uint64(len(text))), text...)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

var unsafeInName = lazy.Regexp(`[^A-Za-z0-9]+`)

// batch is one reply of the instrument, and one file.
type batch struct {
	Identity
	Format     int
	Time       string    // when it arrived, in RFC 3339
	Simulated  bool      // the instrument is a virtual one
	Axis       []float64 `unit:"nm"`
	Saturation float64   `unit:"counts"`
	First      int       // how many of the measurement's shots come before it
	Reference  bool      // it is one spectrum under uniform pump, and none of the shots
	Patterns   h5.Array[uint8]
	Grey       h5.Array[float32]    `name:"patterns" instead:""` // as they were shown
	Spectra    h5.Array[float32]    `unit:"counts"`
	Conditions map[string][]float64 `added:""` // each setting and reading, in each shot
	Ranges     map[string]Range     `added:""` // of the instrument's settings

	// Where a sweep's patterns have grown in number, EarlierPasses holds how many there were each time before.
	EarlierPasses []int `added:""`

	// A file with a Fault holds no new shots. It says that those in the files from number Withdraws up to itself do not count.
	Fault     string `added:""`
	Withdraws int    `added:""`

	number int `name:"-"` // of its file
}

// Range is the values that an instrument allows for a setting.
type Range struct {
	Min, Max float64
	Unit     string
}

// arrival is when the batch came.
func (b *batch) arrival() time.Time {
	arrived, _ := time.Parse(time.RFC3339Nano, b.Time) // laseflow wrote it, under a checksum
	return arrived
}

// pumps gives what was shown in each shot.
func (b *batch) pumps() []pattern.Pump {
	if b.Grey.Len() > 0 {
		return pattern.GreyPumps(b.Grey.Rows())
	}
	return pattern.Pumps(b.Patterns.Rows())
}

// hold fills in the shots of a batch that has its identity.
func (b *batch) hold(shots instrument.Shots, d instrument.Description) {
	b.Axis, b.Saturation = d.Wavelengths, d.Saturation
	if len(d.Settings) > 0 { // as it reads from a file
		b.Ranges = map[string]Range{}
	}
	for name, setting := range d.Settings {
		b.Ranges[name] = Range{setting.Min, setting.Max, setting.Unit}
	}

	b.Format = plainFormat
	b.Spectra = h5.Stack(shots.Spectra, len(b.Axis))
	b.Conditions = shots.Conditions
	if patterns, err := pattern.Binaries(shots.Pumps); err == nil {
		b.Patterns = h5.Stack(pattern.Bytes(patterns), b.Shape[1:]...)
	} else {
		b.Grey = h5.Stack(pattern.Levels(shots.Pumps), b.Shape[1:]...)
	}
	if b.Grey.Len() > 0 || b.hasSettings() {
		b.Format = fullFormat
	}
}

// isConsistent reports whether the batch's datasets have the shapes that they should.
func (b *batch) isConsistent() bool {
	count := b.Spectra.Len()
	if len(b.Shape) != 3 || count < 1 || b.Reference && count > 1 {
		return false
	}
	for _, values := range b.Conditions {
		if len(values) != count {
			return false
		}
	}
	patterns := []int{count, b.Shape[1], b.Shape[2]}
	hasPatterns := slices.Equal(b.Patterns.Shape, patterns) || slices.Equal(b.Grey.Shape, patterns)
	isWithin := b.First >= 0 && b.First <= b.Shape[0] && b.end() <= b.Shape[0]
	return hasPatterns && isWithin && slices.Equal(b.Spectra.Shape, []int{count, len(b.Axis)})
}

// end is how many of the measurement's shots come before whatever follows the batch.
func (b *batch) end() int {
	if b.Reference {
		return b.First
	}
	return b.First + b.Spectra.Len()
}

// setAside moves the batch's arrays into the context's space, so that a long measurement does not fill the memory.
func (b *batch) setAside(ctx context.Context) error {
	spectra, spectraErr := spill.Clone(ctx, b.Spectra.Data)
	patterns, patternsErr := spill.Clone(ctx, b.Patterns.Data)
	grey, greyErr := spill.Clone(ctx, b.Grey.Data)
	if err := cmp.Or(spectraErr, patternsErr, greyErr); err != nil {
		return err
	}
	b.Spectra.Data, b.Patterns.Data, b.Grey.Data = spectra, patterns, grey
	return nil
}

// loadBatch reads a batch onto the heap.
func loadBatch(path string) (*batch, error) {
	contents, err := hdf5.Load(path)
	if err != nil {
		return nil, err
	}
	var version struct{ Format int }
	if err := hdf5.Unmarshal(contents.Datasets, &version); err != nil {
		return nil, fmt.Errorf("%s is no batch of a measurement: %w", path, err)
	}
	if version.Format != plainFormat && version.Format != fullFormat {
		return nil, fmt.Errorf("%s has format %d, and this laseflow reads up to format %d: upgrade laseflow", path, version.Format, fullFormat)
	}
	b := batch{number: number(path)}
	if err := hdf5.Unmarshal(contents.Datasets, &b); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !b.isConsistent() {
		return nil, fmt.Errorf("%s: %w: its shapes disagree", path, hdf5.ErrDamaged)
	}
	return &b, nil
}

// save makes the batch durable, whole and read-only. It never replaces a file.
func (b *batch) save(path string) error {
	datasets, err := hdf5.Marshal(b)
	if err != nil {
		return err
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return hdf5.Create(path, hdf5.Contents{Datasets: datasets})
}

// makeFolder sees that a folder exists, and will after a power cut.
func makeFolder(path string) error {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	atomicfile.SyncFolder(filepath.Dir(path))
	return nil
}
