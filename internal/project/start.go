package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/python"
)

// Start makes dir a project: a copy of a shipped workflow to edit, a schema for
// editors, a cache, a .gitignore and the Python package. It overwrites nothing, and returns the workflow's path.
func Start(dir, shipped string, own ...task.Kind) (string, error) {
	const schemaFile = "laseflow.schema.json"
	source, err := loadShipped(shipped)
	if err != nil {
		return "", err
	}
	kinds, err := Kinds(own...)
	if err != nil {
		return "", err
	}
	schema, err := kinds.Schema()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "workflow.yaml")
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s is already there; name another folder", path)
	}
	if _, err := store.Create(filepath.Join(dir, CacheName)); err != nil {
		return "", err
	}
	// Without a name of its own it takes the file's, and so an output folder apart from the shipped one's.
	text := regexp.MustCompile(`(?m)^name:.*\n`).ReplaceAll(source.Text, nil)
	for name, content := range map[string][]byte{
		filepath.Base(path): append([]byte("# yaml-language-server: $schema="+schemaFile+"\n"), text...),
		schemaFile:          schema,
		".gitignore":        []byte(CacheName + "/\n"),
	} {
		if _, err := os.Lstat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			if err := atomicfile.Replace(filepath.Join(dir, name), content); err != nil {
				return "", err
			}
		}
	}
	if _, err := os.Lstat(filepath.Join(dir, pythonPackage)); errors.Is(err, fs.ErrNotExist) {
		return path, WritePython(dir)
	}
	return path, nil
}

const pythonPackage = "laseflow"

// WritePython puts the Python package into dir, where a script or a notebook can import it. It replaces only an earlier copy.
func WritePython(dir string) error {
	folder := filepath.Join(dir, pythonPackage)
	_, taken := os.Lstat(folder)
	if _, err := os.Stat(filepath.Join(folder, "_runner.py")); taken == nil && err != nil {
		return fmt.Errorf("%s is already there, and is not laseflow's Python package; move it, or name another folder", folder)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return fs.WalkDir(python.Package, pythonPackage, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := python.Package.ReadFile(name)
		if err != nil {
			return err
		}
		return atomicfile.Replace(filepath.Join(dir, name), content)
	})
}
