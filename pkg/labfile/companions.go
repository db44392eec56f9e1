package labfile

import (
	"context"
	"fmt"
	"math"
)

// companions are what a file of spectra may hold besides, as a result of laseflow does.
type companions struct {
	path   string
	frames int // of spectra

	references     int   // the number of frames in the part that is named as the references
	referenceShots []int // the part reference_shots
	saturation     float64
	simulated      bool
}

// readCompanions looks for them in a NumPy archive, a MATLAB file or an HDF5 file, beside its spectra.
func (f *file) readCompanions(ctx context.Context, spectra part) (companions, error) {
	c := companions{path: f.path, frames: spectra.frames()}
	if f.table != nil {
		return c, nil
	}
	if references := f.withRole(referencesRole); len(references) == 1 && references[0].name != spectra.name && len(references[0].spread()) > 0 {
		c.references = max(1, product(references[0].shape()...)/spectra.length(spectra.along-1))
	}
	for _, p := range f.parts {
		name := baseName(p.name)
		// Only one value is a flag: an array of that name may be the user's own spectra.
		isFlag := name == "simulated" && len(p.spread()) == 0
		isSetting := p.role() == settingRole && name != "reference_every"
		if !isFlag && !isSetting {
			continue
		}
		values, err := p.vector(ctx)
		if err != nil {
			return c, err
		}
		switch name {
		case "simulated":
			c.simulated = values[0] != 0
		case "saturation":
			c.saturation = values[0]
		case "reference_shots":
			c.referenceShots, err = wholeNumbers(values, p.name)
		}
		if err != nil {
			return c, err
		}
	}
	return c, nil
}

func wholeNumbers(values []float64, what string) ([]int, error) {
	whole := make([]int, len(values))
	for i, v := range values {
		if v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
			return nil, fmt.Errorf("entry %d of %s is %g, not a whole number", i+1, what, v)
		}
		whole[i] = int(v)
	}
	return whole, nil
}
