package spreadsheet

import "testing"

func TestFormulasAreDefusedAndNumbersAreNot(t *testing.T) {
	for cell, want := range map[string]string{"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "  =A1": "'  =A1", "-2+3": "'-2+3", "-0.5": "-0.5", "a=b": "a=b", "": ""} {
		if got := Text(cell); got != want {
			t.Errorf("Text(%q) = %q, want %q", cell, got, want)
		}
	}
}
