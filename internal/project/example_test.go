package project_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/laseflow/laseflow/internal/project"
)

func Example() {
	dir, _ := os.MkdirTemp("", "project")
	defer os.RemoveAll(dir)
	p, err := project.Open("zeromode", project.Options{
		Cache: filepath.Join(dir, "cache"), Out: filepath.Join(dir, "out"), Set: []string{"split.positive=7"},
	})
	if err != nil {
		log.Panic(err)
	}
	for range 2 {
		outcomes, err := p.Run(context.Background(), "split")
		if err != nil {
			log.Panic(err)
		}
		for _, o := range outcomes {
			fmt.Println(o.Node.Name, o.Status)
		}
	}
	// Output:
	// digits ran
	// split ran
	// digits cached
	// split cached
}
