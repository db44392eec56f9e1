package steps

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/labfile"
)

func init() {
	ship(task.Define("import-shots", "Read spectra from a laboratory's files, with any patterns and conditions.", importShots))
}

// usualReferenceEvery is the default of ReferenceEvery.
const usualReferenceEvery = 1000

type importParams struct {
	// The folder of one recorded measurement, under measurements/. It takes the place of every other parameter.
	Measurement task.Path

	// The pump patterns: a file, a folder or a glob. Several files are read in natural order. Without them, the shots have no patterns.
	Patterns task.Path
	// The spectra, in the order of the patterns.
	Spectra task.Path
	// The names of arrays or columns in the spectra's file that say how each shot was taken, such as a current.
	Conditions []string
	// The full-illumination spectra that track drift. Without them, they are looked for among the spectra.
	References task.Path
	// A file with the wavelengths in nm, where the spectra have none or theirs are wrong.
	Axis task.Path
	// Shots between references. There is also one before the first shot, and one after the last.
	ReferenceEvery int `default:"1000" min:"1" max:"100000000"`
	// How many shots came before each reference, where they were not taken at even steps.
	ReferenceShots []int `min:"0" max:"100000000"`
	// The level at which the detector clips, in the spectra's unit; 0 lets preprocess find it.
	Saturation float64 `min:"0"`
	// Whether the spectra are linear, or in dB or dBm and to be converted. At auto they are
	// converted where the file says so, and refused where they only look so.
	Unit string `default:"auto" oneof:"auto linear db"`
	// The files come from a simulation, so that what is made of them is marked as simulated.
	Simulated bool

	// The variable or dataset with the patterns, where their file has several.
	PatternsPart string
	// The region, variable, dataset or column with the spectra, as laseflow inspect names it.
	SpectraPart string
	// That with the references.
	ReferencesPart string
	// That with the wavelengths.
	AxisPart string
	fileFormat
	patternFormat
}

