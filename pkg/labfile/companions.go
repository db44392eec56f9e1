package labfile

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

// Companions are what a file of spectra may hold besides, as a result of laseflow does.
type Companions struct {
	References     string // the name of the part with the references, if there is one
	ReferenceShots []int  // the part reference_shots
	Saturation     float64
	Simulated      bool
}

// ReadCompanions looks for them in a NumPy archive, a MATLAB file or an HDF5 file.
// The arrays that are named as conditions are none of them.
func ReadCompanions(ctx context.Context, path string, conditions ...string) (c Companions, err error) {
	if !slices.Contains([]string{".npz", ".mat", ".h5", ".hdf5", ".hdf", ".nxs"}, strings.ToLower(filepath.Ext(path))) {
		return c, nil
	}
	err = withFile(ctx, path, Format{}, func(f *file) error {
		_, _ = f.setConditionsAside(conditions) // ReadSpectra reports those that are missing
		if references := f.withRole(referencesRole); len(references) == 1 && len(f.parts) > 1 {
			c.References = references[0].name
		}
		for _, p := range f.withRole(settingRole) {
			values, err := p.vector(ctx)
			if err != nil {
				return err
			}
			switch baseName(p.name) {
			case "saturation":
				c.Saturation = values[0]
			case "reference_shots":
				if c.ReferenceShots, err = wholeNumbers(values, p.name); err != nil {
					return err
				}
			}
		}
		// Only one value is a flag: an array of that name may be the user's own spectra.
		if i := slices.IndexFunc(f.parts, func(p part) bool { return p.name == "simulated" && len(p.spread()) == 0 }); i >= 0 {
			flag, err := f.parts[i].vector(ctx)
			c.Simulated = err == nil && flag[0] != 0
			return err
		}
		return nil
	})
	return c, err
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
