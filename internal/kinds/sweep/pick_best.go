package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/lazy"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type pickInputs struct {
	Points []task.Point // the swept step whose metric is compared
	// Another step of the same sweep, whose result at the best point is taken. Without it, that of `points` is.
	Of []task.Point `optional:""`
}

type pickParams struct {
	Highest string // The metric that is to be as high as it can, such as `validation_accuracy`.
	Lowest  string // Or the one that is to be as low as it can, such as `validation_cost`.
	// Axes to average the metric over, such as `seed`. The best point of the group with the best mean is then taken.
	Over []string
}

func (p pickParams) Check() error {
	if (p.Highest == "") == (p.Lowest == "") {
		return errors.New("name one metric, as in with: {highest: validation_accuracy} or with: {lowest: validation_cost}")
	}
	return nil
}

func (p pickParams) metric() string { return cmp.Or(p.Highest, p.Lowest) }

// compare puts the better value first, and NaN last.
func (p pickParams) compare(a, b float64) int {
	if p.Lowest != "" {
		return cmp.Compare(-b, -a)
	}
	return cmp.Compare(b, a)
}

func pickBest(ctx task.Context, in pickInputs, p pickParams) (steps.Best, error) {
	s, err := tabulate(in.Points, []string{p.metric()})
	if err != nil {
		return steps.Best{}, err
	}
	if err := checkOver(s.Points.Axes, p.Over); err != nil {
		return steps.Best{}, err
	}
	s.Groups = groupPoints(s.Points, p.Over)
	values, means := s.Points.Values.Data, s.Groups.Mean.Data
	best := slices.MinFunc(means, p.compare)
	if math.IsNaN(best) {
		return steps.Best{}, fmt.Errorf("%s is NaN at every point, or in every group; a validation metric is NaN where nothing was held out, which `validate: true` or a `validation_fraction` mends", p.metric())
	}
	if lacking := slices.IndexFunc(values, math.IsNaN); lacking >= 0 {
		ctx.Warn("%s is NaN at some points, first at [%s], and those cannot be picked", p.metric(), placeOf(s.Points.Axes, lacking))
	}
	if isOfTestData(in.Points[0], p.metric()) {
		ctx.Warn("it picks by %s, which is measured on test data or against a simulator's truth, so the chosen point's figures flatter it: pick by a validation metric of the training step", p.metric())
	}
	group := rowsByPlace(axesBesides(s.Points.Axes, p.Over), len(values))[slices.Index(means, best)]
	index := slices.MinFunc(group, func(a, b int) int { return p.compare(values[a], values[b]) })
	choice := steps.Choice{Index: index, Point: placeOf(s.Points.Axes, index), Metric: p.metric(), Value: best}

	text := fmt.Appendf(summaryText(s), "Picked: %s\n", printable(cmp.Or(choice.Point, "the only point")))
	choice.Outputs = []task.Output{{Suffix: ".txt", Data: text}}
	return steps.Best{Choice: choice}, nil
}

var namesTestData = lazy.Regexp(`(^|[^a-z])test([^a-z]|$)`)

// isOfTestData goes by a metric's declaration or, since a script declares none, by its name.
func isOfTestData(point task.Point, metric string) bool {
	declared := slices.ContainsFunc(point.Metrics, func(m task.Metric) bool { return m.Name == metric && m.Test })
	return declared || namesTestData().MatchString(strings.ToLower(metric))
}
