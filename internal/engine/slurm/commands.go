package slurm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
)

// meddling matches the variables that would hide jobs from squeue and scancel, or change how sbatch takes ours.
var meddling = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SBATCH_(ARRAY_INX|WAIT|ERROR)=)`)

// The failures of sbatch that pass with time, in the words of Slurm's library.
var (
	overLimit  = regexp.MustCompile(`(Max|Grp)SubmitJob`)
	overloaded = regexp.MustCompile(`(?i:Rate limit exceeded)|Unexpected missing socket error`)
	unanswered = regexp.MustCompile(`Unable to contact slurm controller|Socket timed out|Zero Bytes were transmitted|Communication \w+ failure|` +
		`Connection reset|in standby mode|Resource temporarily unavailable|Unable to create job record|` + overloaded.String())
)

func says(err error, words *regexp.Regexp) bool { return err != nil && words.MatchString(err.Error()) }

// command runs a Slurm command, without a shell, and returns its output.
func command(ctx context.Context, inherited []*os.File, name string, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = slices.DeleteFunc(os.Environ(), meddling.MatchString), inherited, &complaint
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must not end sbatch between submitting a job and saying so
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed: %s", name, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return string(out), nil
}

// site is what a cluster says of itself.
type site struct {
	name      string
	arraySize int // the most tasks in one call of sbatch
}

func describeSite(ctx context.Context) (*site, error) {
	config, err := command(ctx, nil, "scontrol", "show", "config")
	if err != nil {
		return nil, err
	}
	s := &site{arraySize: 10_000} // so that a list of its tasks fits one argument of scancel
	if match := regexp.MustCompile(`(?m)^ClusterName\s*= ([\w.-]+)`).FindStringSubmatch(config); match != nil {
		s.name = match[1]
	}
	for _, match := range regexp.MustCompile(`(?i)\b(?:MaxArraySize\s*= |max_array_tasks=)(\d+)`).FindAllStringSubmatch(config, -1) {
		limit, _ := strconv.Atoi(match[1])
		s.arraySize = min(s.arraySize, max(limit, 1)) // 0 forbids arrays, and a single task is sent without one
	}
	return s, nil
}

// script is the same for every job. Paths reach it as arguments, which no shell parses.
const script = `#!/bin/sh
# The arguments are a working directory and a command.
cd "$1" || exit
shift
export GOMAXPROCS="$SLURM_CPUS_ON_NODE"
exec "$@"
`

// sbatch submits a batch and returns its job's id. The command inherits the lock, and so
// holds it until the job is in the queue, even if this process is killed.
func sbatch(b *batch, r flow.Resources, worker []string, lock *os.File) (string, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	args := []string{"--parsable", "--job-name=" + b.name, "--chdir=" + b.dir, "--open-mode=append", "--export=ALL", "--nodes=1", "--ntasks=1"}
	if len(b.tasks) > 1 {
		args = append(args, fmt.Sprint("--array=0-", len(b.tasks)-1), "--output="+literal(b.dir)+"/%a"+logSuffix)
	} else {
		args = append(args, "--output="+literal(b.tasks[0].path(logSuffix)))
	}
	args = slices.Concat(args, options(r), []string{b.path(scriptFile), workDir}, worker, []string{b.dir})
	out, err := command(context.Background(), []*os.File{lock}, "sbatch", args...)
	if err != nil {
		return "", err
	}
	match := regexp.MustCompile(`(?m)^(\d+)(;.*)?$`).FindStringSubmatch(out) // a site's filter may print more
	if match == nil {
		return "", fmt.Errorf("sbatch named no job: %q", out)
	}
	return match[1], nil
}

// literal escapes a path for a filename pattern. One backslash anywhere turns off every % symbol.
func literal(path string) string {
	if strings.Contains(path, `\`) {
		return strings.ReplaceAll(path, `\`, `\\`)
	}
	return strings.ReplaceAll(path, "%", "%%")
}

func options(r flow.Resources) []string {
	minutes := int((time.Duration(r.Time) + time.Minute - 1) / time.Minute)
	return slices.Concat(
		option("--cpus-per-task=%d", r.CPUs), option("--mem=%dM", r.Memory), option("--time=%d", minutes), option("--gres=gpu:%s", r.GPUs),
		option("--partition=%s", r.Partition), option("--account=%s", r.Account), option("--qos=%s", r.QOS), option("--constraint=%s", r.Constraint),
	)
}

// option is left out for a zero value.
func option[T comparable](format string, value T) []string {
	if value == *new(T) {
		return nil
	}
	return []string{fmt.Sprintf(format, value)}
}

// state is a job's state as squeue spells it.
type state string

const (
	pending    state = "PENDING"
	completing state = "COMPLETING"
	completed  state = "COMPLETED"
	cancelled  state = "CANCELLED"
	gone       state = "" // squeue does not list it
)

// endings are the states that a job never leaves, and what each means to the user.
var endings = map[state]string{
	completed:       "ended without a result in the cache",
	cancelled:       "was cancelled",
	gone:            "left the queue without a result, as a job does that is cancelled",
	"FAILED":        "failed",
	"TIMEOUT":       "ran out of time (see time under resources)",
	"OUT_OF_MEMORY": "ran out of memory (see memory under resources)",
	"DEADLINE":      "could not meet its deadline",
	"PREEMPTED":     "was preempted",
	"NODE_FAIL":     "lost its node",
	"BOOT_FAIL":     "had a node that did not start",
}

func (s state) over() bool { return endings[s] != "" }

// place is a task in the queue.
type place struct {
	batch string
	index int
}

// row is what squeue says of a task.
type row struct {
	job    string
	state  state
	reason string
}

// squeue lists this user's tasks, with those that ended lately, in one request.
func squeue(ctx context.Context) (map[place]row, error) {
	out, err := command(ctx, nil, "squeue", "--noheader", "--all", "--array", "--states=all", fmt.Sprint("--user=", os.Getuid()), "--format=%F|%K|%T|%j|%r")
	rows := map[place]row{}
	for line := range strings.Lines(out) {
		if cells := strings.SplitN(strings.TrimSpace(line), "|", 5); len(cells) == 5 {
			index, _ := strconv.Atoi(cells[1]) // N/A outside an array
			rows[place{cells[3], index}] = row{cells[0], state(cells[2]), cells[4]}
		}
	}
	return rows, err
}

// scancel cancels those of the tasks that have a job and are not ending, naming those of an array together.
func scancel(ctx context.Context, tasks []*task) error {
	indices := map[*batch][]string{}
	for _, t := range tasks {
		if t.batch.job != "" && t.state != completing {
			indices[t.batch] = append(indices[t.batch], strconv.Itoa(t.index))
		}
	}
	if len(indices) == 0 {
		return nil
	}
	var ids []string
	for b, some := range indices {
		if len(some) == len(b.tasks) {
			ids = append(ids, b.job)
		} else {
			ids = append(ids, fmt.Sprintf("%s_[%s]", b.job, strings.Join(some, ",")))
		}
	}
	_, err := command(ctx, nil, "scancel", ids...)
	return err
}
