package measurement

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/laseflow/laseflow/internal/atomicfile"
)

// A request for more of the same patterns goes on from the record of the shorter one. Its own
// record begins with copies of that one's batches, so that each folder stands alone.

// inherit gives a job without files the batches of the record that holds most of its first shots, if there is one.
func (j *job) inherit(ctx context.Context) error {
	lacking := len(j.Pumps)
	for _, e := range j.others {
		if count := e.Shape[0]; count >= len(j.Pumps) || e.simulated != j.Simulated || !e.equal(j.identify(count)) {
			continue
		}
		shorter, err := loadFolder(ctx, e.folder)
		if err != nil {
			return err
		}
		spans := missing(shorter.stretches(), len(j.Pumps))
		if shots, _ := cost(spans, 0); shots < lacking {
			lacking = shots
			j.batches, j.missing, j.inherited = shorter.batches, spans, e.folder
		}
	}
	return nil
}

// copyInherited begins the job's own folder, whole or not at all.
func (j *job) copyInherited() error {
	scratch, err := os.MkdirTemp(j.Dir, ".copy")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "draft") // unlike scratch, it has the usual permissions, and is not listed as a record
	copies := slices.Clone(j.batches)
	for i, original := range copies {
		b := *original
		b.Identity, b.number = j.identity, i+1
		if err := b.save(filepath.Join(draft, batchName(b.number))); err != nil {
			return err
		}
		copies[i] = &b
	}
	if err := os.Rename(draft, j.folder); err != nil {
		return errors.Join(errors.New("the earlier shots could not be copied to the new record"), err)
	}
	atomicfile.SyncFolder(j.Dir)
	j.batches, j.last = copies, len(copies)
	return j.report()
}
