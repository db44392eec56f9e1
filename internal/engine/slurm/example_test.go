package slurm_test

import (
	"context"
	"fmt"
	"os"

	"github.com/laseflow/laseflow/internal/engine/slurm"
)

// The tests that need a cluster drive the whole command, in package cli.
func ExampleStart() {
	defer os.Setenv("PATH", os.Getenv("PATH"))
	_ = os.Unsetenv("PATH") // as on a laptop
	_, err := slurm.Start(context.Background(), slurm.Options{})
	fmt.Println(err)
	// Output: there is no sbatch on the PATH; run this on a cluster's login node, after any `module load slurm`, or use --executor local
}
