package plots

import (
	"fmt"
	"math"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotProfilesInputs struct {
	Profiles steps.Profiled
	Device   steps.Device `optional:""`
}

type plotProfileParams struct {
	Wavelength float64 `min:"0" unit:"nm"` // The mode, in nm; 0 for the one whose gain is most localised.
	chipParams
}

func plotProfile(ctx task.Context, in plotProfilesInputs, p plotProfileParams) (steps.Figure, error) {
	profiles := in.Profiles.AsProfiles()
	view, err := p.view(in.Device, profiles.Profiles.Shape, profiles.Origin)
	if err != nil {
		return steps.Figure{}, err
	}
	mode, which := 0, "the most localised mode"
	for m, profile := range profiles.Profiles.Rows() {
		if localisation(profile) > localisation(profiles.Profiles.Row(mode)) {
			mode = m
		}
	}
	if p.Wavelength > 0 {
		modes, err := inputs.ModesAt(profiles.Wavelengths, profiles.Origin, []float64{p.Wavelength})
		if err != nil {
			return steps.Figure{}, err
		}
		mode, which = modes[0], "the mode"
	}
	name := draw.Nanometres(profiles.Wavelengths, mode)
	panel := view.picture("profile", name, unitPeak(profiles.Profiles.Row(mode)), gainScale(), view.rings(true)...)
	return p.Render(ctx, draw.Drawing{
		Width: figure.SingleColumn, Simulated: profiles.Origin.Simulated, Blocks: draw.SideBySide(view.withScaleBar(panel)...),
		Caption: fmt.Sprintf("The gain profile of %s, at %s. Pumping the positive pixels helps it to lase, and pumping the negative ones hinders it.", which, name),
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

func plotGallery(ctx task.Context, in plotProfilesInputs, p plotGalleryParams) (steps.Figure, error) {
	profiles := in.Profiles.AsProfiles()
	modes := len(profiles.Wavelengths)
	view, err := p.view(in.Device, profiles.Profiles.Shape, profiles.Origin)
	if err != nil {
		return steps.Figure{}, err
	}
	var panels []figure.Panel
	scale := gainScale()
	for m, profile := range profiles.Profiles.Rows() {
		panels = append(panels, view.picture("profiles", draw.Nanometres(profiles.Wavelengths, m), unitPeak(profile), scale))
	}
	d := draw.Drawing{Width: figure.DoubleColumn, Simulated: profiles.Origin.Simulated, Caption: "The gain profile of every mode, each scaled to its largest magnitude."}
	if p.Columns == 0 {
		p.Columns = draw.EvenColumns(modes, max(7, int(math.Ceil(math.Sqrt(float64(modes))))))
	}
	if min(p.Columns, modes) <= 2 {
		d.Width = figure.SingleColumn
	}
	d.Blocks = []figure.Block{{Columns: p.Columns, Panels: view.withScaleBar(panels...)}}
	return p.Render(ctx, d)
}
