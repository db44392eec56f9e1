package steps

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/pkg/h5"
)

// datasetsOf lists the name and Go type of each dataset that a value of a type is read from.
func datasetsOf(name string, t reflect.Type) (lines []string) {
	switch {
	case h5.Storable(t) == nil:
		for _, f := range field.List(t) {
			if !f.Has("added") {
				lines = append(lines, datasetsOf(name+"/"+f.Key, f.Type)...)
			}
		}
		return lines
	case t.Kind() == reflect.Slice && h5.Storable(t.Elem()) == nil:
		return datasetsOf(name+"/N", t.Elem())
	}
	return []string{fmt.Sprintln(name, t)}
}

func TestResultsThatWerePinnedCanStillBeRead(t *testing.T) {
	stored, err := os.ReadFile("testdata/results-1.txt")
	if err != nil {
		t.Fatal(err)
	}
	known := slices.Collect(strings.Lines(string(stored)))
	for _, kind := range All() {
		result := kind.Func.Type().Out(0)
		if !strings.Contains("\n"+string(stored), "\n"+result.Name()+"/") {
			continue // no release has written it
		}
		for _, line := range datasetsOf(result.Name(), result) {
			if !slices.Contains(known, line) {
				t.Errorf("%s needs a dataset that files of format 1 lack: %s", kind.Name, line)
			}
		}
	}
}
