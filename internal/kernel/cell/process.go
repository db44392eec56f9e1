package cell

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// request is a call as it travels, with the surroundings that the cell may have changed since the last one.
type request struct {
	Call
	Dir         string
	Environment []string
}

// message is a display, of which any number may come before a call's end, or else that end.
type message struct {
	Display *Display `json:",omitempty"`
	Reply   Reply    `json:",omitzero"`
	Failure string   `json:",omitempty"`
}

// Process has calls answered, one at a time, by a program that runs a [Server].
// The first call starts it, and it ends when this process does.
type Process struct {
	Command *exec.Cmd

	mu       sync.Mutex
	requests *json.Encoder
	messages *json.Decoder
}

// Answer shows what a call displays, and returns its reply. An interrupt is passed on meanwhile.
func (p *Process) Answer(call Call) (Reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	dir, err := os.Getwd()
	if err != nil {
		return Reply{}, err
	}
	if p.requests == nil {
		if err := p.start(); err != nil {
			return Reply{}, fmt.Errorf("the engine cannot be started (%w); run laseflow notebook again", err)
		}
	}
	defer p.passSignals()()
	err = p.requests.Encode(request{call, dir, os.Environ()})
	for err == nil {
		var m message
		err = p.messages.Decode(&m)
		switch {
		case err != nil:
		case m.Display != nil:
			m.Display.Show()
		case m.Failure != "":
			return Reply{}, errors.New(m.Failure)
		default:
			return m.Reply, nil
		}
	}
	_ = p.Command.Process.Kill() // it has most likely ended, and Wait says how
	return Reply{}, fmt.Errorf("the engine ended early: %w", p.Command.Wait())
}

func (p *Process) start() error {
	p.Command.Stderr = os.Stderr
	input, err := p.Command.StdinPipe()
	if err != nil {
		return err
	}
	output, err := p.Command.StdoutPipe()
	if err != nil {
		return err
	}
	p.requests, p.messages = json.NewEncoder(input), json.NewDecoder(output)
	return p.Command.Start()
}

// passSignals gives the program the interrupts that were meant for the cell, until stop is called.
func (p *Process) passSignals() (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for s := range signals {
			_ = p.Command.Process.Signal(s)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// Server is the other end of a [Process].
type Server struct {
	mu       sync.Mutex
	messages *json.Encoder
}

// NewServer returns one that writes to the program's standard output.
func NewServer(output io.Writer) *Server { return &Server{messages: json.NewEncoder(output)} }

// Show passes a display on to the cell.
func (s *Server) Show(d Display) { s.send(message{Display: &d}) }

func (s *Server) send(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.messages.Encode(m) // this fails only once the cell has ended, which Serve sees
}

// Serve answers calls until the input ends. It does not wait for a call that is then under
// way: the cell has been killed, and nothing may go on firing an instrument in its name.
func (s *Server) Serve(input io.Reader, answer func(Call) (Reply, error)) {
	requests := json.NewDecoder(input)
	for {
		var r request
		if requests.Decode(&r) != nil {
			return
		}
		go func() {
			var end message
			err := r.adoptSurroundings()
			if err == nil {
				end.Reply, err = answer(r.Call)
			}
			if err != nil {
				end.Failure = err.Error()
			}
			s.send(end)
		}()
	}
}

func (r request) adoptSurroundings() error {
	if !slices.Equal(r.Environment, os.Environ()) {
		os.Clearenv()
		for _, entry := range r.Environment {
			name, value, _ := strings.Cut(entry, "=")
			_ = os.Setenv(name, value) // it was set in the cell
		}
	}
	return os.Chdir(r.Dir)
}
