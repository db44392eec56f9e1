package flow_test

import (
	"context"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/laseflow/laseflow/internal/engine/flow"
)

// relay is an executor that notes what it is asked for, and works in this process.
type relay struct {
	engine *flow.Engine
	graph  *flow.Graph
	mu     sync.Mutex
	asked  map[string]flow.Resources
}

func (r *relay) Compute(ctx context.Context, n *flow.Node, job flow.Job, resources flow.Resources, _ func(flow.Event)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.asked[n.Name] = resources
	return r.engine.Work(ctx, r.graph, "w", job)
}

func (b *bench) relayTo(steps string, overrides ...string) *relay {
	r := &relay{engine: &flow.Engine{Store: b.engine.Store}, graph: must(build(b.dir, steps, overrides...)), asked: map[string]flow.Resources{}}
	b.engine.Executor = r
	return r
}

func TestAStepsResourcesAreItsOwnOverItsWorkflowsAndNoPartOfItsKey(t *testing.T) {
	const steps = `
  plain: {use: number}
  own:   {use: number, with: {seed: 2}, resources: {cpus: 8, memory: 1.5G, time: 1-02:03:04, gpus: 0}}
  set:   {use: number, with: {seed: 3}, resources: {cpus: 8, gpus: "a100:2", qos: long}}
  kept:  {use: number, with: {seed: 4}, resources: {local: true}}
  light: {use: collect, in: {points: plain}}
  heavy: {use: collect, in: {points: own}, resources: {memory: 2 TiB}}
  dial:  {use: dial, resources: {cpus: 4}}
  shot:  {use: negate, in: {of: dial}, resources: {local: false}}
  after: {use: negate, in: {of: shot}}
resources: {time: 1h30m, gpus: 1, account: optics}`
	overrides := []string{"set.resources.cpus=2", "set.resources.time=90s", "resources.account=lasers"}
	b := newBench(t)
	r := b.relayTo(steps, overrides...)
	b.run(steps, overrides...)
	usual := flow.Resources{Time: flow.Limit(90 * time.Minute), GPUs: "1", Account: "lasers"}
	want := map[string]flow.Resources{
		"plain": usual,
		"own":   {CPUs: 8, Memory: 1536, Time: flow.Limit(26*time.Hour + 3*time.Minute + 4*time.Second), Account: "lasers", Bundle: 1},
		"set":   {CPUs: 2, Time: flow.Limit(90 * time.Second), GPUs: "a100:2", QOS: "long", Account: "lasers"},
		"heavy": {Memory: 2 << 20, Time: usual.Time, GPUs: "1", Account: "lasers"},
		"after": usual,
	}
	if !maps.Equal(r.asked, want) || len(r.graph.Workflow.Overrides()) > 0 {
		t.Errorf("got  %v\nwant %v", r.asked, want)
	}
	b.expect("", steps, "own.resources.memory=1G", "resources.partition=other")
}

func TestWrongResourcesAreRefusedWithTheirPlace(t *testing.T) {
	for resources, want := range map[string]string{
		"{cpu: 2}":          `w.yaml:2:31: step "a": unknown resource "cpu"; did you mean "cpus"?`,
		"{cpus: 0}":         `w.yaml:2:31: step "a": resource "cpus" must be at least 1`,
		"{cpus: [1, 2]}":    `takes one value`,
		"{memory: 4}":       `such as 500M or 4G`,
		"{memory: 0G}":      `above zero`,
		"{time: 90}":        `such as 90m`,
		"{time: 1:30}":      `such as 90m`,
		"{time: 99999999h}": `such as 90m`,
		"{gpus: -1}":        `as in a100:2`,
		"{partition: }":     `has no value`,
		"4":                 `resources must be a mapping`,
	} {
		_, err := build("", " a: {use: number, resources: "+resources+"}")
		wantProblem(t, err, want)
	}
	_, err := build("", " a: {use: number}\nresources: {tim: 1h}")
	wantProblem(t, err, `w.yaml:3:13: unknown resource "tim"`)
	_, err = build("", " a: {use: number}", "a.resources.time=soon")
	wantProblem(t, err, `--set a.resources.time=soon: resource "time" is wrong`)
}

func TestAWorkerComputesNothingButWhatTheKeySays(t *testing.T) {
	for _, other := range []string{" b: {use: number}", " a: {use: clock}", " a: {use: number, with: {seed: 2}}"} {
		b := newBench(t)
		b.relayTo(other)
		if o := b.expect("a failed", " a: {use: number}").of("a"); !strings.Contains(o.Err.Error(), "the worker refuses it") || len(must(b.engine.Store.Keys())) > 0 {
			t.Errorf("with %s: %v", other, o.Err)
		}
	}
}
