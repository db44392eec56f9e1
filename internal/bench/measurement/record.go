// Package measurement keeps the shots of real instruments, which cost hours, bleach
// the sample and cannot be computed again.
//
// A measurement is a folder of numbered HDF5 files, one for each reply of the
// instrument, in the order in which they came. A file appears whole or not at all,
// carries a checksum, and is never rewritten or removed. There is no other state:
// what a measurement still lacks is worked out from its files.
//
// Drift is known only at the references, so shots count in stretches: an unbroken
// run of shots from one reference to the next. Damage costs the stretch that it is in.
// Shots from an instrument that has failed are withdrawn by a later file that says so.
package measurement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/internal/align"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Shots are the intact shots of a measurement, in the order of its patterns.
type Shots struct {
	Rows, Cols     int
	Pumps          []pattern.Pump       // as they were shown
	Settings       map[string]float64   // that were asked for, as in a [Request]
	Ranges         map[string]Range     // of the instrument's settings
	Conditions     map[string][]float64 // each setting and reading, in each shot; NaN where a batch lacks it
	Spectra        h5.Array[float32]    // [n, points]
	Axis           []float64            // nm, as the instrument gave it
	References     h5.Array[float32]    // [r, points], under uniform pump
	ReferenceShots []int                // the shots before each; a count comes twice where work was resumed there
	Saturation     float64
	Simulated      bool
	Warnings       []string
}

// record is what a measurement's files hold.
type record struct {
	batches []*batch // those that are intact and not withdrawn, in the order in which they came
	newest  *batch   // of the intact files
	damage  []error
	last    int // the highest number of a file, intact or not
}

// number is a batch file's place in its measurement, or 0 for any other file.
func number(path string) int {
	digits, isHDF5 := strings.CutSuffix(filepath.Base(path), ".h5")
	if n, err := strconv.Atoi(digits); isHDF5 && err == nil && n > 0 {
		return n
	}
	return 0
}

// batchFiles keeps the batches among some files, in order.
func batchFiles(files []string) []string {
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool { return number(path) == 0 })
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	return files
}

// list gives the paths in a folder, which need not exist.
func list(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(folder, entry.Name())
	}
	return paths, err
}

func loadFolder(ctx context.Context, folder string) (*record, error) {
	files, err := list(folder)
	if err != nil {
		return nil, err
	}
	r := &record{}
	return r, r.extend(ctx, files)
}

// extend reads the batches among some files, which come after those that the record has.
func (r *record) extend(ctx context.Context, files []string) error {
	files = batchFiles(files)
	batches, faults := make([]*batch, len(files)), make([]error, len(files))
	err := parallel.For(ctx, len(files), func(i int) error {
		batches[i], faults[i] = loadBatch(files[i])
		if faults[i] != nil {
			return nil
		}
		return batches[i].setAside(ctx)
	})
	if err != nil {
		return err
	}
	for i, path := range files {
		r.last = number(path)
		switch b, err := batches[i], faults[i]; {
		case errors.Is(err, hdf5.ErrDamaged):
			r.damage = append(r.damage, err)
		case err != nil:
			return err
		case len(r.batches) > 0 && (!b.equal(r.batches[0].Identity) || !sameAxis(b.Axis, r.batches[0].Axis)):
			return fmt.Errorf("%s belongs to another measurement than the files before it: give each measurement a folder of its own", path)
		default:
			r.accept(b)
		}
	}
	return nil
}

// accept takes an intact file as the record's newest.
func (r *record) accept(b *batch) {
	r.newest = b
	if b.Fault == "" {
		r.batches = append(r.batches, b)
		return
	}
	r.batches = slices.DeleteFunc(r.batches, func(earlier *batch) bool { return earlier.number >= b.Withdraws })
}

// Read returns what is intact of the measurement that has the given files, with a
// warning if that is not all of it.
func Read(ctx context.Context, files []string) (Shots, error) {
	r := &record{}
	if err := r.extend(ctx, files); err != nil {
		return Shots{}, err
	}
	stretches := r.stretches()
	if len(stretches) == 0 {
		return Shots{}, errors.Join(append(r.damage, errors.New("there are no intact shots: name one measurement's folder, which holds 000001.h5 and so on"))...)
	}
	shots, err := r.shots(ctx, stretches)
	if err != nil {
		return Shots{}, err
	}
	if have, want := shots.Spectra.Len(), r.batches[0].Shape[0]; have < want {
		shots.Warnings = append(shots.Warnings, fmt.Sprintf("the measurement holds %d intact shots of the %d that were asked for", have, want))
	}
	if slices.ContainsFunc(stretches, stretch.open) {
		shots.Warnings = append(shots.Warnings, "the measurement was cut off before a reference, so the drift of its last shots is unknown")
	}
	return shots, nil
}

// shots joins stretches, of which there is at least one.
func (r *record) shots(ctx context.Context, stretches []stretch) (Shots, error) {
	first := r.batches[0]
	shots := Shots{
		Rows: first.Shape[1], Cols: first.Shape[2], Axis: first.Axis, Saturation: first.Saturation,
		Settings: first.Settings, Ranges: r.batches[len(r.batches)-1].Ranges,
	}
	var fired []*batch
	var spectra, references [][]float32
	var previous *batch
	for _, b := range slices.Concat(stretches...) {
		switch {
		case b == previous: // one reference closes a stretch and opens the next
		case b.Reference:
			references = append(references, b.Spectra.Data)
			shots.ReferenceShots = append(shots.ReferenceShots, len(spectra))
		default:
			fired = append(fired, b)
			shots.Pumps = append(shots.Pumps, b.pumps()...)
			spectra = append(spectra, b.Spectra.Rows()...)
		}
		shots.Simulated = shots.Simulated || b.Simulated
		previous = b
	}
	shots.Conditions = align.JoinConditions(fired, func(b *batch) (map[string][]float64, int) { return b.Conditions, b.Spectra.Len() })
	counts, err := spill.Make[float32](ctx, len(spectra)*len(first.Axis))
	if err != nil {
		return Shots{}, err
	}
	shots.Spectra = h5.Array[float32]{Shape: []int{len(spectra), len(first.Axis)}, Data: counts}
	for i, spectrum := range spectra {
		copy(shots.Spectra.Row(i), spectrum)
	}
	shots.References = h5.Stack(references, len(first.Axis))
	for _, damage := range r.damage {
		shots.Warnings = append(shots.Warnings, fmt.Sprintf("%v; the file is kept, and not used", damage))
	}
	return shots, nil
}
