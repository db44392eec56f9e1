// Package laseflow holds the module's own source, from which each step kind's code is identified.
//
// Start with package cli for the command line, notebook for Jupyter, and
// flow/task to write a step kind.
package laseflow

import "embed"

// Module is the module's path.
const Module = "github.com/laseflow/laseflow"

// Version is the release that this source is, or leads up to.
const Version = "0.2.0"

// Source is the module as it was built.
//
//go:embed go.mod go.sum laseflow.go data internal pkg workflows python/embed.go python/laseflow/*.py python/laseflow/py.typed
var Source embed.FS

// Notebooks are the example notebooks, which the source needs beside it to build.
//
//go:embed notebooks/*.ipynb
var Notebooks embed.FS
