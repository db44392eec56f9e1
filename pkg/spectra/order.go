package spectra

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
)

const (
	maxLag = 3  // the most shots by which a slip is looked for
	window = 64 // shots, a bit each in a word
)

// ErrUnrelated says that the spectra do not depend on the patterns, at any small offset.
var ErrUnrelated = errors.New("the spectra do not seem to depend on the patterns; check that the files belong together and are in the same order, and that the pattern reaches the sample")

// Slip says that patterns and spectra are out of step.
type Slip struct {
	Lag      int // spectrum i belongs to pattern i+Lag
	From, To int // the shots affected, counted from 0 and known to within a few dozen
	Shots    int // in the whole run
}

func (s *Slip) Error() string {
	where := "throughout"
	switch {
	case s.To < s.Shots:
		where = fmt.Sprintf("from about shot %d to about shot %d", s.From+1, s.To)
	case s.From > 0:
		where = fmt.Sprintf("from about shot %d on", s.From+1)
	}
	cause := "a spectrum is missing there, or the camera runs ahead of the patterns"
	if s.Lag < 0 {
		cause = "there is an extra spectrum there, such as a reference or a dark frame, or the camera lags behind the patterns"
	}
	return fmt.Sprintf("patterns and spectra are out of step by %d %s: spectrum i belongs to pattern i%+d; %s. Pair them up again, since no model can learn from these",
		max(s.Lag, -s.Lag), where, s.Lag, cause)
}

// CheckOrder returns a [*Slip] if the spectra follow the patterns of neighbouring
// shots more closely than their own, in all or part of the run, and [ErrUnrelated]
// if they follow none. Patterns holds the pixels of each shot, as 0 and 1. A run of
// under about 130 shots is too short to judge, and passes; one of under 400 is only checked for a slip.
func (a *Analysis) CheckOrder(ctx context.Context, patterns [][]uint8) error {
	if len(patterns) != len(a.Shots) {
		return fmt.Errorf("there are %d patterns for %d spectra", len(patterns), len(a.Shots))
	}
	scores := make([][2*maxLag + 1]float64, (len(patterns)-2*maxLag)/window)
	if len(scores) < 2 {
		return nil
	}
	levels := a.medianHeights()
	err := parallel.For(ctx, len(scores), func(w int) error {
		scores[w] = a.dependence(patterns, levels, maxLag+w*window)
		return nil
	})
	if err != nil {
		return err
	}

	// At most one lag of a window is right, so the others show what chance gives.
	var deviations []float64
	for _, s := range scores {
		middle := statistic.Median(s[:]) // sorts this copy
		for _, value := range s[:2*maxLag] {
			deviations = append(deviations, (value-middle)*(value-middle))
		}
	}
	chance := 1e-9
	for _, d := range deviations {
		chance += d / float64(len(deviations))
	}
	chance = math.Sqrt(chance)

	if slip := findSlip(scores, chance); slip != nil {
		slip.Shots = len(patterns)
		if slip.To == len(scores)*window {
			slip.To = slip.Shots
		}
		return slip
	}
	own := 0.0
	for _, s := range scores {
		own += s[maxLag]
	}
	const enough = 6 // windows; in fewer, a real dependence can be as weak as this
	if len(scores) >= enough && own < 5*chance*math.Sqrt(float64(len(scores))) {
		return ErrUnrelated
	}
	return nil
}

// findSlip returns the earliest stretch of windows in which another lag beats
// lag 0 by far more than chance.
func findSlip(scores [][2*maxLag + 1]float64, chance float64) *Slip {
	var earliest *Slip
	for lag := -maxLag; lag <= maxLag; lag++ {
		if lag == 0 {
			continue
		}
		var best *Slip
		// Kadane's largest sum. A lag is scored against the best of the others, so by chance it loses.
		most, sum, from := 10*chance, 0.0, 0
		for w, s := range scores {
			if sum <= 0 {
				sum, from = 0, w
			}
			own := s[maxLag+lag]
			s[maxLag+lag] = math.Inf(-1) // in this copy
			sum += own - slices.Max(s[:])
			if sum > most {
				most, best = sum, &Slip{Lag: lag, From: from * window, To: (w + 1) * window}
			}
		}
		if best != nil && (earliest == nil || best.From < earliest.From) {
			earliest = best
		}
	}
	return earliest
}

// medianHeights returns a level for each mode that splits the shots as evenly as it can.
func (a *Analysis) medianHeights() []float32 {
	levels := make([]float32, len(a.Wavelengths))
	for m := range levels {
		var heights []float64
		for i := 0; i < len(a.Shots); i += max(len(a.Shots)/128, 1) {
			heights = append(heights, float64(a.Shots[i].Heights[m]))
		}
		levels[m] = float32(statistic.Median(heights))
	}
	return levels
}

// dependence scores a window of shots against the patterns at each lag. The score is
// the mean of (window − 1)·r² − 1 over pixels and modes, where r is the correlation
// between a pixel being lit and a mode being above its level. By chance it is 0.
func (a *Analysis) dependence(patterns [][]uint8, levels []float32, first int) (scores [2*maxLag + 1]float64) {
	const sampled = 96 // pixels, and other ones in the next window
	stride := len(patterns[0])/sampled | 1
	offset := first / window % stride
	pixels := make([]uint64, (len(patterns[0])-offset+stride-1)/stride)
	push := func(pattern []uint8) {
		for p := range pixels {
			pixels[p] = pixels[p]>>1 | uint64(pattern[offset+p*stride])<<(window-1)
		}
	}
	var modes []series
	for m, level := range levels {
		var word uint64
		for i, r := range a.Shots[first:][:window] {
			if r.Heights[m] > level {
				word |= 1 << i
			}
		}
		modes = appendVaried(modes, word)
	}
	for _, pattern := range patterns[first-maxLag:][:window-1] {
		push(pattern)
	}
	varied := make([]series, 0, len(pixels))
	for lag := range scores {
		push(patterns[first-maxLag+window-1+lag])
		varied = varied[:0]
		for _, word := range pixels {
			varied = appendVaried(varied, word)
		}
		for _, mode := range modes {
			sum := 0.0
			for _, pixel := range varied {
				covariance := window*bits.OnesCount64(pixel.word&mode.word) - pixel.ones*mode.ones
				sum += float64(covariance*covariance) * pixel.precision
			}
			scores[lag] += (window-1)*sum*mode.precision - float64(len(varied))
		}
		scores[lag] /= float64(max(len(modes)*len(varied), 1))
	}
	return scores
}

// A series is a bit for each shot of a window.
type series struct {
	word      uint64
	ones      int
	precision float64 // 1/(ones·zeros)
}

// appendVaried appends a word unless it is all but constant.
func appendVaried(all []series, word uint64) []series {
	ones := bits.OnesCount64(word)
	if min(ones, window-ones) < 2 {
		return all
	}
	return append(all, series{word, ones, 1 / float64(ones*(window-ones))})
}
