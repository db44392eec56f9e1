package flow_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/testkinds"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// build checks the workflow with the given steps, as if it lay in dir.
func build(dir, steps string, overrides ...string) (*flow.Graph, error) {
	w, err := flow.Parse("w.yaml", []byte("steps:\n"+steps))
	if err != nil {
		return nil, err
	}
	w.Dir = dir
	for _, override := range overrides {
		if err := w.Set(override); err != nil {
			return nil, err
		}
	}
	return must(flow.NewKinds(testkinds.All()...)).Build(w)
}

// bench is an engine with a cache of its own, and a folder for a workflow's files.
type bench struct {
	*testing.T
	engine  *flow.Engine
	dir     string
	notices []string
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, dir: t.TempDir()}
	b.engine = &flow.Engine{Store: must(store.Create(t.TempDir())), Observe: func(e flow.Event) {
		if e.Type == flow.Noticed {
			b.notices = append(b.notices, e.Node.Name+": "+e.Text)
		}
	}}
	return b
}

type outcomes []flow.Outcome

func (b *bench) run(steps string, overrides ...string) outcomes {
	b.Helper()
	g, err := build(b.dir, steps, overrides...)
	if err != nil {
		b.Fatal(err)
	}
	result, err := b.engine.Run(b.Context(), g, "w")
	if err != nil {
		b.Fatal(err)
	}
	return result
}

// expect runs a workflow, and compares the steps that were not cached with want.
func (b *bench) expect(want, steps string, overrides ...string) outcomes {
	b.Helper()
	result := b.run(steps, overrides...)
	var got []string
	for _, o := range result {
		if o.Status != flow.Cached {
			got = append(got, fmt.Sprint(o.Node.Name, " ", o.Status))
		}
	}
	if got := strings.Join(got, ", "); got != want {
		b.Fatalf("got %q, want %q\n%v", got, want, result)
	}
	return result
}

func (os outcomes) of(name string) flow.Outcome {
	for _, o := range os {
		if o.Node.Name == name {
			return o
		}
	}
	panic("no step " + name)
}

func (os outcomes) value(name string) float64 { return float64(os.of(name).Result.Metrics[0].Value) }

func (os outcomes) text(name string) string {
	var text testkinds.Text
	if err := hdf5.Unmarshal(must(os.of(name).Result.Load(context.Background())), &text); err != nil {
		panic(err)
	}
	return text.Text
}

func wantProblem(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.As(err, new(flow.Problems)) || !strings.Contains(err.Error(), want) {
		t.Errorf("got  %v\nwant %s", err, want)
	}
}

func Example() {
	type params struct {
		Wavelength float64 `default:"625" above:"0"`
	}
	type result struct{ Energy float64 }
	kinds, _ := flow.NewKinds(task.Define("photon", "A photon's energy in eV.",
		func(_ task.Context, _ task.None, p params) (result, error) {
			return result{1239.84 / p.Wavelength}, nil
		}))
	workflow, _ := flow.Parse("photon.yaml", []byte("steps:\n  red: {use: photon, with: {wave_length: 630}}"))
	_, err := kinds.Build(workflow)
	fmt.Println(err)
	// Output: photon.yaml:2:29: step "red": unknown parameter "wave_length"; did you mean "wavelength"?
}
