package steps

import (
	"fmt"
	"math"

	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

func init() {
	ship(task.Define("plot-profile", "Draw one mode's gain profile over the outlines of the rings.", plotProfile).Placed(task.Light))
	ship(task.Define("plot-gallery", "Draw the gain profiles of all the modes.", plotGallery).Placed(task.Light))
}

type plotProfilesInputs struct {
	Profiles Profiled
	Device   Device `optional:""`
}

type plotProfileParams struct {
	Wavelength float64 `min:"0"` // The mode, in nm; 0 for the one whose gain is most localised.
	chipParams
}

func plotProfile(ctx task.Context, in plotProfilesInputs, p plotProfileParams) (Figure, error) {
	profiles := in.Profiles.profiles()
	view, err := p.view(in.Device, profiles.Profiles.Shape, profiles.Origin)
	if err != nil {
		return Figure{}, err
	}
	mode, which := 0, "the most localised mode"
	for m, profile := range profiles.Profiles.Rows() {
		if localisation(profile) > localisation(profiles.Profiles.Row(mode)) {
			mode = m
		}
	}
	if p.Wavelength > 0 {
		modes, err := modesAt(profiles.Wavelengths, profiles.Origin, []float64{p.Wavelength})
		if err != nil {
			return Figure{}, err
		}
		mode, which = modes[0], "the mode"
	}
	name := nanometres(profiles.Wavelengths, mode)
	panel := view.picture("profile", name, unitPeak(profiles.Profiles.Row(mode)), gainScale(), view.rings(true)...)
	return p.render(ctx, drawing{
		width: figure.SingleColumn, simulated: profiles.Origin.Simulated, blocks: sideBySide(view.withScaleBar(panel)...),
		caption: fmt.Sprintf("The gain profile of %s, at %s. Pumping the positive pixels helps it to lase, and pumping the negative ones hinders it.", which, name),
	})
}

// localisation is the inverse participation ratio of a profile's gain, Σ w₊⁴ / (Σ w²)².
func localisation(profile []float64) float64 {
	var fourth, second float64
	for _, w := range unitPeak(profile) {
		fourth += math.Pow(max(w, 0), 4)
		second += w * w
	}
	return fourth / max(second*second, 1)
}

type plotGalleryParams struct {
	Columns int `min:"0" max:"100"` // Profiles in a row; 0 to choose by their number.
	chipParams
}

func plotGallery(ctx task.Context, in plotProfilesInputs, p plotGalleryParams) (Figure, error) {
	profiles := in.Profiles.profiles()
	modes := len(profiles.Wavelengths)
	view, err := p.view(in.Device, profiles.Profiles.Shape, profiles.Origin)
	if err != nil {
		return Figure{}, err
	}
	var panels []figure.Panel
	scale := gainScale()
	for m, profile := range profiles.Profiles.Rows() {
		panels = append(panels, view.picture("profiles", nanometres(profiles.Wavelengths, m), unitPeak(profile), scale))
	}
	d := drawing{width: figure.DoubleColumn, simulated: profiles.Origin.Simulated, caption: "The gain profile of every mode, each scaled to its largest magnitude."}
	if p.Columns == 0 {
		p.Columns = evenColumns(modes, max(7, int(math.Ceil(math.Sqrt(float64(modes))))))
	}
	if min(p.Columns, modes) <= 2 {
		d.width = figure.SingleColumn
	}
	d.blocks = []figure.Block{{Columns: p.Columns, Panels: view.withScaleBar(panels...)}}
	return p.render(ctx, d)
}
