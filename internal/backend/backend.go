// Package backend opens the GoMLX backend that a step computes on.
package backend

import (
	"fmt"

	"github.com/gomlx/compute"
	_ "github.com/gomlx/compute/gobackend" // registers "go"
)

// Open starts the named backend. The caller finalises it.
func Open(name string) (compute.Backend, error) {
	b, err := compute.NewWithConfig(name)
	if err != nil {
		return nil, fmt.Errorf("backend %q: %w", name, err)
	}
	return b, nil
}
