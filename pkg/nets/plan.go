package nets

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// Shots are pump patterns, each with a label for every mode: 1 where it lased.
type Shots struct {
	Patterns []pattern.Pump
	Labels   [][]uint8
}

// forward is the task of telling the labels from a pattern.
func (s Shots) forward() examples { return examples{s.Patterns, pattern.Pumps(s.Labels)} }

// inverse is the task of telling the pattern from its labels.
func (s Shots) inverse() examples { return examples{pattern.Pumps(s.Labels), s.Patterns} }

// Recipe is a way to train. Both give networks of the same layers.
type Recipe string

// The recipes.
const (
	Fast  Recipe = "fast"  // as good a network, in far fewer steps
	Paper Recipe = "paper" // the paper's own
)

// NeverStopEarly is the [Options.Patience] that runs every epoch and keeps the last.
const NeverStopEarly = -1

// NoPenalty is the [Options.Penalty] that leaves the weights free.
const NoPenalty = -1

// Options control training. The zero value is the fast recipe with its own defaults.
type Options struct {
	Recipe Recipe
	// Hidden has the widths of the hidden layers, from the input on. Nil means the
	// paper's, and a list that is empty makes the network a logistic regression.
	Hidden []int
	// Rate is Adam's rate, or its peak where the recipe varies it; 0 means the recipe's.
	Rate float64
	// Penalty is λ, the weight of Σw² in the loss; 0 means the recipe's.
	Penalty float64
	// Batch is the number of examples in a step; 0 means the recipe's.
	Batch int
	// Epochs is the most passes over the training shots; 0 means the recipe's.
	Epochs int
	// Patience is how many epochs may pass without a lower validation loss before
	// training stops and keeps its best epoch; 0 means the recipe's.
	Patience int
	// Seed draws the first weights and the order of the shots.
	Seed int
	// Backend is "go", which "" also means, or "cuda".
	Backend string
	// Monitor may be nil.
	Monitor Monitor
}

// Monitor follows training, and keeps its state for a later call to resume from.
type Monitor interface {
	// Progress is told the number of batches done.
	Progress(done, total int)
	// Loss is told each epoch's training loss.
	Loss(value float64)
	// Resume fills state as Checkpoint last saw it, and reports whether it did.
	Resume(state any) bool
	// Checkpoint is offered a pointer to a struct of plain values after each epoch,
	// and when the context has ended. An error stops training.
	Checkpoint(state any) error
}

type unmonitored struct{}

func (unmonitored) Progress(int, int)    {}
func (unmonitored) Loss(float64)         {}
func (unmonitored) Resume(any) bool      { return false }
func (unmonitored) Checkpoint(any) error { return nil }

// History is the course of training. Its losses include any L2 penalty.
type History struct {
	TrainingLoss   []float64 // an epoch
	ValidationLoss []float64 // an epoch; empty without validation shots
	KeptEpoch      int       // the epoch, from 1, whose weights were returned
}

const (
	paperBatch = 256
	paperRate  = 1e-3
	fastBatch  = 128

	// maxWidth bounds pixels and modes, and so a network with its optimiser to about 1 GB.
	maxWidth = 50_000
	// maxWeights keeps other layers to about as much, and maxSums does so for what a batch holds in them.
	maxWeights = 1 << 26
	maxSums    = 1 << 27
	maxDepth   = 64
)

// plan is a recipe, worked out for one network and its shots.
type plan struct {
	sizes                []int
	training, validation examples
	loss                 lossFunc

	epochs, patience, batch int
	rate                    float64                              // at its peak
	schedule                func(peak, progress float64) float64 // gives the rate, for progress in (0, 1)
	l2                      float64                              // the weight of Σw² over the hidden kernels, or over the only one
	centre                  float32                              // is taken from every input
	gain                    float64                              // scales the first weights
}

