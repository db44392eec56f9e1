package dynamic

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/lazy"
)

// Params are a program's own parameters: a mapping of numbers, texts, truth values, lists and further mappings.
// A step can sweep or override one entry, as params.NAME.
type Params struct{ entries []entry }

type entry struct {
	name string
	value
}

// value is written in one way for each value, however the workflow spells it.
type value struct{ yaml, json string }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *Params) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind != yaml.MappingNode {
		return errors.New("write a mapping, such as {dark: 100}")
	}
	p.entries, err = readEntries(node)
	return err
}

// Canonical is the mapping as YAML.
func (p Params) Canonical() string { return mapping(p.entries).yaml }

// Entry is one entry's value as YAML.
func (p Params) Entry(name string) string {
	for _, e := range p.entries {
		if e.name == name {
			return e.yaml
		}
	}
	return ""
}

// JSON is the mapping as JSON, with NaN and Infinity as Python, MATLAB and Octave read them.
func (p Params) JSON() string { return mapping(p.entries).json }

// readEntries sorts the entries by name. Of two with one name, the later stays.
func readEntries(node *yaml.Node) ([]entry, error) {
	var entries, merged []entry
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: a name must be text", pair[0].Line)
		}
		if pair[0].Tag == "!!merge" {
			more, err := readMerged(pair[1])
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
			continue
		}
		v, err := read(pair[1])
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.name == pair[0].Value })
		entries = append(entries, entry{pair[0].Value, v})
	}
	entries = append(entries, merged...)
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.name == b.name }), nil
}

// readMerged reads what follows the key <<.
func readMerged(node *yaml.Node) ([]entry, error) {
	if node.Kind == yaml.MappingNode {
		return readEntries(node)
	}
	if node.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("line %d: << merges only mappings", node.Line)
	}
	var entries []entry
	for _, item := range node.Content {
		more, err := readMerged(item)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return entries, nil
}

func read(node *yaml.Node) (value, error) {
	switch node.Kind {
	case yaml.MappingNode:
		entries, err := readEntries(node)
		return mapping(entries), err
	case yaml.SequenceNode:
		items := make([]value, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = read(item); err != nil {
				return value{}, err
			}
		}
		return join("[", items, "]"), nil
	}
	if plain, ok := readPlain(node.Value); ok && node.Style == 0 {
		return plain, nil
	}
	return text(node.Value), nil
}

// These are stricter than YAML, for which 010 is eight and 1:30 is ninety.
var (
	whole   = lazy.Regexp(`^[-+]?\d[\d_]*$`)
	decimal = lazy.Regexp(`^[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	word    = lazy.Regexp(`^[\pL_][\pL\d_./-]*$`)
)

var constants = map[string]value{
	"true": {"true", "true"}, "false": {"false", "false"},
	"": {"null", "null"}, "~": {"null", "null"}, "null": {"null", "null"},
	".nan": {".nan", "NaN"}, ".inf": {".inf", "Infinity"}, "-.inf": {"-.inf", "-Infinity"},
}

// readPlain reads what is not text unless it stands in quotes.
func readPlain(written string) (value, bool) {
	digits := strings.ReplaceAll(written, "_", "")
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && whole().MatchString(written) {
		number := strconv.FormatInt(n, 10)
		return value{number, number}, true
	}
	if x, err := strconv.ParseFloat(digits, 64); err == nil && decimal().MatchString(written) {
		number := strconv.FormatFloat(x, 'g', -1, 64)
		if !strings.ContainsAny(number, ".e") { // in Python, 2.0 is not 2
			number += ".0"
		}
		return value{number, number}, true
	}
	constant, ok := constants[strings.ToLower(written)]
	return constant, ok
}

func text(content string) value {
	quoted, _ := json.Marshal(content) // a string cannot fail
	if _, isPlain := readPlain(content); word().MatchString(content) && !isPlain {
		return value{content, string(quoted)}
	}
	return value{strconv.Quote(content), string(quoted)}
}

func mapping(entries []entry) value {
	pairs := make([]value, len(entries))
	for i, e := range entries {
		name := text(e.name)
		pairs[i] = value{name.yaml + ": " + e.yaml, name.json + ": " + e.json}
	}
	return join("{", pairs, "}")
}

func join(opening string, items []value, closing string) value {
	var asYAML, asJSON []string
	for _, item := range items {
		asYAML = append(asYAML, item.yaml)
		asJSON = append(asJSON, item.json)
	}
	return value{opening + strings.Join(asYAML, ", ") + closing, opening + strings.Join(asJSON, ", ") + closing}
}
