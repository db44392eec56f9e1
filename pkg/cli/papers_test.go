package cli_test

import (
	"strings"
	"testing"
)

// Small settings stand in for the papers' own here; bench/run repeats this at full size.
func TestBothPapersGiveTheSameDigestsOnOneThreadAndOnTwo(t *testing.T) {
	for _, workflow := range []string{
		"zeromode --set model.epochs=2 --set model-rest.epochs=1",
		"microring --set patterns.count=700 --set sn.epochs=3 --set tnn.epochs=1",
	} {
		t.Run(strings.Fields(workflow)[0], func(t *testing.T) {
			s := newPaper(t)
			s.env = []string{"GOMAXPROCS=1"}
			one := digests(s.run(workflow+" --cache one", "*"))
			s.env = []string{"GOMAXPROCS=2"}
			if two := digests(s.run(workflow+" --cache two", "*")); one != two {
				t.Errorf("one thread:\n%stwo:\n%s", one, two)
			}
			s.run(workflow+" --cache one", "")
		})
	}
}
