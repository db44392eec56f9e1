package nanolaser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/kinds/draw/drawtest"
	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/steps"
)

func succeeds[I, P, R any](t *testing.T, kind func(task.Context, I, P) (R, error), in I, p P) R {
	t.Helper()
	result, err := kind(tasktest.Context(t), in, p)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// stripes are noisy images of 3×5 pixels, in which the row of their class is bright.
func stripes(count int) steps.Images {
	set, rng := steps.Images{Images: h5.NewArray[float64](count, 3, 5), ClassNames: []string{"=top", "middle", "bottom"}}, rand.New(rand.NewPCG(1, 1))
	for i, image := range set.Images.Rows() {
		for j := range image {
			if image[j] = float64(rng.IntN(60)); j/5 == i%3 {
				image[j] += 150
			}
		}
		set.Classes = append(set.Classes, i%3)
	}
	return set
}

func briefCourse(against string, epochs int) optimiseCommitteeParams {
	return optimiseCommitteeParams{
		nanolaserParams: briefTraining(3, 0).nanolaserParams, Against: against,
		Epochs: epochs, Negatives: 1, Batch: 10, Rate: 0.03, Sharpness: 20, Steepness: 20, Jitter: 0.1, Warp: 0.03, Seed: 1,
	}
}

func stripeSplit(t *testing.T, seed int) steps.ClassSplit {
	t.Helper()
	return succeeds(t, splitClasses, splitClassesInputs{Data: stripes(60)}, splitClassesParams{0.25, seed})
}

func TestACommitteeNamesEveryClass(t *testing.T) {
	data := stripeSplit(t, 1)
	for _, against := range []string{"rest", "one"} {
		model := succeeds(t, optimiseCommittee, optimiseCommitteeInputs{Data: data}, briefCourse(against, 10))
		e := succeeds(t, evaluateCommittee, evaluateCommitteeInputs{model, data}, trialParams{Chips: 20})
		if want := [][]int{{5, 0, 0}, {0, 5, 0}, {0, 0, 5}}; !reflect.DeepEqual(e.Confusion, want) || e.Accuracy != 1 || e.YesNoAccuracy != 1 || e.LogisticAccuracy != 1 {
			t.Errorf("against %s: confusion %v, and %g by logistic regression", against, e.Confusion, e.LogisticAccuracy)
		}
		e = succeeds(t, evaluateCommittee, evaluateCommitteeInputs{model, data}, trialParams{imperfectionParams{ImageNoise: 5}, 4, 1})
		if len(e.ChipAccuracy) != 4 || e.Accuracy > 0.8 || e.YesNoAccuracy >= e.Accuracy {
			t.Errorf("against %s: drowned images score %v, and %g by yes and no", against, e.ChipAccuracy, e.YesNoAccuracy)
		}
		if cells := drawtest.PlottedColumn(t, drawtest.Drawn(t, "classes", plotConfusion, plotConfusionInputs{e}, drawtest.DraftStyle()), "", "Test images"); floats.Sum(cells) != 4*15+15 {
			t.Errorf("the confusion matrices read %v", cells)
		}
		if _, err := evaluateCommittee(tasktest.Context(t), evaluateCommitteeInputs{model, stripeSplit(t, 2)}, trialParams{}); !strings.Contains(fmt.Sprint(err), "other data") {
			t.Errorf("got %v", err)
		}
	}
}

// resumed runs a kind to its end through many interrupts.
func resumed[I, P, R any](t *testing.T, kind func(task.Context, I, P) (R, error), in I, p P) (result R) {
	t.Helper()
	run, err := &haltingRun{Recorder: tasktest.Context(t)}, context.Canceled
	for errors.Is(err, context.Canceled) && run.offers < 100 {
		result, err = kind(run, in, p)
	}
	if err != nil || run.saved == nil {
		t.Fatalf("after %d checkpoints: %v", run.offers, err)
	}
	return result
}

func TestACommitteeResumesToTheSameBitsAndIgnoresTestImages(t *testing.T) {
	data, p := stripeSplit(t, 1), briefCourse("rest", 2)
	p.imperfectionParams = imperfectionParams{PumpNoise: 0.1, Detuning: 0.01, Levels: 16}
	p.validationParams = validationParams{Validate: true, ValidationFraction: 0.2}
	want := succeeds(t, optimiseCommittee, optimiseCommitteeInputs{Data: data}, p)
	if v := want.Validation; !(v.Accuracy > 0.5 && v.Cost > 0) {
		t.Errorf("on its validation images it has %+v", v)
	}
	data.Test = steps.ClassedImages{}
	if got := resumed(t, optimiseCommittee, optimiseCommitteeInputs{Data: data}, p); !reflect.DeepEqual(got, want) {
		t.Errorf("costs %v, want %v", got.Cost, want.Cost)
	}
}

func TestASplitOfASplitHoldsNoTestImage(t *testing.T) {
	outer := stripeSplit(t, 1)
	inner := succeeds(t, splitClasses, splitClassesInputs{Data: outer}, splitClassesParams{0.2, 1})
	if got := slices.Sorted(slices.Values(slices.Concat(inner.Training.Indices, inner.Test.Indices))); !slices.Equal(got, outer.Training.Indices) {
		t.Errorf("it holds %v, want %v", got, outer.Training.Indices)
	}
}

func TestLogisticRegressionReadsTheDigits(t *testing.T) {
	digits := succeeds(t, lab.LoadImages, task.None{}, lab.LoadImagesParams{})
	data := succeeds(t, splitClasses, splitClassesInputs{Data: digits}, splitClassesParams{0.25, 4})
	logistic, err := nets.TrainLogistic(t.Context(), data.Training.Images.Rows(), data.Training.Classes, "")
	if err != nil {
		t.Fatal(err)
	}
	if accuracy := tally(newConfusion(10), data.Test.Classes, logistic.Classify(data.Test.Images.Rows())); len(data.Test.Classes) != 450 || accuracy < 0.95 {
		t.Errorf("accuracy %g on %d images", accuracy, len(data.Test.Classes))
	}
}

func stripeModel(t *testing.T, noise imperfectionParams) (steps.ZeroModeModel, steps.ImageSplit) {
	t.Helper()
	data, p := succeeds(t, splitImages, splitImagesInputs{Data: stripes(96)}, splitImagesParams{"middle", "rest", 0.5, 1}), briefTraining(3, 30)
	p.Delta, p.Batch, p.imperfectionParams = 0.1, 8, noise
	return trainedTransform(tasktest.Context(t), t, data, p), data
}

func TestTrainingUnderNoiseWithstandsIt(t *testing.T) {
	noise := trialParams{imperfectionParams{PumpNoise: 0.5, LossDisorder: 0.3}, 10, 1}
	var accuracy []float64
	for _, met := range []imperfectionParams{{}, noise.imperfectionParams} {
		model, data := stripeModel(t, met)
		e := succeeds(t, evaluateTransform, evaluateTransformInputs{Model: model, Data: data}, testParams{trialParams: noise})
		if len(e.ChipGaps) != 10 || math.Abs(e.Accuracy-stat.Mean(e.ChipAccuracy, nil)) > 1e-12 || slices.Equal(e.Gaps, e.ChipGaps[0]) {
			t.Errorf("accuracy %g from the chips' %v", e.Accuracy, e.ChipAccuracy)
		}
		accuracy = append(accuracy, e.Accuracy)
	}
	if accuracy[1] <= accuracy[0] {
		t.Errorf("plain training scores %g, and training under noise %g", accuracy[0], accuracy[1])
	}
}

func TestTheDetectorAgreesWithTheEigenvalues(t *testing.T) {
	model, data := stripeModel(t, imperfectionParams{})
	clear(data.Test.Images.Row(5))
	in := simulateEmissionInputs{succeeds(t, evaluateTransform, evaluateTransformInputs{Model: model, Data: data}, testParams{trialParams: trialParams{Chips: 1}})}
	p := simulateEmissionParams{Excess: 0.05, Wait: 20, Spontaneous: 1e-6, Seed: 1}
	e := succeeds(t, simulateEmission, in, p)
	if e.Agreement != 1 || e.Accuracy != in.Evaluation.Accuracy || len(e.Examples) != 2 || e.Detects(5) {
		t.Errorf("agreement %g and accuracy %g, from %v", e.Agreement, e.Accuracy, e.Passed)
	}
	if again := resumed(t, simulateEmission, in, p); !reflect.DeepEqual(again, e) {
		t.Errorf("a resumed run passes %v, want %v", again.Passed, e.Passed)
	}
	if shares := drawtest.PlottedColumn(t, drawtest.Drawn(t, "emission", plotEmission, plotEmissionInputs{e}, drawtest.DraftStyle()), "Agree", "Share of light in the filter"); len(shares) != len(e.Passed) {
		t.Errorf("the figure shows %v", shares)
	}
	p.Spontaneous = 1 // drowns the line
	if e = succeeds(t, simulateEmission, in, p); e.Agreement > 0.6 {
		t.Errorf("agreement %g in noise", e.Agreement)
	}
}

func TestNewImagesAreClassifiedAndTheirPumpsExported(t *testing.T) {
	folder, fresh := t.TempDir(), stripes(100).Images.Rows()[97:] // middle, bottom, top
	pictures, table := task.Path{Folder: folder}, ""
	for i, pixels := range fresh {
		picture := image.NewGray(image.Rect(0, 0, 5, 3))
		for j, pixel := range pixels {
			picture.Pix[j] = uint8(pixel)
		}
		var file bytes.Buffer
		pictures.Files = append(pictures.Files, filepath.Join(folder, fmt.Sprint("scan", i, ".png")))
		if err := errors.Join(png.Encode(&file, picture), os.WriteFile(pictures.Files[i], file.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		table += strings.Trim(fmt.Sprint(pixels), "[]") + "\n"
	}
	text := func(content string) task.Path {
		path := filepath.Join(t.TempDir(), "new.txt")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return task.Path{Files: []string{path}}
	}
	load := func(path task.Path) steps.Images {
		return succeeds(t, lab.LoadImages, task.None{}, lab.LoadImagesParams{File: path, Unlabelled: true, Rows: 3, Cols: 5})
	}
	binary, _ := stripeModel(t, imperfectionParams{})
	committee := succeeds(t, optimiseCommittee, optimiseCommitteeInputs{Data: stripeSplit(t, 1)}, briefCourse("rest", 10))
	for _, c := range []struct {
		model steps.ImageClassifier
		path  task.Path
		want  []string
	}{
		{committee, pictures, []string{"1,scan0.png,,middle,1", "2,scan1.png,,bottom,1", "3,scan2.png,,'=top,1"}},
		{committee, task.Path{Files: pictures.Files[1:2]}, []string{"1,,,bottom,1"}},
		{binary, text(table), []string{"1,,,middle,1", "2,,,rest,1", "3,,,rest,1"}},
		{binary, text(strings.Split(table, "\n")[0]), []string{"1,,,middle,1"}},
	} {
		answers := succeeds(t, classifyImages, classifyImagesInputs{c.model, load(c.path)}, task.None{})
		if rows := strings.Split(strings.TrimSpace(string(answers.Outputs[0].Data)), "\n")[1:]; !slices.EqualFunc(rows, c.want, strings.HasPrefix) {
			t.Errorf("got %q, want %q", rows, c.want)
		}
	}

	answers := succeeds(t, classifyImages, classifyImagesInputs{committee, load(pictures)}, task.None{})
	exported := succeeds(t, exportPumps, exportPumpsInputs{answers}, exportPumpsParams{2})
	file, pump := exported.Outputs[5], zeroModeCommittee(committee).Members[2].Pump(fresh[1])
	picture, err := png.Decode(bytes.NewReader(file.Data))
	if err != nil || exported.Images != 9 || file.Suffix != "/0002-3.png" || picture.Bounds().Size() != image.Pt(6, 6) {
		t.Fatalf("%d images, the sixth %s; error %v", exported.Images, file.Suffix, err)
	}
	for j, p := range pump {
		if grey := picture.(*image.Gray).GrayAt(j%3*2+1, j/3*2).Y; math.Abs(float64(grey)-255*p/slices.Max(pump)) > 0.5 {
			t.Errorf("cavity %d is %d, of the pump %v", j, grey, pump)
		}
	}

	for _, model := range []steps.ImageClassifier{binary, committee} {
		turned := steps.Images{Images: h5.NewArray[float64](1, 5, 3)}
		if _, err := classifyImages(tasktest.Context(t), classifyImagesInputs{model, turned}, task.None{}); !strings.Contains(fmt.Sprint(err), "have 5×3 pixels, but the model was trained on 3×5") {
			t.Errorf("images of another shape give %v", err)
		}
	}
	if _, err := splitClasses(tasktest.Context(t), splitClassesInputs{Data: load(pictures)}, splitClassesParams{0.25, 1}); !strings.Contains(fmt.Sprint(err), "no classes") {
		t.Errorf("images without classes give %v", err)
	}
}
