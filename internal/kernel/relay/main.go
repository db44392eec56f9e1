// Relay stands between Jupyter and GoNB, and adds the parts of Jupyter's messaging protocol that GoNB leaves out.
// Above all, the cells that wait behind one that fails or is interrupted do not run, since one of them may fire an instrument.
//
//	relay CONNECTION_FILE GONB [ARGUMENT...]
//
// It takes over the shell, control and stdin channels. Output and the heartbeat go straight from GoNB to Jupyter.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/laseflow/laseflow/internal/kernel/cellfiles"
)

// A connection is Jupyter's connection file.
type connection struct {
	Transport string `json:"transport"`
	IP        string `json:"ip"`
	Key       string `json:"key"`
	Scheme    string `json:"signature_scheme"`
	Shell     int    `json:"shell_port"`
	Control   int    `json:"control_port"`
	Stdin     int    `json:"stdin_port"`
	Output    int    `json:"iopub_port"`
	Heartbeat int    `json:"hb_port"`
}

func (c connection) address(port int) string {
	if c.Transport == "ipc" {
		return fmt.Sprintf("ipc://%s-%d", c.IP, port)
	}
	return fmt.Sprintf("tcp://%s:%d", c.IP, port)
}

// behind returns the connection that GoNB gets, with free ports for the channels that are relayed.
func (c connection) behind() (connection, error) {
	for _, port := range []*int{&c.Shell, &c.Control, &c.Stdin} {
		if c.Transport == "ipc" {
			*port += 1 << 16 // it only ends a file's name
			continue
		}
		listener, err := net.Listen("tcp", net.JoinHostPort(c.IP, "0"))
		if err != nil {
			return c, err
		}
		defer listener.Close()
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	return c, nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: relay CONNECTION_FILE GONB [ARGUMENT...]")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatalf("the kernel ended: %v", err)
	}
}

func run(connectionFile string, command []string) error {
	var front connection
	text, err := os.ReadFile(connectionFile)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &front); err != nil {
		return fmt.Errorf("%s: %w", connectionFile, err)
	}
	back, err := front.behind()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "laseflow-kernel-") // which only this user can read, as the key asks
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	backFile := filepath.Join(dir, filepath.Base(connectionFile)) // GoNB takes the kernel's id from the name
	text, _ = json.Marshal(back)                                  // numbers and text cannot fail
	if err := os.WriteFile(backFile, text, 0o600); err != nil {
		return err
	}
	q := &queue{key: []byte(front.Key), codeFile: filepath.Join(dir, "cell"), interruptedFile: filepath.Join(dir, "interrupted")}

	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Jupyter sends it to GoNB too
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	gonb := exec.CommandContext(ctx, command[0], append(command[1:], "--kernel", backFile)...)
	gonb.Cancel = func() error { return gonb.Process.Signal(syscall.SIGTERM) }
	gonb.Stdout, gonb.Stderr = os.Stdout, os.Stderr
	gonb.Env = append(os.Environ(), cellfiles.Code+"="+q.codeFile, cellfiles.Interrupted+"="+q.interruptedFile)
	if err := gonb.Start(); err != nil {
		return err
	}
	if err := connect(q, front, back); err != nil {
		stop()
		return errors.Join(err, gonb.Wait())
	}
	err = gonb.Wait()
	time.Sleep(100 * time.Millisecond) // for the answer to a shutdown, which is on its way
	return err
}

// A channel is a socket that Jupyter connects to, and one that connects to GoNB.
type channel struct{ jupyter, gonb zmq4.Socket }

func connect(q *queue, front, back connection) error {
	open := func(frontPort, backPort int) (channel, error) {
		const retries, pause = 3000, 10 * time.Millisecond
		c := channel{
			jupyter: zmq4.NewRouter(context.Background()),
			// GoNB asks for input from whoever has the identity that sent the cell, so all channels have the same.
			gonb: zmq4.NewDealer(context.Background(), zmq4.WithID(zmq4.SocketIdentity("relay")), zmq4.WithDialerRetry(pause), zmq4.WithDialerMaxRetries(retries)),
		}
		if err := c.gonb.Dial(back.address(backPort)); err != nil {
			return c, err
		}
		return c, c.jupyter.Listen(front.address(frontPort))
	}
	shell, err := open(front.Shell, back.Shell)
	if err != nil {
		return err
	}
	control, err := open(front.Control, back.Control)
	if err != nil {
		return err
	}
	stdin, err := open(front.Stdin, back.Stdin)
	if err != nil {
		return err
	}
	q.toGoNB, q.toJupyter = sender(shell.gonb), sender(shell.jupyter)
	go receive(shell.jupyter, q.key, q.request)
	go receive(shell.gonb, q.key, q.reply)
	go receive(control.jupyter, q.key, func(m message) {
		if m.kind() == "interrupt_request" || m.kind() == "shutdown_request" {
			q.interrupt()
		}
		sender(control.gonb)(m)
	})
	go receive(control.gonb, q.key, sender(control.jupyter))
	go receive(stdin.jupyter, q.key, sender(stdin.gonb))
	go receive(stdin.gonb, q.key, sender(stdin.jupyter))
	return nil
}

// receive hands on each message that is signed with the key, until the socket closes.
func receive(socket zmq4.Socket, key []byte, handle func(message)) {
	for {
		received, err := socket.Recv()
		if err != nil {
			return
		}
		if m, isSigned := parse(received.Frames, key); isSigned {
			handle(m)
		}
	}
}

func sender(socket zmq4.Socket) func(message) {
	return func(m message) {
		if err := socket.SendMulti(zmq4.NewMsgFrom(m.frames...)); err != nil {
			log.Printf("a %s was lost: %v", m.kind(), err)
		}
	}
}