func (p importParams) Check() error {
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

func importShots(ctx task.Context, _ task.None, p importParams) (Shots, error) {
	if p.Measurement.Written != "" {
		return readMeasurement(ctx, p.Measurement)
	}
	shots, err := p.readSpectra(ctx)
	if err != nil {
		return Shots{}, err
	}
	shots.Simulated = shots.Simulated || p.Simulated
	if len(p.ReferenceShots) > 0 {
		shots.ReferenceShots = p.ReferenceShots
	}
	frames := shots.Spectra.Len()
	hasPatterns := p.Patterns.Written != ""
	if hasPatterns {
		shots.Patterns, err = p.readPatterns(ctx, p.Patterns, p.PatternsPart, p.Decimal, func(n int) bool {
			return n == frames || shots.References.Len() == 0 && p.interleaved(n, frames, shots.ReferenceShots) != nil
		})
	}
	if err != nil {
		return Shots{}, err
	}
	switch {
	case shots.References.Len() > 0:
		err = p.matchReferences(ctx, &shots)
	case hasPatterns:
		err = p.takeOutReferences(ctx, &shots)
	default:
		err = p.takeOutListedReferences(ctx, &shots)
	}
	return shots, err
}

// readSpectra fills in all but the patterns, and the places of the references where a file lists them.
func (p importParams) readSpectra(ctx task.Context) (shots Shots, err error) {
	var axis []float64
	axisFile, err := p.Axis.One("axis")
	if axisFile != "" {
		axis, err = labfile.ReadAxis(ctx, axisFile, p.AxisPart, labfile.Format{Decimal: p.Decimal})
	}
	if err != nil {
		return shots, err
	}
	spectra, err := labfile.ReadSpectra(ctx, p.spectraSource(ctx, p.Spectra, p.SpectraPart), axis)
	if err != nil {
		return shots, err
	}
	if low, high := spectra.Axis[0], spectra.Axis[len(spectra.Axis)-1]; low < 100 || high > 30000 {
		ctx.Warn("the axis runs from %g to %g, and is taken as nm; if it is not, name a file with nm in `axis`", low, high)
	}
	shots = Shots{Spectra: spectra.Counts, Conditions: spectra.Conditions, Axis: spectra.Axis, References: h5.NewArray[float32](0, len(spectra.Axis)), Saturation: p.Saturation}

	references, part := p.References, p.ReferencesPart
	if len(references.Files) == 0 {
		references = p.Spectra
	}
	// What the references' own file says comes first.
	for i, files := range slices.CompactFunc([][]string{references.Files, p.Spectra.Files}, slices.Equal) {
		if len(files) != 1 {
			continue
		}
		found, err := labfile.ReadCompanions(ctx, files[0], p.Conditions...)
		if err != nil {
			return shots, err
		}
		shots.Simulated, shots.Saturation = shots.Simulated || found.Simulated, cmp.Or(shots.Saturation, found.Saturation)
		if i == 0 {
			part = cmp.Or(part, found.References)
		}
		if shots.ReferenceShots == nil && (i == 0 || found.References == "") { // or they are the places of other references
			shots.ReferenceShots = found.ReferenceShots
		}
	}
	if spectra.FromDecibels && shots.Saturation != 0 {
		shots.Saturation = math.Pow(10, shots.Saturation/10)
	}
	if len(p.References.Files) > 0 || part != "" {
		if part == "" && strings.HasPrefix(p.SpectraPart, "roi") { // both come from the same region of the sensor
			part = p.SpectraPart
		}
		read, err := spectra.ReadReferences(ctx, p.spectraSource(ctx, references, part))
		shots.References = read.Counts
		return shots, err
	}
	return shots, nil
}

func (p importParams) spectraSource(ctx task.Context, path task.Path, part string) labfile.Source {
	src := p.source(ctx, path, part)
	src.Unit = p.Unit
	src.Conditions = p.Conditions
	return src
}

// placeReferences says how many of n shots came before each of r references, or
// returns nil where the counts disagree. The reference after the last shot may be missing.
func (p importParams) placeReferences(n, r int, listed []int) []int {
	if len(listed) > 0 {
		if len(listed) != r || !slices.IsSorted(listed) || listed[0] < 0 || listed[r-1] > n {
			return nil
		}
		return listed
	}
	places := ShotRequest{Patterns: h5.Array[uint8]{Shape: []int{n}}, ReferenceEvery: p.ReferenceEvery}.referenceShots()
	if r != len(places) && r != len(places)-1 {
		return nil
	}
	return places[:r]
}

// interleaved places the frames that n shots leave over. It wants the whole schedule,
// since one spectrum too many is more likely a stray file than a lone reference.
func (p importParams) interleaved(n, frames int, listed []int) []int {
	places := p.placeReferences(n, frames-n, listed)
	if places == nil || len(listed) == 0 && places[len(places)-1] != n {
		return nil
	}
	return places
}

// matchReferences places references that came in files of their own.
func (p importParams) matchReferences(ctx task.Context, shots *Shots) error {
	n, r := shots.Spectra.Len(), shots.References.Len()
	if patterns := shots.Patterns.Len(); patterns > 0 && patterns != n {
		return fmt.Errorf("there are %d patterns but %d spectra; laseflow inspect shows what each file holds", patterns, n)
	}
	listed := shots.ReferenceShots
	switch shots.ReferenceShots = p.placeReferences(n, r, listed); {
	case shots.ReferenceShots != nil:
	case len(listed) > 0:
		return fmt.Errorf("`reference_shots` must list %d counts of shots, rising from 0 to at most %d, but is %v", r, n, listed)
	case r == 1:
		shots.ReferenceShots = []int{0}
	default:
		return fmt.Errorf("%d references do not fit %d shots with one before the first, after every %d and after the last; set `reference_every` (%d would fit), or list `reference_shots`",
			r, n, p.ReferenceEvery, (n+r-2)/(r-1))
	}
	if last := shots.ReferenceShots[r-1]; len(listed) == 0 && last < n {
		ctx.Warn("the last reference is taken to follow shot %d of %d; if it did not, list `reference_shots`", last, n)
	}
	return nil
}

// takeOutReferences finds the references among the spectra: where the pattern is
// full or, if there are more spectra than patterns, at their regular places.
func (p importParams) takeOutReferences(ctx task.Context, shots *Shots) error {
	n, frames := shots.Patterns.Len(), shots.Spectra.Len()
	if frames == n {
		var at []int // the frames that are references
		shots.ReferenceShots = []int{}
		for i := range n {
			if !slices.Contains(shots.Patterns.Row(i), 0) {
				at, shots.ReferenceShots = append(at, i), append(shots.ReferenceShots, i-len(at))
			}
		}
		switch len(at) {
		case n:
			return errors.New("every pattern is fully lit, so there are only references; check `invert`, `threshold` and `offset`")
		case 0:
			ctx.Warn("there are no references, and no pattern is fully lit; if you took some, name them in `references`")
		}
		takeRows(&shots.Patterns, at)
		moveToReferences(shots, at)
		return nil
	}
	places := p.interleaved(n, frames, shots.ReferenceShots)
	if places == nil {
		return fmt.Errorf("there are %d patterns but %d spectra. If references stand among the spectra, set `reference_every` or `reference_shots` to say where; laseflow inspect shows what each file holds", n, frames)
	}
	ctx.Warn("there are %d more spectra than patterns, which are taken as references after the shots %v", len(places), places)
	shots.ReferenceShots = places
	moveToReferences(shots, referenceFrames(places))
	return nil
}

// takeOutListedReferences serves shots without patterns, where only a list can say which spectra are references.
func (p importParams) takeOutListedReferences(ctx task.Context, shots *Shots) error {
	listed, frames := shots.ReferenceShots, shots.Spectra.Len()
	if len(listed) == 0 {
		if p.ReferenceEvery != usualReferenceEvery {
			ctx.Warn("`reference_every` has no effect without `patterns` or `references`; if references stand among the spectra, list `reference_shots`")
		}
		return nil
	}
	n := frames - len(listed)
	if n < 1 || p.placeReferences(n, len(listed), listed) == nil {
		return fmt.Errorf("`reference_shots` is %v, which does not fit %d spectra with the references among them: it lists how many shots came before each reference, in rising order", listed, frames)
	}
	moveToReferences(shots, referenceFrames(listed))
	return nil
}

// referenceFrames gives the references' places among all the frames, from the number of shots before each.
func referenceFrames(shotsBefore []int) []int {
	at := make([]int, len(shotsBefore))
	for i, before := range shotsBefore {
		at[i] = before + i
	}
	return at
}

// moveToReferences makes references of the spectra at the ascending indices, and takes out their conditions.
func moveToReferences(shots *Shots, at []int) {
	shots.References = takeRows(&shots.Spectra, at)
	for name, values := range shots.Conditions {
		column := h5.Array[float64]{Shape: []int{len(values)}, Data: values}
		takeRows(&column, at)
		shots.Conditions[name] = column.Data
	}
}

// takeRows moves the rows at the ascending indices out of a, which closes up in place.
func takeRows[T h5.Number](a *h5.Array[T], at []int) h5.Array[T] {
	taken := h5.NewArray[T](append([]int{len(at)}, a.Shape[1:]...)...)
	out := 0
	for i := range a.Len() {
		if out < len(at) && at[out] == i {
			copy(taken.Row(out), a.Row(i))
			out++
		} else if out > 0 {
			copy(a.Row(i-out), a.Row(i))
		}
	}
	a.Shape[0], a.Data = a.Len()-out, a.Data[:len(a.Data)-len(taken.Data)]
	return taken
}
