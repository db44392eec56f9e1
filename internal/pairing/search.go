package pairing

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/parallel"
)

// blocks returns the stretches in which a lag is sought without a prediction. The early ones
// are short, since a run that loses frames often keeps no lag for long.
func (r *record) blocks() []Stretch {
	const short, medium, long = 128, 384, 1024
	if r.shots <= medium {
		return []Stretch{r.whole(), {0, short}}
	}
	middle := max(r.shots-long, 0) / 2
	return []Stretch{{0, medium}, {0, short}, {middle, min(middle+long, r.shots)}, {r.shots - medium, r.shots}}
}

// A survey measures how much a block of spectra depends on the patterns at any offset, without
// knowing which pixels matter. Patterns wrap round, so that every offset pairs as many shots.
type survey struct {
	length  int
	block   series   // all ones
	modes   []series // bright or not, from the block's first shot on
	bright  []int    // in how many shots each is
	pixels  []series // twice over, end to end
	minimum int      // the fewest shots on either side with which a mode or pixel counts
}

func (r *record) newSurvey(block Stretch, modes, minimum int) *survey {
	s := &survey{length: block.length(), block: newSeries(block.length()), minimum: minimum}
	for i := range s.length {
		s.block.add(i, true)
	}
	for _, m := range r.modes {
		bright := newSeries(s.length)
		for i := range s.length {
			bright.add(i, m.isBright(block.From+i))
		}
		if count := bright.shared(bright); s.varies(count) && len(s.modes) < modes {
			s.modes = append(s.modes, bright)
			s.bright = append(s.bright, count)
		}
	}
	word, bit := r.shots/64, r.shots%64
	for _, pixel := range r.pixels {
		twice := make(series, 2*len(pixel)+2)
		copy(twice, pixel)
		for w, bits := range pixel {
			twice[word+w] |= bits << bit
			twice[word+w+1] |= bits >> (64 - bit)
		}
		s.pixels = append(s.pixels, twice)
	}
	return s
}

func (s *survey) varies(ones int) bool { return min(ones, s.length-ones) >= s.minimum }

// dependence pairs the block's first spectrum with a given pattern, and so on. It returns the
// sum of z⁴ over pixels and modes, where z is their correlation in standard deviations of
// chance. The fourth power lets a few telling pixels stand out among hundreds.
func (s *survey) dependence(firstPattern int) float64 {
	word, bit := firstPattern/64, firstPattern%64
	lit := make(series, len(s.block))
	n := float64(s.length)
	sum := 0.0
	for _, pixel := range s.pixels {
		for w := range lit {
			lit[w] = (pixel[word+w]>>bit | pixel[word+w+1]<<(64-bit)) & s.block[w]
		}
		ones := lit.shared(lit)
		if !s.varies(ones) {
			continue
		}
		for m, bright := range s.modes {
			covariance := float64(s.length*lit.shared(bright) - ones*s.bright[m])
			variance := float64(ones*(s.length-ones)) * float64(s.bright[m]*(s.length-s.bright[m])) / n
			z2 := covariance * covariance / variance
			sum += z2 * z2
		}
	}
	return sum
}

// searchLag returns the lag at which a block depends on the patterns far more than at others.
func (r *record) searchLag(ctx context.Context, block Stretch) (lag int, found bool, err error) {
	// Long runs have many lags to try, and get fewer modes.
	const budget = 3e8 // operations on words
	perMode := float64(r.shots) * float64(len(r.pixels)) * float64(block.length()/64+4)
	s := r.newSurvey(block, max(int(budget/perMode), 2), 4)
	scores := make([]float64, r.shots)
	err = parallel.For(ctx, r.shots, func(first int) error {
		scores[first] = math.Sqrt(s.dependence(first))
		return nil
	})
	if err != nil {
		return 0, false, err
	}

	// Chance is judged without the highest scores, which may be the peak and its neighbours.
	sorted := slices.Sorted(slices.Values(scores))
	mean, spread := stat.MeanStdDev(sorted[:len(sorted)*97/100], nil)
	excess := sorted[len(sorted)-1] - mean
	const outstanding = 15 // standard deviations; chance has a long tail here
	if !(excess > outstanding*spread) || excess < mean/4 {
		return 0, false, nil
	}
	if scores[block.From]-mean > excess/2 {
		return 0, true, nil
	}
	// A list of patterns that is fired more than once fits at several lags, and the least is taken.
	lag = r.shots
	for first, score := range scores {
		candidate := first - block.From
		if first+block.length()/2 >= r.shots { // most of the block has wrapped round
			candidate -= r.shots
		}
		if score-mean > 0.95*excess && max(candidate, -candidate) < max(lag, -lag) {
			lag = candidate
		}
	}
	return lag, true, nil
}

// isUnrelated reports whether the spectra depend on their own patterns no more than on
// others, in a run that is long and lively enough for a dependence to show.
func (r *record) isUnrelated(ctx context.Context) (bool, error) {
	const leastPatterns, leastBright = 400, 40
	repeats := (r.shots + r.distinct/2) / r.distinct
	s := r.newSurvey(r.whole(), mostModes, leastBright*repeats)
	if r.distinct < leastPatterns || len(s.modes) == 0 {
		return false, nil
	}
	// Where the fill sweeps, the spectra may follow it alone, which the survey is blind to.
	if r.differsInFill(Stretch{0, r.shots / 2}) {
		return false, nil
	}
	scores := make([]float64, 41)
	err := parallel.For(ctx, len(scores), func(k int) error {
		scores[k] = s.dependence(k * r.shots / len(scores))
		return nil
	})
	if err != nil {
		return false, err
	}
	mean, spread := stat.MeanStdDev(scores[1:], nil)
	return scores[0] < mean+4*spread, nil
}
