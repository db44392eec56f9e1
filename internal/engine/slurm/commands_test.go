package slurm

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
)

func TestOnlyPassingFailuresAreWaitedOut(t *testing.T) {
	for text, passes := range map[string]bool{
		"RPC rate limit exceeded":          true,
		"Rate limit exceeded":              true,
		"Unexpected missing socket error":  true,
		"Socket timed out on send/recv":    true,
		"Invalid partition name specified": false,
		"Requested time limit is invalid":  false,
	} {
		if says(errors.New("sbatch: error: Batch job submission failed: "+text), unanswered) != passes {
			t.Errorf("%q should pass with time: %v", text, passes)
		}
	}
}

func TestAnOverloadedControllerIsAskedAgainAtTheStart(t *testing.T) {
	const scontrol = `#!/bin/sh
if [ -e "$0.asked" ]; then echo "ClusterName = lab"; else : > "$0.asked"; echo "Rate limit exceeded" >&2; exit 1; fi`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "scontrol"), []byte(scontrol), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	var x Executor
	x.Poll, x.tell = time.Millisecond, func(flow.Event) {}
	if site, err := x.awaitSite(t.Context()); err != nil || site.name != "lab" {
		t.Errorf("got %v, %v", site, err)
	}
}
