package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
)

// Key says what was asked: it is the hash of a [Recipe].
type Key struct{ sum }

// Digest says what came out: it is the hash of a result's names, types, shapes, units and values.
type Digest struct{ sum }

type sum [sha256.Size]byte

func (s sum) String() string { return hex.EncodeToString(s[:]) }

// Short is the start of the hash, for people to compare.
func (s sum) Short() string { return s.String()[:12] }

func (s sum) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, s[:]), nil }

func (s *sum) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(s)) {
		return fmt.Errorf("%.80q is not a SHA-256 hash", text)
	}
	_, err := hex.Decode(s[:], text)
	return err
}

// Recipe is everything that a result depends on.
type Recipe struct {
	Kind   string             `json:"kind"`
	Code   Code               `json:"code"`
	Params map[string]string  `json:"parameters"` // canonical values, defaults included; a file by its content
	Inputs map[string][]Input `json:"inputs"`

	// Records has the content of each measurement that the step read, by its folder's name.
	Records map[string]string `json:"records,omitempty"`
	// Uses has the state of all else that the step's program turned out to depend on: see package uses.
	Uses map[string]string `json:"uses,omitempty"`
}

// Code has a hash for each package, and for the libraries. Recipes share it, so it is never changed.
type Code map[string]string

// decodedCode holds each Code by its JSON. That is half of a small result's record, and the same for all steps of a kind.
var decodedCode sync.Map

// UnmarshalJSON decodes each text only once.
func (c *Code) UnmarshalJSON(text []byte) error {
	code, known := decodedCode.Load(string(text))
	if !known {
		var parts map[string]string
		if err := json.Unmarshal(text, &parts); err != nil {
			return err
		}
		code, _ = decodedCode.LoadOrStore(string(text), Code(parts))
	}
	*c = code.(Code)
	return nil
}

// Input is one result that went into another.
type Input struct {
	Digest    Digest `json:"digest"`
	At        string `json:"at,omitempty"`        // its place in a sweep, where the step is told that
	Simulated bool   `json:"simulated,omitempty"` // the result inherits that mark, so the key needs it
	Key       Key    `json:"key"`                 // only for provenance: no part of the recipe's key
}

// Key hashes the recipe.
func (r Recipe) Key() Key {
	b := appendTexts(make([]byte, 0, 1024), "laseflow key 1", r.Kind)
	for _, part := range []map[string]string{r.Code, r.Params} {
		for _, name := range sortedNames(part) {
			b = appendTexts(b, name, part[name])
		}
		b = append(b, '\n')
	}
	for _, name := range slices.Sorted(maps.Keys(r.Inputs)) {
		b = appendTexts(b, name)
		for _, input := range r.Inputs[name] {
			b = appendTexts(b, input.Digest.String(), input.At)
			if input.Simulated {
				b = append(b, '*')
			}
		}
		b = append(b, '\n')
	}
	for _, folder := range slices.Sorted(maps.Keys(r.Records)) {
		b = appendTexts(append(b, '@'), folder, r.Records[folder])
	}
	for _, name := range slices.Sorted(maps.Keys(r.Uses)) {
		b = appendTexts(append(b, '+'), name, r.Uses[name])
	}
	return Key{sha256.Sum256(b)}
}

func sortedNames(entries map[string]string) []string {
	names := slices.AppendSeq(make([]string, 0, len(entries)), maps.Keys(entries))
	slices.Sort(names)
	return names
}

// Asked hashes the part of the recipe that is known before its step runs.
func (r Recipe) Asked() Key {
	r.Records = nil
	r.Uses = nil
	return r.Key()
}

// appendTexts gives each text its length, so that no two lists read the same.
func appendTexts(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(append(strconv.AppendInt(b, int64(len(text)), 10), ':'), text...)
	}
	return b
}

// DigestOf hashes datasets, whatever their order.
func DigestOf(datasets []hdf5.Dataset) Digest {
	h := sha256.New()
	for _, d := range slices.SortedFunc(slices.Values(datasets), func(a, b hdf5.Dataset) int { return cmp.Compare(a.Name, b.Name) }) {
		texts, _ := d.Values().([]string)
		h.Write(preamble(d.Info, texts))
		h.Write(d.Bytes())
	}
	return Digest{sumOf(h)}
}

// digestOfFile is DigestOf for datasets that stay on disk.
func digestOfFile(file *hdf5.Sealed) (Digest, error) {
	h, buffer := sha256.New(), make([]byte, 64<<10)
	for _, e := range file.Entries {
		h.Write(preamble(e.Info, e.Texts))
		if _, err := io.CopyBuffer(h, e.Bytes(), buffer); err != nil {
			return Digest{}, err
		}
	}
	return Digest{sumOf(h)}, nil
}

// preamble is what a digest covers of a dataset, before its numbers.
func preamble(i hdf5.Info, texts []string) []byte {
	return appendTexts(appendTexts(nil, i.Name, string(i.Type), fmt.Sprint(i.Shape), i.Unit), texts...)
}

func sumOf(h hash.Hash) sum { return sum(h.Sum(nil)) }

// Sum is the SHA-256 of some bytes, in hexadecimal.
func Sum(content []byte) string { return sum(sha256.Sum256(content)).String() }
