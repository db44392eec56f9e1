package steps

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/lattice"
)

func init() {
	ship(task.Define("plot-exceptional-point", "Draw the eigenvalues against the pump, through the point where two modes merge into zero modes.", plotExceptionalPoint).Placed(task.Light))
}

type plotExceptionalPointParams struct {
	// A place in the test set, from 0; −1 for the image of the yes class with the median gap.
	Image int `default:"-1" min:"-1"`
	figureParams
}

func plotExceptionalPoint(ctx task.Context, in plotEvaluationInputs, p plotExceptionalPointParams) (Figure, error) {
	e, images := in.Evaluation, []int{p.Image}
	if p.Image < 0 {
		images = typicalImages(e)
		images = images[:min(1, len(images))]
	}
	examples, err := lasingExamples(ctx, e, images)
	if err != nil {
		return Figure{}, err
	}
	x := examples[0]
	if len(x.spectrum.Modes) == 0 {
		return Figure{}, fmt.Errorf("test image %d gives a blank pump, which moves no eigenvalue: choose another with image", x.image)
	}
	paths, err := traceModes(ctx, nanolaserLattice(e.Nanolasers), x.pump, x.spectrum.Scale)
	if err != nil {
		return Figure{}, err
	}
	caption := fmt.Sprintf("The eigenvalues ε of the linear model against the pump for test image %d, in units of the loss γ. ", x.image)
	if len(paths.pair) > 0 {
		caption += fmt.Sprintf("At %.3g times the threshold, two modes meet in an exceptional point and become zero modes.", paths.pumps[paths.merged])
	} else {
		caption += fmt.Sprintf("No two modes merge up to %g times the threshold.", slices.Max(paths.pumps))
	}
	frequency, gain := paths.panel("frequency", "Re ε", func(e complex128) float64 { return real(e) }), paths.panel("gain", "Im ε", func(e complex128) float64 { return imag(e) })
	if len(paths.pair) > 0 { // the other modes' frequencies would dwarf the pair's
		var reach float64
		for _, modes := range paths.modes {
			reach = max(reach, 1.25*math.Abs(real(modes[paths.pair[0]])))
		}
		frequency.Y.Min, frequency.Y.Max = -reach, reach
	}
	return p.render(ctx, drawing{width: figure.DoubleColumn, simulated: true, caption: caption, blocks: sideBySide(frequency, gain)})
}

// modePaths follow each eigenvalue as the pump rises.
type modePaths struct {
	pumps  []float64      // over the threshold, ascending
	modes  [][]complex128 // [pumps, paths], over γ
	pair   []int          // the paths that merge; empty if none do
	merged int            // the first pump at which the pair are zero modes
}

func isZeroMode(e complex128) bool { return math.Abs(real(e)) < 1e-9 }

// traceModes turns the pump up past its threshold, and further until two modes merge.
func traceModes(ctx task.Context, l lattice.Lattice, pump []float64, threshold float64) (modePaths, error) {
	spectra := map[float64][]complex128{}
	solve := func(pumps []float64) (modePaths, error) {
		found := make([][]complex128, len(pumps))
		err := parallel.With(ctx, len(pumps), func() *lattice.Solver { return new(lattice.Solver) }, func(solver *lattice.Solver, i int) error {
			if found[i] = spectra[pumps[i]]; found[i] != nil {
				return nil
			}
			spectrum, err := solver.Spectrum(ctx, l, pump, pumps[i]*threshold)
			for _, mode := range spectrum.Modes {
				found[i] = append(found[i], mode/complex(l.Gamma, 0))
			}
			return err
		})
		if err != nil {
			return modePaths{}, err
		}
		for i, modes := range found {
			spectra[pumps[i]] = modes
		}
		return followModes(pumps, found), nil
	}

	steps := max(24, min(120, 30000/l.Cavities())) // a large lattice's spectrum takes seconds
	var paths modePaths
	for _, reach := range []float64{1.5, 6, 24, 96} {
		pumps := make([]float64, steps+1)
		for i := range pumps {
			pumps[i] = reach * float64(i) / float64(steps)
		}
		wider, err := solve(pumps)
		if err != nil {
			return paths, err
		}
		if paths.pumps == nil || len(wider.pair) > 0 {
			paths = wider
		}
		if len(paths.pair) > 0 {
			break
		}
	}
	// The paths are as steep as a square root there, so halve the step across the point, again and again.
	for i := 0; i < 10 && len(paths.pair) > 0; i++ {
		var err error
		between := (paths.pumps[paths.merged-1] + paths.pumps[paths.merged]) / 2
		if paths, err = solve(slices.Insert(paths.pumps, paths.merged, between)); err != nil {
			return paths, err
		}
	}
	if len(paths.pair) > 0 {
		end, _ := slices.BinarySearch(paths.pumps, max(1.5, 1.4*paths.pumps[paths.merged]))
		end = min(end+1, len(paths.pumps))
		paths.pumps, paths.modes = paths.pumps[:end], paths.modes[:end]
	}
	return paths, nil
}

