package measurement

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// State is how far a measurement has got.
type State struct {
	Folder       string
	Sample       string
	Shots, Asked int
	Latest       time.Time     // when the last batch came
	Left         time.Duration // for the other shots, at the pace of the latest batches; 0 where that is unknown
	Fault        string        // why it was stopped, if the instrument failed after its last batch
	Whole        bool          // it lacks nothing
}

// String reads like "600 of 1000 shots on chip-3, the last on 2027-01-04 at 11:20, with about 4m0s to go".
func (s State) String() string {
	text := fmt.Sprintf("%d of %d shots on %s, the last on %s", s.Shots, s.Asked, s.Sample, s.Latest.Local().Format("2006-01-02 at 15:04"))
	if s.Left >= time.Second {
		text += fmt.Sprintf(", with about %v to go", s.Left.Round(time.Second))
	}
	if s.Fault != "" {
		text += "; it was stopped because " + s.Fault
	}
	return text
}

// Follower reads a measurement while it grows.
type Follower struct {
	Folder string
	record record
}

// Update reads the files that have come since the last time, and reports whether there were any.
func (f *Follower) Update(ctx context.Context) (grown bool, err error) {
	files, err := list(f.Folder)
	if err != nil {
		return false, err
	}
	files = slices.DeleteFunc(files, func(path string) bool { return number(path) <= f.record.last })
	return len(files) > 0, f.record.extend(ctx, files)
}

// State says how far the measurement had got at the last update.
func (f *Follower) State() State { return f.record.state(f.Folder) }

// Shots gives the intact shots so far, and whether there are any.
func (f *Follower) Shots() (Shots, bool) {
	stretches := f.record.stretches()
	if len(stretches) == 0 {
		return Shots{}, false
	}
	shots, err := f.record.shots(context.Background(), stretches) // on the heap, which cannot fail
	return shots, err == nil
}

// Unfinished lists the measurements in an archive's folder that lack shots, or their last reference.
func Unfinished(ctx context.Context, dir string) ([]State, error) {
	folders, _ := list(dir) // what cannot be listed holds no measurement
	var states []State
	for _, folder := range folders {
		if last := lastOfWhole(folder); last > 0 && hasFiles(folder, last) {
			continue
		}
		r, err := loadFolder(ctx, folder)
		if err != nil { // it is no measurement, as a folder of images is not; verify reports damage
			continue
		}
		if state := r.state(folder); state.Asked > 0 && !state.Whole {
			states = append(states, state)
		}
	}
	return states, ctx.Err()
}

// hasFiles reports whether a folder holds so many batches.
func hasFiles(folder string, count int) bool {
	files, _ := list(folder)
	return len(batchFiles(files)) == count
}

func (r *record) state(folder string) State {
	if r.newest == nil {
		return State{Folder: folder}
	}
	asked := r.newest.Shape[0]
	spans := missing(r.stretches(), asked)
	lacking, _ := cost(spans, 0)
	return State{
		Folder: folder, Sample: r.newest.Sample, Shots: asked - lacking, Asked: asked, Whole: len(spans) == 0,
		Latest: r.newest.arrival(), Left: time.Duration(lacking) * r.pace(), Fault: r.newest.Fault,
	}
}

// pace is the median time for a shot in the latest batches. Each session begins with a reference, so no pause counts.
func (r *record) pace() time.Duration {
	const latest = 20
	var paces []time.Duration
	for i := len(r.batches) - 1; i > 0 && len(paces) < latest; i-- {
		if b := r.batches[i]; !b.Reference {
			paces = append(paces, b.arrival().Sub(r.batches[i-1].arrival())/time.Duration(b.Spectra.Len()))
		}
	}
	if len(paces) == 0 {
		return 0
	}
	slices.Sort(paces)
	return max(paces[len(paces)/2], 0)
}
