package pairing

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
)

const (
	// The patterns are cut into this many folds, and each is predicted from the others.
	folds = 4
	// A mode is predicted from at most this many pixels.
	tellingPixels = 12
	// About this many shots are enough to say what their votes mean.
	enoughShots = 1200
)

// A prediction has the changes of each mode's amplitude from the shot before, as measured and
// as the patterns predict them. It was learnt from one stretch of spectra, at one lag.
type prediction struct {
	*record
	measured, predicted [][]float32 // [mode][shot]
	lag                 int
	learntFrom          Stretch
}

// A lesson pairs the spectra of a stretch with the patterns at a lag.
type lesson struct {
	*record
	lag    int
	paired series         // the patterns that have a spectrum
	pairs  [folds]int     // how many those are in each fold
	lit    [][folds]int   // for each pixel, in how many of those it is lit
	words  [folds + 1]int // the word at which each fold starts
}

// predict learns from the spectra of a stretch, each paired with the pattern lag shots on.
func (r *record) predict(ctx context.Context, lag int, s Stretch) (*prediction, error) {
	s = Stretch{max(s.From, -lag), min(s.To, r.shots-lag)}
	l := r.newLesson(lag, s)
	p := &prediction{
		record: r, lag: lag, learntFrom: s,
		measured: make([][]float32, len(r.modes)), predicted: make([][]float32, len(r.modes)),
	}
	err := parallel.For(ctx, len(r.modes), func(m int) error {
		p.measured[m] = toChanges(slices.Clone(r.modes[m].amplitudes))
		p.predicted[m] = toChanges(l.predictMode(&r.modes[m], s))
		for i, fresh := range r.fresh {
			if !fresh {
				p.predicted[m][i] = 0
			}
		}
		return nil
	})
	return p, err
}

// toChanges replaces each value by its change from the one before.
func toChanges(values []float32) []float32 {
	for i := len(values) - 1; i > 0; i-- {
		values[i] -= values[i-1]
	}
	values[0] = 0
	return values
}

func (r *record) newLesson(lag int, s Stretch) *lesson {
	l := &lesson{record: r, lag: lag, paired: r.mask(Stretch{s.From + lag, s.To + lag}), lit: make([][folds]int, len(r.pixels))}
	// The folds share out the paired words, and the outer two take the rest as well.
	first, last := (s.From+lag)/64, (s.To+lag+63)/64
	for f := 1; f < folds; f++ {
		l.words[f] = first + f*(last-first)/folds
	}
	l.words[folds] = len(l.paired)
	l.pairs = l.sharedByFold(l.paired, l.paired)
	for p, pixel := range r.pixels {
		l.lit[p] = l.sharedByFold(pixel, l.paired)
	}
	return l
}

func (l *lesson) sharedByFold(a, b series) (counts [folds]int) {
	for f := range counts {
		from, to := l.words[f], l.words[f+1]
		counts[f] = a[from:to].shared(b[from:to])
	}
	return counts
}

// outside adds up the counts of all folds but one.
func outside(fold int, counts [folds]int) float64 {
	sum := -counts[fold]
	for _, count := range counts {
		sum += count
	}
	return float64(sum)
}

// predictMode returns a mode's excess under each pattern. That is its mean excess
// in the other folds, among the patterns for which as many of its telling pixels vote.
func (l *lesson) predictMode(m *mode, s Stretch) []float32 {
	bright := newSeries(l.shots)
	for i := s.From; i < s.To; i++ {
		bright.add(i+l.lag, m.isBright(i))
	}
	brightAndLit := make([][folds]int, len(l.pixels))
	for p, pixel := range l.pixels {
		brightAndLit[p] = l.sharedByFold(pixel, bright)
	}
	brights := l.sharedByFold(bright, bright)

	predicted := make([]float32, l.shots)
	votes := make([]uint8, 64*len(bright))
	for f := range folds {
		l.countVotes(votes, l.choosePixels(f, brights, brightAndLit))
		from, to := 64*l.words[f], min(64*l.words[f+1], l.shots)
		var sums, counts [tellingPixels + 1]float32
		for i := s.From; i < s.To; i += s.length()/enoughShots | 1 {
			if pattern := i + l.lag; pattern < from || pattern >= to {
				sums[votes[pattern]] += m.excess(i)
				counts[votes[pattern]]++
			}
		}
		const priorShots = 4 // draws the mean of a few shots towards that of all
		for pattern := from; pattern < to; pattern++ {
			predicted[pattern] = sums[votes[pattern]] / (counts[votes[pattern]] + priorShots)
		}
	}
	return predicted
}

// A telling pixel goes with a mode being bright, or against it where z is negative.
type telling struct {
	pixel int
	z     float64 // the correlation, in standard deviations of what chance gives
}

// choosePixels returns the pixels that tell most about a mode outside one fold.
func (l *lesson) choosePixels(fold int, brights [folds]int, brightAndLit [][folds]int) []telling {
	const leastZ = 3
	n, bright := outside(fold, l.pairs), outside(fold, brights)
	var chosen []telling
	for p := range l.pixels {
		lit := outside(fold, l.lit[p])
		covariance := n*outside(fold, brightAndLit[p]) - lit*bright
		variance := lit * (n - lit) * bright * (n - bright) / n
		if covariance*covariance > leastZ*leastZ*variance {
			chosen = append(chosen, telling{p, covariance / math.Sqrt(variance)})
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	// Each vote counts the same, so a pixel that tells far less than the best would only add noise.
	byStrength := func(a, b telling) int { return cmp.Compare(math.Abs(b.z), math.Abs(a.z)) }
	best := math.Abs(slices.MinFunc(chosen, byStrength).z)
	chosen = slices.DeleteFunc(chosen, func(t telling) bool { return math.Abs(t.z) < best/2 })
	slices.SortStableFunc(chosen, byStrength)
	return chosen[:min(len(chosen), tellingPixels)]
}

// countVotes sets, for each pattern, how many of the pixels speak for the mode being bright.
func (l *lesson) countVotes(votes []uint8, pixels []telling) {
	for w := range l.paired {
		var eights [8]uint64 // a byte for each pattern
		for _, t := range pixels {
			word := l.pixels[t.pixel][w]
			if t.z < 0 {
				word = ^word
			}
			for b := range eights {
				eights[b] += bitsToBytes[uint8(word>>(8*b))]
			}
		}
		for b, eight := range eights {
			binary.LittleEndian.PutUint64(votes[64*w+8*b:], eight)
		}
	}
}

// bitsToBytes spreads the eight bits of its index over eight bytes.
var bitsToBytes = func() (table [256]uint64) {
	for value := range table {
		for bit := range 8 {
			table[value] |= uint64(value>>bit&1) << (8 * bit)
		}
	}
	return table
}()
