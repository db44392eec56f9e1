package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSlurmIsMissedClearly(t *testing.T) {
	s := newPaper(t)
	s.do("run paper.yaml --executor slrum", 2, `did you mean "slurm"?`)
	s.env = []string{"PATH=" + s.dir}
	s.do("run paper.yaml --executor slurm", 2, "there is no sbatch on the PATH", "--executor local")
}

func TestSlurmGetsResourcesAndNoCachedStep(t *testing.T) {
	c := newCluster(t, `
resources: {time: 1h30m, account: optics}
steps:
  a: {use: number, resources: {cpus: 3, memory: 1.5G, time: 61s, gpus: "mock:1"}}
  b: {use: negate, in: {of: a}}`)
	c.env = append(c.env, "SBATCH_PARTITION=other", "SBATCH_ARRAY_INX=1-2", "SBATCH_WAIT=1", "SQUEUE_PARTITION=none", "SLURM_ARRAY_TASK_ID=7")
	c.run(onSlurm+"--set b.resources.partition=main", "a b")
	if got := c.jobs("all", "%C %m %l %P %a %b"); fmt.Sprint(got) != "[3 1.50G 2:00 other optics gres:gpu:mock:1 1 0 1:30:00 main optics N/A]" {
		t.Errorf("got %q", got)
	}
	c.run(onSlurm, "")
	c.run(onSlurm+"--set b.seed=2", "b")
	c.wantCalls("sbatch", 3)
	c.wantCalls("scontrol", 2)
	if left := must(filepath.Glob(c.path(".laseflow/jobs/*/*.*"))); left != nil {
		t.Errorf("it left %v", left)
	}
	c.do("run "+onSlurm+"--set a.seed=9 --set resources.partition=none", 1, "a: failed: sbatch failed", "invalid partition")
}

func TestSlurmGetsNoInstrumentAndNoLightStep(t *testing.T) {
	c := newCluster(t, `steps:
  rig:      {use: instrument, with: {command: [./none], sample: chip}}
  patterns: {use: perlin-patterns, with: {count: 2}, resources: {local: true}}
  shots:    {use: acquire, in: {device: rig, patterns: patterns}, resources: {cpus: 2}}
  dial:     {use: dial}
  reading:  {use: negate, in: {of: dial}}
  table:    {use: collect, in: {points: reading}}`)
	c.do("run "+onSlurm, 1, "table: done", "shots: failed", "--measure")
	c.wantCalls("sbatch", 0)
}

func TestSlurmArraysKeepToTheSitesLimit(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, sweep: {seed: {from: 1, to: 11}}, resources: {bundle: 1}}}")
	c.run(onSlurm, "*")
	if got := c.jobs("all", "%K"); fmt.Sprint(got) != "[0 1 2 3 4 0 1 2 3 4 N/A]" {
		t.Errorf("got %v", got)
	}
}

func TestSlurmQueuesNoMoreThanIsAllowed(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, sweep: {seed: {from: 1, to: 5}}, resources: {bundle: 1}}}")
	c.hook("sbatch", `case "$*" in *--array=0-[2-9]*) echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1; esac; `+held)
	p := c.start("run " + onSlurm + "--jobs 4")
	ids := c.awaitJobs(2, "all")
	c.release(ids)
	c.finish(p, 0, "the others wait for room", "an array of 2")
}

func TestSlurmLimitThatOtherJobsFillIsWaitedOut(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, sweep: {seed: {from: 1, to: 4}}, resources: {bundle: 1}}}")
	c.hook("sbatch", `echo "sbatch: error: AssocGrpSubmitJobsLimit" >&2; exit 1`)
	c.hook("squeue", "exit")
	c.do("run "+onSlurm, 1, "a[seed=4]: failed", "AssocGrpSubmitJobsLimit") // with no job to wait for

	c.hook("squeue", "")
	c.slurm("sbatch", "--hold", "--wrap=true")
	began, before := time.Now(), c.calls("sbatch")
	p := c.start("run " + onSlurm)
	c.awaitCalls("sbatch", 4) // of 4, 2 and 1 jobs, and of 1 again
	if calls, most := c.calls("sbatch")-before, 3+int(time.Since(began)/(3*time.Second)); calls > most {
		t.Errorf("sbatch was called %d times, want at most %d", calls, most)
	}
	c.hook("sbatch", "")
	c.finish(p, 0, "the others wait for room")
}

