//go:build cgo

package nets

import "github.com/laseflow/laseflow/internal/engine/hdf5"

// save keeps a checkpoint as the engine does, and returns the function that reads it back.
func save(state any) (restore func(state any) error, err error) {
	datasets, err := hdf5.Marshal(state)
	return func(state any) error { return hdf5.Unmarshal(datasets, state) }, err
}
