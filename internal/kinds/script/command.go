package script

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/internal/watch"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

type commandParams struct {
	// The program and its arguments, as a list of words. No shell reads it.
	Command []string `required:""`
	// The files, folders or globs that it reads. A word of the command that names a file counts too.
	Reads []string `paths:""`
	programParams
	// The format in which it is given its inputs: HDF5, or MATLAB's.
	Format string `default:"h5" oneof:"h5 mat"`
}

func (p commandParams) Check() error {
	if len(p.Command) == 0 || p.Command[0] == "" {
		return errors.New("command names no program: write a list of words, such as [octave, fit.m]")
	}
	return nil
}

func command(ctx task.Context, inputs dynamic.Inputs, p commandParams) (dynamic.Result, error) {
	j, err := newJob(ctx, p.Folder)
	if err != nil {
		return dynamic.Result{}, err
	}
	defer j.close()
	program, err := j.locate(uses.Use{Kind: uses.Program, Name: j.program(p.Command[0])})
	if err != nil {
		return dynamic.Result{}, err
	}
	listed, err := j.noteReads(p.Reads)
	if err != nil {
		return dynamic.Result{}, err
	}
	j.noteWords(p.Command)
	write := j.writeHDF5
	if p.Format == "mat" {
		write = j.writeMAT
	}
	if err := j.describeStep(inputs, p.Params, write); err != nil {
		return dynamic.Result{}, fmt.Errorf("its inputs cannot be written to %s: %w", j.scratch, err)
	}
	stop, err := j.listen("progress", '\n', j.hearProgress)
	if err != nil {
		return dynamic.Result{}, err
	}
	err = j.run(append([]string{program}, p.Command[1:]...), nil, j.seeInFolder)
	stop()
	if err != nil {
		return dynamic.Result{}, j.failure(p.Command[0], err, "")
	}
	j.used.ForgetChanged(listed) // such as a history that it keeps
	made, err := j.readMade(inputs, p.Gives)
	if err != nil {
		return dynamic.Result{}, err
	}
	return j.result(made, p.Gives)
}

// noteWords notes the files that a command names.
func (j *job) noteWords(words []string) {
	for i, word := range words {
		path := j.fromFolder(word)
		info, err := os.Stat(j.used.Path(path))
		isOwnProgram := filepath.IsLocal(word) && strings.Contains(word, "/")
		if err == nil && info.Mode().IsRegular() && (i > 0 || isOwnProgram) {
			j.used.Note(j, uses.Use{Kind: uses.File, Name: path})
		}
	}
}

// seeInFolder notes the files that a command opens in the workflow's folder or its own, in case reads forgets one.
// Outside those, nothing tells a laboratory's file from the program's own.
func (j *job) seeInFolder(open watch.Open) {
	if open.Program != "" {
		j.seeInFolder(watch.Open{Path: open.Program})
	}
	path := j.nameOf(open)
	whole := j.used.Path(path)
	isOwn := isOwnFile(j.used.Dir(), whole) || isOwnFile(j.used.Path(j.folder), whole)
	if isOwn && open.Flags&syscall.O_DIRECTORY == 0 {
		j.noteOpen(path, open.Flags)
	}
}

// isOwnFile reports whether a path lies in a folder, and is not among what pip or git keeps there.
func isOwnFile(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	names := strings.Split(relative, "/")
	return err == nil && filepath.IsLocal(relative) && !slices.Contains(names, "site-packages") && !slices.Contains(names, ".git")
}
