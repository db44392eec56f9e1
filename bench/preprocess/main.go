// Preprocess prints the seconds that it takes to label the spectra which ../simulate
// left in a file, on every core. ../peers/preprocess.py does the same work.
//
//	go run ./bench/preprocess FILE.h5
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
)

func label(ctx context.Context, path string) error {
	contents, err := hdf5.Load(path)
	if err != nil {
		return err
	}
	var shots struct {
		Spectrometer laser.Spectrometer
		Patterns     h5.Array[uint8]
		Spectra      h5.Array[float32]
	}
	if err := hdf5.Unmarshal(contents.Datasets, &shots); err != nil {
		return err
	}
	run := spectra.Run{Axis: shots.Spectrometer.Axis(), Spectra: shots.Spectra.Rows(), Saturation: shots.Spectrometer.Saturation, Patterns: pattern.Pumps(shots.Patterns.Rows())}
	var (
		times [9]time.Duration
		modes int
	)
	for i := range times {
		start := time.Now()
		a, err := spectra.Analyse(ctx, run, spectra.Edits{})
		if err != nil {
			return err
		}
		if err := a.CheckOrder(ctx, run.Patterns); err != nil {
			return err
		}
		modes = len(a.Health(run).Rates)
		times[i] = time.Since(start)
	}
	slices.Sort(times[:])
	fmt.Printf("{\"seconds\": %.4f, \"modes\": %d}\n", times[len(times)/2].Seconds(), modes)
	return nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: preprocess FILE.h5")
	}
	if err := label(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
