package labfile

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNamesAreOrderedByTheNumbersInThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, order := range []string{
		"Shot1 shot2 shot10 shot011 shot100",
		"spec_9.75.txt spec_10.txt spec_10.05.txt spec_10.25.txt spec_10.5.txt spec_10.75.txt spec_11.0.txt",
		"I10,25mA I10,5mA I11mA",
		"p0p25 p0p5 p1",
		"T=-10 T=-2.5 T=-2.25 T=0 T=2",
		"s_0mW.txt s_80nW.txt s_500uW.txt s_900µW.txt s_1mW.txt s_2.5mW.txt s_1W.txt",
		"500kHz_2 2MHz_1 1GHz_0",
		"1a 1b 2a 2b",
		"scan-1 scan-2 scan-10",
		"s.txt s(1).txt s(2).txt s(10).txt",
		"run7.h5 run7-1.h5 run7-2.h5 run8.h5",
		"P_5e-05 P_0.0001 P_0.00025",
		"run1.8 run1.9 run1.10 run1.11 run2.1",
		"2026.3.9_a 2026.3.11_a 2026.12.1_a",
		"P1.50_T10.25 P1.50_T10.5 P1.75_T9.5",
		"a/10.25/s2 a/10.25/s10 a/10.5/s1",
		"s99999999999999999998 s99999999999999999999 s100000000000000000000",
	} {
		want := strings.Fields(order)
		for range 10 {
			got := slices.Clone(want)
			random.Shuffle(len(got), func(i, j int) { got[i], got[j] = got[j], got[i] })
			if sortNaturally(got, itself); !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}
