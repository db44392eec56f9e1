package gain

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/internal/vector"
)

// Fix is where some shots show the sample to lie.
type Fix struct {
	Placement
	// Moved says that the sample lies clearly elsewhere than it was expected to.
	Moved bool
	// Evidence is how much better the shots fit here than there.
	Evidence float64
}

// MovedError says that the sample no longer lies where a model has it.
type MovedError struct{ Fix }

func (e MovedError) Error() string {
	return fmt.Sprintf("the sample has moved: it lies at about %v from where the model was fitted", e.Placement)
}

// Locate finds the placement under which the model best explains some fresh shots. It tries every
// whole shift of up to a third of the grid, and goes on from the best with fractions and a turn.
// Its evidence is the fall in the cost of the average line that lased.
func (m *Model) Locate(ctx context.Context, shots []Shot, expected Placement) (Fix, error) {
	// A move is clear if it is of some size, and both the average line and all of them together speak for it.
	const leastDistance, leastEvidence, leastTotal = 0.3, 0.15, 25
	if err := m.check(shots); err != nil {
		return Fix{}, err
	}
	const mostShots, roughShots = 200, 50 // spread over the run; more would add only time
	l := m.newLocator(shots, mostShots)
	if l.lines == 0 {
		return Fix{Placement: expected}, nil
	}
	unmoved, unmovedGains := expected, l.gains(expected)
	unmovedCost := descend(&unmoved, unmoved.strengthAxes(), func(p Placement) float64 { return l.costOf(unmovedGains, p) })
	found, err := bestShift(ctx, m.Setup, expected, m.newLocator(shots, roughShots).cost)
	if err != nil {
		return Fix{}, err
	}
	cost := descend(&found, slices.Concat(found.placeAxes(), found.strengthAxes()), l.cost)
	evidence := (unmovedCost - cost) / l.lines
	clearly := evidence > leastEvidence && unmovedCost-cost > leastTotal
	return Fix{Placement: found, Evidence: evidence, Moved: clearly && found.distance(expected, m.Setup) > leastDistance}, ctx.Err()
}

// A locator gives the cost of a placement. Each mode's gain is set against the one that its own
// height and its competitors' imply, so no steady state is solved, and one wrong mode spoils no other.
type locator struct {
	model *Model
	shots []Shot
	pumps [][]float64 // [pixels, shots]
	lines float64     // that were seen

	// The rest are [modes, shots]. Implied is the gain beyond the loss that each mode had in each shot,
	// in the detector's present counts. Where the mode is not seen, it is only a bound from above.
	implied, deviation [][]float64
	seen               [][]bool
	unbleached         [][]float64 // the share of the model's gain that was left
}

// newLocator takes at most so many of the shots, evenly spread.
func (m *Model) newLocator(shots []Shot, most int) *locator {
	count := min(len(shots), most)
	l := &locator{model: m}
	if count == 0 {
		return l
	}
	l.pumps = matrix[float64](m.Rows*m.Cols, count)
	l.implied = matrix[float64](len(m.Modes), count)
	l.deviation = matrix[float64](len(m.Modes), count)
	l.seen = matrix[bool](len(m.Modes), count)
	l.unbleached = matrix[float64](len(m.Modes), count)
	for i := range count {
		shot := shots[i*len(shots)/count]
		l.shots = append(l.shots, shot)
		for j, level := range levels(shot.Pattern) {
			l.pumps[j][i] = level
		}
		floor := m.Floor(shot.Pattern)
		for n, mode := range m.Modes {
			height := float64(shot.Heights[n])
			faintest := m.faintestOver(floor, n)
			net, slope := impliedNetGain(max(height, faintest), m.Spontaneous*max(mode.Loss, 0))
			competition := -m.netGainBeside(shot.Heights, n, mode.Loss)
			spread := m.Scatter * math.Hypot(slope*height, competition)
			l.implied[n][i] = net + competition
			l.deviation[n][i] = math.Sqrt(square(mode.Margin) + square(spread) + square(slope*faintest))
			l.seen[n][i] = height >= faintest
			l.unbleached[n][i] = mode.left(shot.Age - m.Age)
			if height >= m.Limits[n] {
				l.lines++
			}
		}
	}
	return l
}

// cost is the negative log likelihood of the shots, with Cauchy errors.
func (l *locator) cost(p Placement) float64 { return l.costOf(l.gains(p), p) }

