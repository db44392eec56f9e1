package plots

import (
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotTrainingInputs struct {
	SN  steps.SN  `name:"sn"`
	TNN steps.TNN `name:"tnn" optional:""`
}

func plotTraining(ctx task.Context, in plotTrainingInputs, p draw.Params) (steps.Figure, error) {
	curves := func(part, title, caption string, n steps.Network) figure.Panel {
		panel := learningPanel("Loss", n.TrainingLoss, n.ValidationLoss)
		panel.Part, panel.Title, panel.Caption = part, title, caption
		panel.Layers = append(panel.Layers, figure.Rule{Name: "Kept", At: float64(n.KeptEpoch)})
		return panel
	}
	panels, width := []figure.Panel{curves("sn", "Spectral network", "The network that predicts which modes lase under a pattern.", in.SN.Network)}, float64(figure.SingleColumn)
	if len(in.TNN.TrainingLoss) > 0 {
		panels, width = append(panels, curves("tnn", "Tandem network", "The network that designs a pattern for wanted modes.", in.TNN.Network)), figure.DoubleColumn
	}
	return p.Render(ctx, draw.Drawing{
		Width: width, Simulated: in.SN.Origin.Simulated, Blocks: draw.SideBySide(panels...),
		Caption: "The loss after each epoch, and the epoch whose weights were kept. The training loss includes any L2 penalty.",
	})
}

type plotCostInputs struct{ Model steps.ZeroModeModel }

func plotCost(ctx task.Context, in plotCostInputs, p draw.Params) (steps.Figure, error) {
	return p.Render(ctx, draw.Drawing{
		Width: figure.SingleColumn, Simulated: true, Blocks: draw.SideBySide(learningPanel("Cost", in.Model.Cost, in.Model.ValidationCost)),
		Caption: "The mean cost of an image in each epoch of training.",
	})
}

func learningPanel(quantity string, training, validation []float64) figure.Panel {
	const few = 30 // epochs, which each get a marker
	panel := figure.Panel{Part: "curve", Aspect: 1.7, X: figure.Axis{Label: "Epoch", Whole: true}, Y: figure.Axis{Label: quantity}}
	all := slices.Concat(training, validation)
	panel.Y.Log = len(all) > 0 && slices.Min(all) > 0 && slices.Max(all) > 10*slices.Min(all)
	for i, losses := range [][]float64{training, validation} {
		if len(losses) > 0 {
			line := figure.Line{Name: []string{"Training", "Validation"}[i], X: draw.Ordinals(len(losses)), Y: losses, Colour: figure.Nth(i), Dashed: i == 1}
			line.Dotted = len(losses) <= few
			panel.Layers = append(panel.Layers, line)
		}
	}
	return panel
}
