package labfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/lazy"
	"github.com/laseflow/laseflow/pkg/h5"
)

// UsualReferenceEvery is the number of shots between references that is assumed where nobody says.
const UsualReferenceEvery = 1000

// A Run names the files of one measurement.
type Run struct {
	Spectra Source
	// References may have no files. They are then looked for in the spectra's files, and among the spectra.
	References Source
	// Patterns may have no files, and the shots then have no patterns.
	Patterns Source
	Grid     Grid
	// Axis replaces the files' own wavelengths, unless it is nil.
	Axis []float64

	// ReferenceEvery is the number of shots between references. There is also one before the first shot, and one after the last.
	ReferenceEvery int
	// ReferenceShots lists how many shots came before each reference. If it is empty, a file may list that.
	ReferenceShots []int
	// Saturation is the level at which the detector clips, in the files' unit. If it is 0, a file may state it.
	Saturation float64
}

// Shots are a run's spectra, with the references taken out.
type Shots struct {
	Spectra
	Pumps                            // empty where the run has none
	References     h5.Array[float32] // [r, points]
	ReferenceShots []int             // how many shots came before each reference
	Saturation     float64           // linear; 0 where unknown
	Simulated      bool              // one of the files says so
}

// ReadShots reads a run, and pairs its spectra with its patterns.
func ReadShots(ctx context.Context, run Run) (Shots, error) {
	spectra, err := ReadSpectra(ctx, run.Spectra, run.Axis)
	if err != nil {
		return Shots{}, err
	}
	shots := Shots{Spectra: spectra}
	references, err := run.readReferences(ctx, spectra)
	if err != nil {
		return Shots{}, err
	}
	shots.References = references.Counts
	shots.ReferenceShots, err = run.listedPlaces(spectra, references)
	if err != nil {
		return Shots{}, err
	}
	files := slices.Concat(references.files, spectra.files)
	shots.Simulated = slices.ContainsFunc(files, func(c companions) bool { return c.simulated })
	shots.Saturation = run.saturation(files)
	if spectra.FromDecibels && shots.Saturation != 0 {
		shots.Saturation = math.Pow(10, shots.Saturation/10)
	}

	hasPatterns := len(run.Patterns.Files) > 0
	if hasPatterns {
		frames := shots.Counts.Len()
		run.Grid.Likely = func(n int) bool {
			return n == frames || shots.References.Len() == 0 && run.interleaved(n, frames, shots.ReferenceShots) != nil
		}
		shots.Pumps, err = ReadPumps(ctx, run.Patterns, run.Grid)
		if err != nil {
			return Shots{}, err
		}
	}
	switch {
	case shots.References.Len() > 0:
		err = run.matchReferences(&shots)
	case hasPatterns:
		err = run.takeOutReferences(&shots)
	default:
		err = run.takeOutListedReferences(&shots)
	}
	return shots, err
}

var regionName = lazy.Regexp(`^roi\d+$`)

// readReferences reads the files that are named for them or, without those, the spectra's files that hold some.
func (run Run) readReferences(ctx context.Context, spectra Spectra) (Spectra, error) {
	src := run.References
	switch {
	case len(src.Files) > 0:
		if src.Part == "" && regionName().MatchString(run.Spectra.Part) { // both come from the same region of the sensor
			src.Part = run.Spectra.Part
		}
	case src.Part != "":
		src.Files = run.Spectra.Files
	default:
		for _, file := range spectra.files {
			if file.references > 0 {
				src.Files = append(src.Files, file.path)
			}
		}
	}
	if len(src.Files) == 0 {
		return Spectra{Counts: h5.NewArray[float32](0, len(spectra.Axis))}, nil
	}
	return spectra.ReadReferences(ctx, src)
}

// listedPlaces says how many shots came before each reference, where the user or the files tell. It is nil otherwise.
func (run Run) listedPlaces(spectra, references Spectra) ([]int, error) {
	if len(run.ReferenceShots) > 0 {
		return run.ReferenceShots, nil
	}
	if len(references.files) == 1 && len(spectra.files) == 1 && references.files[0].referenceShots != nil {
		return references.files[0].referenceShots, nil
	}
	read := map[string]int{} // the number of references that came from each file
	for _, file := range references.files {
		read[file.path] = file.frames
	}
	var places []int
	before := 0
	for _, file := range spectra.files {
		own, shots := file.referenceShots, file.frames
		switch {
		case read[file.path] == 0 && file.references > 0: // it lists the places of references that were not read
			own = nil
		case len(references.files) == 0: // any references stand among its spectra
			shots -= len(own)
		case read[file.path] > 0 && own == nil && len(spectra.files) > 1:
			own = run.place(shots, read[file.path], nil)
			if own == nil {
				return nil, fmt.Errorf("%s: %w", file.path, run.misfit(shots, read[file.path]))
			}
		}
		for _, place := range own {
			places = append(places, before+place)
		}
		before += shots
	}
	if places == nil && len(references.files) == 1 {
		return references.files[0].referenceShots, nil
	}
	return places, nil
}

// saturation is the user's, or else the lowest that a file states: a peak above that may be clipped.
func (run Run) saturation(files []companions) float64 {
	var stated []float64
	for _, file := range files {
		if file.saturation != 0 {
			stated = append(stated, file.saturation)
		}
	}
	if run.Saturation != 0 || len(stated) == 0 {
		return run.Saturation
	}
	lowest, highest := slices.Min(stated), slices.Max(stated)
	if lowest != highest {
		run.Spectra.warn("the files state saturations from %g to %g, and the lowest is taken; `saturation` settles that", lowest, highest)
	}
	return lowest
}

