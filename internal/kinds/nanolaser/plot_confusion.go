package nanolaser

import (
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotConfusionInputs struct{ Evaluation steps.Answered }

func plotConfusion(ctx task.Context, in plotConfusionInputs, p draw.Params) (steps.Figure, error) {
	d, scale := draw.Drawing{Width: figure.SingleColumn, Simulated: true}, &figure.Scale{Label: "Test images"}
	switch e := in.Evaluation.(type) {
	case steps.ZeroModeEvaluation:
		counts := [][]int{{e.Confusion[1][1], e.Confusion[1][0]}, {e.Confusion[0][1], e.Confusion[0][0]}}
		d.Blocks = draw.SideBySide(confusionPanel("confusion", "Accuracy", e.Accuracy, counts, []string{e.Positive, e.Negative}, []string{"yes", "no"}, scale))
		d.Caption = fmt.Sprintf("The answers for %d test images to the question whether the class is %s.", len(e.Labels), e.Positive) + chipsCaption(e)
		d.Simulated = e.Simulated
		if len(e.Fired.Lasing) > 0 {
			d.Caption += " Each was read from the device's spectrum."
		}
	case steps.CommitteeEvaluation:
		array := confusionPanel("array", "Nanolaser array:", e.Accuracy, e.Confusion, e.ClassNames, e.ClassNames, scale)
		array.Caption = "By the array's spectra." + chipsCaption(e)
		d.Width, d.Blocks = figure.DoubleColumn, draw.SideBySide(array, logisticPanel(e.LogisticAccuracy, e.LogisticConfusion, e.ClassNames, scale))
		d.Caption = fmt.Sprintf("The classes given to %d test images.", len(e.Classes))
	case steps.BandEvaluation:
		array := confusionPanel("array", "One shot:", e.Accuracy, e.Confusion, e.ClassNames, e.ClassNames, scale)
		array.Caption = "By the band in which the array lases." + chipsCaption(e)
		d.Blocks = draw.SideBySide(array)
		if len(e.LogisticConfusion) > 0 {
			d.Width, d.Blocks = figure.DoubleColumn, draw.SideBySide(array, logisticPanel(e.LogisticAccuracy, e.LogisticConfusion, e.ClassNames, scale))
		}
		d.Caption = fmt.Sprintf("The classes given to %d test images.", len(e.Classes))
		d.Simulated = e.Simulated
	}
	return p.Render(ctx, d)
}

func chipsCaption(e steps.Answered) string {
	if e.ChipCount() < 2 {
		return ""
	}
	return fmt.Sprintf(" The answers are added up over %d imperfect chips.", e.ChipCount())
}

func logisticPanel(accuracy float64, counts [][]int, classes []string, scale *figure.Scale) figure.Panel {
	panel := confusionPanel("logistic", "Logistic regression:", accuracy, counts, classes, classes, scale)
	panel.Caption = "By logistic regression on their pixels."
	return panel
}

func confusionPanel(part, title string, accuracy float64, counts [][]int, classes, answers []string, scale *figure.Scale) figure.Panel {
	const legible = 16 // classes, whose counts fit in their cells
	cells := figure.Map{
		Rows: len(classes), Cols: len(answers), Values: draw.Plotted(slices.Concat(counts...)),
		Numbers: len(classes) <= legible, Scale: scale,
	}
	axis := func(a figure.Axis, label string, names []string) figure.Axis {
		a.Label, a.Hidden, a.Names = label, false, true
		for i, name := range names {
			a.Ticks = append(a.Ticks, figure.Tick{Value: float64(i), Label: name})
		}
		return a
	}
	panel := cells.Picture(part, fmt.Sprintf("%s %.1f%%", title, 100*accuracy))
	panel.X, panel.Y = axis(panel.X, "Answer", answers), axis(panel.Y, "True class", classes)
	return panel
}
