package script

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// made is what a program has saved, before it is checked against the type that its step gives.
type made struct {
	datasets  []hdf5.Dataset
	inputs    dynamic.Inputs
	metrics   []dynamic.Metric
	simulated bool
}

func hasDataset(datasets []hdf5.Dataset, name string) bool {
	return slices.ContainsFunc(datasets, func(d hdf5.Dataset) bool { return d.Name == name })
}

// cameWithInput reports whether an input has a dataset of that name, so that the program may only have passed it on.
func (m *made) cameWithInput(name string) bool {
	for _, input := range m.inputs {
		if slices.ContainsFunc(input.Sources, func(s dynamic.Source) bool { return hasDataset(s.Datasets, name) }) {
			return true
		}
	}
	return false
}

// add takes a dataset, in place of an earlier one of its name.
func (m *made) add(d hdf5.Dataset) error {
	for part := range strings.SplitSeq(d.Name, "/") {
		if err := hdf5.CheckKey(part); err != nil && !m.cameWithInput(d.Name) {
			return err
		}
	}
	if top, _, _ := strings.Cut(d.Name, "/"); top == dynamic.OutputGroup {
		if m.cameWithInput(d.Name) {
			return nil
		}
		return fmt.Errorf("a result keeps its files under %q, so a dataset needs another name", top)
	}
	m.datasets = slices.DeleteFunc(m.datasets, func(old hdf5.Dataset) bool {
		return old.Name == d.Name || strings.HasPrefix(old.Name, d.Name+"/") || strings.HasPrefix(d.Name, old.Name+"/")
	})
	m.datasets = append(m.datasets, d)
	return nil
}

func (m *made) setUnit(name, unit string) error {
	i := slices.IndexFunc(m.datasets, func(d hdf5.Dataset) bool { return d.Name == name })
	if i < 0 {
		return fmt.Errorf("there is no dataset %q to give a unit; save it first", name)
	}
	m.datasets[i].Unit = unit
	return nil
}

// addMetric takes a metric, in place of an earlier one of its name.
func (m *made) addMetric(metric dynamic.Metric) error {
	name := metric.Name
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_-.", r)
	}
	if strings.ContainsFunc(name, isOdd) || strings.TrimLeft(name, "-.") != name || name == "" {
		return fmt.Errorf("%q cannot name a metric; use letters, digits and _", name)
	}
	m.metrics = slices.DeleteFunc(m.metrics, func(old dynamic.Metric) bool { return old.Name == name })
	m.metrics = append(m.metrics, metric)
	return nil
}

// result puts together what a program that has succeeded leaves.
func (j *job) result(m made, gives string) (dynamic.Result, error) {
	const logBytes = 1 << 20
	result := dynamic.Result{Datasets: m.datasets, Metrics: m.metrics, Simulated: m.simulated || anySimulated(m.inputs)}
	var err error
	if gives != "" {
		result.Datasets = nil
		result.Typed, err = conform(j, gives, m, result.Simulated)
		if err != nil {
			return result, fmt.Errorf("it does not give %s: %w", gives, err)
		}
	}
	if result.Outputs, err = j.outputs(); err != nil {
		return result, err
	}
	if log := j.readLog(logBytes); len(log) > 0 {
		result.Outputs = append(result.Outputs, task.Output{Suffix: ".log", Data: log})
	}
	_ = os.Remove(j.log) // collection removes what is left
	return result, nil
}

// outputs reads the files that the program left for the output folder.
func (j *job) outputs() ([]task.Output, error) {
	var outputs []task.Output
	folder := os.DirFS(j.path(outputsFolder))
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("its output %s is no ordinary file", name)
		}
		content, err := fs.ReadFile(folder, name)
		outputs = append(outputs, task.Output{Suffix: suffixOf(name), Data: content})
		return err
	})
	return outputs, err
}

// suffixOf gives the step's own name to its figure and its table, and puts every other file in a folder of that name.
func suffixOf(name string) string {
	if slices.Contains([]string{"figure.pdf", "figure.svg", "figure.png", "table.csv"}, name) {
		return path.Ext(name)
	}
	return "/" + name
}
