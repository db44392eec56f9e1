package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/spill"
)

// Result is a result's file and its record.
type Result struct {
	Record
	Path string
}

// Path is where the result of key is, or would be.
func (s *Store) Path(key Key) string { return s.path(objects, FileName(key)) }

// FileName is the name of the file that holds the result of key.
func FileName(key Key) string { return key.String() + ".h5" }

// Has reports whether there is a file for the result of key, sound or not.
func (s *Store) Has(key Key) bool {
	_, err := os.Stat(s.Path(key))
	return err == nil
}

// LogPath is the place for what a step's program prints. It is empty where the store is only read.
func (s *Store) LogPath(key Key) string {
	if !s.writable {
		return ""
	}
	return s.path(logs, key.String()+".log")
}

// Workshop is the place for a folder of files that a kind makes once. It is empty where the store is only read.
func (s *Store) Workshop(code Key) string {
	if !s.writable {
		return ""
	}
	return s.path(workshops, code.String())
}

// Spill gives a context a space for large arrays, whose files lie in the store unless that is only read.
func (s *Store) Spill(ctx context.Context) (_ context.Context, closeSpace func()) {
	dir := s.dir
	if !s.writable {
		dir = os.TempDir()
	}
	return spill.Open(ctx, dir, spill.UsualBudget)
}

// Get looks a result up. A miss wraps fs.ErrNotExist or hdf5.ErrDamaged.
func (s *Store) Get(key Key) (Result, error) { return s.GetFrom(s.path(objects), key) }

// GetFrom is Get for a folder of results outside the store.
func (s *Store) GetFrom(dir string, key Key) (Result, error) {
	r := Result{Path: filepath.Join(dir, FileName(key))}
	note, err := s.soundNote(r.Path)
	if err != nil {
		return r, err
	}
	r.Record, err = parseRecord(r.Path, note, key)
	return r, err
}

// ReadFile returns the result in a file, wherever that lies and whatever its name.
func ReadFile(path string) (Result, error) {
	r := Result{Path: path}
	file, err := os.Open(path)
	if err != nil {
		return r, err
	}
	defer file.Close()
	seal, err := hdf5.ReadSeal(file)
	if err != nil {
		return r, fmt.Errorf("%s is not a result of laseflow, or is %w", path, err)
	}
	_ = json.Unmarshal(seal.Note, &r.Record) // only for the key; parseRecord judges the rest
	r.Record, err = parseRecord(path, seal.Note, r.Key)
	return r, err
}

// Load reads the datasets into the context's space (see package spill), and checks them against the digest.
func (r Result) Load(ctx context.Context) ([]hdf5.Dataset, error) {
	return r.read(ctx, hdf5.LoadEntries)
}

// Map is Load for datasets that are only read. Large ones then stay in their file.
func (r Result) Map(ctx context.Context) ([]hdf5.Dataset, error) { return r.read(ctx, hdf5.MapEntries) }

// LoadSome reads only the datasets that are wanted. The file's seal vouches for them, since the digest is of all.
func (r Result) LoadSome(wanted func(hdf5.Info) bool) ([]hdf5.Dataset, error) {
	file, err := hdf5.OpenSealed(r.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return hdf5.LoadEntries(context.Background(), slices.DeleteFunc(file.Entries, func(e hdf5.Entry) bool { return !wanted(e.Info) })...)
}

func (r Result) read(ctx context.Context, fetch func(context.Context, ...hdf5.Entry) ([]hdf5.Dataset, error)) ([]hdf5.Dataset, error) {
	file, err := hdf5.OpenSealed(r.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	datasets, err := fetch(ctx, file.Entries...)
	if err != nil {
		return nil, err
	}
	return datasets, r.matches(DigestOf(datasets))
}

// Check is Load for a result of any size, since it keeps nothing in memory.
func (r Result) Check() error {
	file, err := hdf5.OpenSealed(r.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	digest, err := digestOfFile(file)
	return cmp.Or(err, r.matches(digest))
}

func (r Result) matches(digest Digest) error {
	if digest != r.Digest {
		return fmt.Errorf("%s: %w: its data does not match its digest", r.Path, hdf5.ErrDamaged)
	}
	return nil
}

// Put stores datasets durably under the key of the record's recipe, and fills in
// the record's hashes. Where another process was first, it returns that one's result.
func (s *Store) Put(record Record, datasets []hdf5.Dataset) (Result, error) {
	record.Format, record.Key, record.Digest = Format, record.Recipe.Key(), DigestOf(datasets)
	if record.Previews != nil {
		record.Gist = DigestOf(slices.DeleteFunc(slices.Clone(datasets), record.IsPreview))
	}
	contents, err := record.contents(datasets)
	if err != nil {
		return Result{}, err
	}
	result := Result{record, s.Path(record.Key)}
	write := func(file *os.File) error { return hdf5.Write(file, contents) }
	switch err := s.results.Create(result.Path, write); {
	case errors.Is(err, fs.ErrExist):
		return s.Get(record.Key)
	case err != nil:
		return Result{}, fmt.Errorf("the result cannot be stored: %w", err)
	}
	_ = os.Remove(s.checkpoint(record.Key))
	return result, nil
}

// Discard removes the result of key if, when read again, it is damaged.
func (s *Store) Discard(key Key) error {
	result, err := s.Get(key)
	if err == nil {
		err = result.Check()
	}
	if errors.Is(err, hdf5.ErrDamaged) {
		err = os.Remove(result.Path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Keys lists the stored results.
func (s *Store) Keys() ([]Key, error) {
	entries, err := s.list(objects)
	var keys []Key
	for _, entry := range entries {
		if key, rest, ok := cutKey(entry.Name()); ok && rest == "h5" {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func (s *Store) list(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(s.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// cutKey splits the name of one of the store's files, which all start with a hash.
func cutKey(name string) (key Key, rest string, ok bool) {
	hash, rest, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	err := key.UnmarshalText([]byte(hash))
	return key, rest, err == nil
}

func (s *Store) checkpoint(key Key) string { return s.path(checkpoints, FileName(key)) }

// SaveCheckpoint replaces the checkpoint of the unfinished step with that key.
func (s *Store) SaveCheckpoint(key Key, datasets []hdf5.Dataset) error {
	return atomicfile.Write(s.checkpoint(key), func(w *os.File) error {
		return hdf5.Write(w, hdf5.Contents{Datasets: datasets, Note: []byte(key.String())})
	})
}

// LoadCheckpoint returns what SaveCheckpoint was last given.
func (s *Store) LoadCheckpoint(key Key) ([]hdf5.Dataset, error) {
	contents, err := hdf5.Load(s.checkpoint(key))
	if err == nil && string(contents.Note) != key.String() {
		err = fmt.Errorf("%s: %w: it belongs to another step", s.checkpoint(key), hdf5.ErrDamaged)
	}
	return contents.Datasets, err
}

// HasCheckpoint reports whether the step with that key was left unfinished.
func (s *Store) HasCheckpoint(key Key) bool {
	_, err := os.Stat(s.checkpoint(key))
	return err == nil
}
