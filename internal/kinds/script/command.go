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
	// The program and its arguments, as a list of words. It runs in the workflow's folder, and no shell reads it.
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
	j, err := newJob(ctx)
	if err != nil {
		return dynamic.Result{}, err
	}
	defer j.close()
	program, err := j.locate(uses.Use{Kind: uses.Program, Name: p.Command[0]})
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
	err = j.run(append([]string{program}, p.Command[1:]...), []string{"LASEFLOW_STEP=" + j.scratch}, j.seeInFolder)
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
		info, err := os.Stat(j.used.Path(word))
		isOwnProgram := filepath.IsLocal(word) && strings.Contains(word, "/")
		if err == nil && info.Mode().IsRegular() && (i > 0 || isOwnProgram) {
			j.used.Note(j, uses.Use{Kind: uses.File, Name: word})
		}
	}
}

// seeInFolder notes the files in the workflow's folder that a command opens, in case reads forgets one.
// Outside that, nothing tells a laboratory's file from the program's own.
func (j *job) seeInFolder(open watch.Open) {
	if open.Program != "" {
		j.seeInFolder(watch.Open{Path: open.Program})
	}
	path := j.nameOf(open)
	relative, err := filepath.Rel(j.used.Dir(), j.used.Path(path))
	if err != nil || !filepath.IsLocal(relative) || open.Flags&syscall.O_DIRECTORY != 0 {
		return
	}
	isInstalled := func(folder string) bool { return folder == "site-packages" || folder == ".git" }
	if !slices.ContainsFunc(strings.Split(relative, "/"), isInstalled) {
		j.noteOpen(path, open.Flags)
	}
}
