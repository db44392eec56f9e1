package kernel

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/laseflow/laseflow"
)

// Jupyter returns the command line of JupyterLab, or else of the classic notebook, that serves a
// folder on loopback. Jupyter makes its own token.
func Jupyter(folder string) ([]string, error) {
	for _, name := range []string{"jupyter-lab", "jupyter-notebook"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		words := []string{path, "--ip=127.0.0.1", "--notebook-dir=" + folder}
		if os.Geteuid() == 0 { // as in a container
			words = append(words, "--allow-root")
		}
		return words, nil
	}
	return nil, errors.New("neither jupyter-lab nor jupyter-notebook is on the PATH; install one (pipx install jupyterlab, or apt-get install jupyter-notebook), or pass --setup to register the kernel alone")
}

// CopyExamples puts the shipped notebooks in a folder, and leaves any file of the same name as it is.
func CopyExamples(folder string) error {
	names, _ := fs.Glob(laseflow.Notebooks, "notebooks/*")
	for _, name := range names {
		path := filepath.Join(folder, filepath.Base(name))
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		content, _ := laseflow.Notebooks.ReadFile(name) // embedded files cannot fail
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
