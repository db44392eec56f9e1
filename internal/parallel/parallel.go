// Package parallel spreads independent work over the cores.
//
// Which worker takes which item varies from run to run. For results that are
// the same to the bit at any thread count, let item i write only slot i, and
// add the slots up in order afterwards.
package parallel

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/laseflow/laseflow/internal/spill"
)

// For calls do(i) for each i in [0, n). It stops early when ctx ends or an item
// fails, and returns the error of the lowest item that failed. A panic counts as
// a failure, so that one step cannot take the whole run down.
func For(ctx context.Context, n int, do func(i int) error) error {
	return With(ctx, n, func() struct{} { return struct{}{} }, func(_ struct{}, i int) error { return do(i) })
}

// With is For with scratch space, which is made once for each worker.
func With[S any](ctx context.Context, n int, scratch func() S, do func(s S, i int) error) error {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
		mu      sync.Mutex
		lowest  = n
		failure error
	)
	fail := func(i int, err error) {
		next.Store(int64(n))
		mu.Lock()
		defer mu.Unlock()
		if i < lowest {
			lowest, failure = i, err
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			debug.SetPanicOnFault(true) // the items may lie in a mapped file
			i := 0
			defer func() {
				if cause := recover(); cause != nil {
					fail(i, fmt.Errorf("panic: %v\n%s", spill.Explain(cause), debug.Stack()))
				}
			}()
			s := scratch()
			for i = int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := do(s, i); err != nil {
					fail(i, err)
				}
			}
		})
	}
	workers.Wait()
	if failure != nil {
		return failure
	}
	return ctx.Err()
}

// Beside does some work on another goroutine while the caller waits for something, such as an instrument,
// and returns once both have ended. Where both fail, it is the work's error that is returned.
func Beside(work, wait func() error) error {
	worked := make(chan error, 1)
	go func() { worked <- For(context.Background(), 1, func(int) error { return work() }) }()
	waited := wait()
	return cmp.Or(<-worked, waited)
}
