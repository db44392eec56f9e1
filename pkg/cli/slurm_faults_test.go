package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Slurm's shortest limit is a minute, which this test spends beside the others.
func TestSlurmJobOutOfTimeIsReportedAndResumes(t *testing.T) {
	c := newCluster(t, longStep)
	c.write("hold-epoch10", "")
	c.do("run "+onSlurm+"--set long.resources.time=1m", 1, "ran out of time", "go on from its checkpoint", "0.log, which ends", "DUE TO TIME LIMIT")
	c.resumes("--executor slurm")
}

func TestSlurmJobThatIsCancelledIsReportedAndResumes(t *testing.T) {
	c := newCluster(t, longStep)
	c.write("hold-epoch10", "")
	p := c.start("run " + onSlurm)
	c.await("epoch10")
	c.slurm("scancel", c.awaitJobs(1, "RUNNING")...)
	c.finish(p, 1, "was cancelled; run again", "0.log, which ends", "long was interrupted")
	c.resumes("--executor slurm")
}

func TestSlurmJobsCancelledWhilePendingAreReported(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, sweep: {seed: [1, 2, 3]}, resources: {bundle: 1}}, alone: {use: iterate}}")
	c.hook("sbatch", held)
	p := c.start("run " + onSlurm)
	ids := c.awaitJobs(4, "PENDING")
	c.awaitCalls("squeue", 2)
	c.slurm("scancel", ids[1], ids[3])
	c.release([]string{ids[0], ids[2]})
	c.finish(p, 1, "waits: JobHeld", "a[seed=2]: failed: job "+ids[1], "alone: failed: job "+ids[3]+" was cancelled. It never started", "2 steps failed")
	c.run(onSlurm, "a[seed=2] alone")
}

func TestSlurmJobThatDiesTakesOnlyTheStepInHand(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, sweep: {label: [p, q, r]}, resources: {bundle: 3}}}")
	c.write("hold-q", "")
	p := c.start("run " + onSlurm)
	c.await("q")
	c.slurm("scancel", "--batch", "--signal=ABRT", c.awaitJobs(1, "RUNNING")[0])
	c.finish(p, 1, "a[label=q]: failed: job", "0.log, which ends", "1 step failed")
	c.ranOnce("p q r")
}

func TestSlurmJobThatIsRequeuedIsWaitedFor(t *testing.T) {
	c := newCluster(t, longStep)
	c.write("hold-epoch10", "")
	p := c.start("run " + onSlurm)
	c.await("epoch10")
	id := c.awaitJobs(1, "RUNNING")[0]
	c.slurm("scontrol", "requeue", id)
	c.awaitJobs(1, "PENDING")
	c.awaitCalls("squeue", 2)
	c.remove("hold-epoch10")
	c.slurm("scontrol", "update", "job="+id, "starttime=now")
	c.finish(p, 0, "resuming from its checkpoint")
	c.wantCalls("sbatch", 1)
}

func TestSlurmJobThatLosesItsNodeResumesOnAnother(t *testing.T) {
	c := newCluster(t, longStep)
	c.env = append(c.env, "SBATCH_NO_REQUEUE=1")
	c.write("hold-epoch10", "")
	p := c.start("run " + onSlurm + "--set resources.partition=both --set resources.constraint=spare")
	c.await("epoch10")
	c.slurm("scontrol", "update", "nodename=spare", "state=down", "reason=test")
	c.finish(p, 1, "lost its node", "0.log, which ends")
	c.resumes("--executor slurm")
}

func TestSlurmSayingCompletedIsNoProof(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number}}")
	c.env = append(c.env, "LASEFLOW_SLURM_LATENCY=1s")
	c.hook("sbatch", `for batch; do :; done; printf '#!/bin/sh\necho nothing\n' >"$batch/job.sh"`)
	c.do("run "+onSlurm, 1, "ended without a result in the cache", "    nothing")
}

// Moving a result aside stands in for an NFS client that has not yet noticed it.
func TestSlurmResultsMayShowLate(t *testing.T) {
	for _, latency := range []string{"1m", "1s"} {
		t.Run(latency, func(t *testing.T) {
			c := newCluster(t, "steps: {a: {use: number}}")
			c.env = append(c.env, "LASEFLOW_SLURM_LATENCY="+latency)
			c.hook("sbatch", held)
			p := c.start("run " + onSlurm)
			ids := c.awaitJobs(1, "PENDING")
			_ = p.Process.Signal(syscall.SIGSTOP)
			c.release(ids)
			c.awaitJobs(1, "COMPLETED")
			result := must(filepath.Glob(c.path(".laseflow/objects/*.h5")))[0]
			_ = os.Rename(result, c.path("hidden"))
			_ = p.Process.Signal(syscall.SIGCONT)
			if latency == "1s" {
				c.finish(p, 1, "that is not in the cache")
				return
			}
			c.awaitCalls("squeue", 3)
			_ = os.Rename(c.path("hidden"), result)
			c.finish(p, 0)
			c.wantCalls("sbatch", 1)
		})
	}
}

const threePoints = "steps: {a: {use: number, sweep: {label: [p, q, r]}, resources: {bundle: 1}}, sum: {use: add, in: {terms: a}, resources: {local: true}}}"

// startHeld starts a run of threePoints, and returns once p has ended and the others are running.
func (c *cluster) startHeld() *process {
	c.write("hold-q", "")
	c.write("hold-r", "")
	p := c.start("run " + onSlurm)
	c.awaitJobs(1, "COMPLETED")
	c.await("q")
	c.await("r")
	return p
}

