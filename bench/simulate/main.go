// Simulate prints the seconds that 7000 shots of the paper's array take, on every core.
// It leaves the device, the patterns and the spectra in a file, on which
// ../peers/simulate.py does the same work and compares the outcome.
//
//	go run ./bench/simulate FILE.h5
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/pattern"
)

const shots, repeats = 7000, 9

type work struct {
	laser.Bench
	Patterns h5.Array[uint8]
	Heights  [][]float64 // free of noise
	Spectra  h5.Array[float32]
}

func prepare(ctx context.Context) (*work, error) {
	array := laser.PaperArray(1)
	chip, err := array.Build()
	if err != nil {
		return nil, err
	}
	w := &work{Bench: laser.Bench{
		Modes: chip.Modes, Background: 300, Jitter: 0.02, Drift: -0.03, Bleaching: 0.003,
		Spectrometer: laser.Spectrometer{First: 619, Last: 637, Points: 1024, LineWidth: 0.05, Saturation: 65535, Bias: 600, ReadNoise: 6, CosmicRays: 0.02},
	}}
	if err := w.Expose(0.6); err != nil {
		return nil, err
	}
	w.Patterns.Shape = []int{shots, array.Rows * array.Cols}
	if w.Patterns.Data, err = (pattern.Perlin{Rows: array.Rows, Cols: array.Cols, Scales: []float64{2, 3, 4, 6}}).Patterns(ctx, shots); err != nil {
		return nil, err
	}
	w.Heights, err = w.Bench.Heights(ctx, pattern.Pumps(w.Patterns.Rows()), 0)
	return w, err
}

func (w *work) simulate(ctx context.Context) error {
	w.Spectra = h5.NewArray[float32](shots, w.Spectrometer.Points)
	frames := make([]laser.Frame, shots)
	for i := range frames {
		frames[i] = laser.Frame{Pattern: pattern.Binary(w.Patterns.Row(i)).Pump(), Age: i, Noise: uint64(i), Spectrum: w.Spectra.Row(i)}
	}
	return w.Record(ctx, frames, 1)
}

func run(ctx context.Context, path string) error {
	w, err := prepare(ctx)
	if err != nil {
		return err
	}
	seconds := make([]float64, repeats)
	for i := range seconds {
		start := time.Now()
		if err := w.simulate(ctx); err != nil {
			return err
		}
		seconds[i] = time.Since(start).Seconds()
	}
	slices.Sort(seconds)
	fmt.Printf("{\"seconds\": %.4f}\n", seconds[repeats/2])
	datasets, err := hdf5.Marshal(w)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(file *os.File) error { return hdf5.Write(file, hdf5.Contents{Datasets: datasets}) })
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: simulate FILE.h5")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
