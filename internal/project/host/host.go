// Package host does what a notebook's cell asks for: it runs workflows, and shows their progress and results.
package host

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/kernel/cell"
)

// send takes each block of output.
var send = cell.Display.Show

// Serve answers the calls of another process, whose cell also shows the output, until the input ends.
func Serve(input io.Reader, output io.Writer) {
	server := cell.NewServer(output)
	send = server.Show
	server.Serve(input, Answer)
}

var (
	runs    sync.Map // of a run's number to the *results that later calls may name
	lastRun atomic.Int64
)

// Answer carries a call out.
func Answer(call cell.Call) (reply cell.Reply, err error) {
	defer func() {
		cause := recover()
		if f, ok := cause.(failure); ok {
			err = f.error
		} else if cause != nil {
			panic(cause)
		}
	}()
	switch call.Verb {
	case cell.Run, cell.RunQuietly:
		r := &results{project: open(call.Workflow), steps: call.Steps}
		r.update(call.Verb == cell.Run)
		reply.Run = int(lastRun.Add(1))
		runs.Store(reply.Run, r)
	case cell.Forget:
		runs.Delete(call.Run)
	case cell.RunAndShow:
		runAndShow(call.Workflow, call.Steps)
	case cell.Status:
		showStatus(call.Workflow, call.Steps)
	case cell.Graph:
		showGraph(call.Workflow, call.Steps)
	case cell.Draw:
		showDrawing(call.Drawing)
	default:
		reply = resultsOf(call.Run).answer(call)
	}
	return reply, nil
}

func (r *results) answer(call cell.Call) (reply cell.Reply) {
	switch call.Verb {
	case cell.Show:
		r.show(call.Steps)
	case cell.Browse:
		r.browse(call.Step, call.Numbers)
	case cell.Export:
		checkStep(call.Step, r.project.Export(context.Background(), r.one(call.Step).Result, call.File, call.Datasets...))
	case cell.List:
		for _, o := range r.find(call.Step) {
			reply.Points = append(reply.Points, o.Node.Name)
		}
	case cell.Mend:
		read(r, call.Step, func(result store.Result) (store.Result, error) { return result, result.Check() })
		fallthrough
	case cell.Find:
		o := r.one(call.Step)
		reply.Result, reply.Type = o.Result, o.Node.ResultType().String()
	}
	return reply
}

func resultsOf(run int) *results {
	r, _ := runs.Load(run)
	return r.(*results)
}

// failure carries an error up to [Answer], since any error ends the call.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func checkStep(step string, err error) {
	if err != nil {
		check(fmt.Errorf("step %s: %w", step, err))
	}
}
