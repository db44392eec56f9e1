package labfile

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestANumPyHeaderMayBeSpacedInAnyWay(t *testing.T) {
	for _, header := range []string{
		"{'descr': '<f4', 'fortran_order': True, 'shape': (40, 1024), }",
		"{'descr': '<f4', 'fortran_order': True, 'shape': (40, 1024)}",
		"{'descr':'<f4','fortran_order':True,'shape':(40L,1024L,)}",
		`{"shape": (40, 1024), "fortran_order": True, "descr": "<f4"}`,
	} {
		file := fmt.Sprintf("\x93NUMPY\x01\x00%c\x00%s", len(header), header)
		layout, length, err := npyHeader(bufio.NewReader(strings.NewReader(file)))
		if err != nil || length != len(file) || fmt.Sprint(layout) != "{<f4 true [40 1024]}" {
			t.Errorf("%s gave %v, %d, %v", header, layout, length, err)
		}
	}
}

func TestARunPastTheLimitIsRefusedByItsHeader(t *testing.T) {
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2000000, 100, 100), }"
	path := write(t, t.TempDir(), "patterns.npy", "\x93NUMPY\x01\x00"+string(rune(len(header)))+"\x00"+header)
	if err := os.Truncate(path, 21e9); err != nil { // it takes no room
		t.Skip(err)
	}
	_, err := ReadPumps(t.Context(), source(path), Grid{})
	wantError(t, err, "2000000 frames of 10000 values go past the limit")
}
