package main

import (
	"errors"
	"log"
	"os"
	"slices"
	"sync"
	"time"
)

// grace is how long a failure is held back. A cell that arrives meanwhile was sent
// with the others, as by Run All, and not by someone who has seen the failure.
const grace = 150 * time.Millisecond

// A queue hands GoNB one cell at a time, so that those which wait can still be called off.
type queue struct {
	key                       []byte
	codeFile, interruptedFile string
	toGoNB, toJupyter         func(message)

	mu    sync.Mutex
	cells []*queued // the first is with GoNB
}

type queued struct {
	message
	executeRequest
	interrupted, aborted bool
}

// request takes a message from Jupyter's shell channel.
func (q *queue) request(m message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if m.kind() != "execute_request" {
		q.toGoNB(m)
		return
	}
	q.cells = append(q.cells, &queued{message: m, executeRequest: contentOf(m, executeRequest{StopOnError: true})})
	if len(q.cells) == 1 {
		q.start()
	}
}

// start sends the first cell. One that is aborted goes without its code, so that GoNB still tells Jupyter when it is over.
func (q *queue) start() {
	next := q.cells[0]
	if next.aborted {
		q.toGoNB(withContent(next.message, executeRequest{Silent: true}, q.key))
		return
	}
	if err := errors.Join(os.RemoveAll(q.interruptedFile), os.WriteFile(q.codeFile, []byte(next.Code), 0o600)); err != nil {
		log.Print(err)
	}
	q.toGoNB(next.message)
}

// interrupt marks the running cell, so that it does not start if it is still being compiled, and so that none follows it.
func (q *queue) interrupt() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.cells) == 0 {
		return
	}
	q.cells[0].interrupted = true
	if err := os.WriteFile(q.interruptedFile, nil, 0o600); err != nil {
		log.Print(err)
	}
}

// reply takes a message from GoNB's shell channel.
func (q *queue) reply(m message) {
	switch m.kind() {
	case "execute_reply":
		q.finish(m)
	case "complete_reply":
		q.toJupyter(withContent(m, withoutRepeats(contentOf(m, completeReply{})), q.key))
	default:
		q.toJupyter(m)
	}
}

func (q *queue) finish(reply message) {
	failed := contentOf(reply, executeReply{}).Status == "error"
	if failed {
		time.Sleep(grace)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	done := q.cells[0]
	q.cells = q.cells[1:]
	if done.interrupted || failed && done.StopOnError && !done.Silent {
		for _, waiting := range q.cells {
			waiting.aborted = true
		}
	}
	if done.aborted {
		reply = withContent(reply, executeReply{Status: "aborted"}, q.key)
	}
	q.toJupyter(reply)
	if len(q.cells) > 0 {
		q.start()
	}
}

// withoutRepeats keeps the first of equal matches, which gopls gives for each way of calling a function.
func withoutRepeats(reply completeReply) completeReply {
	seen := map[string]bool{}
	reply.Matches = slices.DeleteFunc(reply.Matches, func(match string) bool {
		repeats := seen[match]
		seen[match] = true
		return repeats
	})
	return reply
}
