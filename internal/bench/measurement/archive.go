package measurement

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/internal/take"
)

// ErrNotMeasured reports that no record answers a request, and that the instrument may not be started.
var ErrNotMeasured = errors.New("not measured yet")

// Archive is a folder of measurements.
type Archive struct {
	Dir      string
	Measure  bool                  // instruments may be started
	Session  *Session              // if not nil, the instrument stays running for the next request, which must be for the same one
	Progress func(done, total int) // if not nil, hears how many of the missing shots are in
	Notice   func(text string)     // if not nil, hears why nothing seems to happen
	Firing   func(folder string)   // if not nil, hears of the record that is about to grow

	// Used, if not nil, hears of the record that answers a request, as soon as that holds a batch.
	Used func(folder string, began time.Time) error
}

// Shots answers a request from its record, after measuring what that lacks.
func (a Archive) Shots(ctx context.Context, request Request) (Shots, error) {
	job, err := a.open(ctx, request)
	if err != nil {
		return Shots{}, err
	}
	if len(job.missing) == 0 {
		return job.answer(ctx)
	}
	if !a.Measure {
		return Shots{}, job.refusal()
	}
	held := a.Session.resume()
	if held == nil {
		unlock, err := a.lock(ctx, request.Program)
		if err != nil {
			return Shots{}, err
		}
		held = &lease{unlock: unlock}
		job, err = a.open(ctx, request) // whoever held the lock may have measured the same
		if err != nil {
			held.end()
			return Shots{}, err
		}
	}
	if len(job.missing) > 0 {
		if err := job.measure(ctx, held); err != nil {
			held.end()
			return Shots{}, err
		}
	}
	shots, err := job.answer(ctx)
	if a.Session != nil {
		a.Session.keep(held, request.Simulated)
	} else {
		shots.Warnings = append(shots.Warnings, held.end()...)
	}
	return shots, err
}

// lock waits until nothing else measures into this archive, since two commands may
// share hardware, and until the user runs this command for no other archive.
func (a Archive) lock(ctx context.Context, program instrument.Program) (unlock func(), err error) {
	if err := makeFolder(a.Dir); err != nil {
		return nil, fmt.Errorf("there is nowhere to keep the measurement: %w", err)
	}
	forWriting := flock.SetFlag(os.O_CREATE | os.O_RDWR) // without which NFS refuses an exclusive lock
	locks := []*flock.Flock{
		flock.New(filepath.Join(a.Dir, ".lock"), forWriting, flock.SetPermissions(0o666)),
		flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("laseflow-%d-%s.lock", os.Getuid(), digest(program.Command...))), forWriting),
	}
	unlock = func() {
		for _, lock := range locks {
			_ = lock.Close() // the end of the process releases it at the latest
		}
	}
	for _, lock := range locks {
		if free, err := lock.TryLock(); err == nil && !free && a.Notice != nil {
			a.Notice("waiting for the instrument, which another step or run is using")
		}
		if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
			unlock()
			return nil, fmt.Errorf("waiting for the instrument's lock, %s: %w", lock.Path(), err)
		}
	}
	return unlock, nil
}

// entry is one measurement in an archive.
type entry struct {
	Identity
	folder    string
	simulated bool
}

// entries finds a sample's measurements by what their files say, whatever their folders are called.
func (a Archive) entries(sample string) ([]entry, error) {
	folders, err := list(a.Dir)
	var found []entry
	for _, folder := range folders {
		if e, ok := a.Session.entryAt(folder); ok && e.Sample == sample {
			found = append(found, e)
		}
	}
	return found, err
}

// readEntry reports false for what cannot be read as a measurement.
func readEntry(folder string) (entry, bool) {
	files, _ := list(folder)
	for _, path := range batchFiles(files) {
		if b, err := loadBatch(path); err == nil {
			return entry{b.Identity, folder, b.Simulated}, true
		}
	}
	return entry{}, false
}

// open finds a request's record, and what that lacks.
func (a Archive) open(ctx context.Context, request Request) (*job, error) {
	j := &job{Archive: a, Request: request, asked: request, identity: request.identify(len(request.Pumps))}
	usual := filepath.Join(a.Dir, j.identity.name())
	if err := j.read(ctx, usual); err != nil {
		return nil, err
	}
	if j.last > 0 && j.suits() {
		return j, nil
	}
	fresh := usual
	if j.last > 0 && request.Simulated {
		fresh += "_simulated"
	} else if j.last > 0 {
		fresh += "_real"
	}
	entries, err := a.entries(request.Sample)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if !e.equal(j.identity) {
			continue
		}
		if err := j.read(ctx, e.folder); err != nil {
			return nil, err
		}
		if j.suits() {
			return j, nil
		}
	}
	j.others = entries
	if err := j.read(ctx, fresh); err != nil {
		return nil, err
	}
	if !j.suits() {
		return nil, fmt.Errorf("%s holds another measurement than its name says: rename that folder", fresh)
	}
	if j.last > 0 {
		return j, nil
	}
	return j, j.inherit(ctx)
}