// schedule says how many of n shots come before each reference: none, every so many, and all.
func (run Run) schedule(n int) []int {
	places := []int{0}
	every := cmp.Or(run.ReferenceEvery, UsualReferenceEvery)
	for before := every; before < n; before += every {
		places = append(places, before)
	}
	return append(places, n)
}

// place says how many of n shots came before each of r references, or returns nil where the counts
// disagree. The reference after the last shot may be missing, and a lone one came first.
func (run Run) place(n, r int, listed []int) []int {
	if len(listed) > 0 {
		if len(listed) != r || !slices.IsSorted(listed) || listed[0] < 0 || listed[r-1] > n {
			return nil
		}
		return listed
	}
	places := run.schedule(n)
	if r != len(places) && r != len(places)-1 && r != 1 {
		return nil
	}
	return places[:r]
}

func (run Run) misfit(n, r int) error {
	return fmt.Errorf("%d references do not fit %d shots with one before the first, after every %d and after the last; set `reference_every` (%d would fit), or list `reference_shots`",
		r, n, run.ReferenceEvery, (n+r-2)/(r-1))
}

// interleaved places the frames that n shots leave over. It wants the whole schedule,
// since one spectrum too many is more likely a stray file than a lone reference.
func (run Run) interleaved(n, frames int, listed []int) []int {
	places := run.place(n, frames-n, listed)
	if places == nil || len(listed) == 0 && places[len(places)-1] != n {
		return nil
	}
	return places
}

// matchReferences places references that came apart from the spectra.
func (run Run) matchReferences(shots *Shots) error {
	n, r := shots.Counts.Len(), shots.References.Len()
	if patterns := shots.patternCount(); patterns > 0 && patterns != n {
		return fmt.Errorf("there are %d patterns but %d spectra; laseflow inspect shows what each file holds", patterns, n)
	}
	listed := shots.ReferenceShots
	places := run.place(n, r, listed)
	switch {
	case places == nil && len(listed) > 0:
		return fmt.Errorf("`reference_shots` must list %d counts of shots, rising from 0 to at most %d, but is %v", r, n, listed)
	case places == nil:
		return run.misfit(n, r)
	case len(listed) == 0 && places[r-1] < n:
		run.Spectra.warn("the last reference is taken to follow shot %d of %d; if it did not, list `reference_shots`", places[r-1], n)
	}
	shots.ReferenceShots = places
	return nil
}

// takeOutReferences finds the references among the spectra: where the pattern is
// full or, if there are more spectra than patterns, at their regular places.
func (run Run) takeOutReferences(shots *Shots) error {
	n, frames := shots.patternCount(), shots.Counts.Len()
	if frames == n {
		return run.takeOutFullyLit(shots)
	}
	places := run.interleaved(n, frames, shots.ReferenceShots)
	if places == nil {
		return fmt.Errorf("there are %d patterns but %d spectra. If references stand among the spectra, set `reference_every` or `reference_shots` to say where; laseflow inspect shows what each file holds", n, frames)
	}
	run.Spectra.warn("there are %d more spectra than patterns, which are taken as references after the shots %v", len(places), places)
	shots.ReferenceShots = places
	shots.moveToReferences(referenceFrames(places))
	return nil
}

func (run Run) takeOutFullyLit(shots *Shots) error {
	var lit []int
	shots.ReferenceShots = []int{}
	for i := range shots.patternCount() {
		if shots.isFullyLit(i) {
			shots.ReferenceShots = append(shots.ReferenceShots, i-len(lit))
			lit = append(lit, i)
		}
	}
	switch len(lit) {
	case shots.patternCount():
		return errors.New("every pattern is fully lit, so there are only references; check `invert`, `threshold` and `offset`")
	case 0:
		run.Spectra.warn("there are no references, and no pattern is fully lit; if you took some, name them in `references`")
	}
	shots.dropPatterns(lit)
	shots.moveToReferences(lit)
	return nil
}

// takeOutListedReferences serves shots without patterns, where only a list can say which spectra are references.
func (run Run) takeOutListedReferences(shots *Shots) error {
	listed, frames := shots.ReferenceShots, shots.Counts.Len()
	if len(listed) == 0 {
		if run.ReferenceEvery != UsualReferenceEvery {
			run.Spectra.warn("`reference_every` has no effect without `patterns` or `references`; if references stand among the spectra, list `reference_shots`")
		}
		return nil
	}
	n := frames - len(listed)
	if n < 1 || run.place(n, len(listed), listed) == nil {
		return fmt.Errorf("`reference_shots` is %v, which does not fit %d spectra with the references among them: it lists how many shots came before each reference, in rising order", listed, frames)
	}
	shots.moveToReferences(referenceFrames(listed))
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
func (s *Shots) moveToReferences(at []int) {
	s.References = takeRows(&s.Counts, at)
	for name, values := range s.Conditions {
		column := h5.Array[float64]{Shape: []int{len(values)}, Data: values}
		takeRows(&column, at)
		s.Conditions[name] = column.Data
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
	a.Shape[0] = a.Len() - out
	a.Data = a.Data[:len(a.Data)-len(taken.Data)]
	return taken
}
