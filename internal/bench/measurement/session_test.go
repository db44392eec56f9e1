package measurement_test

import (
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/bench/measurement"
)

func TestASessionStartsItsInstrumentOnceAndEachRoundIsARecord(t *testing.T) {
	l := newLab(t)
	l.Simulated, l.Session = true, new(measurement.Session)
	for l.Take = 1; l.Take <= 3; l.Take++ {
		l.shots()
	}
	if started, closed := l.count("started"), l.count("closed"); started != 1 || closed != 0 {
		t.Errorf("it was started %d times, and closed %d times", started, closed)
	}
	if warnings := l.Session.Close(); warnings != nil || l.count("closed") != 1 {
		t.Errorf("it was closed %d times: %q", l.count("closed"), warnings)
	}
	l.Session, l.Measure = nil, false
	for l.Take = 1; l.Take <= 3; l.Take++ {
		l.shots()
	}
}

func TestARealInstrumentThatIsKeptWaitingShutsDownAndIsUnlocked(t *testing.T) {
	l := newLab(t)
	session := new(measurement.Session)
	l.Session = session
	l.shots()
	l.Session, l.Take = nil, 2
	l.shots() // as another step would, which waits for the lock
	if closed := l.count("closed"); closed != 2 {
		t.Errorf("%d of the two starts have ended", closed)
	}
	l.Session, l.Take = session, 3
	l.fault("import atexit; atexit.register(os._exit, 3)")
	l.shots()
	if warnings := session.Close(); len(warnings) != 1 || !strings.Contains(warnings[0], "exit status 3") {
		t.Errorf("a bad end gives the warnings %q", warnings)
	}
}
