package laser

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Array describes a square lattice of weakly coupled microring lasers under a micromirror device.
type Array struct {
	Seed      int
	Rings     int     // along each side
	Diameter  float64 // µm, the mean, to the middle of the waveguide
	Spread    float64 // µm; diameters lie within this of the mean, and so gaps between 0 and twice this
	RingWidth float64 // µm
	Coupling  float64 // the share of the field that crosses between rings that touch

	BandStart, BandEnd float64 // nm, between which the dots give gain

	Rows, Cols              int     // of the pump's superpixels
	PixelWidth, PixelHeight float64 // µm
	Blur                    float64 // µm, the standard deviation of the pump's point spread

	// Modes is how many modes are kept, by ascending threshold under uniform pump. A small array may have fewer.
	Modes int
	// Pump is the pump's power over the threshold of the first mode that is not kept.
	// Up to 1, no mode that could lase is left out. Where all are kept, it is over three times the lowest threshold.
	Pump           float64
	PumpSaturation float64 // as in [Modes]
	// Chips is how many copies are etched, each with its own losses. The one that shows
	// the most distinct peaks under uniform pump is mounted. At 1, peaks crowd as chance has it.
	Chips int
}

// PaperArray is the 10×10 array of Ng et al., with the disorder that seed draws.
func PaperArray(seed int) Array {
	return Array{
		Seed: seed, Rings: 10, Diameter: 10, Spread: 0.12, RingWidth: 2, Coupling: 0.4,
		BandStart: 622, BandEnd: 634, Rows: 26, Cols: 30, PixelWidth: 4, PixelHeight: 4.7,
		Modes: 31, Pump: 1, Chips: 24,
	}
}

// Chip is one fabricated array.
type Chip struct {
	Layout
	Modes
	Profiles   [][]float64 // [m, pixels], the share of each mode under each pixel, without blur
	RingShares [][]float64 // [m, rings], the share of each mode in each ring
	Losses     []float64   // [m], each mode's cavity loss over the median ring's
	PeakGain   float64     // of fully pumped dots in the middle of the band, over that loss too
	Fields     Fields
}

// CavityWidths gives each mode a width in proportion to its loss, so that their mean is the one given.
func (c Chip) CavityWidths(mean float64) []float64 {
	return floats.ScaleTo(make([]float64, len(c.Losses)), mean/stat.Mean(c.Losses, nil), c.Losses)
}

// Build draws the array's disorder and derives its modes.
func (a Array) Build() (Chip, error) {
	if err := a.Check(); err != nil {
		return Chip{}, err
	}
	random := rand.New(rand.NewPCG(uint64(a.Seed), 0))
	layout := a.layOut(random)
	supermodes, err := a.supermodes(layout)
	if err != nil {
		return Chip{}, err
	}
	candidates := a.candidates(supermodes, layout.footprints(a.Rows, a.Cols, a.Blur))
	if len(candidates) == 0 {
		return Chip{}, errors.New("no mode lies in the gain band and under the pump: use more rings, a wider band or a larger grid")
	}
	chip, kept, most := Chip{Layout: layout}, []candidate(nil), -1
	for range a.Chips {
		modes, lowest := a.etch(candidates, random)
		peaks, err := distinctPeaks(modes, lowest)
		if err != nil {
			return Chip{}, err
		}
		if peaks > most {
			chip.Modes, kept, most = modes, lowest, peaks
		}
	}
	for _, mode := range kept {
		chip.RingShares = append(chip.RingShares, mode.rings)
		chip.Losses = append(chip.Losses, mode.loss)
		chip.Fields.Amplitudes = append(chip.Fields.Amplitudes, mode.amplitudes)
	}
	for _, r := range kept[0].basis {
		chip.Fields.Rings = append(chip.Fields.Rings, r.ring)
	}
	chip.PeakGain = chip.Gain[0] * kept[0].loss / kept[0].gain
	return a.underPump(chip), nil
}

// Moved returns the same chip after it has turned about the middle of the pump, by some
// degrees anticlockwise as a picture shows it, and then moved by some pixels.
func (a Array) Moved(chip Chip, rows, cols, turn float64) Chip {
	middleX, middleY := float64(a.Cols)*a.PixelWidth/2, float64(a.Rows)*a.PixelHeight/2
	sin, cos := math.Sincos(turn * math.Pi / 180)
	chip.X, chip.Y = slices.Clone(chip.X), slices.Clone(chip.Y)
	for ring := range chip.X {
		x, y := chip.X[ring]-middleX, chip.Y[ring]-middleY
		chip.X[ring] = middleX + cos*x + sin*y + cols*a.PixelWidth
		chip.Y[ring] = middleY - sin*x + cos*y + rows*a.PixelHeight
	}
	return a.underPump(chip)
}

// underPump finds how much of each mode and ring lies under each pixel.
func (a Array) underPump(chip Chip) Chip {
	pixels := a.Rows * a.Cols
	sharp, blurred := chip.footprints(a.Rows, a.Cols, 0), chip.footprints(a.Rows, a.Cols, a.Blur)
	chip.Overlap, chip.Profiles, chip.Fields.RingOverlap = nil, nil, nil
	for _, rings := range chip.RingShares {
		chip.Overlap = append(chip.Overlap, project(rings, blurred, pixels))
		chip.Profiles = append(chip.Profiles, project(rings, sharp, pixels))
	}
	for ring := range blurred {
		chip.Fields.RingOverlap = append(chip.Fields.RingOverlap, project([]float64{1}, blurred[ring:ring+1], pixels))
	}
	return chip
}

// MaterialGain is the dots' net gain at a wavelength in the band, over the median ring's loss, under a level of pump from 0 to 1.
func (a Array) MaterialGain(chip Chip, wavelength, level float64) float64 {
	level = chip.saturated(level)
	return level*chip.PeakGain*a.gainShape(wavelength) - (1-level)*absorption
}

// Check refuses an array that cannot be made.
func (a Array) Check() error {
	switch {
	case min(a.Rings, a.Rows, a.Cols, a.Modes, a.Chips) < 1 || !(min(a.RingWidth, a.PixelWidth, a.PixelHeight, a.Pump) > 0):
		return fmt.Errorf("the counts, the widths and the pump must be positive in %+v", a)
	case !(min(a.Spread, a.Coupling, a.Blur, a.PumpSaturation) >= 0):
		return fmt.Errorf("the spread, coupling, blur and pump saturation cannot be negative in %+v", a)
	case !(a.Diameter-a.Spread > a.RingWidth):
		return fmt.Errorf("a ring of %g ± %g µm has no hole if it is %g µm wide: raise the diameter", a.Diameter, a.Spread, a.RingWidth)
	case !(a.BandStart > 0 && a.BandEnd > a.BandStart):
		return fmt.Errorf("the gain band runs from %g to %g nm: its end must lie above its start", a.BandStart, a.BandEnd)
	case a.Blur > 10*min(a.PixelWidth, a.PixelHeight):
		return fmt.Errorf("a blur of %g µm is more than ten pixels: lower it, or use larger pixels", a.Blur)
	}
	return nil
}
