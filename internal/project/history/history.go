// Package history keeps a small and permanent record of every run, apart from the cache.
//
//	runs/TIME-ID.json      one run: when it was, and which state it reached
//	states/HASH.json.gz    the workflow as it was written, and each step's recipe, metrics and outputs' hashes
//	exports/HASH           the key of the result that a file with this hash was exported from
//
// Runs that reach the same state share its file. Every file is written once, so
// that processes need no lock, and copies of a project merge without a conflict.
package history

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// FolderName is the name of a history's folder.
const FolderName = ".laseflow-history"

// format is that of the files which this release writes, and the newest that it reads.
const format = 1

// History is the folder of one.
type History string

// Run is one run of a workflow.
type Run struct {
	Format    int       `json:"format"`
	ID        string    `json:"id"`
	Time      time.Time `json:"time"` // at which it ended
	Workflow  string    `json:"workflow"`
	File      string    `json:"file,omitempty"` // from the folder that holds the history; empty where it is shipped or built in Go
	Overrides []string  `json:"overrides,omitempty"`
	Targets   []string  `json:"targets,omitempty"` // the steps that were asked for; empty for all
	Build     string    `json:"build"`
	Ran       int       `json:"ran"`
	Cached    int       `json:"cached"`
	Failed    int       `json:"failed"`
	Skipped   int       `json:"skipped"`
	State     string    `json:"state"`
	RerunOf   string    `json:"rerun_of,omitempty"` // the run whose workflow it had, in place of the file's
	Metrics   string    `json:"metrics,omitempty"`  // the hash of its metrics.json
}

// State is a workflow, and what its steps came to.
type State struct {
	Dir      string            `json:"dir"` // to which its paths are relative, from the folder that holds the history
	Text     []byte            `json:"text,omitempty"`
	Included map[string][]byte `json:"included,omitempty"`
	Added    []flow.Addition   `json:"added,omitempty"`
	Unpacked bool              `json:"unpacked,omitempty"` // it came in an archive, and so did its programs
	Steps    []Step            `json:"steps"`              // each after its inputs
}

// Step is one step, or one point of a sweep.
type Step struct {
	Name    string       `json:"name"`
	Of      string       `json:"of"` // the step as the workflow names it
	Pinned  bool         `json:"pinned,omitempty"`
	Failure string       `json:"failure,omitempty"` // why it has no result
	Result  store.Record `json:"result,omitzero"`
}

// Add records a run with its outcomes, and returns it with its ID.
func (h History) Add(run Run, state State, outcomes []flow.Outcome) (Run, error) {
	run.Format = format
	written, _ := json.Marshal(state) // it holds only text so far
	name := sha256.New()
	name.Write(written)
	state.Steps = make([]Step, 0, len(outcomes))
	for _, o := range outcomes {
		step := Step{Name: o.Node.Name, Of: o.Node.Step, Pinned: o.Pinned}
		if o.Done() {
			step.Result = o.Result.Record
		} else {
			step.Failure, _, _ = strings.Cut(fmt.Sprint(o.Status, ": ", o.Err), "\n") // a traceback may follow
		}
		state.Steps = append(state.Steps, step)
		fmt.Fprintln(name, step.Name, step.Failure, step.Result.Key, step.Result.Digest)
		run.count(o.Status)
	}
	run.State = hex.EncodeToString(name.Sum(nil))[:32]
	run.ID = store.Sum(fmt.Append(nil, run.State, run.Overrides, run.Time.UnixNano()))[:8]

	for _, dir := range []string{"runs", "states"} {
		if err := os.MkdirAll(filepath.Join(string(h), dir), 0o777); err != nil {
			return run, err
		}
	}
	text, _ := json.Marshal(run) // it holds only text and whole numbers
	path := filepath.Join(string(h), "runs", run.Time.UTC().Format("20060102T150405.000000Z")+"-"+run.ID+".json")
	if _, err := os.Stat(h.statePath(run)); err == nil {
		return run, atomicfile.WriteCopy(path, text) // nothing rests on it alone, so an idle run need not wait for the disk
	}
	err := atomicfile.Write(h.statePath(run), func(file *os.File) error {
		packed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // that is a valid level
		return errors.Join(json.NewEncoder(packed).Encode(state), packed.Close())
	})
	if err != nil {
		return run, err
	}
	return run, atomicfile.Replace(path, text)
}

func (r *Run) count(status flow.Status) {
	switch status {
	case flow.Ran:
		r.Ran++
	case flow.Cached:
		r.Cached++
	case flow.Failed:
		r.Failed++
	default:
		r.Skipped++
	}
}

func (h History) statePath(run Run) string {
	return filepath.Join(string(h), "states", filepath.Base(run.State)+".json.gz")
}

// Runs returns all of them, the newest first.
func (h History) Runs() ([]Run, error) {
	dir := filepath.Join(string(h), "runs")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	runs := []Run{}
	for _, entry := range slices.Backward(entries) {
		if strings.HasPrefix(entry.Name(), ".") || filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if len(text) == 0 {
			continue // a power cut came after an idle run
		}
		var run Run
		err = json.Unmarshal(text, &run)
		if run.Format > format {
			return nil, fmt.Errorf("%s was written by a later release of laseflow; use that one", path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is damaged (%w); restore it from a copy, or remove it", path, err)
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// Run returns the one whose ID starts as given.
func (h History) Run(id string) (Run, error) {
	const shortest = 4
	runs, err := h.Runs()
	if err != nil {
		return Run{}, err
	}
	runs = slices.DeleteFunc(runs, func(r Run) bool { return len(id) < shortest || !strings.HasPrefix(r.ID, id) })
	switch len(runs) {
	case 0:
		return Run{}, flow.Problemf("%q is neither a file nor a run in %s; laseflow log lists the runs", id, h)
	case 1:
		return runs[0], nil
	}
	return Run{}, flow.Problemf("%d runs start with %s; give more of the one that you mean", len(runs), id)
}

// State returns the state that a run reached.
func (h History) State(run Run) (State, error) {
	text, err := h.stateText(run)
	if err != nil {
		return State{}, err
	}
	var state State
	if err := json.Unmarshal(text, &state); err != nil {
		return State{}, fmt.Errorf("%s is damaged: %w", h.statePath(run), err)
	}
	return state, nil
}

func (h History) stateText(run Run) ([]byte, error) {
	packed, err := os.ReadFile(h.statePath(run))
	if err != nil {
		return nil, fmt.Errorf("the record of run %s cannot be read: %w", run.ID, err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	var text []byte
	if err == nil {
		text, err = io.ReadAll(reader)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", h.statePath(run), err)
	}
	return text, nil
}

// Lineage returns the result of a step, and then those that it came from. Each bears its step's name in this state.
func (s State) Lineage(name string) []store.Record {
	var lineage []store.Record
	held := map[store.Key]bool{}
	for _, step := range s.Steps {
		held[step.Result.Key] = true
	}
	needed := map[store.Key]bool{}
	neededDigest := map[store.Digest]bool{} // an input may have been made again since, to the same result
	for _, step := range slices.Backward(s.Steps) {
		result := step.Result
		if step.Failure != "" || step.Name != name && !needed[result.Key] && !neededDigest[result.InputDigest()] {
			continue
		}
		result.Made.Step = step.Name
		lineage = append(lineage, result)
		for _, inputs := range result.Recipe.Inputs {
			for _, input := range inputs {
				needed[input.Key] = true
				neededDigest[input.Digest] = neededDigest[input.Digest] || !held[input.Key]
			}
		}
	}
	return lineage
}
