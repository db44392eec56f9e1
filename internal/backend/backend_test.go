package backend

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"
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

func TestMatrixProductsUseTheProcessorsVectors(t *testing.T) {
	kernels, known := map[string]string{"amd64": "AVX2", "arm64": "NEON"}[runtime.GOARCH]
	if !known || !SIMD() || runtime.GOARCH == "amd64" && !cpu.X86.HasAVX2 {
		t.Skip("GoMLX has no kernels for this processor or build")
	}
	b, err := Open(Default)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Finalize()
	if !strings.Contains(b.Description(), kernels) {
		t.Errorf("%s does not use %s", b.Description(), kernels)
	}
}
