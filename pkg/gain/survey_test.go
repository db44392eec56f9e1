package gain

import (
	"reflect"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func (l *testLaser) surveyInRounds(t *testing.T, budget int, uncertainty float64) (shots []Shot, spent int) {
	t.Helper()
	job := Survey{Rows: testRows, Cols: testCols, Budget: budget, Uncertainty: uncertainty}
	job.Fire = func(round []pattern.Pump) (Setup, []Shot, error) {
		for _, pump := range round {
			shots = append(shots, l.shoot(pump))
		}
		spent += len(round) + References
		return l.Setup, shots, nil
	}
	if _, err := job.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return shots, spent
}

// seldom has modes that lase only with most of their profile pumped, and whose heights scatter.
func seldom() *testLaser {
	l := blobs(4, 1.5)
	l.Scatter = 0.1
	for m := range l.Modes {
		l.Modes[m].Loss += 3000
	}
	return l
}

func TestChosenPatternsTeachMoreThanAsManyPerlinOnes(t *testing.T) {
	l, plain := seldom(), seldom()
	shots, spent := l.surveyInRounds(t, 260, 0)
	chosen, _ := l.fit(t, shots)
	perlin, _ := plain.fit(t, plain.survey(t, len(shots)))
	t.Logf("the least cosine is %.4f, against %.4f", l.leastCosine(chosen), l.leastCosine(perlin))
	if spent != 260 || 1-l.leastCosine(chosen) > (1-l.leastCosine(perlin))/2 {
		t.Errorf("it took %d shots, or did not halve the error", spent)
	}
	if again, _ := seldom().surveyInRounds(t, 260, 0); !reflect.DeepEqual(again, shots) {
		t.Error("the same shots lead to other rounds")
	}
}

func TestASurveyStopsOnceItIsCertainEnough(t *testing.T) {
	if _, spent := blobs(4, 1.5).surveyInRounds(t, 1000, 0.3); spent > 300 {
		t.Errorf("it took %d shots", spent)
	}
}
