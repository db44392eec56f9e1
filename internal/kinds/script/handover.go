package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/matfile"
)

// A program is handed copies, so nothing that it does to them reaches the cache.

// rawDataset describes a dataset whose numbers fill a file in the scratch folder, as they lie in memory.
type rawDataset struct {
	Name  string    `json:"name"`
	Type  hdf5.Type `json:"type"`
	Shape []int     `json:"shape"`
	Unit  string    `json:"unit"`
	Texts []string  `json:"texts"`
	File  string    `json:"file"`
}

// A writer copies an input's datasets into the scratch folder, under a name of its
// own. It returns the member of the input's description that says where they are.
type writer func(stem string, datasets []hdf5.Dataset) (member string, err error)

// describeStep copies the inputs, and writes step.json. That is put together as
// text, since a metric or a parameter may be NaN, which Go's encoder refuses.
func (j *job) describeStep(inputs dynamic.Inputs, params dynamic.Params, write writer) error {
	if err := os.Mkdir(j.path("inputs"), 0o777); err != nil {
		return err
	}
	var described []string
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		var sources []string
		for i, source := range inputs[name].Sources {
			stem := "inputs/" + name
			if inputs[name].Gathered {
				stem += fmt.Sprint(".", i+1)
			}
			where, err := write(stem, source.Datasets)
			if err != nil {
				return err
			}
			const layout = `{%s, "at": %s, "metrics": %s, "simulated": %t}`
			sources = append(sources, fmt.Sprintf(layout, where, placeOf(source), metricsOf(source), source.Simulated))
		}
		value := strings.Join(sources, ", ")
		if inputs[name].Gathered {
			value = "[" + value + "]"
		}
		described = append(described, quoted(name)+": "+value)
	}
	text := fmt.Appendf(nil, "{\"params\": %s,\n \"simulated\": %t,\n \"inputs\": {%s}}\n", params.JSON(), anySimulated(inputs), strings.Join(described, ",\n  "))
	return os.WriteFile(j.path("step.json"), text, 0o666)
}

func (j *job) lacksRoom(err error) error {
	return fmt.Errorf("its inputs cannot be written to %s; set TMPDIR to a folder with more room: %w", j.scratch, err)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // a string cannot fail
	return string(encoded)
}

// placeOf gives a point's coordinates as JSON.
func placeOf(source dynamic.Source) string {
	var pairs []string
	for _, c := range source.At {
		pairs = append(pairs, quoted(c.Axis)+": "+c.Value)
	}
	var place dynamic.Params
	_ = yaml.Unmarshal([]byte("{"+strings.Join(pairs, ", ")+"}"), &place) // the values are canonical YAML
	return place.JSON()
}

func metricsOf(source dynamic.Source) string {
	var pairs []string
	for _, m := range source.Metrics {
		number := strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity").Replace(fmt.Sprint(m.Value))
		pairs = append(pairs, quoted(m.Name)+": "+number)
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func anySimulated(inputs dynamic.Inputs) bool {
	for _, input := range inputs {
		if slices.ContainsFunc(input.Sources, func(s dynamic.Source) bool { return s.Simulated }) {
			return true
		}
	}
	return false
}

// offerRaw describes datasets, each of which is copied only once the script asks for it. Their form
// needs no more of a script than NumPy, and spares it the time that importing h5py takes.
func (s *session) offerRaw(stem string, datasets []hdf5.Dataset) (string, error) {
	described := make([]rawDataset, len(datasets))
	for i, d := range datasets {
		described[i] = rawDataset{Name: d.Name, Type: d.Type, Shape: append([]int{}, d.Shape...), Unit: d.Unit, File: fmt.Sprint(stem, "#", i)}
		described[i].Texts, _ = d.Values().([]string)
		s.offered[described[i].File] = d
	}
	text, err := json.Marshal(described)
	return `"datasets": ` + string(text), err
}

// hand copies an offered dataset to its file, which appears whole, since several of a script's processes may want it.
func (s *session) hand(file string) error {
	d, isOffered := s.offered[file]
	if !isOffered {
		return nil
	}
	delete(s.offered, file)
	return atomicfile.WriteCopy(s.path(file), d.Bytes())
}

func (j *job) writeHDF5(stem string, datasets []hdf5.Dataset) (string, error) {
	return j.writeFile(stem+".h5", func(file *os.File) error { return hdf5.Write(file, hdf5.Contents{Datasets: datasets}) })
}

func (j *job) writeMAT(stem string, datasets []hdf5.Dataset) (string, error) {
	arrays := make([]matfile.Array, len(datasets))
	for i, d := range datasets {
		arrays[i] = matfile.Array{Name: d.Name, Shape: d.Shape, Type: string(d.Type), Numbers: func() ([]byte, error) { return d.Bytes(), nil }}
		arrays[i].Texts, _ = d.Values().([]string)
	}
	return j.writeFile(stem+".mat", func(file *os.File) error { return matfile.Write(file, "an input of a laseflow step", arrays) })
}

func (j *job) writeFile(name string, write func(*os.File) error) (string, error) {
	file, err := os.Create(j.path(name))
	if err != nil {
		return "", err
	}
	return `"file": ` + quoted(file.Name()), errors.Join(write(file), file.Close())
}