func TestSlurmBundlesSmallSteps(t *testing.T) {
	workflow := "steps:\n  a: {use: number, sweep: {seed: {from: 1, to: 90}}}\n"
	for i := range 10 {
		workflow += fmt.Sprintf("  b%d: {use: number, with: {value: %d}}\n", i, i)
	}
	c := newCluster(t, workflow)
	c.run(onSlurm, "*")
	if jobs := c.jobs("all", "%i"); len(jobs) != 10 {
		t.Errorf("100 steps cost the jobs %v", jobs)
	}
}

func TestSlurmUnbundlesStepsThatProveLong(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, sweep: {label: [p, q, r, s]}}}")
	c.env = append(c.env, "LASEFLOW_SLURM_BUNDLE=1s")
	labels := strings.Fields("p q r s")
	for _, label := range labels {
		c.write("hold-"+label, "")
	}
	p := c.start("run " + onSlurm)
	for _, label := range labels {
		c.await(label) // so all four run at once
	}
	for _, label := range labels {
		c.remove("hold-" + label)
	}
	c.finish(p, 0, "an array of 2")
	c.ranOnce("p q r s")
}

func TestSlurmBundlesGrowAgainAfterOneBadStep(t *testing.T) {
	c := newCluster(t, "steps: {bad: {use: number, with: {label: bad}}, a: {use: number, sweep: {seed: {from: 1, to: 15}}}}")
	c.write("hold-bad", "")
	p := c.start("run " + onSlurm + "--jobs 1")
	c.await("bad")
	c.slurm("scancel", "--batch", "--signal=ABRT", c.awaitJobs(1, "RUNNING")[0])
	c.finish(p, 1, "1 step failed")
	c.wantCalls("sbatch", 5) // the first, and then for 1, 2, 4 and 8 steps
}

func (s *shell) ranOnce(labels string) {
	s.Helper()
	if ran := strings.Join(slices.Sorted(strings.FieldsSeq(s.read("ran"))), " "); ran != labels {
		s.Errorf("%q ran, want %q", ran, labels)
	}
}

func TestSlurmIsPolledPolitely(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, with: {label: a}, sweep: {seed: {from: 1, to: 5}}, resources: {bundle: 1}}}")
	c.env = append(c.env, "LASEFLOW_SLURM_POLL=")
	c.write("hold-a", "")
	began := time.Now()
	p := c.start("run " + onSlurm)
	c.awaitCalls("squeue", 2)
	c.remove("hold-a")
	c.finish(p, 0)
	if calls, most := c.calls("squeue"), int(time.Since(began)/(5*time.Second)); calls > most {
		t.Errorf("squeue was called %d times, want at most %d", calls, most)
	}
}

func TestSlurmThatDoesNotAnswerEndsNoJob(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number}}")
	c.hook("sbatch", takenUnanswered)
	p := c.start("run " + onSlurm)
	c.awaitCalls("squeue", 2)
	c.hook("squeue", unreachable)
	c.awaitCalls("squeue", 2)
	c.release(c.awaitJobs(1, "PENDING"))
	c.finish(p, 0, "waiting for the queue to answer")
	c.wantCalls("sbatch", 1)
}

func TestSlurmThatIsDownAtSubmissionFailsNoStep(t *testing.T) {
	for name, test := range map[string]struct {
		sbatch string
		calls  int
	}{"it never got the job": {unreachable, 3}, "it took the job": {takenUnanswered, 2}} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, "steps: {a: {use: number}, b: {use: iterate}}")
			c.hook("sbatch", test.sbatch)
			c.hook("squeue", unreachable)
			p := c.start("run " + onSlurm)
			c.awaitCalls("squeue", 2)
			c.wantCalls("sbatch", 1)
			c.hook("sbatch", "")
			if ids := c.jobs("PENDING", "%i"); ids != nil {
				c.release(ids)
			}
			c.hook("squeue", "")
			c.finish(p, 0, "waiting for the queue to say whether it has")
			c.wantCalls("sbatch", test.calls)
		})
	}
}

