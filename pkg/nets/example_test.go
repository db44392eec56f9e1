package nets_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// A laser of four pixels, whose two modes draw their gain from pixels 3 and 0.
func Example() {
	var shots nets.Shots
	for i := range uint8(16) {
		pixels := pattern.Binary{i & 1, i >> 1 & 1, i >> 2 & 1, i >> 3}
		shots.Patterns = append(shots.Patterns, pixels.Pump())
		shots.Labels = append(shots.Labels, []uint8{pixels[3], pixels[0]})
	}
	sn, _, err := nets.TrainSpectral(context.Background(), shots, nets.Shots{}, nets.Options{Epochs: 50})
	if err != nil {
		log.Fatal(err)
	}
	profiles := sn.Unfold()
	for mode := range 2 {
		fmt.Println("mode", mode, "peaks at pixel", floats.MaxIdx(profiles.RawRowView(mode)))
	}
	// Output:
	// mode 0 peaks at pixel 3
	// mode 1 peaks at pixel 0
}
