package script

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// DescribeInterpreter says which Python a step gets by default, and fails if that cannot run one.
func DescribeInterpreter(ctx context.Context) (string, error) {
	const question = `import sys
from importlib import import_module
print(sys.executable, sys.version.split()[0])
assert sys.version_info >= (3, 9), "it is older than 3.9"
for name in "numpy", "h5py", "matplotlib":
    try:
        print(name, import_module(name).__version__)
    except ImportError:
        assert name != "numpy", "it has no NumPy"
        print("no", name)`
	empty, err := os.MkdirTemp("", "laseflow-doctor-") // so that it imports nobody's file
	if err != nil {
		return "", err
	}
	defer os.Remove(empty)
	path, err := exec.LookPath(defaultInterpreter())
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", fmt.Errorf("python steps need %s; install it, or name another in %s", defaultInterpreter(), interpreterVariable)
	}
	cmd := exec.CommandContext(ctx, path, "-c", question)
	cmd.Dir = empty
	answer, err := cmd.CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(answer)), "\n")
	if err != nil {
		reason := cmp.Or(strings.TrimPrefix(lines[len(lines)-1], "AssertionError: "), err.Error())
		return "", fmt.Errorf("python steps cannot use %s: %s; name another Python in %s", path, reason, interpreterVariable)
	}
	return strings.Join(lines, ", "), nil
}
