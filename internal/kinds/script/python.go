package script

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

type pythonParams struct {
	// The script, which calls laseflow.step().
	Script task.Path `required:""`
	programParams
	// The Python that runs it. Without this it is the one in LASEFLOW_PYTHON, or else python3.
	Interpreter string
	// Files, folders or globs that count as read. What the script opens is found without
	// this, except for what C code opens on a system other than Linux.
	Reads []string `paths:""`
}

const interpreterVariable = "LASEFLOW_PYTHON"

// defaultInterpreter is the Python of a step that names none.
func defaultInterpreter() string { return cmp.Or(os.Getenv(interpreterVariable), "python3") }

func runPython(ctx task.Context, inputs dynamic.Inputs, p pythonParams) (dynamic.Result, error) {
	script, err := p.Script.One("script")
	if err != nil {
		return dynamic.Result{}, err
	}
	j, err := newJob(ctx, p.Folder)
	if err != nil {
		return dynamic.Result{}, err
	}
	defer j.close()
	interpreter, err := j.findInterpreter(p.Interpreter)
	if err != nil {
		return dynamic.Result{}, err
	}
	if _, err := j.noteReads(p.Reads); err != nil {
		return dynamic.Result{}, err
	}
	s := &session{job: j, interpreter: interpreter, offered: map[string]hdf5.Dataset{}, made: made{inputs: inputs}}
	if err := j.describeStep(inputs, p.Params, s.offerRaw); err != nil {
		return dynamic.Result{}, j.lacksRoom(err)
	}
	if !filepath.IsAbs(p.Script.Written) && !strings.HasPrefix(p.Script.Written, "~/") {
		relative, _ := filepath.Rel(ctx.Lab().Dir, script) // it was joined to that
		script = j.used.Path(relative)
	}
	start, err := j.installPackage()
	if err != nil {
		return dynamic.Result{}, fmt.Errorf("the Python package cannot be written: %w", err)
	}
	err = s.run(start, script)
	if s.unwritten != nil {
		return dynamic.Result{}, j.lacksRoom(s.unwritten)
	}
	if err != nil {
		return dynamic.Result{}, j.failure(p.Script.Written, err, s.traceback)
	}
	if s.fault != nil {
		return dynamic.Result{}, s.fault
	}
	if len(s.unseen) > 0 && !j.watched && len(p.Reads) == 0 {
		j.used.Note(j, uses.Use{Kind: uses.Doubt, Name: s.unseen[0] + ", and this system does not show which files that opens; list them under reads"})
	}
	return j.result(s.made, p.Gives)
}

// findInterpreter notes the interpreter, and all that decides which one it is and where it looks for modules.
func (j *job) findInterpreter(named string) (string, error) {
	variables := []string{"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTHONOPTIMIZE", "PYTHONHASHSEED", "MATPLOTLIBRC"}
	if named == "" {
		variables = append(variables, interpreterVariable)
	}
	path, err := j.locate(uses.Use{Kind: uses.Interpreter, Name: cmp.Or(j.program(named), defaultInterpreter())})
	if err != nil {
		return "", fmt.Errorf("%w; name a Python in `interpreter` or %s; for an environment, that is the path of its bin/python", err, interpreterVariable)
	}
	if filepath.Base(filepath.Dir(path)) == "shims" { // of pyenv, asdf or mise, which choose a version anew each time
		variables = append(variables, "PYENV_VERSION", "ASDF_PYTHON_VERSION")
		j.noteVersionFiles(path)
	}
	for _, name := range variables {
		j.used.Note(j, uses.Use{Kind: uses.Variable, Name: name})
	}
	return path, nil
}

// noteVersionFiles notes the files that tell a shim which Python to start: its manager's own, and those in every folder on the way up.
func (j *job) noteVersionFiles(shim string) {
	j.used.Note(j, uses.Use{Kind: uses.File, Name: filepath.Join(shim, "..", "..", "version")})
	for dir := filepath.Clean(j.folder); ; dir = filepath.Join(dir, "..") {
		for _, name := range []string{".python-version", ".tool-versions", "mise.toml"} {
			j.used.Note(j, uses.Use{Kind: uses.File, Name: filepath.Join(dir, name)})
		}
		if j.used.Path(dir) == "/" {
			return
		}
	}
}
