package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

var key = []byte("secret")

func signed[Content any](kind string, content Content) message {
	frames := [][]byte{[]byte("client"), []byte(delimiter), nil, fmt.Appendf(nil, `{"msg_type": %q}`, kind), []byte("{}"), []byte("{}"), nil}
	return withContent(message{frames, 1}, content, key)
}

// A recorder is a queue, with the code that reached GoNB and the statuses that reached Jupyter.
type recorder struct {
	queue
	ran, statuses []string
}

func record(t *testing.T) *recorder {
	dir := t.TempDir()
	r := &recorder{queue: queue{key: key, codeFile: filepath.Join(dir, "cell"), interruptedFile: filepath.Join(dir, "interrupted")}}
	verified := func(m message) message {
		if _, isSigned := parse(m.frames, key); !isSigned {
			t.Errorf("a %s has a wrong signature", m.kind())
		}
		return m
	}
	r.toGoNB = func(m message) { r.ran = append(r.ran, contentOf(verified(m), executeRequest{}).Code) }
	r.toJupyter = func(m message) { r.statuses = append(r.statuses, contentOf(verified(m), executeReply{}).Status) }
	return r
}

func (r *recorder) send(stopOnError bool, codes ...string) {
	for _, code := range codes {
		r.request(signed("execute_request", executeRequest{Code: code, StopOnError: stopOnError}))
	}
}

func (r *recorder) answer(statuses ...string) {
	for _, status := range statuses {
		r.reply(signed("execute_reply", executeReply{status}))
	}
}

func (r *recorder) want(t *testing.T, ran, statuses []string) {
	t.Helper()
	if !slices.Equal(r.ran, ran) || !slices.Equal(r.statuses, statuses) {
		t.Errorf("ran %q with %q, want %q with %q", r.ran, r.statuses, ran, statuses)
	}
}

func TestCellsBehindAFailureDoNotRunAndLaterOnesDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := record(t)
		r.send(true, "fails", "measure")
		time.AfterFunc(grace/2, func() { r.send(true, "on its way") })
		r.answer("error", "ok", "ok")
		r.send(true, "mended")
		r.answer("ok")
		r.want(t, []string{"fails", "", "", "mended"}, []string{"error", "aborted", "aborted", "ok"})
	})
}

func TestAClientMayAskToGoOnAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := record(t)
		r.send(false, "fails", "next")
		r.answer("error", "ok")
		r.want(t, []string{"fails", "next"}, []string{"error", "ok"})
	})
}

func TestAnInterruptCallsOffTheWaitingCellsHoweverTheCellEnds(t *testing.T) {
	r := record(t)
	r.interrupt() // with nothing running, it has no effect
	r.send(true, "first", "trains", "measure")
	r.answer("ok")
	r.interrupt()
	if _, err := os.Stat(r.interruptedFile); err != nil {
		t.Error("the compiler is not told")
	}
	r.answer("ok", "ok")
	r.send(true, "again")
	if _, err := os.Stat(r.interruptedFile); err == nil {
		t.Error("the next cell counts as interrupted")
	}
	r.want(t, []string{"first", "trains", "", "again"}, []string{"ok", "ok", "aborted"})
}

func TestAMessageWithAnotherKeyIsRefused(t *testing.T) {
	frames := signed("execute_request", executeRequest{}).frames
	if _, isSigned := parse(frames, []byte("another")); isSigned {
		t.Error("it passes")
	}
	if _, isSigned := parse(frames[:4], key); isSigned {
		t.Error("a part of one passes")
	}
}
