package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// cluster is a shell on a login node of the Slurm that scripts/with-slurm starts.
type cluster struct {
	*shell
	front *shell // its folder is first on the PATH, and holds links to testdata/front
}

// Hooks for Slurm's commands.
const (
	held            = `set -- --hold "$@"` // jobs wait until they are released
	unreachable     = `echo "Unable to contact slurm controller (connect failure)" >&2; exit 1`
	takenUnanswered = `sbatch --hold "$@" >/dev/null; echo "Socket timed out on send/recv operation" >&2; exit 1`
)

func newCluster(t *testing.T, workflow string) *cluster {
	if os.Getenv("LASEFLOW_TEST_SLURM") == "" {
		t.Skip("this needs the daemons that make test-slurm starts")
	}
	c := &cluster{newPaper(t), newShell(t)}
	for _, name := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		if err := os.Symlink(must(filepath.Abs("testdata/front")), c.front.path(name)); err != nil {
			t.Fatal(err)
		}
	}
	c.env = []string{"PATH=" + c.front.dir + ":" + os.Getenv("PATH"), "LASEFLOW_SLURM_POLL=3s"}
	c.write("w.yaml", workflow)
	t.Cleanup(func() { // before its folder goes
		if left := c.jobs(live, "%i"); left != nil {
			c.slurm("scancel", left...)
		}
		c.awaitJobs(0, live)
	})
	return c
}

const (
	onSlurm = "w.yaml --executor slurm "
	live    = "PENDING,RUNNING,COMPLETING"
)

func (c *cluster) hook(command, script string) { c.front.write(command+".hook", script) }

func (c *cluster) calls(command string) int {
	return strings.Count(c.front.read(command+".calls"), "\n")
}

func (c *cluster) wantCalls(command string, want int) {
	c.Helper()
	if got := c.calls(command); got != want {
		c.Errorf("%s was called %d times, want %d", command, got, want)
	}
}

// slurm runs one of Slurm's commands, unnoted.
func (c *cluster) slurm(name string, args ...string) string {
	c.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = c.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// jobs describes, in a format of squeue, the tasks in the given states that this test has submitted.
func (c *cluster) jobs(states, format string) (jobs []string) {
	c.Helper()
	for line := range strings.Lines(c.slurm("squeue", "--noheader", "--array", "--sort=i", "--states="+states, "--format="+format+"@%Z")) {
		if job, dir, _ := strings.Cut(line, "@"); strings.HasPrefix(dir, filepath.Dir(c.front.dir)+"/") {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// awaitJobs returns the tasks in the given states once there are n.
func (c *cluster) awaitJobs(n int, states string) (ids []string) {
	c.Helper()
	c.until("tasks in "+states, func() bool { ids = c.jobs(states, "%i"); return len(ids) == n })
	return ids
}

func (c *cluster) release(ids []string) {
	c.hook("sbatch", "")
	c.slurm("scontrol", "release", strings.Join(ids, ","))
}

func (s *shell) until(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitCalls waits for n more calls of a command.
func (c *cluster) awaitCalls(command string, n int) {
	c.Helper()
	n += c.calls(command)
	c.until("calls of "+command, func() bool { return c.calls(command) >= n })
}

func (s *shell) remove(name string) { _ = os.Remove(s.path(name)) }

func (s *shell) kill(p *process) {
	s.Helper()
	_ = p.Process.Kill()
	s.finish(p, -1)
}
