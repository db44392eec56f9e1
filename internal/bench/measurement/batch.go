package measurement

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/h5"
)

// format is the version of a batch file. The fields of Identity and batch, and
// Identity.name, are frozen with it: a change to any of them is a new version.
const format = 1

// Identity is what makes two requests the same measurement. Every file holds it.
type Identity struct {
	Sample         string
	Command        []string
	Take           int
	Shape          []int  // of all the patterns: [n, rows, cols]
	PatternsSHA256 string `name:"patterns_sha256"` // of one byte a pixel, in order
}

func identify(r Request) Identity {
	return Identity{r.Sample, r.Program.Command, r.Take, r.Patterns.Shape, fmt.Sprintf("%x", sha256.Sum256(r.Patterns.Data))}
}

// digest hashes a list of texts, each after its length.
func digest(texts ...string) string {
	var data []byte
	for _, text := range texts {
		data = append(binary.BigEndian.AppendUint64(data, uint64(len(text))), text...)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// name is the folder that the measurement is first given.
func (id Identity) name() string {
	fields := append([]string{id.Sample, fmt.Sprint(id.Take, id.Shape), id.PatternsSHA256}, id.Command...)
	return fmt.Sprintf("%.40s_take%d_%s", unsafeInName.ReplaceAllString(id.Sample, "_"), id.Take, digest(fields...))
}

func (id Identity) equal(other Identity) bool { return id.name() == other.name() }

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
	Spectra    h5.Array[float32] `unit:"counts"`
}

// end is how many of the measurement's shots come before whatever follows the batch.
func (b *batch) end() int {
	if b.Reference {
		return b.First
	}
	return b.First + b.Spectra.Len()
}

func loadBatch(path string) (*batch, error) {
	contents, err := hdf5.Load(path)
	if err != nil {
		return nil, err
	}
	var version struct{ Format int }
	if err := hdf5.Unmarshal(contents.Datasets, &version); err != nil {
		return nil, fmt.Errorf("%s is no batch of a measurement: %w", path, err)
	}
	if version.Format != format {
		return nil, fmt.Errorf("%s has format %d, and this laseflow reads format %d: upgrade laseflow", path, version.Format, format)
	}
	var b batch
	if err := hdf5.Unmarshal(contents.Datasets, &b); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	count := b.Spectra.Len()
	if len(b.Shape) != 3 || count < 1 || b.First < 0 || b.First > b.Shape[0] || b.end() > b.Shape[0] || b.Reference && count > 1 ||
		!slices.Equal(b.Patterns.Shape, []int{count, b.Shape[1], b.Shape[2]}) || !slices.Equal(b.Spectra.Shape, []int{count, len(b.Axis)}) {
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
