//go:build !cgo

package nets

import (
	"bytes"
	"encoding/gob"
)

// save does without HDF5, so that the tests can be built for another processor.
func save(state any) (restore func(state any) error, err error) {
	var saved bytes.Buffer
	err = gob.NewEncoder(&saved).Encode(state)
	return func(state any) error { return gob.NewDecoder(bytes.NewReader(saved.Bytes())).Decode(state) }, err
}
