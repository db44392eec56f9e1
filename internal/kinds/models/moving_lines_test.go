package models

import (
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/analysis"
	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/steps"
)

func TestControlOnTheWaveRigAgreesWithItsScorer(t *testing.T) {
	ctx := tasktest.Context(t)
	ctx.Access.Measure = true
	program := []string{testenv.Rig("wave_rig.py"), "--laser", "network", "--seed", "1"}
	rig := steps.Instrument{Command: slices.Concat([]string{testenv.Interpreter(), "-B"}, program, []string{"--state", "fired"}), Sample: "rig"}
	data, warnings := preprocessed(t, kindtest.Shoot(t, ctx, lab.RealDevice(rig), steps.ShotRequest{Patterns: kindtest.Patterns(t, 600, 20, 24), Take: 1}))
	model, err := fitGainModel(ctx, gainInputs{Data: data}, gainParams{})
	if err != nil {
		t.Fatal(err)
	}
	design, err := designPatterns(ctx, designInputs{gainDesigner(model)}, designParams{Targets: singleTargets})
	if err != nil {
		t.Fatal(err)
	}
	control, err := analysis.EvaluateControl(ctx, analysis.ControlInputs{Device: lab.RealDevice(rig), Design: design}, analysis.ControlParams{Take: 1})
	if err != nil {
		t.Fatal(err)
	}
	scores := kindtest.ScoreOnRig(t, append(program, "--score"), data, control)
	if s := scores[0]; s["found"] != s["resolvable"] || s["spurious"] > 1 || s["label_agreement"] < 0.99 || data.Explained < 0.95 || strings.Contains(warnings, "bleaching") {
		t.Errorf("the modes score %v, explain %.2f and warn %q", s, data.Explained, warnings)
	}
	if s := scores[1]; s["smsr_agreement"] < 0.9 || s["single_10db"] < 0.7 {
		t.Errorf("the control scores %v", s)
	}
}
