package inputs

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/steps"
)

// Settings is the parameter that sets an instrument: one value, or a list of them, by each setting's name.
type Settings map[string][]float64

// UnmarshalYAML reads a mapping such as {power: [0.5, 1], exposure: 2}.
func (s *Settings) UnmarshalYAML(decode func(any) error) error {
	var written map[string]settingValues
	if decode(&written) != nil {
		return errors.New("give each setting a number or a list of numbers, such as {power: [0.5, 1, 1.5], exposure: 2}")
	}
	*s = Settings{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if len(written[name]) == 0 {
			return fmt.Errorf("%s has no value: give it a number, or leave it out for the instrument's own", name)
		}
		for _, value := range written[name] {
			if value == nil || math.IsNaN(*value) || math.IsInf(*value, 0) {
				return fmt.Errorf("every value of %s must be a finite number", name)
			}
			(*s)[name] = append((*s)[name], *value)
		}
	}
	return nil
}

// settingValues are pointers, since a list of plain numbers would lose a null without a word.
type settingValues []*float64

func (v *settingValues) UnmarshalYAML(decode func(any) error) error {
	var lone float64
	if decode(&lone) == nil {
		*v = settingValues{&lone}
		return nil
	}
	return decode((*[]*float64)(v))
}

// Entry writes one setting's values, and so lets a workflow set or sweep it alone, as settings.power.
func (s Settings) Entry(name string) string {
	if len(s[name]) == 1 {
		return fmt.Sprint(s[name][0])
	}
	return strings.ReplaceAll(fmt.Sprint(s[name]), " ", ", ")
}

// Fixed gives the settings of a step that cannot sweep them.
func (s Settings) Fixed() (map[string]float64, error) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if len(s[name]) > 1 {
			return nil, fmt.Errorf("settings gives %d values of %s, but this step takes one", len(s[name]), name)
		}
	}
	return s.Highest(), nil
}

// Highest gives each setting's highest value.
func (s Settings) Highest() map[string]float64 {
	highest := map[string]float64{}
	for name, values := range s {
		highest[name] = slices.Max(values)
	}
	return highest
}

// Combinations is the number of ways to take one value of each setting. It stops counting past [MaxValues].
func (s Settings) Combinations() int {
	count := 1
	for _, values := range s {
		count = min(count*len(values), MaxValues+1)
	}
	return count
}

// Swept gives the value in each shot of the settings that have several, with so many shots at
// each combination. The name that is first in the alphabet changes most slowly.
func (s Settings) Swept(shots int) map[string][]float64 {
	swept := map[string][]float64{}
	total := shots * s.Combinations()
	stretch := total // of shots over which a setting keeps its value
	for _, name := range slices.Sorted(maps.Keys(s)) {
		values := s[name]
		if len(values) == 1 {
			continue
		}
		stretch /= len(values)
		for shot := range total {
			swept[name] = append(swept[name], values[shot/stretch%len(values)])
		}
	}
	return swept
}

// SetConditions leaves out an instrument's readings, where its settings are known. They waver, but are not swept.
func SetConditions(conditions map[string][]float64, settings map[string]steps.Range) map[string][]float64 {
	if len(settings) == 0 {
		return conditions
	}
	set := maps.Clone(conditions)
	maps.DeleteFunc(set, func(name string, _ []float64) bool {
		_, isSetting := settings[name]
		return !isSetting
	})
	return set
}
