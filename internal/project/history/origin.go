package history

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/lazy"
)

// Origin is the run that first made a file.
type Origin struct {
	Run   Run
	State State
	Step  string // empty for a file that covers many steps, as the report does
	// Altered says that the file has its step's key in it, but not the bytes that the step made.
	Altered bool
}

// ErrUnknown says that no recorded run made a file.
var ErrUnknown = errors.New("no run in the history made it")

var hexKey = lazy.Regexp(`[0-9a-f]{64}`)

// AddExport records that the file with a hash was exported from a result, since few formats have room for a key.
func (h History) AddExport(sum string, key store.Key) error {
	if err := os.MkdirAll(filepath.Dir(h.exportPath(sum)), 0o777); err != nil {
		return err
	}
	if _, err := os.Stat(h.exportPath(sum)); err == nil {
		return nil
	}
	return atomicfile.Replace(h.exportPath(sum), []byte(key.String()))
}

func (h History) exportPath(sum string) string { return filepath.Join(string(h), "exports", sum) }

// OriginOf knows a file by its content, under any name. If it has been edited, it knows it by the key that figures hold.
func (h History) OriginOf(path string) (Origin, error) {
	sum, start, err := marksOf(path)
	if err != nil {
		return Origin{}, err
	}
	exportedFrom, notExported := os.ReadFile(h.exportPath(sum))
	if notExported == nil {
		start = exportedFrom
	}
	keys := map[string]bool{}
	for _, key := range hexKey().FindAll(start, -1) {
		keys[string(key)] = true
	}
	origin, err := h.search(sum, keys)
	origin.Altered = origin.Altered && notExported != nil
	if errors.Is(err, ErrUnknown) {
		err = fmt.Errorf("%s: %w. It may come from another project, be older than the history, or have lost its metadata in a conversion; the history that was searched is %s", path, err, h)
	}
	return origin, err
}

// KeyIn returns the key that a figure holds, if it holds one and no other.
func KeyIn(path string) (key store.Key, ok bool) {
	_, start, err := marksOf(path)
	found := slices.CompactFunc(hexKey().FindAll(start, -1), bytes.Equal)
	if err != nil || len(found) != 1 {
		return key, false
	}
	err = key.UnmarshalText(found[0])
	return key, err == nil
}

// marksOf returns a file's hash, and as much of its start as a figure may fill.
func marksOf(path string) (sum string, start []byte, err error) {
	const largest = 64 << 20 // bytes
	file, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	hash := sha256.New()
	start, err = io.ReadAll(io.TeeReader(io.LimitReader(file, largest), hash))
	if err == nil {
		_, err = io.Copy(hash, file)
	}
	return hex.EncodeToString(hash.Sum(nil)), start, err
}

// OriginOfKey is the run that first had a result.
func (h History) OriginOfKey(key store.Key) (Origin, error) {
	origin, err := h.search("", map[string]bool{key.String(): true})
	origin.Altered = false
	return origin, err
}

// search returns the first run with an output of that sum, or else the first with the most of the keys.
func (h History) search(sum string, keys map[string]bool) (Origin, error) {
	runs, err := h.Runs()
	if err != nil {
		return Origin{}, err
	}
	var best Origin
	var unreadable error // it matters only if no other state answers
	most, seen := 0, map[string]bool{}
	for _, run := range slices.Backward(runs) {
		if sum != "" && run.Metrics == sum {
			state, err := h.State(run)
			return Origin{Run: run, State: state}, err
		}
		if seen[run.State] {
			continue
		}
		seen[run.State] = true
		if len(keys) <= 1 && !h.mayMention(run, append(slices.Collect(maps.Keys(keys)), sum)) {
			continue
		}
		state, err := h.State(run)
		if err != nil {
			unreadable = err
		}
		var holders []string
		for _, step := range state.Steps {
			if slices.ContainsFunc(step.Result.Outputs, func(o store.Output) bool { return o.Sum == sum }) {
				return Origin{Run: run, State: state, Step: step.Name}, nil
			}
			if keys[step.Result.Key.String()] {
				holders = append(holders, step.Name)
			}
		}
		if len(holders) > most {
			most = len(holders)
			best = Origin{Run: run, State: state}
			if len(keys) == 1 {
				best.Step, best.Altered = holders[0], true
			}
		}
	}
	if most == 0 {
		return Origin{}, cmp.Or(unreadable, ErrUnknown)
	}
	return best, nil
}

// mayMention is false for a state that holds none of some hashes, which takes far less time to see than the state takes to decode.
func (h History) mayMention(run Run, hashes []string) bool {
	text, err := h.stateText(run)
	return err != nil || slices.ContainsFunc(hashes, func(hash string) bool { return hash != "" && bytes.Contains(text, []byte(hash)) })
}
