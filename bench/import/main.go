// Import reads files as the steps do, and prints the seconds that it took and the sum of
// the values. ../peers/files.py writes the files, and does the same work.
//
//	go run ./bench/import spectra|patterns|images|measurement GLOB [AXIS]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/labfile"
)

func report[T h5.Number](start time.Time, values h5.Array[T]) {
	seconds, sum := time.Since(start).Seconds(), 0.0
	for _, v := range values.Data {
		sum += float64(v)
	}
	fmt.Printf("{\"seconds\": %.5f, \"sum\": %.0f}\n", seconds, sum)
}

func read(ctx context.Context, what, glob string, axisFile []string) (err error) {
	var (
		src  labfile.Source
		axis []float64
	)
	if src.Files, err = filepath.Glob(glob); err != nil {
		return err
	}
	for _, path := range axisFile {
		if axis, err = labfile.ReadAxis(ctx, path, "", labfile.Format{}); err != nil {
			return err
		}
	}
	switch start := time.Now(); what {
	case "spectra":
		spectra, err := labfile.ReadSpectra(ctx, src, axis)
		report(start, spectra.Counts)
		return err
	case "patterns":
		patterns, err := labfile.ReadPatterns(ctx, src, labfile.Grid{Rows: 26, Cols: 30})
		report(start, patterns)
		return err
	case "images":
		images, err := labfile.ReadImages(ctx, src, labfile.Labelling{})
		report(start, images.Pixels)
		return err
	case "measurement":
		shots, err := measurement.Read(ctx, src.Files)
		report(start, shots.Spectra)
		return err
	}
	return fmt.Errorf("cannot read %q", what)
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: import spectra|patterns|images|measurement GLOB [AXIS]")
	}
	if err := read(context.Background(), os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}
