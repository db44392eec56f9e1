package script

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/labfile"
)

// readMade reads the files in which a command leaves its datasets and its metrics.
func (j *job) readMade(inputs dynamic.Inputs, gives string) (made, error) {
	m := made{inputs: inputs}
	readArrays := func(m *made, file string) error { return j.readArrays(m, file, gives) }
	for _, file := range []struct {
		name string
		read func(m *made, path string) error
	}{
		{"result.h5", readArrays}, {"result.mat", readArrays}, {"result.npz", readArrays},
		{"result.json", readJSONArrays}, {"metrics.json", readMetrics},
	} {
		if _, err := os.Lstat(j.path(file.name)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := file.read(&m, j.path(file.name)); err != nil {
			return m, fmt.Errorf("its %s cannot be read: %s", file.name, strings.TrimPrefix(err.Error(), j.path(file.name)+": "))
		}
	}
	outputs, _ := os.ReadDir(j.path(outputsFolder)) // what cannot be listed holds none
	if len(m.datasets)+len(m.metrics)+len(outputs) == 0 && gives == "" {
		j.Warn("it left no result.h5, result.mat, result.npz, result.json, metrics.json or outputs/ in the folder that LASEFLOW_STEP names, so its result is empty")
	}
	return m, nil
}

func (j *job) readArrays(m *made, file, gives string) error {
	arrays, unread, err := labfile.ReadArrays(j, file)
	if err != nil {
		return err
	}
	unread = slices.DeleteFunc(unread, m.cameWithInput) // such as the empty arrays of an input that is saved again
	if len(unread) > 0 {
		j.Warn("%s holds %s, which is left out; only arrays of real numbers are read from it, and text from result.json", path.Base(file), strings.Join(unread, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		info := hdf5.Info{Name: name, Shape: arrays[name].Shape}
		if gives == "" && path.Ext(file) == ".mat" && len(info.Shape) == 2 { // where a number and a list are matrices too
			info.Shape = slices.DeleteFunc(info.Shape, func(length int) bool { return length == 1 })
		}
		if err := m.add(hdf5.NewDataset(info, arrays[name].Data)); err != nil {
			return err
		}
	}
	return nil
}

// readObject reads a file that holds one JSON object.
func readObject(file string) (map[string]json.RawMessage, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &object); err != nil {
		return nil, fmt.Errorf(`it must be one JSON object, such as {"peak": 3.5}, with null for NaN: %w`, err)
	}
	return object, nil
}

func readMetrics(m *made, file string) error {
	object, err := readObject(file)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		metric, ok := decodeMetric(object[name])
		if !ok {
			return fmt.Errorf("the metric %q is %.40s, not a number, or an object of a value, a label, a unit and a meaning", name, object[name])
		}
		metric.Name = name
		if err := m.addMetric(metric); err != nil {
			return err
		}
	}
	return err
}

// decodeMetric reads a number, or an object that also describes it. A value of null is NaN.
func decodeMetric(text json.RawMessage) (metric dynamic.Metric, ok bool) {
	metric.Value = math.NaN()
	if json.Unmarshal(text, &metric.Value) == nil {
		return metric, true
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&metric)
	return metric, err == nil
}

func readJSONArrays(m *made, file string) error {
	object, err := readObject(file)
	if err != nil {
		return err
	}
	return addMembers(m, "", object)
}

// addMembers makes a dataset of each member of an object, and a group of each object within it.
func addMembers(m *made, group string, object map[string]json.RawMessage) error {
	for _, member := range slices.Sorted(maps.Keys(object)) {
		var inner map[string]json.RawMessage
		if json.Unmarshal(object[member], &inner) == nil && inner != nil {
			if err := addMembers(m, group+member+"/", inner); err != nil {
				return err
			}
			continue
		}
		d, err := parseArray(group+member, object[member])
		if err == nil {
			err = m.add(d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseArray reads a number, a text, or rectangular lists of either.
func parseArray(name string, text json.RawMessage) (hdf5.Dataset, error) {
	info := hdf5.Info{Name: name}
	level := make([]any, 1)
	if err := json.Unmarshal(text, &level[0]); err != nil {
		return hdf5.Dataset{}, fmt.Errorf("%q: %w", name, err)
	}
	ragged := fmt.Errorf("%q is no rectangular array of numbers or of text", name)
	for len(level) > 0 {
		first, isList := level[0].([]any)
		if !isList {
			break
		}
		var next []any
		for _, item := range level {
			row, isList := item.([]any)
			if !isList || len(row) != len(first) {
				return hdf5.Dataset{}, ragged
			}
			next = append(next, row...)
		}
		info.Shape = append(info.Shape, len(first))
		level = next
	}
	var numbers []float64
	var texts []string
	for _, item := range level {
		switch value := item.(type) {
		case float64:
			numbers = append(numbers, value)
		case nil:
			numbers = append(numbers, math.NaN())
		case bool:
			if value {
				numbers = append(numbers, 1)
			} else {
				numbers = append(numbers, 0)
			}
		case string:
			texts = append(texts, value)
		}
	}
	switch len(level) {
	case len(numbers):
		return hdf5.NewDataset(info, numbers), nil
	case len(texts):
		return hdf5.NewDataset(info, texts), nil
	}
	return hdf5.Dataset{}, ragged
}
