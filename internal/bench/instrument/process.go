package instrument

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/laseflow/laseflow/internal/phrase"
)

const (
	defaultTimeout = time.Minute
	longestGrace   = 10 * time.Second
	spareBytes     = 1 << 16 // of a reply, beyond its numbers
)

// Program says how to start an instrument.
type Program struct {
	Command []string // the program and its arguments; no shell reads them
	Dir     string   // where it runs; empty for here
	// Timeout is how long it may take over its hello and its first batch, and how far a
	// later batch may overrun three times the pace of the one before. Zero is a minute.
	Timeout time.Duration
}

// String is the command, with quotes where a word needs them.
func (p Program) String() string {
	words := make([]string, len(p.Command))
	for i, word := range p.Command {
		if words[i] = strconv.Quote(word); word != "" && words[i] == `"`+word+`"` && !strings.ContainsAny(word, " '$;&|<>*()`") {
			words[i] = word
		}
	}
	return strings.Join(words, " ")
}

// selfVariable names the environment variable that holds the path of the running laseflow.
const selfVariable = "LASEFLOW_PROGRAM"

// AnswerToLaseflow lets a command that begins with the word laseflow start this very program, whatever is on the PATH.
func AnswerToLaseflow() {
	if self, err := os.Executable(); err == nil {
		_ = os.Setenv(selfVariable, self) // without it, the PATH decides
	}
}

func (p Program) executable() string {
	if p.Command[0] == "laseflow" {
		return cmp.Or(os.Getenv(selfVariable), "laseflow")
	}
	return p.Command[0]
}

// process is an instrument's program and the pipes to it.
type process struct {
	Program
	input, output *os.File
	replies       *bufio.Reader
	log           logTail
	grace         time.Duration      // from the end of its input to SIGTERM; SIGKILL follows in half as long
	dismiss       func() *time.Timer // ends its input and starts the grace, once
	stop          func() error       // dismisses it and waits, once
}

// launch starts the program. It inherits no file but its three pipes, and so no lock.
func (p Program) launch() (*process, error) {
	if len(p.Command) == 0 {
		return nil, errors.New("the instrument has no command")
	}
	p.Timeout = cmp.Or(p.Timeout, defaultTimeout)
	itsInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer itsInput.Close()
	output, itsOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer itsOutput.Close()
	child := &process{Program: p, input: input, output: output, replies: bufio.NewReaderSize(output, 1<<16), grace: min(p.Timeout, longestGrace)}

	alive, terminate := context.WithCancel(context.Background())
	cmd := exec.CommandContext(alive, p.executable(), p.Command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Dir, itsInput, itsOutput, &child.log
	// In a session of its own, Ctrl-C does not cut it off with the shutter open.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = child.grace / 2
	if err := cmd.Start(); err != nil {
		terminate()
		if strings.Contains(p.Command[0], " ") {
			err = fmt.Errorf("%w; a command is a list of words, such as [python3, bridge.py]", err)
		}
		return nil, errors.Join(fmt.Errorf("instrument %v did not start: %w", p, err), input.Close(), output.Close())
	}
	child.dismiss = sync.OnceValue(func() *time.Timer {
		_ = input.Close()
		return time.AfterFunc(child.grace, terminate)
	})
	child.stop = sync.OnceValue(func() error {
		defer terminate()
		return child.shutDown(cmd)
	})
	return child, nil
}

func (p *process) shutDown(cmd *exec.Cmd) error {
	defer p.output.Close()
	_ = p.output.SetReadDeadline(time.Time{})
	go io.Copy(io.Discard, p.output) //nolint:errcheck // only so that its last words do not block it
	patience := p.dismiss()
	err := cmd.Wait()
	switch {
	case !patience.Stop():
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever it started, if that ignored SIGTERM
		return fmt.Errorf("it did not shut down within %v of the end of its input, and was terminated here. What it started on another computer may live on, so see that the pump is dark", p.grace)
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	}
	return fmt.Errorf("it ended with %w", err)
}

// exchange sends one line, and decodes the line that comes back. That holds numbers of
// at most the given bytes, and may take the given time beyond the time-out.
func (p *process) exchange(ctx context.Context, request []byte, reply any, size int, extra time.Duration) error {
	if unasked, _ := p.replies.Peek(p.replies.Buffered()); len(bytes.TrimSpace(unasked)) > 0 {
		return fmt.Errorf("it wrote %.80q after its reply: standard output is for one line a request, and standard error for the rest", bytes.TrimSpace(unasked))
	}
	allowed := p.Timeout + extra
	deadline := time.Now().Add(allowed)
	if err := errors.Join(p.input.SetWriteDeadline(deadline), p.output.SetReadDeadline(deadline)); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		p.dismiss()
		_ = p.output.SetReadDeadline(time.Now().Add(p.grace)) // fails only once it is closed
	})()

	var line []byte
	_, err := p.input.Write(append(request, '\n'))
	for err == nil && len(line) == 0 {
		line, err = p.readLine(size + spareBytes)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("it timed out, with no reply in %v: see that it ends each reply with a newline and flushes it, or raise its timeout", allowed.Round(time.Millisecond))
	case errors.Is(err, io.EOF), errors.Is(err, syscall.EPIPE):
		return errors.New("it stopped without a reply")
	case err != nil:
		return err
	}
	return decode(line, reply)
}

func (p *process) readLine(limit int) ([]byte, error) {
	var line []byte
	for len(line) <= limit {
		piece, err := p.replies.ReadSlice('\n')
		if line = append(line, piece...); !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(line), err
		}
	}
	return nil, fmt.Errorf("its reply, %.80q, is longer than the %d bytes that a right one could need", line, limit)
}

func decode(line []byte, reply any) error {
	if line[0] != '{' {
		return fmt.Errorf("it wrote %.80q in place of a reply: standard output is for JSON objects alone, and standard error for the rest", line)
	}
	var refusal struct {
		Error string `json:"error"`
	}
	err := json.Unmarshal(line, &refusal)
	if err == nil && refusal.Error != "" {
		return fmt.Errorf("it answered with an error: %.2000s", phrase.WithoutControls(refusal.Error))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("its reply is not JSON near %.80q (which has no NaN or Infinity, and here no line breaks): %w", line[max(0, syntax.Offset-20):], err)
	}
	if err = cmp.Or(err, json.Unmarshal(line, reply)); err != nil {
		return fmt.Errorf("its reply %.80q has a value of the wrong type: %w", line, err)
	}
	return nil
}

// fail shuts the instrument down, and returns the cause with how it ended and its log.
func (p *process) fail(ctx context.Context, cause error) error {
	ended := p.stop()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case ended != nil:
		cause = fmt.Errorf("%w; %w", cause, ended)
	}
	return p.explain(cause)
}

// explain names the instrument, which has stopped, and adds its log.
func (p *process) explain(cause error) error {
	return fmt.Errorf("instrument %v: %w%v", p.Program, cause, &p.log)
}
