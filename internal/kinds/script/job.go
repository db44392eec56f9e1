package script

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/internal/watch"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// job is one run of a program, with a scratch folder of its own.
type job struct {
	dynamic.Host
	used    *uses.Tracker
	folder  string // in which it runs, from the workflow's
	scratch string
	log     string
	watched bool // every file that it opened was seen

	guard      *exec.Cmd
	guardInput io.WriteCloser
}

// outputsFolder is where, in the scratch folder, a program puts its files.
const outputsFolder = "outputs"

// newJob prepares a job, which the caller closes.
func newJob(ctx task.Context, folder string) (*job, error) {
	host, ok := ctx.(dynamic.Host)
	if !ok {
		return nil, errors.New("a program can be run only as a step of a workflow")
	}
	folder = uses.ExpandHome(folder)
	if info, err := os.Stat(host.Uses().Path(folder)); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("it cannot run in %s, which is no folder; a path is relative to the workflow file", host.Uses().Path(folder))
	}
	scratch, err := os.MkdirTemp("", "laseflow-step-")
	if err == nil {
		scratch, err = filepath.Abs(scratch)
	}
	if err == nil {
		scratch, err = filepath.EvalSymlinks(scratch)
	}
	if err != nil {
		return nil, fmt.Errorf("there is no room for its scratch folder; set TMPDIR to a folder with some: %w", err)
	}
	j := &job{Host: host, used: host.Uses(), folder: folder, scratch: scratch, log: host.LogFile()}
	if j.log == "" {
		j.log = j.path("log")
	}
	j.guard = exec.Command("/bin/sh", "-c", guardScript, scratch)
	j.guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if j.guardInput, err = j.guard.StdinPipe(); err == nil {
		err = j.guard.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	if err := os.Mkdir(j.path(outputsFolder), 0o777); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *job) close() {
	_ = os.RemoveAll(j.scratch) // the guard would, but only by starting another program
	_ = j.guard.Process.Kill()
	_ = j.guard.Wait()
}

func (j *job) path(elements ...string) string {
	return filepath.Join(append([]string{j.scratch}, elements...)...)
}

// fromFolder spells from the workflow's folder a path that the program would read from its own.
func (j *job) fromFolder(path string) string {
	if j.folder == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return path
	}
	return j.folder + "/" + strings.TrimPrefix(path, "./")
}

// program does the same for a word that names a program, unless that is to be found on the PATH.
func (j *job) program(word string) string {
	if !strings.Contains(word, "/") {
		return word
	}
	return j.fromFolder(word)
}

// locate finds a program, and notes it as a use.
func (j *job) locate(use uses.Use) (string, error) {
	path, err := j.used.Locate(use.Name)
	if err != nil {
		var advice string
		if use.Kind == uses.Program && strings.Contains(use.Name, " ") {
			advice = "; no shell splits it, so write each word on its own"
		}
		return "", fmt.Errorf("the %s %s cannot be started: %w%s", use.Kind, use.Name, errors.Unwrap(err), advice)
	}
	j.used.Note(j, use)
	return path, nil
}

// run waits for a program to end, and then ends all that it has started.
func (j *job) run(words, environment []string, seen func(watch.Open)) error {
	const grace = 2 * time.Second // from SIGTERM to SIGKILL
	log, err := os.Create(j.log)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(j, words[0], words[1:]...)
	cmd.Dir = j.used.Path(j.folder)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = slices.Concat(cmd.Environ(), environment, []string{"LASEFLOW_STEP=" + j.scratch})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace

	var stop func()
	if os.Getenv("LASEFLOW_WATCH") == "off" {
		err = cmd.Start()
	} else {
		stop, err = watch.Start(cmd, func(open watch.Open) {
			if open.Path == "" {
				j.used.Note(j, uses.Use{Kind: uses.Doubt, Name: "this system does not show which files it opens; set LASEFLOW_WATCH=off, and list them under reads"})
				return
			}
			seen(open)
		})
	}
	if err != nil {
		return fmt.Errorf("it cannot be started: %w", err)
	}
	j.watched = stop != nil
	if j.watched {
		defer stop()
	}
	_, _ = fmt.Fprintln(j.guardInput, cmd.Process.Pid)
	err = cmd.Wait()
	killSession(cmd.Process.Pid)
	_, _ = fmt.Fprintln(j.guardInput)
	if j.Err() != nil {
		return j.Err()
	}
	return err
}

// openPipe makes a named pipe in the scratch folder. It is open at both ends, so that nobody waits for the other side.
func (j *job) openPipe(name string) (*os.File, error) {
	if err := syscall.Mkfifo(j.path(name), 0o600); err != nil {
		return nil, fmt.Errorf("a pipe cannot be made in %s; set TMPDIR to a folder on a local disk: %w", j.scratch, err)
	}
	return os.OpenFile(j.path(name), os.O_RDWR, 0)
}
