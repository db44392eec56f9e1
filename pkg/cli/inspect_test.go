package cli_test

import "testing"

func TestInspectSettlesAnAmbiguousFileByItsFlag(t *testing.T) {
	s := newShell(t)
	s.write("a.txt", "700\t1,500\n701\t2,250\n702\t1,250\n")
	s.do("inspect a.txt", 1, "a.txt", `"1,500"`, "`decimal`")
	s.do("inspect .", 1, "name one of its files")
	s.do("inspect a.txt --decimal dot", 2, "point or comma")
	s.do("inspect a.txt --decimal comma", 0, "700 to 702")
	s.do("inspect a.txt --decimal point --json", 0, `"parts"`, `"frames": 1,`, `"points": 3,`,
		`"first_wavelength": 700,`, `"last_wavelength": 702,`, `"sum_first_frame": 5000,`, `"sum_last_frame": 5000`)
}
