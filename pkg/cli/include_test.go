package cli_test

import (
	"os"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

const (
	includer = `params: {value: 2, seeds: [1, 2], cpus: 1}
steps:
  a:   {use: number, with: {value: $value, extras: [$value]}, sweep: {seed: $seeds}, resources: {cpus: $cpus}}
  sum: {use: add, in: {terms: a}, sweep: {value: {same_as: a}}}
include:
  near: {file: blocks/near.yaml, in: {x: 'a[seed=2]'}}
  far:  {file: ../far.yaml, in: {x: near.sum}, with: {seed: $value}}
`
	nearBlock = "inputs: [x]\nsteps: {own: {use: read, with: {file: own.txt}}, sum: {use: add, in: {terms: [x, own]}}}"
	farBlock  = "inputs: [x]\nparams: {seed: }\nsteps: {minus: {use: negate, in: {of: x}, with: {seed: $seed}}}"
)

func TestAnArchiveHoldsTheIncludedFilesFromInsideAndOutside(t *testing.T) {
	s := newShell(t)
	s.write("project/w.yaml", includer)
	s.write("project/blocks/near.yaml", nearBlock)
	s.write("project/blocks/own.txt", "10")
	s.write("far.yaml", farBlock)
	want := s.run("project/w.yaml", "*")
	if last := want[len(want)-1]; last.Name != "far.minus" || last.Metrics["value"] != -14 {
		t.Fatalf("got %+v", last)
	}
	s.do("pack project/w.yaml w.zip", 0)
	if err := os.RemoveAll(s.path("project")); err != nil {
		t.Fatal(err)
	}
	s.write("far.yaml", "another file, which the reader happens to have")
	s.do("unpack w.zip reader", 0)
	if got := s.run("reader/w.yaml --cache empty", ""); digests(got) != digests(want) {
		t.Errorf("got %+v", got)
	}
	s.run("reader/w.yaml --cache empty --set far.seed=5", "far.minus")
	s.do("pack reader/w.yaml again.zip --cache empty", 0)
	s.do("unpack again.zip second", 0)
	s.run("second/w.yaml --cache other", "")
}

func TestSlurmJobsReadTheIncludedFilesAsTheyWereSubmitted(t *testing.T) {
	c := newCluster(t, "params: {n: 1}\ninclude: {b: {file: block.yaml, with: {seed: $n}}}")
	c.write("block.yaml", "params: {seed: }\nsteps: {a: {use: number, with: {value: 10, seed: $seed}}}")
	c.hook("sbatch", held)
	p := c.start("run " + onSlurm + "--json --set params.n=3")
	ids := c.awaitJobs(1, "PENDING")
	c.remove("block.yaml")
	c.release(ids)
	if got := c.finish(p, 0).steps()[0].Metrics["value"]; got != 12 {
		t.Errorf("got %v", got)
	}
}

func TestTheSchemaTakesParamsAndIncludes(t *testing.T) {
	s := newShell(t)
	s.do("init .", 0)
	s.write("w.yaml", includer)
	s.write("far.yaml", farBlock)
	s.write("wrong.yaml", "include: {b: {fiel: far.yaml}}\nsteps: {a: {use: number, with: {seed: n}}}")
	testenv.Python(t, "-c", `
import json, sys, jsonschema, yaml
validator = jsonschema.Draft7Validator(json.load(open(sys.argv[1])))
errors = [list(validator.iter_errors(yaml.safe_load(open(p)))) for p in sys.argv[2:]]
assert [len(e) for e in errors] == [0, 0, 2], errors
`, s.path("laseflow.schema.json"), s.path("w.yaml"), s.path("far.yaml"), s.path("wrong.yaml"))
}
