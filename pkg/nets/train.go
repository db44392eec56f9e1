package nets

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/laseflow/laseflow/internal/adam"
	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// state is all that training needs to go on. The order of the shots follows from
// the seed and the epoch.
type state struct {
	Steps     int
	EpochLoss float64 // summed over this epoch's batches so far
	Network   Network
	Kept      Network // as at History.KeptEpoch, where training may stop early
	Moments   []adam.State[float32]
	History   History
}

// trainer carries out a plan.
type trainer struct {
	plan
	state
	stepper   *stepper
	optimiser optimiser
	seed      uint64
	order     []int // of the shots in this epoch
}

func train(ctx context.Context, p plan, o Options) (Network, History, error) {
	if err := p.apply(o); err != nil {
		return nil, History{}, err
	}
	if o.Monitor == nil {
		o.Monitor = unmonitored{}
	}

	t := trainer{plan: p, seed: uint64(o.Seed)}
	if !o.Monitor.Resume(&t.state) {
		t.state = state{
			Network: newNetwork(rand.New(rand.NewPCG(t.seed, 0)), p.sizes, p.gain),
			Moments: make([]adam.State[float32], 2*(len(p.sizes)-1)),
		}
	}
	b, err := backend.Open(o.Backend)
	if err != nil {
		return nil, History{}, err
	}
	defer b.Finalize()
	if err := t.start(b); err != nil {
		return nil, History{}, err
	}
	if err := t.run(ctx, o.Monitor); err != nil {
		return nil, History{}, err
	}
	result := t.Network
	if t.patience > 0 {
		result = t.Kept
	}
	result.absorb(p.centre)
	return result, t.History, nil
}

// manyPixels is the number of inputs from which a binaryOptimiser is the quicker.
const manyPixels = 128

// start hands the state to a backend.
func (t *trainer) start(b compute.Backend) (err error) {
	t.stepper, err = newStepper(b, t.Network, t.centre, t.loss)
	if err != nil {
		return err
	}
	switch {
	case !b.HasSharedBuffers():
		t.optimiser, err = newDeviceOptimiser(t.stepper, t.Moments, t.penalties())
	case t.Network.inputs() >= manyPixels && !slices.ContainsFunc(t.training.inputs, pattern.Pump.IsGrey):
		t.optimiser, err = newBinaryOptimiser(t.stepper, t.Moments, t.penalties(), min(t.batch, len(t.training.inputs)))
	default:
		t.optimiser, err = newHostOptimiser(t.stepper, t.Moments, t.penalties(), t.stepper.weights, forward)
	}
	return err
}

func (t *trainer) run(ctx context.Context, monitor Monitor) error {
	for _, loss := range t.History.TrainingLoss {
		monitor.Loss(loss)
	}
	total := t.epochs * t.batchesPerEpoch()
	for t.Steps < total && !t.stalled() {
		if err := t.step(t.schedule(t.rate, (float64(t.Steps)+0.5)/float64(total))); err != nil {
			return err
		}
		monitor.Progress(t.Steps, total)
		epochOver, interrupted := t.Steps%t.batchesPerEpoch() == 0, ctx.Err()
		if !epochOver && interrupted == nil {
			continue
		}
		if err := t.optimiser.save(t.Network); err != nil {
			return err
		}
		if epochOver {
			if err := t.endEpoch(); err != nil {
				return err
			}
			monitor.Loss(t.History.TrainingLoss[len(t.History.TrainingLoss)-1])
		}
		if err := monitor.Checkpoint(&t.state); err != nil {
			return err
		}
		if interrupted != nil {
			return interrupted
		}
	}
	return nil
}

func (t *trainer) stalled() bool {
	return t.patience > 0 && len(t.History.ValidationLoss)-t.History.KeptEpoch >= t.patience
}

func (t *trainer) step(rate float64) error {
	loss, err := t.optimiser.step(t.nextBatch(), rate)
	t.Steps++
	t.EpochLoss += loss
	return err
}

// penalties gives each block the weight of its Σw². Even blocks are kernels.
func (t *trainer) penalties() []float64 {
	l2 := make([]float64, 2*len(t.Network))
	for layer := range max(len(t.Network)-1, 1) {
		l2[2*layer] = t.l2
	}
	return l2
}

// nextBatch fills an epoch's last batch up from its first, so that every step
// averages over as many shots.
func (t *trainer) nextBatch() examples {
	count := len(t.training.inputs)
	epoch, within := t.Steps/t.batchesPerEpoch(), t.Steps%t.batchesPerEpoch()
	if within == 0 || t.order == nil {
		t.order = rand.New(rand.NewPCG(t.seed, uint64(epoch)+1)).Perm(count)
	}
	var batch examples
	for i := range min(t.batch, count) {
		shot := t.order[(within*t.batch+i)%count]
		batch.inputs = append(batch.inputs, t.training.inputs[shot])
		batch.wanted = append(batch.wanted, t.training.wanted[shot])
	}
	return batch
}

func (t *trainer) endEpoch() error {
	h, penalty := &t.History, t.penalty()
	loss := t.EpochLoss/float64(t.batchesPerEpoch()) + penalty
	h.TrainingLoss, t.EpochLoss = append(h.TrainingLoss, loss), 0
	epoch := len(h.TrainingLoss)
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return fmt.Errorf("training diverged in epoch %d; lower the rate, or try another seed", epoch)
	}
	if len(t.validation.inputs) > 0 {
		loss, err := t.stepper.meanLoss(t.validation)
		if err != nil {
			return err
		}
		h.ValidationLoss = append(h.ValidationLoss, loss+penalty)
	}
	switch {
	case t.patience <= 0:
		h.KeptEpoch = epoch
	case epoch == 1 || h.ValidationLoss[epoch-1] < h.ValidationLoss[h.KeptEpoch-1]:
		h.KeptEpoch, t.Kept = epoch, t.Network.clone()
	}
	return nil
}

func (t *trainer) penalty() float64 {
	sum, blocks := 0.0, t.Network.blocks()
	for i, l2 := range t.penalties() {
		if l2 > 0 {
			v := blas32.Vector{N: len(blocks[i]), Inc: 1, Data: blocks[i]}
			sum += l2 * blas32.DDot(v, v)
		}
	}
	return sum
}