// join starts another run, and returns once that has looked at the queue and waits.
func (c *cluster) join(arguments string) *process {
	other := *c.shell
	other.env = append(slices.Clone(c.env), "JOINED=1")
	c.hook("squeue", `if [ -n "$JOINED" ]; then echo >>"$front/joined.calls"; fi`)
	p := other.start("run " + onSlurm + arguments)
	c.awaitCalls("joined", 2)
	return p
}

func (c *cluster) letGo() {
	c.remove("hold-q")
	c.remove("hold-r")
}

func TestSlurmJobsOutliveAKilledRunAndAreAdopted(t *testing.T) {
	c := newCluster(t, threePoints)
	c.kill(c.startHeld())
	p := c.join("")
	c.letGo()
	c.finish(p, 0, "which is already in the queue, has a[label=q] and 1 more")
	c.wantCalls("sbatch", 1)
	c.ranOnce("p q r")
}

func TestSlurmJobsOfAKilledRunThatAreNoLongerWantedAreNamed(t *testing.T) {
	c := newCluster(t, threePoints)
	c.kill(c.startHeld())
	p := c.do("run "+onSlurm+"--set a.label=s", 0)
	if told := strings.Count(p.stderr.String(), "of a run that was killed"); told != 1 || len(c.jobs("RUNNING", "%i")) < 2 {
		t.Errorf("the jobs are %v after\n%s", c.jobs("all", "%T"), &p.stderr)
	}
}

func TestSlurmGetsNoSecondJobFromARunKilledInsideSbatch(t *testing.T) {
	for moment, hook := range map[string]string{
		"before it submits": `while [ -e "$front/stall" ]; do sleep 0.1; done; ` + held,
		"before it answers": `sbatch --hold "$@"; while [ -e "$front/stall" ]; do sleep 0.1; done; exit`,
	} {
		t.Run(moment, func(t *testing.T) {
			c := newCluster(t, "steps: {a: {use: number}, marker: {use: dial, with: {label: marker}}}")
			c.front.write("stall", "")
			c.hook("sbatch", hook)
			p := c.start("run " + onSlurm + "a")
			c.until("sbatch", func() bool { return c.calls("sbatch") == 1 })
			c.kill(p)
			p = c.start("run " + onSlurm)
			c.until("the rerun", func() bool { return c.calls("scontrol") == 2 })
			c.run("w.yaml marker", "*") // time in which the rerun could go wrong
			c.front.remove("stall")
			ids := c.awaitJobs(1, "PENDING")
			c.awaitCalls("squeue", 2)
			c.release(ids)
			c.finish(p, 0, "already in the queue")
			c.wantCalls("sbatch", 1)
		})
	}
}

func TestSlurmOrderThatNeverReachedTheQueueIsSentAgain(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number}}")
	c.hook("sbatch", `kill -KILL $PPID; exit 1`)
	c.do("run "+onSlurm, -1)
	c.hook("sbatch", "")
	c.run(onSlurm, "a")
	if left := must(filepath.Glob(c.path(".laseflow/jobs/*/*/order.json"))); left != nil {
		t.Errorf("it left %v", left)
	}
}

func TestSlurmJobsOfOthersSurviveCtrlC(t *testing.T) {
	c := newCluster(t, threePoints)
	c.slurm("sbatch", "--hold", "--wrap=true") // a bystander
	c.env = append(c.env, "SCANCEL_PARTITION=none")
	first := c.startHeld()

	second := c.join("")
	_ = second.Process.Signal(os.Interrupt)
	c.finish(second, 1, "interrupted")
	c.wantCalls("scancel", 0) // the jobs are the first run's

	c.kill(first)
	third := c.join("a[label=q]")
	_ = third.Process.Signal(os.Interrupt)
	c.finish(third, 1, "cancelling job")
	if got := strings.Join(c.jobs("all", "%T"), " "); got != "PENDING COMPLETED CANCELLED RUNNING" {
		t.Errorf("the bystander, p, q and r are %s", got)
	}
}

func TestSlurmJobsCancelledByOneRunAreSentAgainForAnother(t *testing.T) {
	c := newCluster(t, threePoints)
	first := c.startHeld()
	second := c.join("")
	_ = first.Process.Signal(os.Interrupt)
	c.finish(first, 1, "cancelling job")
	c.letGo()
	c.finish(second, 0)
	c.ranOnce("p q q r r")
}

func TestSlurmJobsOfAKilledRunLoseNothingToGC(t *testing.T) {
	const workflow = "steps: {a: {use: number}, b: {use: negate, in: {of: a}, with: {label: b}}}"
	c := newCluster(t, workflow)
	c.hook("sbatch", `case "$*" in *job-name=b*) `+held+`; esac`)
	c.write("hold-b", "")
	p := c.start("run " + onSlurm + "--set a.value=7")
	c.until("b's job", func() bool { return c.calls("sbatch") == 2 })
	c.awaitJobs(1, "COMPLETED")
	ids := c.awaitJobs(1, "PENDING")
	c.kill(p)
	c.write("w.yaml", "not a workflow just now")
	c.do("gc", 0, "removed 0 files")
	c.release(ids)
	c.await("b")
	for _, journal := range must(filepath.Glob(c.path(".laseflow/journals/*"))) {
		_, keys, _ := strings.Cut(string(must(os.ReadFile(journal))), "\n")
		for key := range strings.FieldsSeq(keys) {
			if _, err := os.Stat(c.path(".laseflow/objects/" + key + ".h5")); err != nil {
				c.write(".laseflow/objects/."+key+".h5.A.tmp", "as if b were being written")
			}
		}
	}
	c.do("gc", 0, "removed 0 files")
	c.remove("hold-b")
	c.awaitJobs(2, "COMPLETED")
	c.do("gc", 0, "removed 1 file")
	c.write("w.yaml", workflow)
	c.run(onSlurm+"--set a.value=7", "")
}
