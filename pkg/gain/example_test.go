package gain_test

import (
	"context"
	"fmt"
	"log"

	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Two modes lie under six pixels, and share the middle two.
func Example() {
	var shots []gain.Shot
	for code := range 64 {
		p := make(pattern.Binary, 6)
		for j := range p {
			p[j] = uint8(code >> j & 1)
		}
		left, right := p[0]+p[1]+p[2]+p[3], p[2]+p[3]+p[4]+p[5]
		shots = append(shots, gain.Shot{Pattern: p.Pump(), Heights: []float32{max(100*float32(left)-150, 0), max(100*float32(right)-150, 0)}})
	}
	ctx := context.Background()
	model, _, err := gain.Fit(ctx, gain.Setup{Rows: 1, Cols: 6, Limits: []float64{2, 2}}, shots[:56], shots[56:])
	if err != nil {
		log.Fatal(err)
	}
	designs, err := model.Design(ctx, []gain.Target{{Modes: []uint8{1, 0}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("gain %.0f, loss %.0f; alone at %.0f dB\n", model.Modes[0].Gain, model.Modes[0].Loss, designs[0].SMSR)
	// Output: gain [100 100 100 100 0 0], loss 150; alone at 19 dB
}
