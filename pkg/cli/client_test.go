package cli_test

import (
	"os"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

func TestThePythonClient(t *testing.T) {
	t.Setenv("LASEFLOW_PROGRAM", must(os.Executable()))
	t.Setenv("LASEFLOW_TEST_MAIN", "1")
	t.Setenv("LASEFLOW_CACHE", "")
	t.Setenv("PYTHONPATH", testenv.InModule(t, "python"))
	testenv.Python(t, testenv.InModule(t, "python", "tests", "test_client.py"))
}
