package store

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/laseflow/laseflow/internal/atomicfile"
)

// Usage is what one workflow last needed from the store.
type Usage struct {
	Workflow   string         `json:"workflow"`             // a path from the store's folder, or another name that finds it again
	Written    map[string]Key `json:"written,omitempty"`    // each step's result, as the workflow is written
	Overrides  []string       `json:"overrides,omitempty"`  // of the last run that had any
	Overridden map[string]Key `json:"overridden,omitempty"` // each step's result under those
	Unfinished []Key          `json:"unfinished,omitempty"` // steps that may have checkpoints
}

func (u Usage) equal(other Usage) bool {
	sameResults := maps.Equal(u.Written, other.Written) && maps.Equal(u.Overridden, other.Overridden)
	return sameResults && slices.Equal(u.Overrides, other.Overrides) && slices.Equal(u.Unfinished, other.Unfinished)
}

// Usage returns what is noted for a workflow, which is nothing where the note is missing or unreadable.
func (s *Store) Usage(workflow string) Usage {
	u, err := s.readUsage(usageName(workflow))
	if err != nil {
		return Usage{Workflow: workflow}
	}
	return u
}

// Usages returns what is noted for every workflow that has used the store.
func (s *Store) Usages() ([]Usage, error) {
	entries, err := s.list(usages)
	var all []Usage
	for _, entry := range entries {
		if _, rest, ours := cutKey(entry.Name()); !ours || rest != "json" {
			continue
		}
		u, err := s.readUsage(entry.Name())
		if err != nil {
			return nil, fmt.Errorf("%s says what a workflow needs, and cannot be read; run that workflow again, or delete the file: %w", s.path(usages, entry.Name()), err)
		}
		all = append(all, u)
	}
	return all, err
}

func usageName(workflow string) string { return Sum([]byte(workflow)) + ".json" }

func (s *Store) readUsage(name string) (u Usage, err error) {
	text, err := os.ReadFile(s.path(usages, name))
	if err == nil {
		err = json.Unmarshal(text, &u)
	}
	return u, err
}

// Journal tells [Store.Collect] what a run needs while it lasts, and after it was killed.
type Journal struct {
	store    *Store
	workflow string
	mu       sync.Mutex
	file     *os.File
	needed   map[Key]bool // what the file holds
	alive    *flock.Flock
	gate     *os.File // the collector's lock, kept open since every step takes it

	usage     Usage  // as it was last read
	usageText []byte // from which that was decoded; nil if there was none
}

// journalHead is a journal's first line. Keys follow, one a line.
type journalHead struct {
	Workflow  string   `json:"workflow"`
	Overrides []string `json:"overrides"`
}

// Begin starts the journal of a run.
func (s *Store) Begin(workflow string, overrides []string) (*Journal, error) {
	defer s.holdCollector()()
	path := s.path(journals, Sum([]byte(workflow))+"."+rand.Text())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, fmt.Errorf("the cache cannot be written: %w", err)
	}
	j := &Journal{store: s, workflow: workflow, file: file, needed: map[Key]bool{}, alive: newLock(path)}
	_, _ = j.alive.TryLock()
	j.gate, _ = os.Open(s.collectorLock().Path())
	_ = json.NewEncoder(file).Encode(journalHead{workflow, overrides})
	return j, nil
}

// holdCollector keeps collection from starting, or waits for it to end.
func (s *Store) holdCollector() (release func()) {
	lock := s.collectorLock()
	_ = lock.RLock()
	return func() { _ = lock.Unlock() }
}

func (s *Store) collectorLock() *flock.Flock { return newLock(s.path("gc.lock")) }

// Need protects keys from collection. Call it before looking them up.
// On a full disk it protects nothing, and the run goes on.
func (j *Journal) Need(keys ...Key) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var lines []byte
	for _, key := range keys {
		if !j.needed[key] {
			j.needed[key] = true
			lines = append(hex.AppendEncode(lines, key.sum[:]), '\n')
		}
	}
	if lines == nil {
		return
	}
	_ = unix.Flock(int(j.gate.Fd()), unix.LOCK_SH)
	_, _ = j.file.Write(lines)
	_ = unix.Flock(int(j.gate.Fd()), unix.LOCK_UN)
}

// Sync lets other machines see what the run needs so far.
func (j *Journal) Sync() { _ = j.file.Sync() }

// Drop closes a journal whose needs another one covers, and leaves the usage as it is.
func (j *Journal) Drop() {
	j.close()
	_ = os.Remove(j.file.Name())
}

func (j *Journal) close() { _, _, _ = j.gate.Close(), j.file.Close(), j.alive.Unlock() }

// Usage is [Store.Usage] for the run's workflow. It is decoded again only if another run has changed it.
func (j *Journal) Usage() Usage {
	text, _ := os.ReadFile(j.store.path(usages, usageName(j.workflow))) // what cannot be read counts as missing
	if j.usageText != nil && bytes.Equal(text, j.usageText) {
		return j.usage
	}
	j.usage, j.usageText = Usage{}, text
	if json.Unmarshal(text, &j.usage) != nil {
		j.usage, j.usageText = Usage{Workflow: j.workflow}, nil
	}
	return j.usage
}

// End updates the workflow's usage, whose maps and lists update may replace but not change, and closes the journal.
// A run that was complete also supersedes the journals that killed runs of the workflow left.
func (j *Journal) End(complete bool, update func(*Usage)) error {
	s := j.store
	defer s.holdCollector()()
	defer j.close()
	before := j.Usage()
	usage := before
	update(&usage)
	if !usage.equal(before) || j.usageText == nil {
		text, _ := json.Marshal(usage) // it holds only text
		if err := atomicfile.Replace(s.path(usages, usageName(j.workflow)), text); err != nil {
			return err
		}
	}
	if complete {
		s.dropSuperseded(usage)
	}
	return os.Remove(j.file.Name())
}

// dropSuperseded removes dead journals whose needs the usage now covers.
func (s *Store) dropSuperseded(usage Usage) {
	left, _ := s.readJournals(Sum([]byte(usage.Workflow)))
	for _, journal := range left {
		covered := len(journal.Overrides) == 0 && len(usage.Written) > 0 || fmt.Sprint(journal.Overrides) == fmt.Sprint(usage.Overrides)
		if !journal.alive && covered {
			_ = os.Remove(journal.path)
		}
	}
}

type journalContents struct {
	journalHead
	path  string
	keys  []Key
	alive bool
}

func (s *Store) readJournals(prefix string) ([]journalContents, error) {
	entries, err := s.list(journals)
	if err != nil {
		return nil, err
	}
	var all []journalContents
	for _, entry := range entries {
		if _, _, ours := cutKey(entry.Name()); !ours || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		j := journalContents{path: s.path(journals, entry.Name())}
		text, err := os.ReadFile(j.path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		head, keys, _ := bytes.Cut(text, []byte("\n"))
		_ = json.Unmarshal(head, &j.journalHead) // a kill may have torn any line
		for line := range bytes.FieldsSeq(keys) {
			var key Key
			if key.UnmarshalText(line) == nil {
				j.keys = append(j.keys, key)
			}
		}
		probe := flock.New(j.path, flock.SetFlag(os.O_RDONLY))
		free, _ := probe.TryRLock()
		_ = probe.Unlock()
		j.alive = !free
		all = append(all, j)
	}
	return all, nil
}