// read takes the record in a folder, which need not exist, as the job's.
func (j *job) read(ctx context.Context, folder string) error {
	r, err := loadFolder(ctx, folder)
	if err != nil {
		return err
	}
	j.folder, j.record = folder, r
	if len(j.batches) > 0 && !j.batches[0].equal(j.identity) {
		return fmt.Errorf("%s holds another measurement than its name says: rename that folder", folder)
	}
	j.arrange(r.passes())
	j.missing = missing(j.stretches(), len(j.Pumps))
	return nil
}

// suits reports whether the record may answer the request. Simulated shots never stand for real
// ones, and are never added to them. A whole real record may be marked as simulated afterwards.
func (j *job) suits() bool {
	if slices.ContainsFunc(j.batches, func(b *batch) bool { return b.Simulated }) {
		return j.Simulated
	}
	return !j.Simulated || len(j.batches) == 0 || len(j.missing) == 0
}

// report tells Used of the record, which holds a batch.
func (j *job) report() error {
	if j.Used == nil {
		return nil
	}
	return j.Used(j.folder, j.batches[0].arrival())
}

// refusal says what measuring would do, and what could be used in its place.
func (j *job) refusal() error {
	var text strings.Builder
	shots, references := cost(j.missing, j.ReferenceEvery)
	fmt.Fprintf(&text, "with --measure, this would start %v for %d shots and %d references on sample %q", j.Program, shots, references, j.Sample)
	if j.last > 0 {
		fmt.Fprintf(&text, "\n%s holds %d intact shots of the %d", j.folder, len(j.Pumps)-shots, len(j.Pumps))
	}
	if j.inherited != "" {
		fmt.Fprintf(&text, "\nthe other %d shots would come from %s", len(j.Pumps)-shots, j.inherited)
		return fmt.Errorf("%w: %s", ErrNotMeasured, &text)
	}
	for _, damage := range j.damage {
		fmt.Fprintf(&text, "\n%v; the file is kept, and a copy from a backup would spare measuring its shots again", damage)
	}
	if len(j.others) > 0 {
		text.WriteString("\nthis sample's records differ from what is asked:")
	}
	for _, other := range j.others {
		fmt.Fprintf(&text, "\n  %s: %s", other.folder, strings.Join(other.differences(j.identity, j.Simulated), "; "))
	}
	if j.last > 0 || len(j.others) > 0 {
		text.WriteString("\nto use a record as it is, write {use: import-shots, with: {measurement: FOLDER}}")
	}
	return fmt.Errorf("%w: %s", ErrNotMeasured, &text)
}

// differences says how a record's identity differs from the one that was asked for.
func (id entry) differences(asked Identity, simulated bool) []string {
	var found []string
	if id.simulated && !simulated {
		found = append(found, "it is simulated, and this instrument is real")
	}
	if simulated && id.equal(asked) {
		found = append(found, "it is an unfinished record of a real instrument, and this one is simulated")
	}
	if !slices.Equal(id.Command, asked.Command) {
		found = append(found, fmt.Sprintf("its command is %v", instrument.Program{Command: id.Command}))
	}
	if id.Take != asked.Take {
		found = append(found, fmt.Sprintf("it is %s, not %s", take.Describe(id.Take), take.Describe(asked.Take)))
	}
	switch {
	case !maps.Equal(id.Settings, asked.Settings):
		found = append(found, fmt.Sprintf("its settings are %s, not %s", instrument.DescribeSettings(id.Settings), instrument.DescribeSettings(asked.Settings)))
	case id.SweptSHA256 != asked.SweptSHA256:
		found = append(found, "its settings were swept otherwise")
	}
	switch {
	case !slices.Equal(id.Shape, asked.Shape):
		found = append(found, fmt.Sprintf("it has %d patterns of %d×%d, not %d of %d×%d",
			id.Shape[0], id.Shape[1], id.Shape[2], asked.Shape[0], asked.Shape[1], asked.Shape[2]))
	case id.PatternsSHA256 != asked.PatternsSHA256:
		found = append(found, "it has as many patterns, but other ones")
	}
	return found
}
