package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
)

// A message is the frames of Jupyter's wire protocol: any identities, a delimiter, and then these.
const (
	signatureFrame = 1 + iota
	headerFrame
	parentFrame
	metadataFrame
	contentFrame
)

const delimiter = "<IDS|MSG>"

type message struct {
	frames [][]byte
	start  int // the delimiter's place
}

func parse(frames [][]byte, key []byte) (m message, isSigned bool) {
	m = message{frames, slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })}
	if m.start < 0 || m.start+contentFrame >= len(frames) {
		return m, false
	}
	return m, hmac.Equal(frames[m.start+signatureFrame], m.signature(key))
}

// signature is empty where there is no key.
func (m message) signature(key []byte) []byte {
	if len(key) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, key)
	for _, frame := range m.frames[m.start+headerFrame : m.start+contentFrame+1] {
		mac.Write(frame)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

func (m message) kind() string {
	var header struct {
		Kind string `json:"msg_type"`
	}
	_ = json.Unmarshal(m.frames[m.start+headerFrame], &header) // one that is malformed is of no kind
	return header.Kind
}

// contentOf leaves the fields that a message lacks as they are in defaults.
func contentOf[Content any](m message, defaults Content) Content {
	_ = json.Unmarshal(m.frames[m.start+contentFrame], &defaults) // GoNB answers for one that is malformed
	return defaults
}

// withContent returns a copy with other content, signed afresh.
func withContent[Content any](m message, content Content, key []byte) message {
	m.frames = slices.Clone(m.frames)
	m.frames[m.start+contentFrame], _ = json.Marshal(content) // these are plain structs
	m.frames[m.start+signatureFrame] = m.signature(key)
	return m
}

type executeRequest struct {
	Code         string `json:"code"`
	Silent       bool   `json:"silent"`
	StoreHistory bool   `json:"store_history"`
	StopOnError  bool   `json:"stop_on_error"`
}

type executeReply struct {
	Status string `json:"status"`
}

type completeReply struct {
	Status   string   `json:"status"`
	Matches  []string `json:"matches"`
	Start    int      `json:"cursor_start"`
	End      int      `json:"cursor_end"`
	Metadata struct{} `json:"metadata"`
}
