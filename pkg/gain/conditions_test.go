package gain

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// greyed lifts the dark pixels of a pattern and dims the lit ones, each by up to 0.3.
func (l *testLaser) greyed(pump pattern.Pump) pattern.Pump {
	grey := levels(pump)
	for j := range grey {
		grey[j] = 0.3*l.random.Float64() + 0.7*grey[j]
	}
	return pumpOf(grey)
}

func TestGreyAndBinaryShotsAreFittedTogether(t *testing.T) {
	l := blobs(1, 1.5)
	shots := l.survey(t, 500)
	for i := 0; i < len(shots); i += 2 {
		shots[i] = l.shoot(l.greyed(shots[i].Pattern))
	}
	model, _ := l.fit(t, shots)
	if cosine := l.leastCosine(model); cosine < 0.97 {
		t.Errorf("the worst profile has a cosine of %.3f", cosine)
	}
}

// A shot whose levels are all but 0 and 1 takes the grey path, and must give what the binary one gives.
func TestGreyShotsHaveTheCurvatureOfBinaryOnes(t *testing.T) {
	l := blobs(1, 1.5)
	l.Saturation = 0.5
	for m := range l.Modes {
		l.Modes[m].Noise = 30
	}
	binary := l.survey(t, 100)
	var curvatures [2][]float64
	for k := range curvatures {
		shots := append([]Shot(nil), binary...)
		for i := 0; k == 1 && i < len(shots); i++ {
			grey := levels(shots[i].Pattern)
			floats.Scale(1-1e-7, grey)
			shots[i].Pattern = pumpOf(grey)
		}
		learner, _, err := l.resume(t.Context(), shots, 0)
		if err != nil {
			t.Fatal(err)
		}
		r := learner.modes[3]
		r.take(newWorkspace(len(shots)))
		r.evaluate()
		for i := range shots {
			r.weight[i], r.sigma[i] = 1/square(r.dGainDPumped[i]), 10 // so that the bands' mean weights are exact, and no shot is light
		}
		for _, row := range r.expand([]int{74, 87, 88, 89, r.pixels + 1, r.bleachingTerm()}).curvature {
			curvatures[k] = append(curvatures[k], row...)
		}
	}
	if !floats.EqualApprox(curvatures[0], curvatures[1], 1e-4) || floats.Max(curvatures[0]) == 0 {
		t.Errorf("binary %.5g\ngrey   %.5g", curvatures[0], curvatures[1])
	}
}

func TestTheFitAllowsForPowerExposureAndPulseEnergy(t *testing.T) {
	for name, behind := range map[string]bool{"a meter before the modulator": false, "a meter behind it": true} {
		t.Run(name, func(t *testing.T) {
			l := blobs(2, 1.5)
			l.PowerResponse = 0.7
			shots := l.survey(t, 400)
			var conditions []Conditions
			for i, shot := range shots {
				c := Conditions{Power: []float64{8, 10, 12}[i%3], Exposure: []float64{2, 1}[i%2]}
				pulse := c.Power / 10 * (1 + 0.05*l.random.NormFloat64())
				c.Energy = 3e-6 * pulse
				if behind {
					c.Energy *= shot.Pattern.Mean()
				}
				if i%20 == 0 {
					c.Energy, pulse = math.NaN(), c.Power/10
				}
				for m, height := range l.heights(shot.Pattern, response(l.PowerResponse, pulse-1)) {
					shot.Heights[m] = float32(c.Exposure / 2 * height * (1 + 0.01*l.random.NormFloat64()))
				}
				conditions = append(conditions, c)
			}
			usual, readJitter := NewUsual(10, 2, shots, conditions)
			for i, shot := range shots {
				shots[i] = usual.Relate(shot, conditions[i])
			}
			model, _ := l.fit(t, shots)
			if usual.MeterBehind != behind || math.Abs(readJitter-0.05) > 0.01 {
				t.Errorf("the usual conditions are %+v, with a jitter of %.3f", usual, readJitter)
			}
			threshold, want := model.Modes[3].Threshold(), l.Modes[3].Threshold()
			if math.Abs(model.PowerResponse-0.7) > 0.03 || model.Jitter > 0.01 || math.Abs(threshold/want-1) > 0.03 {
				t.Errorf("κ is %.3f, the jitter left is %.3f, and a threshold of %.3f is %.3f", model.PowerResponse, model.Jitter, want, threshold)
			}
		})
	}
}
