package backend

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestTheDefaultIsTheGoBackend(t *testing.T) {
	t.Setenv("GOMLX_BACKEND", "cuda")
	for _, name := range []string{"", "go"} {
		b, err := Open(name)
		if err != nil {
			t.Fatal(err)
		}
		if b.String() != "go" {
			t.Errorf("Open(%q) gave %s", name, b)
		}
		b.Finalize()
	}
}

func TestAnUnknownNameListsTheChoices(t *testing.T) {
	for _, name := range []string{"xla", "go:no_ops"} {
		if _, err := Open(name); err == nil || !strings.Contains(err.Error(), `choose "go" or "cuda"`) {
			t.Errorf("Open(%q): %v", name, err)
		}
	}
}

func TestCUDAWithoutAGPUNamesTheWayOut(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	if _, err := Open("cuda"); err == nil || !strings.Contains(err.Error(), "--backend go") {
		t.Errorf("got %v", err)
	}
}

func TestSIMDAgreesWithTheBuild(t *testing.T) {
	info, _ := debug.ReadBuildInfo()
	want := false
	for _, s := range info.Settings {
		want = want || s.Key == "GOEXPERIMENT" && strings.Contains(","+s.Value, ",simd")
	}
	if SIMD() != want {
		t.Errorf("SIMD() = %v in a build with %v", SIMD(), info.Settings)
	}
}
