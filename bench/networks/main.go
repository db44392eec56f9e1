// Networks prints the milliseconds that a training step of the paper's two networks
// takes (batch 256, float32, every core), as ../peers/networks.py does for JAX and PyTorch.
//
//	go run ./bench/networks [-backend cuda]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/pattern"
)

const (
	steps  = 23 // an epoch
	epochs = 6  // of which the first, which compiles the graph, is not timed
)

// stopwatch is a nets.Monitor that notes when each epoch ends.
type stopwatch struct{ ends []time.Time }

func (*stopwatch) Progress(int, int)    {}
func (s *stopwatch) Loss(float64)       { s.ends = append(s.ends, time.Now()) }
func (*stopwatch) Resume(any) bool      { return false }
func (*stopwatch) Checkpoint(any) error { return nil }

// stepMilliseconds is taken from the median epoch.
func (s *stopwatch) stepMilliseconds() float64 {
	var times []time.Duration
	for i, end := range s.ends[1:] {
		times = append(times, end.Sub(s.ends[i]))
	}
	slices.Sort(times)
	return 1000 * times[len(times)/2].Seconds() / steps
}

func randomRows(random *rand.Rand, length int, shareOn float64) [][]uint8 {
	bits := make([]uint8, steps*256*length)
	for i := range bits {
		if random.Float64() < shareOn {
			bits[i] = 1
		}
	}
	return slices.Collect(slices.Chunk(bits, length))
}

func main() {
	backend := flag.String("backend", "go", "the GoMLX backend: go or cuda")
	flag.Parse()
	random := rand.New(rand.NewPCG(0, 0))
	shots := nets.Shots{Patterns: pattern.Pumps(randomRows(random, 780, 0.5)), Labels: randomRows(random, 28, 0.3)}
	options := func(watch *stopwatch) nets.Options {
		return nets.Options{Recipe: nets.Paper, Epochs: epochs, Backend: *backend, Monitor: watch}
	}
	var spectral, tandem stopwatch
	sn, _, err := nets.TrainSpectral(context.Background(), shots, nets.Shots{}, options(&spectral))
	if err != nil {
		log.Fatal(err)
	}
	if _, _, err := nets.TrainTandem(context.Background(), sn, 0.25, 2, shots, nets.Shots{}, options(&tandem)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("{\"sn_ms\": %.3f, \"tnn_ms\": %.3f}\n", spectral.stepMilliseconds(), tandem.stepMilliseconds())
}
