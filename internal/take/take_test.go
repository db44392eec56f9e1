package take

import "testing"

func TestANumberIsDescribedAsItWasAsked(t *testing.T) {
	for number, want := range map[int]string{
		most: "take 1000000", AtAge(1, 0): "take 1 after 0 shots", AtAge(most, 7): "take 1000000 after 7 shots",
		417000001: "take 1 after 416 shots", // as records of format 1 have it
	} {
		if got := Describe(number); got != want {
			t.Errorf("%d is %q, want %q", number, got, want)
		}
	}
}
