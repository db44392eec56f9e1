package models

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

type trainingParams struct {
	// `paper` trains as the paper does. `fast` reaches as good a network of the same size much sooner.
	Recipe string `default:"fast" oneof:"fast paper"`
	// The most passes over the training set; -1 leaves it to the recipe.
	Epochs int `default:"-1" min:"-1" max:"100000"`
	// Stop after this many epochs without a lower validation loss, and keep the best.
	// 0 never stops early and keeps the last; -1 leaves it to the recipe.
	Patience int `default:"-1" min:"-1" max:"100000"`
	// Adam's rate, or its peak in the `fast` recipe; -1 leaves it to the recipe.
	Rate float64 `default:"-1" min:"-1" max:"10"`
	// λ, the weight in the loss of the squares of the hidden layers' weights; -1 leaves it to the recipe.
	Penalty float64 `default:"-1" min:"-1" max:"1000"`
	// The examples in a step; -1 leaves it to the recipe.
	Batch int `default:"-1" min:"-1" max:"1000000"`
	Seed  int `default:"1"` // Draws the first weights and the order of the shots.
}

// recipesOwn leaves a parameter to the recipe.
const recipesOwn = -1

func (p trainingParams) Check() error {
	const orOwn = ", or leave it out for the recipe's own"
	switch {
	case p.Epochs == 0:
		return errors.New("epochs is 0, which would leave the network untrained: give at least 1" + orOwn)
	case p.Rate <= 0 && p.Rate != recipesOwn:
		return errors.New("rate must be above 0" + orOwn)
	case p.Penalty < 0 && p.Penalty != recipesOwn:
		return errors.New("penalty cannot be negative: give 0 for none" + orOwn)
	case p.Batch == 0:
		return errors.New("batch is 0: give at least 1" + orOwn)
	}
	return nil
}

func (p trainingParams) options(ctx task.Context, hidden []int) nets.Options {
	o := nets.Options{
		Recipe: nets.Recipe(p.Recipe), Hidden: hidden, Epochs: max(p.Epochs, 0), Batch: max(p.Batch, 0),
		Rate: max(p.Rate, 0), Penalty: max(p.Penalty, 0), Seed: p.Seed, Backend: ctx.Backend(), Monitor: ctx,
	}
	if p.Penalty == 0 {
		o.Penalty = nets.NoPenalty
	}
	switch {
	case p.Patience == 0:
		o.Patience = nets.NeverStopEarly
	case p.Patience > 0:
		o.Patience = p.Patience
	}
	return o
}

// shotsByRole sorts the shots as a network takes them.
func shotsByRole(data steps.Modes) (map[uint8]nets.Shots, error) {
	if err := inputs.NeedPatterns(data.Pumps); err != nil {
		return nil, err
	}
	patterns := inputs.Pumps(data.Pumps)
	byRole := map[uint8]nets.Shots{}
	for i, role := range data.Role {
		shots := byRole[role]
		shots.Patterns = append(shots.Patterns, patterns[i])
		shots.Labels = append(shots.Labels, data.Labels.Row(i))
		byRole[role] = shots
	}
	return byRole, nil
}

func storedNetwork(n nets.Network, history nets.History, data steps.Modes) steps.Network {
	stored := steps.Network{
		Wavelengths: data.Wavelengths, Rows: data.Shape()[1], Cols: data.Shape()[2],
		TrainingLoss: history.TrainingLoss, ValidationLoss: history.ValidationLoss,
		Epochs: len(history.TrainingLoss), KeptEpoch: history.KeptEpoch,
		TrainedOn: fingerprintOf(data), Origin: data.Origin,
	}
	for _, layer := range n {
		shape := []int{len(layer.Bias), len(layer.Kernel) / len(layer.Bias)}
		stored.Layers = append(stored.Layers, steps.Layer{Kernel: h5.Array[float32]{Shape: shape, Data: layer.Kernel}, Bias: layer.Bias})
	}
	return stored
}

// validate judges an SN's predictions for some shots.
func validate(ctx task.Context, sn nets.Network, shots nets.Shots) (v steps.Validation, err error) {
	v.Accuracy, v.Cost, err = sn.Judge(ctx, ctx.Backend(), shots)
	return v, err
}

func weightsOf(stored steps.Network) nets.Network {
	n := make(nets.Network, len(stored.Layers))
	for l, layer := range stored.Layers {
		n[l] = nets.Layer{Kernel: layer.Kernel.Data, Bias: layer.Bias}
	}
	return n
}

// fingerprintOf covers all that a network learns from, and the split.
func fingerprintOf(data steps.Modes) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%v %v ", data.Wavelengths, data.Shape())
	hash.Write(data.Patterns.Data)
	hash.Write(data.Labels.Data)
	hash.Write(data.Role)
	hash.Write(pattern.Grey(data.Grey.Data).Bytes())
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// checkOwnData refuses other data, whose test shots the model may have trained on.
func checkOwnData(model steps.Network, data steps.Modes) error {
	if err := inputs.NeedPatterns(data.Pumps); err != nil {
		return err
	}
	if model.TrainedOn != fingerprintOf(data) {
		return errors.New("model was trained on other shots, labels or another split than data holds: give this step the same data as the step that trained it")
	}
	return nil
}
