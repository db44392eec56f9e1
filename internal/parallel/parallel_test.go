package parallel

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestEveryItemRunsOnce(t *testing.T) {
	visits := make([]int, 1000)
	if err := For(t.Context(), len(visits), func(i int) error { visits[i]++; return nil }); err != nil {
		t.Fatal(err)
	}
	for i, n := range visits {
		if n != 1 {
			t.Fatalf("item %d ran %d times", i, n)
		}
	}
}

func TestTheLowestFailureIsReported(t *testing.T) {
	err := For(t.Context(), 1000, func(i int) error {
		if i >= 17 {
			return fmt.Errorf("item %d", i)
		}
		return nil
	})
	if err == nil || err.Error() != "item 17" {
		t.Fatalf("got %v, want item 17", err)
	}
}

func TestAPanicBecomesAnError(t *testing.T) {
	err := For(t.Context(), 4, func(int) error { panic("broken") })
	if err == nil || !strings.Contains(err.Error(), "panic: broken") {
		t.Fatalf("got %v", err)
	}
}

func TestCancellingStopsTheWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if err := For(ctx, 1<<40, func(int) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestBesideRunsBothAtOnceAndPrefersTheWorksError(t *testing.T) {
	meeting := make(chan struct{})
	work := func() error { <-meeting; panic("in the work") }
	wait := func() error { meeting <- struct{}{}; return errors.New("in the wait") }
	if err := Beside(work, wait); err == nil || !strings.Contains(err.Error(), "in the work") {
		t.Errorf("got %v", err)
	}
}
