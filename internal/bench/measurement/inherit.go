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

// inherit gives a job without files the batches of the record that holds most of its shots, if there is one.
func (j *job) inherit(ctx context.Context) error {
	lacking := len(j.asked.Pumps)
	perValue := j.asked.perValue()
	values := len(j.asked.Pumps) / perValue
	for _, e := range j.others {
		count := e.Shape[0]
		if count >= len(j.asked.Pumps) || e.simulated != j.Simulated {
			continue
		}
		isBeginning := e.equal(j.asked.identify(count))
		isEarlierPass := !isBeginning && count%values == 0 && e.equal(j.asked.inPasses(count/values).identify(count))
		if !isBeginning && !isEarlierPass {
			continue
		}
		shorter, err := loadFolder(ctx, e.folder)
		if err != nil {
			return err
		}
		passes := shorter.passes()
		if isEarlierPass {
			passes = append(slices.Clip(passes), count/values)
		} else if len(passes) > 0 {
			continue // its shots stand in another order than this request's first ones
		}
		spans := missing(shorter.stretches(), len(j.asked.Pumps))
		if shots, _ := cost(spans, 0); shots < lacking {
			lacking = shots
			j.batches = shorter.batches
			j.missing = spans
			j.inherited = e.folder
			j.arrange(passes)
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
		b.Identity = j.identity
		b.EarlierPasses = j.earlierPasses
		b.number = i + 1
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
