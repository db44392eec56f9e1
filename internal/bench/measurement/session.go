package measurement

import (
	"fmt"
	"sync"
	"time"

	"github.com/laseflow/laseflow/internal/bench/instrument"
)

// A lease is the locks on an instrument, and the instrument itself once it has been started.
type lease struct {
	unlock     func()
	instrument *instrument.Instrument
}

// end shuts the instrument down and unlocks it. It returns a warning if the instrument did not end cleanly.
func (l *lease) end() (warnings []string) {
	defer l.unlock()
	if l.instrument == nil {
		return nil
	}
	if err := l.instrument.Close(); err != nil {
		return []string{fmt.Sprintf("every shot is kept, but %v", err)}
	}
	return nil
}

// longestWait is how long a real instrument is left running without a request. The protocol does not
// promise that the pump goes dark between requests, and the last thing shown is a uniform reference.
const longestWait = time.Second

// A Session keeps one instrument running and locked from one request to the next, so that a step
// that measures in rounds does not wait for it to start each time. The zero value is ready to use.
type Session struct {
	entries map[string]entry // by folder, of the measurements that its requests have looked through

	mu       sync.Mutex
	lease    *lease      // nil while a request has it, and where there is none
	timer    *time.Timer // which ends the lease; nil if it may last
	warnings []string
}

// entryAt reads a folder's identity only once, or each round would wait longer as the archive grows. There may be no session.
func (s *Session) entryAt(folder string) (entry, bool) {
	if s == nil {
		return readEntry(folder)
	}
	if e, ok := s.entries[folder]; ok {
		return e, true
	}
	e, ok := readEntry(folder)
	if ok {
		if s.entries == nil {
			s.entries = map[string]entry{}
		}
		s.entries[folder] = e
	}
	return e, ok
}

// keep takes a lease over. A simulated instrument has no sample to spare, and
// stays until the session is closed, so that its shots do not depend on timing.
func (s *Session) keep(l *lease, simulated bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lease, s.timer = l, nil
	if !simulated {
		s.timer = time.AfterFunc(longestWait, s.endLease)
	}
}

// resume hands the lease back, or nil if it has ended. There may be no session.
func (s *Session) resume() *lease {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	l := s.lease
	s.lease = nil
	return l
}

func (s *Session) endLease() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lease != nil {
		s.warnings = append(s.warnings, s.lease.end()...)
		s.lease = nil
	}
}

// Close shuts the instrument down, and returns a warning for each time that it did not end cleanly.
func (s *Session) Close() (warnings []string) {
	s.endLease()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.warnings
}
