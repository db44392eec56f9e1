package field

import (
	"reflect"
	"slices"
	"testing"
)

func TestNamesAreSnakeCaseAndEmbeddedStructsAreFlat(t *testing.T) {
	type lattice struct{ KappaX float64 }
	type params struct {
		TestFraction, SNLoss, MacroF1, SMSR float64
		lattice
		Renamed int `name:"smsr_db"`
		Skipped int `name:"-"`
	}
	var got []string
	for _, f := range List(reflect.TypeFor[params]()) {
		got = append(got, f.Key)
		if name := reflect.TypeFor[params]().FieldByIndex(f.Index).Name; name != f.Name {
			t.Errorf("the index of %s leads to %s", f.Name, name)
		}
	}
	if want := []string{"test_fraction", "sn_loss", "macro_f1", "smsr", "kappa_x", "smsr_db"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
