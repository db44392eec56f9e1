// Package python holds the Python package laseflow, so that nobody need install it.
package python

import "embed"

// Package holds the folder laseflow.
//
//go:embed laseflow/*.py laseflow/py.typed
var Package embed.FS
