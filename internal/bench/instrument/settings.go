package instrument

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/phrase"
)

// Setting is something that a request may set, such as the pump's power.
type Setting struct {
	Value    float64 // where a request leaves it out
	Min, Max float64
	Unit     string
}

// String gives the range and the usual value.
func (s Setting) String() string {
	unit := ""
	if s.Unit != "" {
		unit = " (" + phrase.WithoutControls(s.Unit) + ")"
	}
	return fmt.Sprintf("%g to %g%s, and %g if left out", s.Min, s.Max, unit, s.Value)
}

// DescribeSettings writes values as a workflow does, in the order of their names.
func DescribeSettings(settings map[string]float64) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		entries = append(entries, fmt.Sprintf("%s: %g", name, settings[name]))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// CheckSetting refuses a setting that the instrument lacks, or a value outside its range.
func (d Description) CheckSetting(name string, value float64) error {
	setting, known := d.Settings[name]
	switch {
	case len(d.Settings) == 0:
		return fmt.Errorf(`it has no settings, so %s cannot be set: a bridge lists them under "settings" in its hello, as the one from laseflow bridge new does`, name)
	case !known:
		return fmt.Errorf("it has no setting %q%s", name, phrase.Suggest(name, slices.Sorted(maps.Keys(d.Settings))))
	case !(setting.Min <= value && value <= setting.Max):
		return fmt.Errorf("%s cannot be %g: its range is %v", name, value, setting)
	}
	return nil
}

// InForce gives every setting's value under a request for some of them.
func (d Description) InForce(asked map[string]float64) map[string]float64 {
	values := map[string]float64{}
	for name, setting := range d.Settings {
		values[name] = setting.Value
	}
	maps.Copy(values, asked)
	return values
}

// The protocol lets a reply hold other fields, so a bridge may use the names of the optional
// ones for something else. A field that has not the protocol's form is passed over, with a warning.

// readLevels reads the hello's "levels".
func (in *Instrument) readLevels(field json.RawMessage) int {
	levels := 2.0
	if field == nil {
		return 2
	}
	if err := json.Unmarshal(field, &levels); err != nil || levels < 2 || levels > maxLevels || levels != math.Trunc(levels) {
		in.warn(`its hello gives "levels" as %.40s, which is no whole number from 2 to %d, so it counts as 2`, phrase.WithoutControls(string(field)), maxLevels)
		return 2
	}
	return int(levels)
}

// readSettings reads the hello's "settings".
func (in *Instrument) readSettings(field json.RawMessage) map[string]Setting {
	settings := map[string]Setting{}
	for name, entry := range in.members("settings", field) {
		var stated struct {
			Value, Min, Max *float64
			Unit            string
		}
		err := json.Unmarshal(entry, &stated)
		switch {
		case err != nil || stated.Value == nil || stated.Min == nil || stated.Max == nil:
			in.warn(`its setting %q is passed over, since it is not of the form {"value": 1, "min": 0, "max": 2, "unit": "mW"}`, name)
		case *stated.Value < *stated.Min || *stated.Value > *stated.Max:
			in.warn("its setting %q is passed over, since its value %g lies outside its own range, %g to %g", name, *stated.Value, *stated.Min, *stated.Max)
		default:
			settings[name] = Setting{Value: *stated.Value, Min: *stated.Min, Max: *stated.Max, Unit: stated.Unit}
		}
	}
	return settings
}

// readConditions gives the value of each setting and reading in each shot of a batch. A reading of null is NaN.
func (in *Instrument) readConditions(asked map[string]float64, readings json.RawMessage, shots int) map[string][]float64 {
	conditions := map[string][]float64{}
	for name, value := range in.InForce(asked) {
		conditions[name] = slices.Repeat([]float64{value}, shots)
	}
	for name, entry := range in.members("readings", readings) {
		var numbers []*float64
		if err := json.Unmarshal(entry, &numbers); err != nil || len(numbers) != shots {
			in.warn("its reading %q is passed over, since it is not a list with one number for each pattern", name)
			continue
		}
		if _, isSetting := in.Settings[name]; isSetting {
			name += "_reading"
		}
		conditions[name] = slices.Repeat([]float64{math.NaN()}, shots)
		for i, number := range numbers {
			if number != nil {
				conditions[name][i] = *number
			}
		}
	}
	return conditions
}

// members gives those entries of an optional object whose names can name a dataset.
func (in *Instrument) members(what string, field json.RawMessage) map[string]json.RawMessage {
	var entries map[string]json.RawMessage
	if field != nil && json.Unmarshal(field, &entries) != nil {
		in.warn("its %q are passed over, since they are no object with an entry for each name", what)
	}
	for name := range entries {
		if err := hdf5.CheckKey(name); err != nil {
			in.warn("one of its %q is passed over: %v", what, err)
			delete(entries, name)
		}
	}
	return entries
}

// warn keeps each warning once, and in an order that does not depend on a map's.
func (in *Instrument) warn(format string, args ...any) {
	const most = 20
	text := fmt.Sprintf("instrument %v: ", in.process.Program) + fmt.Sprintf(format, args...)
	if i, found := slices.BinarySearch(in.Warnings, text); !found && len(in.Warnings) < most {
		in.Warnings = slices.Insert(in.Warnings, i, text)
	}
}