// apply lets the options override the recipe.
func (p *plan) apply(o Options) error {
	if o.Recipe != "" && o.Recipe != Fast && o.Recipe != Paper {
		return fmt.Errorf("unknown recipe %q; choose %q or %q", o.Recipe, Fast, Paper)
	}
	if o.Epochs > 0 {
		p.epochs = o.Epochs
	}
	if o.Rate > 0 {
		p.rate = o.Rate
	}
	if o.Penalty != 0 {
		p.l2 = max(o.Penalty, 0)
	}
	if o.Batch > 0 {
		p.batch = o.Batch
	}
	if o.Patience != 0 {
		p.patience = o.Patience
	}
	if len(p.validation.inputs) == 0 {
		p.patience = NeverStopEarly
	}
	return p.checkSize()
}

func (p *plan) checkSize() error {
	if hidden := len(p.sizes) - 2; hidden > maxDepth {
		return fmt.Errorf("there are %d hidden layers, and the limit is %d", hidden, maxDepth)
	}
	weights, units := 0, 0
	for l, width := range p.sizes[1:] {
		if width < 1 || width > maxWidth {
			return fmt.Errorf("a layer has %d units, and needs from 1 to %d", width, maxWidth)
		}
		weights += p.sizes[l] * width
		units += width
	}
	if weights > maxWeights {
		return fmt.Errorf("layers of %v have %d weights, and the limit is %d; make them narrower", p.sizes, weights, maxWeights)
	}
	if batch := min(p.batch, len(p.training.inputs)); batch*(p.sizes[0]+units) > maxSums {
		return fmt.Errorf("a batch of %d is too large for layers of %v; the limit is %d", batch, p.sizes, maxSums/(p.sizes[0]+units))
	}
	return nil
}

// sizes lists the widths of a network from its inputs to its outputs.
func (o Options) sizes(inputs int, usual []int, outputs int) []int {
	hidden := o.Hidden
	if hidden == nil {
		hidden = usual
	}
	return slices.Concat([]int{inputs}, hidden, []int{outputs})
}

// gainAtDepth carries the scale of the first weights over from the hidden layers that it was chosen for
// to more. A ReLU layer passes on gain/√2 of its signal, and all the layers together pass on as much as before.
func gainAtDepth(gain float64, usual, sizes []int) float64 {
	share := float64(len(usual)+1) / float64(len(sizes)-1)
	if share >= 1 {
		return gain
	}
	return math.Sqrt2 * math.Pow(gain/math.Sqrt2, share)
}

func constantRate(peak, _ float64) float64 { return peak }

// oneCycle rises in a line to peak, then falls to zero as half a cosine.
func oneCycle(peak, progress float64) float64 {
	const rise = 0.15
	if progress < rise {
		return peak * progress / rise
	}
	return peak * (1 + math.Cos(math.Pi*(progress-rise)/(1-rise))) / 2
}

func (p *plan) batchesPerEpoch() int { return ceilDiv(len(p.training.inputs), p.batch) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// checkShots returns the number of pixels and of modes, on which all shots must agree.
func checkShots(training, validation Shots) (pixels, modes int, err error) {
	if len(training.Patterns) == 0 || len(training.Labels) == 0 {
		return 0, 0, errors.New("there are no training shots; take more shots, or hold fewer out")
	}
	pixels, modes = training.Patterns[0].Len(), len(training.Labels[0])
	if pixels == 0 || modes == 0 {
		return 0, 0, fmt.Errorf("the shots have %d pixels and %d modes, so there is nothing to learn", pixels, modes)
	}
	if max(pixels, modes) > maxWidth {
		return 0, 0, fmt.Errorf("the shots have %d pixels and %d modes, and a network takes at most %d of each; bin mirrors into superpixels", pixels, modes, maxWidth)
	}
	for _, set := range []Shots{training, validation} {
		if len(set.Patterns) != len(set.Labels) {
			return 0, 0, fmt.Errorf("there are %d patterns but %d rows of labels", len(set.Patterns), len(set.Labels))
		}
		if err := errors.Join(checkRows("pattern", set.Patterns, pixels), checkRows("row of labels", pattern.Pumps(set.Labels), modes)); err != nil {
			return 0, 0, err
		}
	}
	return pixels, modes, nil
}
