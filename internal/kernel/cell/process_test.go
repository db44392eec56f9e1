package cell

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain is also the program that the tests call, in which a call's Step says what to do.
func TestMain(m *testing.M) {
	if os.Args[1] != "serve" {
		m.Run()
		return
	}
	NewServer(os.Stdout).Serve(os.Stdin, func(call Call) (Reply, error) {
		switch call.Step {
		case "fail":
			return Reply{}, errors.New("it failed")
		case "crash":
			os.Exit(3)
		case "interrupt the cell":
			interrupts := make(chan os.Signal, 1)
			signal.Notify(interrupts, os.Interrupt)
			_ = syscall.Kill(os.Getppid(), syscall.SIGINT)
			return Reply{}, errors.New("it got an " + (<-interrupts).String())
		}
		dir, err := os.Getwd()
		return Reply{Points: []string{filepath.Base(dir), os.Getenv("LASEFLOW_CACHE")}}, err
	})
}

func served(t *testing.T) *Process {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return &Process{Command: exec.CommandContext(t.Context(), self, "serve")}
}

func TestACallIsAnsweredInTheCellsPresentFolderAndEnvironment(t *testing.T) {
	p := served(t)
	for _, cache := range []string{"first", "second"} {
		dir := t.TempDir()
		t.Chdir(dir)
		t.Setenv("LASEFLOW_CACHE", cache)
		if reply, err := p.Answer(Call{}); !slices.Equal(reply.Points, []string{filepath.Base(dir), cache}) {
			t.Errorf("got %v, %v", reply.Points, err)
		}
	}
}

func TestFailuresInterruptsAndCrashesReachTheCell(t *testing.T) {
	p := served(t)
	for _, c := range []struct{ step, want string }{
		{"fail", "it failed"},
		{"interrupt the cell", "it got an interrupt"},
		{"crash", "the engine ended early: exit status 3"},
	} {
		if _, err := p.Answer(Call{Step: c.step}); err == nil || err.Error() != c.want {
			t.Errorf("%s: got %v", c.step, err)
		}
	}
}

func TestAServerDoesNotOutliveItsCellToFinishACall(t *testing.T) {
	begun, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	input, calls := io.Pipe()
	go func() {
		_ = json.NewEncoder(calls).Encode(request{Dir: ".", Environment: os.Environ()})
		<-begun
		_ = calls.Close()
	}()
	var output strings.Builder
	NewServer(&output).Serve(input, func(Call) (Reply, error) {
		close(begun)
		select {
		case <-release:
		case <-time.After(time.Minute):
		}
		return Reply{}, nil
	})
	if output.Len() > 0 {
		t.Errorf("it waited to send %s", &output)
	}
}
