package labfile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/laseflow/laseflow/pkg/labfile"
)

// The MATLAB file has a spectrum in each column of "counts", and their wavelengths in "lambda".
func ExampleReadSpectra() {
	spectra, err := labfile.ReadSpectra(context.Background(), labfile.Source{Files: []string{"testdata/run_v5.mat"}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(spectra.Counts.Shape, "from", spectra.Axis[0], "nm")
	// Output: [5 12] from 627.25 nm
}
