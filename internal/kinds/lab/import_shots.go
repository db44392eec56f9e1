package lab

import (
	"cmp"
	"errors"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/steps"
)

// ImportParams are the parameters of import-shots.
type ImportParams struct {
	// The folder of one recorded measurement, under measurements/. It takes the place of every other parameter.
	Measurement task.Path

	// The pump patterns: a file, a folder or a glob. Several files are read in natural order. Without them, the shots have no patterns.
	Patterns task.Path `fired:"spectra"`
	// The spectra, in the order of the patterns.
	Spectra task.Path
	// The names of arrays or columns in the spectra's file that say how each shot was taken, such as a current.
	Conditions []string
	// The full-illumination spectra that track drift. Without them, they are looked for among the spectra.
	References task.Path
	// A file with the wavelengths, where the spectra have none or theirs are wrong.
	Axis task.Path
	// The unit of the axis, which is converted to nm. At auto it is the one that the file states, or that its values allow.
	AxisUnit string `default:"auto" oneof:"auto nm um m angstrom thz ghz hz ev mev cm-1"`
	// Shots between references. There is also one before the first shot, and one after the last.
	ReferenceEvery int `default:"1000" min:"1" max:"100000000"`
	// How many shots came before each reference, where they were not taken at even steps.
	ReferenceShots []int `min:"0" max:"100000000"`
	// The level at which the detector clips, in the spectra's unit; 0 lets preprocess find it.
	Saturation float64 `min:"0"`
	// Whether the spectra are linear, or in dB or dBm and to be converted. At auto they are
	// converted where the file says so, and refused where they only look so.
	Unit string `default:"auto" oneof:"auto linear db"`
	// What to do where the headers of text spectra state different exposures: stop, scale the values to the first, or keep them as they are.
	Exposures string `default:"stop" oneof:"stop scale keep"`
	// The files come from a simulation, so that what is made of them is marked as simulated.
	Simulated bool

	// The variable or dataset with the patterns, where their file has several.
	PatternsPart string
	// The region, variable, dataset, sheet or column with the spectra, as laseflow inspect names it.
	SpectraPart string
	// That with the references.
	ReferencesPart string
	// That with the wavelengths.
	AxisPart string
	fileFormat
	patternFormat
}

// Check applies the rules that the tags cannot state.
func (p ImportParams) Check() error {
	if p.Measurement.Written != "" {
		if cmp.Or(p.Patterns.Written, p.Spectra.Written, p.References.Written, p.Axis.Written) != "" || len(p.Conditions) > 0 {
			return errors.New("a `measurement` holds its own patterns, spectra, conditions, references and axis: leave those out")
		}
	} else if p.Spectra.Written == "" {
		return errors.New("name the files in `spectra`, and in `patterns` if there are any, or a recorded `measurement`")
	}
	if p.PatternsPart != "" && p.Patterns.Written == "" {
		return errors.New("`patterns_part` needs the patterns' file in `patterns`, even where that is the spectra's file")
	}
	if slices.Contains(p.Conditions, "") {
		return errors.New("`conditions` holds an empty name: list the names of arrays or columns, such as [current, temperature]")
	}
	return p.patternFormat.Check()
}

// ImportShots is the kind import-shots.
func ImportShots(ctx task.Context, _ task.None, p ImportParams) (steps.Shots, error) {
	if p.Measurement.Written != "" {
		return readMeasurement(ctx, p.Measurement)
	}
	axis, err := p.readAxis(ctx)
	if err != nil {
		return steps.Shots{}, err
	}
	read, err := labfile.ReadShots(ctx, labfile.Run{
		Spectra:        p.spectraSource(ctx, p.Spectra, p.SpectraPart),
		References:     p.spectraSource(ctx, p.References, p.ReferencesPart),
		Patterns:       p.patternSource(ctx, p.Patterns, p.PatternsPart, p.Decimal),
		Grid:           p.grid(),
		Axis:           axis,
		ReferenceEvery: p.ReferenceEvery,
		ReferenceShots: p.ReferenceShots,
		Saturation:     p.Saturation,
	})
	return steps.Shots{
		Pumps:          steps.Pumps(read.Pumps),
		Conditions:     read.Conditions,
		Spectra:        read.Counts,
		Axis:           read.Axis,
		References:     read.References,
		ReferenceShots: read.ReferenceShots,
		Saturation:     read.Saturation,
		Simulated:      read.Simulated || p.Simulated,
	}, err
}

// readAxis gives the wavelengths that replace the spectra's own, or nil.
func (p ImportParams) readAxis(ctx task.Context) ([]float64, error) {
	file, err := p.Axis.One("axis")
	if file == "" {
		return nil, err
	}
	return labfile.ReadAxis(ctx, file, p.AxisPart, labfile.Format{Decimal: p.Decimal, AxisUnit: p.AxisUnit})
}

func (p ImportParams) spectraSource(ctx task.Context, path task.Path, part string) labfile.Source {
	src := p.source(ctx, path, part)
	src.Unit = p.Unit
	src.Exposures = p.Exposures
	src.AxisUnit = p.AxisUnit
	src.Conditions = p.Conditions
	return src
}
