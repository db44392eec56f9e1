//go:build goexperiment.simd && amd64

package cpucheck_test

import (
	"os"
	"os/exec"
	"simd"
	"testing"

	_ "github.com/laseflow/laseflow/internal/cpucheck"
)

func TestVectorsMultiplyAndAdd(t *testing.T) {
	var lanes [8]float64
	x := simd.BroadcastFloat64s(float64(len(t.Name())))
	x.MulAdd(x, x).Store(lanes[:])
	if n := float64(len(t.Name())); lanes[0] != n*n+n {
		t.Errorf("got %v", lanes)
	}
}

func TestVectorsWorkOnOlderProcessors(t *testing.T) {
	qemu, err := exec.LookPath("qemu-x86_64")
	if err != nil {
		t.Skip("this needs qemu-x86_64, from Debian's qemu-user")
	}
	for _, processor := range []string{"Nehalem", "SandyBridge", "Haswell,-fma", "Haswell"} {
		if out, err := exec.Command(qemu, "-cpu", processor, os.Args[0], "-test.run=MultiplyAndAdd").CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%.1000s", processor, err, out)
		}
	}
}
