package steps_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow"
)

func TestResultsNeedNoScienceAndNoCgo(t *testing.T) {
	list, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, dependency := range strings.Fields(string(list)) {
		name, ours := strings.CutPrefix(dependency, laseflow.Module+"/")
		if dependency == "runtime/cgo" || ours && !slices.Contains([]string{"pkg/steps", "pkg/h5", "pkg/flow/task"}, name) {
			t.Errorf("it depends on %s", dependency)
		}
	}
}
