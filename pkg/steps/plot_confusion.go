package steps

import (
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

func init() {
	ship(task.Define("plot-confusion", "Draw the confusion matrix of a zero-mode classifier, or of a committee beside logistic regression's.", plotConfusion).Placed(task.Light))
}

type plotConfusionInputs struct{ Evaluation Answered }

func plotConfusion(ctx task.Context, in plotConfusionInputs, p figureParams) (Figure, error) {
	d, scale := drawing{width: figure.SingleColumn, simulated: true}, &figure.Scale{Label: "Test images"}
	switch e := in.Evaluation.(type) {
	case ZeroModeEvaluation:
		counts := [][]int{{e.Confusion[1][1], e.Confusion[1][0]}, {e.Confusion[0][1], e.Confusion[0][0]}}
		d.blocks = sideBySide(confusionPanel("confusion", "Accuracy", e.Accuracy, counts, []string{e.Positive, e.Negative}, []string{"yes", "no"}, scale))
		d.caption = fmt.Sprintf("The answers for %d test images to the question whether the class is %s.", len(e.Labels), e.Positive)
	case CommitteeEvaluation:
		d.width, d.blocks = figure.DoubleColumn, sideBySide(
			confusionPanel("array", "Nanolaser array:", e.Accuracy, e.Confusion, e.ClassNames, e.ClassNames, scale),
			confusionPanel("logistic", "Logistic regression:", e.LogisticAccuracy, e.LogisticConfusion, e.ClassNames, e.ClassNames, scale))
		d.caption = fmt.Sprintf("The classes given to %d test images by the array's spectra, and by logistic regression on their pixels.", len(e.Classes))
	}
	if chips := in.Evaluation.chips(); chips > 1 {
		d.caption += fmt.Sprintf(" The array's answers are added up over %d imperfect chips.", chips)
	}
	return p.render(ctx, d)
}

func confusionPanel(part, title string, accuracy float64, counts [][]int, classes, answers []string, scale *figure.Scale) figure.Panel {
	const legible = 16 // classes, whose counts fit in their cells
	cells := figure.Map{
		Rows: len(classes), Cols: len(answers), Values: plotted(slices.Concat(counts...)),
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
