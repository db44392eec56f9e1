package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
)

// Record describes a result: what was asked, what came out, and how it was made.
type Record struct {
	Format    int      `json:"format"`
	Key       Key      `json:"key"`
	Digest    Digest   `json:"digest"`
	Recipe    Recipe   `json:"recipe"`
	Metrics   []Metric `json:"metrics,omitempty"`
	Outputs   []Output `json:"outputs,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
	Simulated bool     `json:"simulated,omitempty"` // it, or something that it came from, was simulated
	Made      Making   `json:"made"`

	// Previews names the groups that only people see, and Gist is the digest of all the rest.
	Previews []string `json:"previews,omitempty"`
	Gist     Digest   `json:"gist,omitzero"`
}

// InputDigest is the digest of what other steps are given, so that a redrawn preview runs none of them.
func (r Record) InputDigest() Digest { return cmp.Or(r.Gist, r.Digest) }

// IsPreview reports whether only people see a dataset.
func (r Record) IsPreview(d hdf5.Dataset) bool {
	group, _, _ := strings.Cut(d.Name, "/")
	return slices.Contains(r.Previews, group)
}

// Making is provenance that is in neither hash.
type Making struct {
	Workflow string            `json:"workflow"`
	Step     string            `json:"step"`
	Files    map[string]string `json:"files,omitempty"` // each file parameter as it was written
	Time     time.Time         `json:"time"`
	Seconds  float64           `json:"seconds"`
	Build    string            `json:"build"`
	Backend  string            `json:"backend"`

	// Measured says when each of the recipe's records was begun.
	Measured map[string]time.Time `json:"measured,omitempty"`
}

// Metric is a named figure of a result.
type Metric struct {
	Name  string `json:"name"`
	Value Float  `json:"value"`

	// A user's program may say these of its metrics. Those of a kind stand in its declaration.
	Label   string `json:"label,omitempty"`
	Unit    string `json:"unit,omitempty"`
	Meaning string `json:"meaning,omitempty"`
}

// Float is a number that JSON holds as text, since it may be NaN or infinite.
type Float float64

// MarshalText writes the shortest form that reads back the same.
func (f Float) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(f), 'g', -1, 64), nil
}

// UnmarshalText undoes MarshalText.
func (f *Float) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	*f = Float(value)
	return err
}

// Output is a file that a result holds for the output folder.
type Output struct {
	Suffix  string `json:"suffix"`
	Dataset string `json:"dataset"` // where its bytes are
	Sum     string `json:"sha256"`
}

// Read returns the output's bytes from its result's file, and checks them against its sum.
func (o Output) Read(file *hdf5.Sealed) ([]byte, error) {
	var content []byte
	if i, ok := slices.BinarySearchFunc(file.Entries, o.Dataset, func(e hdf5.Entry, name string) int { return cmp.Compare(e.Name, name) }); ok {
		datasets, err := hdf5.LoadEntries(context.Background(), file.Entries[i])
		if err != nil {
			return nil, err
		}
		content = datasets[0].Bytes()
	}
	if Sum(content) != o.Sum {
		return nil, fmt.Errorf("%w: its output %s does not match its checksum", hdf5.ErrDamaged, o.Suffix)
	}
	return content, nil
}

// contents puts the record in the seal, and again in attributes for other HDF5 readers.
func (r Record) contents(datasets []hdf5.Dataset) (hdf5.Contents, error) {
	note, err := json.Marshal(r)
	if err != nil {
		return hdf5.Contents{}, err
	}
	params, err := json.Marshal(r.Recipe.Params)
	return hdf5.Contents{Datasets: datasets, Note: note, Attributes: map[string]string{
		"kind":       r.Recipe.Kind,
		"key":        r.Key.String(),
		"digest":     r.Digest.String(),
		"parameters": string(params),
		"simulated":  strconv.FormatBool(r.Simulated),
		"created":    r.Made.Time.Format(time.RFC3339),
		"provenance": string(note),
	}}, err
}

// parseRecord reads the record of the file at path, which should be that of key.
func parseRecord(path string, note []byte, key Key) (Record, error) {
	var r Record
	err := json.Unmarshal(note, &r)
	if newer := checkFormat(path, r.Format); newer != nil {
		return r, newer
	}
	if err != nil || r.Key != key {
		return r, fmt.Errorf("%s: %w: it is not the result that its name says", path, hdf5.ErrDamaged)
	}
	return r, nil
}

// MetricWords spells out each metric, and then says if they rest on a simulation.
func (r Record) MetricWords() []string {
	var words []string
	for _, m := range r.Metrics {
		words = append(words, m.String())
	}
	if r.Simulated && len(words) > 0 {
		words = append(words, "(simulated)")
	}
	return words
}

// String gives the name, and the value to four digits or as a whole number.
func (m Metric) String() string {
	if value := float64(m.Value); math.Abs(value) >= 1000 && math.Abs(value) < 1e12 {
		return fmt.Sprintf("%s %.0f", m.Name, value)
	}
	return fmt.Sprintf("%s %.4g", m.Name, m.Value)
}