func TestSlurmThatIsDownAtCtrlCIsAskedAgain(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number}}")
	c.hook("sbatch", takenUnanswered)
	c.hook("squeue", unreachable)
	c.hook("scancel", `: >"$front/scancel.hook"; `+unreachable)
	p := c.start("run " + onSlurm)
	c.awaitCalls("squeue", 1)
	_ = p.Process.Signal(os.Interrupt)
	c.hook("squeue", "")
	c.finish(p, 1, "scancel failed")
	if got := c.jobs("all", "%T"); fmt.Sprint(got) != "[CANCELLED]" {
		t.Errorf("the job is %v", got)
	}
}

func TestSlurmJobsGetPathsAndNamesAsText(t *testing.T) {
	const shellish = "a b'c\"$HOME `id` $(id);%j %a %%*\r\n#SBATCH --hold\nκ"
	for name, awkward := range map[string]string{"percent": shellish, "backslash": shellish + `\n`} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, "")
			c.dir = c.path(awkward)
			c.write("w.yaml", fmt.Sprintf("steps: {κ: {use: read, with: {file: %q}}, p: {use: print, in: {of: κ}, sweep: {prefix: [%[1]q, '%%x']}}}", awkward))
			c.write(awkward, "3")
			c.slurm("install", c.program[0], "lase flow$0")
			c.program = []string{c.path("lase flow$0")}
			if got, want := c.run(onSlurm, "*"), c.run("w.yaml --cache plain", "*"); digests(got) != digests(want) {
				t.Errorf("got\n%swant\n%s", digests(got), digests(want))
			}
			c.do("run "+onSlurm+"--set p.fault=error", 1, "its log is "+c.dir)
			if logs := c.logs(); len(logs) != 2 || !strings.Contains(logs[1], "running print") {
				t.Errorf("the logs are %q", logs)
			}
		})
	}
}

// logs returns the text of every job's log that the cache holds.
func (c *cluster) logs() (texts []string) {
	_ = filepath.WalkDir(c.path(".laseflow/jobs"), func(path string, _ os.DirEntry, _ error) error {
		if filepath.Ext(path) == ".log" {
			texts = append(texts, string(must(os.ReadFile(path))))
		}
		return nil
	})
	return texts
}

func TestSlurmWorkersRefuseOtherCode(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, with: {label: a}}}")
	program := must(os.ReadFile(c.program[0]))
	c.front.write("rebuilt", string(bytes.ReplaceAll(program, []byte("told to panic"), []byte("told to PANIC"))))
	c.slurm("install", c.front.path("rebuilt"), "rebuilt") // by another process: a fork of this one could keep it open for writing, and so from running
	c.slurm("install", c.program[0], "laseflow")
	c.program = []string{c.path("laseflow")}
	c.hook("sbatch", held)
	p := c.start("run " + onSlurm)
	ids := c.awaitJobs(1, "PENDING")
	c.slurm("mv", "rebuilt", "laseflow")
	c.release(ids)
	c.finish(p, 1, "a: failed: the worker refuses it, since its code differs from the submitter's in", "testkinds")
	c.ranOnce("")
	c.run(onSlurm, "a")
}

func TestSlurmJobsThatWaitAreNotMisledByEdits(t *testing.T) {
	c := newCluster(t, "steps: {a: {use: number, with: {value: 1}}, data: {use: read, with: {file: data/in.txt, label: data}}}")
	c.hook("sbatch", held)
	p := c.start("run " + onSlurm + "--json")
	ids := c.awaitJobs(2, "PENDING")
	c.write("w.yaml", "steps: {a: {use: number, with: {value: 2}}}")
	c.write("data/in.txt", "4")
	c.release(ids)
	steps := c.finish(p, 0, "data: the worker refuses it, since data/in.txt changed").steps()
	if a, data := steps[0].Metrics["value"], steps[1].Metrics["value"]; a != 1 || data != 4 {
		t.Errorf("got %v and %v", a, data)
	}
	c.ranOnce("data")
}
