//go:build goexperiment.simd && (amd64 || arm64)

package cpucheck_test

import (
	"os"
	"os/exec"
	"runtime"
	"simd"
	"strconv"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/vector"
)

// TestVectorsMultiplyAndAdd logs what the other tests look for when they run it as a program.
func TestVectorsMultiplyAndAdd(t *testing.T) {
	var lanes [8]float64
	x := simd.BroadcastFloat64s(float64(len(t.Name())))
	x.MulAdd(x, x).Store(lanes[:])
	if n := float64(len(t.Name())); lanes[0] != n*n+n {
		t.Errorf("got %v", lanes)
	}
	t.Logf("bits=%d GODEBUG=%q", vector.Bits(), os.Getenv("GODEBUG"))
}

func TestEachProcessorGetsItsWidestVectors(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("these are x86-64 processors")
	}
	qemu, err := exec.LookPath("qemu-x86_64")
	if err != nil {
		t.Skip("this needs qemu-x86_64, from Debian's qemu-user")
	}
	for _, c := range []struct {
		processor, settings string
		bits                int
	}{
		{"Nehalem", "", 0},
		{"SandyBridge", "", 0},
		{"Haswell,-fma", "", 0},
		{"Haswell", "", 256},
		{"Skylake-Client", "gctrace=0", 256},
		{"EPYC-Rome", "", 256},
		{"Haswell", "simd=128", 128},
		{"Haswell", "simd=0", 0},
	} {
		cmd := exec.Command(qemu, "-cpu", c.processor, os.Args[0], "-test.v", "-test.run=MultiplyAndAdd")
		cmd.Env = append(os.Environ(), "GODEBUG="+c.settings)
		out, err := cmd.CombinedOutput()
		// The settings are the user's again, or a job on another processor would inherit this one's width.
		want := "bits=" + strconv.Itoa(c.bits) + " GODEBUG=" + strconv.Quote(c.settings)
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: want %s: %v\n%.2000s", c.processor, want, err, out)
		}
	}
}

// make test-processors runs this without carry-less multiplication, as on a Raspberry Pi 4.
func TestArmNeverEmulates(t *testing.T) {
	if runtime.GOARCH != "arm64" {
		t.Skip("this is for arm64")
	}
	if vector.Bits() < 128 {
		t.Errorf("vectors are emulated under GODEBUG=%s", os.Getenv("GODEBUG"))
	}
}
