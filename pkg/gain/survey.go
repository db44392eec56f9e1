package gain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// Survey asks for shots in rounds, until the profiles are known well enough.
type Survey struct {
	Rows, Cols  int
	Budget      int     // shots, with the references
	Uncertainty float64 // the [Model.ProfileUncertainty] at which to stop
	Seed        int
	// Fire takes one round of shots between two references. It returns all the shots so far, read against one mode table.
	Fire func(round []pattern.Pump) (Setup, []Shot, error)
	// Report, unless nil, hears of the uncertainty after each round.
	Report func(spent int, uncertainty float64)
}

// firstRound is the number of plain Perlin patterns, from which a first model is fitted.
const firstRound = 148

// Run returns the uncertainty that it reached. Given the same shots, it asks for the same rounds.
func (s Survey) Run(ctx context.Context) (float64, error) {
	const leastRound, growth = 48, 0.3 // shots; the share of those so far
	if s.Budget < 2*leastRound {
		return 0, fmt.Errorf("a budget of %d shots is too small to fit a model: allow at least %d", s.Budget, 2*leastRound)
	}
	// size leaves no last round that is too short to be worth its references.
	size := func(wanted, spent int) int {
		if left := s.Budget - spent - References; left < wanted+leastRound {
			return left
		}
		return wanted
	}
	round, err := pattern.Perlin{Rows: s.Rows, Cols: s.Cols, Scales: []float64{2, 3, 4, 6}, Seed: s.Seed}.Pumps(ctx, size(firstRound, 0))
	if err != nil {
		return 0, err
	}
	for spent := 0; ; {
		setup, shots, err := s.Fire(round)
		if err != nil {
			return 0, err
		}
		spent += len(round) + References
		model, err := fitAll(ctx, setup, shots)
		if err != nil {
			return 0, err
		}
		// A later fit keeps some shots for its test, and so knows a little less than this one.
		const fitted = 0.85
		uncertainty := model.ProfileUncertainty() / math.Sqrt(fitted)
		if s.Report != nil {
			s.Report(spent, uncertainty)
		}
		if uncertainty <= s.Uncertainty || spent >= s.Budget {
			return uncertainty, nil
		}
		count := size(min(max(int(growth*float64(spent)), leastRound), longestRound), spent)
		candidates, err := s.candidates(ctx, count, spent)
		if err != nil {
			return 0, err
		}
		round, err = model.Informative(ctx, shots, candidates, count)
		if err != nil {
			return 0, err
		}
	}
}

// fitAll validates on every ninth shot.
func fitAll(ctx context.Context, setup Setup, shots []Shot) (*Model, error) {
	var training, validation []Shot
	for i, shot := range shots {
		if i%9 == 0 {
			validation = append(validation, shot)
		} else {
			training = append(training, shot)
		}
	}
	model, _, err := Fit(ctx, setup, training, validation)
	return model, err
}

// candidates are Perlin patterns of many scales, with more or fewer further pixels lit at random.
func (s Survey) candidates(ctx context.Context, count, spent int) ([]pattern.Pump, error) {
	const choice, mostValues = 20, 1 << 21 // candidates for each shot; pixels in all
	pixels := s.Rows * s.Cols
	random := rand.New(rand.NewPCG(uint64(s.Seed), uint64(spent)))
	family := pattern.Perlin{Rows: s.Rows, Cols: s.Cols, Scales: []float64{1, 1.5, 2, 3, 4, 6}, Seed: random.Int()}
	candidates, err := family.Pumps(ctx, max(min(choice*count, mostValues/pixels), 2*count))
	const mostAdded = 0.5 // of the dark pixels
	for c, candidate := range candidates {
		pump, added := levels(candidate), mostAdded*random.Float64()
		for j := range pump {
			if random.Float64() < added {
				pump[j] = 1
			}
		}
		candidates[c] = pumpOf(pump)
	}
	return candidates, err
}
