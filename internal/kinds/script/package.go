package script

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laseflow/laseflow/python"
)

// starter runs from the folder that holds the package, so that no file of the user's can stand in for that.
// It has Python keep the package's bytecode, whatever the user has asked for their own.
const starter = `import os, sys
if sys.version_info < (3, 9):
    sys.exit("a step needs Python 3.9 or later, and %s is %s" % (sys.executable, sys.version.split()[0]))
sys.path.insert(0, os.path.dirname(__file__))
asked, sys.dont_write_bytecode = sys.dont_write_bytecode, False
from laseflow._runner import main
sys.dont_write_bytecode = asked
main()
`

// customizer is run by every Python that a script starts, of whatever age. It first runs the sitecustomize that it hides.
const customizer = `import os, sys
own = sys.modules.pop(__name__)
sys.path.remove(os.path.dirname(__file__))
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = own
finally:
    sys.path.insert(0, os.path.dirname(__file__))
if sys.version_info >= (3, 9):
    from laseflow._runner import follow
    follow()
`

// installPackage returns the path of the starter, beside a copy of the Python package. Steps share
// that copy, since compiling it anew would be a quarter of all that a step costs beyond Python's start.
func (j *job) installPackage() (string, error) {
	const starterName = "start.py"
	folder := j.Workshop()
	if folder == "" {
		folder = j.path("python")
	}
	path := filepath.Join(folder, starterName)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	staging, err := os.MkdirTemp(filepath.Dir(folder), ".staging-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	whole := filepath.Join(staging, "whole")
	if err := os.CopyFS(whole, python.Package); err != nil {
		return "", err
	}
	for name, text := range map[string]string{starterName: starter, "sitecustomize.py": customizer} {
		if err := os.WriteFile(filepath.Join(whole, name), []byte(text), 0o666); err != nil {
			return "", err
		}
	}
	_ = os.Rename(whole, folder) // another step may have been first
	_, err = os.Stat(path)
	return path, err
}
