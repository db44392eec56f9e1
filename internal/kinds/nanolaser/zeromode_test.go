package nanolaser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

func digitSplit(t *testing.T, negative string, seed int) steps.ImageSplit {
	t.Helper()
	ctx := tasktest.Context(t)
	digits, err := lab.LoadImages(ctx, task.None{}, lab.LoadImagesParams{})
	if err != nil {
		t.Fatal(err)
	}
	split, err := splitImages(ctx, splitImagesInputs{Data: digits}, splitImagesParams{"0", negative, 0.25, seed})
	if err != nil {
		t.Fatal(err)
	}
	return split
}

func briefTraining(side, epochs int) optimiseTransformParams {
	return optimiseTransformParams{
		nanolaserParams: nanolaserParams{Rows: side, Cols: side, KappaX: 1, KappaY: 1, Gamma: 0.2, Delta: 0.01},
		Epochs:          epochs, Batch: 30, Rate: 0.015, Sharpness: 20, Steepness: 40, Jitter: 0.4, ValidationFraction: 0.15, Seed: 1,
	}
}

func trainedTransform(ctx task.Context, t *testing.T, data steps.ImageSplit, p optimiseTransformParams) steps.ZeroModeModel {
	t.Helper()
	model, err := optimiseTransform(ctx, optimiseTransformInputs{Data: data}, p)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestZeroModesTellZerosFromOnes(t *testing.T) {
	ctx, data := tasktest.Context(t), digitSplit(t, "1", 1)
	if data.Training.Images.Len() != 270 || !slices.Equal(data.Test.Images.Shape, []int{90, 8, 8}) {
		t.Fatalf("split into %v and %v", data.Training.Images.Shape, data.Test.Images.Shape)
	}
	model := trainedTransform(ctx, t, data, briefTraining(8, 3))
	result, err := evaluateTransform(ctx, evaluateTransformInputs{Model: model, Data: data}, testParams{trialParams: trialParams{Chips: 1}})
	if err != nil || result.Accuracy < 0.97 || result.Confusion[1][0]+result.Confusion[1][1] != 45 || len(ctx.Warnings) > 0 {
		t.Fatalf("confusion %v, warnings %q, error %v", result.Confusion, ctx.Warnings, err)
	}

	t.Run("NumPy finds the same gaps", func(t *testing.T) {
		oracle := testenv.InModule(t, "bench", "peers", "zeromode.py")
		datasets, err := hdf5.Marshal(result)
		var file bytes.Buffer
		path := filepath.Join(t.TempDir(), "evaluation.h5")
		if err = errors.Join(err, hdf5.Write(&file, hdf5.Contents{Datasets: datasets}), os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		var check struct {
			Images   int
			Error    float64 `json:"max_gap_error"`
			Accuracy float64
		}
		err = json.Unmarshal(testenv.Python(t, oracle, "check", path), &check)
		if err != nil || check.Images != 90 || check.Error > 1e-6 || check.Accuracy != result.Accuracy {
			t.Errorf("got %+v, error %v", check, err)
		}
	})
}

func TestATransformIsOnlyEvaluatedOnItsOwnData(t *testing.T) {
	ctx := tasktest.Context(t)
	model := trainedTransform(ctx, t, digitSplit(t, "rest", 1), briefTraining(2, 1))
	_, err := evaluateTransform(ctx, evaluateTransformInputs{Model: model, Data: digitSplit(t, "rest", 2)}, testParams{trialParams: trialParams{Chips: 1}})
	if !strings.Contains(fmt.Sprint(err), "trained on other data") {
		t.Errorf("got %v", err)
	}
}

func TestAFilterThatPassesEveryModeDrawsAWarning(t *testing.T) {
	ctx, data, p := tasktest.Context(t), digitSplit(t, "1", 1), briefTraining(2, 1)
	p.Delta = 100
	_, err := evaluateTransform(ctx, evaluateTransformInputs{Model: trainedTransform(ctx, t, data, p), Data: data}, testParams{trialParams: trialParams{Chips: 1}})
	if err != nil || !strings.Contains(fmt.Sprint(ctx.Warnings), "the same answer") {
		t.Errorf("warnings %q, error %v", ctx.Warnings, err)
	}
}

// haltingRun keeps its checkpoint as the engine does, and is interrupted at every fourth.
type haltingRun struct {
	*tasktest.Recorder
	saved  []hdf5.Dataset
	offers int
}

func (r *haltingRun) Resume(state any) bool {
	return r.saved != nil && hdf5.Unmarshal(r.saved, state) == nil
}

func (r *haltingRun) Checkpoint(state any) (err error) {
	if r.offers++; r.offers%4 != 0 {
		return nil
	}
	r.saved, err = hdf5.Marshal(state)
	return errors.Join(err, context.Canceled)
}

func TestATransformResumesToTheSameBitsAndIgnoresTestImages(t *testing.T) {
	data, p := digitSplit(t, "rest", 1), briefTraining(3, 3)
	p.Patience = 2
	want := trainedTransform(tasktest.Context(t), t, data, p)

	data.Test = steps.LabelledImages{}
	if got := resumed(t, optimiseTransform, optimiseTransformInputs{Data: data}, p); len(want.ValidationCost) != 3 || !reflect.DeepEqual(got, want) {
		t.Errorf("validation costs %v, want %v", got.ValidationCost, want.ValidationCost)
	}
}

func TestATransformIsValidatedAsItIsKept(t *testing.T) {
	data, p := digitSplit(t, "rest", 1), briefTraining(3, 2)
	if unheld := trainedTransform(tasktest.Context(t), t, data, p).Validation; !math.IsNaN(unheld.Accuracy) {
		t.Errorf("with nothing held out it has %+v", unheld)
	}
	p.Validate = true
	if m := trainedTransform(tasktest.Context(t), t, data, p); m.Validation.Cost != m.ValidationCost[1] || !(m.Validation.Accuracy > 0.5) {
		t.Errorf("it has %+v after costs of %v", m.Validation, m.ValidationCost)
	}
}

func TestClassesAreChosenByNameOrNumber(t *testing.T) {
	images := steps.Images{Images: h5.NewArray[float64](6, 1, 2), Classes: []int{0, 1, 2, 0, 1, 2}}
	images.Images.Data = []float64{1, 1, 1, 2, 1, 3, 1, 4, 1, 5, 1, 6}
	named := images
	named.ClassNames = []string{"ant", "bee", "cat"}
	for _, c := range []struct {
		data                     steps.Images
		positive, negative, want string
	}{
		{images, "2", "0", "<nil>"},
		{named, "cat", "ant", "<nil>"},
		{images, "cat", "0", `positive: "cat" is no class`},
		{images, "2", "7", "no image is of class 7"},
		{named, "cat", "dog", `use one of ["ant" "bee" "cat"], or rest`},
	} {
		split, err := splitImages(tasktest.Context(t), splitImagesInputs{Data: c.data}, splitImagesParams{c.positive, c.negative, 0.5, 1})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		for i, at := range split.Test.Indices {
			if want := map[int]uint8{0: 0, 1: 9, 2: 1}[images.Classes[at]]; split.Test.Labels[i] != want {
				t.Errorf("an image of class %d has the label %d", images.Classes[at], split.Test.Labels[i])
			}
		}
	}
}