// followModes joins spectra into paths, and picks the merging pair that ends with the most gain.
func followModes(pumps []float64, spectra [][]complex128) modePaths {
	paths := modePaths{pumps: pumps, modes: [][]complex128{spectra[0]}}
	for i := 1; i < len(pumps); i++ {
		expected := slices.Clone(paths.modes[i-1])
		if i > 1 { // gains rise steadily, and by more in a step than lies between them
			stride := (pumps[i] - pumps[i-1]) / (pumps[i-1] - pumps[i-2])
			for k, before := range paths.modes[i-2] {
				if stride < 2.5 && isZeroMode(before) == isZeroMode(expected[k]) {
					expected[k] += (expected[k] - before) * complex(stride, 0)
				} else {
					expected[k] += complex(0, imag(cmplxs.Sum(spectra[i])-cmplxs.Sum(spectra[i-1]))/float64(len(expected)))
				}
			}
		}
		paths.modes = append(paths.modes, nearestFirst(expected, spectra[i]))
	}
	last, best := paths.modes[len(pumps)-1], math.Inf(-1)
	for i := 2; i < len(pumps); i++ { // without a pump, zero modes are degenerate and not merged
		before, after := paths.modes[i-1], paths.modes[i]
		for a := range after {
			if isZeroMode(before[a]) || !isZeroMode(after[a]) || imag(last[a]) <= best {
				continue
			}
			for b := range after {
				if b != a && isZeroMode(after[b]) && cmplx.Abs(before[b]+cmplx.Conj(before[a])) < 1e-9 {
					paths.pair, paths.merged, best = []int{a, b}, i, imag(last[a])
				}
			}
		}
	}
	return paths
}

// nearestFirst orders next so that each value continues the one of previous in its place.
func nearestFirst(previous, next []complex128) []complex128 {
	nearest := func(to complex128, among []complex128) int {
		best, least := 0, math.Inf(1)
		for i, e := range among {
			if d := e - to; real(d)*real(d)+imag(d)*imag(d) < least {
				best, least = i, real(d)*real(d)+imag(d)*imag(d)
			}
		}
		return best
	}
	order, distance := make([]int, len(previous)), make([]float64, len(previous))
	for k, e := range previous {
		order[k], distance[k] = k, cmplx.Abs(e-next[nearest(e, next)])
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	ordered, left := make([]complex128, len(next)), slices.Clone(next)
	for _, k := range order {
		i := nearest(previous[k], left)
		ordered[k] = left[i]
		left = slices.Delete(left, i, i+1)
	}
	return ordered
}

func (m modePaths) panel(name, quantity string, part func(complex128) float64) figure.Panel {
	panel := figure.Panel{
		Part: name, Aspect: 1.5, X: figure.Axis{Label: "Pump / threshold", Max: slices.Max(m.pumps)}, Y: figure.Axis{Label: inLosses(quantity)},
	}
	path := func(k int) figure.Line {
		line := figure.Line{Name: fmt.Sprint("mode ", k+1), Quiet: true, X: m.pumps, Colour: figure.LightGrey, Thin: true}
		for _, modes := range m.modes {
			line.Y = append(line.Y, part(modes[k]))
		}
		return line
	}
	threshold, _ := slices.BinarySearch(m.pumps, 1)
	lasing := slices.Index(m.modes[threshold], slices.MaxFunc(m.modes[threshold], func(a, b complex128) int { return cmp.Compare(imag(a), imag(b)) }))
	for k := range m.modes[0] {
		if k != lasing && !slices.Contains(m.pair, k) {
			panel.Layers = append(panel.Layers, path(k))
		}
	}
	if !slices.Contains(m.pair, lasing) {
		line := path(lasing)
		line.Name, line.Quiet, line.Colour = "First to lase", false, figure.Black
		panel.Layers = append(panel.Layers, line)
	}
	panel.Layers = append(panel.Layers, figure.Rule{Name: "Threshold", At: 1})
	for i, k := range m.pair {
		line := path(k)
		line.Colour, line.Thin, line.Dashed = figure.Nth(i), false, i == 1
		panel.Layers = append(panel.Layers, line)
	}
	if len(m.pair) > 0 {
		at := (m.modes[m.merged][m.pair[0]] + m.modes[m.merged][m.pair[1]]) / 2
		panel.Layers = append(panel.Layers, figure.Points{Name: "Exceptional point", X: m.pumps[m.merged : m.merged+1], Y: []float64{part(at)}, Marker: figure.Ring, Size: 1.8})
	}
	return panel
}