// gains gives each mode's gain in each shot, at the usual power, where the sample has a placement's move and turn.
func (l *locator) gains(p Placement) [][]float64 {
	m := l.model
	links, bend := p.links(m.Setup), newBend(m.Saturation)
	gains := matrix[float64](len(m.Modes), len(l.shots))
	for n, mode := range m.Modes {
		for j, gain := range underPump(links, mode.Gain) {
			if gain != 0 { // as it is for most of a profile
				vector.AddScaled(gains[n], gain, l.pumps[j])
			}
		}
		total := mode.total()
		for i, pumped := range gains[n] {
			gain, _ := bend.at(pumped, total)
			gains[n][i] = gain * l.unbleached[n][i]
		}
	}
	return gains
}

// costOf is the cost of some gains, at a placement's power and light.
func (l *locator) costOf(gains [][]float64, p Placement) (cost float64) {
	// The errors are shared between the model's counts and the detector's, so that no scale of light is favoured.
	scale := math.Sqrt(1 + p.ExtraLight)
	for i, shot := range l.shots {
		power := response(l.model.PowerResponse, (1+shot.ExtraPower)*(1+p.ExtraPower)-1)
		for n := range gains {
			excess := scale*(power*gains[n][i]-l.model.Modes[n].Loss) - l.implied[n][i]/scale
			if excess > 0 || l.seen[n][i] {
				cost += math.Log1p(square(excess / l.deviation[n][i]))
			}
		}
	}
	return cost
}

// Align finds the placement that carries some profiles most nearly onto others, mode for mode.
// Its evidence is the share by which that raises their cosines.
func Align(ctx context.Context, rows, cols int, from, onto [][]float64) (Fix, error) {
	const leastDistance, leastEvidence = 0.3, 0.03
	setup := Setup{Rows: rows, Cols: cols}
	// Both are smoothed, or the blur of a fractional shift would count for or against it.
	var starts, ends [][]float64
	for m := range from {
		starts = append(starts, smooth(from[m], rows, cols))
		ends = append(ends, smooth(onto[m], rows, cols))
	}
	cost := func(p Placement) (cost float64) {
		links := p.links(setup)
		for m, start := range starts {
			cost -= statistic.Cosine(underPump(links, start), ends[m])
		}
		return cost
	}
	p, err := bestShift(ctx, setup, Placement{}, cost)
	if err != nil {
		return Fix{}, err
	}
	least := descend(&p, p.placeAxes(), cost)
	evidence := share(cost(Placement{})-least, -least)
	return Fix{Placement: p, Evidence: evidence, Moved: evidence > leastEvidence && p.distance(Placement{}, setup) > leastDistance}, nil
}

// bestShift tries every whole shift about a placement, up to a third of the grid.
func bestShift(ctx context.Context, s Setup, about Placement, cost func(Placement) float64) (Placement, error) {
	const farthest = 16
	reachRows, reachCols := min(s.Rows/3, farthest), min(s.Cols/3, farthest)
	tried := []Placement{about} // which so wins a tie
	for rows := -reachRows; rows <= reachRows; rows++ {
		for cols := -reachCols; cols <= reachCols; cols++ {
			p := about
			p.Rows += float64(rows)
			p.Cols += float64(cols)
			tried = append(tried, p)
		}
	}
	costs := make([]float64, len(tried))
	err := parallel.For(ctx, len(tried), func(k int) error {
		costs[k] = cost(tried[k])
		return nil
	})
	return tried[slices.Index(costs, slices.Min(costs))], err
}

// An axis is one number of a placement, with the first step and the greatest size that a search gives it.
type axis struct {
	value       *float64
	step, bound float64
}

func (p *Placement) placeAxes() []axis {
	return []axis{{&p.Rows, 0.5, math.Inf(1)}, {&p.Cols, 0.5, math.Inf(1)}, {&p.Turn, 2, 20}}
}

func (p *Placement) strengthAxes() []axis {
	return []axis{{&p.ExtraPower, 0.04, 0.5}, {&p.ExtraLight, 0.16, 0.9}}
}

// descend moves a placement along some of its axes by compass search, and returns its cost.
func descend(p *Placement, axes []axis, cost func(Placement) float64) float64 {
	const halvings, mostSweeps = 5, 12
	least := cost(*p)
	try := func(a axis, step float64) bool {
		before := *a.value
		*a.value = min(max(before+step, -a.bound), a.bound)
		if next := cost(*p); next < least {
			least = next
			return true
		}
		*a.value = before
		return false
	}
	for halving := range halvings {
		for range mostSweeps {
			before := least
			for _, a := range axes {
				if step := math.Ldexp(a.step, -halving); !try(a, step) {
					try(a, -step)
				}
			}
			if least == before {
				break
			}
		}
	}
	return least
}
