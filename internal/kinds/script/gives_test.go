package script

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/steps"
)

// give checks the members of a result.json against a type.
func give(t *testing.T, gives, members string) (any, error) {
	t.Helper()
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte("{"+members+"}"), &object); err != nil {
		t.Fatal(err)
	}
	var m made
	if err := addMembers(&m, "", object); err != nil {
		return nil, err
	}
	return conform(tasktest.Context(t), gives, m, true)
}

const (
	twoShots = `"axis": [601, 600], "spectra": [[1, 2], [3, 4]]`
	twoModes = `"wavelengths": [600, 601], "intensities": [[0, 2], [3, 5]]`
	oneAim   = `"wavelengths": [600, 601], "patterns": [[[0, 0.5]]]`
)

func TestAResultThatLaterStepsCouldNotTakeIsRefused(t *testing.T) {
	for _, c := range []struct{ gives, members, want string }{
		{"shots", `"axis": [600]`, "it needs the dataset spectra, of the shape [shots, points], with 1 points"},
		{"shots", `"axis": [600, 601], "spectra": [1, 2]`, "spectra has the shape [2]"},
		{"shots", `"axis": [600, 600], "spectra": [[1, 2]]`, "no value twice"},
		{"shots", `"axis": [600], "spectra": [[null]]`, "must be finite"},
		{"shots", `"axis": [600], "spectra": [[1e300]]`, "up to 3e38"},
		{"shots", `"axis": [600], "spectra": [["a"]]`, "text, not numbers"},
		{"shots", `"axis": [600], "spectra": [[1], [1, 2]]`, "no rectangular array"},
		{"shots", twoShots + `, "spectrum": [1]`, `no dataset "spectrum"; did you mean "spectra"?`},
		{"shots", twoShots + `, "patterns": [[[1]]]`, "with 2 patterns"},
		{"shots", twoShots + `, "conditions": {"current": [1]}`, "conditions/current has the shape [1]"},
		{"shots", twoShots + `, "references": [[1, 2]]`, "it needs the dataset reference_shots"},
		{"shots", twoShots + `, "references": [[1, 2]], "reference_shots": [3]`, "from 0 to 2"},
		{"shots", twoShots + `, "saturation": [1, 2]`, "must be one value"},
		{"shots", `"axis": [0.6], "spectra": [[1]]`, "no wavelength in nm"},
		{"shots", "", "it saved no dataset"},
		{"modes", twoModes + `, "limit": [0, 1]`, "limit holds 0"},
		{"modes", `"wavelengths": [600], "intensities": [[0]]`, "no mode lases"},
		{"modes", `"wavelengths": [601, 600], "intensities": [[1, 2]]`, "must be in order"},
		{"modes", `"wavelengths": [600], "intensities": [[-1]]`, "below 0"},
		{"modes", twoModes + `, "labels": [[0, 0.5], [1, 1]]`, "whole numbers"},
		{"modes", twoModes + `, "labels": 1`, "labels has the shape [1]"},
		{"modes", twoModes + `, "role": [0, 3]`, "from 0 to 2"},
		{"modes", twoModes + `, "patterns": [[[0]], [[1]]]`, "none for training"},
		{"profiles", `"wavelengths": [600], "profiles": [[[1]], [[2]]]`, "with 1 modes"},
		{"patterns", `"patterns": [[[255]]]`, "from 0 to 1"},
		{"design", oneAim + `, "targets": [[0, 0]]`, "names no mode"},
		{"images", `"images": [[[1]]], "classes": [1], "class_names": ["a"]`, "from 0 to 0"},
	} {
		if _, err := give(t, c.gives, c.members); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of {%s}: got %v, want %q", c.gives, c.members, err, c.want)
		}
	}
}

func mustGive[T any](t *testing.T, gives, members string) T {
	t.Helper()
	result, err := give(t, gives, members)
	if err != nil {
		t.Fatal(err)
	}
	return result.(T)
}

func TestWhatFollowsFromAResultIsFilledIn(t *testing.T) {
	shots := mustGive[steps.Shots](t, "shots", twoShots+`, "patterns": [[[0]], [[1]]], "conditions": {"current": [[8], [9]]}`)
	if !shots.Simulated || shots.IsGrey() || !slices.Equal(shots.Conditions["current"], []float64{8, 9}) {
		t.Errorf("got %+v", shots)
	}
	modes := mustGive[steps.Modes](t, "modes", twoModes)
	if !slices.Equal(modes.Labels.Data, []uint8{0, 1, 1, 1}) || !slices.Equal(modes.Limit, []float64{3, 2}) || modes.ConstantModes != 1 {
		t.Errorf("got %+v", modes)
	}
	if o := modes.Origin; !o.Simulated || o.Shots != 2 || o.LineWidth != 0.1 || !math.IsNaN(modes.Bleaching) {
		t.Errorf("got %+v", modes)
	}
	if limited := mustGive[steps.Modes](t, "modes", twoModes+`, "limit": [3, 4]`); !slices.Equal(limited.Labels.Data, []uint8{0, 0, 1, 1}) {
		t.Errorf("got %v", limited.Labels)
	}
	profiles := mustGive[steps.Profiles](t, "profiles", `"wavelengths": [600, 601], "profiles": [[[2, 0]], [[0, 1]]]`)
	if !reflect.DeepEqual(profiles.Similarity.Rows(), [][]float64{{1, 0}, {0, 1}}) {
		t.Errorf("got %v", profiles.Similarity)
	}
	if design := mustGive[steps.Design](t, "design", oneAim+`, "targets": [[0, 1]]`); !design.IsGrey() || design.MeanPump != 0.25 {
		t.Errorf("got %+v", design)
	}
	if images := mustGive[steps.Images](t, "images", `"images": [[[1]]], "classes": [0], "class_names": ["a"]`); images.ClassName(0) != "a" {
		t.Errorf("got %+v", images)
	}
}
