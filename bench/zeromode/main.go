// Command zeromode times the zero-mode classifier on the same work as
// bench/peers/zeromode.py, and compares its two eigensolvers. It prints one JSON object.
//
//	zeromode train     seconds and test accuracy for 0 against the rest: 270 images, 6 epochs
//	zeromode bench     seconds for one loss and gradient, from a random transform
//	zeromode compare   the structured solver against gonum, on many kinds of pump
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
)

func main() {
	var (
		flags    = flag.NewFlagSet("zeromode", flag.ExitOnError)
		side     = flags.Int("side", 8, "bench: cavities along each edge")
		detuning = flags.Float64("detuning", 0, "bench: standard deviation of the cavities' frequencies")
		images   = flags.Int("images", 270, "bench: images in one gradient")
		repeats  = flags.Int("repeats", 3, "bench: gradients, of which the median time is printed")
		first    = flags.Int("first", 0, "compare: the number of the first pump")
		pumps    = flags.Int("pumps", 100_000, "compare: how many pumps")
	)
	const usage = "usage: zeromode train|bench|compare [flags]"
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal(usage)
	}
	if err := flags.Parse(os.Args[2:]); err != nil {
		log.Fatal(err)
	}
	var result any
	var err error
	switch ctx := context.Background(); os.Args[1] {
	case "train":
		result, err = timeTraining(ctx)
	case "bench":
		result, err = timeGradient(ctx, *side, *detuning, *images, *repeats)
	case "compare":
		result, err = compare(ctx, *first, *pumps)
	default:
		log.Fatal(usage)
	}
	if result != nil {
		if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
			log.Fatal(err)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}
